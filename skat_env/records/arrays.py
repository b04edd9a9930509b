"""Records as arrays, for imitation learning."""

import os
from collections.abc import Iterable, Iterator
from itertools import islice
from typing import Any, NamedTuple, TypeAlias

import numpy as np
from numpy.typing import DTypeLike, NDArray

from skat_env.encoding.observation import encode_observations, observation_dtype
from skat_env.engine.state import NUM_SEATS, VIEW
from skat_env.engine.types import Structs
from skat_env.errors import SkatError, whole_number
from skat_env.game import Game
from skat_env.game.tables import MAX_TABLES, Tables, action_masks
from skat_env.records.reader import read_records
from skat_env.records.record import Record, first_position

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
    """1 if that seat's side went on to win the round, -1 if it lost, 0 if the round is unfinished."""
    game: NDArray[np.int64]
    """Which of the source's records the row comes from, counting from 0."""


def to_arrays(
    source: Source, dtype: DTypeLike = np.float32, players: Iterable[str] | None = None
) -> Decisions:
    """All decisions of a file, or of records or games. `players` keeps only those of the named players."""
    return _decisions(list(_records(source)), 0, dtype, _names(players))


def array_batches(
    source: Source, games: int = 1024, dtype: DTypeLike = np.float32, players: Iterable[str] | None = None
) -> Iterator[Decisions]:
    """Like `to_arrays`, so many games at a time, for files that do not fit in memory."""
    games = whole_number("games", games, 1, MAX_TABLES)
    records, dtype, names = _records(source), observation_dtype(dtype), _names(players)
    batches = iter(lambda: list(islice(records, games)), [])
    return (_decisions(batch, index * games, dtype, names) for index, batch in enumerate(batches))


def _records(source: Source) -> Iterator[Record]:
    if isinstance(source, str | os.PathLike):
        return read_records(source)
    return map(_as_record, source if isinstance(source, Iterable) else [source])


def _as_record(item: object) -> Record:
    if isinstance(item, Game):
        return Record(item)
    if not isinstance(item, Record):
        raise SkatError(f"expected a path, records or games, not {type(item).__name__}")
    return item


def _names(players: Iterable[str] | None) -> set[str] | None:
    return None if players is None else {players} if isinstance(players, str) else set(players)


def _decisions(records: list[Record], first_game: int, dtype: DTypeLike, names: set[str] | None) -> Decisions:
    actions = np.full(
        (len(records), max((len(record.game.actions) for record in records), default=0)), _NO_ACTION, np.int64
    )
    chosen = np.zeros(actions.shape, np.bool_)
    wanted_seats = np.ones((len(records), NUM_SEATS), np.bool_)
    outcomes = np.zeros((len(records), NUM_SEATS), np.int8)
    for row, record in enumerate(records):
        game, taken = record.game, record.game.actions
        actions[row, : len(taken)] = taken
        chosen[row, record.first_choice : len(taken)] = True
        if names is not None:
            wanted_seats[row] = [name in names for name in record.players] if record.players else False
        if (outcome := game.outcome) is not None:
            outcomes[row] = [1 if outcome.won_by(seat) else -1 for seat in range(NUM_SEATS)]

    views = _views_before(actions, [record.game for record in records])
    rows, steps = np.nonzero(chosen & np.take_along_axis(wanted_seats, views["seat"], axis=1))
    views = views[rows, steps]
    seats = views["seat"].copy()
    return Decisions(
        observation=encode_observations(views, dtype),
        action_mask=action_masks(views),
        action=actions[rows, steps],
        seat=seats,
        outcome=outcomes[rows, seats],
        game=first_game + rows.astype(np.int64),
    )


def _views_before(actions: NDArray[np.int64], games: list[Game]) -> Structs:
    """[games, actions]: the mover's view before each action. All games are replayed side by side."""
    views = np.zeros(actions.shape, VIEW)
    if not games:
        return views
    tables = Tables(len(games), seed=0)
    for row, game in enumerate(games):
        tables.structs[row] = first_position(game).struct[0]
    for step in range(actions.shape[1]):
        rows = np.flatnonzero(actions[:, step] != _NO_ACTION)
        views[rows, step] = tables.views(rows)
        tables.apply(actions[rows, step], rows)
    return views
