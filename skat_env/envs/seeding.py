"""The ways in which Gymnasium lets an environment be seeded."""

import numpy as np

from skat_env.errors import list_of, whole_number
from skat_env.game.seeds import Seed

_NO_KNOWN_SEED = -1
"""Gymnasium's `np_random_seed` for a generator that no integer has made."""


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
