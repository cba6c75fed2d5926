"""Adds the hooks' results to a sample, and finds the old values to compare them with."""

from dataclasses import replace
from typing import Any

from webmon.content.fields import field_lines
from webmon.detect.memory import NO_RESULTS, HookValues, StoredResults
from webmon.detect.pages import HookResult, Sample, Visit
from webmon.hooks.base import Query
from webmon.hooks.pool import Pool
from webmon.hooks.running import RunHooks
from webmon.run.responses import response_of

_NOT_KEPT = ("set-cookie", "date", "age", "content-length")


async def add_results(hooks: RunHooks, visit: Visit, sample: Sample, first_look: bool) -> None:
    if not (sample.error or sample.forward or (sample.capture is None and visit.stored is None)):
        async with hooks.room:
            await _run_each(hooks, visit, sample, first_look)


async def _run_each(hooks: RunHooks, visit: Visit, sample: Sample, first_look: bool) -> None:
    stored = visit.stored
    kept = stored.results if stored else NO_RESULTS
    if sample.capture is None:  # a 304. The hook is run all the same: it may read more than the body
        assert stored
        sample.capture, sample.etag, sample.last_modified = (
            hooks.site.stored_capture(stored),
            stored.etag,
            stored.last_modified,
        )
        sample.headers = {**(kept.headers or {}), **sample.headers, "content-type": stored.content_type}
    entries: dict[str, HookValues] = {}
    old: dict[str, dict[str, Any]] = {}
    for pool in hooks.pools:
        name, before = pool.spec.name, kept.hooks.get(pool.spec.name)
        # A response for each hook, since its parsed tree must not be shared between threads.
        query = Query(visit.url, visit.depth, response_of(sample.capture, sample.headers))
        parsed = await hooks.parse(pool, query, first_look)
        if parsed and parsed.success:
            values = parsed.values or {}
            entries[name] = HookValues(pool.spec.mark, values, dropped=parsed.values is None)
            old[name] = await _old_values(pool, hooks, visit, sample, values) if stored else {}
            sample.hook_results[name] = HookResult(True, parsed.values, parsed.rules.identities(values))
            continue
        old[name] = {key: before.values[key] for key in pool.spec.wanted if before and key in before.values}
        if before:  # the last good value stands
            entries[name] = replace(before, values=old[name])
        sample.hook_results[name] = HookResult(False, dict(pool.spec.blank_results()) | old[name])
    sample.results = StoredResults(
        entries, {name: value for name, value in sample.headers.items() if name not in _NOT_KEPT}
    )
    if visit.old_fields is None:
        visit.old_fields = field_lines(old)


async def _old_values(pool: Pool, hooks: RunHooks, visit: Visit, sample: Sample, new: dict[str, Any]) -> dict[str, Any]:
    """The stored values, or else the old version read the new way, so that a changed hook is no change."""
    stored, spec = visit.stored, pool.spec
    assert stored and sample.capture
    before = stored.results.hooks.get(spec.name)
    if before and before.mark != spec.mark:
        before = None
    if before and before.dropped:
        return {}
    values = before.values if before else {}
    if values.keys() >= set(spec.wanted):
        return {key: values[key] for key in spec.wanted}
    again = new
    if stored.status >= 300:
        again = {}
    elif stored.digest != sample.capture.digest:
        headers = {**(stored.results.headers or sample.headers), "content-type": stored.content_type}
        query = Query(visit.url, visit.depth, response_of(hooks.site.stored_capture(stored), headers))
        if parsed := await hooks.parse_old(pool, query):
            again = (parsed.success and parsed.values) or {}
    merged = again | values
    return {key: merged[key] for key in spec.wanted if key in merged}
