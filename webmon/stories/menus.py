"""Says which lines of a page are items of a menu."""

from webmon.content.blocks import Block, Region
from webmon.stories.layout import Layout
from webmon.stories.wording import has_money, is_a_link_alone, terms

_LONGEST_CONTROL = 4  # words
_NEAR = 3  # lines


def is_a_menu_item(layout: Layout, at: int) -> bool:
    """A link alone, among its like, in the header, navigation or footer. The navigation's own buttons count too."""
    block, region = layout.blocks[at], layout.regions[at]
    if has_money(block.text) or "<tel:" in block.text or "<mailto:" in block.text:
        return False  # its label is a fact, and not only a way to one
    near = range(max(0, at - _NEAR), min(len(layout.blocks), at + _NEAR + 1))
    if "main" in _tags(block) and not any(layout.common[each] for each in near):
        return False  # such as the page's own table of contents
    if region is Region.NAVIGATION:
        links = sum(_links_alone(layout.blocks[each]) for each in near)
        return _is_a_control(block) or bool(_links_alone(block) and links > 1)
    is_in_the_frame = region in (Region.HEADER, Region.FOOTER) or ("footer" in _tags(block) and layout.common[at])
    if not (is_in_the_frame and _links_alone(block)):
        return False
    # A banner that is a link may stand right above the menu, but not in the same list.
    kind = _list_of(block)
    return sum(_links_alone(layout.blocks[each]) for each in near if _list_of(layout.blocks[each]) == kind) > 1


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
    is_operated = block.has_button or not {"button", "form", "li"}.isdisjoint(_tags(block))
    return is_operated and "<" not in block.text and len(terms(block.text)) <= _LONGEST_CONTROL
