"""Small training runs for tests, in this process or in one of their own."""

import random
import subprocess
import sys
import time

import numpy as np
import torch

from skat_env.encoding.critic import first_seats
from skat_env.game import Tables
from skat_training.config import load_config
from skat_training.machine.distributed import Team
from skat_training.ppo.advantages import estimate_advantages
from skat_training.ppo.episodes import Shaping
from skat_training.ppo.rollout import collect_rollout
from skat_training.ppo.trainer import Trainer
from skat_training.run.checkpoint import Checkpoint

QUIET = {"eval_every": 0, "final_eval_deals": 0}
PLAIN_PPO = {"action_values": False, "update_share": 1.0, "critic_share": 0.0, "decided_share": 1.0}
LEAGUE = {"league_share": 0.5, "snapshot_every": 2, "snapshots": 2}
SAVINGS = {"action_values": True, "order_features": True, "update_share": 0.5}
OWN_NETWORKS = {"actor": "user_networks:Awkward", "critic": "user_networks:StateCritic"}


class Dice:
    """A user's bot, with a generator of its own."""

    def __init__(self, seed):
        self.generator = random.Random(seed)

    def act(self, view):
        return self.generator.choice(view.legal_actions())


def tiny(**changes):
    return load_config("smoke", QUIET | PLAIN_PPO | changes)


def trainer_for(config):
    torch.set_num_threads(1)
    return Trainer(Checkpoint(config), torch.device("cpu"), Team())


def played_by(trainer, device=None, **aids):
    config, generator = trainer.config, np.random.default_rng(0)
    tables = Tables(config.tables, 0, config.episode_length, config.rules)
    lineup = trainer.league.draw_lineup(first_seats(tables.structs), generator)
    shaping = Shaping(*config.reward_weights, **aids)
    return collect_rollout(tables, lineup, trainer.actor, shaping, device or trainer.device, generator)


def estimates_of(trainer, rollout):
    return estimate_advantages(rollout, trainer.critic, trainer.config, trainer.device, torch.Generator())


def payoffs_of(rollout):
    """[tables, 3]"""
    choices = rollout.choices
    return torch.zeros(int(choices.rows.max()) + 1, 3).index_add(0, choices.rows, choices.rewards).numpy()


def set_flags(**changes):
    return [
        part for key, value in (QUIET | PLAIN_PPO | changes).items() for part in ("--set", f"{key}={value}")
    ]


def start_skat(*arguments, launcher=(), **options):
    command = [sys.executable, *launcher, "-m", "skat_env", *map(str, arguments)]
    return subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True, **options)


def wait_for(path, process):
    deadline = time.monotonic() + 600
    while not path.exists():
        assert process.poll() is None, process.stderr.read()
        assert time.monotonic() < deadline
        time.sleep(0.01)


def same_weights(first, second):
    pairs = [(first.actor, second.actor), (first.critic, second.critic)]
    pairs = pairs[:1] if first.config.shares_trunk else pairs
    return all(a and a.keys() == b.keys() and all(torch.equal(a[key], b[key]) for key in a) for a, b in pairs)
