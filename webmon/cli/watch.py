"""`webmon watch ...`"""

import sys
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from webmon.cli import options
from webmon.cli.options import Settings, given_only, load_config, open_database
from webmon.errors import WebmonError
from webmon.report.styled import printable, show

if TYPE_CHECKING:
    from webmon.store.database import Database
    from webmon.store.people.subscriptions import Preferences, Subscription
    from webmon.store.watches.queries import Watch

app = typer.Typer(no_args_is_help=True, help="Register sites to be checked on a schedule, and who is told.")

Every = Annotated[
    str | None,
    typer.Option(
        "--every",
        "--cron",
        metavar="WHEN",
        help='An interval such as 6h, or a cron expression such as "0 8 * * 1-5". [default: 1d]',
    ),
]
Timezone = Annotated[
    str | None, typer.Option("--timezone", "--tz", metavar="ZONE", help="For a cron expression. [default: UTC]")
]
Notify = Annotated[list[str] | None, options.several("TARGET", "An e-mail address, a webhook or an Apprise URL.")]
Only = Annotated[list[str] | None, options.several("REGEX", "Tell only of stories about pages whose address matches.")]
Keyword = Annotated[list[str] | None, options.several("WORD", "Tell only of stories that hold this word.")]
When = Annotated[
    list[str] | None,
    options.several("CONDITION", "Tell only when it is met, as in 'price < 100', 'price falls 20%' or 'added'."),
]
Template = Annotated[str | None, typer.Option(metavar="FILE", help="Word the messages by this Jinja template.")]
Minor = Annotated[bool | None, typer.Option("--minor/--no-minor", help="Tell of minor changes at once, as of news.")]
Summary = Annotated[
    bool | None, typer.Option("--summary/--no-summary", help="Send the minor changes of a week with no other message.")
]
Site = Annotated[str, typer.Argument(metavar="SITE", help="A start URL or a name.")]
Whose = Annotated[str | None, typer.Option("--notify", metavar="TARGET", help="Only this subscriber.")]


def _database(settings: list[str] | None, create: bool = False) -> "Database":
    return open_database(load_config(settings), create)


def _options(given: dict[str, Any]) -> dict[str, Any]:
    """Those of a subcommand's parameters that were given, and are not the spider's."""
    lists = given_only(only=given["only"], keywords=given["keyword"], conditions=given["when"])
    others = given_only(
        **{name: given[name] for name in ("minor", "summary", "every", "timezone", "depth", "concurrency")}
    )
    others |= given_only(template=given["template"] and _template_in(Path(given["template"])))
    return others | {name: [each for each in values if each.strip()] for name, values in lists.items()}


def _template_in(file: Path) -> str:
    from w3lib.encoding import html_to_unicode

    try:
        with file.expanduser().open("rb") as source:
            return "\n".join(html_to_unicode(None, source.read(1_000_000))[1].splitlines()).strip()
    except OSError as error:
        raise WebmonError(f"The template {file} cannot be read: {error.strerror}.") from None


def _show_secrets(subscribers: "list[Preferences]") -> None:
    from webmon.notify.targets import shown

    for each in subscribers:
        if each.secret:
            print(f"Webhooks to {shown(each.target)} are signed with {each.secret}")


