"""The encodings of `skat_env.encoding`, by the same kernels and with the same bytes."""

from collections.abc import Collection
from typing import NamedTuple

import torch
from torch import Tensor

from skat_env.encoding.encodings import INPUT_ENCODINGS, encodings_of
from skat_env.encoding.hidden_cards import write_hidden_cards
from skat_env.encoding.history import PADDING, write_histories
from skat_env.encoding.order import FRAME_ORDER, OPTION_ORDER, write_order
from skat_env.encoding.phase import write_phases
from skat_env.engine import many
from skat_env.engine.cards import NUM_CARDS
from skat_env.engine.state import VIEW
from skat_env.game.rulesets import Ruleset
from skat_env.tensors.launch import launch


class Capacity(NamedTuple):
    """How many frames and options to allocate, so that the host need not wait for a device to count them.

    A view that does not fit gets an empty mask. Spare options point at the first frame and the first view.
    """

    frames: int
    options: int


def mover_views(tables: Tensor) -> Tensor:
    views = tables.new_zeros(len(tables), VIEW.itemsize)
    launch(many.write_mover_views, tables, views)
    return views


def option_counts(views: Tensor, ruleset: Ruleset) -> Tensor:
    """[2, views]: how many frames and options each has."""
    counts = views.new_empty(2, len(views), dtype=torch.int64)
    launch(encodings_of(ruleset).count_options, views, counts)
    return counts


def encode_inputs(
    views: Tensor, ruleset: Ruleset, names: Collection[str], capacity: Capacity | None = None
) -> dict[str, Tensor]:
    """At least the named inputs of a policy file, and `action_mask`."""
    encodings, kinds = encodings_of(ruleset), {INPUT_ENCODINGS[name] for name in names}
    masks = views.new_empty(len(views), ruleset.num_actions, dtype=torch.int8)
    inputs = {"action_mask": masks}
    if kinds & {"options", "order"}:
        ends = option_counts(views, ruleset).cumsum(dim=1)
        num_frames, num_options = capacity or ends[:, -1:].sum(dim=1).tolist()  # 0 if there are no views.
        options = {
            "frames": views.new_zeros(num_frames, encodings.frame.itemsize),
            "options": views.new_zeros(num_options, encodings.option.itemsize),
            "option_frames": ends.new_zeros(num_options),
            "option_actions": ends.new_zeros(num_options),
        }
        given = views.clone() if encodings.needs_copies else views
        launch(encodings.write_options, given, ends, *options.values(), masks)
        inputs |= options
        if "order" in kinds:
            inputs["frame_order"] = views.new_zeros(num_frames, FRAME_ORDER.itemsize)
            inputs["option_order"] = views.new_zeros(num_options, OPTION_ORDER.itemsize)
            launch(write_order, views, ends, inputs["frame_order"], inputs["option_order"])
    else:
        launch(many.write_masks, views, masks)
    if "observation" in names:
        inputs["observation"] = views.new_empty(len(views), encodings.observation.size, dtype=torch.float32)
        launch(encodings.write_observations, views, inputs["observation"])
    if "history" in names:
        inputs["history"] = encode_histories(views, ruleset)
    if "phase" in names:
        inputs["phase"] = encode_phases(views)
    return inputs


def encode_phases(views: Tensor) -> Tensor:
    phases = views.new_empty(len(views), dtype=torch.int64)
    launch(write_phases, views, phases)
    return phases


def encode_histories(views: Tensor, ruleset: Ruleset) -> Tensor:
    histories = views.new_full((len(views), ruleset.max_actions, 2), PADDING, dtype=torch.int64)
    launch(write_histories, views, ruleset.num_actions, histories)
    return histories


def hidden_cards(tables: Tensor) -> Tensor:
    """[tables, 32]: where the cards lie that each mover cannot place, as in `BatchEnv.hidden_cards`."""
    places = tables.new_empty(len(tables), NUM_CARDS, dtype=torch.int8)
    launch(write_hidden_cards, tables, places)
    return places


def encode_states(tables: Tensor, ruleset: Ruleset) -> Tensor:
    encodings = encodings_of(ruleset)
    states = tables.new_empty(len(tables), encodings.state.size, dtype=torch.float32)
    launch(encodings.write_states, tables, tables.new_empty(len(tables), VIEW.itemsize), states)
    return states


def encode_positions(tables: Tensor, players: Tensor, ruleset: Ruleset) -> Tensor:
    encodings = encodings_of(ruleset)
    positions = tables.new_zeros(len(tables), encodings.position.itemsize)
    launch(
        encodings.write_positions, tables.clone() if encodings.needs_copies else tables, players, positions
    )
    return positions
