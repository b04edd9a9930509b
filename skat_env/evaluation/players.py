"""`Player`: a bot that can be named, reseeded for each batch, and sent to a worker process."""

import functools
import hashlib
import inspect
import os
import pickle
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any, Self, cast

import numpy as np

from skat_env.bots import Bot, BotSpec, load_bot
from skat_env.bots.base import check_ruleset
from skat_env.bots.policy import PolicyBot
from skat_env.bots.searching import SearchBot
from skat_env.bots.seeding import factory_of, reseeded, unwrapped
from skat_env.bots.specs import parse_spec
from skat_env.errors import SkatError, printable, whole_number
from skat_env.game.rulesets import Ruleset

# Small batches spread slow bots over the cores and keep the progress bar moving. Large ones spread Python's
# overhead over many tables.
_SEARCH_BATCH, _ONE_BY_ONE_BATCH, _VECTOR_BATCH, _MAX_BATCH = 1, 8, 1024, 65_536


def label(name: str, cheats: bool) -> str:
    """A bot's name for people to read."""
    return f"{name} (cheats)" if cheats else name


class Player:
    def __init__(self, spec: BotSpec, *, sample: bool = False, name: str | None = None) -> None:
        self.bot = load_bot(spec, 0, sample=sample)
        self.spec = os.fspath(spec) if isinstance(spec, str | os.PathLike) else None
        self.name = printable(name or self.spec or type(spec).__name__)
        self.cheats = self.bot.cheats
        self.policy = self.bot if isinstance(self.bot, PolicyBot) else None
        self.acts_one_by_one = type(self.bot).act_batch is Bot.act_batch
        self._factory = factory_of(self.spec)

    @property
    def label(self) -> str:
        return label(self.name, self.cheats)

    @property
    def deals_per_batch(self) -> int:
        """It follows from the kind of bot and never from a clock, because batches decide the bots' seeds."""
        if (wanted := getattr(unwrapped(self.bot), "deals_per_batch", None)) is not None:
            return whole_number(f"deals_per_batch of {self.name}", wanted, 1, _MAX_BATCH)
        if self.bot.searches:
            return _SEARCH_BATCH
        return _ONE_BY_ONE_BATCH if self.acts_one_by_one else _VECTOR_BATCH

    def identity(self) -> str | None:
        """Text that changes when the bot does, given this package. There is none for a bot object."""
        if self.spec is None:
            return None
        weights = _weights_identity(self.bot)
        if self._factory is None:
            return weights or parse_spec(self.spec).text
        homes = (self._factory, type(unwrapped(self.bot)))
        files = [Path(getattr(inspect.getmodule(home), "__file__", None) or "") for home in homes]
        return " ".join(
            [self.spec, weights, *(_digest(file.read_bytes()) for file in files if file.is_file())]
        )

    def restart(self, seed: np.random.SeedSequence) -> None:
        """Make the bot's next moves independent of what it has played so far."""
        self.bot = reseeded(self.bot, self.spec, int(seed.generate_state(1)[0]))

    def __reduce__(self) -> tuple[Any, ...]:
        """Another process loads the same player anew. A policy travels as its bytes."""
        is_copied = self.spec is None or (isinstance(self.bot, PolicyBot | SearchBot) and not self._factory)
        return functools.partial(type(self), name=self.name), (self.bot if is_copied else self.spec,)

    def pack(self) -> bytes:
        try:
            return pickle.dumps(self)
        except Exception as error:
            raise SkatError(
                f"the bot {self.name} cannot be sent to other processes ({error}); "
                "name it as module:factory, or use workers=1"
            ) from error

    @classmethod
    def unpack(cls, packed: bytes) -> Self:
        return cast(Self, pickle.loads(packed))


def pack_together(players: Sequence[Player]) -> bytes:
    """One pickle, so that what two players share here, such as a generator, they share in a worker too."""
    try:
        return pickle.dumps(list(players))
    except Exception:
        for player in players:
            player.pack()  # This names the bot.
        raise


def check_players(players: Iterable[Player], ruleset: Ruleset) -> None:
    for player in players:
        check_ruleset(player.bot, player.name, ruleset)


def _weights_identity(bot: Bot) -> str:
    """The bytes that were loaded count, as a run in progress may have replaced the file since."""
    if isinstance(bot, SearchBot):
        return f"{_weights_identity(bot.policy)} search={bot.worlds}"
    return f"{_digest(bot.content)} sample={bot.sample}" if isinstance(bot, PolicyBot) else ""


def _digest(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()
