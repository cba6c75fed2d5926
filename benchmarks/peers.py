"""webmon, a stock CrawlSpider and urlwatch on real manuals: peers.py FOLDER..."""

import json
import sys
import tempfile
from pathlib import Path
from statistics import median

from harness import BIN, crawl, delayed, measure, nginx, table

ROUNDS = 3
LATENCY = 0.05


def one_round(start: str, folder: Path) -> tuple[int, list[float]]:
    feed = folder / "pages.jsonl"
    stock = [BIN / "scrapy", "runspider", Path(__file__).with_name("stock_spider.py"), "-a", f"url={start}"]
    costs = [measure([*stock, "-L", "ERROR", "-O", folder / "stock.jsonl"], cwd=folder)]
    costs += [crawl(start, folder / "home", "-O", str(feed)) for _ in range(2)]
    assert "no changes" in costs[-1].said, costs[-1].said
    urls = [
        item["url"] for item in map(json.loads, feed.read_text().splitlines()) if item["content_type"] == "text/html"
    ]
    (folder / "urls.yaml").write_text("---\n".join(f"url: {url}\nfilter: [html2text]\n" for url in urls))
    urlwatch = [BIN / "urlwatch", "--urls", "urls.yaml", "--config", "config.yaml", "--cache", "cache.db"]
    costs += [measure(urlwatch, cwd=folder, HOME=str(folder)) for _ in range(2)]
    return len(urls), [cost.seconds for cost in costs]


def row(name: str, origin: str) -> list[str]:
    rounds = []
    for _ in range(ROUNDS):
        with tempfile.TemporaryDirectory() as folder:
            pages, seconds = one_round(f"{origin}/index.html", Path(folder))
        rounds.append(seconds)
    stock, first, repeat, _, urlwatch = map(median, zip(*rounds, strict=True))
    return [
        f"{name}, {pages:,} pages",
        f"{stock:.1f} s",
        f"{urlwatch:.1f} s",
        f"{first:.1f} s, {stock / first:.1f}x stock",
        f"{repeat:.2f} s, {stock / repeat:.1f}x stock, {urlwatch / repeat:.2f}x urlwatch",
    ]


def main(manuals: list[Path]) -> None:
    rows = []
    for manual in manuals:
        if not (manual / "index.html").exists():
            sys.exit(f"{manual} has no index.html; see docs/performance.md.")
        with nginx(manual) as origin:
            rows.append(row(manual.parent.name, origin))
    with nginx(manuals[0]) as origin, delayed(origin, LATENCY) as slow:
        rows.append(row(f"{manuals[0].parent.name} at {LATENCY * 1000:.0f} ms", slow))
    table(["site", "stock spider", "urlwatch, repeat", "webmon, first run", "webmon, repeat run"], *rows)


if __name__ == "__main__":
    main([Path(name) for name in sys.argv[1:]])
