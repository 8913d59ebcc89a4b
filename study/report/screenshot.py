"""Photograph a page's first screen, for the manual."""

import argparse
import shutil
from pathlib import Path

from playwright.sync_api import sync_playwright


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m study.report.screenshot", description=__doc__)
    parser.add_argument("page", type=Path, nargs="?", default="reports/index.html")
    parser.add_argument("-o", "--output", type=Path, default="docs/report.png")
    arguments = parser.parse_args()
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        tab = browser.new_page(viewport={"width": 1280, "height": 900})
        tab.goto(arguments.page.resolve().as_uri())
        tab.wait_for_selector("td.case")
        tab.screenshot(path=arguments.output)


if __name__ == "__main__":
    main()
