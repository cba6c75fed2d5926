"""Tells a view of another page, such as its edit form or a listing sorted another way, from a page."""

import re
from collections import Counter
from collections.abc import Callable, Iterable

from webmon.content.address import PAGE_NUMBER, Address, is_download, is_id, without_script_ending
from webmon.content.urls import identity, origin_of
from webmon.content.verbs import DISPATCHERS, vocabulary, words_of
from webmon.crawl.links.platforms import is_platform_view

_FORMS = vocabulary("""
    edit edit-page editpost bearbeiten modifier éditer editar modifica bewerken edytuj upravit düzenle redigera
    править редактировать 编辑 編集 reply antworten répondre responder rispondi
""")
_RENDITIONS = vocabulary("""
    print printable printer-friendly print-page print-view print-version druck drucken druckansicht druckversion
    imprimer imprimir stampa afdrukken drukuj tisk yazdır печать 打印 印刷
    history revisions revision diff blame annotate versionen historique historial cronologia
""")
_SIGN_IN = vocabulary("""
    login log-on sign-in sign-on sign-up register user-login wp-login anmelden einloggen registrieren connexion
    inscription iniciar-sesión acceder registro entrar accedi inloggen zaloguj giriş вход войти 登录 ログイン
""")
_SUBJECTS_TOO = vocabulary("history historique historial cronologia raw source info backlink backlinks quote")
_VIEW_SCRIPTS = (_FORMS | _RENDITIONS) - _SUBJECTS_TOO
_SWITCHES = vocabulary("mode view format layout display output template tmpl page a")
_RETURN_NAME = re.compile(r"return_?(?:to|url|uri|path)\w*|redirect_?to|came_from|back_?url|os_destination")
_ADDRESS_VALUE = re.compile(r"/|https?:|aHR0c|L[2-3]|.*\.php")  # also in base64

_FIRST_PAGE = re.compile(r"(?:page|paged|pg|seite|pagina)=1|(?:start|offset)=0")
_SORTING = re.compile(
    r"(?:\w+[_-])?(?:sort(?:ing|ierung|ed|eren|owanie)?|order[_-]?(?:by|way|dir)|ordering|orderby|ordenar|ordina|trier?)"
    r"(?:[_-]?(?:by|order|dir|direction|field|key|type|col|column|on|\[.*\]))?=.*"
    r"|(?:\w+[_-])?(?:order|orden|ordre|ordem)=\D*|\w+=(?:asc|desc|ascending|descending)|c=[nmsd]|o=[ad]"
    r"|o=-?\d\d?(?:\.-?\d\d?)*|_changelist_filters=.*"
    r"|(?:\w+[_-])?(?:limit|per_?page|page_?size|results_?per_?page|show_?all)=\w*"
    r"|(?:\w+[_-])?(?:view|layout|mode|display)=(?:grid|list|table|tiles?|cards?|compact)"
    rf"|(?:{_RETURN_NAME.pattern})=.*|destination=(?:/|node).*"  # a way back changes the page no more than an order does
)
_FILTERING = re.compile(
    r"(?:\w+[_-])?(?:filt(?:er|re|ro|r)s?|facets?|refine)(?:[\W_].*)?=.*|f\[\d*\]=.*|fq=.*|query_type_\w+=.*"
    r"|\w+__(?:i?exact|isnull|[gl]te?)=.*|_facets=.*"
    r"|(?:min|max)[_-]?price=.*|price[_-]?(?:min|max|from|to|range)=.*|in_?stock=.*|on_?sale=.*"
)
# These also pick a product's variant, so they count only on a page that is known to be a listing.
_ATTRIBUTE = re.compile(
    r"(?:colou?r|size|brand|manufacturer|material|price|rating|availability|farbe|marke|couleur|taille|marque|marca"
    r"|talla)(?:\[\d*\])?=.*"
)
_NO_FACET = re.compile(r"(?:\w*id|p|lang\w*|locale|hl|l|title|name|version|v)=.*")
_COMMON = 3  # pages with the same ending, such as /print, that show it to be a view


def is_view(address: Address) -> bool:
    """Says whether an address by itself shows that it is a view of another page."""
    if is_platform_view(address) or is_sign_in_form(address):
        return True
    if any(_asks_for_a_view(address, name, value) for name, value in address.parameters):
        return True
    names = list(map(_name, address.segments))
    if names and names[-1] in _VIEW_SCRIPTS and not all(map(PAGE_NUMBER.fullmatch, _pairs(address.url))):
        return True
    return any(name in _FORMS and _is_beside_an_id(address.segments, at) for at, name in enumerate(names))


def _asks_for_a_view(address: Address, name: str, value: str) -> bool:
    key, said = "".join(words_of(name)), "".join(words_of(value))
    if key in DISPATCHERS or key in _SWITCHES:
        if said in _SUBJECTS_TOO:
            return key in DISPATCHERS and _names_a_page(address, said)
        return said in _FORMS or said in _RENDITIONS or (key in DISPATCHERS and said in _SIGN_IN)
    if key in _RENDITIONS:
        return value.lower() in ("", "1", "y", "yes", "on", "true", "prev", "next", "cur") or (
            key == "diff" and value.isdecimal()
        )
    if key in ("rev", "revision", "revid"):  # on a document it names the edition
        return value.isdecimal() and not is_download(address)
    return key in _FORMS or key in ("oldid", "replytocom", "replyto")


