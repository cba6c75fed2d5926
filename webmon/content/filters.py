"""The arguments that decide what is read of a page."""

import json
import re
from contextlib import suppress
from dataclasses import astuple, dataclass
from functools import cached_property, lru_cache
from typing import Any, NamedTuple

from selectolax.lexbor import LexborHTMLParser, SelectolaxError

from webmon.content.document import tidy_lines
from webmon.content.values.reading import OF_A_PRODUCT
from webmon.errors import WebmonError
from webmon.runtime.patterns import Pattern, compile_pattern

_XPATH = re.compile(r"\(*\s*\.{0,2}/|[a-z-]+\(")
_PREFIX = re.compile(r"""('[^']*'|"[^"]*")|(?<![\w-])[A-Za-z_][\w-]*:(?=[A-Za-z_*])""")  # a namespace's, outside quotes
_NAMED_VALUE = re.compile(r"\s*([^\W\d][\w-]{0,39})\s*=\s*(\S.*?)\s*", re.DOTALL)
_PICK = re.compile(r"""([^@'"]+) @ (\{.*)""", re.DOTALL)
STORY_WORDS = ("added", "removed", "new", "gone")  # each is a condition by itself, and so cannot name a value


class Clues(NamedTuple):
    """What a click in the preview notes of an element besides its markup. Any may be empty."""

    page: str = ""  # the one on which it was picked, if it is not looked for on all
    card: str = ""  # the heading of its entry in a listing
    label: str = ""
    heading: str = ""  # the nearest above it
    text: str = ""
    before: str = ""  # the texts around it
    after: str = ""
    between: str = ""  # the markup around it, by which it is known on other pages than that one

    def written_after(self, css: str) -> str:
        given = {name: value for name, value in self._asdict().items() if value}
        return f"{css} @ {json.dumps(given, ensure_ascii=False)}"

    @classmethod
    def parse(cls, argument: str, written: str) -> "Clues":
        with suppress(ValueError, TypeError, RecursionError):
            clues = cls(**json.loads(written))
            if all(isinstance(each, str) for each in clues):
                return clues
        raise WebmonError(f"{argument} has clues after its @ that cannot be read; pick it again in the preview.")


@dataclass(frozen=True)
class Selector:
    """For HTML: CSS where the parser can run it itself, or else XPath. It may also, or only, be JMESPath, for JSON."""

    source: str
    css: str = ""
    xpath: str = ""
    clues: Clues | None = None  # if it was picked

    @classmethod
    def parse(cls, argument: str, source: str) -> "Selector":
        if (pick := _PICK.fullmatch(source)) and _is_css(pick[1]):
            return cls(source, css=pick[1], clues=Clues.parse(argument, pick[2]))
        if not _XPATH.match(source) and "::" not in source and _is_css(source):
            return cls(source, css=source)
        from cssselect import SelectorError  # these are slow to import, and each worker would
        from lxml import etree
        from parsel import css2xpath

        try:
            xpath = _without_prefixes(source) if _XPATH.match(source) else css2xpath(source)
            etree.XPath(xpath)(etree.fromstring("<html><body/></html>"))
            _check_names(xpath)
        except (SelectorError, etree.XPathError, ValueError):
            if argument != "ignore" and _is_jmespath(source):
                return cls(source)
            raise WebmonError(
                f"{argument} is neither a CSS selector nor an XPath{(' nor JMESPath' if argument != 'ignore' else '')}: {source}"
            ) from None
        return cls(source, xpath=xpath)

    @cached_property
    def for_xml(self) -> str:
        """As XPath. In XML, the case of a name counts."""
        if _XPATH.match(self.source):
            return self.xpath
        from cssselect import SelectorError
        from parsel.csstranslator import GenericTranslator

        try:
            return _without_prefixes(GenericTranslator().css_to_xpath(self.source))
        except SelectorError:
            return ""

    @cached_property
    def is_jmespath(self) -> bool:
        return _is_jmespath(self.source)


