"""Adds the hooks' results to a sample, as lines of its content, and finds the old values to compare with."""

from typing import Any

from scrapy.http import Headers, HtmlResponse, Response
from scrapy.responsetypes import responsetypes

from webmon.content.document import Capture
from webmon.content.fields import field_lines
from webmon.content.kinds import is_html
from webmon.content.reader import read_stored
from webmon.hooks.base import Query
from webmon.hooks.layer import HookLayer
from webmon.hooks.pool import Pool
from webmon.hooks.running import RunHooks
from webmon.run.pages import HookResult, Sample, Visit
from webmon.run.site import SiteRun

_NOT_KEPT = ("set-cookie", "date", "age", "content-length")


class Extraction:
    def __init__(self, layer: HookLayer) -> None:
        self._layer = layer

    async def __call__(self, run: SiteRun, visit: Visit, sample: Sample, first_look: bool) -> None:
        if sample.error or sample.forward or (sample.capture is None and visit.stored is None):
            return
        if hooks := self._layer.of.get(run):
            async with hooks.room:
                await self._extract(hooks, visit, sample, first_look)

    async def _extract(self, hooks: RunHooks, visit: Visit, sample: Sample, first_look: bool) -> None:
        run, stored = hooks.run, visit.stored
        kept = (stored and stored.results) or {}
        if sample.capture is None:  # a 304. The hook is run all the same: it may read more than the body
            assert stored
            sample.capture, sample.etag, sample.last_modified = (
                run.staging.capture(stored),
                stored.etag,
                stored.last_modified,
            )
            sample.headers = {**kept.get("headers", {}), **sample.headers, "content-type": stored.content_type}
        entries: dict[str, Any] = {}
        old: dict[str, dict[str, Any]] = {}
        for pool in hooks.pools:
            name, before = pool.spec.name, kept.get("hooks", {}).get(pool.spec.name)
            query = Query(visit.url, visit.depth, _response(sample.capture, sample.headers))
            parsed = await hooks.parse(pool, query, first_look)
            if parsed and parsed.success:
                entries[name] = {
                    "mark": pool.spec.mark,
                    "values": parsed.values or {},
                    "dropped": parsed.values is None,
                }
                old[name] = await self._old_values(pool, hooks, visit, sample, parsed.values or {}) if stored else {}
                sample.hook_results[name] = HookResult(
                    True, parsed.values, parsed.rules.identities(parsed.values or {})
                )
                continue
            old[name] = {key: before["values"][key] for key in pool.spec.wanted if before and key in before["values"]}
            if before:  # the last good value stands
                entries[name] = before | {"values": old[name]}
            sample.hook_results[name] = HookResult(False, dict(pool.spec.blank_results()) | old[name])

        headers = {name: value for name, value in sample.headers.items() if name not in _NOT_KEPT}
        sample.results = {"hooks": entries, "headers": headers}
        if visit.old_fields is None:
            visit.old_fields = field_lines(old)
        if sample.document or entries != kept.get("hooks"):
            document = sample.document or read_stored(sample.capture, run.arguments.filters)
            sample.document = document.with_fields(
                field_lines({name: entry["values"] for name, entry in entries.items()})
            )

    async def _old_values(
        self, pool: Pool, hooks: RunHooks, visit: Visit, sample: Sample, new: dict[str, Any]
    ) -> dict[str, Any]:
        """The stored values, or else the old version read the new way, so that a changed hook is no change."""
        stored, spec = visit.stored, pool.spec
        assert stored and sample.capture
        kept = stored.results or {}
        before = kept.get("hooks", {}).get(spec.name)
        values: dict[str, Any] = before["values"] if before and before["mark"] == spec.mark else {}
        if before and before["mark"] == spec.mark and before["dropped"]:
            return {}
        if values.keys() >= set(spec.wanted):
            return {key: values[key] for key in spec.wanted}
        again = new
        if stored.status >= 300:
            again = {}
        elif stored.digest != sample.capture.digest:
            headers = {**kept.get("headers", sample.headers), "content-type": stored.content_type}
            query = Query(visit.url, visit.depth, _response(hooks.run.staging.capture(stored), headers))
            if parsed := await hooks.parse_old(pool, query):
                again = (parsed.success and parsed.values) or {}
        merged = again | values
        return {key: merged[key] for key in spec.wanted if key in merged}


def _response(capture: Capture, headers: dict[str, str]) -> Response:
    """A fresh one for each hook, since its parsed tree must not be shared between threads."""
    sent = Headers(headers, encoding="latin-1")
    kind = (
        HtmlResponse if is_html(capture.content_type) else responsetypes.from_args(sent, capture.url, body=capture.body)
    )
    return kind(capture.url, status=capture.status, headers=sent, body=capture.body)
