"""The products, tickets and other things on offer that a page describes for machines, in JSON-LD and microdata."""

import json
import re
from collections.abc import Iterator
from contextlib import suppress
from html import unescape
from itertools import islice
from typing import Any, NamedTuple

from selectolax.lexbor import LexborHTMLParser, LexborNode

from webmon.content.html.named_values import is_struck, text_of
from webmon.content.html.selection import outermost

Thing = dict[str, Any]  # a schema.org item, in JSON-LD's shape

_NO_PRODUCT = re.compile("list$|page$|site$|catalog$|offer$|organization$|store$|business$", re.IGNORECASE)  # types
_OF_OTHERS = ("isRelatedTo", "isSimilarTo", "isAccessoryOrSparePartFor", "isConsumableFor", "itemListElement")
_WRAPPING = re.compile(r"(?://|/\*)? ?(?:<!\[CDATA\[|\]\]>)(?: ?\*/)?|<!--|-->")
_READ = (
    "name",
    "sku",
    "price",
    "lowPrice",
    "priceCurrency",
    "priceType",
    "availability",
    "url",
    "unitCode",
    "unitText",
)
_FOR_SOME = ("validForMemberTier", "eligibleCustomerType")
_LONGEST_MENDED = 100_000  # characters
_DEEPEST = 30
_MOST_OFFERS = 2_000  # on a page


class Offer(NamedTuple):
    name: str | None
    sku: str | None
    price: str | None
    currency: str | None
    availability: str | None
    url: str | None = None


class Product(NamedTuple):
    name: str
    offers: list[Offer]
    is_listed: bool  # as one of a list, or as related to another


def products(tree: LexborHTMLParser) -> list[Product]:
    """Those that have offers, in the page's order. A product's variants count as its offers."""
    scopes = outermost(tree.css("[itemscope][itemprop]"), tops := tree.css("[itemscope]:not([itemprop])")) + tops
    things = list(_things([*_json_ld(tree), *map(_microdata, scopes)]))
    by_id = {thing["@id"]: thing for thing, _ in things if isinstance(thing.get("@id"), str) and len(thing) > 1}
    variants = {id(each) for thing, _ in things for each in _variants(thing, by_id)}
    found, room = [], _MOST_OFFERS
    for thing, is_listed in things:
        if isinstance(offered := thing.get("itemOffered"), dict) and "offers" not in offered:
            thing = offered | {"offers": thing}
        kinds = [_term(kind) or "" for kind in _all(thing.get("@type"))]
        if room and id(thing) not in variants and not all(map(_NO_PRODUCT.search, kinds)):
            every = (offer for each in (thing, *_variants(thing, by_id)) for offer in _offers(each, each, by_id))
            if offers := sorted(islice(every, room), key=_order):
                found.append(Product(unescape(_text(thing.get("name")) or ""), offers, is_listed))
                room -= len(offers)
    return found


def _json_ld(tree: LexborHTMLParser) -> Iterator[Any]:
    for script in tree.css("script[type*='ld+json' i]"):
        text = _WRAPPING.sub("", script.text()).strip().rstrip(";")
        with suppress(ValueError, RecursionError):  # one broken block does not hide the others
            yield _parsed(text)


def _parsed(text: str) -> Any:
    """Templates leave commas over, and quotes unescaped."""
    try:
        return json.loads(text, strict=False, parse_float=str)
    except ValueError:
        import json_repair

        return json_repair.loads(text, skip_json_loads=True) if len(text) <= _LONGEST_MENDED else None


def _microdata(scope: LexborNode, depth: int = 0) -> Thing:
    thing: Thing = {"@type": scope.attrs.sget("itemtype").split()}
    waiting = list(scope.iter())[::-1] if depth < _DEEPEST else []
    while waiting:
        node = waiting.pop()
        if not node.is_element_node or is_struck(node):
            continue
        given = node.attributes
        for name in (given.get("itemprop") or "").split():
            if "itemscope" in given:
                thing.setdefault(name, []).append(_microdata(node, depth + 1))
                break
            if name in _READ and name not in thing:
                said = given.get("content") or given.get("href") or given.get("value")
                thing[name] = [said or (text_of(node) if "rice" in name else node.text())]
        if "itemscope" not in given:
            waiting += list(node.iter())[::-1]
    return thing


