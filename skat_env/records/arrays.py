"""Records as arrays, for imitation learning."""

import math
import os
import unicodedata
from collections.abc import Iterable, Iterator
from itertools import islice
from numbers import Real
from typing import Any, NamedTuple, TypeAlias

import numpy as np
from numpy.typing import DTypeLike, NDArray

from skat_env.encoding.encodings import encode_observations, observation_dtype, observation_layout
from skat_env.engine.cards import NUM_CARDS
from skat_env.engine.state import NUM_SEATS, SKAT_SIZE, TABLE, VIEW
from skat_env.engine.types import Structs
from skat_env.errors import SkatError, whole_number
from skat_env.game import Game, Ruleset, find_ruleset
from skat_env.game.rulesets import DEFAULT_RULESET, RulesetLike
from skat_env.game.tables import MAX_TABLES, Tables, action_masks
from skat_env.notation import ANNOUNCEMENT_NAMES
from skat_env.records.reader import read_records
from skat_env.records.record import Record, as_record, dropped_choice
from skat_env.records.rounds import first_position

Source: TypeAlias = str | os.PathLike[str] | Iterable[Record | Game]

_NO_ACTION = -1


class Decisions(NamedTuple):
    """A row for each recorded action, in the order played."""

    observation: NDArray[Any]
    """[N, F]: what the environments would have shown the seat to move."""
    action_mask: NDArray[np.int8]
    action: NDArray[np.int64]
    seat: NDArray[np.int8]
    outcome: NDArray[np.int8]
    """1 if that seat's side went on to win the round, -1 if it lost, 0 if it is unfinished or passed in."""
    game: NDArray[np.int64]
    """Which of the source's records the row comes from, counting from 0."""


class ViewDecisions(NamedTuple):
    """The rows of `Decisions`, with the engine's views, from which any encoding can be made."""

    views: Structs
    action: NDArray[np.int64]
    outcome: NDArray[np.int8]
    game: NDArray[np.int64]
    ruleset: Ruleset
    tables: Structs
    """The same positions with all cards."""

    def encoded(self, dtype: DTypeLike = np.float32) -> Decisions:
        if len(self.views):
            observations, masks = encode_observations(self.views, dtype), action_masks(self.views)
        else:  # No view tells the widths.
            observations = np.empty((0, observation_layout(self.ruleset).size), observation_dtype(dtype))
            masks = np.empty((0, self.ruleset.num_actions), np.int8)
        return Decisions(observations, masks, self.action, self.views["seat"].copy(), self.outcome, self.game)


class _PlayerFilter:
    """Whose decisions are wanted."""

    def __init__(self, players: Iterable[str] | None, min_rating: Any) -> None:
        if min_rating is not None and not (isinstance(min_rating, Real) and math.isfinite(min_rating)):
            raise SkatError(f"min_rating must be a number, not {min_rating!r}")
        players = [players] if isinstance(players, str) else players
        self.names = None if players is None else set(map(_nfc, players))
        self.min_rating = min_rating

    def check_names(self, records: list[Record]) -> None:
        found = {_nfc(name) for record in records for name in record.players or ()}
        if absent := sorted(map(repr, (self.names or set()) - found)):
            raise SkatError(f"no game has a player named {' or '.join(absent)}")

    def seats_in(self, record: Record) -> list[bool]:
        return [
            (self.names is None or _nfc(name) in self.names)
            and (self.min_rating is None or (rating is not None and rating >= self.min_rating))
            for name, rating in zip(record.players or [None] * NUM_SEATS, record.ratings, strict=True)
        ]


def _nfc(name: object) -> object:
    """An umlaut may be stored as one character or as two."""
    return unicodedata.normalize("NFC", name) if isinstance(name, str) else name


def to_arrays(
    source: Source,
    dtype: DTypeLike = np.float32,
    players: Iterable[str] | None = None,
    min_rating: float | None = None,
    ruleset: RulesetLike = DEFAULT_RULESET.name,
) -> Decisions:
    """All decisions of a file, or of records or games, which must share a ruleset.

    `players` and `min_rating` keep only those players' decisions. `ruleset` is as for `read_records`.
    """
    ruleset, wanted = find_ruleset(ruleset), _PlayerFilter(players, min_rating)
    records = list(_records(source, ruleset))
    wanted.check_names(records)
    return _decisions(records, 0, wanted, ruleset).encoded(dtype)


def array_batches(
    source: Source,
    games: int = 1024,
    dtype: DTypeLike = np.float32,
    players: Iterable[str] | None = None,
    min_rating: float | None = None,
    ruleset: RulesetLike = DEFAULT_RULESET.name,
) -> Iterator[Decisions]:
    """Like `to_arrays`, so many games at a time, for files that do not fit in memory."""
    dtype = observation_dtype(dtype)
    return (batch.encoded(dtype) for batch in view_batches(source, games, players, min_rating, ruleset))


