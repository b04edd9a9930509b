"""Executors and lost workers change no result."""

import multiprocessing
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor
from pathlib import Path

import psutil
import pytest
from evaluation_bots import KillsOneWorker

from skat_env import FunctionBot, load_bot
from skat_env.evaluation import (
    BotError,
    compare_runs,
    evaluate_deals,
    evaluate_matches,
    evaluate_partnership,
    evaluate_response,
    run_ladder,
    runner,
    self_play,
)

ENGINE = f"cmd:perl {Path(__file__).parents[2] / 'examples' / 'engine.pl'}"


@pytest.fixture
def threads():
    with ThreadPoolExecutor(3) as executor:
        yield executor


def in_small_batches(spec):
    bot = load_bot(spec)
    bot.deals_per_batch = 8
    return bot


@pytest.mark.parametrize(
    "evaluate",
    [
        lambda bot, **how: evaluate_deals(bot, bot, 60, by_phase=True, **how),
        lambda bot, **how: evaluate_deals("heuristic", bot, 500, sprt=(0, 5), **how),
        lambda bot, **how: evaluate_deals("pimc:2", bot, 6, **how),
        lambda bot, **how: evaluate_matches(bot, "random", 6, **how),
        lambda bot, **how: evaluate_partnership(bot, "random", "heuristic", 40, **how),
        lambda bot, **how: evaluate_response(bot, FunctionBot(lambda _, masks: masks), 40, **how),
        lambda bot, **how: run_ladder([bot, "random", "heuristic"], 40, **how),
        lambda bot, **how: compare_runs([bot, "heuristic"], "random", 40, **how),
    ],
)
def test_threads_share_no_bot(evaluate, threads):
    bot = in_small_batches("random")
    assert evaluate(bot, executor=threads) == evaluate(bot)


def test_threads_record_the_same_games_and_report_the_same_fault(tmp_path, threads):
    faults = []
    for name, executor in (("here", None), ("there", threads)):
        self_play(in_small_batches("random"), tmp_path / name, 50, executor=executor)
        with pytest.raises(BotError) as caught:
            evaluate_deals("evaluation_bots:Raises", "random", 500, seed=1, executor=executor)
        faults.append(str(caught.value))
    assert (tmp_path / "here").read_bytes() == (tmp_path / "there").read_bytes()
    assert faults[0] == faults[1]


def test_a_program_ends_with_its_evaluation_though_its_bot_and_the_threads_live_on(threads):
    before, bot = psutil.Process().children(), load_bot(ENGINE)
    assert evaluate_deals(bot, "random", 10, executor=threads) == evaluate_deals(bot, "random", 10)
    assert set(psutil.Process().children()) <= set(before)  # An earlier test's may have ended meanwhile.


def test_a_lost_worker_costs_no_result(tmp_path, monkeypatch):
    monkeypatch.setattr(runner, "WORTH_WORKERS", 0)
    bot = KillsOneWorker(tmp_path / "killed")
    assert evaluate_deals(bot, "random", 6, workers=2) == evaluate_deals(bot, "random", 6)
    assert bot.mark.exists()
    assert not multiprocessing.active_children()


def test_nor_does_an_executor_that_breaks_for_good(tmp_path, monkeypatch):
    monkeypatch.setattr(runner, "_MIN_PENDING", 2)  # So that some batches are offered after the break.
    bot = KillsOneWorker(tmp_path / "killed")
    with (
        ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as executor,
        pytest.warns(RuntimeWarning, match="BrokenProcessPool"),
    ):
        assert evaluate_deals(bot, "random", 8, executor=executor) == evaluate_deals(bot, "random", 8)


@pytest.mark.filterwarnings("error:the executor lost")
def test_dask_gives_the_result_of_one_process_though_a_worker_dies(tmp_path):
    from distributed import Client

    bot = KillsOneWorker(tmp_path / "killed")
    with Client(n_workers=1, threads_per_worker=2, host="127.0.0.1", dashboard_address=None) as client:
        result = evaluate_deals(bot, "random", 8, executor=client.get_executor())
    assert bot.mark.exists()
    assert result == evaluate_deals(bot, "random", 8)