def _things(node: Any, is_listed: bool = False, depth: int = 0) -> Iterator[tuple[Thing, bool]]:
    if isinstance(node, dict):
        yield node, is_listed
    children = node.items() if isinstance(node, dict) else enumerate(node) if isinstance(node, list) else ()
    for key, child in children if depth < _DEEPEST else ():
        yield from _things(child, is_listed or key in _OF_OTHERS, depth + 1)


def _all(value: Any) -> list[Any]:
    return value if isinstance(value, list) else [] if value is None else [value]


def _resolved(value: Any, by_id: dict[str, Thing]) -> list[Thing]:
    things = (each for each in _all(value) if isinstance(each, dict))
    return [by_id.get(str(each.get("@id")), each) if len(each) == 1 else each for each in things]


def _variants(thing: Thing, by_id: dict[str, Thing]) -> list[Thing]:
    return [each for each in _resolved(thing.get("hasVariant"), by_id) if each is not thing]


def _text(value: Any) -> str | None:
    first = next(iter(_all(value)), None)
    first = first.get("@value", first.get("@id")) if isinstance(first, dict) else first
    return None if first is None else " ".join(str(first).split()) or None


def _term(value: Any) -> str | None:
    """Gives "InStock" for "https://schema.org/InStock"."""
    text = _text(value)
    return text and re.split("[/:]", text)[-1]


def _order(offer: Offer) -> tuple[str, str, int, str]:
    """The order in which a page lists its offers is not content."""
    return offer.sku or "", offer.name or "", len((offer.price or "").partition(".")[0]), offer.price or ""


def _offers(holder: Thing, product: Thing, by_id: dict[str, Thing]) -> Iterator[Offer]:
    for offer in _resolved(holder.get("offers"), by_id):
        inner = _resolved(offer.get("offers"), by_id) if holder is product and offer is not product else []
        if inner and ("lowPrice" not in offer or any("price" in each for each in inner)):  # an AggregateOffer's own
            yield from _offers(offer, product, by_id)
            continue
        details = [
            each.get("0", each) if isinstance(each.get("0"), dict) else each
            for each in _resolved(offer.get("priceSpecification"), by_id)
        ]
        if _is_for_some(offer):
            continue
        detail = min(filter(_is_for_anyone, details), key=_is_by_measure, default={})
        price = _text(offer.get("price")) or _text(offer.get("lowPrice")) or _text(detail.get("price"))
        yield Offer(
            _text(offer.get("name")) or _text(product.get("name")),
            _text(offer.get("sku")) or _text(product.get("sku")),
            price and re.sub(r"^(\d+)\.0+$|^(\d+\.\d*?[1-9])0+$", r"\1\2", price),  # 8.50 is 8.5
            _text(offer.get("priceCurrency")) or _text(detail.get("priceCurrency")),
            _term(offer.get("availability")),
            _text(offer.get("url")) or _text(product.get("url")),
        )


def _is_for_anyone(detail: Thing) -> bool:
    """And is to be paid now, unlike a list price."""
    return _term(detail.get("priceType")) in (None, "SalePrice") and not _is_for_some(detail)


def _is_for_some(offer: Thing) -> bool:
    """Such as members, or those who buy many."""
    least = (_text(each.get("minValue")) for each in _all(offer.get("eligibleQuantity")) if isinstance(each, dict))
    return any(name in offer for name in _FOR_SOME) or any(each not in (None, "0", "1") for each in least)


def _is_by_measure(detail: Thing) -> bool:
    return any(name in detail for name in ("referenceQuantity", "unitCode", "unitText"))
