"""Whether a run may move a site's baseline, before it starts and when it ends."""

from webmon.errors import WebmonError
from webmon.run.arguments import Arguments
from webmon.run.not_found import NotFoundProbe
from webmon.run.site import SiteRun
from webmon.store.hold import SiteHold
from webmon.store.rows import Outcome
from webmon.store.staging import Ending


def check_filters(hold: SiteHold, arguments: Arguments, hooks: list[str]) -> None:
    """Under other filters or without a hook, a run would take in changes that the subscribers should have heard of."""
    if hold.watches and Arguments.parse(hold.watches[0].arguments).filters != arguments.filters:
        hold.release()
        raise WebmonError(
            f"{arguments.name or arguments.start} is watched with other filters, switches or sign-in; "
            "give this run a name of its own (--name, or -a name=), or change the watch with: webmon watch edit"
        )
    if missing := next((name for name in hold.hooks_in_use() if name not in hooks), None):
        hold.release()
        raise WebmonError(
            f"{arguments.name or arguments.start} is watched with the hook {missing}; set WEBMON_HOOKS, or give this run a name of its own."
        )


def ending_of(run: SiteRun, probe: NotFoundProbe, stopped_by: str) -> Ending:
    counts = run.ledger.counts
    if run.fault:
        outcome, why = Outcome.FAILED, run.fault
    elif stopped_by:
        outcome, why = Outcome.INTERRUPTED, f"The run was stopped ({stopped_by})."
    elif run.why_down:
        outcome, why = Outcome.DOWN, f"The site is down: {run.why_down}."
    elif not run.is_complete:
        outcome, why = Outcome.FAILED, "A fault in webmon: the run ended with pages unchecked."
    else:
        memory = {
            "route": run.route.hops,
            "runs": run.number,
            "hooks": run.hooks.names,
            "depth": run.depth_limit,
            "cut_at": int(run.began_at) * any(run.frontier.past_the_depth()),
            "language": run.staging.site.memory.get("language"),
            "fresh": run.fresh.memory,
            "unread": run.latecomers.memory,
            "not_found": probe.memory,
            "catch_all": probe.is_catch_all,
        }
        return Ending(
            Outcome.FINISHED,
            counts,
            run.all_notes(),
            memory,
            run.ledger.alerts,
            *run.ledger.folded(),
            passed_over=run.passed_over,
            partial=run.partial,
        )
    return Ending(
        outcome,
        dict.fromkeys(counts, 0) | {"error": counts["error"] * (outcome == Outcome.DOWN)},
        [why],
        partial=run.partial,
    )
