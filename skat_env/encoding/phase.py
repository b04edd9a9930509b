"""The input `phase`: which of a round's four kinds of decision comes next."""

import numpy as np

from skat_env.engine.jit import each_row, kernel
from skat_env.engine.many import Ints
from skat_env.engine.state import BIDDING, PLAYING, ViewArray
from skat_env.engine.types import Structs

PHASE_VERSION = 1
PHASES = ("auction", "declaration", "declarer", "defender")
AUCTION, DECLARATION, DECLARER, DEFENDER = range(len(PHASES))


@kernel
def write_phases(views: ViewArray, phases: Ints) -> None:
    for row in each_row(len(views)):
        public = views[row].public
        if public.phase == PLAYING:
            phases[row] = DECLARER if public.to_move == public.declarer else DEFENDER
        else:
            phases[row] = AUCTION if public.phase == BIDDING else DECLARATION


def phases_of(structs: Structs) -> Ints:
    """The index in `PHASES` of the next decision at each of the engine's tables or views."""
    phases = np.empty(len(structs), np.int64)
    write_phases(np.ascontiguousarray(structs), phases)
    return phases
