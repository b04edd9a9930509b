"""A skip is a failure in CI, and for a user it says why."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

TESTS = {
    "test_library.py": "import pytest\npytest.importorskip('no_such_library')\n",
    "test_browser.py": "import pytest\ndef test_page(): pytest.skip('no Chromium was found')\n",
    "test_data.py": "def test_games(outside_data): pass\n",
}


@pytest.mark.parametrize(
    ("no_skips", "has_shared", "summary"),
    [
        ("", True, "3 skipped"),
        ("1", False, "1 failed, 1 skipped, 1 error"),
        ("1", True, "1 failed, 2 errors"),
    ],
)
def test_what_is_missing_fails_only_in_ci(tmp_path, no_skips, has_shared, summary):
    folder = tmp_path / "checkout" / "tests"
    folder.mkdir(parents=True)
    shutil.copy(Path(__file__).parents[1] / "conftest.py", folder)
    for name, text in TESTS.items():
        (folder / name).write_text(text)
    if has_shared:
        (tmp_path / "shared").mkdir()
    command = [sys.executable, "-m", "pytest", "-ra", "--continue-on-collection-errors"]
    environment = os.environ | {"SKAT_NO_SKIPS": no_skips, "PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1"}
    printed = subprocess.run(command, cwd=folder, env=environment, capture_output=True, text=True).stdout
    assert summary in printed
    assert all(cause in printed for cause in ("no_such_library", "no Chromium", "outside data"))
