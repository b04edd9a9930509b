"""The frames and options of a tournament decision.

Until the pickup there are three frames: the longest suit, Grand and Null. A bid, a hold and Hand are options
of each, since one good game is reason enough. Then each contract has a frame, and in the end only one has.
"""

from typing import Annotated, Any

from skat_env.encoding.canonical import row_fits, row_starts
from skat_env.encoding.hand_features import longest_suit
from skat_env.encoding.tournament_features import (
    TOURNAMENT_FRAME,
    TOURNAMENT_OPTION,
    write_tournament_frame,
    write_tournament_option,
)
from skat_env.engine.bits import count, lowest, without_lowest
from skat_env.engine.cards import GRAND, NULL
from skat_env.engine.jit import each_row, inner, kernel
from skat_env.engine.many import Ints, write_mask
from skat_env.engine.state import (
    BID,
    BIDDING,
    DECLARING,
    DISCARDING,
    FIRST_CONTRACT_ACTION,
    HAND,
    HOLD,
    NO_TARGET,
    PICKING_UP,
    View,
    ViewArray,
)
from skat_env.engine.tournament import contract_actions
from skat_env.engine.types import Structs
from skat_env.engine.view import view_actions

TOURNAMENT_OPTIONS_VERSION = 1


@inner
def _contracts(view: View) -> int:
    """The set of the contracts that get a frame."""
    phase = view.public.phase
    if phase in (BIDDING, PICKING_UP):
        return 1 << longest_suit(view.hand) | 1 << GRAND | 1 << NULL
    if phase in (DISCARDING, DECLARING):
        return contract_actions(view.public) >> FIRST_CONTRACT_ACTION
    return 1 << max(0, view.public.contract)


@inner
def _actions(view: View, contract: int) -> int:
    """The set of the legal actions that are options under a contract."""
    phase, legal = view.public.phase, view_actions(view)
    if phase == DECLARING:
        return legal & 1 << FIRST_CONTRACT_ACTION + contract
    if phase in (BIDDING, PICKING_UP) and contract >= GRAND:
        return legal & (1 << BID | 1 << HOLD | 1 << HAND)
    return legal


@kernel
def count_options(views: ViewArray, counts: Ints) -> None:
    for row in each_row(len(views)):
        contracts = _contracts(views[row])
        counts[0, row], counts[1, row] = count(contracts), 0
        while contracts:
            counts[1, row] += count(_actions(views[row], lowest(contracts)))
            contracts = without_lowest(contracts)


@kernel
def write_options(
    views: ViewArray,
    ends: Ints,
    frames: Annotated[Structs, TOURNAMENT_FRAME],
    options: Annotated[Structs, TOURNAMENT_OPTION],
    option_frames: Ints,
    option_actions: Ints,
    masks: Any,
) -> None:
    """`views` is a copy, and is changed."""
    for row in each_row(len(views)):
        if not row_fits(ends, row, frames, options):
            write_mask(0, masks[row])
            continue
        view, (frame, option) = views[row], row_starts(ends, row)
        write_mask(view_actions(view), masks[row])
        view.public.target = NO_TARGET  # A deal's points count the same wherever a list stands.
        if view.public.declarer < 0:
            view.public.declarer = view.seat
        contracts = _contracts(view)
        while contracts:
            contract, contracts = lowest(contracts), without_lowest(contracts)
            write_tournament_frame(view, contract, frames[frame])
            actions = _actions(view, contract)
            while actions:
                action, actions = lowest(actions), without_lowest(actions)
                write_tournament_option(view, contract, action, options[option])
                option_frames[option], option_actions[option] = frame, masks.shape[1] * row + action
                option += 1
            frame += 1
