"""Tells from its address that a link acts: deletes, reverts, votes, subscribes, fills a basket, logs out."""

import re
from collections.abc import Collection
from urllib.parse import unquote

from webmon.content.address import (
    IMAGE,
    PAGE_NUMBER,
    Address,
    is_dispatcher,
    is_download,
    is_id,
    reads,
    without_ending,
    without_script_ending,
)
from webmon.content.reasons import Reason
from webmon.content.urls import origin_of
from webmon.content.verbs import (
    AFTER_A_NUMBER,
    COMMANDS,
    LOGGING_OUT,
    NOUNS_TOO,
    SYSTEM_COMMANDS,
    SYSTEM_PARTS,
    THINGS,
    TOPICS_TOO,
    TRANSITIVE,
    vocabulary,
    words_of,
)

# Parameters whose value names a subject, which may be any word.
_SUBJECTS = vocabulary("q s query search keyword keywords term title tag tags topic category cat name id slug article")
_ROUTES = vocabulary("r route path page p q url controller")
# Folders of texts about things.
_MANUALS = vocabulary("""
    help doc docs documentation library manual reference guide guides faq kb tutorial tutorials glossary dictionary
    hilfe aide ayuda ajuda aiuto
""")
_INDEXES = vocabulary("wiki tag tags category categories topic topics")
_BASKETS = vocabulary("cart basket bag wishlist compare favorites favourites warenkorb panier carrito carrello koszyk")
_TOKEN_NAME = re.compile(
    r"(?!.*(?:pag|next|continu|cursor|resum|start|skip|anno))\w*(?:token|nonce|[cx]srf\w*)"  # the others page on
    r"|sectok|sesskey|sesc|form_?(?:key|hash)|my_post_key|uenc",
    re.IGNORECASE,
)
_SECRET_NAME = re.compile(r"(?:\w*_)?(?:k|t|key|hash|sig|auth|check|secret|code|confirm|verify|otp)", re.IGNORECASE)
_RANDOM = re.compile(r"(?=.*\d)(?=.*[a-z])[\w+/=,.-]{8,}")
_UNBROKEN_RANDOM = re.compile(r"(?=(?:.*\d){3})(?=.*[A-Za-z])[A-Za-z0-9+/=]{16,}")
_NAMES_A_THING = re.compile(
    r"(?:id\d?|name|title|slug|page|cursor|after|before|file|doc|item|ref|rev|commit|chash|sku|marker|continuation|^[pqv])$",
    re.IGNORECASE,
)
_NAMED_BY_TOKEN = re.compile(r"[0-9a-f]{32}")
# Requests that change something though no word of theirs says so.
_PLATFORM_ACTIONS = re.compile(
    r"/wp-admin/(?:post|post-new|customize|site-editor|press-this|upgrade|update-core|update)\.php|/wp-cron\.php"  # WordPress
    r"|/lib/exe/(?:taskrunner|indexer)\.php"  # DokuWiki
    r"|\.php\?(?:.*&)?(?:mark=(?:forums|topics|all)|mark_notification=|watch=(?:topic|forum))"  # phpBB
    r"|/admin/reports/status/run-cron|/flag/(?:un)?flag/"  # Drupal
    r"|/cart/(?:change|update|\d+:\d)|[?&]submitReorder"  # Shopify, PrestaShop
    r"|[?&]delay=0sec|[?&]sql_query="  # Jenkins, phpMyAdmin
)
_ANY_VERB = COMMANDS | TRANSITIVE | AFTER_A_NUMBER | NOUNS_TOO
_LONGEST_ORDER = 3  # words
# Words that make a title of a phrase, and folders in which a phrase is a title.
_TALK = vocabulary("how why what when who can policy policies terms results rules guide faq wie warum como")
_ARTICLES = vocabulary("""
    news blog blogs article articles press legal stories opinion nachrichten actualites noticias t threads questions
    collections products
""")
_FOLDERS_OF_TEXTS = _MANUALS | _INDEXES | _ARTICLES | {"index.php", "doku.php"}
_SYSTEM_VERBS = SYSTEM_COMMANDS | vocabulary(
    "clear reset empty delete wipe drop truncate stop start kill reload refresh"
)
_CHOICES = ("up", "down", "yes", "no", "all")
_JOINED = re.compile(r"(delete|del|remove|cancel|destroy|approve|ban)(\w+?)s?")
_LOG_OUT = re.compile(r"log[ _-]?(?:out|off)(?![a-z])|sign[ _-]?(?:out|off)(?![a-z])", re.IGNORECASE)


