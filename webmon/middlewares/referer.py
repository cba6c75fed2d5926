from scrapy.spidermiddlewares import referer


class RefererMiddleware(referer.RefererMiddleware):
    """Scrapy's, kept for its redirects alone. A page is asked for in its turn, not by the page that links to it."""

    process_spider_output = process_spider_output_async = None  # type: ignore[assignment]
