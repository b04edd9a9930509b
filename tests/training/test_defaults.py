"""One set of defaults for each ruleset, lengths that hold, and format 1 with its old meaning."""

import json
import time
from pathlib import Path

import numpy as np
import pytest
import tomli_w
from numba.core.compiler_lock import global_compiler_lock
from training_runs import tiny, trainer_for

from skat_env import SkatError
from skat_env.evaluation.runs import IMPLIED_SETTINGS
from skat_env.game import find_ruleset
from skat_training import Config, load_config, resume, train
from skat_training.config import shipped_configs
from skat_training.config.defaults import RULESET_DEFAULTS
from skat_training.ppo import trainer as trainers

RELEASED = json.loads((Path(__file__).parents[1] / "fixtures" / "configs-v1.json").read_text())
RECIPES = [name for name in shipped_configs() if name.startswith("ppo")]


@pytest.fixture
def loaded(tmp_path):
    def load(text, **changes):
        (tmp_path / "mine.toml").write_text(text)
        return load_config(tmp_path / "mine.toml", changes)

    return load


def as_released(name=None, **changes):
    return (
        IMPLIED_SETTINGS | RELEASED["defaults"] | RELEASED["shipped"].get(name, {}) | {"version": 2} | changes
    )


def test_every_way_to_a_ruleset_gives_its_tuned_defaults(loaded):
    assert Config() == loaded("seed = 0") == load_config("default")
    assert load_config("default").model_dump() == as_released("default")
    tournament = {"ruleset": "tournament"}
    ways = [Config(**tournament), loaded('ruleset = "tournament"'), load_config("default", tournament)]
    tuned = as_released("tournament") | RULESET_DEFAULTS["tournament"]
    tuned |= {"checkpoint_every": Config().checkpoint_every}
    for config in (*ways, load_config("tournament"), load_config("default").changed(tournament)):
        assert config.model_dump() == tuned


@pytest.mark.parametrize("name", sorted(shipped_configs().keys() - RECIPES))
def test_a_shipped_config_trains_for_tournament_points_under_that_ruleset(name):
    config = load_config(name, {"ruleset": "tournament", "tables": 64})
    assert (config.reward_weights, config.init_from) == ((0, 1, 0), "")


def test_settings_for_one_ruleset_are_not_carried_into_the_other(loaded):
    other = {"ruleset": "tournament"}
    attempts = [
        lambda: load_config("ppo-base", other),
        lambda: loaded('base = "ppo-base"', **other),
        lambda: loaded(tomli_w.dumps(Config().model_dump()), **other),
        lambda: load_config("match").changed(other),
        lambda: train(load_config("match"), "unused", changes=other),
        lambda: load_config("tournament", {"ruleset": "dealer-declares"}),
    ]
    for attempt in attempts:
        with pytest.raises(SkatError, match="has settings for the ruleset"):
            attempt()


def test_no_default_makes_an_annealed_value_rise():
    assert (Config(entropy=0).final_entropy, Config(entropy=0, final_entropy=0.1).final_entropy) == (0, 0.1)


def test_a_shared_trunk_values_only_the_action_taken_unless_told_otherwise():
    shared = {"actor": "mine:Net", "critic": "actor"}
    assert not Config().changed(shared).action_values
    assert Config(**shared, action_values=True).action_values


def test_a_config_takes_pythons_own_objects():
    config = Config(
        init_from=Path("run"), ruleset=find_ruleset("tournament"), seed=np.int64(3), frame_layers=(8,)
    )
    assert config == Config(init_from="run", ruleset="tournament", seed=3, frame_layers=[8])


@pytest.mark.parametrize("name", RELEASED["shipped"])
def test_format_1_keeps_its_meaning_on_top_of_each_released_config(loaded, name):
    assert loaded(f'version = 1\nbase = "{name}"\niterations = 7').model_dump() == as_released(
        name, iterations=7
    )


def test_format_1_keeps_its_own_defaults_and_its_idle_keys(loaded):
    assert loaded("version = 1\ntarget = 99").model_dump() == as_released(target=99)
    assert Config(version=1, ruleset="tournament").model_dump() == as_released(
        ruleset="tournament", max_rounds=36
    )


@pytest.mark.parametrize("name", ["default", "tournament", "exploit", "ppo-v2-base"])
def test_no_shipped_clock_cuts_short_the_iterations_that_a_user_set(loaded, name):
    configs = load_config(name, {"iterations": 5000}), loaded(f'base = "{name}"\niterations = 5000')
    assert {(each.iterations, each.max_minutes, each.schedule) for each in configs} == {(5000, 0, "either")}


