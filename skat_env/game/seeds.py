"""Seeds, and the independent random streams that come from one."""

from typing import TypeAlias

import numpy as np

from skat_env.engine.chance import Streams
from skat_env.errors import whole_number

Seed: TypeAlias = int | np.random.SeedSequence | None


def seed_sequence(seed: Seed) -> np.random.SeedSequence:
    """Check a seed. `None` draws one from the operating system."""
    if isinstance(seed, np.random.SeedSequence):
        return seed
    return np.random.SeedSequence(None if seed is None else whole_number("seed", seed, 0))


def derive_seed(seed: Seed, *purpose: int | str) -> np.random.SeedSequence:
    """A seed for one purpose, such as `("evaluation", 3)`, independent of those for all other purposes."""
    parent = seed_sequence(seed)
    key = [int.from_bytes(part.encode()) if isinstance(part, str) else part for part in purpose]
    return np.random.SeedSequence(parent.entropy, spawn_key=(*parent.spawn_key, *key))


def random_streams(seed: Seed, count: int = 1) -> Streams:
    """Streams for the engine's generator. Stream `i` is the same whatever `count` is."""
    return np.random.PCG64(seed_sequence(seed)).random_raw(count)
