"""`Player`: a bot that can be named, reseeded for each batch, and sent to a worker process."""

import functools
import hashlib
import os
from collections.abc import Callable, Mapping, Sequence
from typing import Any

import numpy as np

from skat_env import __version__
from skat_env.bots import Bot, BotSpec, load_bot
from skat_env.bots.base import check_ruleset, plays
from skat_env.bots.external.bot import ExternalBot
from skat_env.bots.loading import (
    factory_of,
    is_external,
    is_policy_spec,
    parse_spec,
    reseeded,
    source_files,
    spec_name,
    unwrapped,
)
from skat_env.bots.mixed import MixedBot
from skat_env.bots.policy import PolicyBot
from skat_env.bots.searching import SearchBot
from skat_env.errors import SkatError, printable, whole_number
from skat_env.game.rulesets import DEFAULT_RULESET, RULESETS, Ruleset, RulesetLike, find_ruleset

# Small batches spread slow bots over the cores and keep the progress bar moving. Large ones spread Python's
# overhead over many tables.
_SEARCH_BATCH, _ONE_BY_ONE_BATCH, _VECTOR_BATCH, _MAX_BATCH = 1, 8, 1024, 65_536
_SCRIPTS = (".jar", ".js", ".lua", ".pl", ".py", ".rb", ".sh")


def label(name: str, cheats: bool) -> str:
    """A bot's name for people to read."""
    return f"{name} (cheats)" if cheats else name


class Player:
    def __init__(self, spec: BotSpec, *, sample: bool = False, name: str | None = None) -> None:
        self.bot = load_bot(spec, 0, sample=sample and is_policy_spec(spec))
        self.spec = os.fspath(spec) if isinstance(spec, str | os.PathLike) else None
        self.name = printable(name or spec_name(spec))
        self.cheats = self.bot.cheats
        self.policy = self.bot if isinstance(self.bot, PolicyBot) else None
        self.acts_one_by_one = type(self.bot).act_batch is Bot.act_batch
        parts = self.bot.parts if isinstance(self.bot, MixedBot) else []
        self.fails_only_once = any(isinstance(part, ExternalBot) for part in parts)
        """A program restarts after a fault, so asking again would not find the deal."""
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

    @property
    def likeness(self) -> object:
        """Equal for two players that are one bot, under whatever names."""
        if weights := _weights_identity(self.bot):
            return weights
        if self.spec is not None and self._factory is None and not is_external(self.spec):
            return type(self.bot), getattr(self.bot, "worlds", None)
        return self.spec or id(unwrapped(self.bot))

    def identity(self) -> str | None:
        """Text that changes when the bot does, given this package.

        There is none for a user's code, since any file that it imports or reads may have changed.
        """
        if self.spec is None or is_external(self.spec):
            return None
        return _weights_identity(self.bot) or (None if self._factory else parse_spec(self.spec).text)

    def fingerprint(self) -> str:
        """A digest of all that is known of the bot, for a run that is resumed."""
        if self.spec is not None and self._factory is not None:
            known = f"{self.spec} {_code_digests(self.spec)} {_described(self.bot)}"
        else:
            known = _described(self.bot)
        return hashlib.sha256(ascii(known).encode()).hexdigest()[:16]

    @property
    def is_known_by_class(self) -> bool:
        """Whether a bot with other settings or code may have the same fingerprint."""
        return self.spec is None and not (isinstance(self.bot, ExternalBot) or _weights_identity(self.bot))

    def close(self) -> None:
        """End the programs that play for it. Its next move starts them again."""
        _end_programs(self.bot)

    def restart(self, seed: np.random.SeedSequence) -> None:
        """Make the bot's next moves independent of what it has played so far."""
        self.bot = reseeded(self.bot, self.spec, int(seed.generate_state(1)[0]))

    def __reduce__(self) -> tuple[Any, ...]:
        """Another process loads the same player anew. A policy travels as its bytes."""
        is_copied = self.spec is None or (
            isinstance(self.bot, PolicyBot | SearchBot | ExternalBot) and not self._factory
        )
        return functools.partial(type(self), name=self.name), (self.bot if is_copied else self.spec,)


