"""The wheel, and the egg under a real scrapyd."""

import json
import shutil
import socket
import subprocess
import sys
import sysconfig
import urllib.parse
import urllib.request
from contextlib import suppress
from pathlib import Path

import pytest
from driver import BIN, ROOT, wait_until
from server import shop


@pytest.fixture
def source(tmp_path):
    copy = tmp_path / "source"
    shutil.copytree(ROOT / "webmon", copy / "webmon", ignore=shutil.ignore_patterns("__pycache__"))
    for name in ("pyproject.toml", "setup.py", "scrapy.cfg", "README.md"):
        shutil.copy(ROOT / name, copy)
    return copy


@pytest.fixture
def bare_python(tmp_path):
    """An interpreter that has webmon's dependencies but not webmon, which would win over an egg."""
    folder = tmp_path / "venv"
    subprocess.run([sys.executable, "-m", "venv", "--without-pip", folder], check=True)
    (packages,) = folder.glob("lib/*/site-packages")
    for entry in Path(sysconfig.get_path("purelib")).iterdir():
        if "webmon" not in entry.name:
            (packages / entry.name).symlink_to(entry)
    assert subprocess.run([folder / "bin/python", "-c", "import webmon"], cwd=tmp_path, capture_output=True).returncode
    return folder / "bin/python"


def test_the_installed_command_works_in_any_folder(site, webmon, source, bare_python):
    install = [bare_python, "-m", "pip", "install", "--no-deps", "--no-index", "--no-build-isolation", source]
    subprocess.run(install, check=True, capture_output=True)
    shutil.rmtree(source)
    site.pages = shop()
    for arguments, expected in ((["check", site.url()], "5 pages"), (["report", "--format", "html"], "color-scheme")):
        command = [bare_python.with_name("webmon"), *arguments]
        assert expected in subprocess.check_output(command, env=webmon.env, cwd=webmon.folder, text=True)


@pytest.fixture
def scrapyd(webmon, bare_python, tmp_path):
    with socket.create_server(("127.0.0.1", 0)) as spare:
        port = spare.getsockname()[1]
    node = tmp_path / "node"
    node.mkdir()
    (node / "scrapyd.conf").write_text(f"[scrapyd]\nhttp_port = {port}\npoll_interval = 0.1\nitems_dir = items\n")
    server = subprocess.Popen([bare_python, "-m", "scrapyd"], cwd=node, env=webmon.env, stdout=subprocess.DEVNULL)
    opener = urllib.request.build_opener(urllib.request.ProxyHandler({}))

    def call(endpoint, **form):
        with suppress(OSError):
            data = urllib.parse.urlencode(form, doseq=True).encode() or None
            return json.load(opener.open(f"http://127.0.0.1:{port}/{endpoint}", data))

    try:
        wait_until(lambda: call("daemonstatus.json"))
        yield call, port, node
    finally:
        server.terminate()
        server.wait()


def test_the_zipped_egg_runs_under_scrapyd(site, webmon, source, scrapyd, bare_python):
    call, port, node = scrapyd
    (source / "scrapy.cfg").write_text((ROOT / "scrapy.cfg").read_text().replace("localhost:6800", f"127.0.0.1:{port}"))
    deployed = subprocess.run([BIN / "scrapyd-deploy"], cwd=source, env=webmon.env, capture_output=True, text=True)
    assert '"status": "ok"' in deployed.stdout, deployed.stdout + deployed.stderr

    def job():
        name = call(
            "schedule.json",
            project="webmon",
            spider="site",
            start=site.url(),
            setting=["DEPTH_LIMIT=1", "WEBMON_HOOKS=webmon.hooks.metadata.Metadata"],
        )["jobid"]
        wait_until(lambda: name in [each["id"] for each in call("listjobs.json?project=webmon")["finished"]])
        items = list(map(json.loads, (node / f"items/webmon/site/{name}.jl").read_text().splitlines()))
        assert all(item["results"]["metadata"]["success"] for item in items)
        return sorted(item["change"] for item in items), (node / f"logs/webmon/site/{name}.log").read_text()

    site.pages = shop()
    assert job()[0] == ["new"] * 3
    site.pages["/prices"] = shop()["/prices"].replace("24", "26")
    verdicts, log = job()
    assert verdicts == ["changed", "unchanged", "unchanged"] and "1 changed" in log
    assert webmon.report()["pages"][0]["added"] == ["A spade costs 26 euros."]

    (egg,) = node.glob("eggs/webmon/*.egg")
    migrate = "import sqlalchemy, webmon.store.migrations as m; assert m.upgrade(sqlalchemy.create_engine('sqlite://').connect(), None)"
    subprocess.run([bare_python, "-c", migrate], env={"PYTHONPATH": str(egg)}, cwd=node, check=True)
