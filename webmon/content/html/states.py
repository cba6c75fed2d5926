"""Puts into a page's text what only its markup says: the state of its controls, and how its lists are numbered."""

import re

from selectolax.lexbor import LexborHTMLParser, LexborNode

_STATEFUL = (
    "[disabled],[aria-disabled=true],[aria-checked=true],input[checked],option[selected],a.disabled,button.disabled"
)
_CONTROLS = ("button", "input", "select", "option", "optgroup", "textarea", "fieldset")
_A_BUTTON = re.compile(r"\b(?:btn|button)\b")
_A_SWITCH = re.compile(r"toggle|menu|nav|drawer|burger|accordion|collaps|\btabs?\b", re.IGNORECASE)


def state_of(node: LexborNode) -> str:
    """Such as "(disabled)". It is empty for the usual state."""
    attributes, tag = node.attributes, node.tag
    classes = attributes.get("class") or ""
    if tag == "input" and (attributes.get("type") or "").lower() == "hidden":
        return ""
    is_control = (
        tag in _CONTROLS
        or attributes.get("role") == "button"
        or "aria-disabled" in attributes
        or _A_BUTTON.search(classes)
    )
    is_off = "disabled" in attributes or attributes.get("aria-disabled") == "true" or "disabled" in classes.split()
    is_ticked = (tag == "input" and "checked" in attributes) or attributes.get("aria-checked") == "true"
    states = {
        "ticked": is_ticked and not _opens_something(node),
        "chosen": tag == "option" and "selected" in attributes and node.text().strip(),
        "disabled": is_control and is_off,
    }
    named = ", ".join(name for name, holds in states.items() if holds)
    return f"({named})" if named else ""


def _opens_something(node: LexborNode) -> bool:
    """Style sheets fold menus and tabs by a box that no one sees."""
    is_a_choice = node.attrs.get("name") and node.attrs.sget("type").lower() == "checkbox"
    return not is_a_choice and _A_SWITCH.search(f"{node.id} {node.attrs.sget('class')}") is not None


def spell_states(tree: LexborHTMLParser) -> None:
    for node in tree.css(f":is({_STATEFUL})"):
        if state := state_of(node):
            if node.tag in ("input", "select", "optgroup", "fieldset"):
                node.insert_before(f" {state} ")
            else:
                node.insert_child(f" {state}")
    for node in tree.css("ol:is([start],[type],[reversed])"):
        _spell_numbering(node)
    for node in tree.css("ol:has(> li[value])"):
        _spell_skips(node)


def _spell_numbering(ordered: LexborNode) -> None:
    """In a line of its own: a number on each item would make an edit of every item after a new one."""
    start, kind = ordered.attrs.sget("start").strip() or "1", ordered.attrs.sget("type").strip() or "1"
    how = [f"from {start}"] * (start != "1") + [f"as {kind}"] * (kind != "1")
    how += ["downwards"] * ("reversed" in ordered.attributes)
    if how and (parser := ordered.parser):
        line = parser.create_node("div")
        line.insert_child(f"[numbered {', '.join(how)}]")
        ordered.insert_before(line)


def _spell_skips(ordered: LexborNode) -> None:
    number = _whole(ordered.attrs.sget("start"), 1) - 1
    for item in (each for each in ordered.iter() if each.tag == "li"):
        due, number = number + 1, _whole(item.attrs.sget("value"), number + 1)
        if number != due and item.first_child is not None:
            item.first_child.insert_before(f"{number}. ")


def _whole(text: str, otherwise: int) -> int:
    return int(text) if re.fullmatch(r"\s*-?[0-9]{1,9}\s*", text) else otherwise
