"""Small training runs for tests, in this process or in one of their own."""

import random
import subprocess
import sys
import time

import numpy as np
import torch

from skat_env.encoding.critic_features import first_seats
from skat_env.game import Tables
from skat_training.config import load_config
from skat_training.machine.distributed import Team
from skat_training.ppo.episodes import Terms
from skat_training.ppo.playing import play
from skat_training.ppo.trainer import Trainer
from skat_training.run.checkpoint import Checkpoint

QUIET = {"eval_every": 0, "final_eval_deals": 0}
LEAGUE = {"league_share": 0.5, "snapshot_every": 2, "snapshots": 2}
SAVINGS = {"action_values": True, "order_features": True, "decided_share": 0.2, "update_share": 0.5}
OWN_NETWORKS = {"actor": "user_networks:Awkward", "critic": "user_networks:StateCritic"}


class Dice:
    """A user's bot, with a generator of its own."""

    def __init__(self, seed):
        self.generator = random.Random(seed)

    def act(self, view):
        return self.generator.choice(view.legal_actions())


def tiny(**changes):
    return load_config("smoke", QUIET | changes)


def trainer_for(config):
    torch.set_num_threads(1)
    return Trainer(Checkpoint(config), torch.device("cpu"), Team())


def played_by(trainer, device=None, **aids):
    config, generator = trainer.config, np.random.default_rng(0)
    tables = Tables(config.tables, 0, config.episode_length, config.rules)
    lineup = trainer.league.draw_lineup(first_seats(tables.structs), generator)
    terms = Terms(*config.reward_weights, **aids)
    return play(tables, lineup, trainer.actor, terms, device or trainer.device, generator)


def set_flags(**changes):
    return [part for key, value in (QUIET | changes).items() for part in ("--set", f"{key}={value}")]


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
    return all(a and a.keys() == b.keys() and all(torch.equal(a[key], b[key]) for key in a) for a, b in pairs)
