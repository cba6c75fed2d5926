"""Each host's pace, which all the processes of a home share and the next run starts from."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field, fields

from sqlalchemy import bindparam, select, update

from webmon.store.database import Database
from webmon.store.schema import hosts


@dataclass
class HostState:
    gap: float = 0  # seconds between requests, as learnt from refusals
    delay: float = 0  # the same, as robots.txt asks
    turns: int = 0  # requests since the gap last grew
    last_start: float = 0
    not_before: float = 0
    visitors: dict[str, float] = field(default_factory=dict)  # processes, and when each was last here


_HOST = hosts.c.host == bindparam("name")
_GET = select(*(hosts.c[each.name] for each in fields(HostState))).where(_HOST).with_for_update()
_SET = update(hosts).where(_HOST)


class Hosts:
    def __init__(self, database: Database) -> None:
        self._database = database
        self._add = database.backend.insert_if_missing(hosts)

    @contextmanager
    def editing(self, host: str) -> Iterator[HostState]:
        with self._database.writing() as connection:
            while (row := connection.execute(_GET, {"name": host}).first()) is None:
                connection.execute(self._add, {"host": host, **vars(HostState())})
            state = HostState(*row)
            yield state
            connection.execute(_SET, {"name": host, **vars(state)})
