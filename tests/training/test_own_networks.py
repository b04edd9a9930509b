"""Users' actors and critics, and the Python API."""

import numpy as np
import pytest
import torch
import user_networks
from tensorboard.backend.event_processing.event_accumulator import EventAccumulator
from training_runs import (
    LEAGUE,
    OWN_NETWORKS,
    estimates_of,
    payoffs_of,
    played_by,
    same_weights,
    tiny,
    trainer_for,
)

from skat_env import BatchEnv, SkatError, load_bot
from skat_env.engine.state import TABLE
from skat_env.evaluation import evaluate_deals
from skat_env.game import SeatView
from skat_env.tensors import as_structs
from skat_training import Config, export_module, resume, train
from skat_training.networks import actor_logits, new_actor
from skat_training.networks.inputs import mover_views
from skat_training.networks.samples import sample_tables
from skat_training.run.folder import read_checkpoint
from skat_training.run.starting import fresh_start

CONFIG = tiny(**OWN_NETWORKS, **LEAGUE, mode="match", target=100, iterations=5, action_values=True)


@pytest.fixture(scope="module")
def run(tmp_path_factory):
    folder = tmp_path_factory.mktemp("run")
    train(CONFIG, folder)
    return folder


def test_a_stopped_run_resumes_to_the_same_weights_and_statistics(run, tmp_path):
    stopped = train(CONFIG, tmp_path, callback=lambda trainer, _: trainer.iteration == 3 and trainer.stop())
    assert (stopped.is_finished, read_checkpoint(tmp_path).iteration) == (False, 3)
    torch.rand(5)
    state = torch.get_rng_state()
    assert same_weights(resume(tmp_path, trust_code=True).checkpoint, read_checkpoint(run))
    assert torch.equal(state, torch.get_rng_state())


def test_only_what_should_learn_does(run):
    before, after = new_actor(CONFIG).state_dict(), read_checkpoint(run).actor
    assert {name for name in after if torch.equal(before[name], after[name])} == {"frozen", "unused"}
    assert after["first.1.num_batches_tracked"] == CONFIG.iterations * CONFIG.minibatches


def test_the_policy_file_plays_as_the_actor_does_in_eval_mode(run):
    views, bot = mover_views(sample_tables(CONFIG)), load_bot(run)
    expected = actor_logits(new_actor(CONFIG, read_checkpoint(run).actor), views, "cpu").softmax(1).detach()
    np.testing.assert_allclose(
        [bot.probabilities(SeatView(one)) for one in views[:, None]], expected, atol=1e-4
    )
    assert (bot.act_batch(views.repeat(20)) == expected.argmax(1).numpy().repeat(20)).all()


@pytest.mark.parametrize("source", ["", "policy.onnx"])
def test_a_run_starts_from_the_weights_of_the_same_network(run, source):
    earlier, start = (
        read_checkpoint(run),
        fresh_start(CONFIG.changed({"init_from": str(run / source), "seed": 1})),
    )
    differing = {name for name, weight in start.actor.items() if not torch.equal(weight, earlier.actor[name])}
    assert differing <= ({"unused", "seldom", "first.1.num_batches_tracked"} if source else set())
    assert bool(start.critic) == (not source)
    with pytest.raises(SkatError, match=r"init_from: .*size mismatch"):
        fresh_start(CONFIG.changed({"init_from": str(run / source), "actor_args.width": 8}))


def test_a_resume_names_the_weight_that_edited_code_no_longer_fits(run, monkeypatch):
    monkeypatch.setattr(user_networks.Awkward.__init__, "__defaults__", (8, 0.3))
    with pytest.raises(SkatError, match=r"do not fit the actor user_networks:Awkward: size mismatch"):
        resume(run, {"iterations": 9}, trust_code=True)
    assert read_checkpoint(run).config == CONFIG


def test_the_ratio_shows_what_the_weights_changed_and_not_what_dropout_did():
    def divergence(rate):
        trainer = trainer_for(tiny(**OWN_NETWORKS, learning_rate=rate, final_learning_rate=rate))
        return trainer.iterate()["ppo/approx_kl"]

    assert divergence(1e-12) < 1e-7 < 1e-4 < divergence(1.0)


@pytest.mark.parametrize("reads", ["state", "observation"])
def test_a_critic_counts_the_seats_as_its_input_does(reads):
    blind = {"critic": "user_networks:Linear", "critic_args": {"outputs": 3}}
    trainer = trainer_for(tiny(**(OWN_NETWORKS if reads == "state" else blind), gae_lambda=1.0))
    rollout = played_by(trainer)
    payoffs = payoffs_of(rollout)[rollout.choices.rows]
    firsts = as_structs(rollout.choices.tables, TABLE)["public"]["to_move"] * (reads == "observation")
    expected = [np.roll(payoff, -first) for payoff, first in zip(payoffs, firsts, strict=True)]
    np.testing.assert_allclose(estimates_of(trainer, rollout).returns, expected, atol=1e-5)


def faulty(**arguments):
    return {"actor": "user_networks:Linear", "actor_args": arguments}