@app.command()
def add(
    url: options.Start,
    every: Every = None,
    timezone: Timezone = None,
    notify: Notify = None,
    only: Only = None,
    keyword: Keyword = None,
    when: When = None,
    template: Template = None,
    minor: Minor = None,
    summary: Summary = None,
    depth: options.Depth = None,
    scope: options.Scope = None,
    allow: options.Allow = None,
    deny: options.Deny = None,
    allow_actions: options.AllowActions = None,
    select: options.Select = None,
    ignore: options.Ignore = None,
    ignore_text: options.IgnoreText = None,
    values: options.Values = None,
    hooks: options.Hooks = None,
    name: options.Name = None,
    concurrency: options.Concurrency = None,
    assets: options.Assets = None,
    sitemap: options.Sitemap = None,
    links_only: options.LinksOnly = None,
    render: options.Render = None,
    technical: options.Technical = None,
    screenshots: options.Screenshots = None,
    steps: options.Steps = None,
    login: options.Login = None,
    auth: options.Auth = None,
    headers: options.Headers = None,
    cookies: options.Cookies = None,
    settings: Settings = None,
) -> None:
    """Watch a site, or add a subscriber to one."""
    from webmon.crawl.schedule import how_often
    from webmon.notify.targets import kind_of, shown
    from webmon.report.text import counted
    from webmon.store.editing import editing
    from webmon.watching.registry import WatchRequest, register

    arguments, given = options.spider_arguments(locals()), _options(locals())
    if any(name.startswith("WEBMON_HOOK") for name in options.parse_settings(settings)):
        raise WebmonError("Settings are not kept with a watch; list hooks in webmon.toml, and name them with --hook.")
    config = load_config(settings)
    with editing(_database(settings, create=True)) as editor:
        watch, is_new, named = register(editor, WatchRequest(arguments, tuple(notify or ()), given), config)
    others = counted(watch.subscribers, "subscriber") if watch.subscribers else "no one"
    for told, new in [(shown(each.target), new) for each, new in named] or [(others, is_new)]:
        print(
            printable(
                f"{'Watching' if new else 'Already watching'} {watch.start} {how_often(watch.plan)}, telling {told}."
            )
        )
    _say_if_paused(watch)
    _show_secrets([each for each, _ in named])
    if any(kind_of(each.target) == "mail" for each, _ in named) and not config.can_mail:
        print("Mail will wait until WEBMON_SMTP_URL and WEBMON_MAIL_FROM are set.")


def _say_if_paused(watch: "Watch") -> None:
    if watch.plan.paused:
        print("The watch is paused, so nothing is checked or told; see: webmon watch resume")


@app.command()
def edit(
    site: Site,
    notify: Whose = None,
    every: Every = None,
    timezone: Timezone = None,
    only: Only = None,
    keyword: Keyword = None,
    when: When = None,
    template: Template = None,
    minor: Minor = None,
    summary: Summary = None,
    depth: options.Depth = None,
    scope: options.Scope = None,
    allow: options.Allow = None,
    deny: options.Deny = None,
    allow_actions: options.AllowActions = None,
    select: options.Select = None,
    ignore: options.Ignore = None,
    ignore_text: options.IgnoreText = None,
    values: options.Values = None,
    hooks: options.Hooks = None,
    concurrency: options.Concurrency = None,
    assets: options.Assets = None,
    sitemap: options.Sitemap = None,
    links_only: options.LinksOnly = None,
    render: options.Render = None,
    technical: options.Technical = None,
    screenshots: options.Screenshots = None,
    steps: options.Steps = None,
    login: options.Login = None,
    auth: options.Auth = None,
    headers: options.Headers = None,
    cookies: options.Cookies = None,
    settings: Settings = None,
) -> None:
    """Replace the options given; '' empties a list."""
    from webmon.crawl.schedule import how_often
    from webmon.store.editing import editing
    from webmon.watching import registry

    arguments, given = options.spider_arguments(locals()), _options(locals())
    watch, whose = _chosen(database := _database(settings), site, notify)
    if arguments and whose and watch.subscribers > 1:
        raise WebmonError(
            "A site's scope and filters are shared by all its subscribers; leave --notify out to change them."
        )
    with editing(database) as editor:
        registry.edit(editor, watch.site_id, arguments, given, load_config(settings), whose.id if whose else None)
        plan = editor.watch(watch.site_id).plan
    _say("Changed", watch, whose)
    if every and plan.every != every:
        print(
            printable(f"It is checked {how_often(plan)}, for all its subscribers; leave --notify out to change that.")
        )


def _chosen(database: "Database", site: str, target: str | None) -> "tuple[Watch, Subscription | None]":
    from webmon.notify.targets import shown
    from webmon.store.people.subscriptions import Subscriptions
    from webmon.store.watches.queries import Watches

    found = options.matching_sites(Watches(database).all(), site)
    theirs = [
        each
        for watch in found
        for each in Subscriptions(database).of_site(watch.site_id)
        if target and target.lower() in (each.preferences.target.lower(), shown(each.preferences.target).lower())
    ]
    found = [watch for watch in found if not target or any(each.site_id == watch.site_id for each in theirs)]
    if not found:
        raise WebmonError(f"{site} is not watched{f' for {shown(target)}' if target else ''}; see: webmon watch list")
    watch = options.one_site(found, site)
    theirs = [each for each in theirs if each.site_id == watch.site_id]
    if target and len(theirs) > 1:
        raise WebmonError(f"{shown(target)} stands for {len(theirs)} subscribers; give the target whole.")
    return watch, next(iter(theirs), None)


