"""Lets a watch follow one of the links that it passes over."""

import re

from webmon.config import Config
from webmon.content.reasons import Passed
from webmon.errors import WebmonError
from webmon.runtime.patterns import compile_pattern
from webmon.store.editing import Editor
from webmon.store.rows import PassedLink
from webmon.store.watches.queries import Watch
from webmon.watching.registry import edit_watch

_MASKED, _ANY_TOKEN = "…", "[^&/]*"
_ONE_LINK = re.compile(rf"\^((?:\\\W|{re.escape(_ANY_TOKEN)}|[\w:/=%,;@!'])*)\$")


class Allowing:
    """What a watch allows, and what it could."""

    def __init__(self, watch: Watch | None) -> None:
        self.is_open = watch is not None and not watch.public
        self.patterns: list[str] = [*watch.arguments.get("allow_actions", ())] if watch else []

    def covers(self, link: PassedLink) -> bool:
        patterns = (compile_pattern("allow_actions", each) for each in self.patterns)
        return self.can_cover(link) and any(pattern.is_in(link.url) for pattern in patterns)

    def can_cover(self, link: PassedLink) -> bool:
        return self.is_open and link.why not in (Passed.ROBOTS, Passed.TRAP)

    @staticmethod
    def in_words(pattern: str) -> str:
        """The address, for a pattern that stands for one."""
        one = _ONE_LINK.fullmatch(pattern)
        return re.sub(r"\\(\W)", r"\1", one[1].replace(_ANY_TOKEN, _MASKED)) if one else pattern


def allow(editor: Editor, site_id: int, link: PassedLink, config: Config) -> None:
    allowing = Allowing(editor.watch(site_id))
    if not allowing.can_cover(link):
        raise WebmonError("That link cannot be allowed.")
    if not allowing.covers(link):
        pattern = f"^{_ANY_TOKEN.join(map(re.escape, link.url.split(_MASKED)))}$"
        edit_watch(editor, site_id, {"allow_actions": [*allowing.patterns, pattern]}, {}, config)
