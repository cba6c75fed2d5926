"""Follows a redirect only where the run allows. Any other reaches the spider as the page's answer."""

from scrapy import Request
from scrapy.http import Response

from webmon.content.urls import normalise, without_login
from webmon.run.failures import Refusal
from webmon.run.sampler import ERRAND, Errand, redirect_target

_MOST_HOPS = 10


class RedirectMiddleware:
    def process_response(self, request: Request, response: Response) -> Request | Response:
        errand: Errand | None = request.meta.get(ERRAND)
        target = redirect_target(response) if errand else None
        address = errand.run.fresh.address(normalise(target) or "") if errand and target else ""
        if errand is None or target is None or not address or not errand.may_follow(address):
            return response
        if len(errand.hops) >= _MOST_HOPS:
            errand.hops.clear()
            raise Refusal("the page redirects in a loop")
        errand.hops.append((response.status, address))
        # A fresh request, so that no validator or cookie crosses over. The target is asked for as it
        # was given: a site may insist on the session id that it has just added.
        headers = {name: request.headers[name] for name in ("Cache-Control", "Pragma") if name in request.headers}
        method = "HEAD" if request.method == "HEAD" else request.method if response.status >= 307 else "GET"
        return errand.request(
            without_login(target.partition("#")[0]),
            method=method,
            body=request.body if response.status >= 307 else b"",
            headers=headers,
            errback=request.errback,
            priority=request.priority + 1,
        )
