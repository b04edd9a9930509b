"""What `skat compile` runs where torch is installed."""

import torch

from skat_env.envs import BatchEnv
from skat_env.game import Ruleset
from skat_env.precompile import DTYPES
from skat_training.config import load_config
from skat_training.machine.distributed import Team
from skat_training.ppo.state import TrainerState
from skat_training.ppo.trainer import Trainer


def training(ruleset: Ruleset) -> None:
    """An iteration of the trainer, and a step of the environment on tensors."""
    Trainer(
        TrainerState(load_config("smoke", {"ruleset": ruleset.name})), torch.device("cpu"), Team()
    ).iterate()
    for dtype in DTYPES:
        batch = BatchEnv(2, 0, dtype=dtype, ruleset=ruleset, device="cpu")
        batch.reset()
        batch.step(batch.sample_actions())
