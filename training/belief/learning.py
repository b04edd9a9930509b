"""Train a belief on fresh deals, each seen once, and write its file."""

import time
from collections.abc import Callable
from pathlib import Path

import numpy as np
import torch
from torch.nn.functional import cross_entropy

from skat_env import __version__
from skat_env.bots.loading import parse_spec
from skat_env.engine.state import NUM_SEATS
from skat_env.errors import SkatError
from skat_env.game.seeds import derive_seed
from skat_training.belief.games import KNOWN, Players, examples
from skat_training.belief.network import BeliefNetwork, network_inputs
from skat_training.belief.settings import BeliefConfig
from skat_training.export import export_module
from skat_training.machine.device import CPU, tuned
from skat_training.machine.distributed import Team
from skat_training.ppo.soap import Optimizer, descend

_DEALS_AT_ONCE = 40_000  # So many that two positions of one deal are many steps apart.
_MAX_GRAD_NORM = 1.0


def learn_belief(config: BeliefConfig, out: Path, report: Callable[[int, float], None]) -> None:
    """Now and then, `report` gets the deals so far and the recent cross-entropy of a hidden card."""
    started = time.process_time()
    with tuned(CPU.target, threads=1), CPU.own_randomness(config.seed):
        network = _trained(config, report)
    settings = config.model_dump()
    for player in settings["players"]:
        player["bot"] = parse_spec(player["bot"]).label  # A spec may hold a path or a password.
    notes = {"trainer": f"skat-env {__version__}", "cpu_seconds": round(time.process_time() - started)}
    export_module(network, out, ruleset=config.ruleset, belief_config=settings, **notes)


def _trained(config: BeliefConfig, report: Callable[[int, float], None]) -> BeliefNetwork:
    generator = np.random.default_rng(derive_seed(config.seed, "belief training"))
    players = Players(config, generator)
    network = BeliefNetwork(config.rules, config.suit_width, config.deal_width, config.blocks)
    optimizer, team = Optimizer([*network.parameters()]), Team()
    for played in range(0, config.deals, _DEALS_AT_ONCE):
        deals = min(_DEALS_AT_ONCE, config.deals - played)
        positions, losses = players.positions(deals), []
        for start in range(0, len(positions), config.batch_size):
            batch = positions[start : start + config.batch_size]
            views, places = examples(batch, generator.integers(NUM_SEATS, size=len(batch)))
            logits = network(**network_inputs(views))["hidden_cards"]
            total = cross_entropy(logits.mT, torch.from_numpy(places), ignore_index=KNOWN, reduction="sum")
            loss = total / max(1, int((places != KNOWN).sum()))
            if not loss.isfinite():
                raise SkatError("the belief's loss is no longer finite; lower learning_rate")
            progress = (played + deals * start / len(positions)) / config.deals
            descend(loss, [network], optimizer, config.learning_rate * (1 - progress), _MAX_GRAD_NORM, team)
            losses.append(loss.item())
        report(played + deals, sum(losses) / max(1, len(losses)))
    return network
