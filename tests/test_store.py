import stat

import pytest
from alembic.autogenerate import compare_metadata
from alembic.migration import MigrationContext
from sqlalchemy import create_engine, create_mock_engine

from webmon.content.document import Capture
from webmon.store import schema
from webmon.store.database import Database
from webmon.store.history import History
from webmon.store.migrations import upgrade
from webmon.store.rows import ChangeRecord, PageState
from webmon.store.staging import Staging

START = "https://example.org/"


@pytest.fixture
def database(tmp_path):
    opened = Database(tmp_path / "home")
    yield opened
    opened.close()


def test_the_migrations_build_the_schema_that_a_new_store_gets():
    with create_engine("sqlite://").begin() as connection:
        assert upgrade(connection, None)
        context = MigrationContext.configure(connection)
        assert context.get_current_revision() == schema.REVISION
        assert compare_metadata(context, schema.metadata) == []


def test_the_schema_compiles_for_postgresql():
    statements = []
    engine = create_mock_engine(
        "postgresql://", lambda statement, *_: statements.append(str(statement.compile(dialect=engine.dialect)))
    )
    schema.metadata.create_all(engine, checkfirst=False)
    assert sum("CREATE TABLE" in each for each in statements) == len(schema.metadata.tables)


def test_only_its_owner_can_read_the_home(database):
    assert [stat.S_IMODE(path.stat().st_mode) for path in (database.home, database.file)] == [0o700, 0o600]


def stage(database, pages):
    staging = Staging(database, START, "", {})
    for number in range(pages):
        capture = Capture(f"{START}{number}", 200, "text/plain", b"the same body " * 1000)
        state = PageState(capture.url, digest=capture.digest)
        staging.stage_body(capture, displaces=False)
        staging.stage_page(state)
        staging.stage_version(state)
        staging.stage_change(ChangeRecord(capture.url, "new", 0))
    return staging


def test_staged_rows_count_only_once_published_and_a_body_is_stored_once(database):
    history = History(database)
    killed = stage(database, 2500)
    assert history.sites_with(f"{START}0") == [] and list(history.records(killed.run_id)) == []
    killed.release()

    staging = stage(database, 1500)
    assert history.run(killed.run_id).outcome == "interrupted" and staging.watched() == {}
    staging.publish({}, [], {"runs": 1}, has_news=True)
    assert len(staging.watched()) == len(list(history.records(staging.run_id))) == 1500
    (version,) = history.versions(staging.site.id, f"{START}7")
    assert history.capture(version).body == b"the same body " * 1000
    with database.reading() as connection:
        (body,) = connection.execute(schema.bodies.select())
    assert len(body.data) < 200
    assert [run.id for run in history.runs_owed_a_record(staging.site.id)] == [staging.run_id]
