"""`Lobby`: the open tables, limited in number and in idle time."""

import secrets
import time
from collections import OrderedDict
from collections.abc import Callable, Sequence
from itertools import count
from typing import Any

from skat_env.game import Match
from skat_env.game.rulesets import Ruleset
from skat_env.game.seeds import Seed, derive_seed
from skat_env.web.limits import Limits
from skat_env.web.problems import ApiError
from skat_env.web.registry import BotRegistry, check_plays
from skat_env.web.replay import Replay
from skat_env.web.table import BrowserTable

_ID_BYTES = 16


class Lobby:
    def __init__(self, lineup: BotRegistry, limits: Limits, seed: Seed) -> None:
        self.clock: Callable[[], float] = time.monotonic
        self._lineup = lineup
        self._limits = limits
        self._seeds = (derive_seed(seed, "table", number) for number in count())
        self._tables: OrderedDict[str, tuple[BrowserTable, float]] = OrderedDict()
        """Each with the time of its last request, the longest idle first."""

    def open(self, opponents: Sequence[str], ruleset: Ruleset, **length: Any) -> BrowserTable:
        """`length` is what the client has set of a match's `target` and `max_rounds`."""
        for name in opponents:
            check_plays(name, self._lineup.entry(name), ruleset)
        self._check_room()
        return self._add(Match(next(self._seeds), ruleset=ruleset, **length), opponents)

    def open_replay(self, table_id: str, number: int) -> BrowserTable:
        table = self.find(table_id)
        replay = table.replay(number)
        self._check_room()
        return self._add(replay, table.opponents)

    def find(self, table_id: str) -> BrowserTable:
        self._remove_idle()
        if table_id not in self._tables:
            raise ApiError(
                "unknown_table",
                f"no such table; one expires after {self._limits.idle_minutes:g} idle minutes",
            )
        table, _ = self._tables.pop(table_id)
        self._tables[table_id] = table, self.clock()
        return table

    def close(self, table_id: str) -> None:
        del self._tables[self.find(table_id).id]

    def _check_room(self) -> None:
        self._remove_idle()
        if len(self._tables) >= self._limits.max_tables:
            raise ApiError("too_many_tables", f"all {self._limits.max_tables:,} tables are taken; try later")

    def _add(self, match: Match | Replay, opponents: Sequence[str]) -> BrowserTable:
        table = BrowserTable(secrets.token_hex(_ID_BYTES), match, opponents, self._lineup)
        self._tables[table.id] = table, self.clock()
        return table

    def _remove_idle(self) -> None:
        oldest_allowed = self.clock() - 60 * self._limits.idle_minutes
        while self._tables and next(iter(self._tables.values()))[1] < oldest_allowed:
            self._tables.popitem(last=False)
