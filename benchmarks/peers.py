"""webmon, a stock CrawlSpider, urlwatch and a bare aiohttp loop on real manuals: peers.py FOLDER...

Each folder holds a manual, or two releases of one in `before/` and `after/`. Only those give a new release.
"""

import json
import sys
import tempfile
from pathlib import Path
from statistics import median

from harness import BIN, crawl, delayed, measure, nginx, table

ROUNDS = 3
LATENCY = 0.05
HERE = Path(__file__).parent


def one_round(start: str, served: Path, releases: list[Path], folder: Path) -> tuple[int, dict[str, float]]:
    def serve(release: Path) -> None:
        served.unlink(missing_ok=True)
        served.symlink_to(release.resolve())

    serve(releases[0])
    feed = folder / "pages.jsonl"
    stock = [BIN / "scrapy", "runspider", HERE / "stock_spider.py", "-a", f"url={start}"]
    costs = {"stock": measure([*stock, "-L", "ERROR", "-O", folder / "stock.jsonl"], cwd=folder)}
    costs |= {name: crawl(start, folder / "home", "-O", str(feed)) for name in ("first", "repeat")}
    assert "no changes" in costs["repeat"].said, costs["repeat"].said
    items = map(json.loads, feed.read_text().splitlines())
    urls = [item["url"] for item in items if item["content_type"] == "text/html"]
    (folder / "urls.txt").write_text("\n".join(urls))
    (folder / "urls.yaml").write_text("---\n".join(f"url: {url}\nfilter: [html2text]\n" for url in urls))
    urlwatch = [BIN / "urlwatch", "--urls", "urls.yaml", "--config", "config.yaml", "--cache", "cache.db"]
    for _ in range(2):
        costs["urlwatch"] = measure(urlwatch, cwd=folder, HOME=str(folder))
        costs["bare"] = measure([sys.executable, HERE / "bare_loop.py", "urls.txt", "tags.json"], cwd=folder)
    for release in releases[1:]:
        serve(release)
        costs["release"] = crawl(start, folder / "home", "-O", str(feed))
        assert " stor" in costs["release"].said, costs["release"].said
    return len(urls), {name: cost.seconds for name, cost in costs.items()}


def row(manual: Path, latency: float = 0) -> list[str]:
    releases = [manual / "before", manual / "after"] if (manual / "before").is_dir() else [manual]
    if not (releases[0] / "index.html").exists():
        sys.exit(f"{releases[0]} has no index.html; see docs/performance.md.")
    rounds = []
    with tempfile.TemporaryDirectory() as root, nginx(Path(root)) as near, delayed(near, latency) as (far,):
        for _ in range(ROUNDS):
            with tempfile.TemporaryDirectory() as folder:
                start = f"{far if latency else near}/manual/index.html"
                pages, seconds = one_round(start, Path(root, "manual"), releases, Path(folder))
            rounds.append(seconds)
    took = {name: median(each[name] for each in rounds) for name in rounds[0]}

    def against(ours: str, theirs: str) -> str:
        return f"{took[ours]:.2f} s, {took[theirs] / took[ours]:.2f}x {theirs}" if ours in took else ""

    name = manual.parent.name if manual.name == "html" else manual.name
    return [
        f"{name}, {pages:,} pages" + f", at {latency * 1000:.0f} ms" * bool(latency),
        *(f"{took[each]:.2f} s" for each in ("stock", "urlwatch", "bare")),
        *(against(*pair) for pair in (("first", "stock"), ("repeat", "urlwatch"), ("release", "stock"))),
    ]


def main(manuals: list[Path]) -> None:
    head = ["site", "stock spider", "urlwatch, repeat", "bare loop, repeat", "first run", "repeat run", "new release"]
    table(head, *map(row, manuals), row(manuals[0], LATENCY))


if __name__ == "__main__":
    main([Path(name) for name in sys.argv[1:]])
