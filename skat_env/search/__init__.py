"""Exact open-card search."""

from skat_env.search.solver import (
    Solver,
    action_values,
    best_action,
    makes,
    reaches,
    solve,
    solve_position,
    solve_value,
)

__all__ = [
    "Solver",
    "action_values",
    "best_action",
    "makes",
    "reaches",
    "solve",
    "solve_position",
    "solve_value",
]
