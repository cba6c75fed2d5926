"""Finds a page's sign-in form, and fills it in as a person would."""

from selectolax.lexbor import LexborNode

from webmon.content.document import Capture
from webmon.content.html.forms import Form, Submission, forms_of, is_disabled, kind_of
from webmon.content.html.reading import parse
from webmon.content.readers import within_limits

_TYPED = ("text", "email", "tel", "number")
_COMPLAINTS = (
    "[role=alert], #login_error, .errornote, .error, .errorlist, .alert-danger, [class*=box-error], "
    "[class*=message--error]"
)


def _secrets(form: Form) -> list[int]:
    named = (at for at, each in enumerate(form.controls) if kind_of(each) == "password" and each.attrs.sget("name"))
    return [at for at in named if not _is_out_of_reach(form.controls[at])]


def _form_of(page: Capture) -> Form | None:
    """One that asks for a password twice is for changing it, and of two that ask once, the longer is for registering."""

    def doubt(form: Form) -> tuple[bool, bool, int]:
        boxes = sum(map(_is_a_box, form.controls))
        return form.controls[_secrets(form)[0]].attrs.sget("autocomplete") == "new-password", not boxes, boxes

    return min(
        (form for form in forms_of(parse(page.decoded()[1])) if len(_secrets(form)) == 1), key=doubt, default=None
    )


def has_sign_in_form(page: Capture) -> bool:
    return b"assword" in page.body.lower() and bool(within_limits(_has_the_form, page))


def _has_the_form(page: Capture) -> bool:
    return _form_of(page) is not None


def complaint_on(page: Capture) -> str:
    """What the page says went wrong, if its markup shows that."""
    texts = (" ".join(node.text().split()) for node in parse(page.decoded()[1]).css(_COMPLAINTS))
    return next(filter(None, texts), "")


def filled_in(page: Capture, user: str, password: str) -> Submission | None:
    if (form := _form_of(page)) is None:
        return None
    controls, (secret,) = form.controls, _secrets(form)
    boxes = [at for at, each in enumerate(controls) if _is_a_box(each)]
    boxes = [at for at in boxes if at < secret] or boxes[:1]
    named = [at for at in boxes if controls[at].attrs.sget("autocomplete") in ("username", "email")]
    empty = [at for at in boxes if not controls[at].attrs.sget("value")]
    typed = {secret: password} | dict.fromkeys((named or empty or boxes)[-1:], user)
    # A disabled button is enabled by a script, once something has been typed.
    buttons = [at for at, each in enumerate(controls) if kind_of(each) in ("submit", "image")]
    pressed = min(buttons, key=lambda at: (at < secret, _is_hidden(controls[at])), default=None)
    return form.submission(page, typed, pressed)


def _is_a_box(node: LexborNode) -> bool:
    return kind_of(node) in _TYPED and bool(node.attrs.sget("name")) and not _is_out_of_reach(node)


def _is_out_of_reach(box: LexborNode) -> bool:
    """A box that no person can reach is a trap for robots, or for a browser's filling in."""
    return _is_hidden(box) or box.attrs.get("tabindex") == "-1" or is_disabled(box)


def _is_hidden(node: LexborNode) -> bool:
    return "hidden" in node.attributes or "display:none" in node.attrs.sget("style").replace(" ", "").lower()