def test_no_default_cuts_short_the_minutes_that_a_user_set():
    timed = {"schedule": "minutes", "max_minutes": 60}
    for config in (Config(max_minutes=60), load_config("ppo-base", timed)):
        assert (config.schedule, config.iterations) == ("minutes", 10**6)
    assert Config(iterations=5000, schedule="either").max_minutes == 0
    with pytest.raises(SkatError, match="needs iterations"):
        load_config("tournament", {"schedule": "iterations"})


def test_a_users_own_limits_stay(loaded):
    assert (Config(iterations=9).max_minutes, Config().changed({"schedule": "iterations"}).max_minutes) == (
        0,
        0,
    )
    assert loaded("max_minutes = 3", iterations=5000).max_minutes == 3
    assert load_config("quick", {"schedule": "minutes", "max_minutes": 60}).iterations == 10**6
    assert load_config("default", {"schedule": "minutes", "iterations": 10**6}).max_minutes == 4.6


def test_a_resume_with_more_iterations_lifts_the_default_clock(tmp_path):
    def use_up_the_time(trainer, _):
        trainer.seconds = 1e6

    config = Config(tables=8, processes=1, eval_every=0)
    assert train(config, tmp_path, callback=use_up_the_time).checkpoint.iteration == 1
    assert resume(tmp_path, {"iterations": 3}).checkpoint.iteration == 3


@pytest.mark.parametrize(
    ("changes", "notice"),
    [
        ({"max_minutes": 1e-9}, "ended the run after 1 of its 4 iterations"),
        ({"max_minutes": 1e-9, "schedule": "minutes"}, "time limit of 1e-09 minutes ended the run."),
        ({"max_minutes": 60, "schedule": "minutes", "iterations": 1}, "limit of 1 iterations ended the run"),
        ({"iterations": 1, "critic_warmup": 1}, "its actor has learned nothing"),
        ({"max_minutes": 60, "iterations": 1}, None),
    ],
)
def test_a_run_that_a_limit_ends_is_saved_and_says_so(tmp_path, capsys, changes, notice):
    result, errors = train(tiny(**changes), tmp_path), capsys.readouterr().err
    assert (result.is_finished, result.checkpoint.iteration) == (True, 1)
    assert notice in errors if notice else "ended the run" not in errors


def test_compiling_is_not_training_time(monkeypatch):
    trainer, collect, clock = trainer_for(tiny()), trainers.collect_rollout, [0.0]

    def compile_then_collect(*arguments):
        with global_compiler_lock:
            clock[0] += 100
        clock[0] += 2
        return collect(*arguments)

    monkeypatch.setattr(trainers, "collect_rollout", compile_then_collect)
    monkeypatch.setattr(time, "perf_counter", lambda: clock[0])
    monkeypatch.setattr("numba.core.event.timer", lambda: clock[0])
    trainer.iterate()
    assert trainer.seconds == 2


def test_a_flag_may_switch_off_what_a_file_sets_up(loaded):
    assert loaded('league_share = 0.5\nleague_bots = ["ppo"]', league_share=0).seated_bots == []
    with pytest.raises(SkatError, match="snapshots would have no effect"):
        load_config("default", {"snapshots": 9})
    with pytest.raises(SkatError, match="league_bots would have no effect"):
        loaded('league_bots = ["heuristic"]', mode="round")
    with pytest.raises(ValueError, match="target would have no effect"):
        Config(target=100)


def test_a_table_named_after_a_ruleset_counts_only_under_it(loaded):
    text = "epochs = 2\n[tournament]\nepochs = 3"
    assert (loaded(text).epochs, loaded(text, ruleset="tournament").epochs) == (2, 3)


def test_a_start_tells_the_ruleset_and_its_order_features_are_not_overruled(tmp_path):
    train(tiny(ruleset="tournament", order_features=True, iterations=1), tmp_path / "first")
    changes = {"init_from": str(tmp_path / "first"), "iterations": 1, "eval_every": 0}
    with pytest.raises(SkatError, match="needs order_features"):
        train("smoke", tmp_path / "second", changes=changes | {"order_features": False})
    config = train("smoke", tmp_path / "second", changes=changes).checkpoint.config
    assert (config.ruleset, config.win_reward) == ("tournament", 0)
