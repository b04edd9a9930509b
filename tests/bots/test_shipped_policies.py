import pytest

from skat_env import SkatError, load_bot
from skat_env.bots.sources import shipped_policies
from skat_env.evaluation import evaluate_deals, evaluate_matches, evaluate_partnership
from skat_training.config import Config, load_config
from skat_training.run import train
from skat_training.run.starting import fresh_start

TOURNAMENT_POLICIES = ("ppo-tournament-v1", "ppo-tournament-v2")


def test_the_policies_that_are_tested_here_are_all_that_ship():
    assert set(shipped_policies()) == {"ppo", "ppo-match", "ppo-v2", "ppo-match-v2", *TOURNAMENT_POLICIES}


@pytest.mark.parametrize("name", ["ppo", "ppo-v2"])
def test_a_round_policy_beats_the_heuristic_with_all_five_contracts(name):
    result = evaluate_deals(name, "heuristic", deals=2000, seed=0)
    assert result.edge_low > 20
    assert min(result.contract_shares.values()) > 0


def test_ppo_v2_beats_ppo():
    assert evaluate_deals("ppo-v2", "ppo", deals=10_000, seed=0).edge_low > 0


@pytest.mark.parametrize("name", ["ppo-v2", "ppo-tournament-v1"])
def test_a_policy_met_no_baseline_in_training(name):
    first, second = load_config(f"{name}-base"), load_config(name)
    assert (first.init_from, first.league_share) == ("", 0)
    assert all(spec.startswith(f"runs/{name}-base") for spec in (second.init_from, *second.league_bots))


def test_ppo_match_v2_learned_only_from_ppo_v2_and_its_own_stages():
    for stage in ("ppo-match-v2-base", "ppo-match-v2-middle", "ppo-match-v2-late", "ppo-match-v2"):
        config = load_config(stage)
        others = {config.init_from, *config.league_bots} - {"ppo-v2"}
        assert all(spec.startswith("runs/ppo-match-v2-") for spec in others)


def test_ppo_tournament_v2_met_only_runs_of_its_own_recipe():
    for stage in ("-student", "-rival", "-base", "-long", ""):
        config = load_config(f"ppo-tournament-v2{stage}")
        others = {config.init_from, *(config.league_bots if config.league_share else ())} - {""}
        assert all(spec.startswith("runs/ppo-tournament-v2-") for spec in others)


@pytest.mark.parametrize(("name", "floor"), [("ppo-tournament-v1", 8), ("ppo-tournament-v2", 10)])
def test_a_tournament_policy_beats_the_heuristic_with_every_kind_of_game(name, floor):
    result = evaluate_deals(name, "heuristic", deals=3000, seed=0, ruleset="tournament")
    assert result.edge_low > floor
    assert min(games.share for games in result.roles["declarer"].values()) > 0.01


def test_ppo_tournament_v2_beats_ppo_tournament_v1():
    assert evaluate_deals("ppo-tournament-v2", "ppo-tournament-v1", deals=5000, seed=0).edge_low > 0


def test_ppo_is_a_better_partner_to_the_heuristic_than_another_heuristic():
    assert evaluate_partnership("ppo", "heuristic", partner="heuristic", deals=2000, seed=0).gain_low > 5


@pytest.mark.parametrize(("opponent", "floor"), [("heuristic", 0.5), ("ppo", 1 / 3)])
def test_ppo_match_wins_matches(opponent, floor):
    assert evaluate_matches("ppo-match", opponent, matches=200, seed=0).match_win_low > floor


@pytest.mark.parametrize(("opponent", "floor"), [("ppo-match", 0.36), ("ppo", 0.44)])
def test_ppo_match_v2_wins_matches_against_the_earlier_policies(opponent, floor):
    assert evaluate_matches("ppo-match-v2", opponent, matches=500, seed=0).match_win_low > floor


@pytest.mark.parametrize("name", shipped_policies())
def test_a_shipped_policy_is_small_and_is_the_end_of_its_shipped_config(name):
    training, config = load_bot(name).metadata["training"], load_config(name)
    assert Config(**training["config"]) == config
    if config.schedule == "minutes":
        assert training["seconds"] >= 60 * config.max_minutes
    else:
        assert training["iteration"] == config.iterations
    assert shipped_policies()[name].stat().st_size < 5_000_000


@pytest.mark.parametrize("name", ["ppo-match", "exploit"])
def test_the_configs_that_start_from_ppo_fit_its_layers(name):
    assert fresh_start(load_config(name)).actor


def test_the_second_stage_of_ppo_starts_from_the_folder_of_the_first(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    with pytest.raises(SkatError, match="make it first, with: skat train ppo-base"):
        fresh_start(load_config("ppo"))
    short = {"iterations": 1, "tables": 16, "processes": 1}
    train(load_config("ppo-base", short), "runs/ppo-base")
    assert fresh_start(load_config("ppo")).critic


@pytest.mark.parametrize(
    ("name", "command"),
    [
        ("ppo-v2", "ppo-v2-base --out runs/ppo-v2-base-1 --set seed=1"),
        ("ppo-match-v2-middle", "ppo-match-v2-base --out runs/ppo-match-v2-base-1 --set seed=1"),
        ("ppo-match-v2", "ppo-match-v2-late"),
        ("ppo-tournament-v2-base", "ppo-tournament-v2-student"),
    ],
)
def test_a_missing_run_comes_with_the_command_that_makes_it(name, command, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    with pytest.raises(SkatError, match=f"make it first, with: skat train {command}$"):
        fresh_start(load_config(name))
