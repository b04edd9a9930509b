"""Training on given deals and on some phases, fine-tuning, and a run's own evaluations."""

import shutil
from pathlib import Path

import numpy as np
import pytest
import torch
from tensorboard.backend.event_processing.event_accumulator import EventAccumulator
from training_runs import QUIET, played_by, same_weights, set_flags, tiny

from skat_env import SkatError, load_bot
from skat_env.bots.sources import shipped_policies
from skat_env.encoding.phase import PHASES, phases_of
from skat_env.engine.state import PLAYING, TABLE
from skat_env.evaluation import evaluate_deals
from skat_env.starts import read_starts
from skat_env.tensors import as_structs
from skat_training import Config, Trainer, export_module, load_actor, load_config, resume, train
from skat_training.export import policy_bytes
from skat_training.machine.distributed import Team
from skat_training.networks import actor_logits, new_actor
from skat_training.networks.inputs import mover_views
from skat_training.networks.samples import sample_tables
from skat_training.ppo import trainer as trainers
from skat_training.ppo.episodes import EPISODE, FROZEN_TURN, LEARNERS_TURN
from skat_training.run.folder import read_checkpoint
from skat_training.run.starting import fresh_start

RULESETS = ["dealer-declares", "tournament"]
SHORT = QUIET | {"iterations": 2, "tables": 16, "processes": 1}


def views_of(ruleset):
    return mover_views(sample_tables(Config(ruleset=ruleset)))


def recorded(path, ruleset, deals=3, seed=0):
    evaluate_deals("heuristic", "heuristic", deals, seed, record=path, ruleset=ruleset)
    return str(path)


def first_choices(monkeypatch, config, out):
    """The tables at which the episodes of a run begin."""
    rollouts, collect = [], trainers.collect_rollout
    monkeypatch.setattr(trainers, "collect_rollout", lambda *a: rollouts.append(collect(*a)) or rollouts[-1])
    train(config, out)
    firsts = [each.choices.tables[np.unique(each.choices.rows, return_index=True)[1]] for each in rollouts]
    return as_structs(torch.cat(firsts), TABLE)


@pytest.mark.parametrize("start_at", ["deal", "declaration", "play"])
@pytest.mark.parametrize("ruleset", RULESETS)
def test_every_episode_begins_at_one_of_the_files_starts(tmp_path, monkeypatch, ruleset, start_at):
    file = recorded(tmp_path / "games.jsonl", ruleset)
    begun = first_choices(
        monkeypatch, tiny(starts=file, start_at=start_at, iterations=2, ruleset=ruleset), tmp_path / "run"
    )
    assert {each.tobytes() for each in begun} == {
        each.tobytes() for each in read_starts(file, start_at).tables
    }


def test_without_a_file_heuristic_moves_up_to_the_start(tmp_path, monkeypatch):
    begun = first_choices(monkeypatch, tiny(ruleset="tournament", start_at="play", iterations=2), tmp_path)
    assert (begun["public"]["phase"] == PLAYING).all()
    assert len({each["hands"].tobytes() for each in begun}) == 64


def test_a_resume_needs_the_same_starts_wherever_they_are(tmp_path):
    changes = QUIET | {"starts": recorded(tmp_path / "games.jsonl", "tournament")}
    whole = train("smoke", tmp_path / "whole", changes=changes).checkpoint
    assert (whole.config.ruleset, read_checkpoint(tmp_path / "whole").starts) == ("tournament", None)
    train("smoke", tmp_path / "run", changes=changes, callback=lambda trainer, _: trainer.stop())
    shutil.move(changes["starts"], tmp_path / "moved.jsonl")
    recorded(changes["starts"], "tournament", seed=1)
    with pytest.raises(SkatError, match="holds other deals"):
        resume(tmp_path / "run")
    assert same_weights(resume(tmp_path / "run", {"starts": tmp_path / "moved.jsonl"}).checkpoint, whole)


