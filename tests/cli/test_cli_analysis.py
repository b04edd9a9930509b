"""`skat replay`, `skat analyze`, `skat hint` and `skat import`."""

import json
import shlex
import sys

import pytest
from hypothesis import given
from hypothesis import strategies as st
from record_samples import FIXTURES, random_game

from skat_env import load_bot
from skat_env.analysis.hints import ask
from skat_env.analysis.positions import typed_view
from skat_env.bots import choose_action, loading
from skat_env.bots.uniform import RandomBot
from skat_env.cli import main
from skat_env.notation import card_names, card_symbol
from skat_env.records import read_records, record_line

OURS, ISS = FIXTURES / "records-v1.jsonl", FIXTURES / "iss-games.sgf"
NO_AUCTION = ("--ruleset", "dealer-declares")
TEN = "CJ SJ CA CT CK C9 SA S7 D9 D7"
DEFENDER = "HJ CQ C7 ST S8 HA HK H7 DA D8"


@pytest.fixture
def skat(monkeypatch, capsys):
    def run(*arguments, status=0):
        monkeypatch.setattr(sys, "argv", ["skat", *map(str, arguments)])
        with pytest.raises(SystemExit) as raised:
            main()
        printed = capsys.readouterr()
        assert (raised.value.code or 0) == status, printed.err
        return printed

    return run


def test_replay_shows_a_game_trick_by_trick(skat):
    assert skat("replay", ISS, "--game", 3, *NO_AUCTION).out.splitlines()[:-1] == [
        "Game 3: seat 1 (bob) declares grand",
        "  seat 0 (ann)  HJ DJ CK CQ C7 S9 S8 S7 HQ DA",
        "  seat 1 (bob)  CA C8 SA ST SQ H9 H7 DQ D9 D7",
        "  seat 2 (cy)   CJ SJ CT C9 HA HK H8 DT DK D8",
        "  skat          SK HT",
        "  discards      DQ D7",
        "",
        "  trick  seat 0  seat 1  seat 2  winner  points  declarer:defenders",
        "      1  >DA      D9      DT     seat 0      21         3:21",
        "      2  >C7      CA      C9     seat 1      11        14:21",
        "      3          >SA      SJ",
        "",
        "The round was resigned here.",
        "The server counted it as a loss for the declarer.",
    ]


def test_replay_shows_all_games_and_counts_the_rest(skat):
    printed = skat("replay", ISS, *NO_AUCTION)
    assert [line[:6] for line in printed.out.splitlines() if line.startswith("Game")] == ["Game 1", "Game 3"]
    assert printed.err == "Skipped: 1 passed, 1 null.\n"
    assert "line 4: null" in skat("replay", ISS, "--game", -1, *NO_AUCTION, status=2).err


def test_replay_shows_any_position_and_keeps_names_as_text(skat, tmp_path):
    players = ["[red]a", "\x1b[2J", "two\nlines"]
    lines = [record_line(random_game(0, actions), players=players) for actions in range(34)]
    (tmp_path / "games").write_text("\n".join(lines))
    out = skat("replay", tmp_path / "games").out
    assert out.count("The round is unfinished.") == 33
    assert all(f"({name})" in out for name in ("[red]a", r"\x1b[2J", r"two\nlines"))


def test_names_are_padded_by_their_width_on_screen(skat, tmp_path):
    (tmp_path / "games").write_text(
        record_line(random_game(0), players=["abcd", "花敢", "Zoe\u0308y"]), "utf-8"
    )
    hands = skat("replay", tmp_path / "games").out.splitlines()[1:4]
    assert [len(line.split(")")[1]) for line in hands] == [31] * 3


def test_analyze_marks_cards_and_gives_a_verdict(skat):
    out = skat("analyze", OURS, "--game", 2, "--play-only").out
    assert "      7   D7??    SK?    >C8 " in out
    assert "The declarer could have won. The last chance was trick 7: HT instead of D7." in out
    assert "discard 2" not in out


def test_analyze_prints_json(skat):
    found = json.loads(skat("analyze", OURS, "-g", 1, "--json").out)
    assert (found["game"], found["last_value"], found["defenders_could_have_won"]) == (1, 83, False)
    assert [(mistake["action"], mistake["cost"]) for mistake in found["mistakes"]][:2] == [
        ("CJ", 3),
        ("ST", 10),
    ]


