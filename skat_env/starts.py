"""Starts: given cards, from a given phase. The environments, evaluation and `skat play` share them.

A start is one of the engine's tables: a single round, with the moves made up to `start_at`. No trick has
been taken, so no reward is earned yet. `read_starts` takes the cards and the moves from a record file.
`advance` has `heuristic` make the moves at tables that are freshly dealt. `Starts` draws from either.
"""

import os
from collections import Counter
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Self, TypeAlias

import numpy as np
from numpy.typing import NDArray

from skat_env.engine import many
from skat_env.engine.chance import Streams
from skat_env.engine.state import BIDDING, DISCARDING, NOBODY, PICKING_UP, PLAYING, TABLE
from skat_env.engine.types import Structs
from skat_env.errors import SkatError, one_of, printable, whole_number
from skat_env.game import Game, Tables
from skat_env.game.auction import auction_actions
from skat_env.game.rulesets import DEFAULT_RULESET, Ruleset, RulesetLike, find_ruleset, ruleset_of
from skat_env.game.settings import SINGLE_ROUND, MatchLength
from skat_env.game.start_kernels import draw_starts, turn_tables
from skat_env.records import read_records
from skat_env.records.reader import holds_more_games

File: TypeAlias = str | os.PathLike[str]

DEAL, DECLARATION, PLAY = START_POINTS = ("deal", "declaration", "play")
"""The values of `start_at`. Without an auction, the declaration begins at the deal."""
MAX_RECORDED_DEALS = 1_000_000


@dataclass(frozen=True, eq=False)
class RecordedStarts:
    """What `read_starts` returns: at least one start, in the order of the file."""

    source: str
    """The file's name, safe to print."""
    tables: Structs
    start_at: str = DEAL
    left_out: str = ""
    """How many of the file's games gave no start, by reason."""

    def __len__(self) -> int:
        return len(self.tables)

    @property
    def ruleset(self) -> Ruleset:
        return ruleset_of(self.tables)


@dataclass(frozen=True, eq=False)
class Starts:
    """Where rounds begin. Each table draws by its own stream, so rows and threads make no difference."""

    ruleset: Ruleset
    start_at: str = DEAL
    recorded: Structs | None = None
    """The starts to draw from. Without them, `heuristic` advances the deals."""
    seats: tuple[int, ...] = ()
    """If there are any, each start is turned until its leader has one of these seats."""
    seats_declarer: bool = False
    """Whether `seats` are for the declarer instead."""

    @classmethod
    def of(
        cls,
        starts: File | None,
        start_at: str,
        ruleset: RulesetLike | None,
        fallback: Ruleset = DEFAULT_RULESET,
    ) -> Self:
        """From an environment's keywords. The ruleset is the one named, the file's, or else `fallback`."""
        if starts is None:
            return cls(fallback if ruleset is None else find_ruleset(ruleset), check_start_at(start_at))
        recorded = read_starts(starts, start_at, ruleset=ruleset, iss_ruleset=fallback)
        return cls(recorded.ruleset, start_at, recorded.tables)

    def __bool__(self) -> bool:
        """False if rounds begin just as they are dealt."""
        return self.recorded is not None or self._phase in (PICKING_UP, PLAYING)

    @property
    def fixes_sides(self) -> bool:
        return self._phase != BIDDING

    def seated(self, seats: tuple[int, ...], *, declarer: bool) -> Self:
        """The same starts, turned so that the declarer, or else the leader, has one of these seats."""
        if declarer and not self.fixes_sides:
            raise SkatError("no declarer can be seated before the auction")
        return replace(self, seats=seats, seats_declarer=declarer)

    def check_length(self, length: MatchLength) -> None:
        if self and length != SINGLE_ROUND:
            raise SkatError(
                "a file of deals, or a later start, is for single rounds, not for a match or a list"
            )

    def begin(self, tables: Structs, streams: Streams, wanted: NDArray[np.bool_]) -> None:
        """Replace the wanted tables, which are freshly dealt as single rounds, by starts."""
        if self.recorded is not None:
            draw_starts(tables, streams, wanted, self.recorded)
        else:
            rows = np.flatnonzero(wanted)
            while len(rows):
                starts, kept = advance(tables.take(rows), self.start_at)
                tables[rows[kept]], rows = starts, rows[~kept]
                many.deal_matches(tables, streams, rows, np.full(len(rows), NOBODY), *SINGLE_ROUND)
        if self.seats:
            turn_tables(tables, streams, wanted, np.array(self.seats), self.seats_declarer)

    @cached_property
    def _phase(self) -> int:
        return start_phase(self.start_at, self.ruleset)


def check_start_at(start_at: object) -> str:
    return one_of("start_at", start_at, START_POINTS)


