"""What went wrong, in plain words."""

from http import HTTPStatus


class WebmonError(Exception):
    """Something the user can put right. The message is one plain sentence, shown without a traceback."""


def describe_status(status: int) -> str:
    try:
        return f"HTTP {status} {HTTPStatus(status).phrase}"
    except ValueError:
        return f"HTTP {status}"


def describe_exception(error: BaseException) -> str:
    return str(error) or type(error).__name__
