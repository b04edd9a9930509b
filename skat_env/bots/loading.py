"""`load_bot`: from a name, a file, a run folder or a factory to a bot."""

import inspect
import os
import re
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeAlias

from skat_env.bots.base import Bot, ForeignBot
from skat_env.bots.factories import import_factory, users_code
from skat_env.bots.specs import RUN_POLICY, Kind, parse_spec
from skat_env.errors import SkatError
from skat_env.game.seeds import Seed, seed_sequence

BotSpec: TypeAlias = str | os.PathLike[str] | Bot

_RUN_FILES = (RUN_POLICY, "checkpoint.pt", "config.toml", "policies/*.onnx", "tensorboard/events.*")
_SHORT_NUMBER = re.compile(r"\s*[0-9]{1,18}")


# Each bot is imported when it is asked for, so that nobody waits for another bot's libraries.
def _random(seed: Seed) -> Bot:
    from skat_env.bots.uniform import RandomBot

    return RandomBot(seed)


def _heuristic(seed: Seed) -> Bot:
    from skat_env.bots.heuristic import HeuristicBot

    return HeuristicBot()


def _pimc(seed: Seed, worlds: str | None = None) -> Bot:
    from skat_env.bots.pimc import PimcBot

    return PimcBot(seed, *_worlds_argument(worlds))


def _search(policy: str, seed: Seed, worlds: str | None) -> Bot:
    from skat_env.bots.searching import SearchBot

    return SearchBot(load_bot(policy, seed), seed, *_worlds_argument(worlds))


def _worlds_argument(text: str | None) -> list[Any]:
    """Text that is no number is left for the bot to refuse."""
    return [] if text is None else [int(text) if _SHORT_NUMBER.fullmatch(text) else text]


def _oracle(seed: Seed) -> Bot:
    from skat_env.bots.oracle import OracleBot

    return OracleBot()


_BASELINES: dict[str, Callable[..., Bot]] = {
    "random": _random,
    "heuristic": _heuristic,
    "pimc": _pimc,
    "oracle": _oracle,
}


def load_bot(spec: BotSpec, seed: Seed = None, *, sample: bool = False) -> Bot:
    """Load a bot by name, from a policy file or a run folder, or from `module:factory`.

    `+search` after a policy puts a search on top of it.
    A policy plays its best action unless `sample` is set, which no other spec takes. A bot passes through as
    it is, and any other object with an `act(view)` method is wrapped.
    """
    seed_sequence(seed)
    if sample and not is_policy_spec(spec):
        raise SkatError(f"sample has no effect on {spec!r}: it is for a policy's name, file or run folder")
    if not isinstance(spec, str | os.PathLike):
        return _as_bot(spec, f"{spec!r} is no bot")
    parsed = parse_spec(spec)
    if parsed.path is not None:
        return _load_policy(parsed.path, seed, sample)
    if parsed.kind is Kind.FACTORY:
        return _call_factory(parsed.text, seed)
    if parsed.kind is Kind.SEARCH:
        return _search(parsed.policy, seed, parsed.worlds)
    name, *arguments = parsed.text.split(":", 1)
    return _BASELINES[name](seed, *arguments)


def is_policy_spec(spec: BotSpec) -> bool:
    return isinstance(spec, str | os.PathLike) and parse_spec(spec).path is not None


def source_files(spec: BotSpec) -> list[Path]:
    """What a bot is made from, and no output may replace: its policy, its run's files or its module."""
    if not isinstance(spec, str | os.PathLike):
        return []
    parsed = parse_spec(spec)
    if parsed.kind is Kind.SEARCH:
        return source_files(parsed.policy)
    if parsed.kind is Kind.FACTORY:
        with users_code(f"cannot load the bot {spec!r}"):
            modules = inspect.getmodule(import_factory(parsed.text)), sys.modules[parsed.text.split(":")[0]]
        return [Path(file) for module in modules if (file := getattr(module, "__file__", None))]
    if parsed.path is not None and parsed.kind is Kind.FOLDER:
        return [file for pattern in _RUN_FILES for file in parsed.path.glob(pattern)]
    return [] if parsed.path is None else [parsed.path]


def _load_policy(path: Path, seed: Seed, sample: bool) -> Bot:
    from skat_env.bots.policy import PolicyBot

    if path.is_dir():
        if not (path / RUN_POLICY).is_file():
            raise SkatError(
                f"{path} holds no {RUN_POLICY}; name a run folder that has a checkpoint, or a file"
            )
        path /= RUN_POLICY
    return PolicyBot(path, seed, sample=sample)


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
