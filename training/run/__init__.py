"""A run: its folder, its checkpoints, and the loop that fills them."""

from skat_training.config.settings import BASELINES
from skat_training.run.loop import RunResult, follow
from skat_training.run.sources import load_actor
from skat_training.run.training import resume, train, train_seeds

__all__ = ["BASELINES", "RunResult", "follow", "load_actor", "resume", "train", "train_seeds"]