def test_import_converts_counts_and_reports_damage(skat, tmp_path):
    (tmp_path / "more.sgf").write_text("\n(;GM[Skat]MV[w\n" + ISS.read_text())
    printed = skat("import", ISS, tmp_path / "more.sgf", "--out", tmp_path / "out.jsonl.bz2", "--json")
    assert json.loads(printed.out) == {"imported": 4, "skipped": {"passed": 2, "null": 2, "damaged": 1}}
    assert "more.sgf, line 2: damaged" in printed.err
    converted = [record.to_line() for record in read_records(tmp_path / "out.jsonl.bz2")]
    assert converted == [record.to_line() for record in read_records(ISS)] * 2
    assert "1  skipped: null" in skat("import", ISS).out


def test_import_loses_no_file(skat, tmp_path):
    out, notes = tmp_path / "out.jsonl", tmp_path / "notes.txt"
    out.write_text("mine")
    notes.write_text("no game\n" * 500)
    assert "--force" in skat("import", ISS, "--out", out, status=2).err
    assert "also an input" in skat("import", out, "--out", out, "--force", status=2).err
    complaints = skat("import", notes, "--out", out, "--force", status=2).err.splitlines()
    assert (len(complaints), "500 damaged" in complaints[-1]) == (102, True)
    assert out.read_text() == "mine"
    skat("import", ISS, "--out", out, "--force")
    assert len(list(read_records(out))) == 2


@pytest.mark.parametrize("command", ["replay", "analyze", "import"])
def test_a_file_without_games_is_one_plain_line(skat, tmp_path, command):
    (tmp_path / "empty").touch()
    for name, cause in (("empty", "no game"), ("absent", "No such file"), ("", "directory")):
        (line,) = skat(command, tmp_path / name, status=2).err.splitlines()
        assert cause in line


@given(st.integers(0, 2**32), st.integers(0, 32), st.booleans(), st.sampled_from([None, 0, 2]))
def test_a_typed_position_gives_the_movers_view(seed, actions, as_dealt, leader):
    game = random_game(seed, actions, leader)
    view = game.view(game.to_move)
    typed = typed_view(
        " ".join(map(card_symbol, game.dealt.hands[view.seat] if as_dealt else view.hand)),
        played=", ".join(card_names(game.plays)).lower(),
        contract=game.contract,
        discards=view.discards,
        skat=view.skat,
        declarer=game.declarer,
        leader=leader,
    )
    assert typed == view


@pytest.mark.parametrize("actions", [0, 1, 2])
def test_a_hint_before_the_contract_is_the_bots_whole_plan(actions):
    game, bot = random_game(1, actions), load_bot("heuristic")
    hint = ask(bot, game.view(game.declarer))
    while game.phase != "play":
        game.apply(choose_action(bot, game))
    assert hint.actions == game.actions[actions:]


@pytest.mark.parametrize(
    ("arguments", "expected"),
    [
        (f"{TEN} HT H8", ", then declare "),
        (f"{TEN} --skat 10h,8h", ", then declare "),
        (f"{TEN} -d 'HT H8'", "Declare "),
        (f"{TEN} -d 'HT H8' -c ♣", "You are seat 0, the declarer, and lead trick 1."),
        (
            f"--hand '{DEFENDER}' -c Grand -p CJ --seat 1 --scores 20,40,60",
            "Play HJ.\nYou are seat 1, a defender",
        ),
        (f"{DEFENDER} -c clubs -p 'CJ C7 C8' -p SA", "follow SA in trick 2. Legal: S8 ST"),
    ],
)
def test_hint_in_each_phase(skat, arguments, expected):
    assert expected in skat("hint", "--bot", "heuristic", *shlex.split(arguments)).out


