"""`BatchSolver`: the searches behind `Solver`, on the engine's tables whose game is declared."""

import threading
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from skat_env.engine.cards import NULL, NUM_CONTRACTS
from skat_env.engine.many import Ints
from skat_env.engine.state import PLAYING, ROUND_OVER
from skat_env.engine.types import Structs
from skat_env.errors import SkatError
from skat_env.game.rulesets import ruleset_of
from skat_env.search.alphabeta import solve_tables
from skat_env.search.grades import (
    GRADE_POINTS,
    NOTHING,
    ONE_TRICK,
    PERFECT,
    SEARCH_ORDER,
    VALUE_LIMIT,
    grade_values,
)
from skat_env.search.node import MAX_NODES, NODE
from skat_env.search.null import EVERY_TRICK, NO_TRICK, NUM_VERDICTS, SOME_TRICK, VERDICT, solve_aims
from skat_env.search.transpositions import ENTRY, NUM_ENTRIES


class BatchSolver:
    """It owns the stack and the transposition tables, and lets one thread at a time use them."""

    def __init__(self) -> None:
        self.nodes = 0
        """How many cards its searches have played."""
        self._stack = np.zeros(MAX_NODES, NODE)
        self._entries = np.zeros(NUM_ENTRIES, ENTRY)
        self._in_use = threading.Lock()

    def clipped_values(self, tables: Structs, low: int, high: int) -> Ints:
        """`solve` for engine tables whose contract is named, clipped to a range. A narrow one is faster.

        It counts the points of all ten tricks, even where a failed announcement would end the game.
        """
        if not set(tables["public"]["contract"].tolist()) <= set(range(NUM_CONTRACTS)):
            raise SkatError("card points count only once a suit or Grand is named; ask for game_values")
        values = np.empty(len(tables), np.int64)
        with self._in_use:
            self.nodes += solve_tables(tables, low, high, self._stack, self._entries, values)
        return values

    def are_made(self, tables: Structs) -> NDArray[np.bool_]:
        """`makes` for engine tables whose game is declared."""
        if (ruleset := ruleset_of(tables)).has_auction:
            return self.game_values(tables, 0, 1) > 0
        return self._reach(tables, ruleset.goal)

    def game_values(self, tables: Structs, low: int = -VALUE_LIMIT, high: int = VALUE_LIMIT) -> Ints:
        """`solve_value` for engine tables whose game is declared, clipped like `clipped_values`."""
        if len(tables) and not ruleset_of(tables).has_auction:
            raise SkatError("only tournament Skat has game values; solve gives this game's card points")
        if not set(tables["public"]["phase"].tolist()) <= {PLAYING, ROUND_OVER}:
            raise SkatError("each table's game must be declared, with its announcement")
        values = np.minimum(np.maximum(grade_values(tables), low), high)
        forced, at_most = np.full(len(tables), NOTHING), np.full(len(tables), PERFECT)
        for grade in SEARCH_ORDER:
            matters = (values[:, grade] > values[:, grade - 1]) & (forced < grade) & (grade <= at_most)
            if len(rows := np.flatnonzero(matters)):
                is_forced = self._can_force(tables[rows], grade)
                forced[rows[is_forced]], at_most[rows[~is_forced]] = grade, grade - 1
        return np.asarray(values[np.arange(len(tables)), forced])

    def _can_force(self, tables: Structs, grade: int) -> NDArray[np.bool_]:
        if grade == ONE_TRICK:
            return self._meets(tables, SOME_TRICK)
        if grade != PERFECT:
            return self._reach(tables, GRADE_POINTS[grade])
        is_null, met = tables["public"]["contract"] == NULL, np.empty(len(tables), np.bool_)
        met[is_null] = self._meets(tables[is_null], NO_TRICK)
        met[~is_null] = self._meets(tables[~is_null], EVERY_TRICK)
        return met

    def _reach(self, tables: Structs, points: int) -> NDArray[np.bool_]:
        return self.clipped_values(tables, points - 1, points) >= points

    def _meets(self, tables: Structs, aim: int) -> NDArray[np.bool_]:
        met = np.empty(len(tables), np.bool_)
        with self._in_use:
            self.nodes += solve_aims(tables, aim, self._stack, self._verdicts, met)
        return met

    @cached_property
    def _verdicts(self) -> Structs:
        return np.zeros(NUM_VERDICTS, VERDICT)
