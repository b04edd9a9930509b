"""`OpponentSampler`: who sits with the learner, and who declares. Both Gymnasium environments use it."""

import math
import os
from collections.abc import Iterable, Iterator, Mapping, Sequence
from numbers import Real
from typing import Any, NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray

from skat_env.bots import BotSpec, load_bot
from skat_env.bots.base import check_ruleset, plays
from skat_env.bots.loading import reseeded, spec_name
from skat_env.engine.many import Ints
from skat_env.engine.state import NOBODY, NUM_SEATS
from skat_env.errors import IllegalActionError, SkatError, one_of
from skat_env.game.rulesets import DEFAULT_RULESET, RULESETS, Ruleset, RulesetLike
from skat_env.game.seeds import Seed, derive_seed
from skat_env.starts import File, Starts

LEARNER = 0
"""The learner's seat. Observations are relative to the observer, so a fixed seat costs no variety."""
OPPONENT_SEATS = (1, 2)
DECLARERS_BY_ROLE = {"any": (LEARNER, *OPPONENT_SEATS), "declarer": (LEARNER,), "defender": OPPONENT_SEATS}

Pool: TypeAlias = BotSpec | Mapping[Any, float]
"""One bot, or bots with weights to draw from."""
Opponents: TypeAlias = Pool | Sequence[Pool]
"""One pool for both seats, or one for each."""
_Pools: TypeAlias = list[list[tuple[BotSpec, float]]]
"""The bots and weights of each opponent's seat."""


class Opponent:
    def __init__(self, spec: BotSpec) -> None:
        self.bot = load_bot(spec)
        self.name = spec_name(spec)
        self._spec = spec

    def seed(self, seed: int) -> None:
        self.bot = reseeded(self.bot, self._spec, seed)

    def blame(self, error: IllegalActionError) -> SkatError:
        """The error for this bot's illegal action, which must not pass for one of the learner's."""
        return SkatError(f"the opponent {self.name} failed: {error}")


class _Draw(NamedTuple):
    keys: Ints
    chances: NDArray[np.float64]


class OpponentSampler:
    """The opponents at each table. A table keeps its two until its episode ends."""

    def __init__(
        self,
        opponents: Opponents,
        role: str,
        count: int,
        ruleset: RulesetLike | None,
        starts: File | None,
        start_at: str,
    ) -> None:
        """Without a `ruleset`, the file of starts settles it, or else the opponents."""
        self.role = one_of("role", role, DECLARERS_BY_ROLE)
        pools = _pools(opponents)
        loaded = _load(pools)
        self.starts = _for_role(
            Starts.of(starts, start_at, ruleset, _ruleset_played_by(loaded.values())), role
        )
        self.ruleset = self.starts.ruleset
        self._opponents: dict[int, Opponent] = {}
        self._seated = np.full((count, NUM_SEATS), NOBODY)  # Keys of `_opponents`.
        self._draws: list[_Draw] = []
        self.seed(None)
        self._draw_from(pools, loaded)

    def seed(self, seed: Seed) -> None:
        """Restart the draws and the bots' own generators."""
        self._bot_generator = np.random.default_rng(derive_seed(seed, "opponents"))
        self._generator = np.random.default_rng(derive_seed(seed, "seating"))
        self._seed_bots()

    def set_opponents(self, opponents: Opponents) -> None:
        """Choose whom the next episodes draw from. After an error nothing has changed."""
        pools = _pools(opponents)
        self._draw_from(pools, _load(pools))

    def _draw_from(self, pools: _Pools, loaded: dict[str | int, Opponent]) -> None:
        for opponent in loaded.values():
            check_ruleset(opponent.bot, opponent.name, self.ruleset)
        first_key = max(self._opponents, default=NOBODY) + 1
        keys = {identity: key for key, identity in enumerate(loaded, first_key)}
        still_seated = {key: opponent for key, opponent in self._opponents.items() if key in self._seated}
        self._opponents = still_seated | {keys[identity]: opponent for identity, opponent in loaded.items()}
        self._draws = [
            _Draw(np.array([keys[_identity(spec)] for spec, _ in pool]), _chances(pool)) for pool in pools
        ]
        self._seed_bots()

    def start_episodes(self, rows: Ints) -> Ints:
        """Seat opponents at these tables, and return each one's first declarer; -1 leaves it to the deal."""
        for seat, (keys, chances) in zip(OPPONENT_SEATS, self._draws, strict=True):
            is_fixed = len(keys) == 1
            self._seated[rows, seat] = (
                keys if is_fixed else self._generator.choice(keys, len(rows), p=chances)
            )
        if self.role == "any" or self.starts.seats:
            return np.full(len(rows), NOBODY)
        if self.role == "defender":
            return self._generator.choice(OPPONENT_SEATS, len(rows))
        return np.full(len(rows), LEARNER)

    def opponent(self, row: int, seat: int) -> Opponent:
        return self._opponents[int(self._seated[row, seat])]

    def names(self, row: int) -> list[str]:
        """Who sits at a table, in seat order."""
        return ["learner", *(self.opponent(row, seat).name for seat in OPPONENT_SEATS)]

    def batches(self, rows: Ints, seats: NDArray[Any]) -> Iterator[tuple[Opponent, Ints]]:
        """Each opponent who sits in one of these seats, with the rows where it does."""
        if len(self._opponents) == 1:
            yield next(iter(self._opponents.values())), rows
            return
        keys = self._seated[rows, seats]
        for key in np.unique(keys).tolist():
            yield self._opponents[key], rows[keys == key]

    def _seed_bots(self) -> None:
        for key in sorted({key for draw in self._draws for key in draw.keys.tolist()}):
            self._opponents[key].seed(int(self._bot_generator.integers(2**32)))


