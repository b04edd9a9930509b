"""A network's file: its inputs, its several outputs, and a belief that has no logits."""

import json
import pickle
from pathlib import Path

import numpy as np
import onnx
import onnxruntime
import pytest

from skat_env import BatchEnv, Game, SkatError, load_bot
from skat_env.bots.network_file import NetworkFile, describe_policy
from skat_env.game.rulesets import DEALER_DECLARES, RULESETS, TOURNAMENT
from skat_env.game.tables import action_masks

each_ruleset = pytest.mark.parametrize("ruleset", RULESETS, ids=lambda ruleset: ruleset.name)


def shapes_in(ruleset):
    return {"values": (3,), "hidden_cards": (32, 3), "logits": (ruleset.num_actions,)}


def weights_for(ruleset, shape):
    """Small whole numbers, so that float32 sums them exactly."""
    return np.random.default_rng(0).integers(-9, 10, (2 * ruleset.max_actions, np.prod(shape))).astype("f4")


def expected_output(batch, shape):
    return (batch.history().reshape(batch.num_envs, -1) @ weights_for(batch.ruleset, shape)).reshape(
        -1, *shape
    )


def write_network(path, ruleset, shapes, takes="int64", rows="N"):
    """Each output is linear in the history. The file has no metadata."""
    outputs = ", ".join(
        f"float[{rows}, {str(shape)[1:-1].rstrip(',')}] {name}" for name, shape in shapes.items()
    )
    nodes = " ".join(
        f"{name}_0 = MatMul(x, {name}_1) {name} = Reshape({name}_0, {name}_2)" for name in shapes
    )
    model = onnx.parser.parse_model(
        f'<ir_version: 9, opset_import: ["": 18]> g ({takes}[{rows}, {ruleset.max_actions}, 2] history) '
        f"=> ({outputs}) {{ floats = Cast<to=1>(history) x = Flatten(floats) {nodes} }}"
    )
    for name, shape in shapes.items():
        model.graph.initializer.append(onnx.numpy_helper.from_array(weights_for(ruleset, shape), f"{name}_1"))
        model.graph.initializer.append(onnx.numpy_helper.from_array(np.array([-1, *shape]), f"{name}_2"))
    onnx.save(model, path)
    return path


def batch_in_play(ruleset, count=20, **settings):
    batch = BatchEnv(count, seed=0, ruleset=ruleset, **settings)
    batch.reset()
    for _ in range(15):
        batch.step(batch.sample_actions())
    return batch


@each_ruleset
@pytest.mark.parametrize("takes", ["int64", "int32", "int8", "float"])
def test_a_policy_plays_by_its_history_and_by_the_output_named_logits(tmp_path, ruleset, takes):
    bot = load_bot(write_network(tmp_path / "a.onnx", ruleset, shapes_in(ruleset), takes))
    batch = batch_in_play(ruleset)
    logits = np.where(action_masks(batch.views()), expected_output(batch, (ruleset.num_actions,)), -np.inf)
    assert bot.act_batch(batch.views()).tolist() == logits.argmax(axis=1).tolist()


@pytest.mark.parametrize(
    "shapes", [{"values": (37,)}, {"q": (37,), "v": (1,)}, {"values": (1,), "pi": (37,)}]
)
def test_without_that_name_a_policy_plays_by_its_first_output(tmp_path, shapes):
    bot, batch = load_bot(write_network(tmp_path / "a.onnx", DEALER_DECLARES, shapes)), batch_in_play(None)
    logits = np.where(action_masks(batch.views()), expected_output(batch, (37,)), -np.inf)
    assert bot.act_batch(batch.views()).tolist() == logits.argmax(axis=1).tolist()


@each_ruleset
@pytest.mark.parametrize(("rows", "count"), [("N", 600), (8, 20)])
def test_outputs_gives_each_output_for_any_number_of_views(tmp_path, ruleset, rows, count):
    shapes = shapes_in(ruleset) | {"other": (2, 2)}
    bot = pickle.loads(pickle.dumps(load_bot(write_network(tmp_path / "a.onnx", ruleset, shapes, rows=rows))))
    batch = batch_in_play(ruleset, count)
    outputs, no_outputs = bot.outputs(batch.views()), bot.outputs([])
    assert bot.output_names == (*outputs,) == (*shapes,)
    for name, shape in shapes.items():
        np.testing.assert_array_equal(outputs[name], expected_output(batch, shape))
        assert no_outputs[name].shape == (0, *shape)


