"""The input `phase`: which of a round's four kinds of decision comes next."""

import numpy as np

from skat_env.engine.jit import each_row, inner, kernel
from skat_env.engine.many import Ints
from skat_env.engine.state import BIDDING, PLAYING, Public, ViewArray
from skat_env.engine.types import Structs

PHASE_VERSION = 1
PHASES = ("auction", "declaration", "declarer", "defender")
AUCTION, DECLARATION, DECLARER, DEFENDER = range(len(PHASES))


@inner
def phase_of(public: Public) -> int:
    if public.phase == PLAYING:
        return DECLARER if public.to_move == public.declarer else DEFENDER
    return AUCTION if public.phase == BIDDING else DECLARATION


@kernel
def write_phases(views: ViewArray, phases: Ints) -> None:
    for row in each_row(len(views)):
        phases[row] = phase_of(views[row].public)


def phases_of(structs: Structs) -> Ints:
    """The index in `PHASES` of the next decision at each of the engine's tables or views."""
    phases = np.empty(len(structs), np.int64)
    write_phases(np.ascontiguousarray(structs), phases)
    return phases
