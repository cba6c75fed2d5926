"""The arguments that decide what is read of a page."""

import re
from dataclasses import dataclass
from functools import cached_property

from cssselect import SelectorError
from lxml import etree
from parsel import css2xpath
from selectolax.lexbor import LexborHTMLParser, SelectolaxError

from webmon.content.document import tidy_lines
from webmon.errors import WebmonError

_XPATH = re.compile(r"\(*\s*\.{0,2}/|[a-z-]+\(")


@dataclass(frozen=True)
class Selector:
    """CSS where the HTML parser can run it itself, or else XPath. With neither, it is JMESPath, for JSON only."""

    css: str = ""
    xpath: str = ""

    @classmethod
    def parse(cls, argument: str, source: str) -> "Selector":
        if not _XPATH.match(source) and "::" not in source and _is_css(source):
            return cls(css=source)
        try:
            xpath = source if _XPATH.match(source) else css2xpath(source)
            etree.XPath(xpath)(etree.fromstring("<html><body/></html>"))
            _check_names(xpath)
        except (SelectorError, etree.XPathError, ValueError):
            if argument == "select" and _is_jmespath(source):
                return cls()
            raise WebmonError(
                f"{argument} is neither a CSS selector nor an XPath{(' nor JMESPath' if argument == 'select' else '')}: {source}"
            ) from None
        return cls(xpath=xpath)


def _check_names(xpath: str) -> None:
    """A predicate is not run on an empty page, so its functions and variables are tried by themselves."""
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


def compile_pattern(argument: str, source: str) -> re.Pattern[str]:
    try:
        return re.compile(source)
    except (re.error, OverflowError) as error:
        raise WebmonError(f"{argument} is not a regular expression ({error}): {source}") from None


@dataclass(frozen=True)
class Filters:
    select: tuple[str, ...] = ()
    ignore: tuple[str, ...] = ()
    ignore_text: tuple[str, ...] = ()
    links_only: bool = False
    assets: bool = False
    render: bool = False
    signed_in: bool = False
    ignore_fields: tuple[str, ...] = ()  # of an item

    def __post_init__(self) -> None:
        _ = self.selectors, self.ignorers, self._patterns  # a bad one is refused before any request

    def __bool__(self) -> bool:
        return bool(self.select or self.ignore or self.ignore_text or self.links_only)

    @cached_property
    def selectors(self) -> list[Selector]:
        return [Selector.parse("select", source) for source in self.select]

    @cached_property
    def ignorers(self) -> list[Selector]:
        return [Selector.parse("ignore", source) for source in self.ignore]

    @cached_property
    def _patterns(self) -> list[re.Pattern[str]]:
        return [compile_pattern("ignore_text", source) for source in self.ignore_text]

    def without_ignored_text(self, lines: list[str]) -> list[str]:
        for pattern in self._patterns:
            lines = tidy_lines([pattern.sub("", line) for line in lines])
        return lines
