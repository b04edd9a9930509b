"""The benchmark against XSkat plays legal games, agrees with XSkat's scores, and leaves nothing behind."""

import os
import re
import signal
import subprocess
import sys
import time
from pathlib import Path

import numpy as np
import pytest

sys.path.insert(0, str(Path(__file__).parents[2]))

from ensure_xskat import why_missing

from benchmarks.__main__ import main
from benchmarks.xskat import command, program, referee
from skat_env import Bot, Game, SkatError, load_bot
from skat_env.evaluation.statistics import estimate_points
from skat_env.records import read_records

ROOT = Path(__file__).parents[2]
PASSED, NO_TRICK = 7, 2
"""Seeds of a deal on which XSkat never bids, and of one where a seat takes no trick in a Grand."""
HANGING_BOT = """
import pathlib, os, time
class Hanging:
    def act(self, view):
        pathlib.Path(__file__).with_name(f"{os.getpid()}.pid").touch()
        time.sleep(600)
"""


@pytest.fixture
def _xskat():
    if reason := why_missing():
        pytest.skip(reason)


needs_xskat = pytest.mark.usefixtures("_xskat")


class Scripted(Bot):
    """Takes the first wish that is legal, and otherwise leaves the move to another bot."""

    def __init__(self, *wishes, otherwise="heuristic"):
        self.wishes, self.otherwise, self.views = wishes, load_bot(otherwise, 0), []

    def act(self, view):
        self.views.append(view)
        legal = (wish for wish in self.wishes if view.why_illegal(wish) is None)
        return next(legal, None) or self.otherwise.act(view)


def deal(seed):
    return Game.deal(seed, leader=0, ruleset="tournament")


def play(bot, start, seed=0):
    with program.running(start.dealt, seed) as xskat:
        return [referee.play_game(xskat, bot, start, seat) for seat in program.SEATS]


def run(capsys, *arguments):
    status = main(["xskat", *map(str, arguments)])
    return status, *capsys.readouterr()


def children(pid):
    lists = Path(f"/proc/{pid}/task").glob("*/children")
    return [int(child) for path in lists for child in path.read_text().split()]


def is_running(pid):
    try:
        return Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()[0] != "Z"
    except (FileNotFoundError, ProcessLookupError):
        return False


def wait_until(condition):
    for _ in range(2400):
        if condition():
            return
        time.sleep(0.05)
    pytest.fail("it never happened")


@needs_xskat
def test_the_figures_are_those_of_the_recorded_games_with_any_workers(tmp_path, capsys):
    paths = [tmp_path / "one.jsonl", tmp_path / "two.jsonl"]
    alone, shared = (
        run(capsys, "random", "--deals", 31, "--seed", 5, "--workers", workers, "--record", path)[:2]
        for workers, path in enumerate(paths, 1)
    )
    assert alone == shared
    assert paths[0].read_text() == paths[1].read_text()

    records = list(read_records(paths[0]))
    seats = np.array([record.players.index("random") for record in records])
    assert (np.sort(seats.reshape(31, 3)) == [0, 1, 2]).all()
    assert len({(record.info["deal"], record.game.dealt) for record in records}) == 31
    assert len({record.game.dealt for record in records}) == 31
    scores = np.array([record.game.scores for record in records])
    own = scores[np.arange(len(seats)), seats]
    theirs = (scores.sum(axis=1) - own) / 2
    edges = (own - theirs).reshape(31, 3).mean(axis=1)
    edge, low, high = estimate_points(edges)
    assert alone[0] == 0
    assert f"a deal: {own.mean():.1f}, and XSkat {theirs.mean():.1f}\n" in alone[1]
    assert f"Edge: {edge:+.1f} (95% interval {low:+.1f} to {high:+.1f})" in alone[1]


@needs_xskat
def test_the_seed_alone_decides_xskats_choices():
    def moves(seed):
        return [each.game.actions for cards in range(6) for each in play(Scripted("pass"), deal(cards), seed)]

    assert moves(1) == moves(1) != moves(2)


@needs_xskat
@pytest.mark.parametrize(
    ("cards", "declaration"),
    [
        (0, ("grand", False, "plain")),
        (1, ("spades", False, "plain")),
        (9, ("grand", True, "plain")),
        (2272, ("clubs", True, "plain")),
        (74, ("null", True, "plain")),
        (525, ("null", True, "ouvert")),
    ],
)
def test_a_defender_sees_exactly_its_views_of_the_real_game(cards, declaration):
    bot, views = Scripted("pass"), []
    games = play(bot, deal(cards))
    for game, seat, *_ in games:
        replay = deal(cards)
        for action in game.actions:
            views += [replay.view(seat)] if replay.to_move == seat else []
            replay.apply(action)
    assert declaration in [(game.contract, game.is_hand, game.announcement) for game, *_ in games]
    assert bot.views == views


@needs_xskat
@pytest.mark.parametrize("contract", ["clubs", "spades", "hearts", "diamonds", "grand", "null"])
def test_every_declaration_reaches_xskat(contract):
    is_null = contract == "null"
    wanted = {("pickup", "plain"), ("hand", "plain"), ("hand", "ouvert")}
    wanted |= {("pickup", "ouvert")} if is_null else {("hand", "schneider"), ("hand", "schwarz")}
    for choice, announcement in wanted:
        bot = Scripted("bid", "hold", choice, contract, announcement, otherwise="random")
        declared = {(game.contract, game.is_hand, game.announcement) for game, *_ in play(bot, deal(PASSED))}
        assert declared == {(contract, choice == "hand", announcement)}


