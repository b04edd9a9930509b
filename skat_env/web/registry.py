"""`BotRegistry`: the bots that a server offers, under the only names that a client may use."""

import re
import timeit
from collections.abc import Callable, Iterable
from functools import cache
from typing import Any, NamedTuple, TypeVar

from skat_env.bots import Bot, load_bot
from skat_env.bots.advice import Advice, advise, bot_label, check_adviser, default_bot, legal_move
from skat_env.bots.base import check_ruleset, plays
from skat_env.bots.policy import PolicyBot
from skat_env.bots.specs import bot_names, parse_spec
from skat_env.errors import SkatError
from skat_env.game import Game
from skat_env.game.rulesets import DEFAULT_RULESET
from skat_env.game.seeds import Seed
from skat_env.game.view import SeatView
from skat_env.web.problems import ApiError, failure_kept_private
from skat_env.web.workers import Workers

Position = TypeVar("Position", Game, SeatView)
Answer = TypeVar("Answer")

_INSTANT_SECONDS = 0.002
_NAMED = re.compile(r"([\w.:-]+)=(.+)")


class Entry(NamedTuple):
    spec: str
    bot: Bot
    is_instant: bool
    """Known to answer within a millisecond or so. Every other bot runs in worker processes."""

    @property
    def cheats(self) -> bool:
        return self.bot.cheats


class BotRegistry:
    def __init__(self, bots: Iterable[str], hint_bot: str | None, workers: Workers, seed: Seed) -> None:
        """Each bot is `SPEC` or `NAME=SPEC`. With none, offer all shipped bots that do not cheat."""
        self._workers = workers
        self.entries: dict[str, Entry] = {}
        for text in bots:
            name, spec = _name_and_spec(text)
            if name in self.entries:
                raise SkatError(
                    f"two bots are called {name!r}; give one a name of its own, as in NAME={spec}"
                )
            self.entries[name] = _load(spec, seed)
        if not self.entries:
            for name in dict.fromkeys([default_bot(), *bot_names()]):
                if plays(bot := load_bot(name, seed), DEFAULT_RULESET) and not bot.cheats:
                    self.entries[name] = _entry(name, bot)
        self.hint_name, hint_spec = _name_and_spec(default_bot() if hint_bot is None else hint_bot)
        self._hint_entry = self.entries.get(self.hint_name) or _load(hint_spec, seed)
        if hint_spec not in (self.hint_name, self._hint_entry.spec):
            raise SkatError(
                f"two bots are called {self.hint_name!r}; give the hint bot a name, as in NAME=BOT"
            )
        check_adviser(self.hint_name, self._hint_entry.bot)
        self.stand_in = load_bot("heuristic")

    def entry(self, name: str) -> Entry:
        if name not in self.entries:
            raise ApiError("unknown_bot", f"no such bot; this server has {', '.join(self.entries)}")
        return self.entries[name]

    async def move(self, name: str, game: Game) -> int:
        """A legal action for the seat to move."""
        return await self._ask(name, self.entry(name), legal_move, game)

    async def advice(self, name: str, view: SeatView) -> Advice:
        entry = self._hint_entry if name == self.hint_name else self.entry(name)
        if entry.cheats:
            raise ApiError("bot_cheats", f"{name} needs all cards, so it cannot act on a seat's view")
        return await self._ask(name, entry, advise, view)

    def all_entries(self) -> list[Entry]:
        return list({**self.entries, self.hint_name: self._hint_entry}.values())

    async def _ask(
        self, name: str, entry: Entry, question: Callable[[Bot, Position], Answer], position: Position
    ) -> Answer:
        with failure_kept_private(name):
            if entry.is_instant:
                return question(entry.bot, position)
            answer: Answer = await self._workers.run(name, ask_by_spec, entry.spec, question, position)
            return answer


_kept_bot = cache(load_bot)


def ask_by_spec(spec: str, question: Callable[[Bot, Any], Any], position: Game | SeatView) -> Any:
    """Runs in a worker process, which keeps each bot that it has loaded."""
    return question(_kept_bot(spec), position)


def _load(spec: str, seed: Seed) -> Entry:
    return _entry(spec, load_bot(spec, seed))


def _entry(spec: str, bot: Bot) -> Entry:
    check_ruleset(bot, spec, DEFAULT_RULESET)
    is_known = parse_spec(spec).is_named and not bot.searches
    return Entry(spec, bot, is_known or _is_quick_policy(bot))


def _is_quick_policy(bot: Bot) -> bool:
    """A network costs about the same in every position, so a trial at the start tells."""
    if type(bot) is not PolicyBot:
        return False
    view = Game.deal(seed=0, declarer=0).view(0)
    return min(timeit.repeat(lambda: bot.act(view), repeat=5, number=1)) < _INSTANT_SECONDS


def _name_and_spec(text: str) -> tuple[str, str]:
    named = _NAMED.fullmatch(text)
    return (named[1], named[2]) if named else (bot_label(text), text)
