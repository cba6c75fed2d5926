"""Runs a CrawlSpider's rules on a run's pages, whether they were served or stored."""

import logging
from collections.abc import AsyncIterator, Callable, Iterator
from typing import Any, NamedTuple

from scrapy import Request
from scrapy.exceptions import CloseSpider, IgnoreRequest
from scrapy.http import Headers, HtmlResponse, Response
from scrapy.link import Link
from scrapy.spidermiddlewares.httperror import HttpError
from scrapy.spiders import CrawlSpider, Rule
from scrapy.utils.spider import iterate_spider_output
from twisted.python.failure import Failure

from webmon.content.document import Capture, Leads
from webmon.content.filters import Filters
from webmon.content.readers import read_stored
from webmon.content.reasons import Reason
from webmon.content.urls import normalise, other_address
from webmon.detect.pages import Page
from webmon.detect.reading import PageReader
from webmon.errors import WebmonError
from webmon.run.responses import header, response_of

_LINKS = "webmon_links"

logger = logging.getLogger(__name__)


class PageLinks:
    """webmon's link extractor. It reads PDFs, feeds and frames too, and leaves out links whose markup shows that they may act."""

    def extract_links(self, response: Response) -> list[Link]:
        links = response.request.meta.get(_LINKS) if response.request else None
        if links is None:
            capture = Capture(response.url, response.status, header(response, b"Content-Type"), response.body)
            links = read_stored(capture, Filters()).links
        return [Link(url) for url in links]


EVERY_LINK = Rule(PageLinks())  # type: ignore[arg-type]


class _Choice(NamedTuple):
    """Why a link is followed."""

    rule: Rule
    link_text: str
    request: Request | None  # as the rule's process_request gave it


class RuleRunner:
    """Applies a spider's rules during one run. A link goes by the first rule that picked it."""

    def __init__(self, spider: CrawlSpider, reader: PageReader) -> None:
        self._spider, self._reader = spider, reader
        self._choices: dict[str, _Choice] = {}

    @staticmethod
    def is_needed_by(spider: CrawlSpider) -> bool:
        """The default rule picks the page's links as they were read or stored, so it takes no Link or Response."""
        return list(spider.rules) != [EVERY_LINK] or type(spider).parse_start_url is not CrawlSpider.parse_start_url

    def request_options(self, url: str) -> dict[str, Any]:
        request = self._choices[url].request if url in self._choices else None
        return {"headers": request.headers, "meta": dict(request.meta)} if request else {}

    def response(self, linked_as: str, page: Page, leads: Leads | None) -> Response | None:
        """The page as served; after a 304 or a failure, as stored."""
        visit, sample = page.visit, page.sample
        capture = None if sample.error else sample.capture
        capture = capture or (self._reader.stored_capture(visit.stored) if visit.stored else None)
        if capture is None or capture.is_redirect or leads is None:
            return None
        meta = {**self.request_options(linked_as).get("meta", {}), _LINKS: leads.links, "depth": visit.depth}
        if choice := self._choices.get(linked_as):
            meta["link_text"] = choice.link_text
        response = response_of(capture, {**sample.headers, "content-type": capture.content_type})
        return response.replace(request=Request(capture.url, meta=meta, cb_kwargs=self._arguments(linked_as)))

    def _arguments(self, linked_as: str) -> dict[str, Any]:
        choice = self._choices.get(linked_as)
        return {**choice.rule.cb_kwargs, **(choice.request.cb_kwargs if choice.request else {})} if choice else {}

    def pick(self, linked_as: str, response: Response, leads: Leads) -> Leads:
        """`linked_as` is the address that a rule picked, before any redirect."""
        if linked_as in self._choices and not self._choices[linked_as].rule.follow:
            return leads._replace(links=(), buttons={})
        try:
            picked = dict.fromkeys(self._picked(response))
        except Exception as error:  # without this page's links, the run would miss new pages and not say so
            raise WebmonError(f"The spider's rules failed on {response.url}: {error!r}.") from error
        # Whoever picks them, they act. But whether nofollow counts is for the rule to say.
        held = leads.buttons.keys() - set(leads.links)
        buttons = {url: why for url in picked if url in held and (why := leads.buttons[url]) != Reason.NOFOLLOW.name}
        return leads._replace(links=tuple(url for url in picked if url not in buttons), buttons=buttons)

    def _picked(self, response: Response) -> Iterator[str]:
        for rule in self._spider.rules:
            extractor: Any = rule.link_extractor
            if isinstance(response, HtmlResponse) or isinstance(extractor, PageLinks):
                for link in self._method(rule.process_links)(extractor.extract_links(response)):
                    if url := self._choose(rule, link, response):
                        yield url

    def _choose(self, rule: Rule, link: Link, response: Response) -> str | None:
        url, request = link.url, None
        if rule.process_request is not EVERY_LINK.process_request:
            request = self._method(rule.process_request)(Request(url, meta={"link_text": link.text}), response)
            if request is None:
                return None
            url = request.url
        address = normalise(url) or (other_address(url) if other_address(response.url) else None)
        if address:
            self._choices.setdefault(address, _Choice(rule, link.text, request))
        return address

    async def call_back(self, linked_as: str, page: Page, response: Response | None) -> AsyncIterator[Any]:
        """Gives the output of the rule's callback or errback, or `parse_start_url`. As in Scrapy, a fault is logged."""
        try:
            async for output in self._outputs(linked_as, page, response):
                yield output
        except CloseSpider:
            raise
        except Exception:
            logger.exception("Spider error processing %s", page.visit.url)
            self._spider.crawler.stats.inc_value("spider_exceptions/count")

    async def _outputs(self, linked_as: str, page: Page, response: Response | None) -> AsyncIterator[Any]:
        choice = self._choices.get(linked_as)
        if page.sample.error:
            if choice and choice.rule.errback:
                for output in iterate_spider_output(self._method(choice.rule.errback)(self._failure(linked_as, page))):
                    yield output
        elif response and (page.visit.is_start or (choice and choice.rule.callback)):
            callback, options = self._spider.parse_start_url, {}
            if choice and not page.visit.is_start:
                callback, options = self._method(choice.rule.callback), response.cb_kwargs
            async for output in self._spider.parse_with_rules(response, callback, options, follow=False):
                yield output

    def _failure(self, linked_as: str, page: Page) -> Failure:
        sample = page.sample
        request = Request(page.visit.url, cb_kwargs=self._arguments(linked_as), **self.request_options(linked_as))
        error = IgnoreRequest(sample.error)
        if sample.status and sample.status >= 400:
            headers = Headers(sample.headers, encoding="latin-1")
            error = HttpError(Response(request.url, sample.status, headers, request=request), sample.error)
        failure = Failure(error)  # type: ignore[no-untyped-call]
        failure.request = request  # type: ignore[attr-defined]
        return failure

    def _method(self, named: Any) -> Callable[..., Any]:
        method: Callable[..., Any] = getattr(self._spider, named) if isinstance(named, str) else named
        return method
