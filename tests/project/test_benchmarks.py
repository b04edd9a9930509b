"""The benchmarks count their work rightly and keep their page in order. Nothing here is timed."""

import sys
from itertools import count
from pathlib import Path

import pytest

sys.path.insert(0, str(Path(__file__).parents[2]))

from benchmarks import __main__ as command
from benchmarks import recipe, scripts, timing, workloads
from benchmarks.table import BEGIN, END, Page, Row, rate_row
from skat_env.engine.state import ROUND_OVER


@pytest.fixture
def page(tmp_path):
    path = tmp_path / "page.md"
    path.write_text(f"Above\n\n{BEGIN}\n{END}\n\n| `aec` | below |\n", encoding="utf-8")
    return path


def test_a_rerun_replaces_one_part_and_keeps_the_rest(page):
    table = Page(page, ["aec", "batch"])
    table.replace("batch", [Row("float32", "1"), Row("a | b", "2")], "old machine")
    table.replace("aec", [Row("first", "3")], "old machine")
    table.replace("aec", [Row("second", "4")], "new machine")
    before, block, after = page.read_text(encoding="utf-8").replace(END, BEGIN).split(BEGIN)
    assert (before, after) == ("Above\n\n", "\n\n| `aec` | below |\n")
    rows = [line.split(" | ")[1] for line in block.splitlines() if line.startswith("| `")]
    assert rows == ["second", "float32", r"a \| b"]
    assert "- `aec`: new machine\n- `batch`: old machine\n" in block


def test_the_projects_page_has_a_place_for_the_table():
    text = command.PAGE.read_text(encoding="utf-8")
    assert text.index(BEGIN) < text.index(END)


def test_a_ratio_is_judged_before_it_is_rounded():
    assert rate_row("work", 8e6, "peer", 2e6, 4).cells()[1:] == [
        "8.0M/s",
        "peer",
        "2.0M/s",
        "4×",
        "≥ 4×: met",
    ]
    assert rate_row("work", 7.9999e6, "peer", 2e6, 4).cells()[-1] == "≥ 4×: MISSED"


def test_a_race_takes_turns_and_drops_the_warm_up(monkeypatch):
    monkeypatch.setattr(timing, "perf_counter", count().__next__)
    units = iter([1000, 1000, 1, 10, 2, 20, 9, 90])
    assert timing.race(units.__next__, units.__next__, repeats=3) == [2, 20]


def test_the_exit_status_tells_a_miss_from_a_failure(page, monkeypatch, capsys):
    def fail(options):
        raise OSError("no port")

    monkeypatch.setattr(scripts, "solver", lambda options: [rate_row("slow", 1, "peer", 2, 1)])
    monkeypatch.setattr(scripts, "serve", fail)
    assert command.main(["serve", "solver", "--page", str(page)]) == 2
    assert "serve could not run: no port" in capsys.readouterr().err
    assert "MISSED" in page.read_text(encoding="utf-8")
    assert command.main(["solver", "--no-write"]) == 1


def test_bad_arguments_are_refused_before_any_work(tmp_path, capsys):
    (tmp_path / "plain.md").write_text("No table here")
    assert command.main(["aec", "bacth"]) == command.main(["--page", str(tmp_path / "plain.md")]) == 2
    printed = capsys.readouterr()
    assert printed.out == ""
    assert "did you mean 'batch'" in printed.err
    assert "no place for the table" in printed.err


def test_our_workloads_play_the_rounds_that_they_count():
    assert workloads.aec_loop(2)() == 2 * 33
    loop = workloads.BatchLoop(tables=5, rounds=2)
    assert loop() == 5 * 2 * 33
    assert loop.step.terminated.all()


def test_each_turn_of_the_playouts_starts_from_the_deal(monkeypatch):
    play, phases = workloads.play_out_randomly, []

    def watched(tables, streams):
        phases.append((tables["public"]["phase"] == ROUND_OVER).sum())
        play(tables, streams)
        phases.append((tables["public"]["phase"] == ROUND_OVER).sum())

    monkeypatch.setattr(workloads, "play_out_randomly", watched)
    work = workloads.playouts(4)
    assert [work(), work()] == [4 * 33] * 2
    assert phases == [0, 4, 0, 4]


def test_the_peer_plays_rounds_as_long_as_ours():
    pytest.importorskip("pyspiel")
    from benchmarks import openspiel

    assert openspiel.rl_environment_loop(20)() == openspiel.observation_loop(20)() == 20 * 33


def test_each_run_of_the_recipe_table_differs_from_the_first_by_its_change():
    unchanged = recipe.config_for({}, seed=3, minutes=2).model_dump()
    assert (unchanged["seed"], unchanged["max_minutes"], unchanged["init_from"]) == (3, 2, "")
    for changes in list(recipe.CHANGES.values())[1:]:
        assert unchanged != recipe.config_for(changes, seed=3, minutes=2).model_dump() == unchanged | changes
