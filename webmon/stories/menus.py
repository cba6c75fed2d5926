"""Says which lines of a page are items of a menu."""

from collections import Counter
from itertools import takewhile

from webmon.content.blocks import Block, Region
from webmon.diff.words import has_digit
from webmon.stories.addresses import is_document
from webmon.stories.layout import Layout, Zone
from webmon.stories.wording import has_money, is_a_link_alone, terms

_LONGEST_LABEL = 4  # words, of a button or a heading
_NEAR = 3  # lines
_LEAST_UNMARKED = 12  # links in a row; fewer may be a side box that has something to say


def is_a_menu_item(layout: Layout, at: int) -> bool:
    """A link alone, among its like, in the header, navigation or footer. A menu's own buttons count too."""
    block, region = layout.blocks[at], layout.regions[at]
    is_an_address = has_digit(block.words) and "," in block.words
    if is_an_address or has_money(block.text) or "<tel:" in block.text or "<mailto:" in block.text:
        return False  # its label is a fact, and not only a way to one
    near = range(max(0, at - _NEAR), min(len(layout.blocks), at + _NEAR + 1))
    if "main" in _tags(block) and not any(layout.common[each] for each in near if "main" in _tags(layout.blocks[each])):
        return False  # such as the page's own table of contents
    if region is Region.NAVIGATION:
        links = sum(_links_alone(layout.blocks[each]) for each in near)
        return _is_a_control(block) or bool(_links_alone(block) and links > 1)
    if region in (Region.HEADER, Region.FOOTER) or ("footer" in _tags(block) and layout.common[at]):
        # A banner that is a link may stand right above the menu, but not in the same list.
        alike = (layout.blocks[each] for each in near if _list_of(layout.blocks[each]) == _list_of(block))
        return "select" in _tags(block) or (bool(_links_alone(block)) and sum(map(_links_alone, alike)) > 1)
    return layout.zones[at] is Zone.SHARED and _is_in_an_unmarked_menu(layout, at)


def _is_in_an_unmarked_menu(layout: Layout, at: int) -> bool:
    """Nothing but links, most of them into one site, and the headings between them."""

    def belongs(block: Block) -> bool:
        return bool(_links_alone(block)) or (len(terms(block.text)) <= _LONGEST_LABEL and "<" not in block.text)

    blocks, block, reach = layout.blocks, layout.blocks[at], 3 * _LEAST_UNMARKED
    around = (*takewhile(belongs, blocks[max(0, at - reach) : at][::-1]), *takewhile(belongs, blocks[at : at + reach]))
    links = [link for each in around for link in each.links]
    hosts = Counter(link.split("/")[2] if "://" in link else "" for link in links)
    is_an_item = (_links_alone(block) or (block.rank and belongs(block))) and not any(map(is_document, block.links))
    is_listed = block.rank or sum(_list_of(each) == _list_of(block) for each in around) > 1
    return bool(is_an_item and is_listed) and len(links) >= _LEAST_UNMARKED and 2 * max(hosts.values()) > len(links)


def _tags(block: Block) -> list[str]:
    return [step.tag for step in block.place]


def _list_of(block: Block) -> list[str]:
    tags = _tags(block)
    return tags[: tags.index("a")] if "a" in tags else tags


def _links_alone(block: Block) -> int:
    """How many links the line is made of. A link that wraps blocks has its label and its target on separate lines."""
    if "<" in block.text:
        return block.text.count("<") * is_a_link_alone(block.text)
    return "a" in _tags(block) and is_a_link_alone(f"{block.text} </>")


def _is_a_control(block: Block) -> bool:
    """A list item with no link opens a submenu, or stands for the page itself."""
    is_operated = block.has_button or not {"button", "form", "li"}.isdisjoint(_tags(block))
    return is_operated and "<" not in block.text and len(terms(block.text)) <= _LONGEST_LABEL
