"""How strong MaskablePPO gets in ten minutes, and our trainer in half of one. Each has one thread."""

import tempfile
from argparse import Namespace
from collections.abc import Iterator
from time import perf_counter
from typing import Any

import numpy as np
import torch
from sb3_contrib import MaskablePPO

from benchmarks.table import Row
from benchmarks.timing import run_python
from skat_env.bots import Bot
from skat_env.encoding.encodings import encode_observations
from skat_env.engine.many import Ints
from skat_env.engine.types import Structs
from skat_env.envs.sb3 import SB3VecEnv
from skat_env.evaluation import evaluate_deals
from skat_env.game.tables import action_masks

DEALS = 10_000
EVALUATION_SEED = 2_000_003
OUR_SECONDS = 30
OUR_COMMAND = ("-m", "skat_env", "train", "configs/quick.toml", "--set", "processes=1")

# The best of six short trials.
PEER_TABLES = 512
PEER_REWARD = {"win": 0.5, "points": 1.0}
PEER_LEARNING_RATE = 3e-3
PEER_SETTINGS: dict[str, Any] = {
    "n_steps": 12,
    "batch_size": 512,
    "n_epochs": 1,
    "gamma": 1.0,
    "gae_lambda": 0.7,
    "ent_coef": 0.06,
    "policy_kwargs": {"net_arch": [128, 128], "activation_fn": torch.nn.ReLU},
}


class PeerBot(Bot):
    """Plays the model's best action, as our policies do."""

    def __init__(self, model: MaskablePPO) -> None:
        self.model = model

    def act_batch(self, views: Structs) -> Ints:
        observations, masks = encode_observations(views), action_masks(views)
        return np.asarray(
            self.model.predict(observations, action_masks=masks, deterministic=True)[0], np.int64
        )


def train_peer(seconds: float) -> MaskablePPO:
    """Train against the very bot that it is measured against. The clock starts once all is loaded."""
    torch.set_num_threads(1)
    # Checking the arguments of every distribution would cost the peer time.
    torch.distributions.Distribution.set_default_validate_args(False)
    env = SB3VecEnv(PEER_TABLES, opponents="heuristic", reward=PEER_REWARD)
    env.reset()
    env.step(env.action_masks().argmax(axis=1))
    end = perf_counter() + seconds

    def falling_rate(_: float) -> float:
        return PEER_LEARNING_RATE * min(1.0, max(0.0, (end - perf_counter()) / seconds))

    model = MaskablePPO("MlpPolicy", env, falling_rate, seed=0, device="cpu", **PEER_SETTINGS)
    end = perf_counter() + seconds
    return model.learn(2**62, callback=lambda *_: perf_counter() < end)


def time_to_strength(options: Namespace) -> Iterator[Row]:
    with tempfile.TemporaryDirectory() as folder:
        # Ours goes first, so that a fault shows at once. One iteration fills the compile cache.
        run_python(*OUR_COMMAND, "--set", "iterations=1", "--out", f"{folder}/warm-up", OMP_NUM_THREADS="1")
        seconds = run_python(*OUR_COMMAND, "--out", f"{folder}/run", OMP_NUM_THREADS="1")[0]
        ours = evaluate_deals(f"{folder}/run", "heuristic", DEALS, EVALUATION_SEED)
    model = train_peer(60 * options.peer_minutes)
    theirs = evaluate_deals(PeerBot(model), "heuristic", DEALS, EVALUATION_SEED)
    yield Row(
        f"Edge over `heuristic` on {DEALS:,} deals after `skat train configs/quick.toml`",
        f"{ours.edge:+.1f} ± {ours.edge_high - ours.edge:.1f} in {seconds:.1f} s",
        f"MaskablePPO, {model.num_timesteps / 1e6:.2f}M steps",
        f"{theirs.edge:+.1f} ± {theirs.edge_high - theirs.edge:.1f} in {60 * options.peer_minutes:g} s",
        f"{60 * options.peer_minutes / seconds:.3g}× in time",
        f"its edge in ≤ {OUR_SECONDS} s",
        ours.edge >= theirs.edge and seconds <= OUR_SECONDS,
    )
