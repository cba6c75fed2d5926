from scrapy import Request

from webmon.content.urls import origin_of
from webmon.crawl.access import Access
from webmon.fetch import ACCESS


class CredentialsMiddleware:
    """Adds the run's language, login and headers to each request by itself, so that no redirect carries them elsewhere."""

    def process_request(self, request: Request) -> None:
        access: Access | None = request.meta.get(ACCESS)
        if access is None:
            return
        request.headers.setdefault(b"Accept-Language", access.language)
        if access.credentials and origin_of(request.url) == access.origin:
            for name, value in access.credentials.http_headers().items():
                request.headers[name] = value