@pytest.mark.parametrize(
    ("changes", "cause"),
    [
        ({"actor": "no_such_module:Net"}, "No module named 'no_such_module'"),
        ({"critic": "user_networks:Missing"}, "critic.*no attribute 'Missing'"),
        ({"actor": "sys:exit"}, "cannot make the actor"),
        ({"actor": "os:getcwd"}, "returned str, not a torch.nn.Module"),
        (faulty(widht=3), "unexpected keyword argument 'widht'"),
        ({"actor": user_networks.Misspelt}, "unknown parameter 'observations' .did you mean 'observation'"),
        ({"actor": user_networks.Peeking}, "only a critic may read 'state'"),
        (faulty(outputs=32), r"actor returns shape \[48, 32\], not \[48, 37\]"),
        ({"critic": "user_networks:Linear"}, r"critic returns shape \[48, 37\], not \[48, 3\]"),
        (faulty(fault="nan"), "non-finite"),
        (faulty(fault="steep"), "gradient is non-finite"),
        (faulty(fault="pair"), "one tensor of floats, not tuple"),
        (faulty(fault="exit"), "forward failed: SystemExit"),
        (faulty(fault="dropout"), "changes from call to call"),
        (faulty(fault="batch"), "depends on the rest of the batch"),
        (faulty(fault="detached"), "cannot learn"),
        (faulty(fault="branch"), "cannot be exported to ONNX: .*data-dependent"),
        ({"actor": user_networks.GlobalTrunk}, "a layer outside its parameters"),
        ({"actor": user_networks.Centred}, "outside its state_dict"),
        ({"actor": "__main__:Net", "processes": 2}, "cannot reach __main__:Net"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_bad_network_is_refused_by_its_cause_before_any_file_is_touched(tmp_path, capfd, changes, cause):
    with pytest.raises(SkatError, match=cause):
        train(tiny(**changes), tmp_path / "run")
    assert not list(tmp_path.iterdir())
    assert capfd.readouterr() == ("", "")


def test_an_extra_loss_is_learned_and_a_callback_adds_curves(tmp_path):
    def love_of_grand(batch):
        return -100 * batch.logits.softmax(dim=1)[:, 36].mean()

    def note(trainer, metrics):
        metrics["mine/deals"] = trainer.deals

    train(tiny(iterations=12), tmp_path, callback=note, extra_loss=love_of_grand)
    assert evaluate_deals(tmp_path, "random", 50).contract_shares["grand"] > 0.9
    events = EventAccumulator(str(tmp_path / "tensorboard")).Reload()
    assert [point.value for point in events.Scalars("mine/deals")] == list(range(32, 385, 32))
    assert events.Scalars("ppo/extra_loss")[-1].value < 0
    with pytest.raises(SkatError, match="pass that again"):
        resume(tmp_path)
    with pytest.raises(SkatError, match="cannot reach extra_loss"):
        train(tiny(processes=2), tmp_path / "two", device="cpu", extra_loss=love_of_grand)
    with pytest.raises(SkatError, match="a tensor of one number, not shape"):
        train(tiny(), tmp_path / "wide", extra_loss=lambda batch: batch.advantages)


def test_a_callback_that_raises_costs_no_iteration(tmp_path):
    with pytest.raises(ZeroDivisionError):
        train(tiny(), tmp_path, callback=lambda trainer, _: 1 / (3 - trainer.iteration))
    assert read_checkpoint(tmp_path).iteration == 3


def test_the_default_processes_give_way_to_an_extra_loss(tmp_path):
    config = Config(iterations=1, tables=8, eval_every=0)
    result = train(
        config, tmp_path, device=torch.device("cpu"), extra_loss=lambda batch: batch.logits.new_zeros(())
    )
    assert (config.processes, result.checkpoint.config.processes, result.is_finished) == (2, 1, True)


def test_no_policy_is_written_that_plays_otherwise_than_the_live_actor(tmp_path):
    def reverse(trainer, _):
        if trainer.iteration == 3:
            trainer.actor.fault = lambda logits: -logits

    with pytest.raises(SkatError, match=r"plays other moves(.|\s)*iteration 4 is intact"):
        train(tiny(**faulty()), tmp_path, callback=reverse)
    assert load_bot(tmp_path).metadata["training"]["iteration"] == 2


def test_a_shared_trunk_learns_on_after_a_snapshot_and_belongs_to_its_own_run():
    shared = {"actor": user_networks.SharedActor, "critic": user_networks.SharedCritic}
    untrained = user_networks.TRUNK.weight.clone()
    trainer = trainer_for(tiny(**shared, **LEAGUE))
    assert trainer.actor.trunk is trainer.critic.trunk
    history = []
    for _ in range(4):
        history.append(trainer.actor.trunk.weight.clone())
        trainer.iterate()
        assert not torch.equal(history[-1], trainer.actor.trunk.weight)
    assert torch.equal(
        torch.cat([each.trunk.weight for each in trainer.league.snapshots]), torch.cat(history[::2])
    )
    assert torch.equal(user_networks.TRUNK.weight, untrained)


def test_a_modules_sizes_tell_its_ruleset(tmp_path):
    module, path = user_networks.Linear(458, 48), tmp_path / "policy.onnx"
    with pytest.raises(SkatError, match="is for the ruleset tournament, not dealer-declares"):
        export_module(module, path, ruleset="dealer-declares")
    with pytest.raises(SkatError, match=r"dealer-declares, it returns shape \[2, 5\], not \[2, 37\]"):
        export_module(user_networks.Linear(339, 5), path)
    with pytest.raises(SkatError, match="plays other moves"):
        export_module(user_networks.Linear(339, 37, fault="batch"), path)
    assert not path.exists()
    export_module(module, path)
    batch = BatchEnv(20, seed=0, ruleset="tournament")
    batch.reset()
    expected = actor_logits(module, batch.views(), torch.device("cpu")).argmax(1)
    assert load_bot(path).act_batch(batch.views()).tolist() == expected.tolist()
