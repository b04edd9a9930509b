"""The arithmetic of learning: advantages, rollouts, the league, and that it does learn."""

import numpy as np
import pytest
import torch
from training_runs import (
    LEAGUE,
    OWN_NETWORKS,
    SAVINGS,
    estimates_of,
    payoffs_of,
    played_by,
    same_weights,
    tiny,
    trainer_for,
)

from skat_env.encoding.critic import BOT, LEARNER, SNAPSHOT
from skat_env.encoding.encodings import encode_options
from skat_env.engine.state import TABLE
from skat_env.evaluation import evaluate_deals
from skat_env.game.tables import Tables, declarer_points, match_winners
from skat_env.tensors import as_structs
from skat_training.errors import DivergedError
from skat_training.machine.distributed import Team
from skat_training.ppo.episodes import EPISODE, LEARNERS_TURN, OPPONENTS_TURN
from skat_training.ppo.league import ActorBot
from skat_training.ppo.soap import Optimizer


@pytest.mark.parametrize("mode", ["round", "match"])
def test_each_decision_is_credited_with_its_own_seats_result(mode):
    trainer = trainer_for(tiny(mode=mode, gae_lambda=1.0, win_reward=1.0, points_reward=0.0, **LEAGUE))
    rollout = played_by(trainer)
    estimates, payoffs = estimates_of(trainer, rollout), payoffs_of(rollout)
    tables, rounds = as_structs(rollout.choices.tables, TABLE), as_structs(rollout.rounds, TABLE)

    assert sorted(np.abs(payoffs).max(axis=1)) == [1] * len(payoffs)  # Exactly one episode at each table.
    table_of = rollout.choices.rows.numpy()
    for table, position, returns in zip(table_of, tables, estimates.returns, strict=True):
        np.testing.assert_allclose(
            returns, np.roll(payoffs[table], -position["public"]["declarer"]), atol=1e-5
        )
    if mode == "round":
        won = payoffs[np.arange(len(payoffs)), rounds["public"]["declarer"]] > 0
        assert (won == (declarer_points(rounds) > 60)).all()
    else:
        assert match_winners(rounds).sum(axis=0).tolist() == (payoffs > 0).sum(axis=0).tolist()
    is_own = as_structs(rollout.choices.episodes, EPISODE)["turn"] == LEARNERS_TURN
    own_payoffs = payoffs[table_of, tables["public"]["to_move"]]
    assert np.corrcoef(own_payoffs[is_own], estimates.advantages[is_own])[0, 1] > 0.5


def test_the_actor_learns_from_all_its_own_choices_and_from_no_others():
    trainer, learned = trainer_for(tiny(**LEAGUE)), []
    trainer.learner.auxiliary.extra_loss = lambda batch: (
        learned.extend(batch.tables.copy()) or torch.zeros(())
    )
    rollout = played_by(trainer)
    trainer.learner.update(
        rollout.choices, estimates_of(trainer, rollout), 0, Team(), torch.Generator(), True
    )
    tables, episodes = (
        as_structs(rollout.choices.tables, TABLE),
        as_structs(rollout.choices.episodes, EPISODE),
    )
    is_own = episodes["players"][np.arange(len(tables)), tables["public"]["to_move"]] == LEARNER
    assert not is_own.all()
    assert sorted(each["hands"].tolist() for each in learned) == sorted(tables["hands"][is_own].tolist())


@pytest.mark.parametrize(
    ("role", "seatings"),
    [
        ("declarer", {(0, 1, 1)}),
        ("defenders", {(1, 0, 0)}),
        ("partner", {(0, 0, 1), (0, 1, 0), (1, 0, 1), (1, 1, 0)}),
    ],
)
def test_the_league_seats_outsiders_by_role(role, seatings):
    trainer = trainer_for(tiny(league_share=0.25, league_roles=[role]))
    declarers = np.arange(400) % 3
    players = trainer.league.draw_lineup(declarers, np.random.default_rng(0)).players
    seen = [
        tuple(np.roll(row != LEARNER, -declarer)) for row, declarer in zip(players, declarers, strict=True)
    ]
    assert set(seen) == seatings | {(0, 0, 0)}
    assert seen.count((0, 0, 0)) == 300


