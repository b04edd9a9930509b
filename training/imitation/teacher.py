"""Distillation, as an `extra_loss`: it carries a policy over to layers that `init_from` cannot fit."""

from functools import cache

import torch
from torch import Tensor

from skat_env.bots.policy import PolicyBot
from skat_env.bots.sources import shipped_policies
from skat_training.ppo.auxiliary import Minibatch

_WEIGHT = 10
"""It drowns PPO's own loss, while the critic learns as always."""


def follow_tournament_v1(batch: Minibatch) -> Tensor:
    """The cross-entropy with `ppo-tournament-v1`, in the learner's own deals."""
    wanted = torch.from_numpy(_teacher().probabilities_batch(batch.views)).to(batch.logits.device)
    losses = -(wanted * batch.logits.log_softmax(dim=1)).sum(dim=1)
    return _WEIGHT * (batch.weights * losses).mean()


@cache
def _teacher() -> PolicyBot:
    return PolicyBot(shipped_policies()["ppo-tournament-v1"])
