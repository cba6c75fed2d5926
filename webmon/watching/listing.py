"""The watches and their subscribers, as `watch list` prints them."""

from collections.abc import Iterator

from webmon.crawl.arguments import SWITCHES
from webmon.crawl.schedule import how_often
from webmon.notify.targets import shown
from webmon.report.styled import Line
from webmon.report.text import moment
from webmon.store.database import Database
from webmon.store.history.mutes import Mutes
from webmon.store.people.subscriptions import Preferences, Subscriptions
from webmon.store.watches.queries import Watch, Watches

_LISTS = ("allow", "deny", "allow_actions", "select", "ignore", "ignore_text", "values", "hooks")


def watch_lines(database: Database) -> Iterator[Line]:
    subscriptions, mutes = Subscriptions(database).by_site(), Mutes(database)
    with_mutes = mutes.sites()
    for watch in Watches(database).all():
        yield [(watch.start, "bold"), (f"  {_plan(watch)}", "dim"), *((f"  ({tag})", "yellow") for tag in _tags(watch))]
        yield from ([(f"  {trouble}", "red")] for trouble in watch.troubles.values())
        if watch.site_id in with_mutes:
            yield from ([(f"  Muted: {each.words}", "dim")] for each in mutes.of_site(watch.site_id))
        for each in [each.preferences for each in subscriptions.get(watch.site_id, ())] or [
            Preferences(**watch.defaults)
        ]:
            terms = ", ".join(preference_terms(each))
            yield [(f"  {shown(each.target) or '(no subscriber)'}", ""), (terms and f"  {terms}", "dim")]


def _plan(watch: Watch) -> str:
    plan = watch.plan
    state = "paused" if plan.paused else "due" if watch.is_due else f"next {moment(watch.due_at)}"
    return ", ".join([how_often(plan), f"depth {plan.depth}", state])


def _tags(watch: Watch) -> list[str]:
    tags = [watch.name, "public" * watch.public, f"{watch.failed_runs} failed in a row" * bool(watch.failed_runs)]
    tags += (f"{name} {each}" for name in _LISTS for each in watch.arguments.get(name, ()))
    tags += [f"scope {watch.arguments['scope']}"] * (watch.arguments["scope"] != "site")
    tags += (name for name in (*SWITCHES, "login", "steps") if watch.arguments.get(name))
    return list(filter(None, tags))


def preference_terms(preferences: Preferences) -> list[str]:
    return [
        *["paused"] * preferences.paused,
        *[f"depth {preferences.depth}"] * bool(preferences.depth),
        *(f"only {each}" for each in preferences.only),
        *(f"keyword {each}" for each in preferences.keywords),
        *(f"when {each}" for each in preferences.conditions),
        *["its own template"] * bool(preferences.template),
        *["minor changes too"] * preferences.minor,
        *["no weekly summary"] * (not preferences.summary),
    ]
