"""The options encoding: a decision as a list of options, each described in the terms that players think in.

An option is a legal action under one contract. A frame is the whole view under that contract. In card play
there is one frame; before it there are five, so a discard is five options and a contract is one.
"""

from collections.abc import Callable
from typing import Annotated, Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from skat_env.encoding import tournament_options as tournament
from skat_env.encoding.canonical import row_fits, row_starts
from skat_env.encoding.options_features import FRAME, OPTION, write_card_options, write_frame
from skat_env.encoding.tournament_features import TOURNAMENT_FRAME, TOURNAMENT_OPTION
from skat_env.engine.bits import count, lowest, without_lowest
from skat_env.engine.cards import NUM_CONTRACTS
from skat_env.engine.jit import each_row, kernel
from skat_env.engine.many import Ints, write_mask
from skat_env.engine.state import DECLARING, DISCARDING, FIRST_CONTRACT_ACTION, PLAYING, ViewArray
from skat_env.engine.types import Structs
from skat_env.engine.view import view_actions
from skat_env.game.rulesets import Ruleset, ruleset_of

OPTIONS_VERSION = 1
FRAME_SIZE, OPTION_SIZE = FRAME.itemsize, OPTION.itemsize


class Options(NamedTuple):
    """The decisions of N views. The field names are the input names of a policy file."""

    frames: NDArray[np.uint8]
    """[frames, FRAME_SIZE]"""
    options: NDArray[np.uint8]
    """[options, OPTION_SIZE]"""
    option_frames: Ints
    """[options]: the index of each option's frame."""
    option_actions: Ints
    """[options]: `actions * view + action`, the logit that each option counts towards."""
    action_mask: NDArray[np.int8]
    """[N, actions]"""


def options_sizes(ruleset: Ruleset) -> tuple[int, int]:
    """How many features a frame and an option have."""
    frame, option = _dtypes(ruleset)
    return frame.itemsize, option.itemsize


def encode_options(views: Structs) -> Options:
    """Encode views of seats to move."""
    ruleset = ruleset_of(views)
    if ruleset.has_auction:
        # A copy for the kernel to change, and quicker than `copy`, which goes field by field.
        views = views.take(np.arange(len(views)))
    ends, (frame, option) = option_ends(views, ruleset), _dtypes(ruleset)
    num_frames, num_options = ends[:, -1] if len(views) else (0, 0)
    encoded = Options(
        np.zeros((num_frames, frame.itemsize), np.uint8),
        np.zeros((num_options, option.itemsize), np.uint8),
        np.empty(num_options, np.int64),
        np.empty(num_options, np.int64),
        np.empty((len(views), ruleset.num_actions), np.int8),
    )
    options_kernel(ruleset)(
        views, ends, encoded.frames.ravel().view(frame), encoded.options.ravel().view(option), *encoded[2:]
    )
    return encoded


def option_ends(views: Structs, ruleset: Ruleset) -> Ints:
    """[2, views]: the running totals of the views' frames and options."""
    counts = np.empty((2, len(views)), np.int64)
    counting_kernel(ruleset)(views, counts)
    return counts.cumsum(axis=1)


def counting_kernel(ruleset: Ruleset) -> Callable[..., None]:
    return tournament.count_options if ruleset.has_auction else _count


def options_kernel(ruleset: Ruleset) -> Callable[..., None]:
    """It leaves out the views for which the arrays have no room, and gives those an empty mask."""
    return tournament.write_options if ruleset.has_auction else _write


def _dtypes(ruleset: Ruleset) -> tuple[np.dtype[np.void], np.dtype[np.void]]:
    return (TOURNAMENT_FRAME, TOURNAMENT_OPTION) if ruleset.has_auction else (FRAME, OPTION)


@kernel
def _count(views: ViewArray, counts: Ints) -> None:
    for row in each_row(len(views)):
        phase = views[row].public.phase
        counts[0, row] = 1 if phase == PLAYING else NUM_CONTRACTS
        counts[1, row] = count(view_actions(views[row])) * (NUM_CONTRACTS if phase == DISCARDING else 1)


@kernel
def _write(
    views: ViewArray,
    ends: Ints,
    frames: Annotated[Structs, FRAME],
    options: Annotated[Structs, OPTION],
    option_frames: Ints,
    option_actions: Ints,
    masks: Any,
) -> None:
    for row in each_row(len(views)):
        if not row_fits(ends, row, frames, options):
            write_mask(0, masks[row])
            continue
        view, (frame, option) = views[row], row_starts(ends, row)
        phase, legal = view.public.phase, view_actions(view)
        write_mask(legal, masks[row])
        declared = view.public.contract
        for contract in range(declared, declared + 1) if phase == PLAYING else range(NUM_CONTRACTS):
            write_frame(view, contract, frames[frame])
            actions = legal & (1 << FIRST_CONTRACT_ACTION + contract) if phase == DECLARING else legal
            if phase != DECLARING:
                write_card_options(view, contract, actions, options, option)
            while actions:
                option_frames[option] = frame
                option_actions[option] = masks.shape[1] * row + lowest(actions)
                option += 1
                actions = without_lowest(actions)
            frame += 1
