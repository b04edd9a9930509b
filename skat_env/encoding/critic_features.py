"""What the built-in critic sees. Seats are counted from the declarer or, in an auction, from forehand."""

from typing import Annotated

import numpy as np
from numpy.typing import NDArray

from skat_env.encoding.position import (
    BOT,
    LEARNER,
    POSITION,
    POSITION_SIZE,
    SNAPSHOT,
    write_players,
    write_position,
)
from skat_env.encoding.tournament_position import TOURNAMENT_POSITION, write_tournament_positions
from skat_env.engine.jit import each_row, kernel
from skat_env.engine.state import NOBODY, TableArray
from skat_env.engine.types import Structs
from skat_env.game.rulesets import Ruleset, ruleset_of

__all__ = ["BOT", "LEARNER", "POSITION_SIZE", "SNAPSHOT", "encode_positions", "first_seats", "position_size"]


def position_size(ruleset: Ruleset) -> int:
    return (TOURNAMENT_POSITION if ruleset.has_auction else POSITION).itemsize


def first_seats(tables: Structs) -> NDArray[np.int8]:
    """The seat from which each table's position counts the others."""
    public = tables["public"]
    return np.where(public["declarer"] == NOBODY, public["first_leader"], public["declarer"])


def encode_positions(tables: Structs, players: NDArray[np.int8]) -> NDArray[np.uint8]:
    """[tables, position_size]. `players` [tables, 3] holds `LEARNER`, `SNAPSHOT` or `BOT` for each seat."""
    ruleset = ruleset_of(tables)
    positions = np.zeros((len(tables), position_size(ruleset)), np.uint8)
    if ruleset.has_auction:
        scratch = np.empty_like(tables)
        write_tournament_positions(tables, players, scratch, positions.ravel().view(TOURNAMENT_POSITION))
    else:
        write_positions(tables, players, positions.ravel().view(POSITION))
    return positions


@kernel
def write_positions(
    tables: TableArray, players: NDArray[np.int8], positions: Annotated[Structs, POSITION]
) -> None:
    for row in each_row(len(tables)):
        write_position(tables[row], positions[row])
        write_players(players[row], tables[row].public.declarer, positions[row])
