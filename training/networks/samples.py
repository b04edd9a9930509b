"""Positions and weights to try a network on."""

import numpy as np
import torch
from torch import nn

from skat_env.encoding.critic import LEARNER
from skat_env.encoding.encodings import encode_positions
from skat_env.engine.state import NUM_SEATS
from skat_env.engine.types import Structs
from skat_env.game.tables import Tables, action_masks
from skat_training.config import Config
from skat_training.machine.device import CPU
from skat_training.networks.inputs import actor_outputs, critic_values, mover_views
from skat_training.networks.outputs import Outputs, known_outputs

_SAMPLES = 48


def sample_tables(config: Config) -> Structs:
    """Positions from all phases: table `i` has taken `i` random actions, or dealt anew on the way."""
    tables, generator = Tables(_SAMPLES, 0, config.episode_length, config.rules), np.random.default_rng(0)
    for step in range(1, _SAMPLES):
        rows = tables.all_rows[step:]
        masks = action_masks(tables.views(rows))
        tables.apply((masks * (1 + generator.random(masks.shape))).argmax(axis=1), rows)
        tables.deal(np.flatnonzero(tables.is_over))
    return tables.structs


def sample_outputs(network: nn.Module, kind: str, tables: Structs) -> Outputs:
    """An actor's known outputs, or a critic's values."""
    if kind == "actor":
        return known_outputs(actor_outputs(network, mover_views(tables), CPU))
    players = np.full((len(tables), NUM_SEATS), LEARNER, np.int8)
    return {"values": critic_values(network, tables, encode_positions(tables, players), CPU)}


@torch.no_grad()
def perturbed(network: nn.Module) -> nn.Module:
    """The network with noise on its weights, since a layer that starts at zero hides all before it."""
    with CPU.own_randomness(0):
        for parameter in network.parameters():
            if parameter.requires_grad:
                parameter.add_(torch.randn_like(parameter), alpha=0.02)
    return network
