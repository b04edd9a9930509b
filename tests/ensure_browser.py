"""Find a Chromium for the browser tests or, run as a script, install one.

SKAT_BROWSER may name the executable. The script never fails the test run: without a browser it says so, and
the browser tests are skipped.
"""

import importlib.util
import os
import shutil
import subprocess
import sys
from pathlib import Path

NAMES = ("chromium", "google-chrome", "google-chrome-stable", "chromium-browser", "microsoft-edge")
INSTALL_SECONDS = 600


def find_browser():
    """The path of a Chromium, or None."""
    if named := os.environ.get("SKAT_BROWSER"):
        return shutil.which(named)
    return next(filter(None, map(shutil.which, NAMES)), None) or _playwrights_own()


def why_missing():
    if named := os.environ.get("SKAT_BROWSER"):
        return f"SKAT_BROWSER names {named}, which is no executable"
    return "no Chromium was found; run python tests/ensure_browser.py, or set SKAT_BROWSER to one"


def _playwrights_own():
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright:
        path = playwright.chromium.executable_path
    return path if Path(path).is_file() else None


def _installers():
    if shutil.which("apt-get") and os.geteuid() == 0:
        packages = ["--no-install-recommends", "chromium", "fonts-noto-core"]
        yield [["apt-get", "update", "-qq"], ["apt-get", "install", "-y", "-qq", *packages]]
    yield [[sys.executable, "-m", "playwright", "install", "--no-shell", "chromium"]]


def _install():
    environment = os.environ | {"DEBIAN_FRONTEND": "noninteractive"}
    for commands in _installers():
        try:
            for command in commands:
                print("Installing a browser:", *command, flush=True)
                subprocess.run(command, check=True, timeout=INSTALL_SECONDS, env=environment)
        except (OSError, subprocess.SubprocessError) as error:
            print(f"That failed: {error}")
        if browser := find_browser():
            return browser
    return None


def main():
    if importlib.util.find_spec("playwright") is None:
        print("The browser tests will be SKIPPED: playwright is missing; run pip install '.[dev]'.")
    elif browser := find_browser() or (None if os.environ.get("SKAT_BROWSER") else _install()):
        print(f"The browser tests use {browser}.")
    elif os.environ.get("SKAT_BROWSER"):
        print(f"The browser tests will be SKIPPED: {why_missing()}.")
    else:
        print("The browser tests will be SKIPPED: no Chromium could be installed. Set SKAT_BROWSER to one.")


if __name__ == "__main__":
    main()
