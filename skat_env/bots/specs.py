"""What a bot spec means: a name, a policy file, a run folder, `module:factory`, or search on one."""

import os
import re
from enum import Enum, auto
from importlib import resources
from pathlib import Path
from typing import NamedTuple

from skat_env.errors import SkatError, suggestion
from skat_env.files import user_path

RUN_POLICY = "policy.onnx"
_BASELINES = {
    "random": "random",
    "heuristic": "heuristic",
    "pimc": "pimc[:worlds]",
    "oracle": "oracle (it cheats)",
}
_FACTORY = re.compile(r"[A-Za-z_][\w.]*:[A-Za-z_][\w.]*")
_SEARCH = re.compile(r"(?P<policy>.+)\+search(?::(?P<worlds>[^/+]*?))?\s*", re.IGNORECASE)
_OTHER_NAMES = {"ppo-v1": "ppo", "ppo-match-v1": "ppo-match"}


class Kind(Enum):
    BASELINE = auto()
    SHIPPED_POLICY = auto()
    FILE = auto()
    FOLDER = auto()
    FACTORY = auto()
    SEARCH = auto()


class ParsedSpec(NamedTuple):
    kind: Kind
    text: str
    """The spec as it was given, but a name in its plain form: `pimc:8` for ` PIMC:8`."""
    path: Path | None = None
    """Where a shipped policy, a file or a folder is."""
    policy: str = ""
    """The spec before `+search`."""
    worlds: str | None = None
    """What stands after `+search:`."""

    @property
    def is_named(self) -> bool:
        """Whether the bot comes with the package."""
        return self.kind in (Kind.BASELINE, Kind.SHIPPED_POLICY)

    @property
    def label(self) -> str:
        """A name to show, which never gives away a folder."""
        if self.kind is Kind.SEARCH:
            return parse_spec(self.policy).label + self.text.removeprefix(self.policy).lower().strip()
        if self.path is None or self.is_named:
            return self.text
        return self.path.resolve().name if self.kind is Kind.FOLDER else self.path.stem


def parse_spec(spec: str | os.PathLike[str]) -> ParsedSpec:
    """A name wins over a path, and a path that exists over all else. Nothing is loaded."""
    text, path = os.fspath(spec), user_path(spec)
    if isinstance(spec, str):
        name = spec.strip().lower()
        if name in _BASELINES or name.startswith("pimc:"):
            return ParsedSpec(Kind.BASELINE, name)
        if shipped := shipped_policy(name):
            return ParsedSpec(Kind.SHIPPED_POLICY, name, shipped)
    if text.strip() and os.path.exists(path):  # noqa: PTH110 - Path.exists raises for an overlong name.
        return ParsedSpec(Kind.FOLDER if path.is_dir() else Kind.FILE, text, path)
    if (search := _SEARCH.fullmatch(text)) and not _SEARCH.fullmatch(search["policy"]):
        return ParsedSpec(Kind.SEARCH, text, None, search["policy"], search["worlds"])
    if isinstance(spec, str) and _FACTORY.fullmatch(spec):
        return ParsedSpec(Kind.FACTORY, text)
    if path.suffix or len(path.parts) > 1:
        raise SkatError(f"there is no policy file or run folder at {path}")
    listed = ", ".join(_BASELINES.get(name, name) for name in bot_names())
    raise SkatError(
        f"unknown bot {text!r}{suggestion(text, bot_names())}; "
        f"use {listed}, a policy file, a run folder, module:factory or POLICY+search"
    )


def refuse_hidden_run(spec: str | os.PathLike[str]) -> None:
    """A result for the package's bot must not pass for that of a run with the same name."""
    if (parsed := parse_spec(spec)).kind is Kind.SEARCH:
        refuse_hidden_run(parsed.policy)
    elif parsed.is_named and any(
        any(Path(spec).glob(pattern)) for pattern in (RUN_POLICY, f"seed-*/{RUN_POLICY}")
    ):
        raise SkatError(
            f"{spec} names both a bot of this package and a run in the working folder; "
            f"write ./{spec} for the run, or work in another folder for the bot"
        )


def shipped_policies() -> dict[str, Path]:
    """The trained policies that come with the package, by name."""
    files = (Path(str(file)) for file in resources.files("skat_checkpoints").iterdir())
    return {file.stem: file for file in sorted(files) if file.suffix == ".onnx"}


def shipped_policy(name: str) -> Path | None:
    """By any of its names."""
    name = name.strip().lower()
    return shipped_policies().get(_OTHER_NAMES.get(name, name))


def bot_names() -> list[str]:
    """Every name that `load_bot` knows. `oracle` is among them, and it cheats."""
    return [*_BASELINES, *shipped_policies()]
