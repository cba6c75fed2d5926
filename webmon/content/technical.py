"""`technical=1`: what a site's owner cares about in a page and a reader does not see, as lines of content.

The facts that are not in the body travel in the capture's content type, so a stored version can be read again.
"""

import base64
import json
import re
from collections.abc import Iterator
from typing import NamedTuple

from webmon.content.document import Capture, Form
from webmon.content.html.reading import parse
from webmon.content.kinds import is_html
from webmon.content.urls import WEB_SCHEMES, asset_address, host_of, resolve, shown_from

HEADERS = (
    "X-Robots-Tag",
    "Content-Security-Policy",
    "Strict-Transport-Security",
    "X-Frame-Options",
    "X-Content-Type-Options",
    "Referrer-Policy",
    "Permissions-Policy",
    "Cross-Origin-Opener-Policy",
    "Cross-Origin-Embedder-Policy",
    "Cross-Origin-Resource-Policy",
)
ROBOTS_TXT, BROKEN, DESCRIPTION = "robots.txt", "does not load", "meta description"
_NAMES = re.compile(rf"(header \S+|meta \S+|canonical|hreflang \S+|(script|form) host|{ROBOTS_TXT} .*|{BROKEN}): ")
_FACTS = re.compile(r"; webmon=facts\.([\w-]*)")
_NONCE = re.compile(r"'nonce-[^']*'")


class Asset(NamedTuple):
    kind: str  # "style sheet", "script" or "image"
    url: str


def with_facts(content_type: str, lines: list[str]) -> str:
    form, packed = Form.of(content_type), base64.urlsafe_b64encode(json.dumps(lines).encode()).decode().rstrip("=")
    return f"{content_type.removesuffix(form)}; webmon=facts.{packed}{form}"


def without_facts(content_type: str) -> str:
    return _FACTS.sub("", content_type)


def facts_of(content_type: str) -> list[str] | None:
    found = _FACTS.search(content_type)
    return list(json.loads(base64.urlsafe_b64decode(found[1] + "=="))) if found else None


def is_technical(line: str) -> bool:
    """Takes one of a document's fields."""
    return _NAMES.match(line) is not None


def header_line(name: str, value: str) -> str:
    return f"header {name}: {_NONCE.sub('nonce', value)}"


def robots_lines(text: str) -> list[str]:
    """Each rule, with the crawlers that it is for."""
    lines, agents, is_naming = set[str](), list[str](), False
    for name, _, value in (line.partition("#")[0].partition(":") for line in text.splitlines()):
        name, value = name.strip().lower(), " ".join(value.split())
        if name == "user-agent":
            agents, is_naming = [*agents * is_naming, value.lower()], True
        elif name in ("allow", "disallow", "crawl-delay", "noindex"):
            lines.update(f"{ROBOTS_TXT} for {agent}: {name} {value}" for agent in agents if value)
            is_naming = False
    return sorted(lines)


def technical_lines(capture: Capture) -> tuple[str, ...]:
    if (facts := facts_of(capture.content_type)) is None:
        return ()
    lines = {*facts, *(_in_the_markup(capture) if is_html(capture.media_type) else ())}
    return tuple(sorted(" ".join(line.split()) for line in lines))


def _addresses(capture: Capture, *selectors: tuple[str, str]) -> Iterator[tuple[int, dict[str, str | None], str]]:
    """Takes pairs of a selector and an attribute. Gives the pair's number, the element's attributes and its address."""
    tree = parse(capture.decoded()[1])
    declared = tree.css_first("base[href]")
    base = (declared and resolve(capture.url, declared.attrs.sget("href"))) or capture.url
    for number, (selector, attribute) in enumerate(selectors):
        for node in tree.css(selector):
            yield number, node.attributes, resolve(base, node.attrs.sget(attribute).strip()) or ""


def _in_the_markup(capture: Capture) -> Iterator[str]:
    wanted = [("meta[name]", "name"), ("link[rel~=canonical i][href]", "href"), ("link[hreflang][href]", "href")]
    wanted += [("script[src]", "src"), ("form[action]", "action"), ("[formaction]", "formaction")]
    for number, attributes, url in _addresses(capture, *wanted):
        if number == 0:
            name = (attributes["name"] or "").strip().lower()
            if re.fullmatch(r"robots|description|\w+bot(-\w+)?|yandex|slurp", name):
                yield f"meta {name}: {attributes.get('content') or '(empty)'}"
        elif number <= 2:
            name = "canonical" if number == 1 else f"hreflang {''.join((attributes['hreflang'] or '').lower().split())}"
            yield f"{name}: {shown_from(capture.url, url)}"
        elif url.startswith(WEB_SCHEMES) and host_of(url) != host_of(capture.url):
            yield f"{'script' if number == 3 else 'form'} host: {host_of(url)}"


def assets_of(capture: Capture) -> list[Asset]:
    wanted = [("link[rel~=stylesheet i][href]", "href"), ("script[src]", "src"), ("img[src]", "src")]
    found = (
        Asset(("style sheet", "script", "image")[n], url.partition("#")[0])
        for n, _, url in _addresses(capture, *wanted)
    )
    return [each for each in dict.fromkeys(found) if each.url.startswith(WEB_SCHEMES) and each.url != capture.url]


def broken_line(page: str, asset: Asset, why: str) -> str:
    return f"{BROKEN}: {asset.kind} {shown_from(page, asset_address(asset.url))} ({why})"
