"""`BatchEnv`'s recycled memory, noted legal actions and threads must not show; its records must."""

import copy
import multiprocessing
import pickle
import threading
import tracemalloc
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from skat_env import BatchEnv, IllegalActionError, SkatError
from skat_env.envs import resources
from skat_env.envs.batch import bytes_per_table
from skat_env.envs.resources import ThreadPool
from skat_env.game.rulesets import DEFAULT_RULESET
from skat_env.game.tables import action_masks
from skat_env.records import read_records


def advance(batch, steps):
    for _ in range(steps):
        step = batch.step(batch.sample_actions())
    return step


def started(*args, **settings):
    batch = BatchEnv(*args, **settings)
    batch.reset()
    return batch


@pytest.mark.parametrize(
    "keep",
    [lambda array: array, lambda array: array[2], lambda array: array.T[1:].view(np.int32), memoryview],
    ids=["array", "row", "view of a view", "buffer"],
)
@given(kept_steps=st.sets(st.integers(0, 11), min_size=1))
def test_whatever_the_caller_keeps_is_never_overwritten(keep, kept_steps):
    batch, kept = started(4, seed=0), []
    for index in range(15):
        observation = advance(batch, 1).observation
        if index in kept_steps:
            kept.append((keep(observation), np.array(keep(observation))))
    assert all(np.array_equal(held, snapshot) for held, snapshot in kept)


@pytest.mark.parametrize("reuse_buffers", [False, True])
@pytest.mark.parametrize("dtype", ["float32", "uint8"])
def test_the_memory_estimate_is_what_a_loop_takes(dtype, reuse_buffers):
    advance(started(1, dtype=dtype), 1)
    tracemalloc.start()
    advance(started(10_000, dtype=dtype, reuse_buffers=reuse_buffers), 40)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    estimate = bytes_per_table(np.dtype(dtype), reuse_buffers, DEFAULT_RULESET)
    assert peak / 10_000 == pytest.approx(estimate, rel=0.03)


def test_a_size_is_refused_by_the_memory_that_it_would_take(tmp_path, monkeypatch):
    unlimited, limited = tmp_path / "unlimited", tmp_path / "limited"
    unlimited.write_text("max\n")
    limited.write_text("200000000\n")
    monkeypatch.setattr(resources, "CONTAINER_LIMITS", (tmp_path / "absent", unlimited, limited))
    with pytest.raises(SkatError, match=r"100,000 needs 0\.3 GB of memory, but there are only 0\.2 GB"):
        BatchEnv(100_000)
    assert BatchEnv(100_000, dtype="uint8").num_envs == 100_000


def test_changes_made_through_the_tables_are_respected():
    batch = started(32, seed=0)
    tables = batch.tables
    advance(batch, 1)
    discards = batch.sample_actions()
    tables.apply(discards)
    with pytest.raises(IllegalActionError, match="row 0"):
        batch.step(discards)
    tables.deal()
    assert action_masks(batch.views())[np.arange(32), batch.sample_actions()].all()


@pytest.mark.parametrize("offset", [64, -64, 2**62, -(2**63)])
def test_a_number_that_wraps_round_to_a_legal_action_is_refused(offset):
    batch = started(40, seed=0)
    actions = batch.sample_actions()
    actions[17] += offset
    with pytest.raises(IllegalActionError, match="row 17"):
        batch.step(actions)


@pytest.mark.parametrize("clone", [copy.deepcopy, lambda batch: pickle.loads(pickle.dumps(batch))])
def test_a_copy_with_running_threads_goes_on_alike(clone):
    with started(16, seed=0, threads=2) as batch, clone(batch) as twin:
        assert np.array_equal(advance(batch, 40).observation, advance(twin, 40).observation)


@pytest.mark.skipif("fork" not in multiprocessing.get_all_start_methods(), reason="needs fork")
@pytest.mark.filterwarnings("ignore:.*fork.*:DeprecationWarning")
def test_a_forked_child_starts_threads_of_its_own():
    with started(16, seed=0, threads=2) as batch:
        advance(batch, 1)
        child = multiprocessing.get_context("fork").Process(target=advance, args=(batch, 3), daemon=True)
        child.start()
        child.join(60)
    assert child.exitcode == 0


@pytest.mark.parametrize(("threads", "count"), [(1, 10_000), (3, 10), (2, 5_001), (3, 100_003)])
def test_a_crew_covers_every_row_once_and_passes_errors_on(threads, count):
    crew, done = ThreadPool(threads, count), []
    crew.run(lambda rows: done.extend(range(*rows)))
    assert sorted(done) == list(range(count))
    with pytest.raises(ZeroDivisionError):
        crew.run(lambda rows: 1 / (count - rows[1]))
    crew.close()


def test_threads_work_side_by_side_and_a_helpers_error_reaches_the_caller():
    crew, meeting, caller = ThreadPool(2, 10), threading.Barrier(2), threading.current_thread()

    def work(rows):
        meeting.wait(60)
        if threading.current_thread() is not caller:
            raise KeyError(rows)

    with pytest.raises(KeyError):
        crew.run(work)
    crew.close()


@pytest.mark.parametrize("mode", ["round", "match"])
def test_each_finished_round_is_recorded_once(tmp_path, mode):
    batch = started(
        3, seed=0, mode=mode, target=100 if mode == "match" else None, record=tmp_path / "games.jsonl"
    )
    taken = []
    for _ in range(4 * 33 + 5):
        taken.append(batch.sample_actions())
        batch.step(taken[-1])
    batch.reset()
    rounds = np.array(taken[: 4 * 33]).reshape(4, 33, 3)
    expected = [(row, tuple(actions[:, row])) for actions in rounds for row in range(3)]
    records = list(read_records(tmp_path / "games.jsonl"))
    assert [(record.info["row"], record.game.actions) for record in records] == expected
    assert any(record.game.round_index > 0 for record in records) == (mode == "match")


def test_rounds_that_could_not_be_written_follow_with_the_next_step(tmp_path):
    path = Path(tmp_path, "games.jsonl")
    batch = started(3, seed=0, record=path)
    path.unlink()
    path.mkdir()
    with pytest.raises(OSError, match=r"games\.jsonl"):
        advance(batch, 33)
    path.rmdir()
    advance(batch, 1)
    assert len(list(read_records(path))) == 3


def test_threads_sample_a_large_batch_as_one_thread_does():
    with BatchEnv(20_001, seed=0, dtype="uint8", threads=3) as shared:
        alone = BatchEnv(20_001, seed=0, dtype="uint8")
        shared.reset()
        alone.reset()
        assert (shared.sample_actions() == alone.sample_actions()).all()


@pytest.mark.parametrize("offset", [64, -64, 2**32, -(2**63)])
def test_an_action_that_is_legal_modulo_64_is_refused(offset):
    batch = BatchEnv(9, seed=0)
    batch.reset()
    actions = batch.sample_actions()
    actions[5] += offset
    with pytest.raises(SkatError, match="row 5"):
        batch.step(actions)
