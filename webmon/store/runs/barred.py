"""The requests that may have acted. The families of their links are barred for good."""

from typing import NamedTuple

from sqlalchemy import Connection, delete, insert, select, update

from webmon.store.rows import ACTED, Alert
from webmon.store.schema import barred_requests


class BarredRequest(NamedTuple):
    url: str
    label: str
    led_to: str  # empty if its answer named no address
    families: list[str]
    is_told: bool = False

    @property
    def alert(self) -> Alert:
        link = f"“{self.label}”" if self.label else "This link"
        answer = f"sent webmon back to {self.led_to}" if self.led_to else "gave no page"
        said = f"{link} {answer}, as a link that acts would. See if it changed anything. Links like it are now passed over."
        return Alert(self.url, 0, ACTED, said)


def barred_of(connection: Connection, site_id: int) -> list[BarredRequest]:
    wanted = select(*barred_requests.c[BarredRequest._fields]).where(barred_requests.c.site_id == site_id)
    return [BarredRequest(*row) for row in connection.execute(wanted.order_by(barred_requests.c.id))]


def keep_barred(connection: Connection, site_id: int, request: BarredRequest) -> int:
    row = request._asdict() | {"site_id": site_id}
    return int(connection.execute(insert(barred_requests).returning(barred_requests.c.id), row).scalar_one())


def lift_bars(connection: Connection, ids: list[int]) -> None:
    connection.execute(delete(barred_requests).where(barred_requests.c.id.in_(ids)))


def mark_told(connection: Connection, site_id: int) -> None:
    connection.execute(update(barred_requests).where(barred_requests.c.site_id == site_id).values(is_told=True))
