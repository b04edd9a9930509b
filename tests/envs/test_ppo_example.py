"""The one-file PPO on `BatchEnv`."""

import runpy
from pathlib import Path

import pytest

from skat_env.evaluation import evaluate_deals


@pytest.fixture
def example():
    pytest.importorskip("torch")
    return runpy.run_path(str(Path(__file__).parents[2] / "examples" / "ppo_one_file.py"))


def test_a_return_stops_at_the_end_of_its_episode(example):
    import torch

    rewards, values = torch.tensor([0.0, 1, 0]).view(3, 1, 1), torch.tensor([5.0, 2, 7]).view(3, 1, 1)
    terminated = torch.tensor([[False], [True], [False]])
    returns = example["lambda_returns"](rewards, values, terminated, torch.tensor([[4.0]]))
    assert returns.flatten().tolist() == pytest.approx([0.9 * 1 + 0.1 * 2, 1, 4])


def test_a_short_run_ends_with_a_policy_file_that_beats_random(example, tmp_path):
    example["main"](steps=50_000, out=tmp_path / "bot.onnx")
    assert evaluate_deals(tmp_path / "bot.onnx", "random", deals=1000).edge_low > 0
