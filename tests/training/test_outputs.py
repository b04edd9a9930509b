"""Actors that return a dict: a shared trunk, a belief, a named loss, and their curves and files."""

from dataclasses import replace

import numpy as np
import pytest
import torch
import user_networks
from training_runs import LEAGUE, estimates_of, payoffs_of, played_by, tiny, trainer_for

from skat_env import SkatError, load_belief, load_bot
from skat_env.engine.state import PLAYING, TABLE
from skat_env.evaluation import self_play
from skat_env.tensors import as_structs, as_tensor
from skat_env.tensors.encodings import hidden_cards
from skat_training import export_module, imitate, train
from skat_training.export import policy_bytes
from skat_training.machine.distributed import Team
from skat_training.networks import new_actor
from skat_training.networks.inputs import actor_outputs, mover_views
from skat_training.networks.samples import sample_tables
from skat_training.ppo.curves import belief_ratios, update_metrics
from skat_training.run.folder import read_checkpoint
from skat_training.run.starting import fresh_start

HEADS = {"actor": "user_networks:Heads"}
SHARED = HEADS | {"critic": "actor"}
CONFIG = tiny(**SHARED, **LEAGUE, extra_loss="user_networks:hidden_count_loss", processes=2)
VIEWS = mover_views(sample_tables(CONFIG))


@pytest.fixture(scope="module")
def run(tmp_path_factory):
    folder = tmp_path_factory.mktemp("run")
    train(CONFIG, folder, device="cpu")
    return folder


def changed_weights(before, after):
    return {name.rpartition(".")[0] for name in before if not torch.equal(before[name], after[name])}


def test_two_processes_train_every_head_and_store_the_trunk_once(run):
    stored = read_checkpoint(run)
    assert (stored.config.processes, stored.critic, len(stored.snapshots)) == (2, {}, 2)
    assert len(stored.optimizer) == len(stored.actor)
    heads = {f"heads.{index}" for index in range(4)}
    assert changed_weights(new_actor(CONFIG).state_dict(), stored.actor) == {"moves", "view", *heads}


def test_the_file_keeps_the_known_outputs_and_is_a_start(run):
    bot, weights = load_bot(run), read_checkpoint(run).actor
    assert bot.output_names == ("logits", "values", "hidden_cards")
    expected, found = actor_outputs(new_actor(CONFIG, weights), VIEWS), bot.outputs(VIEWS)
    for name in ("values", "hidden_cards"):
        np.testing.assert_allclose(found[name], expected[name].detach(), atol=1e-5)
    start = fresh_start(CONFIG.changed({"init_from": str(run / "policy.onnx"), "seed": 1}))
    assert changed_weights(start.actor, weights) == {"heads.3"}  # Only the extra loss reads it.


@pytest.mark.parametrize(
    ("loss", "is_kept"),
    [(None, False), (user_networks.hidden_count_loss, False), (user_networks.brier_loss, True)],
)
def test_a_belief_without_weight_is_exported_only_if_the_extra_loss_trains_it(tmp_path, loss, is_kept):
    train(tiny(**HEADS, hidden_cards_weight=0.0, iterations=1), tmp_path, extra_loss=loss)
    assert load_bot(tmp_path).output_names == ("logits", "values", *["hidden_cards"] * is_kept)
    assert policy_bytes(read_checkpoint(tmp_path), trust_code=True) == (tmp_path / "policy.onnx").read_bytes()


def test_imitation_learns_the_belief_and_the_named_loss_but_no_values(tmp_path):
    self_play("heuristic", tmp_path / "games.jsonl", 300)
    changes = SHARED | {"extra_loss": CONFIG.extra_loss}
    imitate(tmp_path / "games.jsonl", tmp_path / "clone", "smoke", changes=changes)
    weights = read_checkpoint(tmp_path / "clone").actor
    assert changed_weights(new_actor(CONFIG).state_dict(), weights) >= {"heads.2", "heads.3"}
    assert load_bot(tmp_path / "clone").output_names == ("logits", "hidden_cards")
    places = hidden_cards(as_tensor(sample_tables(CONFIG))).long()
    logits = torch.from_numpy(load_bot(tmp_path / "clone").outputs(VIEWS)["hidden_cards"])
    assert torch.nn.functional.cross_entropy(logits[places > 0], places[places > 0] - 1) < 0.95 * np.log(3)


@pytest.mark.parametrize("critic", [{"critic": "actor"}, {}, {"critic": "user_networks:StateCritic"}])
def test_an_actors_values_learn_the_returns_counted_from_the_mover(critic):
    trainer = trainer_for(tiny(**HEADS, **critic, gae_lambda=1.0, minibatches=1))
    rollout = played_by(trainer)
    tables = as_structs(rollout.choices.tables, TABLE)
    seats = (tables["public"]["to_move"][:, None] + np.arange(3)) % 3
    payoffs = np.take_along_axis(payoffs_of(rollout)[rollout.choices.rows], seats, axis=1)
    values = actor_outputs(trainer.actor, mover_views(tables))["values"].detach().numpy()
    estimates, calls = estimates_of(trainer, rollout), []
    trainer.actor.register_forward_hook(lambda *_: calls.append(1))
    figures = trainer.learner.update(rollout.choices, estimates, 0, Team(), torch.Generator(), True)
    loss = figures["value_loss" if trainer.config.shares_trunk else "actor_value_loss"]
    assert (loss, len(calls)) == (pytest.approx(np.square(values - payoffs).mean(), rel=1e-4), 1)


