"""Alembic's migrations: one file for each change to the schema, under versions/."""

import tempfile
from importlib.resources import files
from pathlib import Path

from alembic import command
from alembic.config import Config
from alembic.script import ScriptDirectory
from sqlalchemy import Connection


def upgrade(connection: Connection, revision: str | None) -> bool:
    """Brings the schema from `revision` up to date; False if that revision is not one of ours."""
    # Alembic needs real files, and under scrapyd this package is inside a zip.
    with tempfile.TemporaryDirectory() as folder:
        source = files(__name__)
        Path(folder, "versions").mkdir()
        scripts = [f"versions/{file.name}" for file in (source / "versions").iterdir() if file.name.startswith("r")]
        for name in ["env.py", *scripts]:
            Path(folder, name).write_bytes(source.joinpath(name).read_bytes())
        config = Config(attributes={"connection": connection})
        config.set_main_option("script_location", folder.replace("%", "%%"))
        known = {script.revision for script in ScriptDirectory.from_config(config).walk_revisions()}
        if revision is not None and revision not in known:
            return False
        command.upgrade(config, "head")
    return True
