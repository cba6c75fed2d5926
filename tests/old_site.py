"""The site that the released stores in data/ hold. It is reached through a proxy, so its address needs no port."""

from server import Answer, moved, page, shop

ORIGIN = "http://orchard.test"


def old_site(price, nursery=None):
    menu = ["/prices", "/trees", "/nursery", "/latest", "/prices?action=edit", "/basket?add-to-cart=1", "/soon"]
    pages = shop() | {
        "/": page('<p>Welcome</p><p class=ad>Sale</p><a href="/posts/9" data-method=delete>x</a>', *menu),
        "/prices": shop()["/prices"].replace("24", price),
        "/nursery": nursery or Answer("", 500),
        "/latest": moved("/trees/pear", 302),
        "/prices?action=edit": page(f"<textarea>{price}</textarea>"),
        "/basket?add-to-cart=1": page("<p>One spade</p>"),
        "/posts/9": page("<p>Deleted</p>"),
    }
    return {ORIGIN + path: answer for path, answer in pages.items()}
