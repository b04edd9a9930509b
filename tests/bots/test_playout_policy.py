"""The quick playouts of a policy: the sparse networks, and the moves that they skip."""

import pickle

import numpy as np
import onnx
import pytest
import torch
from search.test_beliefs import constant_network

from skat_env import load_bot
from skat_env.bots.base import choose_actions
from skat_env.bots.playout import play_out
from skat_env.bots.playout_policy import PlayoutPolicy, play_choices
from skat_env.bots.sources import shipped_policies
from skat_env.encoding.encodings import encode_positions
from skat_env.game import Tables, outcomes
from skat_env.game.settings import SINGLE_ROUND, MatchLength
from skat_env.game.tables import action_masks
from skat_env.tensors import as_tensor
from skat_training.config import Config
from skat_training.machine.device import CPU
from skat_training.networks import actor_logits, critic_values, new_networks, options_actor
from skat_training.networks.inference import policy_of, value_function_of
from skat_training.networks.inputs import mover_views
from skat_training.networks.samples import perturbed


def positions(ruleset, bot="random", length=SINGLE_ROUND, count=30):
    tables, player, found = Tables(count, 0, length, ruleset), load_bot(bot, 0), []
    for _ in range(80):
        tables.deal(np.flatnonzero(tables.is_over))
        found.append(tables.structs.copy())
        tables.apply(choose_actions(player, tables, tables.all_rows))
    return np.concatenate(found)


@pytest.mark.parametrize("name", shipped_policies())
def test_playouts_make_the_moves_of_each_shipped_policy(name, monkeypatch):
    policy = load_bot(name)
    views = mover_views(positions(policy.rulesets[0], "heuristic"))
    chances, quick = policy.probabilities_batch(views), pickle.loads(pickle.dumps(PlayoutPolicy(policy)))
    monkeypatch.setattr(type(policy.file), "outputs", None)
    assert chances[np.arange(len(views)), quick.act_batch(views)] == pytest.approx(
        chances.max(axis=1), abs=1e-4
    )


def test_any_other_network_plays_through_its_file(tmp_path):
    policy = load_bot(constant_network(tmp_path / "own.onnx", np.zeros((32, 3)), outputs=("logits",)))
    views = mover_views(positions("dealer-declares"))
    assert (PlayoutPolicy(policy).act_batch(views) == policy.act_batch(views)).all()


@pytest.mark.parametrize("ruleset", ["dealer-declares", "tournament"])
@pytest.mark.parametrize("layers", [[3], [64, 65], [200, 7, 128, 9, 9, 9, 9]])
@torch.no_grad()
def test_the_sparse_networks_compute_what_torch_does(ruleset, layers):
    sizes = dict.fromkeys(("frame_layers", "option_layers", "critic_layers"), layers)
    config = Config(ruleset=ruleset, order_features=len(layers) > 1, **sizes)
    (actor, critic), tables = map(perturbed, new_networks(config)), positions(ruleset, count=8)
    views, seen = mover_views(tables), encode_positions(tables, np.zeros((len(tables), 3), np.int8))
    chances = policy_of(actor, config.rules, CPU)(as_tensor(views))
    torch.testing.assert_close(chances, actor_logits(actor, views).softmax(dim=1), atol=1e-4, rtol=0)
    values = value_function_of(critic, config.rules, CPU)(as_tensor(tables), as_tensor(seen))
    torch.testing.assert_close(values, critic_values(critic, tables, seen), atol=1e-4, rtol=1e-4)


@pytest.mark.parametrize("edit", ["optimised", "tanh"])
def test_an_edited_graph_plays_through_its_file(edit, tmp_path):
    path = tmp_path / "edited.onnx"
    if edit == "tanh":
        model = onnx.load(shipped_policies()["ppo-v2"])
        next(node for node in model.graph.node if node.op_type == "Relu").op_type = "Tanh"
        onnx.save(model, path)
    else:
        import onnxruntime  # After skat_env, which turns its telemetry off.

        options = onnxruntime.SessionOptions()
        options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_ENABLE_BASIC
        options.optimized_model_filepath = str(path)
        onnxruntime.InferenceSession(shipped_policies()["ppo-v2"], options)
    policy, views = load_bot(path), mover_views(positions("dealer-declares", count=5))
    assert (PlayoutPolicy(policy).act_batch(views) == policy.act_batch(views)).all()


def tanh_actor(ruleset):
    actor = options_actor([16], [16], ruleset)
    actor.frame_encoder[1] = torch.nn.Tanh()
    return actor


@torch.no_grad()
def test_a_changed_built_in_actor_runs_in_torch():
    config = Config(actor="bots.test_playout_policy:tanh_actor")
    actor, views = perturbed(new_networks(config)[0]), mover_views(positions("dealer-declares", count=2))
    chances = policy_of(actor, config.rules, CPU)(as_tensor(views))
    torch.testing.assert_close(chances, actor_logits(actor, views).softmax(dim=1))


class FixedButArbitrary:
    """It bids too high and announces, and has one move for a view."""

    choices = 0

    def act_batch(self, views):
        masks = action_masks(views)
        self.choices += (masks.sum(axis=1) > 1).sum()
        return (masks * (1 + (views["hand"][:, None] * np.arange(1, 1 + masks.shape[1]) % 101))).argmax(
            axis=1
        )


@pytest.mark.parametrize("bot", ["random", "heuristic"])
@pytest.mark.parametrize("ruleset", ["dealer-declares", "tournament"])
def test_skipping_what_is_settled_changes_no_result(ruleset, bot):
    starts, players = positions(ruleset, bot, count=100), [FixedButArbitrary() for _ in range(3)]
    whole = outcomes(play_out(starts, players[0]))
    scored, won = (
        outcomes(play_choices(starts, players[1 + flag].act_batch, flag)) for flag in (False, True)
    )
    assert (scored["gains"] == whole["gains"]).all()
    assert (won["declarer_won"] == whole["declarer_won"]).all()
    assert players[2].choices < 0.9 * players[0].choices


def test_in_a_match_to_a_target_nothing_is_settled():
    starts = positions("dealer-declares", length=MatchLength(301, 12))
    assert (
        play_choices(starts, FixedButArbitrary().act_batch, True) == play_out(starts, FixedButArbitrary())
    ).all()
