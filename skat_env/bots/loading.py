"""From a spec to a bot: a name, a policy file, a run, `module:factory`, `POLICY+search`, a program or a URL.

Each bot is imported only when it is asked for, so that nobody waits for another bot's libraries and kernels.
"""

import inspect
import os
import pkgutil
import re
import sys
from enum import Enum, auto
from numbers import Real
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple, TypeAlias

from skat_env.bots.base import Bot, ForeignBot
from skat_env.bots.sources import (
    FACTORY_SPEC,
    RUN_POLICY,
    import_factory,
    policy_file,
    shipped_policies,
    shipped_policy,
    users_code,
)
from skat_env.errors import SkatError, suggestion
from skat_env.files import user_path
from skat_env.game.seeds import Seed, seed_sequence

if TYPE_CHECKING:
    from skat_env.bots.external.endpoint import Endpoint
    from skat_env.bots.external.program import Program

BotSpec: TypeAlias = str | os.PathLike[str] | Bot

DEFAULT_MOVE_TIMEOUT, _MAX_MOVE_TIMEOUT = 30.0, 86_400
_RUN_FILES = (RUN_POLICY, "checkpoint.pt", "config.toml", "policies/*.onnx", "tensorboard/events.*")
_BASELINES = {
    "random": "random",
    "heuristic": "heuristic",
    "pimc": "pimc[:worlds]",
    "oracle": "oracle (it cheats)",
}
"""By name: how an error message lists each."""
_EXTERNAL = re.compile(r"\s*(cmd|https?):", re.IGNORECASE)
_SEARCH = re.compile(r"(?P<policy>.+)\+search(?::(?P<worlds>[^/+]*?))?\s*", re.IGNORECASE)
_SHORT_NUMBER = re.compile(r"\s*[0-9]{1,18}")


class Kind(Enum):
    BASELINE = auto()
    SHIPPED_POLICY = auto()
    FILE = auto()
    FOLDER = auto()
    FACTORY = auto()
    SEARCH = auto()
    EXTERNAL = auto()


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
        if self.kind is Kind.EXTERNAL:
            return _channel(self.text).label
        if self.path is None or self.is_named:
            return self.text
        return self.path.resolve().name if self.kind is Kind.FOLDER else self.path.stem


def parse_spec(spec: str | os.PathLike[str]) -> ParsedSpec:
    """Programs, URLs and names are tried first, then paths, `+search` and factories. Nothing is loaded."""
    if is_external(spec):
        return ParsedSpec(Kind.EXTERNAL, str(spec).strip())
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
    if isinstance(spec, str) and FACTORY_SPEC.fullmatch(spec):
        return ParsedSpec(Kind.FACTORY, text)
    if path.suffix or len(path.parts) > 1:
        raise SkatError(f"there is no policy file or run folder at {path}")
    listed = ", ".join(_BASELINES.get(name, name) for name in bot_names())
    raise SkatError(
        f"unknown bot {text!r}{suggestion(text, bot_names())}; "
        f"use {listed}, a policy file, a run folder, module:factory, POLICY+search, cmd:COMMAND or a URL"
    )


def is_external(spec: object) -> bool:
    """Whether it names a program or a URL. A path object never does, so no file's name can start one."""
    return isinstance(spec, str) and _EXTERNAL.match(spec) is not None


def spec_name(spec: BotSpec) -> str:
    """What results and messages call a bot: its spec without a URL's secrets, or else its class."""
    if is_external(spec):
        return _channel(str(spec)).name
    if isinstance(spec, str | os.PathLike):
        return os.fspath(spec)
    return getattr(spec, "spec_name", None) or type(spec).__name__


def _channel(spec: str) -> "Program | Endpoint":
    from skat_env.bots.external.endpoint import Endpoint
    from skat_env.bots.external.program import Program

    spec = spec.strip()
    return Program(spec) if spec.lower().startswith("cmd:") else Endpoint(spec)


def spells_out_secrets(spec: str) -> bool:
    """Whether it is a URL with a password or a token, which no file may keep."""
    return is_external(spec) and getattr(_channel(spec), "spells_out_secrets", False)


def refuse_hidden_run(spec: str | os.PathLike[str]) -> None:
    """Refuse a name that is also a run in the working folder, so that nobody evaluates the wrong one."""
    if (parsed := parse_spec(spec)).kind is Kind.SEARCH:
        refuse_hidden_run(parsed.policy)
    elif parsed.is_named and any(
        any(Path(spec).glob(pattern)) for pattern in (RUN_POLICY, f"seed-*/{RUN_POLICY}")
    ):
        raise SkatError(
            f"{spec} names both a bot of this package and a run in the working folder; "
            f"write ./{spec} for the run, or work in another folder for the bot"
        )


def bot_names() -> list[str]:
    """Every name that `load_bot` knows. `oracle` is among them, and it cheats."""
    return [*_BASELINES, *shipped_policies()]


