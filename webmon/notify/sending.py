"""Turns deliveries into a message, and hands it to its carrier."""

from collections.abc import Callable
from dataclasses import replace
from functools import lru_cache, partial

from webmon.config import Config
from webmon.notify.digest import Digest, digest_for
from webmon.notify.mail import plain_mail, send_mail
from webmon.notify.messages import DigestDraft, Draft, SummaryDraft, TroublesDraft
from webmon.notify.minor_changes import MinorFinder
from webmon.notify.smtp import Mailer
from webmon.notify.targets import DeliveryError, kind_of, service_of, shown
from webmon.report.model import Report, build_report
from webmon.report.passed_over import in_menus
from webmon.report.rupinfo import Entry
from webmon.store.database import Database
from webmon.store.history.queries import History
from webmon.store.history.readings import Readings
from webmon.store.people.outbox import Delivery
from webmon.store.people.subscriptions import Subscription, Subscriptions
from webmon.store.people.untold import Untold
from webmon.store.rows import Alert

_SHARES = (1, 0.3, 0.08)  # of a carrier's usual limit, for a target that finds a message too large


class Digests:
    """Makes the digest that a delivery stands for."""

    def __init__(self, database: Database, config: Config) -> None:
        self._public_url = config.public_url.rstrip("/")
        self._history, self._readings = History(database), Readings(database)
        self._report = lru_cache(maxsize=4)(self._load_report)  # many subscribers share one run

    def _load_report(self, run_id: int) -> Report | None:
        run = self._history.run(run_id)
        return build_report(self._history, run) if run else None

    def of(self, delivery: Delivery, subscription: Subscription) -> Digest | None:
        """None if there turns out to be nothing to say."""
        if delivery.run_id is None or (report := self._report(delivery.run_id)) is None:
            return None
        preferences = replace(subscription.preferences, **delivery.payload.get("wishes", {}))
        if kind_of(delivery.target) == "engine":  # a search engine wants every page that changed, however little
            preferences = replace(preferences, minor=True)
        if "alerts" in delivery.payload:  # of the site's own troubles, those that are new to this subscriber
            of_pages = [each for each in report.run.alerts if not Alert(*each).is_of_the_site]
            report = replace(report, run=replace(report.run, alerts=delivery.payload["alerts"] + of_pages))
        standing = partial(self._readings.current, subscription.site_id)
        digest = digest_for(report, preferences, delivery.payload["greeting"], standing)
        menu = in_menus(self._history.passed_over(subscription.site_id)) if delivery.payload["greeting"] else []
        return digest and replace(digest, menu=menu, link=self._public_url and f"{self._public_url}/told/{delivery.id}")


class Sender:
    def __init__(self, database: Database, config: Config, say: Callable[[str], None]) -> None:
        self._config, self._say = config, say
        self._subscriptions, self._digests = Subscriptions(database), Digests(database, config)
        self._minor, self._untold = MinorFinder(database), Untold(database)

    def send(self, together: list[Delivery], mailer: Mailer) -> bool:
        """Sends one message for all of these. False if there turns out to be nothing to say."""
        delivery, payload = together[0], together[0].payload
        if not payload:
            raise DeliveryError("it is damaged in the database", for_good=True)
        if together[1:]:
            alerts = [Alert(*alert) for each in together for alert in each.payload["alerts"]]
            self._carry(delivery, None, TroublesDraft(alerts), mailer)
        elif "entries" in payload:
            from webmon.notify.engines import send_entries

            send_entries(self._config, delivery.target, payload["site"], [Entry(*each) for each in payload["entries"]])
        elif delivery.subscription_id is None:
            mailer.send(plain_mail(self._config, delivery, payload["subject"], payload["text"]), delivery.target)
        else:
            subscription = self._subscriptions.by_id(delivery.subscription_id)
            send = self._send_summary if "summary" in payload else self._send_digest
            return subscription is not None and send(delivery, subscription, mailer)
        return True

    def _send_summary(self, delivery: Delivery, subscription: Subscription, mailer: Mailer) -> bool:
        minor = self._minor.for_target(delivery.target, is_a_summary=True)
        if minor.lines:
            self._carry(delivery, subscription, SummaryDraft(minor), mailer)
        self._untold.mark_told(minor.up_to)
        return bool(minor.lines)

    def _send_digest(self, delivery: Delivery, subscription: Subscription, mailer: Mailer) -> bool:
        if not (digest := self._digests.of(delivery, subscription)):
            return False
        if (kind := kind_of(delivery.target)) == "engine":
            from webmon.notify.engines import send_digest

            return send_digest(self._config, delivery.target, digest)
        minor = self._minor.for_target(delivery.target)
        draft = DigestDraft(replace(digest, minor=minor), subscription.preferences.template, kind)
        self._carry(delivery, subscription, draft, mailer)
        self._untold.mark_told(minor.up_to if draft.has_all_minor else {})
        if draft.trouble:
            self._say(f"For {shown(delivery.target)}: {draft.trouble}")
        return True

    def _carry(self, delivery: Delivery, subscription: Subscription | None, draft: Draft, mailer: Mailer) -> None:
        for share in _SHARES:
            try:
                return self._carry_within(share, delivery, subscription, draft, mailer)
            except DeliveryError as error:
                if not error.is_too_large or share == _SHARES[-1]:
                    raise
        return None

    def _carry_within(
        self, share: float, delivery: Delivery, subscription: Subscription | None, draft: Draft, mailer: Mailer
    ) -> None:
        config, kind = self._config, kind_of(delivery.target)
        if kind == "mail":
            send_mail(config, mailer, delivery, subscription.token if subscription else "", draft, share)
        elif kind == "chat":
            from webmon.notify.chat import send_chat

            send_chat(config, delivery.target, draft)
        elif service := service_of(delivery.target):
            from webmon.notify.chat_hooks import send_to_service

            send_to_service(config, delivery.target, service, draft, share)
        else:
            from webmon.notify.webhook import send_webhook

            assert subscription
            send_webhook(config, delivery, subscription.preferences.secret, draft, share)
