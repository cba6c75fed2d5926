"""HTTP and HTTPS on aiohttp.

Scrapy's own handler can be given no CA file, and knows no certificate authorities on macOS and Windows.
"""

import os
import time

import aiohttp
from scrapy import Request
from scrapy.crawler import Crawler
from scrapy.exceptions import CannotResolveHostError, DownloadFailedError
from scrapy.http import Headers, Response
from scrapy.responsetypes import responsetypes
from yarl import URL

from webmon.config import Config
from webmon.content.kinds import HEADERS_ONLY, has_bulky_ending, is_bulky
from webmon.handlers.bulky import described
from webmon.handlers.decoding import ACCEPTED, CUT_OFF, decoded
from webmon.handlers.guard import NOT_PUBLIC, PublicGuard
from webmon.handlers.limited import LimitedHandler
from webmon.run.failures import Refusal
from webmon.run.sampler import ERRAND, REDIRECTS, RUN, header
from webmon.tls import tls_context

_LONGEST_HEADER = 65_536  # content security policies outgrow aiohttp's default


def _session(socket_factory: aiohttp.SocketFactoryType | None) -> aiohttp.ClientSession:
    return aiohttp.ClientSession(
        connector=aiohttp.TCPConnector(limit=0, ttl_dns_cache=300, keepalive_timeout=4, socket_factory=socket_factory),
        headers={"Accept-Encoding": ACCEPTED},
        auto_decompress=False,
        cookie_jar=aiohttp.DummyCookieJar(),
        timeout=aiohttp.ClientTimeout(),
        max_headers=1_000,
        max_line_size=_LONGEST_HEADER,
        max_field_size=_LONGEST_HEADER,
    )


class HttpHandler(LimitedHandler):
    def __init__(self, crawler: Crawler) -> None:
        super().__init__(crawler)
        settings = crawler.settings
        self._verifies = settings.getbool("DOWNLOAD_VERIFY_CERTIFICATES")
        config = Config.load(settings)
        self._ca_file = config.ca_file
        self._session = _session(None)
        self._public_session = _session(PublicGuard(config.public_networks).open_socket)

    async def close(self) -> None:
        await self._session.close()
        await self._public_session.close()

    async def download(self, request: Request) -> Response:
        errand = request.meta.get(ERRAND)
        for_a_page = errand is not None and errand.is_for_a_page
        try:
            if for_a_page and has_bulky_ending(request.url):
                response = await self._ask(request, "HEAD", spares_bulk=True)
                if response.status in (304, *REDIRECTS) or header(response, b"Content-Type").endswith(HEADERS_ONLY):
                    return response
            return await self._ask(request, request.method, spares_bulk=for_a_page)
        except TimeoutError:
            raise
        except aiohttp.ClientConnectorCertificateError as error:
            why = getattr(error.certificate_error, "verify_message", "it could not be verified").rstrip(".")
            raise Refusal(f"the TLS certificate is not trusted: {why}") from None
        except aiohttp.ClientConnectorDNSError as error:
            raise CannotResolveHostError(f"the name {error.host} could not be found") from None
        except aiohttp.ClientSSLError as error:
            raise DownloadFailedError(f"no TLS connection to {error.host}: {error.os_error.strerror}") from None
        except aiohttp.ClientConnectorError as error:
            if NOT_PUBLIC in str(error.os_error):
                raise Refusal(NOT_PUBLIC) from None
            why = os.strerror(error.errno) if error.errno else "the connection failed"
            raise DownloadFailedError(f"no connection to {error.host}:{error.port}: {why}") from None
        except aiohttp.ClientPayloadError:
            raise DownloadFailedError(CUT_OFF) from None
        except aiohttp.ClientHttpProxyError as error:
            raise DownloadFailedError(f"the proxy answered HTTP {error.status}") from None
        except aiohttp.ClientResponseError:
            raise DownloadFailedError("the answer is not valid HTTP") from None
        except aiohttp.ClientError:
            raise DownloadFailedError("the connection was lost") from None

    async def _ask(self, request: Request, method: str, spares_bulk: bool) -> Response:
        began = time.monotonic()
        headers = [
            (name.decode(), value.decode("latin-1")) for name, values in request.headers.items() for value in values
        ]
        secure = request.url.startswith("https:")
        for_proxy = [pair for pair in headers if secure and pair[0] == "Proxy-Authorization"]  # for the tunnel
        public = RUN in request.meta and request.meta[RUN].public
        async with (self._public_session if public else self._session).request(
            method,
            URL(request.url, encoded=True),
            data=request.body or None,
            headers=[pair for pair in headers if pair not in for_proxy],
            ssl=tls_context(self._ca_file) if secure and self._verifies else False,
            allow_redirects=False,
            proxy=request.meta.get("proxy"),
            proxy_headers=for_proxy or None,
        ) as answer:
            request.meta["download_latency"] = time.monotonic() - began
            received = Headers()
            for name, value in answer.raw_headers:
                received.appendlist(name, value)
            said = answer.headers.get
            if (
                spares_bulk
                and answer.status == 200
                and is_bulky(request.url, said("Content-Type", ""), said("Content-Disposition", ""))
            ):
                facts = (answer.content_length, said("Last-Modified", ""), said("ETag", ""))
                received[b"Content-Type"], body = described(said("Content-Type", ""), *facts)
            else:
                self.check_size(answer.content_length or 0 if method != "HEAD" and answer.status != 304 else 0)
                body = decoded(
                    await self.gathered(answer.content.iter_any()), said("Content-Encoding", ""), self.largest
                )
                self.check_size(len(body))
        received.pop(b"Content-Encoding", None)
        kind = responsetypes.from_args(headers=received, url=request.url, body=body)
        return kind(request.url, status=answer.status, headers=received, body=body, request=request)
