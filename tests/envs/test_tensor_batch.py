"""`BatchEnv` on CPU tensors, against the one on NumPy arrays."""

import copy
import inspect
import pickle
import sys

import numpy as np
import pytest
import torch

from skat_env import BatchEnv, IllegalActionError, MalformedActionError, SkatError
from skat_env.engine.state import VIEW
from skat_env.envs import batch as batch_module
from skat_env.envs import tensor_batch
from skat_env.tensors import as_structs

MIX = {"win": 1, "points": 0.3, "score": 0.7}


def assert_equal(tensors, arrays):
    for tensor, array in zip(tensors, arrays, strict=True):
        np.testing.assert_array_equal(tensor.numpy(), array, strict=True)


def dealt(**settings):
    batch = BatchEnv(4, seed=0, device="cpu", **settings)
    return batch, batch.reset()


@pytest.mark.parametrize("mode", ["round", "match"])
@pytest.mark.parametrize("dtype", ["float32", "uint8"])
@pytest.mark.parametrize("ruleset", ["dealer-declares", "tournament"])
def test_tensors_play_what_arrays_play(ruleset, dtype, mode):
    ours, theirs = (
        BatchEnv(
            40,
            5,
            mode,
            MIX,
            dtype=dtype,
            max_rounds=2 if mode == "match" else None,
            ruleset=ruleset,
            device=device,
        )
        for device in ("cpu", None)
    )
    for seed in (None, None, 6):
        assert_equal(ours.reset(seed), theirs.reset(seed))
        assert not ours.round_ended.any()
        ends = 0
        for _ in range(99):
            actions = ours.sample_actions()
            assert_equal([actions], [theirs.sample_actions()])
            assert_equal(step := ours.step(actions), theirs.step(actions.numpy()))
            assert_equal(
                [ours.round_ended, ours.state(), ours.hidden_cards(), ours.history()],
                [theirs.round_ended, theirs.state(), theirs.hidden_cards(), theirs.history()],
            )
            assert np.array_equal(as_structs(ours.views(), VIEW), theirs.views())
            ends += step.terminated.sum()
        assert ends > 0
        for name in ("structs", "last_rounds", "streams", "round_ended"):
            assert np.array_equal(getattr(ours.tables, name), getattr(theirs.tables, name))


@pytest.mark.parametrize(
    ("action", "error"), [(36, IllegalActionError), (-1, MalformedActionError), (64, MalformedActionError)]
)
def test_an_illegal_action_stops_its_row_and_the_next_step_reports_it(action, error):
    batch, _ = dealt(reward="score")
    for _ in range(6):
        before = batch.step(batch.sample_actions())
    assert before.rewards[2].any()
    actions = batch.sample_actions()
    actions[2] = action
    step = batch.step(actions)
    assert (step.observation == before.observation).all(dim=1).tolist() == [False, False, True, False]
    assert not step.rewards[2].any()

    views = batch.views()
    with pytest.raises(error, match=f"row 2: action {action} was not legal in step 7") as raised:
        batch.step(batch.sample_actions())
    assert raised.type is error
    assert torch.equal(batch.views(), views)
    batch.step(batch.sample_actions())
    batch.check_actions()


@pytest.mark.parametrize("call", ["check_actions", "reset", "close"])
def test_the_first_illegal_action_is_reported_even_if_the_host_has_not_heard_of_it(call):
    batch, _ = dealt()
    for actions in ([3], [0, 3]):
        batch.step(batch.sample_actions().index_fill(0, torch.tensor(actions), 36))
        batch._state.host_has_fault.zero_()  # As if the device's copy were still under way.
    with pytest.raises(IllegalActionError, match="row 3: action 36 was not legal in step 1"):
        getattr(batch, call)()


@pytest.mark.parametrize(
    "convert",
    [torch.Tensor.int, torch.Tensor.tolist, torch.Tensor.numpy, lambda row: row.repeat_interleave(2)[::2]],
)
def test_actions_may_be_any_integers(convert):
    (first, _), (second, _) = dealt(), dealt()
    actions = first.sample_actions()
    assert_equal(first.step(convert(actions)), [each.numpy() for each in second.step(actions)])


@pytest.mark.parametrize(
    "actions",
    [torch.zeros(4), torch.zeros(4).bool(), torch.zeros(3).long(), torch.zeros(4, 1).long(), [0.5] * 4, None],
)
def test_what_is_no_row_of_integers_is_refused_at_once(actions):
    with pytest.raises(MalformedActionError, match="4 integers"):
        dealt()[0].step(actions)


@pytest.mark.parametrize("reuse_buffers", [False, True])
def test_only_reused_buffers_are_overwritten(reuse_buffers):
    batch, first = dealt(reuse_buffers=reuse_buffers)
    kept = first.observation.clone()
    batch.step(batch.sample_actions())
    assert torch.equal(first.observation, kept) != reuse_buffers


@pytest.mark.parametrize("duplicate", [copy.deepcopy, lambda batch: pickle.loads(pickle.dumps(batch))])
def test_a_copy_plays_on_by_itself(duplicate):
    batch, _ = dealt()
    steps = [each.step(each.sample_actions()) for each in (batch, duplicate(batch))]
    assert all(map(torch.equal, *steps))


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"device": "gpu"}, "unknown device 'gpu'"),
        ({"device": "cuda:x"}, "unknown device"),
        ({"device": "cuda:99"}, r"cuda:99 is wanted, but torch \S+ finds \d+ GPUs"),
        ({"device": "cpu", "threads": 2}, "no threads"),
        ({"device": "cpu", "record": "rounds.jsonl"}, "cannot record"),
        ({"device": torch.device("cpu"), "dtype": "int8"}, "unknown dtype"),
    ],
)
def test_bad_settings_are_refused(settings, message):
    with pytest.raises(SkatError, match=message):
        BatchEnv(4, **settings)


def test_a_step_before_the_reset_is_refused():
    with pytest.raises(SkatError, match="reset"):
        BatchEnv(4, device="cpu").step([0] * 4)


def test_what_is_not_installed_is_named(monkeypatch):
    monkeypatch.setattr(torch.cuda, "device_count", lambda: 1)
    monkeypatch.setitem(sys.modules, "numba_cuda", None)
    with pytest.raises(SkatError, match="needs the cuda extra"):
        BatchEnv(4, device="cuda")
    monkeypatch.setattr(batch_module, "find_spec", lambda name: None)
    with pytest.raises(SkatError, match="needs torch"):
        BatchEnv(4, device="cpu")


def test_a_batch_on_a_gpu_begins_with_the_check(monkeypatch):
    checks = []
    monkeypatch.setattr(tensor_batch, "_find_device", torch.device)
    monkeypatch.setattr(tensor_batch, "check_against_cpu", lambda *arguments: checks.append(arguments))
    batch = BatchEnv(4, dtype="uint8", ruleset="tournament", device="cuda:1")
    assert checks == [(torch.device("cuda:1"), batch.ruleset, np.uint8)]


def test_subclasses_and_the_signature_stay_as_they_were():
    class Mine(BatchEnv):
        def __init__(self, size, device=None, passed_on=None):
            super().__init__(size, device=passed_on)

    assert isinstance(Mine(2, device="cuda").reset().seat, np.ndarray)
    with pytest.raises(SkatError, match="subclass Mine"):
        Mine(2, passed_on="cpu")
    assert list(inspect.signature(BatchEnv).parameters)[:2] == ["num_envs", "seed"]
