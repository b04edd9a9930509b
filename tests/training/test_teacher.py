"""Distilling a shipped policy."""

from types import SimpleNamespace

import pytest
import torch

from skat_env import load_bot
from skat_env.game import Tables
from skat_training import load_config
from skat_training.ppo.auxiliary import named_extra_loss


def test_the_students_loss_is_least_where_it_plays_as_its_teacher():
    loss = named_extra_loss(load_config("ppo-tournament-v2-student"))
    views = Tables(50, seed=0, ruleset="tournament").views()
    logits = torch.zeros(50, load_config("tournament").rules.num_actions, requires_grad=True)
    optimizer = torch.optim.Adam([logits], 0.3)
    for _ in range(200):
        optimizer.zero_grad()
        loss(SimpleNamespace(views=views, logits=logits, weights=torch.ones(50))).backward()
        optimizer.step()
    wanted = load_bot("ppo-tournament-v1").probabilities_batch(views)
    assert logits.softmax(dim=1).detach().numpy() == pytest.approx(wanted, abs=0.02)
