"""A whole run over a page of 10 MB that has changed, against the same at 1 MB."""

import os
import random
import tempfile
from pathlib import Path

from harness import WORDS, crawl, nginx, table


def lines(size: int, seed: int) -> list[str]:
    chance = random.Random(seed)
    return [f"<p>{' '.join(chance.choices(WORDS, k=12))} {chance.randrange(10**6)}</p>\n" for _ in range(size // 71)]


def with_edits(old: list[str], every: int) -> list[str]:
    return [line.replace(" ", " not ", 1) if number % every == 7 else line for number, line in enumerate(old)]


def cases(size: int) -> dict[str, tuple[list[str], list[str]]]:
    old, repeated = lines(size, 1), ["<p>All work and no play.</p>\n"] * (size // 29)
    one_line = [line[3:-5] + " " for line in old]
    return {
        "alike": (old, with_edits(old, 10_000)),
        "every tenth line edited": (old, with_edits(old, 10)),
        "wholly different": (old, lines(size, 2)),
        "shuffled": (old, random.Random(3).sample(old, len(old))),
        "one repeated line": (repeated, with_edits(repeated, 10_000)),
        "a single line": (one_line, with_edits(one_line, 10_000)),
    }


def main() -> None:
    rows: dict[str, list[str]] = {}
    for size in (1_000_000, 10_000_000):
        for name, versions in cases(size).items():
            with tempfile.TemporaryDirectory() as folder, nginx(Path(folder)) as origin:
                for number, version in enumerate(versions):
                    Path(folder, "index.html").write_text("".join(version))
                    os.utime(Path(folder, "index.html"), (1e9 + number, 1e9 + number))
                    cost = crawl(f"{origin}/index.html", Path(folder, "home"), "-O", f"{folder}/pages.json")
            assert "1 story" in cost.said, cost.said
            rows.setdefault(name, [name]).append(f"{cost.seconds:.1f} s, {cost.megabytes:.0f} MB")
    table(["the two versions", "1 MB", "10 MB"], *rows.values())


if __name__ == "__main__":
    main()