@pytest.mark.parametrize(
    ("changes", "cause"),
    [
        ({"start_at": "play", "mode": "match"}, "for single rounds"),
        ({"start_at": "play", "defender_leads": 0.5}, "defender_leads would have no effect"),
        ({"start_at": "play", "ruleset": "tournament", "exploring_starts": 0.5}, "would have no effect"),
        ({"starts": "missing.jsonl"}, "starts: .*missing.jsonl"),
        ({"train_phases": ["declarer"]}, "needs init_from"),
        ({"train_phases": ["auction"], "init_from": "ppo"}, "dealer-declares there is none"),
        ({"train_phases": ["declaration"], "init_from": "ppo", "start_at": "play"}, '"play" there is none'),
        ({"train_phases": ["bidding"], "init_from": "ppo"}, "train_phases = 'bidding'"),
        ({"inherit": True}, "--set init_from=BOT"),
        ({"eval_against": ["nobody"]}, "eval_against: .*nobody"),
        ({"eval_against": ["ppo-tournament-v1"]}, "tournament"),
        ({"eval_against": ["ppo"], **QUIET}, "eval_against would have no effect"),
        ({"eval_against": ["http://me:secret@127.0.0.1/act"]}, "no password"),
    ],
)
def test_settings_that_cannot_work_are_refused_before_any_file_is_made(tmp_path, changes, cause):
    with pytest.raises(SkatError, match=cause):
        train("smoke", tmp_path / "run", changes=changes)
    assert not (tmp_path / "run").exists()


@pytest.fixture(scope="module")
def beginner(tmp_path_factory):
    folder = tmp_path_factory.mktemp("beginner")
    train(tiny(ruleset="tournament"), folder)
    return folder


def phased(source, *phases, **changes):
    return tiny(
        ruleset="tournament", init_from=str(source), train_phases=phases, learning_rate=0.1, **changes
    )


@pytest.mark.parametrize("phase", PHASES)
def test_the_frozen_actor_makes_its_best_move_in_all_other_phases(beginner, phase):
    start = fresh_start(phased(beginner, phase, league_share=0.5, snapshot_share=1.0))
    trainer = Trainer(start, torch.device("cpu"), Team())
    trainer.iterate()
    choices = played_by(trainer).choices
    tables, turns = as_structs(choices.tables, TABLE), as_structs(choices.episodes, EPISODE)["turn"]
    is_frozen = phases_of(tables) != PHASES.index(phase)
    assert ((turns == FROZEN_TURN) == is_frozen).all()
    assert (turns == LEARNERS_TURN).any()
    assert (choices.actions.numpy() == load_bot(beginner).act_batch(mover_views(tables)))[is_frozen].all()


def test_the_policy_file_changes_only_in_the_trained_phases_through_resume_and_a_second_stage(
    beginner, tmp_path
):
    views, config = views_of("tournament"), phased(beginner, "auction", "defender")
    is_trained, before = np.isin(phases_of(views), [0, 3]), load_bot(beginner).probabilities_batch(views)
    train(config, tmp_path / "first", callback=lambda trainer, _: trainer.stop())
    resume(tmp_path / "first")
    for source in ("first", "first/policy.onnx"):
        second = phased(tmp_path / source, "defender", "auction", frame_layers=[40])
        state = train(second, tmp_path / "second", overwrite=True).checkpoint
        after = load_bot(tmp_path / "second").probabilities_batch(views)
        learned = actor_logits(new_actor(second, state.actor), views).softmax(1).detach()
        np.testing.assert_allclose(after, np.where(is_trained[:, None], learned, before), atol=1e-4)
        assert np.abs(learned.numpy() - before)[~is_trained].max() > 0.1
    assert (
        policy_bytes(read_checkpoint(tmp_path / "second")) == (tmp_path / "second/policy.onnx").read_bytes()
    )
    assert_same_logits(tmp_path / "second", views)
    with pytest.raises(SkatError, match="a second network plays its other phases"):
        fresh_start(phased(tmp_path / "first", "declarer"))


def assert_same_logits(spec, views):
    bot, actor = load_bot(spec), load_actor(spec)
    logits = actor(**{name: torch.from_numpy(array) for name, array in bot.inputs(views).items()})
    np.testing.assert_allclose(logits.softmax(1).detach(), bot.probabilities_batch(views), atol=1e-4)


@pytest.mark.parametrize("name", shipped_policies())
def test_a_shipped_policy_opens_in_torch_and_fine_tuning_takes_its_settings(name):
    stored = load_bot(name).metadata["training"]["config"]
    ruleset = stored.get("ruleset", "dealer-declares")
    assert_same_logits(name, views_of(ruleset))
    config = fresh_start(load_config("finetune", {"init_from": name, "ruleset": ruleset}), {}).config
    for key in ("mode", "frame_layers", "option_layers", "win_reward", "points_reward", "score_reward"):
        assert getattr(config, key) == stored[key]
    assert config.entropy == config.final_entropy == stored["final_entropy"]


def test_load_actor_refuses_what_is_no_policy():
    with pytest.raises(SkatError, match="heuristic is no policy file"):
        load_actor("heuristic")


