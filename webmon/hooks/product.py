import json
import re
from collections.abc import Iterator
from contextlib import suppress
from typing import Any

from parsel import Selector
from scrapy.http import HtmlResponse

from webmon.hooks.base import Hook, Query, Results

Thing = dict[str, Any]  # a schema.org item, in JSON-LD's shape


class Product(Hook):
    """A product's price and availability, from its schema.org JSON-LD or microdata."""

    name = "product"
    flat = ("name", "sku", "price", "currency", "availability")  # of the first offer
    arrays = {"offers": ("name", "sku", "price", "currency", "availability")}  # noqa: RUF012

    def parse(self, query: Query, results: Results) -> None:
        page = query.response
        if not isinstance(page, HtmlResponse):
            return
        things = list(_things([*_json_ld(page), *map(_microdata, page.xpath("//*[@itemscope and not(@itemprop)]"))]))
        by_id = {thing["@id"]: thing for thing in things if isinstance(thing.get("@id"), str) and len(thing) > 1}
        products = (thing for thing in things if _is_product(thing))
        offers = [row for product in products for row in sorted(_offers(product, product, by_id), key=_order)]
        if not offers:
            return
        for key, value in offers[0].items():
            results[key] = value
        # Shops often say the same in both notations. The first offer is already in the flat fields.
        distinct = list({json.dumps(offer): offer for offer in offers}.values())
        results["offers"] = distinct if len(distinct) > 1 else []
        results.success = True


def _json_ld(page: HtmlResponse) -> Iterator[Any]:
    for script in page.xpath("//script[contains(@type, 'ld+json')]/text()").getall():
        with suppress(ValueError):  # one broken block does not hide the others
            yield json.loads(script.strip().removeprefix("<!--").removesuffix("-->"), strict=False, parse_float=str)


def _microdata(scope: Selector) -> Thing:
    thing: Thing = {"@type": scope.attrib.get("itemtype", "").split()}
    depth = len(scope.xpath("ancestor-or-self::*[@itemscope]"))
    for node in scope.xpath(".//*[@itemprop][count(ancestor::*[@itemscope]) = $depth]", depth=depth):
        given = node.attrib
        text = given.get("content") or given.get("href") or given.get("value") or node.xpath("string()").get()
        for name in given["itemprop"].split():
            thing.setdefault(name, []).append(_microdata(node) if "itemscope" in given else text)
    return thing


def _things(node: Any) -> Iterator[Thing]:
    if isinstance(node, dict):
        yield node
    for child in node.values() if isinstance(node, dict) else node if isinstance(node, list) else ():
        yield from _things(child)


def _all(value: Any) -> list[Any]:
    return value if isinstance(value, list) else [] if value is None else [value]


def _text(value: Any) -> str | None:
    first = next(iter(_all(value)), None)
    first = first.get("@value", first.get("@id")) if isinstance(first, dict) else first
    return None if first is None else " ".join(str(first).split()) or None


def _term(value: Any) -> str | None:
    """ "InStock", of "https://schema.org/InStock"."""
    text = _text(value)
    return text and re.split("[/:]", text)[-1]


def _order(offer: Thing) -> tuple[str, str, int, str]:
    """The order in which a page lists its offers is not content."""
    return offer["sku"] or "", offer["name"] or "", len((offer["price"] or "").partition(".")[0]), offer["price"] or ""


def _is_product(thing: Thing) -> bool:
    return any("Product" in (_term(kind) or "") for kind in _all(thing.get("@type")))


def _offers(holder: Thing, product: Thing, by_id: dict[str, Thing]) -> Iterator[Thing]:
    for offer in (each for each in _all(holder.get("offers")) if isinstance(each, dict)):
        offer = by_id.get(str(offer.get("@id")), offer) if len(offer) == 1 else offer
        if offer.get("offers") and holder is product:  # an AggregateOffer that lists its own
            yield from _offers(offer, product, by_id)
            continue
        detail = next((each for each in _all(offer.get("priceSpecification")) if isinstance(each, dict)), {})
        price = _text(offer.get("price")) or _text(offer.get("lowPrice")) or _text(detail.get("price"))
        yield {
            "name": _text(offer.get("name")) or _text(product.get("name")),
            "sku": _text(offer.get("sku")) or _text(product.get("sku")),
            "price": price and re.sub(r"^(\d+)\.0+$|^(\d+\.\d*?[1-9])0+$", r"\1\2", price),  # 8.50 is 8.5
            "currency": _text(offer.get("priceCurrency")) or _text(detail.get("priceCurrency")),
            "availability": _term(offer.get("availability")),
        }
