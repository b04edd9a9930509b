"""`skat iss` as a user runs it."""

import json
import os
import signal
import subprocess
import sys
import threading

import numpy as np
import pytest
from iss_server import PASSWORD, Server, Table
from typer.testing import CliRunner

from skat_env import Bot, Game, SkatError
from skat_env.cli import app
from skat_env.evaluation.statistics import estimate_points
from skat_env.iss import client
from skat_env.iss.player import Player
from skat_env.records import read_records, write_records

PROGRAM = """
import json, os, sys
open("environment.txt", "w").write(repr(os.environ))
for line in sys.stdin:
    print(json.dumps({"action": json.loads(line)["legal"][0]}), flush=True)
"""
LOGIN = ["--host", "127.0.0.1", "--name", "ann"]
INVITATIONS = ["--invite", "kermit", "--invite", "kermit"]


def test_ctrl_c_keeps_and_reports_the_games_and_the_password_goes_nowhere(tmp_path):
    (tmp_path / "engine.py").write_text(PROGRAM)
    write_records(tmp_path / "games.jsonl", [Game.deal(0)])
    is_waiting, tables = threading.Event(), []

    def script(server):
        tables.append(table := Table(server))
        table.open()
        server.send(f"error _unknown_command {PASSWORD}")
        table.play_games(4, then="ready")
        table.deal()
        table.play_until(lambda game: game.to_move == table.seat)
        table.clients_move()
        is_waiting.set()
        assert server.read().startswith("table .7 ann tell Sorry")

    with Server(script) as server:
        arguments = [*LOGIN, *INVITATIONS, "--port", str(server.port), "--record", "games.jsonl", "--json"]
        process = subprocess.Popen(
            [sys.executable, "-m", "skat_env", "iss", f"cmd:{sys.executable} engine.py", *arguments],
            env=os.environ | {"SKAT_ISS_PASSWORD": PASSWORD},
            cwd=tmp_path,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            text=True,
            preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
        )
        is_waiting.wait(600)
        process.send_signal(signal.SIGINT)
        output, messages = process.communicate(timeout=60)
    summary, estimate = json.loads(output), estimate_points(np.array(tables[0].points, float))
    assert (process.returncode, summary["deals"], summary["stand_in_decisions"]) == (130, 4, 0)
    assert (summary["points"], summary["points_low"], summary["points_high"]) == estimate
    assert len(list(read_records(tmp_path / "games.jsonl"))) == 5
    files = [(tmp_path / name).read_text() for name in ("games.jsonl", "environment.txt")]
    assert PASSWORD not in "".join([output, messages, *files])


def test_the_summary_gives_the_points_and_their_interval(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    tables = []

    def script(server):
        tables.append(table := Table(server))
        table.open()
        table.play_games(3)

    with Server(script) as server:
        arguments = ["iss", "heuristic", *LOGIN, *INVITATIONS, "--port", str(server.port), "--games", "3"]
        result = CliRunner().invoke(app, arguments, env={"SKAT_ISS_PASSWORD": f"{PASSWORD}\r"})
    estimate = estimate_points(np.array(tables[0].points, float))
    assert (
        f"{estimate.value:+.1f} tournament points a deal (95% interval {estimate.interval(1)})"
        in result.stdout
    )
    assert len(list(read_records("iss-games.jsonl"))) == 3


@pytest.mark.parametrize(
    ("arguments", "password", "message"),
    [
        (["heuristic"], None, "set SKAT_ISS_PASSWORD"),
        (["heuristic"], "one\nyell two", "one line"),
        (["oracle"], PASSWORD, "cheats"),
        (["ppo-v1"], PASSWORD, "not tournament"),
        ([f"cmd:{sys.executable} -S -c pass"], PASSWORD, "cannot play tournament Skat"),
        (["heuristic", "--name", "ann\nyell"], PASSWORD, "--name must be one word"),
        (["heuristic", "--invite", "bob cat"], PASSWORD, "--invite must be one word"),
        (["heuristic", *INVITATIONS * 2], PASSWORD, "at most four seats"),
        (["heuristic", "--host", ""], PASSWORD, "--host is empty"),
        (["heuristic", "--record", "notes.txt"], PASSWORD, "not a record file"),
        (["heuristic", "--move-timeout", "3"], PASSWORD, "no effect"),
    ],
)
def test_bad_input_is_refused_before_connecting(arguments, password, message, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.delattr(client, "Connection")
    (tmp_path / "notes.txt").write_text("mine")
    result = CliRunner().invoke(app, ["iss", *LOGIN, *arguments], env={"SKAT_ISS_PASSWORD": password})
    assert isinstance(result.exception, SkatError)
    assert message in str(result.exception)


def test_there_is_no_default_host(monkeypatch):
    monkeypatch.delattr(client, "Connection")
    assert "Missing option '--host'" in CliRunner().invoke(app, ["iss", "heuristic", "--name", "ann"]).output


@pytest.mark.parametrize("searches", [False, True])
def test_the_warm_up_covers_every_phase_and_a_searchs_endgames(searches):
    views = []
    bot = Bot()
    bot.searches, bot.act = searches, lambda view: views.append(view) or view.legal_actions()[0]
    Player(bot, "mine").warm_up()
    assert {view.phase for view in views} == set(views[0].ruleset.phase_names) - {"over"}
    assert {view.contract for view in views} >= {"grand", "null"}
    assert any(len(view.hand) == 2 for view in views) == searches