def _for_role(starts: Starts, role: str) -> Starts:
    """Starts that give the learner its role, where the deal cannot."""
    if role != "any" and not starts.fixes_sides:
        raise SkatError(
            f"in tournament Skat the auction finds the declarer, so role cannot be {role!r} "
            "unless start_at comes after it"
        )
    # A file's seats are not random: in the ISS's games, seat 0 is always forehand.
    if starts.recorded is not None or (role != "any" and starts.ruleset.has_auction):
        return starts.seated(DECLARERS_BY_ROLE[role], declarer=role != "any")
    return starts


def _load(pools: _Pools) -> dict[str | int, Opponent]:
    specs = {_identity(spec): spec for pool in pools for spec, _ in pool}
    return {identity: Opponent(spec) for identity, spec in specs.items()}


def _ruleset_played_by(opponents: Iterable[Opponent]) -> Ruleset:
    """That of the first opponent who does not play the default, if there is one."""
    bots = (opponent.bot for opponent in opponents if not plays(opponent.bot, DEFAULT_RULESET))
    return next((ruleset for bot in bots for ruleset in RULESETS if plays(bot, ruleset)), DEFAULT_RULESET)


def _pools(opponents: Any) -> _Pools:
    if isinstance(opponents, str) or not isinstance(opponents, Sequence):
        return [_pool(opponents)] * len(OPPONENT_SEATS)
    if len(opponents) != len(OPPONENT_SEATS):
        raise SkatError(
            f"a list of opponents names one for each of the 2 other seats, but this has {len(opponents)}; "
            "for a pool to draw from, give a dict of weights, such as {'heuristic': 3, 'random': 1}"
        )
    return [_pool(pool) for pool in opponents]


def _pool(pool: Any) -> list[tuple[BotSpec, float]]:
    if not isinstance(pool, Mapping):
        return [(pool, 1.0)]
    for spec, weight in pool.items():
        if not isinstance(weight, Real) or not 0 <= float(weight) < math.inf:
            raise SkatError(
                f"the weight of opponent {spec!r} must be a finite number of at least 0, not {weight!r}"
            )
    if not any(pool.values()):
        raise SkatError("a pool of opponents needs at least one bot with a weight above 0")
    return list(pool.items())


def _chances(pool: list[tuple[BotSpec, float]]) -> NDArray[np.float64]:
    weights = np.array([weight for _, weight in pool], np.float64)
    weights /= weights.max()  # Keeps the sum finite.
    return np.asarray(weights / weights.sum())


def _identity(spec: BotSpec) -> str | int:
    """Equal for specs that need only one bot between them, which can then act on all their rows at once."""
    return os.fspath(spec) if isinstance(spec, str | os.PathLike) else id(spec)