@pytest.mark.parametrize(("options", "default"), [([], "ppo-v2"), (["--target", "301"], "ppo-match-v2")])
def test_hint_asks_the_policy_for_its_game(skat, monkeypatch, options, default):
    monkeypatch.setattr(loading, "load_bot", lambda name, seed: RandomBot(seed))
    found = json.loads(skat("hint", DEFENDER, "-c", "grand", "-p", "CJ", "--json", *options).out)
    assert (found["bot"], found["action"], found["action_id"], found["seat"]) == (default, "HJ", 23, 1)


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ("", "type your hand"),
        (TEN, "twelve cards, not 10"),
        (f"{TEN} HT XX", "unknown card 'XX'"),
        (f"{TEN} HT HT", "duplicate card: HT"),
        (f"{TEN} -c clubs", "--discards"),
        (f"{TEN} -c null --ruleset dealer-declares", "belongs to the ruleset tournament"),
        (f"{DEFENDER} -p CJ", "--contract"),
        (f"{DEFENDER} -c clubs -p CJ --seat 2", "it is seat 1's turn"),
        (f"{DEFENDER} -c clubs -p 'CJ C7'", "C7, which seat 1 played"),
        (f"{DEFENDER} -c clubs -p 'CJ H7 C8 SA'", "must be followed"),
        (f"{DEFENDER} -c clubs -p CJ C9", "need quotes"),
        (f"{DEFENDER} -c clubs -p CJ --scores a,b,c", "three whole numbers"),
        (f"{DEFENDER} -c clubs -p CJ --bot oracle", "all cards"),
    ],
)
def test_hint_names_what_is_wrong(skat, arguments, cause):
    complaint = skat("hint", *shlex.split(arguments), status=2).err
    assert cause in complaint
    assert len(complaint.splitlines()) <= 2


@pytest.mark.parametrize(
    ("arguments", "expected"),
    [
        (TEN, "Bid 18.\nYou are seat 1, middlehand."),
        (f"{TEN} --auction '18 y 20'", "Hold 20.\nYou are seat 0, forehand."),
        (f"{TEN} --auction '18 y 120' --leader 2", "Pass.\nYou are seat 2, forehand."),
        (f"{DEFENDER} --bid 18 --declarer 1", "Pick up the skat."),
        (f"{TEN} HT H8 --auction 'p p 18'", ", then declare "),
        (f"{TEN} -c hand", " hand"),
        (f"{TEN} -c 'Kreuz Hand Schneider'", "You are seat 0, the declarer, and lead trick 1."),
        (f"{DEFENDER} -c null -p CJ", "Legal: C7 CQ"),
        (f"{DEFENDER} -c 'null ouvert' -p S7 --open-hand '{TEN}'", "Legal: S8 ST"),
        (
            "Kreuz Bube, Pik Bube, Kreuz A 10 K 9, Pik A 7, Karo 9 7 -c 'grand hand'",
            "Legal: C9 CK CT CA CJ S7 SA SJ D7 D9",
        ),
    ],
)
def test_hint_in_tournament_skat(skat, arguments, expected):
    command = ("hint", "--ruleset", "tournament", *shlex.split(arguments))
    assert expected in skat(*command, "--bot", "heuristic").out
    found = json.loads(skat(*command, "--json").out)
    assert found["bot"] == "ppo-tournament-v2" + "+search:512" * (found["phase"] == "auction")


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (f"{TEN} --auction '18 19'", "call 2: no game is worth 19"),
        (f"{TEN} --auction 'p p p'", "the deal is over"),
        (f"{TEN} --auction 18 -c grand", "the auction is not over"),
        (f"{TEN} --auction '18 p p' --bid 18", "not both"),
        (f"{TEN} --auction '18 p p' --declarer 2", "seat 1 has won it"),
        (f"{TEN} --bid 24 -c null -d 'HT H8'", "Null is worth 23"),
        (f"{TEN} -c 'grand hand' -d 'HT H8'", "needs a Hand game"),
        (f"{TEN} -c 'grand schneider' -d 'HT H8'", "needs a Hand game"),
        (f"{TEN} HT H8 -c 'Pik ouvert'", "needs a Hand game"),
        (f"{TEN} --auction '18 p p' --declarer 0", "seat 1 has won it"),
        (f"{TEN} --seed 1", "--seed has no effect"),
        (f"{TEN} -c grand", "--discards"),
        (f"{DEFENDER} -c 'null ouvert' -p S7", "--open-hand"),
        (f"{TEN} -c 'null hand' -p 'CA C7 C8'", "ended the game"),
        (f"{TEN} --bot ppo", "the bot ppo plays the ruleset dealer-declares"),
        (f"{TEN} --scores 0,0,0", "one deal"),
        (f"{TEN} --bid 18 --ruleset dealer-declares", "need --ruleset tournament"),
    ],
)
def test_a_tournament_hint_names_what_is_wrong(skat, arguments, cause):
    assert cause in skat("hint", "--ruleset", "tournament", *shlex.split(arguments), status=2).err


