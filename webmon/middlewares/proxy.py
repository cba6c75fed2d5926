from scrapy.downloadermiddlewares.httpproxy import HttpProxyMiddleware


class ProxyMiddleware(HttpProxyMiddleware):
    """Scrapy's proxy variables, and `all_proxy` for a scheme that has none of its own."""

    def __init__(self, auth_encoding: str | None = "latin-1") -> None:
        super().__init__(auth_encoding)
        if fallback := self.proxies.get("all"):
            login, address = fallback
            for scheme in ("http", "https"):
                self.proxies.setdefault(scheme, (login, address.replace("all://", "http://", 1)))
