"""`skat eval` and `skat ladder` as users run them."""

import csv
import json
import os
import signal
import subprocess
import sys
import time
from pathlib import Path

import pytest
from evaluation_bots import write_policy, write_run

from skat_env.cli import main
from skat_env.records import parse_record


@pytest.fixture
def skat(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)

    def run(line):
        monkeypatch.setattr(sys, "argv", ["skat", *line.split()])
        with pytest.raises(SystemExit) as stop:
            main()
        return stop.value.code or 0, *capsys.readouterr()

    return run


@pytest.mark.parametrize(
    ("options", "keys"),
    [
        ("--deals 5", "deals edge edge_low edge_high declarer_win_rate defender_win_rate"),
        ("--matches 2", "matches match_win_rate match_win_low match_win_high"),
        ("--deals 5 --partner random", "deals gain gain_low gain_high"),
    ],
)
def test_json_is_all_that_is_printed_even_if_a_bot_prints(skat, options, keys):
    status, out, err = skat(f"eval evaluation_bots:Chatty heuristic {options} --json --csv new/results.csv")
    assert status == 0
    assert "hello from a bot" in err
    (row,) = csv.DictReader(Path("new/results.csv").read_text().splitlines())
    assert [json.loads(out)[key] for key in keys.split()] == [float(row[key]) for key in keys.split()]


@pytest.mark.parametrize(
    ("options", "headline"),
    [("--deals 9", "Edge -"), ("--matches 3", "Match win rate"), ("--deals 9 --partner random", "Gain")],
)
def test_text_gives_the_headline_and_the_contracts_and_names_stay_text(skat, options, headline):
    write_policy(Path("[red]:smile:.onnx"), seed=0)
    status, out, _ = skat(f"eval [red]:smile:.onnx heuristic {options}")
    assert status == 0
    assert out.startswith("[red]:smile:.onnx ")
    assert out.splitlines()[1].startswith(headline)
    assert "\ngrand " in out


def test_a_bot_that_sees_all_cards_is_marked_everywhere(skat):
    line = "evaluation_bots:Peeks random --deals 3"
    assert "Peeks (cheats) against" in skat(f"eval {line} --record games.jsonl")[1]
    assert json.loads(skat(f"eval {line} --json")[1])["cheating"] == ["evaluation_bots:Peeks"]
    assert next(csv.DictReader(skat(f"eval {line} --csv -")[1].splitlines()))["cheating"].endswith("Peeks")
    assert "Peeks (cheats)" in skat(f"ladder {line} --csv ladder.csv")[1]
    assert "Peeks,True" in Path("ladder.csv").read_text()
    assert all("Peeks (cheats)" in Path(name).read_text() for name in ("games.jsonl", "ladder.html"))


def test_a_faulty_bot_ends_with_two_lines_the_second_its_record(skat):
    status, out, err = skat("eval evaluation_bots:Revokes random --json")
    message, record = err.splitlines()[-2:]
    assert (status, out) == (2, "")
    assert message.startswith("error: evaluation_bots:Revokes, in seat")
    assert not parse_record(record).game.is_over


def test_a_ladder_writes_its_report_and_curve_and_keeps_its_pairings(skat):
    write_run(Path("run"), [1, 2])
    line = "ladder run --deals 10 --out reports --curve curve.svg --x-axis seconds --json"
    first, second = skat(line), skat(line)
    assert first[:2] == second[:2]
    assert "3 of 3 pairings were kept" in second[2]
    assert len(json.loads(first[1])["bots"]) == 3
    assert "Training time" in Path("curve.svg").read_text()
    assert Path("curve.svg").read_text() in Path("reports/ladder.html").read_text()


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("eval random random --deals 5 --matches 5", "--matches cannot go with --deals"),
        ("eval random random --matches 5 --partner random", "--matches cannot go with --partner"),
        ("eval random random --deals 0", "deals must be"),
        ("eval random random --matches -1", "matches must be"),
        ("eval random randon", "did you mean 'random'"),
        ("eval random random --csv .", "is a folder"),
        ("eval random random --csv notes.txt/a.csv", "is not a folder"),
        ("eval random random --csv a --record a", "two outputs"),
        ("eval random random --json --csv -", "cannot both be printed"),
        ("eval random random --record notes.txt", "not a record file"),
        ("ladder random", "two bots or more"),
        ("ladder random random --x-axis second", "did you mean 'seconds'"),
        ("ladder random random --curve curve.svg", "name a run folder"),
    ],
)
def test_bad_input_gets_one_line_and_changes_nothing(skat, line, cause):
    Path("notes.txt").write_text("mine")
    status, out, err = skat(line)
    assert (status, out, len(err.splitlines())) == (2, "", 1)
    assert cause in err
    assert [(path.name, path.read_text()) for path in Path().iterdir()] == [("notes.txt", "mine")]


@pytest.mark.skipif(sys.platform == "win32", reason="it needs process groups")
def test_ctrl_c_ends_busy_workers_and_keeps_finished_pairings(skat, tmp_path):
    line = "ladder random heuristic evaluation_bots:InWorker --deals 300 --workers 2"
    process = subprocess.Popen(
        [sys.executable, "-m", "skat_env", *line.split()],
        env=os.environ | {"PYTHONPATH": str(Path(__file__).parents[1] / "support")},
        stderr=subprocess.PIPE,
        text=True,
        start_new_session=True,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),  # A background job ignores it.
    )
    try:
        while len(signed_in := list(tmp_path.glob("*.pid"))) < 2:
            assert process.poll() is None
            time.sleep(0.05)
    finally:
        os.killpg(process.pid, signal.SIGINT)
    err = process.communicate()[1]
    assert process.returncode == 130
    assert "Traceback" not in err
    assert "the same command goes on" in err
    for file in signed_in:
        with pytest.raises(ProcessLookupError):
            os.kill(int(file.stem), 0)
    assert "1 of 1 pairings were kept" in skat("ladder random heuristic --deals 300")[2]