def _names_a_page(address: Address, said: str) -> bool:
    """`index.php?action=history` may be a company's history. That of a page has to say which page."""
    is_script = not address.segments or without_script_ending(address.segments[-1]) != address.segments[-1]
    names = {name for name, _ in address.parameters}
    return not is_script or "title" in names or (said in _RENDITIONS and len(names) > 1)


def is_sign_in_form(address: Address) -> bool:
    """One that carries the address to return to, and so is another on every page."""
    if not address.parameters:
        return False
    names = [*map(_name, address.segments), *(_name(value) for _, value in address.parameters)]
    return not _SIGN_IN.isdisjoint(names) and any(
        _RETURN_NAME.fullmatch(name.lower()) or _ADDRESS_VALUE.match(value) for name, value in address.parameters
    )


def _name(segment: str) -> str:
    return "".join(words_of(without_script_ending(segment)))


def _is_beside_an_id(segments: list[str], at: int) -> bool:
    return any(map(is_id, segments[max(0, at - 1) : at + 2]))


class Variants:
    """Finds the views that only the rest of the site shows to be such.

    `/shop?sort=price` is a view if `/shop` is read, and is the page if nothing else leads to that listing.
    """

    def __init__(self, is_read: Callable[[str], bool], watched: Iterable[str], signed_in: bool) -> None:
        self._is_read, self._signed_in = is_read, signed_in
        self._listings: set[str] = set()  # paths that are sorted or paged
        self._endings: Counter[str] = Counter()
        self._chosen: dict[str, str] = {}  # for each unsorted address, the sorted one that stands for it
        for url in sorted(url for url in watched if "?" in url):
            if (unsorted := _less(url, _SORTING)) != url:
                self._chosen.setdefault(_key(unsorted), url)

    def learn(self, url: str) -> None:
        """Takes in a link. Each link of a level is taken in before any of them is judged."""
        path, _, query = url.partition("?")
        if query and any(_SORTING.fullmatch(pair) or PAGE_NUMBER.fullmatch(pair) for pair in _pairs(url)):
            self._listings.add(path)
        if ending := self._view_ending(path):
            self._endings[ending] += 1

    def is_variant(self, url: str) -> bool:
        path, _, query = url.partition("?")
        if ending := self._view_ending(path):
            # Many countries have a /history, so those words need the number of a post, or a form beside them.
            page = path.rstrip("/").rpartition("/")[0]
            edited = not _FORMS.isdisjoint(self._endings)
            common = self._endings[ending] >= _COMMON and (edited or ending not in _SUBJECTS_TOO)
            is_a_form = self._signed_in and ending in _FORMS  # opening one may lock the page
            if (is_a_form or common or is_id(page.rpartition("/")[2])) and self._has_page(page):
                return True
        if not query:
            return False
        unsorted = _less(url, _SORTING)
        unfiltered = _less(unsorted, _FILTERING)
        if path in self._listings:
            unfiltered = _less(unfiltered, _ATTRIBUTE)
        if unfiltered != unsorted and _less(_less(url, _FIRST_PAGE), PAGE_NUMBER) != _less(url, _FIRST_PAGE):
            unsorted = unfiltered  # a later page, whose link may spell out the filter's default
        elif (unfiltered != unsorted and self._has_listing(_less(unfiltered, PAGE_NUMBER))) or self._combines_facets(
            url
        ):
            return True
        if unsorted == url:
            return False
        return self._has_page(_less(unsorted, _FIRST_PAGE)) or self._chosen.setdefault(_key(unsorted), url) != url

    def is_stray_variant(self, url: str) -> bool:
        """Says whether a stored page that nothing links to now is a view, such as page 7 of a listing by price."""
        unsorted = _less(url, _SORTING)
        return unsorted != url and self._has_page(_less(unsorted, PAGE_NUMBER))

    def _combines_facets(self, url: str) -> bool:
        """Whether it joins two parameters, of whatever name, that each narrow the plain listing by themselves."""
        path, _, query = _less(url, PAGE_NUMBER).partition("?")
        if "&" not in query or not self._has_page(path):
            return False
        pairs = [pair for pair in query.split("&") if not _NO_FACET.fullmatch(pair.lower())]
        return sum(self._is_read(f"{path}?{pair}") for pair in pairs) > 1

    def _has_listing(self, url: str) -> bool:
        return self._has_page(url) or _key(url) in self._chosen

    def _has_page(self, url: str) -> bool:
        return self._is_read(url) or ("?" not in url and self._is_read(url + "/"))

    @staticmethod
    def _view_ending(path: str) -> str:
        folder, _, last = path.rstrip("/").rpartition("/")
        name = last.lower()
        return name if (name in _FORMS or name in _RENDITIONS) and len(folder) > len(origin_of(path)) else ""


def _pairs(url: str) -> list[str]:
    return [f"{name}={value}".lower() for name, value in Address.parse(url).parameters]


def _less(url: str, unwanted: re.Pattern[str]) -> str:
    path, _, query = url.partition("?")
    kept = [pair for pair in query.split("&") if not all(map(unwanted.fullmatch, _pairs(f"?{pair}")))]
    return f"{path}?{'&'.join(kept)}" if kept else path


def _key(url: str) -> str:
    return identity(_less(url, _FIRST_PAGE))