def load_bot(
    spec: BotSpec, seed: Seed = None, *, sample: bool = False, move_timeout: float | None = None
) -> Bot:
    """Load a bot by name, from a policy file or a run folder, or from `module:factory`.

    `+search` after a policy puts a search on top of it. `cmd:COMMAND` runs a program and a URL asks a server;
    they get `move_timeout` seconds for each decision, by default 30.
    A policy plays its best action unless `sample` is set, which no other spec takes. A bot passes through as
    it is, and any other object with an `act(view)` method is wrapped.
    """
    seed_sequence(seed)
    seconds = _checked_timeout(move_timeout)
    if sample and not is_policy_spec(spec):
        raise SkatError(
            f"sample has no effect on {spec_name(spec)!r}: it is for a policy's name, file or run folder"
        )
    if not isinstance(spec, str | os.PathLike):
        return _as_bot(spec, f"{spec!r} is no bot")
    parsed = parse_spec(spec)
    if parsed.path is not None:
        return _load_policy(parsed.path, seed, sample)
    if parsed.kind is Kind.EXTERNAL:
        from skat_env.bots.external.bot import ExternalBot

        return ExternalBot(_channel(parsed.text), seconds)
    if parsed.kind is Kind.FACTORY:
        return _call_factory(parsed.text, seed)
    if parsed.kind is Kind.SEARCH:
        from skat_env.bots.searching.policy_search import SearchBot

        return SearchBot(load_bot(parsed.policy, seed), seed, *_worlds_argument(parsed.worlds))
    return _load_baseline(seed, *parsed.text.split(":", 1))


def _checked_timeout(seconds: Any) -> float:
    if seconds is None:
        return DEFAULT_MOVE_TIMEOUT
    if (
        isinstance(seconds, bool)
        or not isinstance(seconds, Real)
        or not 0 < float(seconds) <= _MAX_MOVE_TIMEOUT
    ):
        raise SkatError(
            f"the move timeout must be above 0 and at most {_MAX_MOVE_TIMEOUT:,} seconds, not {seconds!r}"
        )
    return float(seconds)


def _load_baseline(seed: Seed, name: str, worlds: str | None = None) -> Bot:
    if name == "random":
        from skat_env.bots.uniform import RandomBot

        return RandomBot(seed)
    if name == "heuristic":
        from skat_env.bots.heuristic import HeuristicBot

        return HeuristicBot()
    if name == "pimc":
        from skat_env.bots.searching.pimc import PimcBot

        return PimcBot(seed, *_worlds_argument(worlds))
    from skat_env.bots.oracle import OracleBot

    return OracleBot()


def _worlds_argument(text: str | None) -> list[Any]:
    """Text that is no number is left for the bot to refuse."""
    return [] if text is None else [int(text) if _SHORT_NUMBER.fullmatch(text) else text]


def _load_policy(path: Path, seed: Seed, sample: bool) -> Bot:
    from skat_env.bots.policy import PolicyBot

    return PolicyBot(policy_file(path), seed, sample=sample)


def _call_factory(spec: str, seed: Seed) -> Bot:
    with users_code(f"cannot load the bot {spec!r}"):
        factory = import_factory(spec)
        takes_seed = "seed" in inspect.signature(factory).parameters
        made = factory(seed=_plain_seed(seed)) if takes_seed else factory()
    return _as_bot(made, f"{spec} returned {made!r}, which is no bot")


def _plain_seed(seed: Seed) -> int | None:
    return seed if seed is None or isinstance(seed, int) else int(seed_sequence(seed).generate_state(1)[0])


def _as_bot(player: Any, complaint: str) -> Bot:
    if isinstance(player, Bot):
        return player
    if isinstance(player, type) or not callable(getattr(player, "act", None)):
        raise SkatError(f"{complaint}: a bot is an object with an act(view) method")
    return ForeignBot(player)


def is_policy_spec(spec: BotSpec) -> bool:
    return isinstance(spec, str | os.PathLike) and parse_spec(spec).path is not None


def source_files(spec: BotSpec) -> list[Path]:
    """What a bot is made from, and no output may replace: its policy, run's files, module or program."""
    if not isinstance(spec, str | os.PathLike):
        return []
    parsed = parse_spec(spec)
    if parsed.kind is Kind.SEARCH:
        return source_files(parsed.policy)
    if parsed.kind is Kind.FACTORY:
        with users_code(f"cannot load the bot {spec!r}"):
            modules = inspect.getmodule(import_factory(parsed.text)), sys.modules[parsed.text.split(":")[0]]
        return [Path(file) for module in modules if (file := getattr(module, "__file__", None))]
    if parsed.kind is Kind.EXTERNAL:
        return [Path(word) for word in getattr(_channel(parsed.text), "words", ()) if os.path.isfile(word)]  # noqa: PTH113
    if parsed.path is not None and parsed.kind is Kind.FOLDER:
        return [file for pattern in _RUN_FILES for file in parsed.path.glob(pattern)]
    return [] if parsed.path is None else [parsed.path]


def reseeded(bot: Bot, spec: BotSpec | None, seed: int) -> Bot:
    """Call the bot's own `seed` method or, failing that, have the factory in `spec` make the bot again."""
    player = unwrapped(bot)
    if callable(getattr(player, "seed", None)) and getattr(type(player), "seed", None) is not Bot.seed:
        try:
            player.seed(seed)
        except (Exception, SystemExit) as error:
            raise SkatError(
                f"cannot seed the bot: {type(player).__name__}.seed({seed}) raised "
                f"{type(error).__name__}: {error}"
            ) from error
    elif spec and (factory := factory_of(spec)) and "seed" in inspect.signature(factory).parameters:
        return load_bot(spec, seed)
    return bot


def unwrapped(bot: Bot) -> Any:
    """The bot as its author made it."""
    return bot.player if isinstance(bot, ForeignBot) else bot


def factory_of(spec: BotSpec | None) -> Any:
    """What `module:factory` names, once `load_bot` has imported it. For any other bot, `None`."""
    # A policy's file may be gone by now, so only a text that could be a factory is parsed again.
    is_factory = isinstance(spec, str) and ":" in spec and parse_spec(spec).kind is Kind.FACTORY
    return pkgutil.resolve_name(str(spec)) if is_factory else None
