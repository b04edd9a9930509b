"""Settings as people give them: TOML files that build on each other, and `KEY=VALUE` texts."""

import os
import tomllib
from collections import ChainMap
from collections.abc import Iterable, Mapping
from importlib import resources
from pathlib import Path
from typing import Any, NamedTuple

from skat_env.errors import SkatError, suggestion
from skat_env.files import read_text, user_path
from skat_env.game.rulesets import DEFAULT_RULESET, find_ruleset
from skat_training.config.defaults import CONFIG_VERSION, RULESET_DEFAULTS, overridden
from skat_training.config.settings import (
    BOT_KEYS,
    REWARD_KEYS,
    Config,
    check_same_ruleset,
    is_stored,
    parse_config,
    typed_keys,
    with_changes,
)

MAX_CONFIG_BYTES = 2**16
_SHIPPED = Path(str(resources.files("skat_training.configs")))
_RECIPES = _SHIPPED / "recipes"
_SWITCHES = {"ruleset", "mode", "league_share", "snapshots", "starts", "start_at", "train_phases", "critic"}


class Layer(NamedTuple):
    """What one file says, or one `Config`."""

    values: dict[str, Any]
    version: int = CONFIG_VERSION
    path: Path | None = None

    @property
    def is_shipped(self) -> bool:
        return self.path is not None and self.path.resolve().is_relative_to(_SHIPPED.resolve())

    @property
    def is_for_one_ruleset(self) -> bool:
        """Whether it has a ruleset's reward weights, or its name, without the user having written them."""
        if self.path is None:
            return bool(self.values.keys() & REWARD_KEYS)
        return (
            is_stored(self.values)
            or self.path.parent == _RECIPES
            or (self.is_shipped and "ruleset" in self.values)
        )

    def under(self, ruleset: str) -> dict[str, Any]:
        """A table that is named after a ruleset counts only under that ruleset."""
        common = {key: value for key, value in self.values.items() if key not in RULESET_DEFAULTS}
        return common | {key.lower(): value for key, value in self.values.get(ruleset, {}).items()}


class Given(NamedTuple):
    """A config and then its bases, before any check of the values."""

    layers: list[Layer]

    @property
    def files(self) -> list[Path]:
        return [layer.path for layer in self.layers if layer.path]

    def named_ruleset(self, changes: Mapping[str, Any]) -> str | None:
        said = (changes, *(layer.values for layer in self.layers))
        return next((find_ruleset(each["ruleset"]).name for each in said if "ruleset" in each), None)

    def chosen(self, ruleset: str, changes: Mapping[str, Any]) -> dict[str, Any]:
        """The settings that come from the user, and not from a shipped config."""
        values = _merged((layer for layer in self.layers if not layer.is_shipped), ruleset)
        return with_changes(values, changes)

    def values(self, ruleset: str, changes: Mapping[str, Any]) -> dict[str, Any]:
        """All layers and the changes, merged. They take the defaults of the last base's format."""
        values = with_changes(_merged(self.layers, ruleset) | {"version": self.layers[-1].version}, changes)
        if self.layers[0].version == 1 and not changes.keys() & {"iterations", "schedule"}:
            return values  # In format 1, a base's clock limits the file's own length too.
        return overridden(values, self.chosen(ruleset, changes))

    def config(self, changes: Mapping[str, Any]) -> Config:
        origin = " on top of ".join(map(str, self.files)) or "the config"
        ruleset, top = self.named_ruleset(changes) or DEFAULT_RULESET.name, self.layers[0]
        for depth, layer in enumerate(self.layers):
            if layer.is_for_one_ruleset and (top.version != 1 or "ruleset" in changes):
                own = Given(self.layers[depth:]).named_ruleset({}) or DEFAULT_RULESET
                check_same_ruleset(str(layer.path or "the config"), own, ruleset)
        typed, before = typed_keys(changes), Config().model_dump() | _merged(self.layers, ruleset)
        # A flag may switch off what a file has set up.
        switches = changes.keys() & _SWITCHES
        if top.path and not top.is_shipped and all(changes[key] == before[key] for key in switches):
            typed |= typed_keys(top.under(ruleset) | {"version": top.version})
        return parse_config(
            self.values(ruleset, changes), f"{origin} with --set" if changes else origin, typed
        )


def shipped_configs() -> dict[str, Path]:
    return {file.stem: file for folder in (_SHIPPED, _RECIPES) for file in sorted(folder.glob("*.toml"))}


def load_config(source: str | Path, changes: Mapping[str, Any] | None = None) -> Config:
    """Read a TOML file or a shipped config, and apply `changes` to it."""
    return read_given(source).config(changes or {})


def read_given(source: Config | str | Path | None, version: int = CONFIG_VERSION) -> Given:
    """`None` is the defaults. `version` is the format of a file that names none."""
    if source is None or isinstance(source, Config):
        return Given([Layer(source.model_dump(exclude_unset=True) if source else {})])
    layers = [_read_layer(_find(str(source), Path(), version), version)]
    while (base := layers[-1].values.pop("base", None)) is not None:
        _, version, path = layers[-1]
        assert path
        try:
            if not isinstance(base, str):
                raise SkatError("it should be the name of one config")
            found = _find(base, path.parent, version)
            if any(map(found.samefile, Given(layers).files)):
                raise SkatError(f"the bases form a cycle, back to {found}")
        except SkatError as error:
            raise SkatError(f"{path}: base = {base!r}: {error}") from None
        layers.append(_read_layer(found, version))
    return Given(layers)


def _merged(layers: Iterable[Layer], ruleset: str) -> dict[str, Any]:
    return dict(ChainMap(*(layer.under(ruleset) for layer in layers)))


def _read_layer(path: Path, version: int) -> Layer:
    if not (values := read_toml(path)) and version == CONFIG_VERSION:
        raise SkatError(f"{path} has no settings")
    if (version := values.pop("version", version)) not in (1, CONFIG_VERSION):
        raise SkatError(
            f"{path}: version = {version!r}: this skat-env reads the formats 1 and {CONFIG_VERSION}"
        )
    for name in values.keys() & RULESET_DEFAULTS:
        if not isinstance(values[name], dict):
            raise SkatError(f'{path}: {name} should be a table; to choose it, write ruleset = "{name}"')
        for key in values[name]:
            if key.lower() not in Config.model_fields.keys() - {"version", "ruleset"}:
                raise SkatError(f"{path}: [{name}] cannot hold {key!r}{suggestion(key, Config.model_fields)}")
    return Layer(values, version, path)


def _find(source: str, folder: Path, version: int) -> Path:
    path = folder / user_path(source)
    if os.path.isfile(path):  # noqa: PTH113 - Path.is_file raises for an overlong name.
        return path
    shipped, name = shipped_configs(), source.strip().lower()
    if version == 1:
        shipped |= {file.stem: file for file in (_SHIPPED / "v1").glob("*.toml")}
        name = name.removesuffix(".toml")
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
        values = tomllib.loads(read_text(path))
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
        if key.lower() in (*BOT_KEYS, "league_roles", "train_phases") and isinstance(value, str):
            # A shell takes the quotes out of ["a", "b"].
            value = [item.strip() for item in value.removeprefix("[").removesuffix("]").split(",")]
        setting, dot, entry = key.partition(".")
        changes[setting.lower() + dot + entry] = value
    return changes