def test_the_league_keeps_its_newest_snapshots_frozen_and_draws_them_and_bots():
    trainer = trainer_for(tiny(**LEAGUE, iterations=9))
    history = []
    for _ in range(6):
        history.append(trainer.learner.actor.option_score.weight.clone())
        trainer.iterate()
    kept = [snapshot.option_score.weight for snapshot in trainer.league.snapshots]
    assert torch.equal(torch.cat(kept), torch.cat([history[2], history[4]]))
    generator = np.random.default_rng(0)
    kinds = {trainer.league.draw_lineup(np.zeros(8, int), generator).players.max() for _ in range(20)}
    assert kinds == {SNAPSHOT, BOT}


@pytest.mark.parametrize(("share", "fewest", "most"), [(0.0, 0, 0), (0.2, 25, 55), (1.0, 200, 200)])
def test_the_league_draws_snapshots_by_their_share(share, fewest, most):
    trainer, generator = trainer_for(tiny(**LEAGUE, snapshot_share=share)), np.random.default_rng(0)
    trainer.league.remember(trainer.learner.actor)
    kinds = [trainer.league.draw_lineup(np.zeros(8, int), generator).players.max() for _ in range(200)]
    assert fewest <= kinds.count(SNAPSHOT) <= most


@pytest.mark.parametrize("mode", ["round", "match"])
def test_only_an_actor_that_is_trained_on_matches_reads_the_scores(mode):
    trainer = trainer_for(tiny(mode=mode))
    trainer.iterate()
    alone = Tables(20, seed=0).views()
    in_a_match = alone.copy()
    in_a_match["public"]["target"], in_a_match["public"]["scores"] = 301, [250, 40, 130]
    logits = [
        trainer.device.run(trainer.learner.actor, *encode_options(each)) for each in (alone, in_a_match)
    ]
    assert torch.equal(*logits) == (mode == "round")


def test_the_seed_alone_decides_the_weights():
    def trained(seed):
        trainer = trainer_for(tiny(seed=seed))
        torch.rand(seed + 3)  # The global generator must play no part.
        trainer.iterate()
        return trainer.checkpoint()

    assert same_weights(trained(1), trained(1))
    assert not same_weights(trained(1), trained(2))


@pytest.mark.parametrize(
    ("schedule", "iteration", "seconds", "progress"),
    [
        ("iterations", 20, 54, 0.2),
        ("minutes", 20, 6, 0.1),
        ("either", 0, 20, 0.0),
        ("either", 90, 54, 0.9),
        ("either", 20, 54, 0.8),
        ("either", 20, 61, 1.0),
    ],
)
def test_annealing_follows_its_schedule(schedule, iteration, seconds, progress):
    trainer = trainer_for(tiny(schedule=schedule, iterations=100, max_minutes=1))
    trainer.iteration, trainer.seconds = iteration, seconds
    assert trainer.progress == pytest.approx(progress)


def test_during_the_warmup_only_the_critic_learns():
    trainer, untouched = (trainer_for(tiny(critic_warmup=1)) for _ in range(2))

    def has_moved(name):
        pairs = zip(*(getattr(each.learner, name).parameters() for each in (trainer, untouched)), strict=True)
        return any(not torch.equal(*pair) for pair in pairs)

    trainer.iterate()
    assert (has_moved("actor"), has_moved("critic")) == (False, True)
    trainer.iterate()
    assert has_moved("actor")


def test_mixed_precision_stays_close_to_full_precision():
    full, mixed = (trainer_for(tiny(mixed_precision=flag)).iterate() for flag in (False, True))
    assert mixed["ppo/value_loss"] != full["ppo/value_loss"]
    assert mixed["ppo/value_loss"] == pytest.approx(full["ppo/value_loss"], rel=0.05)


@pytest.mark.parametrize(
    ("has_it", "networks", "uses_it"), [(True, {}, True), (False, {}, False), (True, OWN_NETWORKS, False)]
)
def test_auto_takes_bfloat16_for_the_built_in_networks_where_the_cpu_has_it(
    monkeypatch, has_it, networks, uses_it
):
    monkeypatch.setattr(torch.cpu, "_is_avx512_bf16_supported", lambda: has_it)
    assert trainer_for(tiny(mixed_precision="auto", **networks)).device.mixed_precision == uses_it


def test_the_optimizer_solves_an_ill_conditioned_problem():
    generator = torch.Generator().manual_seed(0)
    mixing = torch.linalg.qr(torch.randn(16, 16, generator=generator))[0] * torch.logspace(0, -2, 16)[:, None]
    goal = torch.randn(16, 16, generator=generator) / 4
    weight = torch.zeros(16, 16, requires_grad=True)
    optimizer = Optimizer([weight])
    for step in range(300):
        optimizer.zero_grad()
        ((weight - goal) @ mixing.T).square().sum().backward()
        optimizer.step(0.03 * (1 - step / 300))
    assert (weight - goal).norm() < 0.1 * goal.norm()


