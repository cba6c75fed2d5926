"""Says whether two addresses are one thing: the same file on another host, in another format or with another token."""

import re
from urllib.parse import parse_qsl, unquote, urlsplit

from webmon.content.urls import likeness, without_tracking

_IMAGE = re.compile(r"(\.(png|jpe?g|gif|svg|webp|avif|ico|bmp|jxl))+$")
_FILE = re.compile(r"\.(pdf|docx?|xlsx?|pptx?|od[tsp]|zip|csv|txt|mp[34]|webm|ogg|epub)$")
_SIZE = re.compile(r"([-_]\d{2,4}x\d{2,4}|@\dx|-scaled|[-_]\d{3,4}w)+$")
_BUILD_HASH = re.compile(r"(?<=\w)([._-](?=[a-f]*\d)(?=\d*[a-f])[0-9a-f]{6,}|\.(?=\D*\d)(?=\d*\D)[\w-]{8})$")
_TECHNICAL_FOLDER = re.compile(
    r"v\d[\d.]*|\d+x\d+|[a-z]{1,7}[_=][\w.]+(,[\w=.:]+)*(?<=\d)|.*,.*=.*|\d{9,}|(?=.*\d)(?=.*[a-f])[0-9a-f-]{7,}"
)
_RENDERING = re.compile(
    r"[whqs]|(max-?)?(width|height)|size|quality|fm|format|fit|auto|dpr|crop|resize|scale\w*|ssl|strip|itok|tr|cs|ixlib"
    r"|dpl|optimize",
    re.IGNORECASE,
)
_TOKEN = re.compile(r"\d{10,}|(?=.*\d)(?=.*[A-Za-z])(?![A-Za-z\d]*([ _-]([A-Za-z]+|\d{1,4}))+$)[\w+/=.~ -]{12,}")
_VERSIONS = re.compile(
    r"_*(v|ver|version|rev|revision|t|ts|timestamp|cb|hash|etag|build|updated|modified)", re.IGNORECASE
)
_TOKENS = re.compile(
    r"_+\w*|h|s|sig\w*|\w*(token|session|nonce|state|csrf|track|click|visitor|device|request|trace|anon|correlation)\w*"
    r"|referr?er|source|campaign|cid|sid|rid|gl",
    re.IGNORECASE,
)
_NAMES_A_THING = re.compile(
    r"\w*id|file\w*|name|src|path|doc\w*|key|list|code|page|item|sku|asin|img|image|data|text|chl|center|pwd|pass\w*",
    re.IGNORECASE,
)
_WRAPPERS = re.compile(r"u|q|ur[il]|to|target|dest\w*|link|src", re.IGNORECASE)
_GENERATED = re.compile(r"(?=.*\d{5}|.*(\d[a-z]+\d+[a-z]|[a-z]\d+[a-z]+\d)).*|:r\w+:|_+\w*\d+", re.IGNORECASE)
_WWW = re.compile(r"^www\d*\.|^\d+\.(?=[a-z].*\.)|(?<=[a-z-])\d+(?=[.-].*\..*\.|\.[^.]+\.[^.]+$)")


def is_same_thing(old: str, new: str) -> bool:
    """Takes two targets as a line shows them. In doubt, it says no."""
    if old == new:
        return True
    if old.startswith("data:") != new.startswith("data:"):  # the stand-in for an image that loads late
        return True
    if old.startswith("mailto:"):
        return old.partition("?")[0].lower() == new.partition("?")[0].lower()
    try:
        was, now = urlsplit(_unwrapped(old)), urlsplit(_unwrapped(new))
    except ValueError:
        return False
    if not {was.scheme, now.scheme} <= {"", "http", "https"} or not _is_same_anchor(was.fragment, now.fragment):
        return False
    old_path, new_path = unquote(was.path), unquote(now.path)
    queries = (dict(parse_qsl(without_tracking(f"?{each.query}")[1:])) for each in (was, now))
    differing = _differing(*queries)
    if _IMAGE.search(old_path.lower()) and _IMAGE.search(new_path.lower()):
        # Only a parameter that has two values can be seen to pick another picture.
        picking = {name: values for name, values in differing.items() if all(values) or _NAMES_A_THING.fullmatch(name)}
        technical = (_RENDERING.fullmatch(name) or _is_technical(name, values) for name, values in picking.items())
        return _is_same_file(old_path, new_path) and all(technical)
    if is_document(old_path) and is_document(new_path):
        is_in_place = old_path == new_path if was.netloc == now.netloc else not new_path.endswith(".zip")
        return (
            is_in_place
            and _is_same_file(old_path, new_path)
            and all(
                _are_tokens(name, values, True) and not _VERSIONS.fullmatch(name) for name, values in differing.items()
            )
        )
    if likeness(f"://{old_path}") != likeness(f"://{new_path}"):
        return False
    hosts = {_WWW.sub("", each.netloc) for each in (was, now)}
    return len(hosts) == 1 and all(
        (_VERSIONS.fullmatch(name) and name.startswith("_")) or _are_tokens(name, values, False)
        for name, values in differing.items()
    )


def is_document(address: str) -> bool:
    return _FILE.search(address.partition("?")[0].lower()) is not None


def _is_technical(name: str, values: tuple[str, str]) -> bool:
    """For a parameter of an address whose path names a file."""
    return bool(_VERSIONS.fullmatch(name)) or _are_tokens(name, values, True)


def _unwrapped(address: str) -> str:
    """The address that a redirector or an image service is asked for."""
    path, _, query = address.partition("?")
    for name, value in parse_qsl(query):
        if _WRAPPERS.fullmatch(name) and (value.startswith(("http://", "https://")) or _IMAGE.search(value)):
            return value
    return address if "/http" not in path else "http" + unquote(path.partition("/http")[2])


def _is_same_anchor(old: str, new: str) -> bool:
    return old == new or all(map(_GENERATED.fullmatch, (old, new)))


def _differing(old: dict[str, str], new: dict[str, str]) -> dict[str, tuple[str, str]]:
    return {name: (old.get(name, ""), new.get(name, "")) for name in old | new if old.get(name) != new.get(name)}


def _are_tokens(name: str, values: tuple[str, str], path_names_it: bool) -> bool:
    """Where the path does not name a file, a long code may be what names the thing."""
    is_technical = _TOKENS.fullmatch(name) or (path_names_it and not _NAMES_A_THING.fullmatch(name))
    return bool(is_technical) and all(not value or _TOKEN.fullmatch(value) for value in values)


def _is_same_file(old: str, new: str) -> bool:
    """The names agree but for format, size and a build's hash, and so do the folders, as far as both go."""
    (*old_folders, old_name), (*new_folders, new_name) = old.lower().split("/"), new.lower().split("/")
    stems = [_SIZE.sub("", _IMAGE.sub("", name)) for name in (old_name, new_name)]
    if stems[0] != stems[1] and len({_BUILD_HASH.sub("", stem) for stem in stems if _IMAGE.search(old_name)}) != 1:
        return False
    if _IMAGE.search(old_name) and [bool(_BUILD_HASH.search(stem)) for stem in stems].count(True) == 1:
        return True  # a bundler has taken it in, or let it go
    was, now = (
        [each for each in folders if each and not (_IMAGE.search(old_name) and _TECHNICAL_FOLDER.fullmatch(each))]
        for folders in (old_folders, new_folders)
    )
    return all(one == other for one, other in zip(reversed(was), reversed(now), strict=False))