def why_it_acts(address: Address, signed_in: bool, is_a_link: bool = True) -> Reason | None:
    """Signed out, we can do little that any visitor could not, so a link with a plain address may have any verb."""
    if _PLATFORM_ACTIONS.search(address.url):
        return Reason.PLATFORM
    if _runs_a_system(address):
        return Reason.SYSTEM
    if is_a_link and not signed_in and address.is_plain:
        # A run may have a session all the same, which a redirect gave it.
        leaves = any("".join(words_of(without_ending(each))) in LOGGING_OUT for each in address.segments[-1:])
        return Reason.VERB if leaves and not _is_an_article(address) else None
    has_verb = (
        _path_has_verb(address.segments, bool(address.unpaged), signed_in)
        or any(_parameter_has_verb(name, value, signed_in) for name, value in address.parameters)
        or (signed_in and _LOG_OUT.search(address.url, len(origin_of(address.url))) is not None)
    )
    return Reason.VERB if has_verb else None


def _runs_a_system(address: Address) -> bool:
    if not (address.segments and (words := words_of(without_script_ending(address.segments[-1])))):
        return False
    orders = {"".join(words)} if len(words) > 2 or SYSTEM_PARTS.isdisjoint(words) else {*words}
    is_of_a_part = len(orders) > 1 or not SYSTEM_PARTS.isdisjoint(each.lower() for each in address.segments[-2:-1])
    verbs = _SYSTEM_VERBS if is_of_a_part else SYSTEM_COMMANDS
    return not verbs.isdisjoint(orders) and not _is_an_article(address)


def _is_an_article(address: Address) -> bool:
    return any(folder.lower() in _FOLDERS_OF_TEXTS for folder in address.segments[:-1])


def why_doubtful(address: Address, typed: Collection[tuple[str, str]]) -> Reason | None:
    """What keeps an address from being plain navigation, in whatever language. It counts under a sign-in."""
    given = [pair for pair in address.parameters if pair not in typed]
    if any(value and not value.isdecimal() and is_dispatcher(name) and not reads(value) for name, value in given):
        return Reason.UNKNOWN_ORDER
    bare = [name for name, value in given if not value]
    if is_download(address):  # as in ?download, or a version's number
        bare = [name for name in bare if not (name.isdecimal() or reads(name))]
    elif any(PAGE_NUMBER.fullmatch(f"{name}={value}".lower()) and value not in ("0", "1") for name, value in given):
        bare = [name for name in bare if f"{name}=" not in address.url]  # a pager repeats a form's empty boxes
    return Reason.NO_VALUE if bare else None


def has_token(address: Address, signed_in: bool, typed: Collection[tuple[str, str]]) -> bool:
    """Whether it carries a one-time token, and is no download. A parameter that the user `typed` is their key."""
    tokens = any(_is_token(*pair, signed_in) for pair in address.parameters if pair not in typed)
    return (tokens or not {"form_key", "uenc"}.isdisjoint(address.segments[:-1])) and not is_download(address)


def without_tokens(url: str) -> str:
    """Gives an address with its tokens masked, for showing and storing."""
    path, mark, query = url.partition("?")
    pairs = (pair.partition("=") for pair in query.split("&"))
    shown = (
        "…" + equals + value
        if _NAMED_BY_TOKEN.fullmatch(name)
        else name + equals + ("…" if _is_token(name, unquote(value), True) else value)
        for name, equals, value in pairs
    )
    return re.sub(r"(?<=/form_key/)[^/]+", "…", path) + mark + "&".join(shown)


def _is_token(name: str, value: str, signed_in: bool) -> bool:
    if _TOKEN_NAME.fullmatch(name.replace("-", "_")):
        return len(value) >= 6 and not (value.isalpha() and value.islower())
    if _NAMED_BY_TOKEN.fullmatch(name):
        return value == "1"
    if not signed_in:
        return False
    if _SECRET_NAME.fullmatch(name):
        return _RANDOM.fullmatch(value) is not None
    return _UNBROKEN_RANDOM.fullmatch(value) is not None and not _NAMES_A_THING.search(name)


