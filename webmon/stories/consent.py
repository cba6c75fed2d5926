"""Knows consent dialogs, and the frames of consent and robot checks, by their markup."""

import re
from collections.abc import Sequence
from functools import lru_cache

from webmon.content.blocks import Block, Region
from webmon.content.tree import Node, Tree
from webmon.stories.addresses import is_document
from webmon.stories.wording import has_money, length, terms

_MAKERS = (
    "onetrust|optanon|didomi|cookiebot|cybot|usercentrics|truste\\b|trustarc|sp_message|sourcepoint|iubenda|osano"
    "|cookieyes|cky-|cmplz|qc-cmp|axeptio|tarteaucitron|klaro|borlabs|cc-window|cc-banner|\\bketch[-_]|termly-"
    "|evidon[-_]|g-?recaptcha|h-captcha|cf-turnstile|__tcfapi|__uspapi"
)
_MAKER = re.compile(_MAKERS, re.IGNORECASE)
_SUBJECT = re.compile(r"cookie|consent|gdpr|rgpd|dsgvo", re.IGNORECASE)
_FORM = re.compile(r"banner|notice|bar\b|dialog|modal|popup|overlay|layer|prompt|alert|message|wall", re.IGNORECASE)
_A_TEXT_ABOUT_THEM = re.compile(r"polic|declaration|statement|table|list|page|article|document|embed", re.IGNORECASE)
_COOKIES = (
    "cookie куки кукі бисквитк eväste ciastecz çerez süti kakor informasjonskaps kolačić piškot slapuk küpsis sīkdat "
    "galetes témoins クッキー 쿠키 คุกกี้ الارتباط עוגיות"
).split()
_ENGLISH = re.compile(r"\b(the|our|and|all|with|your?|are|these|this)\b", re.IGNORECASE)
_ON_THE_WEB = re.compile(
    r"\bus(e[sd]?|ing)\b|site|brows|device|accept|agree|allow|reject|declin|consent|polic|setting|preferen|analy|experien"
    r"|necessar|essential|technolog|third.part|advert|personali|privacy|manage",
    re.IGNORECASE,
)
_PRIVACY = re.compile(r"priva[ct]|privée|datenschutz|personal (data|information)|tracking", re.IGNORECASE)
_FRAME = re.compile(rf"{_MAKERS}|captcha|turnstile|consent|(?<![a-z])cmp[./-]", re.IGNORECASE)
_CLOSE = frozenset("x close dismiss schließen schliessen fermer cerrar fechar chiudi sluiten zamknij закрыть".split())
_LEAST_WORDS = 5  # of a sentence about cookies
_MOST_WORDS = 120  # of a notice that gives no better sign
_MOST_UNNAMED = 12  # lines


class Consent:
    """`named` are the lines of the dialogs that say what they are. `unnamed` are blocks that only read like one."""

    def __init__(self, blocks: Sequence[Block], tree: Tree) -> None:
        self._blocks = blocks
        self.named = {at for at, block in enumerate(blocks) if _is_a_frame(block)}
        self._search(tree.root)
        suspects = blocks if _has_a_word_for_cookies("\n".join(block.text for block in blocks)) else ()
        sentences = (tree.leaves[at] for at, block in enumerate(suspects) if _speaks_of_cookies(block))
        self.unnamed = [lines for leaf in sentences if (lines := self._with_its_buttons(leaf))]

    def _search(self, node: Node, depth: int = 0) -> None:
        for child in filter(lambda each: each.children, node.children):
            names = list(filter(_is_telling, (child.step.id, *child.step.classes)))
            if names and all(_A_TEXT_ABOUT_THEM.search(name) and not _FORM.search(name) for name in names):
                continue
            if (names or self._blocks[child.start].region is Region.DIALOG) and self._is_a_dialog(child, names, depth):
                self.named.update(child.lines)
            else:
                self._search(child, depth + 1)

    def _is_a_dialog(self, node: Node, names: list[str], depth: int) -> bool:
        """It asks for a choice about cookies. A privacy policy, or a notice, may have such a name too."""
        blocks = self._blocks[node.start : node.end]
        is_a_dialog = all(block.region is Region.DIALOG for block in blocks)
        if not is_a_dialog and (not names or self._stands_with_the_heading(node)):
            return False
        is_short = length(block.text for block in blocks) <= _MOST_WORDS
        is_shaped = is_a_dialog or any(map(_FORM.search, names))
        if any(map(_MAKER.search, names)):
            return is_shaped or is_short or any(map(_offers_a_choice, blocks))
        if not (any(map(_offers_a_choice, blocks)) and _is_about_cookies(blocks, bool(names))):
            return False
        is_apart = depth <= 1 and node.step.tag != "section" and is_short
        return is_a_dialog or ((is_shaped or is_apart) and not any(has_money(block.text) for block in blocks))

    def _stands_with_the_heading(self, node: Node) -> bool:
        """Whether it is in the page's main part, whatever the markup calls that."""
        is_all = node.parent is None or len(node.parent.lines) >= len(self._blocks) - 1
        around = node.lines if is_all or node.parent is None else node.parent.lines
        return self._blocks[node.start].region is Region.MAIN or any(self._blocks[at].rank == 1 for at in around)

    def _with_its_buttons(self, leaf: Node) -> range | None:
        for node in leaf.ancestors():
            if len(node.lines) > _MOST_UNNAMED or self._blocks[leaf.start].region is Region.MAIN:
                break
            if any(has_money(self._blocks[at].text) for at in node.lines):
                break
            if any(_offers_a_choice(self._blocks[at]) for at in node.lines):
                return node.lines
        return None


@lru_cache(maxsize=2_048)
def _is_telling(name: str) -> bool:
    return bool(_SUBJECT.search(name) or _MAKER.search(name))


def _has_a_word_for_cookies(text: str) -> bool:
    return any(map(text.lower().__contains__, _COOKIES))


def _offers_a_choice(block: Block) -> bool:
    """Any notice has a button that closes it."""
    return block.has_button and not set(terms(block.text)) <= _CLOSE


def _is_a_frame(block: Block) -> bool:
    frames = (link for link in block.links if _FRAME.search(link) and not is_document(link))
    return "<" in block.text and not terms(block.text) and any(frames) and block.region is not Region.MAIN


def _is_about_cookies(blocks: Sequence[Block], is_named: bool) -> bool:
    """An offer's small print may mention them too, so with no name to go by, the first sentence must lead to them."""
    if is_named:
        return any(_names_cookies(block.words) for block in blocks)
    first = next((block.words for block in blocks if len(terms(block.text)) >= _LEAST_WORDS), "")
    return bool(_names_cookies(first) or _PRIVACY.search(first)) and any(map(_speaks_of_cookies, blocks))


def _names_cookies(text: str) -> bool:
    """In English they may as well be eaten."""
    return bool(_has_a_word_for_cookies(text) and (_ON_THE_WEB.search(text) or not _ENGLISH.search(text)))


def _speaks_of_cookies(block: Block) -> bool:
    return len(block.links) <= 3 and _names_cookies(block.words) and len(terms(block.text)) >= _LEAST_WORDS
