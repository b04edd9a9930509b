"""A setting either has an effect or is refused, and the opponents can settle the ruleset."""

from functools import partial

import gymnasium
import pytest

import skat_env
from skat_env import Bot, SkatError
from skat_env.envs import SingleSeatEnv, SkatVectorEnv
from skat_env.game import Tables

RENDERING = [skat_env.env, skat_env.parallel_env, SingleSeatEnv, SkatVectorEnv]


class TournamentBot(Bot):
    rulesets = ("tournament",)

    def act(self, view):
        return view.legal_actions()[0]


class DefaultGameBot(TournamentBot):
    rulesets = ("dealer-declares",)


@pytest.mark.parametrize("make", [*RENDERING, partial(skat_env.BatchEnv, 1)])
@pytest.mark.parametrize(
    ("settings", "cause"),
    [
        ({"target": 301}, "target has no effect.*mode='match'"),
        ({"mode": "round", "max_rounds": 3}, "max_rounds has no effect"),
        ({"ruleset": "tournament", "max_rounds": 36}, "max_rounds has no effect"),
        ({"ruleset": "tournament", "mode": "match", "target": 301}, "list has no target"),
    ],
)
def test_a_length_without_an_effect_is_refused(make, settings, cause):
    with pytest.raises(SkatError, match=cause):
        make(**settings)


@pytest.mark.parametrize("make", RENDERING)
def test_a_seat_to_render_needs_a_render_mode(make):
    with pytest.raises(SkatError, match="render_seat has no effect without a render_mode"):
        make(render_seat=1)


@pytest.mark.parametrize("make", RENDERING)
def test_an_unknown_reset_option_is_refused(make):
    with pytest.raises(SkatError, match=r"unknown reset option 'declarr' .did you mean 'declarer'"):
        make().reset(options={"declarr": 1})


@pytest.mark.parametrize("make", [SingleSeatEnv, SkatVectorEnv])
def test_an_opponent_settles_the_ruleset(make):
    assert make(opponents="random").ruleset.name == "dealer-declares"
    env = make(opponents=["random", TournamentBot()])
    assert env.reset(seed=0)[1]["action_mask"].shape[-1] == 48
    with pytest.raises(SkatError, match=r"DefaultGameBot.*dealer-declares"):
        make(opponents=[DefaultGameBot(), TournamentBot()])


def test_an_id_keeps_its_ruleset():
    with pytest.raises(SkatError, match=r"TournamentBot.*tournament"):
        gymnasium.make("skat_env:Skat-v0", opponents=TournamentBot())


@pytest.mark.parametrize("reward", [None, "points", {"win": 2, "score": 1}])
def test_tables_pay_the_rewards_of_a_batch(reward):
    tables, batch = Tables(4, seed=0), skat_env.BatchEnv(4, seed=0, reward=reward)
    batch.reset()
    for _ in range(33):
        actions = batch.sample_actions()
        paid = tables.apply(actions, weights=reward)
        assert (paid == batch.step(actions).rewards).all()
    assert paid.any()
