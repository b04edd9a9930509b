"""Install XSkat for the tests of its benchmark, where apt can.

The script never fails the test run: without XSkat it says so, and those tests are skipped.
"""

import os
import shutil
import subprocess
import sys
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parents[1]))

from benchmarks.xskat.program import PACKAGES, find_programs
from skat_env import SkatError

INSTALL_SECONDS = 600


def why_missing():
    """What is missing and how to install it, or None."""
    try:
        find_programs()
    except SkatError as error:
        return str(error)
    return None


def _install():
    environment = os.environ | {"DEBIAN_FRONTEND": "noninteractive"}
    try:
        for words in (["update", "-qq"], ["install", "-y", "-qq", "--no-install-recommends", *PACKAGES]):
            print("Installing XSkat: apt-get", *words, flush=True)
            subprocess.run(["apt-get", *words], check=True, timeout=INSTALL_SECONDS, env=environment)
    except (OSError, subprocess.SubprocessError) as error:
        print(f"That failed: {error}")


def main():
    if why_missing() and shutil.which("apt-get") and os.geteuid() == 0:
        _install()
    if reason := why_missing():
        print(f"The XSkat tests will be SKIPPED: {reason}")


if __name__ == "__main__":
    main()
