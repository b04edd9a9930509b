"""Learning from a share of the decisions must estimate the same gradient as learning from all."""

import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from training_runs import same_weights, tiny, trainer_for

from skat_training.ppo.update import importance_sample
from skat_training.run import resume, train

SIZES = st.lists(st.floats(0, 1e6, width=32), min_size=1, max_size=60)


def select(sizes, count, generator):
    sampler = torch.Generator().manual_seed(int(generator.integers(2**63)))
    return (each.numpy() for each in importance_sample(torch.tensor(sizes), count, sampler))


@given(SIZES, st.integers(1, 70), st.integers(0, 100))
def test_as_many_distinct_rows_as_asked_for_are_drawn_with_bounded_weights(sizes, count, seed):
    rows, weights = select(np.array(sizes, np.float32), count, np.random.default_rng(seed))
    assert len(set(rows) & set(range(len(sizes)))) == len(rows) == len(weights) == min(count, len(sizes))
    assert 0 < weights.min() <= weights.max() < 3.34


def test_a_weighted_mean_is_unbiased_even_for_rows_of_no_size():
    generator, totals = np.random.default_rng(0), np.zeros(10)
    for _ in range(4000):
        rows, weights = select(np.array([0, 0, 0, 0, 0.1, 0.1, 1, 2, 5, 100], np.float32), 4, generator)
        totals[rows] += weights / len(rows)
    np.testing.assert_allclose(totals / 4000, 0.1, rtol=0.12)


def test_drawing_by_size_is_far_less_noisy_than_drawing_evenly():
    generator = np.random.default_rng(0)
    gradients = (generator.standard_normal(1000) ** 3).astype(np.float32)

    def noise(sizes):
        draws = (select(sizes, 300, generator) for _ in range(100))
        return np.var([(weights * gradients[rows]).mean() for rows, weights in draws])

    assert noise(np.abs(gradients)) < noise(np.ones_like(gradients)) / 10


def test_an_update_on_a_share_reports_the_entropy_of_all_decisions():
    whole, part = (
        trainer_for(tiny(tables=256, learning_rate=1e-9, update_share=share)).iterate()
        for share in (1.0, 0.3)
    )
    assert part["ppo/entropy"] != whole["ppo/entropy"]
    assert part["ppo/entropy"] == pytest.approx(whole["ppo/entropy"], rel=0.05)


def test_the_smallest_share_still_fills_each_minibatch():
    metrics = trainer_for(tiny(tables=8, minibatches=8, update_share=0.01)).iterate()
    assert metrics["ppo/entropy"] > 0


def test_a_run_on_a_share_resumes_exactly(tmp_path):
    whole = train(tiny(update_share=0.3), tmp_path / "whole").checkpoint
    train(tiny(update_share=0.3, max_minutes=1e-9), tmp_path / "cut")
    assert same_weights(resume(tmp_path / "cut", {"max_minutes": 0}).checkpoint, whole)
