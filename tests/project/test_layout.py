"""The layout that docs/architecture.md describes, and the names that docs/api.md lists."""

import importlib
import re
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]
PACKAGES = [
    ".".join(path.parent.relative_to(ROOT).parts).replace("training", "skat_training")
    for folder in ("skat_env", "training")
    for path in sorted((ROOT / folder).rglob("__init__.py"))
]


def test_each_package_has_its_folder_of_tests():
    packages = {path.parent.name for path in ROOT.glob("skat_env/*/__init__.py")}
    assert packages <= {path.parent.name for path in ROOT.glob("tests/*/test_*.py")}


@pytest.mark.parametrize("name", PACKAGES)
def test_the_api_page_lists_what_a_package_offers(name):
    package = importlib.import_module(name)
    rows = re.findall(
        rf"^\| `{re.escape(name)}` \|(.*)", (ROOT / "docs/api.md").read_text("utf-8"), re.MULTILINE
    )
    assert set(re.findall(r"`(\w+)`", " ".join(rows))) == set(package.__all__)
    assert all(hasattr(package, offered) for offered in package.__all__)


def test_nothing_above_the_engine_knows_a_rounds_length_or_the_points_that_win():
    allowed = [ROOT / "skat_env" / name for name in ("engine", "game/rulesets.py")]
    files = [path for folder in ("skat_env", "training") for path in (ROOT / folder).rglob("*.py")]
    knowledge = re.compile(r"ACTIONS_PER_ROUND|POINTS_TO_WIN|HALF_THE_POINTS")
    above = [path for path in files if not any(map(path.is_relative_to, allowed))]
    assert [path.name for path in above if knowledge.search(path.read_text("utf-8"))] == []
