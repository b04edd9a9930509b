"""Programs that follow the released docs still work."""

import inspect
import re
import subprocess
import sys
from pkgutil import resolve_name

import pytest
import typer.main
from stored import documented
from stored.releases import FIRST, SECOND, read_json

import skat_env
from skat_env.cli import app
from skat_env.search import Solver
from skat_env.web import create_app
from skat_training import load_config

NAMES = documented.API_PAGE | documented.OTHER_PAGES
INSTANCES = {
    "skat_env:BatchEnv": lambda: skat_env.BatchEnv(1),
    "skat_env.search:Solver": Solver,
}


def find(path):
    if ".sb3" in path:
        pytest.importorskip("stable_baselines3")
    return resolve_name(path)


@pytest.mark.parametrize("path", NAMES)
def test_a_module_offers_its_names(path):
    module = find(path)
    assert [name for name in NAMES[path].split() if not hasattr(module, name)] == []


@pytest.mark.parametrize("path", documented.PARAMETERS)
def test_a_function_takes_its_parameters(path):
    ordered, keywords = (part.split() for part in f"{documented.PARAMETERS[path]} *".split("*")[:2])
    signature = inspect.signature(find(path))
    assert list(signature.bind_partial(*ordered).arguments) == ordered
    signature.bind_partial(**dict.fromkeys(keywords))


@pytest.mark.parametrize("path", documented.MEMBERS)
def test_a_class_has_its_members(path):
    owner = INSTANCES[path]() if path in INSTANCES else find(path)
    fields = {name for base in getattr(owner, "__mro__", ()) for name in inspect.get_annotations(base)}
    assert set(documented.MEMBERS[path].split()) - fields - set(dir(owner)) == set()


@pytest.mark.parametrize("name", documented.FLAGS)
def test_a_command_has_its_flags(name):
    options = typer.main.get_command(app).commands[name].params
    assert set(documented.FLAGS[name].split()) <= {flag for option in options for flag in option.opts}


def test_the_server_has_its_routes_and_only_adds_fields():
    openapi = create_app(["random"], "random", warm_up=False).openapi()
    routes = {
        f"{method} {re.sub('{.*?}', 'ID', path).removeprefix('/api/v1')}"
        for path, methods in openapi["paths"].items()
        for method in methods
    }
    assert set(documented.ROUTES) <= routes
    schemas, stored = openapi["components"]["schemas"], read_json(FIRST / "interface.json")["objects"]
    for name, old in stored.items():
        assert set(old["fields"]) <= set(schemas[name]["properties"]), name
    for name in ("ActRequest", "View", "NewTable", "Step", "Move"):
        assert set(schemas[name].get("required", ())) <= set(stored[name]["required"]), name


@pytest.mark.parametrize("spec", documented.BOTS.split())
def test_a_bots_name_loads(spec):
    assert isinstance(skat_env.load_bot(spec), skat_env.Bot)


@pytest.mark.parametrize("name", documented.CONFIGS.split())
def test_a_configs_name_loads(name):
    assert (load_config(name).ruleset == "tournament") == ("tournament" in name)


@pytest.mark.parametrize("page", sorted((SECOND / "docs").iterdir()), ids=lambda page: page.name)
def test_the_code_on_a_released_page_runs(page, tmp_path):
    result = subprocess.run([sys.executable, page], cwd=tmp_path, capture_output=True, text=True, check=False)
    assert result.returncode == 0, result.stderr
