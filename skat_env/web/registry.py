"""`BotRegistry`: the bots that a server offers, under the only names that a client may use."""

import re
import timeit
from collections.abc import Callable, Iterable
from functools import cache
from itertools import product
from typing import Any, NamedTuple, TypeVar

from skat_env.bots import Bot, load_bot
from skat_env.bots.advice import Advice, advise, bot_label, check_adviser, default_bot, legal_move
from skat_env.bots.base import check_ruleset, plays
from skat_env.bots.loading import bot_names, is_external, parse_spec, spec_name
from skat_env.bots.policy import PolicyBot
from skat_env.errors import SkatError
from skat_env.game import Game, Tables
from skat_env.game.rulesets import DEFAULT_RULESET, RULESETS, TOURNAMENT, Ruleset
from skat_env.game.seeds import Seed
from skat_env.game.view import SeatView
from skat_env.web.problems import ApiError, failure_kept_private, refusing
from skat_env.web.workers import Workers

Position = TypeVar("Position", Game, SeatView)
Answer = TypeVar("Answer")

_INSTANT_SECONDS = 0.002
_NAMED = re.compile(r"([\w.:-]+)=(.+)")
_MEDIUM = {DEFAULT_RULESET: "ppo-match", TOURNAMENT: "pimc"}


class Entry(NamedTuple):
    spec: str
    bot: Bot
    is_instant: bool
    """Known to answer within a millisecond or so. Every other bot of ours runs in worker processes."""

    @property
    def cheats(self) -> bool:
        return self.bot.cheats


class BotRegistry:
    def __init__(
        self,
        bots: Iterable[str],
        hint_bot: str | None,
        workers: Workers,
        seed: Seed,
        move_timeout: float | None = None,
    ) -> None:
        """Each bot is `SPEC` or `NAME=SPEC`. With none, offer all shipped bots that do not cheat."""
        self.workers, self._move_timeout = workers, move_timeout
        self.entries: dict[str, Entry] = {}
        for text in [bots] if isinstance(bots, str) else bots:
            name, spec = name_and_spec(text)
            if name in self.entries:
                raise SkatError(
                    f"two bots are called {name!r}; give one a name of its own, as in NAME={spec_name(spec)}"
                )
            self.entries[name] = self._load(spec, seed)
        if not self.entries:
            for name in dict.fromkeys([*(default_bot(ruleset, True) for ruleset in RULESETS), *bot_names()]):
                if not (entry := self._load(name, seed)).cheats:
                    self.entries[name] = entry
        self._advisers: dict[str, Entry] = {}
        self.named_adviser = None if hint_bot is None else self._add_adviser(hint_bot, seed)
        for ruleset, in_match in product(RULESETS, (False, True)):
            self._add_adviser(self.adviser(ruleset, in_match), seed)
        self.stand_in = load_bot("heuristic")

    def entry(self, name: str) -> Entry:
        if name not in self.entries:
            raise ApiError(
                "unknown_bot", f"there is no bot {name[:100]!r}; this server has {', '.join(self.entries)}"
            )
        return self.entries[name]

    def offered(self, ruleset: Ruleset) -> list[str]:
        """The first is the default opponent."""
        return [name for name, entry in self.entries.items() if plays(entry.bot, ruleset)]

    def ruleset_for(self, names: Iterable[str]) -> Ruleset:
        """The first that all of these bots play, or else the default. Unknown names are refused on use."""
        known = self.entries | self._advisers
        bots = [known[name].bot for name in names if name in known]
        shared = (ruleset for ruleset in RULESETS if all(plays(bot, ruleset) for bot in bots))
        return next(shared, DEFAULT_RULESET)

    def levels(self, ruleset: Ruleset) -> dict[str, str]:
        """Only a shipped bot's strength is known."""
        names = {"strong": default_bot(ruleset, True), "medium": _MEDIUM[ruleset], "easy": "heuristic"}
        return {
            level: name
            for level, name in names.items()
            if name in self.entries and self.entries[name].spec == name
        }

    def adviser(self, ruleset: Ruleset, in_match: bool) -> str:
        """Who gives hints: the bot that the server was started with, if that plays the ruleset."""
        if self.named_adviser and plays(self._advisers[self.named_adviser].bot, ruleset):
            return self.named_adviser
        return default_bot(ruleset, in_match)

    async def move(self, name: str, game: Game) -> int:
        """A legal action for the seat to move."""
        return await self._ask(name, self.entry(name), legal_move, game)

    async def advice(self, name: str, view: SeatView) -> Advice:
        entry = self._advisers.get(name) or self.entry(name)
        if entry.cheats:
            raise ApiError("bot_cheats", f"{name} needs all cards, so it cannot act on a seat's view")
        check_plays(name, entry, view.ruleset)
        return await self._ask(name, entry, advise, view)

    def all_entries(self) -> list[Entry]:
        return list((self.entries | self._advisers).values())

    def _load(self, spec: str, seed: Seed) -> Entry:
        bot = load_bot(spec, seed, move_timeout=self._move_timeout if is_external(spec) else None)
        is_known = parse_spec(spec).is_named and not bot.searches
        return Entry(spec, bot, is_known or _is_quick_policy(bot))

    def _add_adviser(self, text: str, seed: Seed) -> str:
        name, spec = (text, text) if text in self._advisers else name_and_spec(text)
        entry = self._advisers[name] = (self.entries | self._advisers).get(name) or self._load(spec, seed)
        if spec not in (name, entry.spec):
            raise SkatError(f"two bots are called {name!r}; give the hint bot a name, as in NAME=BOT")
        check_adviser(name, entry.bot)
        return name

    async def _ask(
        self, name: str, entry: Entry, question: Callable[[Bot, Position], Answer], position: Position
    ) -> Answer:
        with failure_kept_private(name):
            if entry.is_instant:
                return question(entry.bot, position)
            if is_external(entry.spec):  # One program gets all of a round's requests.
                return await self.workers.run_in_thread(name, question, entry.bot, position)
            answer: Answer = await self.workers.run(name, ask_by_spec, entry.spec, question, position)
            return answer


_kept_bot = cache(load_bot)


def ask_by_spec(spec: str, question: Callable[[Bot, Any], Any], position: Game | SeatView) -> Any:
    """Runs in a worker process, which keeps each bot that it has loaded."""
    return question(_kept_bot(spec), position)


def check_plays(name: str, entry: Entry, ruleset: Ruleset) -> None:
    with refusing("unknown_bot"):
        check_ruleset(entry.bot, name, ruleset)


def _is_quick_policy(bot: Bot) -> bool:
    """A network costs about the same in every position, so a trial at the start tells."""
    if type(bot) is not PolicyBot:
        return False
    view = SeatView(Tables(1, seed=0, ruleset=bot.metadata["ruleset"]).views())
    return min(timeit.repeat(lambda: bot.act(view), repeat=5, number=1)) < _INSTANT_SECONDS


def name_and_spec(text: str) -> tuple[str, str]:
    named = None if is_external(text) else _NAMED.fullmatch(text)
    return (named[1], named[2]) if named else (bot_label(text), text)
