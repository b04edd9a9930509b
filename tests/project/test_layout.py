"""The layout that docs/architecture.md describes, and the names that docs/api.md lists."""

import importlib
import inspect
import operator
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


def api_entries():
    """Each name, its object and any parameters shown. The item or its heading names the package."""
    page = (ROOT / "docs/api.md").read_text("utf-8")
    for section in page.split("\n## ")[1:]:
        heading, *items = section.split("\n- ")
        for item in items:
            package = re.match(r"`(skat_[\w.]+)`", item) or re.match(r"`(.*)`", heading)
            # A description may quote other words, but an item's subject and listed names must exist.
            is_list = item.startswith(("`skat_", "Also:", "Types:", "Results:"))
            for name, parameters in re.findall(r"`(?!skat_)([A-Za-z][\w.]*)(\(.*?\))?`", item):
                found = attribute(package[1], name)
                assert found is not None or not (is_list or item.startswith(f"`{name}")), name
                if found is not None:
                    yield name, found, parameters


def attribute(package, name):
    try:
        return operator.attrgetter(name)(importlib.import_module(package))
    except AttributeError:
        return None


def written_signature(function):
    signature = inspect.signature(function)
    bare = [each.replace(annotation=each.empty) for each in signature.parameters.values()]
    text = str(inspect.Signature(bare))
    return re.sub(r"<class 'numpy\.(\w+)'>", r"\1", text).replace("'", '"')


@pytest.mark.parametrize("name", PACKAGES)
def test_the_api_page_lists_what_a_package_offers(name):
    package = importlib.import_module(name)
    listed = {(entry, id(found)) for entry, found, _ in api_entries()}
    offered = getattr(package, "__all__", ())
    assert [each for each in offered if (each, id(getattr(package, each))) not in listed] == []


def test_the_api_page_gives_the_codes_signatures():
    signed = [entry for entry in api_entries() if entry[2]]
    assert signed
    for name, found, parameters in signed:
        assert written_signature(found).startswith(parameters.removesuffix("...)")), name


def test_nothing_above_the_engine_knows_a_rounds_length_or_the_points_that_win():
    allowed = [ROOT / "skat_env" / name for name in ("engine", "game/rulesets.py")]
    files = [path for folder in ("skat_env", "training") for path in (ROOT / folder).rglob("*.py")]
    knowledge = re.compile(r"ACTIONS_PER_ROUND|POINTS_TO_WIN|HALF_THE_POINTS")
    above = [path for path in files if not any(map(path.is_relative_to, allowed))]
    assert [path.name for path in above if knowledge.search(path.read_text("utf-8"))] == []
