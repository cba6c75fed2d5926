"""The receiver under 20 senders, and the scan of an unchanged root of 100,000 files."""

import os
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from http.client import HTTPConnection
from pathlib import Path

from harness import BIN, measure, table, webmon_server

from webmon.report import rupinfo

SENDERS, EACH, FILES = 20, 250, 100_000


def receiving(home: Path) -> float:
    def send(sender: int) -> None:
        connection = HTTPConnection(origin.removeprefix("http://"))
        for number in range(EACH):
            record = rupinfo.Record("http://a.test/", [rupinfo.Entry("changed", f"http://a.test/{sender}/{number}", 1)])
            connection.request("POST", "/rup", rupinfo.write(record))
            assert connection.getresponse().read() == b"OK\n"

    with webmon_server(home, "rup", "receive") as origin, ThreadPoolExecutor(SENDERS) as pool:
        began = time.perf_counter()
        list(pool.map(send, range(SENDERS)))
        seconds = time.perf_counter() - began
    assert len(os.listdir(home / "received")) == SENDERS * EACH  # noqa: PTH208
    return SENDERS * EACH / seconds


def scanning(folder: Path) -> list[float]:
    for number in range(FILES):
        file = folder / "www" / str(number // 500) / f"{number}.html"
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_text(f"<p>Page {number}</p>")
    (folder / "www/robots.txt").write_text("User-agent: *\nDisallow: /private/\n")
    time.sleep(3)
    command = [BIN / "webmon", "rup", "send", folder / "www", "--base-url", "http://a.test/"]
    return [measure(command, WEBMON_HOME=str(folder / "sender")).seconds for _ in range(2)]


def main() -> None:
    with tempfile.TemporaryDirectory() as folder:
        rate, (first, unchanged) = receiving(Path(folder, "receiver")), scanning(Path(folder))
    table(
        ["records a second, from 20 senders", "first scan of 100,000 files", "unchanged"],
        [f"{rate:,.0f}", f"{first:.1f} s", f"{unchanged:.1f} s"],
    )


if __name__ == "__main__":
    main()
