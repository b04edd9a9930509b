"""Other people's ONNX files play as they were meant to, or are refused with the cause."""

import numpy as np
import onnx
import pytest

from skat_env import BatchEnv, Game, SkatError, load_bot, observe
from skat_env.encoding.observation import OBSERVATION

WEIGHTS = np.random.default_rng(0).normal(size=(OBSERVATION.size, 37)).astype(np.float32)


def write_linear(path, takes="float", rows="N", gives="float", last="Identity", **saving):
    model = onnx.parser.parse_model(
        f'<ir_version: 9, opset_import: ["": 18]> '
        f"g ({takes}[{rows}, {OBSERVATION.size}] observation) => ({gives}[{rows}, 37] logits) "
        f"{{ x = Cast<to=1>(observation) y = MatMul(x, weights) logits = {last}(y) }}"
    )
    model.graph.initializer.append(onnx.numpy_helper.from_array(WEIGHTS, "weights"))
    path.parent.mkdir(exist_ok=True)
    onnx.save(model, path, **saving)
    return path


@pytest.mark.parametrize(
    ("takes", "rows"), [("uint8", "N"), ("double", "N"), ("float", 1), ("float", 2), ("float", 64)]
)
def test_a_policy_gets_the_form_and_the_rows_that_it_asks_for(tmp_path, takes, rows):
    batch = BatchEnv(45, seed=0)
    batch.reset()
    for _ in range(15):
        batch.step(batch.sample_actions())
    observations, masks = observe(batch.views(), "uint8" if takes == "uint8" else "float32")
    expected = np.where(masks, observations @ WEIGHTS, -np.inf).argmax(axis=1)
    assert (
        load_bot(write_linear(tmp_path / "a.onnx", takes, rows)).act_batch(batch.views()) == expected
    ).all()


@pytest.mark.parametrize(
    ("oddity", "cause"),
    [
        ({"takes": "int64"}, "observation is int64"),
        ({"takes": "bool"}, "observation is bool"),
        ({"gives": "string", "last": "Cast<to=8>"}, "not numbers"),
        ({"rows": 10**9}, "fails on its inputs"),
    ],
)
def test_an_odd_policy_is_refused_when_it_is_loaded(tmp_path, oddity, cause):
    with pytest.raises(SkatError, match=cause):
        load_bot(write_linear(tmp_path / "a.onnx", **oddity))


@pytest.mark.parametrize("count", [1, 2])
def test_one_view_and_many_agree_on_ties_and_on_logits_that_are_not_finite(tmp_path, monkeypatch, count):
    bot, view = load_bot(write_linear(tmp_path / "a.onnx")), Game.deal(0, declarer=0).view(0)
    legal = view.legal_actions()

    def act(*last, others=0.0):
        logits = np.full((count, 37), np.nan, np.float32)  # Those of illegal actions do not count.
        logits[:, legal] = [others] * (len(legal) - len(last)) + [*last]
        monkeypatch.setattr(bot.file, "outputs", lambda views, names: {"logits": logits})
        return bot.act_batch([view] * count).tolist()

    assert act(1, 1, -np.inf) == [legal[-3]] * count
    for last, others in ((np.nan, 0), (np.inf, 0), (-np.inf, -np.inf)):
        with pytest.raises(SkatError, match="not finite"):
            act(last, others=others)


def test_weights_in_a_second_file_are_never_taken_from_the_working_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for path in (tmp_path / "policy.onnx", tmp_path / "old" / "policy.onnx")[::-1]:
        write_linear(path, save_as_external_data=True, location="policy.onnx.data")
    with pytest.raises(SkatError, match="external_data=False"):
        load_bot("old/policy.onnx")
    onnx.save(onnx.load("old/policy.onnx"), "old/policy.onnx")
    assert load_bot("old/policy.onnx").rulesets == ("dealer-declares",)
