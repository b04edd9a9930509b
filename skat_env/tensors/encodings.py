"""The encodings of `skat_env.encoding`, by the same kernels and with the same bytes."""

from collections.abc import Collection
from typing import NamedTuple

import torch
from torch import Tensor

from skat_env.bots.policy_file import INPUT_ENCODINGS
from skat_env.encoding import observation, options, order
from skat_env.encoding.critic_features import position_size, write_positions
from skat_env.encoding.tournament_position import write_tournament_positions
from skat_env.engine import many
from skat_env.engine.state import VIEW
from skat_env.game.rulesets import Ruleset
from skat_env.tensors.launch import launch


class Room(NamedTuple):
    """Sizes for the options encoding, so that the host need not wait for a device to count them.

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
    launch(options.counting_kernel(ruleset), views, counts)
    return counts


def encode_inputs(
    views: Tensor, ruleset: Ruleset, names: Collection[str], room: Room | None = None
) -> dict[str, Tensor]:
    """At least the named inputs of a policy file, and `action_mask`."""
    masks = views.new_empty(len(views), ruleset.num_actions, dtype=torch.int8)
    inputs = {"action_mask": masks}
    if any(INPUT_ENCODINGS[name] != "observation" for name in names):
        ends = option_counts(views, ruleset).cumsum(dim=1)
        room = room or Room(*ends[:, -1:].sum(dim=1).tolist())  # With no views, the sums are 0.
        inputs |= _encode_options(views, ruleset, ends, room, masks)
        if any(INPUT_ENCODINGS[name] == "order" for name in names):
            inputs["frame_order"] = views.new_zeros(room.frames, order.FRAME_ORDER.itemsize)
            inputs["option_order"] = views.new_zeros(room.options, order.OPTION_ORDER.itemsize)
            launch(order.write_order, views, ends, inputs["frame_order"], inputs["option_order"])
    else:
        launch(many.write_masks, views, masks)
    if "observation" in names:
        size = observation.observation_layout(ruleset).size
        inputs["observation"] = views.new_empty(len(views), size, dtype=torch.float32)
        launch(observation.observation_kernel(ruleset), views, inputs["observation"])
    return inputs


def encode_states(tables: Tensor, ruleset: Ruleset) -> Tensor:
    states = tables.new_empty(len(tables), observation.state_layout(ruleset).size, dtype=torch.float32)
    launch(observation.state_kernel(ruleset), tables, tables.new_empty(len(tables), VIEW.itemsize), states)
    return states


def encode_positions(tables: Tensor, players: Tensor, ruleset: Ruleset) -> Tensor:
    positions = tables.new_zeros(len(tables), position_size(ruleset))
    if ruleset.has_auction:
        launch(write_tournament_positions, tables, players, torch.empty_like(tables), positions)
    else:
        launch(write_positions, tables, players, positions)
    return positions


def _encode_options(
    views: Tensor, ruleset: Ruleset, ends: Tensor, room: Room, masks: Tensor
) -> dict[str, Tensor]:
    frame_size, option_size = options.options_sizes(ruleset)
    encoded = {
        "frames": views.new_zeros(room.frames, frame_size),
        "options": views.new_zeros(room.options, option_size),
        "option_frames": ends.new_zeros(room.options),
        "option_actions": ends.new_zeros(room.options),
    }
    views = views.clone() if ruleset.has_auction else views  # That kernel changes them.
    launch(options.options_kernel(ruleset), views, ends, *encoded.values(), masks)
    return encoded