def test_a_seats_return_bootstraps_only_from_its_own_view():
    trainer = trainer_for(tiny(**SHARED, gae_lambda=0.0))
    rollout = played_by(trainer)
    choices, returns = rollout.choices, estimates_of(trainer, rollout).returns
    tables = as_structs(choices.tables, TABLE)
    values = actor_outputs(trainer.actor, mover_views(tables))["values"].detach()
    movers = tables["public"]["to_move"].tolist()
    ahead = {}  # For each episode and seat, its value at its next choice and the rewards until then.
    for row in reversed(range(len(movers))):
        later = ahead.setdefault(int(choices.rows[row]), torch.zeros(3))
        later += choices.rewards[row]
        torch.testing.assert_close(returns[row], later.roll(-movers[row]))
        later[movers[row]] = values[row, 0]


@pytest.mark.parametrize(
    ("networks", "learned"),
    [
        (SHARED, {"heads.1", "heads.2"}),
        ({"actor": user_networks.SharedActor, "critic": user_networks.SharedCritic}, set()),
    ],
)
def test_a_warm_up_leaves_the_play_of_a_shared_trunk_alone(networks, learned):
    trainer = trainer_for(tiny(**networks, critic_warmup=1))
    before = {name: weight.clone() for name, weight in trainer.actor.state_dict().items()}
    trainer.iterate()
    assert changed_weights(before, trainer.actor.state_dict()) == learned
    trainer.iterate()
    assert changed_weights(before, trainer.actor.state_dict()) & {"view", "trunk"}


@pytest.mark.parametrize(
    ("ruleset", "critic"), [("dealer-declares", HEADS["actor"]), ("tournament", "actor")]
)
def test_the_history_trains_in_bfloat16_and_on_the_path_of_a_gpu(ruleset, critic):
    trainer = trainer_for(
        tiny(**HEADS, critic=critic, ruleset=ruleset, mixed_precision=True, action_values=True)
    )
    trainer.device = replace(trainer.device, runs_ahead=True)
    metrics = trainer.iterate()
    phases = {name.removeprefix("entropy/") for name in metrics if name.startswith("entropy/")}
    assert phases == {"declaration", "declarer", "defender", *["auction"] * (ruleset == "tournament")}
    entropies = [metrics[f"entropy/{phase}"] for phase in phases]
    assert min(entropies) < metrics["ppo/entropy"] < max(entropies)
    assert metrics["belief/loss"] == pytest.approx(np.log(3), abs=0.1)
    assert abs(metrics["belief/skill"]) < 0.1


def test_a_ratio_weighs_the_ranks_by_their_decisions():
    totals = {"entropy": 3.0, "entropy/declarer": 6.0, "entropy/declarer divisor": 8.0}
    totals |= {"entropy/auction": 0.0, "entropy/auction divisor": 0.0}
    assert update_metrics(totals, 2) == {"ppo/entropy": 1.5, "entropy/declarer": 0.75}


def test_the_skills_baseline_is_the_uniform_belief_and_the_truth_has_all_skill():
    tables = sample_tables(CONFIG)
    tables = tables[tables["public"]["phase"] == PLAYING]
    places = hidden_cards(as_tensor(tables)).long()
    truth = torch.nn.functional.one_hot(places, 4)[..., 1:].float()
    uniform = np.square(load_belief("uniform").batch(mover_views(tables)) - truth.numpy()).sum()
    for logits, skill in ((0 * truth, 0), (20 * truth, 1)):
        saved, baseline = belief_ratios(logits, places, as_tensor(tables), torch.ones(len(tables)))[
            "belief/skill"
        ]
        assert (saved / baseline, baseline) == (
            pytest.approx(skill, abs=1e-3),
            pytest.approx(uniform, rel=0.01),
        )


def test_a_module_with_hidden_cards_alone_is_exported_as_a_belief(tmp_path):
    export_module(user_networks.Heads(339, 37, "belief"), path := tmp_path / "belief.onnx")
    assert load_belief(path).batch(VIEWS).shape == (len(VIEWS), 32, 3)
    with pytest.raises(SkatError, match="it is a belief"):
        load_bot(path)
    with pytest.raises(SkatError, match="gives other values"):
        export_module(user_networks.Heads(339, 37, "batch"), path)


def faulty(change, **changes):
    return SHARED | {"actor_args": {"change": change}} | changes


@pytest.mark.parametrize(
    ("changes", "cause"),
    [
        (faulty("no logits"), "a dict without 'logits'"),
        (faulty("no values"), 'critic = "actor" needs .* returns only logits and hidden_cards'),
        (faulty("value"), "the key 'value'; did you mean 'values'"),
        (faulty("flat"), r"shape \[48, 96\] as hidden_cards, not \[48, 32, 3\]"),
        (faulty("whole"), "floats as values, not torch.int64"),
        (faulty("nan"), "hidden_cards are non-finite"),
        (faulty("batch"), "depends on the rest of the batch"),
        (faulty("detached"), "its hidden_cards depend on no parameter"),
        (faulty("fused", critic_warmup=1), "critic_warmup would have no effect"),
        ({"actor": "user_networks:Linear", "hidden_cards_weight": 2.0}, "returns no hidden_cards"),
        ({"extra_loss": "user_networks:missing"}, "cannot load the extra_loss .*no attribute 'missing'"),
        ({"extra_loss": "user_networks:CHANGES"}, "no function"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_bad_output_or_loss_is_refused_before_any_file_is_touched(tmp_path, changes, cause):
    with pytest.raises(SkatError, match=cause):
        train(tiny(**changes), tmp_path / "run")
    assert not list(tmp_path.iterdir())


def test_a_loss_is_named_or_passed_but_not_both(tmp_path):
    with pytest.raises(SkatError, match="pass none beside it"):
        train(CONFIG, tmp_path, extra_loss=user_networks.brier_loss)
