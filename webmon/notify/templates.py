"""A subscriber's own wording of a message or a webhook's body, in sandboxed Jinja."""

import json
import re
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from jinja2 import StrictUndefined, TemplateSyntaxError, Undefined
from jinja2.sandbox import ImmutableSandboxedEnvironment

from webmon.content.values.reading import Reading
from webmon.diff.edits import Edit
from webmon.errors import WebmonError
from webmon.notify.digest import Digest
from webmon.notify.targets import inert, without_mentions
from webmon.report.model import Report, story_as_json
from webmon.report.styled import printable
from webmon.report.text import alert_lines
from webmon.store.history.readings import ValueChange
from webmon.store.rows import Outcome, Run
from webmon.stories.story import Kind, Story

LONGEST = 20_000  # characters of a template
_LONGEST_RESULT = 1_000_000
_SHOWN = re.compile("\x02([^\x03]*)\x03")  # what an expression gave, until the whole is escaped once
_UNMARKED = dict.fromkeys((2, 3))
_OPENS_AS_JSON = re.compile(r"(?:\s|\{#.*?#\}|\{%.*?%\})*(?:\{(?![{%#])|\[\s*(?:[\[\]\"]|\{(?!\{)))", re.DOTALL)


@dataclass(frozen=True)
class Worded:
    subject: str
    body: str
    is_json: bool = False


class _Json(str):
    """What `tojson` gives, which needs no more escaping."""


def word(template: str, digest: Digest, carrier: str) -> Worded:
    """`carrier` is "mail", "webhook" or "chat". Raises WebmonError, with the cause."""
    is_json = carrier == "webhook" and _OPENS_AS_JSON.match(template) is not None
    guard = {"chat": inert, "webhook": without_mentions}.get(carrier, str)
    try:
        context = _guarded(_context(digest), guard)
        module = _environment(is_json).from_string(template).make_module(context)
        subject, body = str(getattr(module, "subject", context["subject"])).translate(_UNMARKED), str(module).strip()
        body = _SHOWN.sub(lambda shown: json.dumps(shown[1])[1:-1], body)
    except TemplateSyntaxError as error:
        raise _refused(f"{error.message} (line {error.lineno})") from None
    except Exception as error:  # noqa: BLE001 - a filter may raise anything
        raise _refused(str(error) or type(error).__name__) from None
    if not body or len(body) > _LONGEST_RESULT:
        raise _refused(f"it gives over {_LONGEST_RESULT:,} characters" if body else "it gives no text")
    try:
        json.loads(body if is_json else "0")
    except ValueError as error:
        raise _refused(f"it opens as JSON, and does not give JSON ({error})") from None
    return Worded(printable(" ".join(subject.split())), body, is_json)


def _refused(why: str) -> WebmonError:
    return WebmonError(f"The template cannot be used: {why.rstrip('.')}.")


def _environment(is_json: bool) -> ImmutableSandboxedEnvironment:
    def shown(value: Any) -> Any:
        if isinstance(value, Undefined | _Json):
            return value
        text = "" if value is None else str(value)
        return f"\x02{text.translate(_UNMARKED)}\x03" if is_json else text

    def tojson(value: Any, indent: int | None = None) -> _Json:
        return _Json(json.dumps(value.translate(_UNMARKED) if isinstance(value, str) else value, indent=indent))

    environment = ImmutableSandboxedEnvironment(
        undefined=StrictUndefined, trim_blocks=True, lstrip_blocks=True, finalize=shown
    )
    environment.filters["tojson"] = tojson
    return environment


def _guarded(value: Any, guard: Callable[[str], str]) -> Any:
    if isinstance(value, dict):
        return {name: _guarded(each, guard) for name, each in value.items()}
    if isinstance(value, list):
        return [_guarded(each, guard) for each in value]
    return guard("\n".join(map(printable, value.split("\n")))) if isinstance(value, str) else value


def _context(digest: Digest) -> dict[str, Any]:
    """Failures and the greeting stand among the stories, so that a template that lists those leaves nothing out."""
    run, context = digest.report.run, digest.as_json()
    others = [("failure", line) for line in alert_lines(run)] + [("greeting", line) for line in digest.greeting]
    as_stories = [story_as_json(Story(Kind.EDITED, line, run.start)) | {"kind": kind} for kind, line in others]
    rest = [story_as_json(Story(Kind.EDITED, digest.rest, run.start)) | {"kind": "left_out"}] * bool(digest.left_out)
    minor = [
        story_as_json(Story(Kind.EDITED, f"{line.site}: {line.text}", run.start, why="It was not told at once."))
        for line in digest.minor.lines
    ]
    return context | {"stories": as_stories + context["stories"] + rest + minor, "text": digest.text()}


def check_template(template: str, carrier: str) -> None:
    """Tries it on a made-up message."""
    if len(template) > LONGEST or "\0" in template:
        raise _refused(f"it must be text of at most {LONGEST:,} characters")
    url = "https://example.org/"
    run = Run(1, 1, url, "", 0, 0, Outcome.FINISHED, False, {}, {"changed": 2}, [], [], 2, 0)
    story = Story(Kind.EDITED, 'Spade: "price" fell', url, edits=[Edit("£24", "£20")], also=[url])
    change = ValueChange(url, "price", 1, 0, "Spade", Reading("£20", 20.0, "£"), Reading("£24", 24.0, "£"))
    word(template, Digest(Report(run, [story] * 2, [], [change] * 2)), carrier)
