"""A run: its folder, its checkpoints, and the loop that fills them."""

from skat_training.run.loop import BASELINES, RunResult, follow, resume, train

__all__ = ["BASELINES", "RunResult", "follow", "resume", "train"]
