"""Finds the pages that a site's sitemaps list."""

from collections import deque
from functools import partial

from lxml import etree
from scrapy.crawler import Crawler
from scrapy.exceptions import DownloadFailedError

from webmon.content.urls import normalise, origin_of, resolve
from webmon.crawl.access import Access
from webmon.crawl.frontier.planner import Planner
from webmon.crawl.links.route import Route
from webmon.crawl.pace.robots import parse_robots
from webmon.detect.pages import Visit
from webmon.errors import describe_exception, describe_status
from webmon.run.decoding import decoded
from webmon.run.fetch import Fetch

_MOST_SITEMAPS = 1_000
_LARGEST = 52_428_800  # bytes unpacked, as sitemaps.org allows


class _Failed(Exception):
    def __init__(self, why: str, status: int = 0) -> None:
        super().__init__(why)
        self.status = status


async def add_sitemap_pages(crawler: Crawler, access: Access, route: Route, planner: Planner, most: int) -> None:
    """They count as links of the start page. Reading stops after `most` pages."""
    origin, unread_pages, notes = origin_of(route.hops[-1]), planner.unread_pages, access.status.notes
    try:
        named = parse_robots(await _download(crawler, access, f"{origin}/robots.txt")).sitemaps
    except _Failed:
        named = []
    waiting = deque(resolve(origin, each) or "" for each in named or ["/sitemap.xml"])
    seen: set[str] = set()
    late = set(unread_pages.unread)  # sitemaps that the baseline could not read
    pages, failures = 0, []
    while waiting and len(seen) < _MOST_SITEMAPS and pages < most:
        url = normalise(waiting.popleft())
        if url is None or url in seen or not _is_harmless(access, url):
            continue
        seen.add(url)
        try:
            is_index, listed = _parse(await _download(crawler, access, url))
        except _Failed as failure:
            failures.append(f"{url} ({failure})")
            unread_pages.note_answer(url, failed=failure.status not in (404, 410))
            continue
        addresses = [address for each in listed if (address := normalise(resolve(url, each) or ""))]
        unread_pages.note_answer(url, failed=False)
        if is_index:
            waiting += addresses
            late.update(addresses if url in late else ())
            continue
        addresses = list(filter(route.admits, addresses))
        if late:
            unread_pages.note_links(url, planner.unknown(addresses), was_followed=url not in late)
        planner.frontier.add(addresses, 1)
        pages += len(addresses)
    if failures:
        more = f" and {len(failures) - 1} more" if len(failures) > 1 else ""
        notes.append(f"Sitemaps that could not be read: {failures[0]}{more}.")
    elif not pages:
        notes.append("No sitemap lists a page within the scope.")
    if len(seen) >= _MOST_SITEMAPS:
        notes.append(f"The run met its limit of {_MOST_SITEMAPS:,} sitemaps.")


def _is_harmless(access: Access, url: str) -> bool:
    return not access.rules.bars_redirect(url, from_start=True)


async def _download(crawler: Crawler, access: Access, url: str) -> bytes:
    fetch = Fetch(access, Visit(url, 1), partial(_is_harmless, access), is_for_a_page=False, is_aside=True)
    try:
        response = await crawler.engine.download_async(fetch.request())
    except Exception as error:  # noqa: BLE001 - the crawl goes on without it
        raise _Failed(describe_exception(error)) from None
    if response.status != 200:
        raise _Failed(describe_status(response.status), response.status)
    return response.body


def _parse(body: bytes) -> tuple[bool, list[str]]:
    """Whether it is an index, and the addresses in it."""
    try:
        body = decoded(body, "gzip", _LARGEST) if body.startswith(b"\x1f\x8b") else body
        if len(body) > _LARGEST:
            raise _Failed(f"it unpacks to over {_LARGEST:,} bytes")
        body = body.removeprefix(b"\xef\xbb\xbf").lstrip()
        if body.startswith(b"http"):
            return False, body.decode(errors="replace").split()
        root = etree.fromstring(body, etree.XMLParser(resolve_entities=False, recover=True))
    except (DownloadFailedError, etree.XMLSyntaxError):
        root = None
    kind = "" if root is None else str(root.tag).rpartition("}")[2]
    if kind in ("rss", "RDF"):  # sitemaps.org allows a feed in its place
        return False, [link.text.strip() for link in root.iterfind(".//{*}item/{*}link") if link.text]
    if kind == "feed":
        links = root.iterfind("{*}entry/{*}link")
        return False, [link.get("href", "") for link in links if link.get("rel", "alternate") == "alternate"]
    if kind not in ("urlset", "sitemapindex"):
        raise _Failed("it is not a sitemap")
    return kind == "sitemapindex", [loc.text.strip() for loc in root.iterfind("*/{*}loc") if loc.text]