@needs_xskat
def test_a_deal_that_all_pass_scores_nothing():
    games = play(Scripted("pass"), deal(PASSED))
    assert [(game.is_over, game.declarer, game.scores) for game, *_ in games] == [(True, None, (0, 0, 0))] * 3


@needs_xskat
def test_a_bot_that_always_jumps_overbids():
    bot = Scripted("jump", "hold", "pickup", "diamonds")
    games = [each for cards in range(6) for each in play(bot, deal(cards))]
    assert all(each.game.declarer == each.seat for each in games)
    assert any(each.game.outcome.is_overbid for each in games)
    assert any(each.jumps for each in games)


@needs_xskat
def test_the_one_game_that_xskat_values_otherwise_is_counted():
    bot, tally = Scripted("bid", "hold", "hand", "grand", "schneider"), command.Tally()
    tally.add(games := play(bot, deal(NO_TRICK)))
    count = sum(each.is_valued_otherwise for each in games)
    assert count > 0
    assert tally.report("bot", 0).endswith(f"one level higher than we do: {count}")


@needs_xskat
def test_other_rules_in_xskat_are_an_error(monkeypatch):
    # Before 1999, a lost Hand game was not doubled.
    monkeypatch.setattr(program, "_RULES", program._RULES.replace("-newrules", "-oldrules"))
    with pytest.raises(SkatError, match="disagree on the result"):
        play(Scripted("bid", "hold", "hand", "grand", "schwarz"), deal(PASSED))


@needs_xskat
def test_other_cards_in_xskat_are_an_error():
    with program.running(deal(0).dealt, 0) as xskat, pytest.raises(SkatError):
        referee.play_game(xskat, Scripted("pass"), deal(1), program.SEATS[0])


@needs_xskat
@pytest.mark.parametrize(
    ("move", "message"),
    [(lambda view: 1 / 0, "raised ZeroDivisionError"), (lambda view: "grand", "an illegal action, grand")],
)
def test_a_failing_bot_is_named_with_its_deal_and_ends_xskat(move, message, monkeypatch, capsys):
    bot, before = Scripted(), children(os.getpid())
    bot.act = move
    monkeypatch.setattr(command, "load_bot", lambda *_: bot)
    status, printed, complaint = run(capsys, "mine", "--deals", 1)
    assert (status, printed) == (2, "")
    assert re.search(f"deal 0: the bot .*{message}", complaint)
    assert children(os.getpid()) == before


@needs_xskat
def test_an_xskat_that_cannot_start_says_why(monkeypatch, capsys):
    monkeypatch.setattr(program, "_SCREEN", "-no-such-option")
    status, _, complaint = run(capsys, "random", "--deals", 1)
    assert status == 2
    assert "XSkat stopped answering" in complaint
    assert "no-such-option" in complaint


@needs_xskat
@pytest.mark.parametrize(
    ("workers", "ending"), [(1, signal.SIGINT), (2, signal.SIGINT), (2, signal.SIGKILL)], ids=str
)
def test_an_ended_run_leaves_no_process_and_no_file(workers, ending, tmp_path):
    (tmp_path / "hanging.py").write_text(HANGING_BOT)
    (home := tmp_path / "home").mkdir()
    (home / ".xskat.opt").write_text("mine")
    places = {"PYTHONPATH": str(tmp_path), "HOME": str(home), "TMPDIR": str(home)}
    words = [sys.executable, "-m", "benchmarks", "xskat", "hanging:Hanging", "--workers", str(workers)]
    with subprocess.Popen(
        words, cwd=ROOT, env=os.environ | places, stderr=subprocess.PIPE, text=True, start_new_session=True
    ) as process:
        try:
            wait_until(lambda: len(list(tmp_path.glob("*.pid"))) == workers or process.poll() is not None)
            xskats = [pid for path in tmp_path.glob("*.pid") for pid in children(path.stem)]
            started = xskats + children(process.pid)
            assert len(xskats) == workers
            # A terminal sends Ctrl-C to the whole group.
            (os.killpg if ending == signal.SIGINT else os.kill)(process.pid, ending)
            complaint = process.communicate(timeout=120)[1]
        finally:
            process.kill()
    wait_until(lambda: not any(map(is_running, started)))
    assert process.returncode == (130 if ending == signal.SIGINT else -ending)
    assert "Traceback" not in complaint
    assert not [path for pid in xskats for path in Path("/dev/shm").glob(f"*faketime_*_{pid}")]
    assert {path.name: path.read_text() for path in home.iterdir() if path.is_file()} == {
        ".xskat.opt": "mine"
    }


@needs_xskat
@pytest.mark.parametrize(
    ("bot", "message"),
    [("oracle", "only its view"), ("ppo-v2", "does not play tournament"), ("nobody", "nobody")],
)
def test_a_bot_that_cannot_play_is_refused_before_the_record_is_made(bot, message, tmp_path, capsys):
    status, _, complaint = run(capsys, bot, "--record", tmp_path / "games.jsonl")
    assert (status, message in complaint, list(tmp_path.iterdir())) == (2, True, [])


def test_a_missing_xskat_says_how_to_install_it(monkeypatch, capsys):
    monkeypatch.setattr(program.shutil, "which", lambda *_, **__: None)
    status, _, complaint = run(capsys, "heuristic")
    assert status == 2
    assert re.match("XSkat is not installed.*apt-get install xskat libfaketime", complaint)


@pytest.mark.parametrize("option", ["--deals=0", "--deals=100001", "--deals=x", "--seed=-1", "--workers=0"])
def test_a_bad_number_is_refused(option, capsys):
    with pytest.raises(SystemExit):
        run(capsys, "heuristic", option)
    assert "is not a whole number from" in capsys.readouterr().err
