"""A run: its folder, its checkpoints, and the loop that fills them."""

from skat_training.run.loop import BASELINES, RunResult, follow
from skat_training.run.training import resume, train, train_seeds

__all__ = ["BASELINES", "RunResult", "follow", "resume", "train", "train_seeds"]