def test_a_misshapen_output_is_refused_only_when_it_is_asked_for(tmp_path):
    path = write_network(tmp_path / "a.onnx", DEALER_DECLARES, {"logits": (37,), "hidden_cards": (96,)})
    bot, view = load_bot(path), Game.deal(0, declarer=0).view(0)
    assert bot.act(view) in view.legal_actions()
    with pytest.raises(SkatError, match=r"hidden_cards has shape \[1, 96\], not \[1, 32, 3\]"):
        bot.outputs(view)
    with pytest.raises(SkatError, match="no usable belief"):
        NetworkFile(path, "belief")


@each_ruleset
def test_a_belief_answers_for_any_seat_and_cannot_play(tmp_path, ruleset):
    path = write_network(tmp_path / "a.onnx", ruleset, {"hidden_cards": (32, 3)})
    game = batch_in_play(ruleset).tables.game(0)
    views = [game.view(seat) for seat in range(3)]
    expected = [view.history().ravel() @ weights_for(ruleset, (32, 3)) for view in views]
    found = NetworkFile(path, "belief").outputs(views)["hidden_cards"]
    np.testing.assert_array_equal(found.reshape(3, -1), expected)
    with pytest.raises(SkatError, match="it is a belief"):
        load_bot(path)


def test_a_file_without_hidden_cards_is_no_belief():
    with pytest.raises(SkatError, match="no output hidden_cards"):
        NetworkFile(load_bot("ppo").path, "belief")


def test_a_history_that_cannot_hold_its_padding_is_refused(tmp_path):
    with pytest.raises(SkatError, match="history is uint8"):
        load_bot(write_network(tmp_path / "a.onnx", TOURNAMENT, {"logits": (48,)}, "uint8"))


def test_the_metadata_has_a_version_for_history_and_phase():
    encodings = json.loads(describe_policy(["history", "phase"], {}, TOURNAMENT))["encodings"]
    assert encodings == {"tournament-history": 1, "tournament-phase": 1}


@pytest.mark.parametrize("name", ["ppo-v2", "ppo-tournament-v1"])
@pytest.mark.parametrize("mode", ["round", "match"])
def test_a_shipped_file_gives_the_bots_moves_for_the_bots_inputs(name, mode):
    bot = load_bot(name)
    views = batch_in_play(bot.rulesets[0], mode=mode).views()
    (logits,) = onnxruntime.InferenceSession(bot.content).run(["logits"], bot.inputs(views))
    np.testing.assert_allclose(logits, bot.outputs(views)["logits"], atol=1e-4)
    assert (np.where(action_masks(views), logits, -np.inf).argmax(axis=1) == bot.act_batch(views)).all()


def test_inputs_takes_one_view_a_list_or_an_array_of_its_ruleset():
    bot, view = load_bot("ppo"), Game.deal(0, declarer=0).view(0)
    for views in ([view], view.struct):
        np.testing.assert_equal(bot.inputs(views), bot.inputs(view))
    with pytest.raises(SkatError, match="dealer-declares, not tournament"):
        bot.inputs(Game.deal(0, ruleset="tournament").view(0))
    with pytest.raises(SkatError, match="views"):
        bot.outputs(Game.deal(0))


def test_a_stored_policy_with_version_1_of_history_and_phase_gives_the_logits_that_it_always_gave():
    bot = load_bot(Path(__file__).parents[1] / "fixtures" / "policy-history-v1.onnx")
    game = Game.deal(0, ruleset="tournament")
    for action in ("jump", "bid", "hold", "pass", "pass", "pickup"):
        game.apply(action)
    while len(game.plays) < 4:
        game.apply(game.legal_actions()[0])
    assert bot.outputs(map(game.view, range(3)))["logits"][:, 0].tolist() == [1735, 1741, 2895]