def view_batches(
    source: Source,
    games: int = 1024,
    players: Iterable[str] | None = None,
    min_rating: float | None = None,
    ruleset: RulesetLike = DEFAULT_RULESET.name,
) -> Iterator[ViewDecisions]:
    """Like `array_batches`, with views in place of observations. They take far less memory."""
    games, ruleset = whole_number("games", games, 1, MAX_TABLES), find_ruleset(ruleset)
    records, wanted = _records(source, ruleset), _PlayerFilter(players, min_rating)
    batches = iter(lambda: list(islice(records, games)), [])
    return (_decisions(batch, index * games, wanted, ruleset) for index, batch in enumerate(batches))


def _records(source: Source, ruleset: Ruleset) -> Iterator[Record]:
    if isinstance(source, str | os.PathLike):
        return _of_one_ruleset(read_records(source, ruleset=ruleset))
    return _of_one_ruleset(map(as_record, source if isinstance(source, Iterable) else [source]))


def _of_one_ruleset(records: Iterable[Record]) -> Iterator[Record]:
    first = None
    for record in records:
        ruleset = record.game.ruleset
        if ruleset is not (first := first or ruleset):
            raise SkatError(
                f"these games mix the rulesets {first.name} and {ruleset.name}; take each on its own"
            )
        yield record


def _decisions(
    records: list[Record], first_game: int, wanted: _PlayerFilter, fallback: Ruleset
) -> ViewDecisions:
    played = [record.game.actions for record in records]
    actions = np.full((len(records), max(map(len, played), default=0)), _NO_ACTION, np.int64)
    chosen = np.zeros(actions.shape, np.bool_)
    wanted_seats = np.zeros((len(records), NUM_SEATS), np.bool_)
    outcomes = np.zeros((len(records), NUM_SEATS), np.int8)
    known_until = np.zeros((len(records), NUM_SEATS), np.int64)
    for row, (record, taken) in enumerate(zip(records, played, strict=True)):
        actions[row, : len(taken)] = taken
        chosen[row, : len(taken)] = True
        if record.info.get("never_discarded") is True:
            chosen[row, np.flatnonzero(actions[row] < NUM_CARDS)[:SKAT_SIZE]] = False
        if wanted.names is not None and type(given := record.info.get("given_actions")) is int:
            chosen[row, : max(given, 0)] = False  # A start's moves are not these players'.
        wanted_seats[row] = wanted.seats_in(record)
        known_until[row] = _faithful_views(record, len(taken))
        if (outcome := record.outcome) is not None and outcome.declarer is not None:
            outcomes[row] = [1 if outcome.won_by(seat) else -1 for seat in range(NUM_SEATS)]

    tables, views = _positions_before(actions, [record.game for record in records])
    chosen &= np.arange(actions.shape[1]) < np.take_along_axis(known_until, views["seat"], axis=1)
    rows, steps = np.nonzero(chosen & np.take_along_axis(wanted_seats, views["seat"], axis=1))
    views = views[rows, steps]
    return ViewDecisions(
        views=views,
        action=actions[rows, steps],
        outcome=outcomes[rows, views["seat"]],
        game=first_game + rows.astype(np.int64),
        ruleset=records[0].game.ruleset if records else fallback,
        tables=tables[rows, steps],
    )


def _faithful_views(record: Record, actions: int) -> list[int]:
    """For each seat, how many actions pass before its view differs from what the ISS player knew."""
    game = record.game
    declarer = defenders = actions
    if type(shown_at := record.info.get("cards_shown")) is int:
        defenders = actions - len(game.plays) + shown_at
    if dropped_choice(record, "hand_game") is True:
        declarer = 0  # The view has a skat that the player never saw.
    if dropped_choice(record, "announcement") in ANNOUNCEMENT_NAMES[1:]:
        declarer = defenders = 0  # They played for a goal that the view lacks.
    return [declarer if seat == game.declarer else defenders for seat in range(NUM_SEATS)]


def _positions_before(actions: NDArray[np.int64], games: list[Game]) -> tuple[Structs, Structs]:
    """[games, actions]: the table and the mover's view before each action, replayed side by side."""
    positions, views = np.zeros(actions.shape, TABLE), np.zeros(actions.shape, VIEW)
    if not games:
        return positions, views
    tables = Tables.from_structs(np.fromiter((first_position(game).struct[0] for game in games), TABLE))
    for step in range(actions.shape[1]):
        rows = np.flatnonzero(actions[:, step] != _NO_ACTION)
        positions[rows, step], views[rows, step] = tables.structs.take(rows), tables.views(rows)
        tables.apply(actions[rows, step], rows)
    return positions, views
