"""Exact open-card search."""

from skat_env.search.solver import Solver, action_values, best_action, reaches, solve, solve_position

__all__ = ["Solver", "action_values", "best_action", "reaches", "solve", "solve_position"]
