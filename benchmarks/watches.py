"""5,000 watches of one page each, against one site of 5,000 pages."""

import tempfile
from pathlib import Path

from harness import BIN, crawl, measure, nginx, table
from scale import generate

PAGES = 5_000


def main() -> None:
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        generate(folder / "site", PAGES)
        home = {"WEBMON_HOME": str(folder / "watches")}
        rows = []
        with nginx(folder / "site") as origin:
            (folder / "watches.csv").write_text(
                "url,scope\n" + "".join(f"{origin}/{n}.html,page\n" for n in range(PAGES))
            )
            measure([BIN / "webmon", "watch", "import", folder / "watches.csv"], **home)
            for run in ("first", "repeat"):
                one = crawl(f"{origin}/0.html", folder / "one")
                many = measure([BIN / "webmon", "run", "--all"], **home)
                assert f"{PAGES:,} pages" in one.said and f"{PAGES:,} sites checked" in many.said, many.said
                ratio = many.seconds / one.seconds
                rows.append(
                    [run, f"{one.seconds:.1f} s", f"{many.seconds:.1f} s ({ratio:.1f}x), {many.megabytes:.0f} MB"]
                )
    table(["run", "one site of 5,000 pages", "5,000 watches of one page"], *rows)


if __name__ == "__main__":
    main()