def test_a_hint_as_json_holds_nothing_that_the_bot_prints(skat, monkeypatch):
    class Talker(RandomBot):
        def act(self, view):
            print("thinking")
            return view.ruleset.parse_action("jump" if view.next_bid < 24 else "bid")

    monkeypatch.setattr(loading, "load_bot", lambda name, seed, move_timeout: print("loading") or Talker())
    flags = "--ruleset", "tournament", "--bot", "random", "--json"
    found = json.loads(skat("hint", "♣J A 10 K 9 ♠J A 7 ♦9 7", *flags).out)
    assert (found["say"], found["plan"]) == ("24", ["jump"] * 4 + ["bid"])


def test_iss_games_are_analysed_as_tournament_skat(skat):
    printed = skat("analyze", ISS, "--play-only", "--json").out
    assert [json.loads(line)["measure"] for line in printed.splitlines()] == ["game_value"] * 4
    out = skat("analyze", ISS, "--ruleset", "tournament", "--play-only").out
    assert all(
        words in out for words in ("passed in", "declares null", "gave up here", "the game's value is")
    )


@pytest.mark.parametrize("path", [ISS, FIXTURES / "records-tournament-v1.jsonl"])
def test_replay_shows_each_tournament_deal_with_its_value(skat, path):
    out = skat("replay", path, "--ruleset", "tournament").out
    outcomes = [record.outcome for record in read_records(path, ruleset="tournament")]
    shown = [int(line.rstrip(".").split()[-1]) for line in out.splitlines() if line.startswith("Value:")]
    assert shown == [outcome.value for outcome in outcomes if outcome and outcome.value] != []


def test_no_hint_after_a_broken_announcement(skat):
    game = ["--ruleset", "tournament", "-c", "grand hand schwarz", "-p", "DJ CJ SJ"]
    error = skat("hint", "CJ SA ST SK SQ S9 S8 S7 HA HT", *game, status=2).err
    assert error == "error: the last trick has ended the game\n"


@pytest.mark.parametrize("command", [["replay", "-g", 1], ["hint", TEN, "HT H8", "--bot"], ["replay", OURS]])
def test_a_files_name_cannot_add_a_line_to_an_error(skat, tmp_path, command):
    (path := tmp_path / "a\nerror: b").touch()
    assert skat(*command, path, status=2).err.count("\n") == 1


@pytest.mark.parametrize(
    "arguments",
    [
        f"{TEN} --auction '18? Hab ich.' --auction 20!",
        f"{TEN} --bid 20",
        f"{TEN} -c Nullouvert -d HT -d H8",
        f"{TEN} -c 'Pik aus der Hand'",
        f"{DEFENDER} -c null -p '1. CJ'",
        f"{TEN} --bot ppo-tournament-v1",
    ],
)
def test_a_hint_takes_the_ruleset_from_its_input(skat, arguments):
    command = ("hint", "--bot", "heuristic", *shlex.split(arguments))
    assert skat(*command).out == skat(*command, "--ruleset", "tournament").out


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["import", ISS, "--force"], "needs --out"),
        (["import", ISS, "--out", "a.sgf", *NO_AUCTION], "whose ruleset is tournament"),
        (["import", OURS, "--out", "a.jsonl", "--ruleset", "tournament"], "its ruleset is dealer-declares"),
        (["replay", FIXTURES / "records-tournament-v1.jsonl", *NO_AUCTION], "its ruleset is tournament"),
        (["analyze", OURS, "-g", 1, "--ruleset", "tournament"], "its ruleset is dealer-declares"),
    ],
)
def test_a_flag_without_effect_is_refused(skat, tmp_path, monkeypatch, arguments, cause):
    monkeypatch.chdir(tmp_path)
    assert cause in skat(*arguments, status=2).err
    assert list(tmp_path.iterdir()) == []
