"""Time building and opening a report of 2,000 cases over 500 commits. Exits with 1 on a miss."""

import argparse
import shutil
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from playwright.sync_api import sync_playwright

from study.report.inputs import suite, write_results, write_run

BUILD_SECONDS, MEGABYTES, OPEN_SECONDS = 30, 15, 2
#: Two frames, so that what was built has also been painted.
_PAINTED = "() => new Promise(done => requestAnimationFrame(() => requestAnimationFrame(done)))"


def seconds_to_build(folder: Path) -> float:
    command = shutil.which("pairbench", path=Path(sys.executable).parent) or "pairbench"
    start = time.perf_counter()
    subprocess.run([command, "report", "run.json", "results", "-o", "out"], cwd=folder, check=True)
    return time.perf_counter() - start


def seconds_to_open(page: Path, benchmark: str) -> dict[str, float]:
    """For each view, from asking a new tab for its link until its content is on the screen."""
    views = {
        "": "td.case",
        "cases": "td.case",
        f"case?id={benchmark}(10)": "canvas",
        "history": ".thumbnail",
        f"timeline?name={benchmark}": "canvas",
        "changes": "td.case",
        "compare": "td.case",
    }
    found = {}
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        for view, content in views.items():
            tab = browser.new_page()
            start = time.perf_counter()
            tab.goto(f"{page.as_uri()}#/{view}")
            tab.wait_for_selector(content)
            tab.evaluate(_PAINTED)
            found[view.partition("?")[0] or "overview"] = time.perf_counter() - start
            tab.close()
    return found


def main() -> int:
    parser = argparse.ArgumentParser(prog="python -m study.report", description=__doc__)
    parser.add_argument("--cases", type=int, default=2000, help="a multiple of 4")
    parser.add_argument("--commits", type=int, default=500)
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        write_results(folder / "results", arguments.cases, arguments.commits)
        write_run(folder / "run.json", arguments.cases)
        page = folder / "out" / "index.html"
        figures = [("build", seconds_to_build(folder), BUILD_SECONDS, "s")]
        figures.append(("index.html", page.stat().st_size / 1e6, MEGABYTES, "MB"))
        opened = seconds_to_open(page, next(iter(suite(arguments.cases))))
        figures += [
            (f"open {view}", seconds, OPEN_SECONDS, "s") for view, seconds in opened.items()
        ]
    for what, figure, target, unit in figures:
        print(f"{what:15} {figure:6.2f} {unit:2}  (target: under {target})")
    return int(any(figure >= target for _, figure, target, _ in figures))


if __name__ == "__main__":
    sys.exit(main())
