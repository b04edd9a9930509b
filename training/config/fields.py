"""The types of a config's values."""

import os
import tomllib
from typing import Annotated, Any, Literal

import numpy as np
import tomli_w
from pydantic import (
    BeforeValidator,
    Field,
    JsonValue,
)

from skat_env.game.rulesets import Ruleset

Count = Annotated[int, Field(ge=1, le=10**8)]
Share = Annotated[float, Field(ge=0, le=1)]
Amount = Annotated[float, Field(ge=0, le=10**6)]
Positive = Annotated[float, Field(gt=0, le=1e35)]
Layers = Annotated[list[Annotated[int, Field(ge=1, le=4096)]], Field(min_length=1, max_length=16)]
Role = Literal["declarer", "defenders", "partner"]
Phase = Literal["auction", "declaration", "declarer", "defender"]
SHARED_TRUNK = "actor"


def factory_name(factory: Any) -> str:
    """In Python, a class or a function stands for its name."""
    if callable(factory):
        return f"{factory.__module__}:{getattr(factory, '__qualname__', '<unnamed>')}"
    return str(factory).strip()


def _checked_factory(factory: Any) -> str:
    name = factory_name(factory)
    if callable(factory) and "<" in name:
        raise ValueError("a run finds its factory by name, so define it at the top level of a module")
    if not all(part.isidentifier() for part in _name_parts(name)):
        raise ValueError('it should be module:factory, such as "my_nets:Actor" for the file my_nets.py')
    return name


def _factory_or(word: str) -> BeforeValidator:
    def checked(factory: Any) -> str:
        return word if factory_name(factory).lower() == word else _checked_factory(factory)

    return BeforeValidator(checked)


def _name_parts(spec: str) -> list[str]:
    module, _, factory = spec.strip().partition(":")
    return [*module.split("."), *factory.split(".")]


def _as_stored(arguments: Any) -> Any:
    """A factory gets the same values at the start as after a resume."""
    try:
        return tomllib.loads(tomli_w.dumps({"arguments": arguments}))["arguments"]
    except TypeError:
        raise ValueError("it may hold only texts, numbers, booleans, lists and tables") from None


Factory = Annotated[str, BeforeValidator(_checked_factory)]
CriticFactory = Annotated[str, _factory_or(SHARED_TRUNK)]
OptionalFactory = Annotated[str, _factory_or("")]
Arguments = Annotated[dict[str, JsonValue], BeforeValidator(_as_stored)]


def as_toml_value(value: Any) -> Any:
    """Python's own objects, as TOML would give them."""
    if isinstance(value, list | tuple | np.ndarray):
        return [as_toml_value(item) for item in value]
    if isinstance(value, np.generic):
        return value.item()
    if isinstance(value, Ruleset):
        return value.name
    return os.fspath(value) if isinstance(value, os.PathLike) else value