def test_weight_decay_shrinks_only_the_hidden_layers():
    weights = [torch.ones(shape, requires_grad=True) for shape in [(16, 16), (16,), (1, 16)]]
    optimizer = Optimizer(weights, weight_decay=0.5)
    for weight, state in zip(weights, optimizer.states, strict=True):
        weight.grad = torch.zeros_like(weight)
        state["steps"] += 100  # Past the warm-up.
    optimizer.step(0.1)
    assert [weight.unique().item() for weight in weights] == pytest.approx([0.95, 1, 1])


def test_ranks_share_the_optimizers_step_and_repeat_none_of_it(monkeypatch):
    monkeypatch.setattr(Team, "copy_from_owners", lambda *_: None)

    def stepped(team):
        weights = [
            torch.zeros(shape, requires_grad=True) for shape in [(96, 200), (64, 96), (96,), (64,), (8, 8)]
        ]
        for weight in weights:
            weight.grad = torch.randn(weight.shape, generator=torch.Generator().manual_seed(0))
        Optimizer(weights).step(0.1, team)
        return weights

    for whole, *shares in zip(*map(stepped, (Team(), Team(0, 2), Team(1, 2))), strict=True):
        assert sorted(bool(share.any()) for share in shares) == [False, True]
        assert torch.equal(sum(shares), whole)


def test_logits_do_not_depend_on_the_rest_of_the_batch():
    trainer, tables = trainer_for(tiny()), Tables(40, seed=0)
    trainer.iterate()
    bot = ActorBot(trainer.learner.actor, trainer.device)
    for moves in range(30):  # Row i ends up after min(i, 30) actions.
        rows = tables.all_rows[moves + 1 :]
        tables.apply(bot.act_batch(tables.views(rows)), rows)
    views = tables.views()
    together = trainer.device.run(trainer.learner.actor, *encode_options(views))
    alone = [trainer.device.run(trainer.learner.actor, *encode_options(view)) for view in views[:, None]]
    torch.testing.assert_close(together, torch.cat(alone))
    assert ((together.softmax(1) > 0).numpy() == encode_options(views).action_mask).all()


@pytest.mark.parametrize(("critic_share", "expected"), [(0.0, 0.25), (0.1, 0.25), (0.5, 0.5), (1.0, 1.0)])
def test_the_critic_learns_from_its_share_and_from_no_fewer_than_the_actor(critic_share, expected):
    trainer, rows = trainer_for(tiny(update_share=0.25, critic_share=critic_share)), []
    trainer.critic.register_forward_hook(lambda critic, _, values: rows.append(len(values) * critic.training))
    metrics = trainer.iterate()
    decisions = metrics["throughput/decisions_per_second"] * trainer.seconds
    assert sum(rows) == pytest.approx(expected * decisions, abs=1)


@pytest.mark.parametrize("action_values", [False, True])
def test_the_critic_learns_an_opponents_positions_only_for_action_values(monkeypatch, action_values):
    trainer, turns = trainer_for(tiny(action_values=action_values, **LEAGUE)), set()
    value_loss = trainer.learner._value_loss

    def noting(choices, credit, rows):
        turns.update(as_structs(choices.episodes[rows], EPISODE)["turn"].tolist())
        return value_loss(choices, credit, rows)

    monkeypatch.setattr(trainer.learner, "_value_loss", noting)
    trainer.iterate()
    assert (OPPONENTS_TURN in turns) == action_values


def test_an_actor_that_rules_out_every_legal_action_is_reported():
    trainer = trainer_for(tiny(actor="user_networks:Linear"))
    torch.nn.init.constant_(trainer.actor.get_parameter("bias"), -1e12)
    with pytest.raises(DivergedError, match="policy's output"):
        trainer.iterate()


@pytest.mark.parametrize(
    "changes", [{}, {"update_share": 0.3}, SAVINGS | {"mixed_precision": True, "decided_share": 0.2}]
)
def test_a_short_run_learns_to_beat_random_and_keeps_every_contract(changes):
    trainer = trainer_for(tiny(iterations=45, tables=128, minibatches=4, **changes))
    last = [trainer.iterate() for _ in range(45)][-8:]  # One iteration's games may well have no Grand.
    assert evaluate_deals(ActorBot(trainer.learner.actor, trainer.device), "random", 500).edge_low > 35
    for contract in trainer.config.rules.contract_names:
        assert sum(metrics[f"contract_share/{contract}"] for metrics in last) > 0
