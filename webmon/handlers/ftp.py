"""FTP on aioftp. Scrapy's own handler lists no directories, and ignores the limits."""

from collections import defaultdict
from pathlib import PurePosixPath
from typing import Any
from urllib.parse import quote, urlsplit

from scrapy import Request
from scrapy.crawler import Crawler
from scrapy.exceptions import DownloadFailedError
from scrapy.http import Response

from webmon.content.kinds import LISTING, is_large_file
from webmon.handlers.large_files import described
from webmon.handlers.limited import LimitedHandler
from webmon.handlers.untyped import answer, guessed_type, lost, path_of
from webmon.run.failures import Refusal
from webmon.run.fetch import ACCESS


class FtpHandler(LimitedHandler):
    def __init__(self, crawler: Crawler) -> None:
        super().__init__(crawler)
        self._idle: dict[tuple[str, str], list[Any]] = defaultdict(list)  # connections, by server and login

    async def close(self) -> None:
        for clients in self._idle.values():
            for client in clients:
                client.close()

    async def download(self, request: Request) -> Response:
        import aioftp

        path, server = path_of(request).decode("latin-1"), urlsplit(request.url)
        login = request.meta[ACCESS].credentials.auth or "anonymous:webmon@"
        idle = self._idle[server.netloc, login]
        # Latin-1 carries any name's bytes unchanged.
        fresh = not idle
        client: Any = idle.pop() if idle else aioftp.Client(encoding="latin-1")
        # A PASV answer could name another host, so only its port is taken.
        client.parse_pasv_response = lambda said: (None, aioftp.Client.parse_pasv_response(said)[1])
        try:
            if fresh:
                await client.connect(server.hostname, server.port or 21)
                await client.login(*login.encode().decode("latin-1").split(":", 1))
            response = await self._fetch_or_miss(client, request, path)
            idle.append(client)
            client = None
        except aioftp.StatusCodeError as error:
            raise _refusal(error) from None
        except TimeoutError:
            raise
        except OSError as error:
            for stale in idle:
                stale.close()
            idle.clear()
            raise lost(error) from None
        except ValueError:
            raise Refusal("the server's answer or listing cannot be read") from None
        finally:
            if client:
                client.close()
        return response

    async def _fetch_or_miss(self, client: Any, request: Request, path: str) -> Response:
        """550 stands for "missing" and for "not allowed" alike, so the folder's listing decides."""
        import aioftp

        try:
            return await self._fetch(client, request, path)
        except aioftp.StatusCodeError as error:
            if error.received_codes[-1] != "550" or not await self._is_missing(client, PurePosixPath(path)):
                raise
        return answer(request, status=404)

    async def _is_missing(self, client: Any, path: PurePosixPath) -> bool:
        while path != path.parent:
            entered, _ = await client.command(f"CWD {path.parent}", ("2xx", "5xx"))
            if entered.matches("2xx"):
                name = quote(path.name.encode("latin-1")).encode()
                return {name, name + b"/"}.isdisjoint((await self._listing(client)).split())
            path = path.parent
        return False

    async def _fetch(self, client: Any, request: Request, path: str) -> Response:
        expected = "2xx" if path.endswith("/") else ("2xx", "5xx")
        entered, _ = await client.command(f"CWD {path}", expected)
        if entered.matches("2xx"):
            return answer(request, LISTING, await self._listing(client))
        if is_large_file(request.url, ""):
            await client.command("TYPE I", "200")
            _, size = await client.command(f"SIZE {path}", "213")
            dated, date = await client.command(f"MDTM {path}", ("213", "5xx"))
            return answer(
                request,
                *described(
                    guessed_type(request.url), size[-1].strip(), date[-1].strip() if dated.matches("213") else ""
                ),
            )
        stream = await client.download_stream(PurePosixPath(path))
        try:
            body = await self.gathered(stream.iter_by_block(65_536))
            await stream.finish()
        finally:
            stream.close()
        return answer(request, guessed_type(request.url, body), body)

    async def _listing(self, client: Any) -> bytes:
        """Names only: a file's own page says when it changes."""
        names, size = [], 0
        async for name, facts in client.list():
            if name.name not in ("", "..") and facts.get("type") not in ("cdir", "pdir"):
                names.append(quote(name.name.encode("latin-1")) + ("/" if facts.get("type") == "dir" else ""))
                self.check_size(size := size + len(names[-1]) + 1)
        return "\n".join(sorted(names)).encode()


def _refusal(error: Any) -> Exception:
    code, said = str(error.received_codes[-1]), " ".join(error.info).strip()
    if code == "530":  # its text may repeat the user's name
        return Refusal("the FTP server refused the login (530)")
    return (DownloadFailedError if code.startswith("4") else Refusal)(f"the FTP server answered {code} {said[:100]}")
