"""The trainer's play: what it leaves out, and the way in which it runs on a GPU, here on CPU tensors."""

import traceback
from collections import Counter
from dataclasses import replace
from itertools import pairwise

import numpy as np
import pytest
import torch
from torch.utils._python_dispatch import TorchDispatchMode
from training_runs import LEAGUE, SAVINGS, estimates_of, played_by, tiny, trainer_for

from skat_env import Game
from skat_env.bots.sparse import SparseActor
from skat_env.engine.state import TABLE
from skat_env.game.tables import declarer_points
from skat_env.tensors import as_structs
from skat_training.machine.device import CPU
from skat_training.ppo import rollout as rollouts
from skat_training.ppo import update

AHEAD = replace(CPU, runs_ahead=True)
GAMES = [{}, {"mode": "match", **LEAGUE, "snapshot_share": 1.0}, {"ruleset": "tournament"}]


class NotingWaits(TorchDispatchMode):
    """Counts the operations for which a host would have to wait for its GPU."""

    def __init__(self, monkeypatch):
        super().__init__()
        self.waits = Counter()
        for name in ("tolist", "cpu"):
            monkeypatch.setattr(torch.Tensor, name, self._noting(name))

    def _noting(self, name):
        method = getattr(torch.Tensor, name)

        def noted(tensor):
            # On a GPU, a launch takes another path.
            if all(frame.f_code.co_name != "launch" for frame, _ in traceback.walk_stack(None)):
                self.waits[name] += 1
            return method(tensor)

        return noted

    def __torch_dispatch__(self, operation, types, arguments=(), keywords=None):
        tags = {torch.Tag.dynamic_output_shape, torch.Tag.data_dependent_output} & set(operation.tags)
        by_numbers = operation is torch.ops.aten.index.Tensor and arguments[1][0].dtype == torch.long
        if tags and not by_numbers:
            self.waits[str(operation)] += 1
        return operation(*arguments, **keywords or {})


def test_every_choice_is_real_and_leads_to_the_next():
    choices = played_by(trainer_for(tiny())).choices
    games = list(map(Game.from_struct, as_structs(choices.tables, TABLE)))
    continues = choices.rows.diff() == 0
    for (game, later), action, goes_on in zip(pairwise(games), choices.actions[:-1], continues, strict=True):
        assert len(game.legal_actions()) > 1
        game.apply(int(action))
        while len(game.legal_actions()) == 1:
            game.apply(game.legal_actions()[0])
        assert game.actions == later.actions if goes_on else game.is_over


def test_actions_are_drawn_with_their_probabilities():
    trainer = trainer_for(tiny(tables=512))
    with torch.no_grad():
        trainer.actor.option_score.weight.mul_(1000)
    choices = played_by(trainer).choices
    most, best = choices.probabilities.max(dim=1)
    assert most.mean() > 0.5
    assert (choices.actions == best).numpy().mean() == pytest.approx(float(most.mean()), abs=0.015)


@pytest.mark.parametrize("mode", ["round", "match"])
def test_a_decided_round_costs_no_work_unless_its_points_count_for_a_match(mode):
    trainer = trainer_for(tiny(mode=mode, win_reward=1.0, points_reward=0.0))
    whole, cut = (played_by(trainer, decided_share=share) for share in (1.0, 0.0))
    if mode == "match":
        assert torch.equal(whole.choices.tables, cut.choices.tables)
        return
    assert len(cut.choices.rows) < 0.9 * len(whole.choices.rows)
    assert (declarer_points(as_structs(cut.choices.tables, TABLE)) <= 60).all()
    payoffs = [
        torch.zeros(32, 3).index_add(0, each.choices.rows, each.choices.rewards) for each in (whole, cut)
    ]
    assert torch.equal(*payoffs)


@pytest.mark.parametrize("share", [0.0, 0.5])
def test_a_defender_leads_in_a_share_of_the_rounds(share):
    public = as_structs(played_by(trainer_for(tiny(tables=512)), defender_leads=share).rounds, TABLE)[
        "public"
    ]
    shares = np.bincount((public["first_leader"] - public["declarer"]) % 3, minlength=3) / len(public)
    assert shares == pytest.approx([1 - share, share / 2, share / 2], abs=share / 8)
    assert (
        public["played"][np.arange(len(public)), public["first_leader"]] >> public["plays"][:, 0] & 1
    ).all()


def test_matches_of_differing_length_leave_no_idle_table_in_a_batch(monkeypatch):
    trainer, served = trainer_for(tiny(mode="match")), []
    odds = SparseActor.odds
    monkeypatch.setattr(
        SparseActor, "odds", lambda *args: served.append(len(args[1]["action_mask"])) or odds(*args)
    )
    rows = played_by(trainer).choices.rows
    assert len(np.unique(rows.bincount())) > 5
    assert sum(served) == len(rows)


@pytest.mark.parametrize("game", GAMES)
def test_running_ahead_plays_the_same_episodes(game):
    trainer = trainer_for(tiny(**game, **SAVINGS))
    trainer.league.remember(trainer.actor)
    waiting, ahead = (
        played_by(trainer, device, exploring_starts=0.5, decided_share=0.2) for device in (CPU, AHEAD)
    )
    torch.testing.assert_close(ahead.choices, waiting.choices)
    assert torch.equal(ahead.rounds, waiting.rounds)


@pytest.mark.parametrize("game", GAMES)
def test_no_step_of_play_waits_for_the_device(monkeypatch, game):
    trainer, serve = trainer_for(tiny(**game, **SAVINGS)), rollouts._Collector.serve
    trainer.league.remember(trainer.actor)
    noting, waits = NotingWaits(monkeypatch), Counter()

    def watched(*arguments):
        noting.waits.clear()
        with noting:
            serve(*arguments)
        waits.update(noting.waits)

    monkeypatch.setattr(rollouts._Collector, "serve", watched)
    played_by(trainer, AHEAD)
    assert not waits
    played_by(trainer, CPU)
    assert waits


@pytest.mark.parametrize("networks", [{}, {"actor": "user_networks:Heads", "critic": "actor"}])
def test_an_update_waits_no_more_often_for_having_more_steps(monkeypatch, networks):
    monkeypatch.setattr(update.Optimizer, "step", lambda *_: None)  # Its counters stay on the host.
    noting, waits = NotingWaits(monkeypatch), []
    for minibatches in (2, 6):
        trainer = trainer_for(tiny(minibatches=minibatches, **SAVINGS, **networks))
        rollout = played_by(trainer)
        noting.waits.clear()
        with noting:
            estimates = estimates_of(trainer, rollout)
            trainer.learner.update(rollout.choices, estimates, 0.0, trainer.team, torch.Generator(), True)
        waits.append(noting.waits.total())
    assert 0 < waits[0] == waits[1]
