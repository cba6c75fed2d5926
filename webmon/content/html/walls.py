"""Recognises a page that is little but a wall in front of the real one."""

import re

from webmon.content.document import Capture, Document
from webmon.content.html.hints import FURNITURE, is_an_empty_shell
from webmon.content.html.reading import parse
from webmon.content.html.unseen import remove_unseen
from webmon.content.kinds import is_html

_LONGEST = 3_000  # characters, with its furniture
_NOTHING, _A_NOTICE = 20, 600  # bytes of its own text, since a Chinese character says as much as three letters
_WORTH_A_LOOK = re.compile(rb"password|log.?in|sign.?in|anmeld|connexion|cookie|consent", re.IGNORECASE)
_SIGN_IN = re.compile(
    r"\b(log|sign)[ -]?[io]n\b|permission denied|access denied|anmeld|connexion|connecte[rz]|inicia\w* sesi|acceder|accedi"
    r"|inloggen|aanmeld|zaloguj|войти|вход\b|登录|ログイン|로그인",
    re.IGNORECASE,
)
_CONSENT = re.compile(
    r"\bus(e|es|ing) cookies|cookie (policy|settings)|consent|einwillig|zustimm|before you continue", re.IGNORECASE
)


def wall_of(capture: Capture, document: Document, is_rendered: bool) -> str:
    """Says what stands in the page's place, if anything does."""
    if document.selected or document.forward or document.size > _LONGEST or not is_html(capture.media_type):
        return ""
    if not is_rendered and is_an_empty_shell(capture, document):
        return "is empty until its scripts have run"
    if not _WORTH_A_LOOK.search(capture.body):
        return ""
    tree = parse(capture.decoded()[1])
    remove_unseen(tree, keep=[])
    headings = [document.title, *(node.text() for node in tree.css("h1"))]
    has_password, has_button = (
        tree.css_first(each) is not None for each in ("input[type=password i]", "button,[type=submit i]")
    )
    has_a_way_in = has_password or any(_SIGN_IN.search(node.text()) for node in tree.css("a,button,h1"))
    for node in tree.css(f"{FURNITURE},form,a,button,title,h2,h3,label"):
        node.decompose(recursive=False)
    main = tree.css_first("main,[role=main],#content") or tree.body
    lines = [line for line in (main.text(separator="\n", strip=True) if main else "").splitlines() if len(line) > 2]
    size = len(" ".join(lines).encode())
    says_so = any(map(_SIGN_IN.search, headings)) or (has_password and any(map(_SIGN_IN.search, lines[:1])))
    if (has_a_way_in and says_so and size < _A_NOTICE) or (has_password and size < _NOTHING):
        return "is a sign-in form" if has_password else "only asks to be signed in to"
    beside = " ".join(line for line in lines if not re.search("cookie|consent|privacy|partners", line, re.IGNORECASE))
    asks = has_button and any(map(_CONSENT.search, [*headings, *lines])) and len(beside.encode()) < _NOTHING
    return "only asks for consent" if asks else ""