def _words(text: str) -> list[str]:
    """Splits text into words, taking the likes of `deletepost` apart too."""
    words = words_of(text)
    joined = _JOINED.fullmatch(words[0]) if len(words) == 1 else None
    return [*joined.groups()] if joined and joined[2] in THINGS else words


def _parameter_has_verb(name: str, value: str, signed_in: bool) -> bool:
    named, said = _words(name), _words(value)
    key, phrase = "".join(named), "".join(said)
    route = name if "/" in name else value if key in _ROUTES or (key == "s" and value.startswith("/")) else ""
    if "/" in route:
        return _path_has_verb([each for each in re.split(r"[/.]", route) if each], True, signed_in)
    if key in COMMANDS or key in TRANSITIVE or (signed_in and key in NOUNS_TOO) or _is_order(named, COMMANDS):
        return True
    if is_dispatcher(name):
        return phrase in _ANY_VERB or not COMMANDS.isdisjoint(said) or not TRANSITIVE.isdisjoint(said[:1] + said[-1:])
    if key in ("a", "mode"):
        return phrase in COMMANDS or phrase in TRANSITIVE or _is_order(said, COMMANDS)
    if key in _SUBJECTS or (phrase in TOPICS_TOO and not (signed_in and value.islower())):
        return False
    return phrase in COMMANDS or (signed_in and phrase in TRANSITIVE)


def _is_order(words: list[str], verbs: frozenset[str]) -> bool:
    """Says whether words are an order, as in `delete-post` or `add_to_cart_ajax`, and not a title."""
    if not 1 < len(words) <= _LONGEST_ORDER + 1 or not _TALK.isdisjoint(words):
        return False
    ends = {"".join(words[:count]) for count in range(2, len(words) + 1)} | {"".join(words[-2:])}
    if len(words) <= _LONGEST_ORDER:
        ends |= {words[0], words[-1]} - (frozenset() if _names_a_thing(words) else TOPICS_TOO)
    return not verbs.isdisjoint(ends)


def _names_a_thing(words: list[str]) -> bool:
    return any(word.removesuffix("s") in THINGS or word in THINGS for word in words)


def _path_has_verb(segments: list[str], has_query: bool, signed_in: bool) -> bool:
    return any(_segment_has_verb(segments, at, has_query, signed_in) for at in range(len(segments)))


def _segment_has_verb(segments: list[str], at: int, has_query: bool, signed_in: bool) -> bool:
    """The less a word says by itself, the more must stand around it."""
    name = without_script_ending(segments[at])
    is_script, is_file = name != segments[at], "." in name
    words = _words(without_ending(name))
    phrase, is_compound = "".join(words), _is_order(words, COMMANDS)
    if signed_in and len(words) == 2 and words[0] in TRANSITIVE and _TALK.isdisjoint(words):  # as in /ToggleActive/3
        is_compound |= has_query or any(map(is_id, segments))
    if not (is_compound or phrase in _ANY_VERB or phrase == "archive"):
        return False
    folders, later = [segment.lower() for segment in segments[:at]], segments[at + 1 :]
    parent = folders[-1] if folders else ""
    after_id = is_id(parent)
    before_id = any(is_id(without_ending(each)) for each in later[:2]) and later[0] != "page"
    has_object = after_id or before_id or (has_query and not later)
    in_manual = not _MANUALS.isdisjoint(folders)
    is_article = parent in ("wiki", "doku.php") or (parent == "index.php" and not later and name[0].isupper())
    if later and IMAGE.search(later[-1]) and not before_id:
        return False
    if is_file and not (has_object or phrase in LOGGING_OUT):  # delete.html is a document, unless one is signed in
        return signed_in and phrase in COMMANDS and not in_manual
    if phrase in COMMANDS:
        is_topic = in_manual or parent in _INDEXES or (phrase in TOPICS_TOO and later and later[0] not in _CHOICES)
        return has_object or not (is_article or (is_topic and not signed_in))
    if phrase in TRANSITIVE:
        is_doubtful = has_object or is_script or (bool(folders) and not (later or is_article or in_manual))
        return after_id or before_id or parent in _BASKETS or (signed_in and is_doubtful)
    if not is_compound:
        return after_id and not later and (signed_in or phrase in AFTER_A_NUMBER)
    is_title = is_article or in_manual or parent in _INDEXES or not _ARTICLES.isdisjoint(folders)
    if is_script and has_query:
        return True
    return not is_title and (signed_in or (_names_a_thing(words) and (has_object or is_script)))
