"""How an episode starts and how it is cut short: the order of calls, `reset` and its seed, and forfeits."""

import sys
import warnings
from collections.abc import Mapping
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from skat_env.engine.chance import Streams
from skat_env.engine.many import Ints
from skat_env.engine.scoring import RewardWeights
from skat_env.errors import IllegalActionError, SkatError, list_of, one_of, whole_number
from skat_env.game import Match
from skat_env.game.deal import Deal
from skat_env.game.rulesets import Ruleset
from skat_env.game.seeds import Seed
from skat_env.game.settings import MatchLength
from skat_env.starts import Starts, advance

RESET_FIRST = "call reset() first"
RESET_OPTIONS = ("hands", "skat", "declarer", "deals", "leader")
_API_TEST_OPTION = "options"
"""PettingZoo's API tests pass this one, and expect no error."""
_NO_KNOWN_SEED = -1
"""Gymnasium's `np_random_seed` for a generator that no integer has made."""
_WIN_RANGE = (-1.0, 1.0)
_HIGHEST_FORFEIT_REWARD = -1.0
"""A forfeit costs something even where legal play can only gain."""


def set_by_reset(name: str) -> Any:
    """An attribute that raises an error until `reset` sets it, as those of PettingZoo's own games do.

    Its value is in `_name`. The owner uses that, since Python is slow to find a name that the class has too.
    """
    stored = sys.intern(f"_{name}")

    def get(owner: object) -> Any:
        try:
            return getattr(owner, stored)
        except AttributeError:
            raise AttributeError(f"{name} is not set yet: {RESET_FIRST}") from None

    return property(get, lambda owner, value: setattr(owner, stored, value))


def known_options(options: Mapping[str, Any] | None, also: tuple[str, ...] = ()) -> dict[str, Any]:
    """The options that are set. An unknown one is an error."""
    if options is None:
        return {}
    if not isinstance(options, Mapping):
        raise SkatError(f"options must be a dict, not {options!r}")
    known = RESET_OPTIONS + also
    for key in options:
        if key != _API_TEST_OPTION:
            one_of("reset option", key, known)
    return {key: options[key] for key in known if options.get(key) is not None}


def start_episode(
    stream: Streams, length: MatchLength, options: Mapping[str, Any] | None, starts: Starts
) -> Match:
    """Start the match that `options` and `starts` describe. Bad options leave the stream as it was."""
    if not starts:
        return _deal(stream, length, options, starts.ruleset)
    if not (options := known_options(options)):
        match = _deal(stream, length, None, starts.ruleset)
        starts.begin(match.game.struct, stream, np.ones(1, np.bool_))
        return match
    if starts.recorded is not None or starts.seats:
        cause = "role sets the seats" if starts.recorded is None else "starts gives the deals"
        raise SkatError(f"{cause}, so reset takes no {' or '.join(options)}")
    trial = stream.copy()
    while True:
        match = _deal(trial, length, options, starts.ruleset)
        advanced, kept = advance(match.game.struct, starts.start_at)
        if kept[0]:
            match.game.struct[:], stream[:] = advanced, trial
            return match
        if "hands" in options or options.get("deals"):
            raise SkatError(f"heuristic passes these hands in, so they never reach the {starts.start_at}")


def _deal(stream: Streams, length: MatchLength, options: Mapping[str, Any] | None, ruleset: Ruleset) -> Match:
    if options is None:
        return Match.from_stream(stream, length, ruleset=ruleset)
    hands, skat, declarer, deals, leader = map(known_options(options).get, RESET_OPTIONS)
    if hands is not None or skat is not None:
        if deals is not None:
            raise SkatError("give either hands and skat, or deals, but not both")
        deals = [Deal.around_skat(skat, stream) if hands is None else Deal.parse(hands, skat)]
    deals = () if deals is None else Deal.parse_all(deals)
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


class GymnasiumSeeding:
    """Makes the deals and the opponents follow `np_random`, however it was seeded.

    Nothing is drawn before the first reset, so copies made until then differ.
    """

    _np_random: np.random.Generator | None
    _np_random_seed: int | None
    _awaits_seed = False

    @property
    def np_random(self) -> np.random.Generator:
        generator: np.random.Generator = super().np_random  # type: ignore[misc]
        return generator

    @np_random.setter
    def np_random(self, generator: np.random.Generator) -> None:
        self._np_random, self._np_random_seed, self._awaits_seed = generator, _NO_KNOWN_SEED, True

    def _seed_for_reset(self, seed: Seed) -> Seed:
        """The seed to start afresh from, or `None` to go on with the sequence."""
        if seed is not None:
            seed = seed if isinstance(seed, np.random.SeedSequence) else whole_number("seed", seed, 0)
            self._np_random = np.random.default_rng(seed)
            self._np_random_seed = seed if isinstance(seed, int) else _NO_KNOWN_SEED
        elif self._awaits_seed:
            generator = self.np_random  # Gymnasium seeds it on first use.
            seed = self._np_random_seed
            seed = int(generator.integers(2**63)) if seed == _NO_KNOWN_SEED else seed
        self._awaits_seed = False
        return seed


def seeds_by_row(seeds: object, count: int) -> dict[int, int]:
    """Check a vector environment's list of seeds. A row with `None` has none."""
    listed = enumerate(list_of("seed", "seeds, one for each row", seeds, count))
    return {row: whole_number(f"seed[{row}]", seed, 0) for row, seed in listed if seed is not None}


class ForfeitRule:
    """What an illegal action does. A forfeit pays at most the worst return of legal play from there."""

    def __init__(
        self, illegal_action: str, weights: RewardWeights, length: MatchLength, ruleset: Ruleset
    ) -> None:
        self._raises = one_of("illegal_action", illegal_action, ("forfeit", "raise")) == "raise"
        self._has_warned = False
        self._most_rounds = length.most_rounds
        self._worst_end = _worst(weights.win, _WIN_RANGE)
        self._worst_round = _worst(weights.points, ruleset.points_range) + _worst(
            weights.score, ruleset.score_range
        )

    def announce(self, error: IllegalActionError, warning: str) -> None:
        """Raise the error if that is the setting. Else warn, the first time."""
        if self._raises:
            raise error
        if not self._has_warned:
            warnings.warn(f"{warning}. Use the action mask.", stacklevel=4)
            self._has_warned = True

    def reward(self, round_index: ArrayLike) -> NDArray[Any]:
        """The offender's reward: a whole number, so that float32 holds it exactly."""
        rounds_left = self._most_rounds - np.asarray(round_index, np.float64)
        return np.asarray(
            np.minimum(np.floor(self._worst_end + rounds_left * self._worst_round), _HIGHEST_FORFEIT_REWARD)
        )


def _worst(weight: float, limits: tuple[float, float]) -> float:
    """A negative weight makes the best result the worst."""
    return min(weight * limit for limit in limits)
