"""Grades: the few ways in which a tournament game can come out for its declarer, from worst to best.

Each grade includes those below it, and none is worth less than they are. So a game's value under best play
is that of the highest grade that the declarer can force, and each grade is one won-or-lost search.
"""

from collections.abc import Iterator

import numpy as np

from skat_env.engine.cards import NULL, TOTAL_POINTS
from skat_env.engine.game_value import SCHNEIDER_POINTS, game_value, is_made, signed_value
from skat_env.engine.jit import kernel
from skat_env.engine.many import Ints
from skat_env.engine.state import NUM_TRICKS, ROUND_OVER
from skat_env.engine.tournament import declarer_matadors
from skat_env.engine.types import Structs
from skat_env.game import Game
from skat_env.game.rulesets import TOURNAMENT

NUM_GRADES = 6
NOTHING, ONE_TRICK, OUT_OF_SCHNEIDER, MAJORITY, SCHNEIDER_MADE, PERFECT = range(NUM_GRADES)
"""`PERFECT` is every trick or, in Null, none."""
GRADE_POINTS = (0, 0, TOTAL_POINTS + 1 - SCHNEIDER_POINTS, TOURNAMENT.goal, SCHNEIDER_POINTS, TOTAL_POINTS)
SEARCH_ORDER = (MAJORITY, SCHNEIDER_MADE, PERFECT, OUT_OF_SCHNEIDER, ONE_TRICK)
VALUE_LIMIT = 1000
"""Every game's value lies between this and its negative."""


def grade_values(tables: Structs) -> Ints:
    """[tables, grades]: what the score sheet would say. A finished game has its own value throughout."""
    values = np.empty((len(tables), NUM_GRADES), np.int64)
    _write_grade_values(tables, values)
    return values


@kernel
def _write_grade_values(tables: Structs, values: Ints) -> None:
    for row in range(len(tables)):
        public = tables[row].public
        for grade in range(NUM_GRADES):
            if public.phase == ROUND_OVER:
                values[row, grade] = public.value
                continue
            points, tricks = GRADE_POINTS[grade], NUM_TRICKS if grade == PERFECT else min(grade, 1)
            if public.contract == NULL:
                tricks = int(grade != PERFECT)
            value = game_value(public, declarer_matadors(tables[row]), points, tricks)
            values[row, grade] = signed_value(public, value, is_made(public, points, tricks))


def declared_games(game: Game, last_discard: int = -1) -> Iterator[Game]:
    """The game after each way to finish its declaration. Two discards are made in one order only."""
    phase = game.phase
    if phase in ("play", "over"):
        yield game
        return
    for action in game.legal_actions():
        if action > last_discard:
            later = game.copy()
            later.apply(action)
            yield from declared_games(later, action if phase == "discard" else -1)
