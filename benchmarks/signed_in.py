"""What it costs that each family's first link goes alone: signed_in.py [PAGES]"""

import os
import random
import statistics
import sys
import tempfile
from pathlib import Path

from harness import WORDS, crawl, delayed, nginx, table

KINDS = ("tickets", "users", "articles", "orders", "files")
TABS = ("index", "notes", "people")
RUNS = ("first run", "repeat run")
LATENCY = 0.05  # seconds


def generate(root: Path, pages: int) -> None:
    """An application's lists, the things on them, and each thing's tabs."""
    chance, numbers = random.Random(pages), range(pages // len(KINDS) // len(TABS))

    def write(path: str, links: dict[str, str]) -> None:
        anchors = "".join(f'<li><a href="/{target}">{label}</a>' for target, label in links.items())
        (root / path).parent.mkdir(parents=True, exist_ok=True)
        (root / path).write_text(f"<title>{path}</title><p>{' '.join(chance.choices(WORDS, k=300))}<ul>{anchors}</ul>")
        os.utime(root / path, (1e9, 1e9))

    menu = {f"{kind}/index.html": kind for kind in KINDS}
    write("index.html", menu)
    for kind in KINDS:
        write(f"{kind}/index.html", menu | {f"{kind}/{n}/index.html": chance.choice(WORDS) for n in numbers})
        for number in numbers:
            for tab in TABS:
                write(f"{kind}/{number}/{tab}.html", menu | {f"{kind}/{number}/{each}.html": each for each in TABS})


def main(pages: int) -> None:
    signed_in = ("-a", "headers=Cookie: in=1")
    ways = {"all at once": (*signed_in, "-a", "allow_actions=^http"), "the first goes alone": signed_in}
    seconds: dict[tuple[str, str], list[float]] = {}
    with tempfile.TemporaryDirectory() as name:
        generate(Path(name, "site"), pages)
        with nginx(Path(name, "site")) as origin, delayed(origin, LATENCY) as (slow,):
            for attempt in range(3):
                for way, options in ways.items():
                    for run in RUNS:
                        cost = crawl(f"{slow}/index.html", Path(name, f"{way} {attempt}"), *options)
                        seconds.setdefault((way, run), []).append(cost.seconds)
    medians = {key: statistics.median(taken) for key, taken in seconds.items()}
    rows = [
        [way, *(f"{medians[way, run]:.1f} s ({medians[way, run] / medians['all at once', run]:.2f}x)" for run in RUNS)]
        for way in ways
    ]
    table([f"{pages:,} pages, signed in", *RUNS], *rows)


if __name__ == "__main__":
    main(int(sys.argv[1]) if sys.argv[1:] else 1_500)