def start_phase(start_at: str, ruleset: Ruleset) -> int:
    """The engine's phase of such a start. The sides are fixed unless it is `BIDDING`."""
    if check_start_at(start_at) == PLAY:
        return PLAYING
    if not ruleset.has_auction:
        return DISCARDING
    return BIDDING if start_at == DEAL else PICKING_UP


def start_info(game: Game, start_at: str) -> dict[str, Any]:
    """For the `info` of a round's record: how many of its first actions the seated players did not choose."""
    if start_at == PLAY:
        return {"given_actions": len(game.actions) - len(game.plays)}
    if start_at == DECLARATION and game.ruleset.has_auction:
        return {"given_actions": len(auction_actions(game.struct["public"][0]))}
    return {}


def advance(dealt: Structs, start_at: str) -> tuple[Structs, NDArray[np.bool_]]:
    """Have `heuristic` move up to `start_at` at copies of freshly dealt tables.

    Return the starts, and which of `dealt` gave one: a deal that is passed in gives none, so there may be
    no start at all. A start depends on its own cards alone, so batches of any size give the same ones.
    """
    # Imported here, so that an environment without starts does not wait for the bots.
    from skat_env.bots import choose_actions
    from skat_env.bots.heuristic import HeuristicBot

    tables, bot = Tables.from_structs(dealt), HeuristicBot()
    phases, goal = tables.structs["public"]["phase"], start_phase(start_at, tables.ruleset)
    kept = np.ones(len(tables), np.bool_)
    while len(rows := np.flatnonzero(kept & (phases != goal))):
        tables.apply(choose_actions(bot, tables, rows), rows)
        kept &= ~tables.round_ended
    return tables.structs.take(np.flatnonzero(kept)), kept


def read_starts(
    path: File,
    start_at: str = DEAL,
    *,
    ruleset: RulesetLike | None = None,
    iss_ruleset: RulesetLike = DEFAULT_RULESET.name,
    most: int | None = None,
    distinct: bool = False,
) -> RecordedStarts:
    """The first `most` starts of a record file, or all, each with the record's own moves up to `start_at`.

    A game that never gets so far is left out, and the scores of a match are dropped.
    Unless `ruleset` is named, it is that of the first record. ISS games name none, and take `iss_ruleset`.
    With `distinct`, as an evaluation needs it, the same hands count once, whoever holds them or leads.
    """
    if not isinstance(path, str | os.PathLike):
        raise SkatError(f"starts must be the name of a record file, not {type(path).__name__}")
    check_start_at(start_at)
    named = None if ruleset is None else find_ruleset(ruleset)
    most = None if most is None else whole_number("deals", most, 1, MAX_RECORDED_DEALS)
    too_many = f"{path} holds over {MAX_RECORDED_DEALS:,} deals; shorten it, or evaluate only some"
    if most is None and holds_more_games(path, MAX_RECORDED_DEALS):
        raise SkatError(too_many)
    starts: dict[object, bytes] = {}
    found, reader = named, read_records(path, ruleset=named or iss_ruleset)
    reasons: Counter[str] = Counter()
    for record in reader:
        game = record.game
        if game.ruleset != (found := found or game.ruleset):
            remedy = "keep each ruleset in a file of its own" if starts else "set the ruleset to the file's"
            raise SkatError(
                f"{path} holds games of the ruleset {game.ruleset.name}, not {found.name}; {remedy}"
            )
        start = Game(*game.dealt, None if found.has_auction else game.declarer, game.leader, ruleset=found)
        # A set declarer's hand has the skat in it, so the same cards with another declarer are another deal.
        key = frozenset(start.struct["hands"][0].tolist()) if distinct else len(starts)
        # An import makes up the discards of a game that was given up before them.
        is_made_up = start_at == PLAY and record.info.get("never_discarded") is True
        if is_made_up or not _replay(game, start, start_phase(start_at, found)):
            reasons["passed in" if game.is_over else f"unfinished before the {start_at}"] += 1
        elif key in starts:
            reasons["repeated"] += 1
        else:
            starts[key] = start.struct.tobytes()
        if len(starts) == most:
            break
        if len(starts) > MAX_RECORDED_DEALS:
            raise SkatError(too_many)
    left_out = ", ".join(f"{count:,} {reason}" for reason, count in (reader.skipped + reasons).items())
    if not starts:
        name = find_ruleset(found or iss_ruleset).name
        raise SkatError(f"{path} holds no deal of the ruleset {name} (left out: {left_out or 'none'})")
    tables = np.frombuffer(bytearray().join(starts.values()), TABLE)
    return RecordedStarts(printable(os.fspath(path)), tables, start_at, left_out)


def _replay(game: Game, start: Game, goal: int) -> bool:
    """Make the game's moves at `start`, up to that phase. Return whether they get so far."""
    phase = start.struct["public"]["phase"]
    for action in game.actions:
        if phase[0] == goal:
            break
        start.apply(action)
    return bool(phase[0] == goal)
