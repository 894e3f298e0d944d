#!/usr/bin/env python3
"""Runs the README's example, and saves the first screen of its page as docs/page.png.

It needs Playwright, and Chromium on the PATH: scripts/screenshot.py target/debug/reenact
"""

import argparse
import shutil
import subprocess
import tempfile
from pathlib import Path

from playwright.sync_api import sync_playwright

ROOT = Path(__file__).resolve().parent.parent


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("binary", type=Path, help="a build of reenact")
    parser.add_argument("--out", type=Path, default=ROOT / "docs/page.png")
    options = parser.parse_args()
    binary = options.binary.resolve()
    with tempfile.TemporaryDirectory() as work, sync_playwright() as playwright:
        subprocess.run([binary, "run", ROOT / "experiments/upgrade.toml", "--out", "run"], cwd=work, check=True)
        subprocess.run([binary, "report", "run", "--html", "page.html"], cwd=work, check=True)
        browser = playwright.chromium.launch(
            executable_path=shutil.which("chromium"), args=["--disable-background-networking"]
        )
        page = browser.new_page(viewport={"width": 1000, "height": 476})
        page.goto(Path(work, "page.html").as_uri())
        page.screenshot(path=options.out)


if __name__ == "__main__":
    main()
