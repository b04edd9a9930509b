"""The options of `reset`, which the environments share."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from skat_env.engine.chance import Streams
from skat_env.engine.many import Ints
from skat_env.errors import SkatError, one_of
from skat_env.game import Match
from skat_env.game.deal import Deal
from skat_env.game.rulesets import DEFAULT_RULESET, Ruleset
from skat_env.game.settings import MatchLength

RESET_OPTIONS = ("hands", "skat", "declarer", "deals", "leader")
_CHECKERS_OPTION = "options"
"""PettingZoo's API tests pass this one, and expect no error."""


def known_options(options: Mapping[str, Any] | None, also: tuple[str, ...] = ()) -> dict[str, Any]:
    """The options that are set. An unknown one is an error."""
    if options is None:
        return {}
    if not isinstance(options, Mapping):
        raise SkatError(f"options must be a dict, not {options!r}")
    known = RESET_OPTIONS + also
    for key in options:
        if key != _CHECKERS_OPTION:
            one_of("reset option", key, known)
    return {key: options[key] for key in known if options.get(key) is not None}


def start_episode(
    stream: Streams,
    length: MatchLength,
    options: Mapping[str, Any] | None,
    ruleset: Ruleset = DEFAULT_RULESET,
) -> Match:
    """Start the match that `options` describe. Bad options leave the stream as it was."""
    if options is None:
        return Match.from_stream(stream, length, ruleset=ruleset)
    hands, skat, declarer, deals, leader = map(known_options(options).get, RESET_OPTIONS)
    if hands is not None or skat is not None:
        if deals is not None:
            raise SkatError("give either hands and skat, or deals, but not both")
        deals = [Deal.around_skat(skat, stream) if hands is None else Deal.parse(hands, skat)]
    deals = () if deals is None else deals
    return Match.from_stream(stream, length, declarer, deals, leader=leader, ruleset=ruleset)


def rows_to_reset(options: Mapping[str, Any] | None, count: int) -> Ints:
    """The rows of a vector environment that the option `reset_mask` marks; without it, all."""
    options = known_options(options, also=("reset_mask",))
    mask = np.asarray(options.pop("reset_mask", np.ones(count, np.bool_)))
    if options:
        raise SkatError(
            f"the native vector env deals its own cards and takes no {' or '.join(options)}; "
            "use one env, or make_vec(..., vectorization_mode='sync')"
        )
    if mask.dtype != np.bool_ or mask.shape != (count,):
        raise SkatError(f"reset_mask must be {count} booleans, not {mask.dtype} of shape {mask.shape}")
    return np.flatnonzero(mask)