def test_the_users_own_settings_win_over_inherited_ones(skat):
    flags = set_flags(**SHORT, init_from="ppo-match-v2", target=150, option_layers="[96,64,72]", entropy=0)
    assert skat("train", "finetune", *flags).status == 0
    config = read_checkpoint(Path("runs/finetune")).config
    assert (config.mode, config.target, config.win_reward, config.final_entropy) == ("match", 150, 2, 0)
    assert (config.frame_layers, config.option_layers) == ([256, 128], [96, 64, 72])
    assert skat("train", "finetune", "--resume", *flags, "--set", "iterations=3").status == 0


def test_a_source_with_a_critic_needs_no_warm_up(beginner):
    config = load_config("finetune", {"init_from": str(beginner), "ruleset": "tournament"})
    start = fresh_start(config, {})
    assert (start.config.critic_warmup, start.config.critic_layers) == (0, [32])
    assert same_weights(start, read_checkpoint(beginner))


def test_any_config_takes_the_layers_that_its_own_could_not_hold():
    config = fresh_start(load_config("tournament", {"init_from": "ppo-tournament-v1"}), {}).config
    assert (config.frame_layers, config.option_layers) == ([256, 128], [80, 64, 64])


def test_the_critic_learns_at_its_own_rate():
    def steps(factor):
        config = tiny(critic_rate_factor=factor, minibatches=1, optimizer="adam")
        trainer = Trainer(fresh_start(config), torch.device("cpu"), Team())
        weights = trainer.actor.option_score.weight, trainer.critic.values.weight
        before = [each.detach().clone() for each in weights]
        trainer.iterate()
        return [float((new.detach() - old).norm()) for new, old in zip(weights, before, strict=True)]

    np.testing.assert_allclose(np.divide(steps(3.0), steps(1.0)), [1, 3], rtol=1e-3)


def test_evaluations_meet_the_chosen_opponents_where_the_run_starts(tmp_path):
    changes = {"eval_against": ["ppo"], "start_at": "play"}
    result = train("smoke", tmp_path, changes=changes)
    assert result.edges == {"ppo": evaluate_deals(tmp_path, "ppo", 200, start_at="play").edge}
    later = resume(tmp_path, {"iterations": 6, "eval_against": ["heuristic"], "final_eval_deals": 0})
    curves = EventAccumulator(str(tmp_path / "tensorboard")).Reload()
    assert {tag for tag in curves.Tags()["scalars"] if tag.startswith("edge/")} == {
        "edge/ppo",
        "edge/heuristic",
    }
    assert later.edges == {"heuristic": pytest.approx(curves.Scalars("edge/heuristic")[-1].value)}


def test_a_match_policy_is_measured_and_exported_again_as_its_file_plays(tmp_path):
    changes = SHORT | {"init_from": "ppo-match-v2", "eval_against": ["ppo-match-v2"], "eval_every": 2}
    result = train("finetune", tmp_path, changes=changes | {"critic_warmup": 2, "eval_deals": 50})
    assert result.edges == {"ppo-match-v2": 0}
    export_module(load_actor("ppo-match-v2"), tmp_path / "again.onnx")
    assert evaluate_deals(tmp_path / "again.onnx", "ppo-match-v2", 50).edge == 0
    with pytest.raises(SkatError, match="its frozen copy needs them too"):
        fresh_start(load_config("default", {"init_from": "ppo-match-v2", "train_phases": ["defender"]}), {})


def test_the_warm_up_stays_for_another_game_and_fits_a_short_run(beginner):
    changes = {"init_from": str(beginner), "ruleset": "tournament", "mode": "match", "iterations": 10}
    config = fresh_start(load_config("finetune", changes), changes).config
    assert (config.critic_warmup, config.tables) == (5, 128)


def test_a_shared_trunk_keeps_its_critic_and_a_frozen_copy_adds_no_untrained_belief(tmp_path):
    shared = {"actor": "user_networks:Heads", "critic": "actor", "seed": 1}
    train(tiny(**shared, hidden_cards_weight=0, iterations=1), tmp_path / "first")
    with pytest.raises(SkatError, match="keeps its settings"):
        resume(tmp_path / "first", {"critic": "user_networks:StateCritic"}, trust_code=True)
    changes = SHORT | {"init_from": tmp_path / "first/policy.onnx", "train_phases": ["declaration"]}
    config = train(
        "finetune", tmp_path / "second", changes=changes | {"actor": shared["actor"]}
    ).checkpoint.config
    assert (config.critic, config.critic_warmup) == ("actor", 0)
    assert list(load_bot(tmp_path / "second").output_names) == ["logits", "values"]
