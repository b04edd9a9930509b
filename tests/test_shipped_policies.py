import pytest

from skat_env import load_bot
from skat_env.bots.loading import shipped_policies
from skat_env.evaluation import evaluate_deals
from skat_training.config import Config, load_config


def test_ppo_is_shipped():
    assert "ppo" in shipped_policies()


@pytest.mark.parametrize("name", shipped_policies())
def test_a_shipped_policy_beats_the_heuristic_with_all_five_contracts(name):
    result = evaluate_deals(name, "heuristic", deals=2000, seed=0)
    assert result.edge_low > 10
    assert min(result.contract_shares.values()) > 0


@pytest.mark.parametrize("name", shipped_policies())
def test_a_shipped_policy_is_small_and_is_the_end_of_its_shipped_config(name):
    training = load_bot(name).metadata["training"]
    assert Config(**training["config"]) == load_config(name)
    assert training["iteration"] == training["config"]["iterations"]
    assert shipped_policies()[name].stat().st_size < 5_000_000
