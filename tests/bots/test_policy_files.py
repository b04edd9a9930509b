"""Policy files: what they play, what they hold, and what is refused."""

import copy
import hashlib
import json
import subprocess
import sys
from pathlib import Path

import numpy as np
import onnx
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from training_runs import tiny, trainer_for

from skat_env import BatchEnv, Game, SkatError, load_bot
from skat_env.encoding.encodings import encode_observations, encode_options
from skat_env.encoding.observation import OBSERVATION
from skat_env.game.tables import action_masks
from skat_training.export import export_module, policy_bytes
from skat_training.ppo.league import ActorBot

FIXTURES = Path(__file__).parents[1] / "fixtures"


@pytest.fixture(scope="module")
def trainer():
    trainer = trainer_for(tiny())
    for _ in range(3):
        trainer.iterate()
    return trainer


@pytest.fixture(scope="module")
def policy(trainer, tmp_path_factory):
    path = tmp_path_factory.mktemp("policy") / "policy.onnx"
    path.write_bytes(policy_bytes(trainer.checkpoint()))
    return path


@pytest.fixture(scope="module")
def views():
    """From every phase, in rounds and matches."""
    seen = []
    for settings in ({}, {"mode": "match", "target": 200, "max_rounds": 4}):
        batch = BatchEnv(24, seed=0, **settings)
        batch.reset()
        for _ in range(4 * 33):
            seen.append(batch.views())
            batch.step(batch.sample_actions())
    return np.concatenate(seen, dtype=seen[0].dtype)


def test_the_exported_policy_picks_the_same_actions_as_the_torch_model(trainer, policy, views):
    logits = trainer.device.run(trainer.learner.actor, *encode_options(views)).detach()
    best, second = logits.topk(2).values.T
    is_clear = (best - second > 1e-5).numpy()  # Rounding may decide between equal options.
    assert is_clear.mean() > 0.95
    expected = ActorBot(trainer.learner.actor, trainer.device).act_batch(views)
    assert (load_bot(policy).act_batch(views) == expected)[is_clear].all()


def test_probabilities_are_the_models_and_sampling_follows_them(trainer, policy):
    view = Game.deal(3, declarer=0).view(0)
    expected = trainer.device.run(trainer.learner.actor, *encode_options(view.struct)).softmax(1)[0].detach()
    np.testing.assert_allclose(load_bot(policy).probabilities(view), expected, atol=1e-5)
    drawn = load_bot(policy, seed=0, sample=True).act_batch(view.struct.repeat(5000))
    np.testing.assert_allclose(np.bincount(drawn, minlength=37) / 5000, expected, atol=0.02)


def test_a_copy_keeps_the_generator(policy, views):
    bot = load_bot(policy, seed=0, sample=True)
    assert (copy.deepcopy(bot).act_batch(views) == bot.act_batch(views)).all()


def test_a_policy_plays_without_torch_and_names_no_path(policy):
    script = (
        "import sys, skat_env; skat_env.load_bot(sys.argv[1]).act(skat_env.Game.deal(0, 0).view(0));"
        "assert 'torch' not in sys.modules"
    )
    subprocess.run([sys.executable, "-c", script, policy], check=True)
    assert b".py" not in policy.read_bytes()


def test_an_outsiders_module_becomes_a_bot_that_keeps_to_the_mask(tmp_path, views):
    class Linear(torch.nn.Linear):
        def forward(self, observation, action_mask):
            return super().forward(observation)

    torch.manual_seed(0)
    module = Linear(OBSERVATION.size, 37)
    export_module(module, tmp_path / "linear.onnx", library="none")
    bot = load_bot(tmp_path / "linear.onnx")
    logits = module(torch.from_numpy(encode_observations(views)), None).detach().numpy()
    assert (bot.act_batch(views) == np.where(action_masks(views), logits, -np.inf).argmax(1)).mean() > 0.999
    assert bot.metadata["training"] == {"library": "none"}


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"version": 2}, "format version 2"),
        ({"ruleset": "tournament"}, "ruleset 'tournament'"),
        ({"encodings": {"options": 7}}, "version 7 of the encoding 'options'"),
        ({"encodings": 3}, "metadata is damaged"),
    ],
)
def test_a_mismatch_is_refused_by_name(policy, tmp_path, change, cause):
    model = onnx.load(policy)
    model.metadata_props[0].value = json.dumps(json.loads(model.metadata_props[0].value) | change)
    onnx.save(model, tmp_path / "other.onnx")
    with pytest.raises(SkatError, match=cause):
        load_bot(tmp_path / "other.onnx")


