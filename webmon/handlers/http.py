"""HTTP and HTTPS on aiohttp.

Scrapy's own handler can be given no CA file, and knows no certificate authorities on macOS and Windows.
"""

import asyncio
import os
import time

import aiohttp
from scrapy import Request
from scrapy.core.downloader.handlers.base import BaseDownloadHandler
from scrapy.crawler import Crawler
from scrapy.exceptions import CannotResolveHostError, DownloadFailedError, DownloadTimeoutError
from scrapy.http import Headers, Response
from scrapy.responsetypes import responsetypes
from yarl import URL

from webmon.config import Config
from webmon.handlers.decoding import ACCEPTED, CUT_OFF, decoded
from webmon.handlers.guard import NOT_PUBLIC, PublicGuard
from webmon.run.failures import Refusal
from webmon.run.sampler import RUN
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


class HttpHandler(BaseDownloadHandler):
    lazy = True

    def __init__(self, crawler: Crawler) -> None:
        super().__init__(crawler)
        settings = crawler.settings
        self._timeout = settings.getfloat("DOWNLOAD_TIMEOUT")
        self._largest = settings.getint("DOWNLOAD_MAXSIZE") or 2**40
        self._verifies = settings.getbool("DOWNLOAD_VERIFY_CERTIFICATES")
        config = Config.load(settings)
        self._ca_file = config.ca_file
        self._session = _session(None)
        self._public_session = _session(PublicGuard(config.public_networks).open_socket)

    async def close(self) -> None:
        await self._session.close()
        await self._public_session.close()

    async def download_request(self, request: Request) -> Response:
        timeout = request.meta.get("download_timeout", self._timeout)
        try:
            async with asyncio.timeout(timeout or None):
                return await self._download(request)
        except TimeoutError:
            raise DownloadTimeoutError(f"no full answer within {timeout:g} s (DOWNLOAD_TIMEOUT)") from None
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

    async def _download(self, request: Request) -> Response:
        began = time.monotonic()
        headers = [
            (name.decode(), value.decode("latin-1")) for name, values in request.headers.items() for value in values
        ]
        secure = request.url.startswith("https:")
        for_proxy = [pair for pair in headers if secure and pair[0] == "Proxy-Authorization"]  # for the tunnel
        public = RUN in request.meta and request.meta[RUN].public
        async with (self._public_session if public else self._session).request(
            request.method,
            URL(request.url, encoded=True),
            data=request.body or None,
            headers=[pair for pair in headers if pair not in for_proxy],
            ssl=tls_context(self._ca_file) if secure and self._verifies else False,
            allow_redirects=False,
            proxy=request.meta.get("proxy"),
            proxy_headers=for_proxy or None,
        ) as answer:
            request.meta["download_latency"] = time.monotonic() - began
            body = await self._body(answer)
        received = Headers()
        for name, value in answer.raw_headers:
            received.appendlist(name, value)
        received.pop(b"Content-Encoding", None)
        kind = responsetypes.from_args(headers=received, url=request.url, body=body)
        return kind(request.url, status=answer.status, headers=received, body=body, request=request)

    async def _body(self, answer: aiohttp.ClientResponse) -> bytes:
        chunks, size = [], 0
        async for chunk in answer.content.iter_any():
            chunks.append(chunk)
            size += len(chunk)
            self._check_size(max(size, answer.content_length or 0))
        body = decoded(b"".join(chunks), answer.headers.get("Content-Encoding", ""), self._largest)
        self._check_size(len(body))
        return body

    def _check_size(self, size: int) -> None:
        if size > self._largest:
            raise Refusal(f"the body is over the limit of {self._largest:,} bytes (DOWNLOAD_MAXSIZE)")
