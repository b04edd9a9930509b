"""The algorithm: rollouts, advantages and the update. It touches no file."""

from skat_training.ppo.auxiliary import Minibatch
from skat_training.ppo.trainer import Trainer
from skat_training.ppo.update import Learner

__all__ = ["Learner", "Minibatch", "Trainer"]
