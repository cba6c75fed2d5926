from scrapy.http import HtmlResponse

from webmon.content.html.reading import parse
from webmon.content.html.schema_org import products
from webmon.hooks.base import Hook, Query, Results


class Product(Hook):
    """A product's price and availability, from its schema.org JSON-LD or microdata."""

    name = "product"
    flat = ("name", "sku", "price", "currency", "availability")  # of the first offer
    arrays = {"offers": ("name", "sku", "price", "currency", "availability")}  # noqa: RUF012

    def parse(self, query: Query, results: Results) -> None:
        page = query.response
        found = products(parse(page.text)) if isinstance(page, HtmlResponse) else []
        every = (offer[: len(self.flat)] for product in found for offer in product.offers)
        # Shops often say the same in both notations.
        offers = [dict(zip(self.flat, offer, strict=True)) for offer in dict.fromkeys(every)]
        if offers:
            results.update(offers[0], offers=offers if len(offers) > 1 else [])
            results.success = True
