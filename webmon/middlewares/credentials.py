from scrapy import Request

from webmon.content.urls import origin_of
from webmon.run.sampler import RUN


class CredentialsMiddleware:
    """Adds the run's language, login and headers to each request by itself, so that no redirect carries them elsewhere."""

    def process_request(self, request: Request) -> None:
        run = request.meta.get(RUN)
        if run:
            request.headers.setdefault(b"Accept-Language", run.language)
        if run and run.arguments.credentials and origin_of(request.url) == origin_of(run.arguments.start):
            for name, value in run.arguments.credentials.http_headers().items():
                request.headers[name] = value