class PhasePlayer(Player):
    """Plays as `base` does, but leaves one phase to `expert`."""

    def __init__(self, base: Player, expert: Player, phase: str) -> None:
        self.base, self.expert, self.phase = base, expert, phase
        super().__init__(self._mixed(), name=f"{base.name} with {expert.name} as its {phase}")

    @property
    def deals_per_batch(self) -> int:
        return min(self.base.deals_per_batch, self.expert.deals_per_batch)

    def restart(self, seed: np.random.SeedSequence) -> None:
        self.base.restart(seed)
        self.expert.restart(seed)
        self.bot = self._mixed()

    def _mixed(self) -> Bot:
        return MixedBot(self.base.bot, **{self.phase: self.expert.bot})

    def __reduce__(self) -> tuple[Any, ...]:
        return PhasePlayer, (self.base, self.expert, self.phase)


def pack(players: Mapping[int, Player], dumps: Callable[[object], bytes]) -> bytes:
    """One pickle, so that what two players share here, such as a generator, they share in a worker too."""
    try:
        return dumps(players)
    except Exception:
        for player in players.values():  # Find the one to name.
            try:
                dumps(player)
            except Exception as error:
                raise SkatError(
                    f"the bot {player.name} cannot be sent to other processes ({error}); "
                    "name it as module:factory, or use workers=1 and no executor"
                ) from error
        raise


def common_ruleset(players: Sequence[Player], named: RulesetLike | None = None) -> Ruleset:
    """The ruleset that is named, or else the one that the bots play. A bot for another is refused."""
    if named is not None:
        ruleset = find_ruleset(named)
    else:
        own = [[each for each in RULESETS if plays(player.bot, each)] for player in players]
        ruleset = next((found[0] for found in own if len(found) == 1), DEFAULT_RULESET)
    for player in players:
        check_ruleset(player.bot, player.name, ruleset)
    return ruleset


def check_sampling(players: Sequence[Player], sample: bool) -> None:
    """A result says `sample` only if there are policies, and all of them draw their actions."""
    if not sample:
        return
    policies = {player.name: player.policy for player in players if player.policy}
    if not policies:
        raise SkatError("sample has no effect, as no bot here is a plain policy; leave it out")
    for name, policy in policies.items():
        if not policy.sample:
            raise SkatError(
                f"sample has no effect on {name}, which is made already; load it with sample=True"
            )


def _end_programs(bot: Bot) -> None:
    if isinstance(bot, ExternalBot):
        bot.close()
    elif isinstance(bot, MixedBot):
        for part in bot.parts:
            _end_programs(part)


def _described(bot: Bot) -> str:
    """An object's state changes as it plays, so a user's is known by its class alone."""
    if isinstance(bot, MixedBot):
        return str([_described(bot.parts[index]) for index in bot.part_of_phase])
    if weights := _weights_identity(bot):
        return f"{weights} {__version__}" if bot.searches else weights  # A release may change the search.
    if isinstance(bot, ExternalBot):
        return f"{bot.spec_name} {_code_digests(bot.spec_name)}"
    if type(bot) is SearchBot:  # With a user's belief.
        return f"{_described(bot.policy)} {_search_settings(bot)} belief={bot.belief.name} {__version__}"
    made = getattr(bot, "function", None) or unwrapped(bot)
    return f"{getattr(made, '__qualname__', type(made).__qualname__)} {getattr(bot, 'worlds', '')}"


def _code_digests(spec: str) -> list[str]:
    """Of a bot's module, or of a command's programs. Another file that it names may be its log."""
    code = [file for file in source_files(spec) if file.suffix in _SCRIPTS or os.access(file, os.X_OK)]
    return [hashlib.sha256(file.read_bytes()).hexdigest() for file in code]


def _weights_identity(bot: Bot) -> str:
    """The bytes that were loaded count, as a run in progress may have replaced the file since."""
    if type(bot) is SearchBot and (policy := _weights_identity(bot.policy)) and bot.belief.identity:
        return f"{policy} {_search_settings(bot)} belief={bot.belief.identity}"
    return f"{hashlib.sha256(bot.content).hexdigest()} sample={bot.sample}" if type(bot) is PolicyBot else ""


def _search_settings(bot: SearchBot) -> str:
    return f"search={bot.worlds} temperature={bot.temperature}"