def _without_prefixes(xpath: str) -> str:
    return _PREFIX.sub(lambda found: found[1] or "", xpath)


def _check_names(xpath: str) -> None:
    """A predicate is not run on an empty page, so its functions and variables are tried by themselves."""
    from lxml import etree

    for name in re.findall(r"\$[\w-]+|[\w-]+(?=\()", re.sub(r"'[^']*'|\"[^\"]*\"", "", xpath)):
        try:
            etree.XPath(name if name[0] == "$" else f"{name}()")(etree.fromstring("<html/>"))
        except etree.XPathError as error:
            if name not in ("and", "or", "div", "mod") and re.search("Unregistered|Undefined", str(error)):
                raise


def _is_jmespath(source: str) -> bool:
    import jmespath

    try:
        jmespath.compile(source)
    except ValueError:
        return False
    return True


def _is_css(source: str) -> bool:
    try:
        LexborHTMLParser("").css(source)
    except SelectolaxError:
        return False
    return True


@dataclass(frozen=True)
class Filters:
    select: tuple[str, ...] = ()
    ignore: tuple[str, ...] = ()
    ignore_text: tuple[str, ...] = ()
    links_only: bool = False
    assets: bool = False
    render: bool = False
    signed_in: bool = False
    values: tuple[str, ...] = ()  # each as NAME=SELECTOR
    ignore_fields: tuple[str, ...] = ()  # of an item
    technical: bool = False
    screenshots: bool = False

    def __post_init__(self) -> None:
        _ = self.selectors, self.ignorers, self._patterns, self.named_values  # a bad one is refused before any request

    def __bool__(self) -> bool:
        return bool(self.select or self.ignore or self.ignore_text or self.links_only or self.values)

    def __reduce__(self) -> tuple[Any, ...]:
        return _made_once, (self._as_given,)

    @cached_property
    def _as_given(self) -> tuple[Any, ...]:
        return astuple(self)

    @cached_property
    def may_be_slow(self) -> bool:
        """Whether they could take long even on a small page."""
        selectors = (*self.selectors, *self.ignorers, *self.named_values.values())
        return bool(self.ignore_text) or any(
            not each.css or each.clues or ":has(" in each.css or len(re.split(r"[\s~]+", each.css)) > 2
            for each in selectors
        )

    @cached_property
    def selectors(self) -> list[Selector]:
        return [Selector.parse("select", source) for source in self.select]

    @cached_property
    def ignorers(self) -> list[Selector]:
        return [Selector.parse("ignore", source) for source in self.ignore]

    @cached_property
    def named_values(self) -> dict[str, Selector]:
        named: dict[str, Selector] = {}
        for given in self.values:
            if not (parts := _NAMED_VALUE.fullmatch(given)):
                raise WebmonError(f"A value is given as NAME=SELECTOR, such as price=.price, not {given!r}.")
            name = parts[1]
            if name.casefold() in (*map(str.casefold, named), *STORY_WORDS, "or"):
                raise WebmonError(f"The name {name} is taken; give that value another.")
            named[name] = Selector.parse(f"The value {name}", parts[2])
        return named

    @property
    def reads_products(self) -> bool:
        return not (self.select or self.links_only)

    @property
    def value_names(self) -> set[str]:
        return {*self.named_values, *(OF_A_PRODUCT if self.reads_products else ())}

    @cached_property
    def _patterns(self) -> list[Pattern]:
        return [compile_pattern("ignore_text", source) for source in self.ignore_text]

    def without_ignored_text(self, lines: list[str]) -> list[str]:
        for pattern in self._patterns:
            lines = tidy_lines([pattern.removed_from(line) for line in lines])
        return lines


@lru_cache(maxsize=64)
def _made_once(given: tuple[Any, ...]) -> Filters:
    """They go to a worker with every page."""
    return Filters(*given)
