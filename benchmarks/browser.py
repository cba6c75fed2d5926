"""Rendering and screenshots beside a plain Playwright loop, on the first pages of real manuals: browser.py FOLDER..."""

import json
import sys
import tempfile
from pathlib import Path

from harness import crawl, measure, nginx, table

PAGES = 150


def row(name: str, origin: str, switch: str, folder: Path) -> list[str]:
    feed, listed = folder / "pages.jsonl", folder / "urls.txt"
    options = ["-a", f"{switch}=1", "-s", f"WEBMON_MAX_PAGES={PAGES}", "-O", str(feed)]
    first, repeat = (crawl(f"{origin}/index.html", folder / "home", *options, memory="pss") for _ in range(2))
    assert "no changes" in repeat.said or "no news" in repeat.said, repeat.said
    items = map(json.loads, feed.read_text().splitlines())
    urls = [item["url"] for item in items if item["content_type"] == "text/html" and item["status"] == 200]
    listed.write_text("\n".join(urls))
    command = [sys.executable, Path(__file__).with_name("playwright_loop.py"), listed]
    loop = measure(command + [switch] * (switch == "screenshots"), memory="pss")
    return [
        f"{name}, {len(urls)} pages",
        f"`{switch}`",
        *(f"{len(urls) / each.seconds:.1f} a second, {each.megabytes:.0f} MB" for each in (loop, first, repeat)),
    ]


def main(manuals: list[Path]) -> None:
    rows = []
    for manual in manuals:
        with nginx(manual) as origin:
            for switch in ("render", "screenshots"):
                with tempfile.TemporaryDirectory() as folder:
                    rows.append(row(manual.parent.name, origin, switch, Path(folder)))
    table(["site", "switch", "Playwright loop", "webmon, first run", "webmon, repeat run"], *rows)


if __name__ == "__main__":
    main([Path(name) for name in sys.argv[1:]])
