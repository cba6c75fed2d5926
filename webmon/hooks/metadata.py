from scrapy.http import HtmlResponse

from webmon.hooks.base import Hook, Query, Results


class Metadata(Hook):
    """What search engines read of a page."""

    name = "metadata"
    flat = ("title", "description", "canonical", "robots")
    arrays = {"headings": ("level", "text")}  # noqa: RUF012

    def parse(self, query: Query, results: Results) -> None:
        page = query.response
        if not isinstance(page, HtmlResponse):
            return
        named = {meta.attrib["name"].lower(): meta.attrib.get("content") for meta in page.css("meta[name]")[::-1]}
        links = (link for link in page.css("link[rel][href]") if "canonical" in link.attrib["rel"].lower().split())
        results["title"] = _tidy(page.xpath("string(//title[not(ancestor::svg)])").get())
        results["description"] = _tidy(named.get("description"))
        results["robots"] = _tidy(named.get("robots"))
        results["canonical"] = next((page.urljoin(link.attrib["href"].strip()) for link in links), None)
        for heading in page.css("h1, h2, h3, h4, h5, h6") if "headings" in results else ():
            if text := _tidy(heading.xpath("string()").get()):
                results["headings"].append((int(heading.root.tag[1]), text))
        results.success = True


def _tidy(text: str | None) -> str | None:
    return " ".join((text or "").split()) or None
