"""Says what a browser sends for a form, as HTML's rules for submitting one have it."""

import codecs
import re
from collections import defaultdict
from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass
from typing import NamedTuple
from urllib.parse import quote_plus

from selectolax.lexbor import LexborHTMLParser, LexborNode
from w3lib.encoding import resolve_encoding

from webmon.content.document import Capture
from webmon.content.urls import resolve

_CONTROLS = ("input", "select", "textarea", "button")
_TABLE_PARTS = ("table", "thead", "tbody", "tfoot", "tr")
_KINDS = frozenset(
    "hidden password checkbox radio file submit image reset button email tel number search url range color date month "
    "week time datetime-local".split()
)
BUTTONS = ("submit", "image", "button", "reset")
_URLENCODED, _MULTIPART, _PLAIN = "application/x-www-form-urlencoded", "multipart/form-data", "text/plain"
_BOUNDARY = "----webmonFormBoundary7MA4YWxkTrZu0gW"
_LINE_END = re.compile(r"\r\n|\r|\n")


class Submission(NamedTuple):
    method: str
    url: str
    content_type: str = ""
    body: bytes = b""


class _Entry(NamedTuple):
    name: str
    value: str
    is_a_file: bool = False


def kind_of(control: LexborNode) -> str:
    """A type that HTML does not know makes a text box of an input, and a submit button of a button."""
    kind = control.attrs.sget("type").lower()
    if control.tag == "button":
        return kind if kind in ("button", "reset") else "submit"
    return (kind if kind in _KINDS else "text") if control.tag == "input" else control.tag or ""


@dataclass
class Form:
    node: LexborNode
    controls: list[LexborNode]

    def submission(self, page: Capture, typed: Mapping[int, str], pressed: int | None) -> Submission:
        """`typed` and `pressed` name controls by their places."""
        button = self.controls[pressed] if pressed is not None else None

        def setting(name: str) -> str:
            overrules = button is not None and kind_of(button) != "button" and f"form{name}" in button.attributes
            return (button.attrs.sget(f"form{name}") if button and overrules else self.node.attrs.sget(name)).strip()

        declared = self.node.parser.css_first("base[href]")
        base = (declared and resolve(page.url, declared.attrs.sget("href"))) or page.url
        url = ((setting("action") and resolve(base, setting("action"))) or page.url).partition("#")[0]
        encoding = self._encoding(page)
        entries = [
            entry
            for at, control in enumerate(self.controls)
            if at == pressed or (kind_of(control) not in BUTTONS and not is_disabled(control))
            for entry in _entries(control, typed.get(at), encoding)
        ]
        # A form that names no method is mostly posted by a script. A guess must not put a password into an address.
        method = setting("method").lower() or ("post" if self.node.parser.css_first("script") else "get")
        if method != "post":
            return Submission("GET", f"{url.partition('?')[0]}?{_urlencoded(entries, encoding)}")
        if (kind := setting("enctype").lower()) == _MULTIPART:
            return Submission("POST", url, f"{kind}; boundary={_BOUNDARY}", _multipart(entries, encoding))
        if kind == _PLAIN:
            return Submission("POST", url, kind, _encoded("".join(f"{n}={v}\n" for n, v, _ in entries), encoding))
        return Submission("POST", url, _URLENCODED, _urlencoded(entries, encoding).encode())

    def _encoding(self, page: Capture) -> str:
        accepted = filter(None, map(resolve_encoding, self.node.attrs.sget("accept-charset").replace(",", " ").split()))
        encoding = next(accepted, page.encoding)
        with suppress(LookupError):
            return "utf-8" if codecs.lookup(encoding).name.startswith("utf") else encoding
        return "utf-8"


def forms_of(tree: LexborHTMLParser) -> list[Form]:
    forms: list[LexborNode] = tree.css("form")
    by_id = {form.attrs.sget("id"): form for form in reversed(forms) if form.attrs.sget("id")}
    within = {control.mem_id: form for form in forms for control in form.css(",".join(_CONTROLS))}
    owned: dict[int, list[LexborNode]] = defaultdict(list)
    in_a_table = None  # a form that begins between a table's rows is empty in the tree, but owns what follows it
    for node in tree.css(",".join(("form", *_CONTROLS))):
        if node.tag == "form":
            in_a_table = node if node.parent and node.parent.tag in _TABLE_PARTS else None
        elif "form" in node.attributes:
            owned[form.mem_id if (form := by_id.get(node.attrs.sget("form"))) else 0].append(node)
        elif form := within.get(node.mem_id) or in_a_table:
            owned[form.mem_id].append(node)
    return [Form(form, owned[form.mem_id]) for form in forms]


def is_disabled(node: LexborNode) -> bool:
    above: LexborNode | None = node
    while above and above.tag not in ("legend", "-document"):
        if above.tag in (node.tag, "fieldset", "optgroup") and "disabled" in above.attributes:
            return True
        above = above.parent
    return False


def _entries(control: LexborNode, typed: str | None, encoding: str) -> Iterator[_Entry]:
    kind, name, value = kind_of(control), control.attrs.sget("name"), control.attrs.sget("value")
    if kind == "image":
        yield from (_Entry(f"{name}.{axis}".removeprefix("."), "0") for axis in "xy")
    elif not name or kind == "button" or (kind in ("checkbox", "radio") and "checked" not in control.attributes):
        return
    elif kind == "select":
        yield from (_Entry(name, each) for each in _chosen(control))
    elif kind == "file":
        yield _Entry(name, "", is_a_file=True)
    elif kind == "hidden" and name.lower() == "_charset_":
        yield _Entry(name, encoding.upper().replace("CP125", "windows-125"))
    elif typed is not None or kind == "textarea":
        yield _Entry(name, control.text() if typed is None else typed)
    elif "value" in control.attributes or control.tag == "button":
        yield _Entry(name, value)
    else:
        yield _Entry(name, {"checkbox": "on", "radio": "on", "submit": "Submit"}.get(kind, ""))


def _chosen(select: LexborNode) -> list[str]:
    options = select.css("option")
    chosen = [option for option in options if "selected" in option.attributes]
    if "multiple" not in select.attributes:
        chosen = chosen[-1:] or [option for option in options if not is_disabled(option)][:1]
    return [
        option.attrs.sget("value") if "value" in option.attributes else " ".join(option.text().split())
        for option in chosen
        if not is_disabled(option)
    ]


def _encoded(text: str, encoding: str) -> bytes:
    return _LINE_END.sub("\r\n", text).encode(encoding, "xmlcharrefreplace")


def _urlencoded(entries: list[_Entry], encoding: str) -> str:
    return "&".join("=".join(quote_plus(_encoded(each, encoding), "*") for each in entry[:2]) for entry in entries)


def _multipart(entries: list[_Entry], encoding: str) -> bytes:
    as_a_file = '; filename=""\nContent-Type: application/octet-stream'
    parts = (
        f'--{_BOUNDARY}\nContent-Disposition: form-data; name="{_as_a_name(name)}"{as_a_file * is_a_file}\n\n{value}\n'
        for name, value, is_a_file in entries
    )
    return _encoded(f"{''.join(parts)}--{_BOUNDARY}--\n", encoding)


def _as_a_name(name: str) -> str:
    return _LINE_END.sub("%0D%0A", name).replace('"', "%22")
