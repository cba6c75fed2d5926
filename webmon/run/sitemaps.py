"""Finds the pages that a site's sitemaps list."""

from collections import deque

from lxml import etree
from scrapy.crawler import Crawler
from scrapy.exceptions import DownloadFailedError

from webmon.content.urls import normalise, origin_of, resolve
from webmon.crawl.robots import parse_robots
from webmon.handlers.decoding import decoded
from webmon.run.failures import describe_exception, describe_status
from webmon.run.pages import Visit
from webmon.run.sampler import Errand
from webmon.run.site import SiteRun

_MOST_SITEMAPS = 1_000
_LARGEST = 52_428_800  # bytes unpacked, as sitemaps.org allows


class _Failed(Exception):
    pass


async def add_sitemap_pages(crawler: Crawler, run: SiteRun) -> None:
    """They count as links of the start page."""
    origin = origin_of(run.route.hops[-1])
    try:
        named = list(parse_robots(await _fetch(crawler, run, f"{origin}/robots.txt")).sitemaps)
    except _Failed:
        named = []
    waiting = deque(resolve(origin, each) or "" for each in named or ["/sitemap.xml"])
    seen: set[str] = set()
    late = set(run.latecomers.unread)  # sitemaps that the baseline could not read
    pages, failures = 0, []
    while waiting and len(seen) < _MOST_SITEMAPS and pages < run.config.max_pages:
        url = normalise(waiting.popleft())
        if url is None or url in seen or run.route.rules.bars_redirect(url, from_start=True):
            continue
        seen.add(url)
        try:
            is_index, listed = _parse(await _fetch(crawler, run, url))
        except _Failed as why:
            failures.append(f"{url} ({why})")
            run.latecomers.note_answer(url, failed=not str(why).startswith(("HTTP 404", "HTTP 410")))
            continue
        addresses = [address for each in listed if (address := normalise(resolve(url, each) or ""))]
        run.latecomers.note_answer(url, failed=False)
        if is_index and url in late:
            late.update(addresses)
        elif late and not is_index:
            run.latecomers.note_links(url, set(addresses) - run.watched.keys(), was_followed=url not in late)
        if is_index:
            waiting += addresses
        else:
            addresses = list(filter(run.route.admits, addresses))
            run.frontier.add(addresses, 1)
            pages += len(addresses)
    if failures:
        run.notes.append(
            f"Sitemaps that could not be read: {failures[0]}{f' and {len(failures) - 1} more' * (len(failures) > 1)}."
        )
    elif not pages:
        run.notes.append("No sitemap lists a page within the scope.")
    if len(seen) >= _MOST_SITEMAPS:
        run.notes.append(f"The run met its limit of {_MOST_SITEMAPS:,} sitemaps.")


async def _fetch(crawler: Crawler, run: SiteRun, url: str) -> bytes:
    errand = Errand(
        run,
        Visit(url, 1),
        first_look=False,
        is_aside=True,
        follows=lambda to: not run.route.rules.bars_redirect(to, True),
    )
    try:
        response = await crawler.engine.download_async(errand.request())
    except Exception as error:  # noqa: BLE001 - the crawl goes on without it
        raise _Failed(describe_exception(error)) from None
    if response.status != 200:
        raise _Failed(describe_status(response.status))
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
