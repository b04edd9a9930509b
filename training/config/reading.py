"""Settings as people give them: TOML files that build on each other, and `KEY=VALUE` texts."""

import json
import os
import tomllib
from collections.abc import Iterable, Mapping
from importlib import resources
from pathlib import Path
from typing import Any, NamedTuple

from skat_env.errors import SkatError, suggestion
from skat_env.files import user_path
from skat_training.config.settings import Config, parse_config, with_changes

MAX_CONFIG_BYTES = 2**16


class Given(NamedTuple):
    """What a config file and its bases say, before any check of the values."""

    values: dict[str, Any]
    files: list[Path]
    """The file, then its base, and so on."""

    def config(self, changes: Mapping[str, Any] | None = None) -> Config:
        origin = " on top of ".join(map(str, self.files)) or "the config"
        values = with_changes(self.values, changes or {})
        return parse_config(values, f"{origin} with --set" if changes else origin)


def shipped_configs() -> dict[str, Path]:
    files = (Path(str(file)) for file in resources.files("skat_training.configs").iterdir())
    return {file.stem: file for file in sorted(files) if file.suffix == ".toml"}


def load_config(source: str | Path, changes: Mapping[str, Any] | None = None) -> Config:
    """Read a TOML file or a shipped config, and apply `changes` to it."""
    return read_given(source).config(changes)


def read_given(source: Config | str | Path) -> Given:
    if isinstance(source, Config):
        return Given(source.model_dump(), [])
    files = [_find(str(source), Path())]
    values = read_toml(files[0])
    while (base := values.pop("base", None)) is not None:
        try:
            if not isinstance(base, str):
                raise SkatError("it should be the name of one config")
            path = _find(base, files[-1].parent)
            if any(map(path.samefile, files)):
                raise SkatError(f"the bases form a cycle, back to {path}")
        except SkatError as error:
            raise SkatError(f"{files[-1]}: base = {base!r}: {error}") from None
        files.append(path)
        values = read_toml(path) | values
    return Given(values, files)


def _find(source: str, folder: Path) -> Path:
    shipped, name = shipped_configs(), source.strip().lower().removesuffix(".toml")
    path = folder / user_path(source)
    if os.path.isfile(path):  # noqa: PTH113 - Path.is_file raises for an overlong name.
        return path
    if name not in shipped:
        raise SkatError(
            f"there is no config {str(path)!r}{suggestion(name, shipped)}; "
            f"name a TOML file or one of {', '.join(shipped)}"
        )
    return shipped[name]


def read_toml(path: Path) -> dict[str, Any]:
    """One file's keys, in lower case, and their values."""
    if path.stat().st_size > MAX_CONFIG_BYTES:
        raise SkatError(f"{path} is no config: it is larger than {MAX_CONFIG_BYTES >> 10} KB")
    try:
        values = tomllib.loads(path.read_text(json.detect_encoding(path.read_bytes()), "replace"))
    except (tomllib.TOMLDecodeError, RecursionError) as error:
        raise SkatError(f"{path} is not valid TOML: {error}") from None
    if "\ufffd" in str(values):  # In a comment, such bytes do no harm.
        raise SkatError(f"{path} has a setting that is not UTF-8 text; save it as UTF-8")
    lowered = {key.lower(): value for key, value in values.items()}
    if len(lowered) < len(values):
        raise SkatError(f"{path} gives one key twice, in different letter case")
    return lowered


def parse_changes(assignments: Iterable[str]) -> dict[str, Any]:
    """Read `KEY=VALUE` texts. A value is TOML, or else plain text."""
    changes = {}
    for assignment in assignments:
        key, equals, text = (part.strip() for part in assignment.partition("="))
        if not equals:
            raise SkatError(f"--set takes KEY=VALUE, as in seed=1, not {assignment!r}")
        try:
            value = tomllib.loads(f"value = {text}")["value"]
        except tomllib.TOMLDecodeError:
            value = {"true": True, "false": False}.get(text.lower(), text)
        if key.lower() in ("league_bots", "league_roles") and isinstance(value, str):
            # A shell takes the quotes out of ["a", "b"].
            value = [item.strip() for item in value.removeprefix("[").removesuffix("]").split(",")]
        setting, dot, entry = key.partition(".")
        changes[setting.lower() + dot + entry] = value
    return changes
