"""`steps`: what the browser does on the start page before it is read."""

import json
import os
import re
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path
from typing import Any

from w3lib.encoding import html_to_unicode

from webmon.config import suggestion
from webmon.errors import WebmonError

_VERBS = ["click", "fill", "select", "press", "wait", "goto", "scroll"]
_TAKE_A_VALUE = ("fill", "select")
_VARIABLE = re.compile(r"\$\{(\w+)\}")
_SECONDS = re.compile(r"(\d+(?:\.\d+)?) ?s?")
_A_SELECTOR_CUT = re.compile(r" +#[^\s#]")  # YAML takes the rest for a comment
LONGEST_WAIT = 60  # seconds
_LARGEST, _MOST = 50_000, 100  # bytes, and steps


@dataclass(frozen=True)
class Step:
    number: int
    verb: str
    target: str  # a selector, a key, an address, or seconds to wait
    value: str = ""
    is_optional: bool = False  # it is left out if its element is not there

    def __str__(self) -> str:
        return f"step {self.number} ({self.verb}: {self.target})"

    @property
    def holds_a_secret(self) -> bool:
        return self.verb == "fill" and bool(_VARIABLE.sub("", self.value))

    @property
    def seconds(self) -> float | None:
        said = _SECONDS.fullmatch(self.filled_in(self.target)) if self.verb == "wait" else None
        return min(LONGEST_WAIT, float(said[1])) if said else None

    def filled_in(self, text: str) -> str:
        if unset := next((name for name in _VARIABLE.findall(text) if name not in os.environ), None):
            raise WebmonError(f"The environment variable {unset} is not set, and {self} needs it.")
        return _VARIABLE.sub(lambda found: os.environ[found[1]], text)


def steps_text(given: Any) -> str:
    """Takes a file's path, or the steps themselves: as a list, or as text that has a line break or begins as a list."""
    if isinstance(given, list):
        given = json.dumps(given) if given else ""
    if not (given := str(given or "")).strip():
        return ""
    where = "the steps"
    if "\n" not in given and not given.lstrip().startswith(("- ", "[")):
        try:
            with Path(where := given).expanduser().open("rb") as file:
                given = html_to_unicode(None, file.read(4 * _LARGEST + 4))[1]
        except (OSError, ValueError) as error:
            raise WebmonError(f"The steps file {where} cannot be read: {getattr(error, 'strerror', error)}.") from None
    text = "\n".join(given.replace("\xa0", " ").splitlines()).rstrip() + "\n"
    parse_steps(text, where)
    return text


@lru_cache(maxsize=32)
def parse_steps(text: str, where: str = "the steps") -> tuple[Step, ...]:
    """Every value is taken as it is written, so that a postcode keeps its leading zero."""
    if not text:
        return ()
    import yaml

    def refused(line: int, why: str) -> WebmonError:
        return WebmonError(f"Line {line + 1} of {where}: {why}.")

    if len(text) > _LARGEST:
        raise WebmonError(f"There are over {_LARGEST:,} characters in {where}.")
    try:
        root = yaml.compose(text, yaml.SafeLoader)
    except yaml.MarkedYAMLError as error:
        mark = error.problem_mark if error.problem_mark and error.problem_mark.index < len(text) else error.context_mark
        why = (
            "indent with spaces, not tabs"
            if "'\\t'" in str(error.problem)
            else "it is not valid YAML; put a selector or a value in quotes"
        )
        raise refused(mark.line if mark else 0, why) from None
    except (yaml.YAMLError, RecursionError):
        raise refused(0, "it is not valid YAML") from None
    if not isinstance(root, yaml.SequenceNode) or not 0 < len(root.value) <= _MOST:
        raise refused(
            root.start_mark.line if root else 0,
            f'it must be a list of 1 to {_MOST} steps, such as: - click: "text=Accept"',
        )
    steps = []
    for number, node in enumerate(root.value, 1):
        pairs = node.value if isinstance(node, yaml.MappingNode) else []
        if not pairs or not all(isinstance(each, yaml.ScalarNode) for pair in pairs for each in pair):
            raise refused(
                node.start_mark.line, 'a step is a word, a colon, a space and a text, such as: click: "text=Accept"'
            )
        if any(each.value and not each.style and _A_SELECTOR_CUT.match(text, each.end_mark.index) for _, each in pairs):
            raise refused(node.start_mark.line, "put a text with # in quotes, or a space after a comment's #")
        try:
            steps.append(_step(number, [(name.value.lower(), value.value, bool(value.style)) for name, value in pairs]))
        except ValueError as error:
            raise refused(node.start_mark.line, str(error)) from None
    return tuple(steps)


def _step(number: int, pairs: list[tuple[str, str, bool]]) -> Step:
    """Takes each key, its text, and whether that is in quotes."""
    flags = [text.lower() for name, text, _ in pairs if name == "optional"]
    if flags not in ([], ["true"], ["yes"], ["false"], ["no"]):
        raise ValueError("optional is true or false")
    pairs = [each for each in pairs if each[0] != "optional"]
    for name, text, is_quoted in pairs:
        if name not in (*_VERBS, "with"):
            raise ValueError(
                f"{name} is not a step{suggestion(name, [*_VERBS, 'optional']) or '; the steps are ' + ', '.join(_VERBS)}"
            )
        if not (text or (is_quoted and name == "with")):
            raise ValueError(f"{name} has nothing after it; a text that begins with # must be in quotes")
        if re.match("[“”‘’]", text):
            raise ValueError(f"{name} has curly quotes; use straight ones")
    verbs, values = (
        [(name, text) for name, text, _ in pairs if (name == "with") == wanted] for wanted in (False, True)
    )
    if len(verbs) != 1:
        raise ValueError("each step has one verb, and begins with a dash of its own")
    verb, target = verbs[0]
    if len(values) != (verb in _TAKE_A_VALUE):
        raise ValueError(f"{verb} needs one with: line below it" if verb in _TAKE_A_VALUE else f"{verb} takes no with:")
    return Step(number, verb, target, values[0][1] if values else "", flags in (["true"], ["yes"]))
