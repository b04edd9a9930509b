"""The algorithm: playing, advantages and the update. It touches no file."""

from skat_training.ppo.trainer import Trainer
from skat_training.ppo.update import Learner, Minibatch, Targets

__all__ = ["Learner", "Minibatch", "Targets", "Trainer"]