def _say(verb: str, watch: "Watch", whose: "Subscription | None") -> None:
    from webmon.notify.targets import shown

    what = f"the subscription of {shown(whose.preferences.target)} to" if whose else "the watch of"
    print(printable(f"{verb} {what} {watch.start}."))


@app.command()
def remove(site: Site, notify: Whose = None, settings: Settings = None) -> None:
    """Stop watching, or telling one subscriber. The site's history stays."""
    from webmon.store.editing import editing

    watch, whose = _chosen(database := _database(settings), site, notify)
    with editing(database) as editor:
        if whose:
            editor.unsubscribe(whose)
        else:
            editor.remove_watch(watch.site_id)
    _say("Removed", watch, whose)
    if whose and watch.subscribers == 1 and not watch.public:
        print("The watch goes on, telling no one; leave --notify out to end it.")


@app.command()
def pause(site: Site, notify: Whose = None, settings: Settings = None) -> None:
    """Check and tell nothing, or tell one subscriber nothing, until it is resumed."""
    _set_paused(site, notify, settings, True)


@app.command()
def resume(site: Site, notify: Whose = None, settings: Settings = None) -> None:
    """Undo a pause."""
    _set_paused(site, notify, settings, False)


def _set_paused(site: str, target: str | None, settings: list[str] | None, paused: bool) -> None:
    from webmon.store.editing import editing
    from webmon.watching.registry import edit as edit_stored

    watch, whose = _chosen(database := _database(settings), site, target)
    with editing(database) as editor:
        edit_stored(editor, watch.site_id, {}, {"paused": paused}, load_config(settings), whose.id if whose else None)
        watch = editor.watch(watch.site_id)
    _say("Paused" if paused else "Resumed", watch, whose)
    if whose:
        _say_if_paused(watch)


@app.command("list")
def list_(settings: Settings = None) -> None:
    """List the watches and their subscribers."""
    from webmon.watching.listing import watch_lines

    lines = list(watch_lines(_database(settings, create=True)))
    show(lines or [[("Nothing is watched yet; start with: webmon watch add URL", "")]], sys.stdout)


@app.command("import")
def import_(
    file: Annotated[
        Path,
        typer.Argument(
            metavar="FILE",
            allow_dash=True,
            help="A list of URLs, a CSV, urlwatch's urls.yaml, or a backup of changedetection.io.",
        ),
    ],
    every: Every = None,
    timezone: Timezone = None,
    notify: Notify = None,
    minor: Minor = None,
    summary: Summary = None,
    depth: options.Depth = None,
    settings: Settings = None,
) -> None:
    """Add many watches. The options stand in for what a row does not say."""
    from webmon.watching.importing import import_watches

    given = given_only(minor=minor, summary=summary, every=every, timezone=timezone, depth=depth)
    try:
        with sys.stdin.buffer if str(file) == "-" else file.open("rb") as source:
            database, targets = _database(settings, create=True), tuple(notify or ())
            imported = import_watches(database, source, targets, given, load_config(settings))
    except OSError as error:
        raise WebmonError(f"{file} cannot be read: {error.strerror}.") from None
    show(([(problem, "yellow")] for problem in imported.problems), sys.stderr)
    print(f"Added {imported.added:,}; already there: {imported.known:,}; not carried over: {len(imported.problems):,}.")
    _show_secrets(imported.subscribers)
    raise typer.Exit(int(bool(imported.problems)))


@app.command()
def export(
    with_secrets: Annotated[
        bool, typer.Option("--with-secrets", help="Also write signing secrets, and URLs that are secrets.")
    ] = False,
    settings: Settings = None,
) -> None:
    """Print the watches as a CSV that `import` reads."""
    from webmon.store.people.subscriptions import Subscriptions
    from webmon.store.watches.queries import Watches
    from webmon.watching import tables

    database = _database(settings, create=True)
    table = tables.export(Watches(database).all(), Subscriptions(database).by_site(), with_secrets)
    sys.stdout.buffer.write(table.encode())
