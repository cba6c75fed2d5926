from scrapy import Request
from scrapy.http import Response
from scrapy.spidermiddlewares import depth

from webmon.fetch import ACCESS


class DepthMiddleware(depth.DepthMiddleware):
    """Scrapy's, which counts the path that arrived first, for all requests but a run's. The frontier limits those."""

    def get_processed_request(self, request: Request, response: Response | None) -> Request | None:
        return request if ACCESS in request.meta else super().get_processed_request(request, response)
