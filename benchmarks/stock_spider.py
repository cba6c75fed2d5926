"""A CrawlSpider as the tutorial would have it: LinkExtractor, parsel text, SHA-256, and no store."""

import hashlib

from scrapy.http import HtmlResponse
from scrapy.linkextractors import LinkExtractor
from scrapy.spiders import CrawlSpider, Rule


class Stock(CrawlSpider):
    name = "stock"
    allowed_domains = ("127.0.0.1",)
    rules = (Rule(LinkExtractor(), callback="parse_start_url", follow=True),)

    def __init__(self, url, **arguments):
        super().__init__(start_urls=[url], **arguments)

    def parse_start_url(self, response):
        if isinstance(response, HtmlResponse):
            text = " ".join(response.xpath("//body//text()").getall())
            yield {"url": response.url, "checksum": hashlib.sha256(text.encode()).hexdigest()}
