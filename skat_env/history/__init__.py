"""A seat's view from its history: the hand and the cards played, as a person or a program would list them."""

from skat_env.history.following import TrickFollower
from skat_env.history.views import history_of, view_from_history

__all__ = ["TrickFollower", "history_of", "view_from_history"]