@pytest.mark.parametrize(
    ("name", "width", "cause"),
    [
        ("image", 37, "its inputs are"),
        ("observation", 5, "fails on its inputs"),
        ("observation", OBSERVATION.size, "37 logits"),
    ],
)
def test_a_model_that_is_no_policy_is_refused(tmp_path, name, width, cause):
    text = f'<ir_version: 9, opset_import: ["": 18]> g (float[N, {width}] {name}) => (float[N, {width}] y)'
    onnx.save(onnx.parser.parse_model(f"{text} {{y = Relu({name})}}"), tmp_path / "other.onnx")
    with pytest.raises(SkatError, match=cause):
        load_bot(tmp_path / "other.onnx")


def test_a_file_that_is_no_model_is_refused(policy, trainer, tmp_path):
    files = {
        b"": "not a whole",
        policy.read_bytes()[:999]: "not a whole",
        trainer.checkpoint().to_bytes(): "skat export",
    }
    for content, cause in files.items():
        (tmp_path / "bad.onnx").write_bytes(content)
        with pytest.raises(SkatError, match=cause):
            load_bot(tmp_path / "bad.onnx")


def test_a_version_1_policy_gives_the_probabilities_that_it_always_gave():
    stored = json.loads((FIXTURES / "policy-v1.json").read_text())
    bot, game = load_bot(FIXTURES / "run-v1"), Game.deal(stored["seed"])
    for action, probability in stored["moves"]:
        assert bot.probabilities(game.view(game.to_move))[action] == pytest.approx(probability, abs=1e-5)
        game.apply(action)
    assert game.is_over


def test_version_1_of_the_options_encoding_is_unchanged(views):
    """Stored policies depend on every byte of it."""
    digest = hashlib.sha256(b"".join(array.tobytes() for array in encode_options(views))).hexdigest()
    assert digest[:16] == "81b0cdf68e034c65"


def test_every_feature_of_the_options_varies(views):
    encoded = encode_options(views)
    assert np.ptp(encoded.options, axis=0).all()
    assert (
        np.ptp(encoded.frames, axis=0).astype(bool).mean() > 0.95
    )  # A few cards of the shortest suit are rare.


@given(st.integers(0, 2**32), st.permutations(range(4)))
def test_renaming_the_suits_changes_no_option(seed, suits):
    def renamed(action):
        if action >= 32:
            return action if action == 36 else 32 + suits[action - 32]
        return action if action % 8 == 7 else 8 * suits[action // 8] + action % 8  # Jacks keep their order.

    game, bot = Game.deal(seed), load_bot("random", seed)
    twin = Game([map(renamed, hand) for hand in game.dealt.hands], declarer=game.declarer)
    while not game.is_over:
        first, second = (encode_options(each.view(each.to_move).struct) for each in (game, twin))
        assert sorted(first.options.tolist()) == sorted(second.options.tolist())
        action = bot.act(game.view(game.to_move))
        game.apply(action)
        twin.apply(renamed(action))


def test_a_bot_takes_a_list_of_views():
    views = [Game.deal(seed, declarer=0).view(0) for seed in range(3)]
    for bot in map(load_bot, ("ppo", "heuristic", "evaluation_bots:Raises")):
        assert bot.act_batch(views).tolist() == [bot.act(view) for view in views]


@pytest.mark.parametrize("spec", ["heuristic", "pimc:4", "ppo+search", "evaluation_bots:Raises"])
def test_sample_is_refused_where_it_has_no_effect(spec):
    with pytest.raises(SkatError, match="sample has no effect"):
        load_bot(spec, sample=True)


def test_a_file_without_metadata_is_for_the_ruleset_that_its_logits_fit(tmp_path):
    model = onnx.load(load_bot("ppo-tournament-v1").path)
    del model.metadata_props[:]
    onnx.save(model, tmp_path / "bare.onnx")
    assert load_bot(tmp_path / "bare.onnx").rulesets == ("tournament",)
    onnx.helper.set_model_props(model, {"skat_env": '{"version": 1, "encodings": {}}'})
    onnx.save(model, tmp_path / "bare.onnx")
    with pytest.raises(SkatError, match="lacks the key 'ruleset'"):
        load_bot(tmp_path / "bare.onnx")
