"""What the commands make of typed paths and of the files behind them."""

from pathlib import Path

import pytest
from typer.testing import CliRunner

from skat_env.cli import app
from skat_env.records import read_records

FIXTURES = Path(__file__).parents[1] / "fixtures"


@pytest.fixture(autouse=True)
def home(tmp_path, monkeypatch):
    for name in ("home", "work"):
        (tmp_path / name).mkdir()
    monkeypatch.chdir(tmp_path / "work")
    for variable in ("HOME", "USERPROFILE"):
        monkeypatch.setenv(variable, str(tmp_path / "home"))
    return tmp_path / "home"


def run(*arguments, typed=None):
    result = CliRunner().invoke(app, list(map(str, arguments)), input=typed)
    assert result.exit_code == 0, result.exception
    return result.output


def test_a_tilde_is_the_home_folder_for_every_output(home):
    run("eval", "random", "random", "--deals=2", "--csv=~/edge.csv", "--record=~/new/games.jsonl")
    run("ladder", "random", "heuristic", "--deals=2", "--out=~/ladder.html", "--csv=~/ladder.csv")
    names = {path.name for path in home.iterdir()}
    assert names == {"edge.csv", "new", "ladder.html", "ladder.pairings", "ladder.csv"}
    assert list(Path().iterdir()) == []


def test_a_file_may_begin_with_a_tilde():
    options = ["--hint-bot=heuristic", "--role=defender"]
    run("play", "heuristic", *options, typed="save ~games.jsonl\nquit\n")
    assert "The round is unfinished." in run("replay", "~games.jsonl")
    run("import", "~games.jsonl", "--out=~copy.jsonl")
    assert len(list(read_records("~copy.jsonl"))) == 1


def test_a_damaged_game_cannot_steer_the_terminal():
    line = (FIXTURES / "iss-games.sgf").read_text(encoding="utf-8").splitlines()[0]
    Path("game.sgf").write_text(line.replace("R[d:", "R[d:\x1bc"), encoding="utf-8")
    message = str(CliRunner().invoke(app, ["replay", "game.sgf", "--game=1"]).exception)
    assert "names declarer \\x1bc" in message


def test_a_verdict_on_the_play_alone_says_so():
    output = run("analyze", FIXTURES / "records-v1.jsonl", "--game=2", "--play-only")
    assert "best play after the contract, the declarer takes" in output


@pytest.mark.parametrize("word", ["no", "Nein"])
def test_a_player_may_pass_with_no(word):
    assert "You: pass" in run("play", "--ruleset=tournament", "--role=middlehand", typed=f"{word}\nquit\n")
