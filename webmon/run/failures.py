"""Why a page could not be read, in plain words."""

from http import HTTPStatus

from scrapy.exceptions import IgnoreRequest

SIGNED_OUT = "the login page was served in place of the page; the sign-in has failed or expired"


class Refusal(IgnoreRequest):
    """webmon itself declined to make or finish a request. The message says why."""


class Barred(Refusal):
    def __init__(self) -> None:
        super().__init__("robots.txt bars this page")


class PutOff(IgnoreRequest):
    """The page is to be asked for at the end of the run, and no sooner than in `seconds`."""

    def __init__(self, seconds: float = 0) -> None:
        super().__init__("put off")
        self.seconds = seconds


def describe_status(status: int) -> str:
    try:
        return f"HTTP {status} {HTTPStatus(status).phrase}"
    except ValueError:
        return f"HTTP {status}"


def describe_exception(error: BaseException) -> str:
    return str(error) or type(error).__name__
