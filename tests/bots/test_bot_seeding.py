"""Reseeding bots of every make, as the environments and the evaluation do."""

import pytest

from skat_env import Bot, SkatError, load_bot
from skat_env.bots.loading import reseeded, unwrapped
from skat_env.envs.single_seat import SingleSeatEnv
from skat_env.evaluation import evaluate_deals


class Unseeded:
    def act(self, view):
        return view.legal_actions()[0]


class WithMethod(Unseeded):
    def seed(self, seed):
        self.number = seed


class FromFactory(Unseeded, Bot):
    def __init__(self, seed):
        self.seed = seed  # It hides the method, and is no way to reseed.


class Faulty(Unseeded):
    def seed(self):
        pass


def test_a_bot_with_a_seed_method_is_kept():
    bot = load_bot(spec := f"{__name__}:WithMethod")
    assert reseeded(bot, spec, 5) is bot
    assert unwrapped(bot).number == 5


def test_a_factory_that_takes_a_seed_is_called_again():
    spec = f"{__name__}:FromFactory"
    assert reseeded(load_bot(spec, 1), spec, 5).seed == 5


@pytest.mark.parametrize("spec", [f"{__name__}:Unseeded", "heuristic", Unseeded()])
def test_any_other_bot_stays_as_it_is(spec):
    bot = load_bot(spec)
    assert reseeded(bot, spec, 5) is bot


@pytest.mark.parametrize("use", [SingleSeatEnv, lambda bot: evaluate_deals(bot, "random", deals=1)])
def test_a_seed_method_that_fails_is_named(use):
    with pytest.raises(SkatError, match=r"Faulty\.seed\(\d+\) raised TypeError"):
        use(Faulty())
