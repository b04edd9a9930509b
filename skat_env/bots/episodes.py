"""Showing a policy a view as part of the kind of episode that it trained on: a round, or a match or list.

A network has learned nothing about inputs that it never met, and plays badly on them.
"""

from collections.abc import Mapping
from contextlib import suppress
from typing import Any

import numpy as np

from skat_env.engine.state import NO_TARGET, NOBODY
from skat_env.engine.types import Structs
from skat_env.errors import SkatError
from skat_env.game.rulesets import find_ruleset, ruleset_of
from skat_env.game.settings import SINGLE_ROUND, MatchLength, match_length


def trained_length(metadata: Mapping[str, Any]) -> MatchLength | None:
    """The episodes that a policy trained on, if its file says so. A clone met whatever its records held."""
    match metadata["training"]:
        case {"config": {"mode": mode} as config} as training if "imitation" not in training:
            ruleset = find_ruleset(metadata["ruleset"])
            with suppress(SkatError):  # Another trainer may mean something else by these keys.
                return match_length(mode, config.get("target"), config.get("max_rounds"), ruleset)
    return None


def as_in_training(views: Structs, length: MatchLength | None) -> Structs:
    """A match policy gets a single round as a match's first, and a round policy gets no standings."""
    is_foreign = (views["public"]["target"] == NO_TARGET) != (length == SINGLE_ROUND)
    if length is None or not is_foreign.any():
        return views
    views, public = views.copy(), views["public"][is_foreign]
    scores = 0 * public["scores"] if ruleset_of(views).has_auction else public["trick_points"]
    is_won = (length != SINGLE_ROUND) & (scores.max(axis=1) >= length.target)
    public["target"], public["max_rounds"] = length
    public["scores"], public["round_index"] = scores, 0
    public["first_to_target"] = np.where(is_won, scores.argmax(axis=1), NOBODY)
    views["public"][is_foreign] = public
    return views
