"""The commands that measure bots, as users run them."""

import csv
import itertools
import json
import sys
from pathlib import Path
from unittest.mock import Mock

import pytest
from evaluation_bots import write_policy, write_run

from skat_env import Game
from skat_env.cli import main
from skat_env.evaluation.batch import play_batch
from skat_env.records import parse_record, read_records, record_line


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
        ("eval random random --matches 5 --start-at play", "--matches cannot go with --start-at"),
        ("eval random random --matches 5 --per-deal a.csv", "--matches cannot go with --per-deal"),
        ("eval random random --partner random --sprt 0,1", "--partner cannot go with --sprt"),
        ("eval random random --resume", "--resume needs --per-deal"),
        ("eval random random --per-deal notes.txt", "notes.txt exists"),
        ("eval random random --per-deal notes.txt --resume --record a.jsonl", "not a per-deal file"),
        ("eval random random --per-deal a.csv --csv a.csv", "two outputs"),
        ("eval random random --per-deal a.json", "end the name in .csv"),
        ("eval random random --sprt 5", "--sprt takes two edges"),
        ("eval random random --sprt 5,0 --per-deal a.csv", "a lower edge and then a higher"),
        ("eval random random --start-at plays", "did you mean 'play'"),
        ("eval random random --move-timeout 1", "--move-timeout has no effect"),
        ("ladder random cmd:true --move-timeout 0", "the move timeout must be"),
        ("eval random random --deals 0", "deals must be"),
        ("eval random random --matches -1", "matches must be"),
        ("eval random randon", "did you mean 'random'"),
        ("eval random random --csv .", "is a folder"),
        ("eval random random --csv notes.txt/a.csv", "is not a folder"),
        ("eval random random --csv a --record a", "two outputs"),
        ("eval random random --json --csv -", "cannot both be printed"),
        ("eval random random --record notes.txt", "not a record file"),
        ("eval random random --csv edge.json", "end the name in .csv"),
        ("eval random random --record games.csv", "name it .jsonl"),
        ("eval random random --from notes.txt --matches 1", "--matches cannot go with --from"),
        ("eval random random --from none.jsonl", "none.jsonl"),
        ("eval random random --ruleset turnament", "did you mean 'tournament'"),
        ("eval random ppo --ruleset tournament --record a.jsonl", "the bot ppo plays the ruleset dealer"),
        ("eval random random --partner random --ruleset tournament", "the auction decides"),
        ("ladder random ppo --ruleset tournament", "the bot ppo plays"),
        ("ladder random random --curve curve.png", "end the name in .svg"),
        ("ladder random random --out report.pdf", "end the name in .html"),
        ("compare ppo --ruleset tournament", "the bot ppo plays"),
        ("compare .", "holds no run"),
        ("compare random --deals 1", "deals must be"),
        ("selfplay random --out notes.txt", "notes.txt exists"),
        ("selfplay ppo --out a.jsonl --ruleset tournament", "the bot ppo plays"),
        ("eval ppo ppo-tournament-v1", "ppo-tournament-v1 plays the ruleset tournament, not dealer"),
        ("eval random heuristic --sample", "sample has no effect"),
        ("eval ppo+search heuristic --sample", "sample has no effect"),
        ("selfplay random --out a.jsonl --sample", "sample has no effect"),
        ("ladder random heuristic --sample", "sample has no effect"),
        ("compare random --sample", "sample has no effect"),
        ("ladder random ppo --checkpoints 3", "checkpoints has no effect"),
        ("compare ppo --checkpoints 3", "checkpoints has no effect"),
        ("ladder random ppo --x-axis seconds", "no learning curve"),
        ("compare ppo --x-axis deals", "no learning curve"),
        ("eval random random --record -", "only --csv can be printed"),
        ("ladder random heuristic --out -", "only --csv can be printed"),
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


@pytest.mark.parametrize(
    "line",
    [
        "eval mine.onnx random --csv mine.onnx",
        "eval random random --partner mine.onnx --csv link.csv",
        "eval run random --csv run/policy.onnx",
        "eval random run --record run/config.toml",
        "eval guarded_bot:Mine random --csv guarded_bot.py",
        "eval random random --from games.jsonl --record games.jsonl",
        "ladder run --curve run/policies/iteration-000001.onnx",
        "ladder mine.onnx random --csv link.csv",
        "compare . --csv run/policy.onnx",
        "selfplay mine.onnx --out mine.onnx",
    ],
)
def test_no_output_replaces_an_input(skat, monkeypatch, tmp_path, line):
    monkeypatch.syspath_prepend(tmp_path)
    write_run(Path("run"), [1])
    Path("link.csv").symlink_to(write_policy(Path("mine.onnx"), seed=0))
    for name in ("run/config.toml", "games.jsonl", "guarded_bot.py"):
        Path(name).write_text("class Mine: ...")
    before = {file: file.read_bytes() for file in tmp_path.rglob("*.*")}
    status, _, err = skat(line)
    assert (status, "is also an input" in err) == (2, True)
    assert {file: file.read_bytes() for file in before} == before


@pytest.mark.parametrize("line", ["eval run random", "ladder run --curve c.svg", "compare run --curve c.svg"])
def test_a_result_is_saved_before_it_is_printed(skat, monkeypatch, line):
    def fail(*_, **__):
        raise OSError("the terminal is gone")

    write_run(Path("run"), [1])
    monkeypatch.setattr("rich.console.Console.print", fail)
    assert skat(f"{line} --deals 3 --csv run/edge.csv")[0] == 2
    assert "edge_low" in Path("run/edge.csv").read_text()
    assert Path("c.svg").exists() == ("c.svg" in line)


@pytest.mark.parametrize(
    "line",
    ["eval {}.onnx random", "eval random random --from {}", "eval random random --{}", "ladder random {}:x/"],
)
def test_an_error_sends_no_control_code(skat, line):
    status, _, err = skat(line.format("a\x1b]0;title\x07\x9b"))
    assert status == 2
    assert "title" in err
    assert err.strip().isprintable()


def test_a_message_sends_no_control_code(skat):
    for line in ("ladder random random --out a\x1bc", "selfplay random --out a\x1bc.jsonl"):
        status, out, err = skat(f"{line} --deals 2")
        assert (status, "a\\x1bc" in out + err) == (0, True)


@pytest.mark.parametrize("ruleset", ["dealer-declares", "tournament"])
def test_selfplay_writes_new_deals_and_eval_plays_them_again(skat, ruleset):
    def deals(path):
        return [(record.game.dealt, record.game.leader) for record in read_records(path)]

    assert skat(f"selfplay random --deals 12 --out own.jsonl --ruleset {ruleset}")[0] == 0
    own, evaluate = deals("own.jsonl"), f"eval heuristic random --ruleset {ruleset} --json"
    assert len(set(own)) == len(own) == 12
    assert all(record.game.is_over for record in read_records("own.jsonl"))
    assert "own.jsonl exists" in skat("selfplay random --out own.jsonl")[2]

    assert json.loads(skat(f"{evaluate} --from own.jsonl --record again.jsonl")[1])["deals"] == 12
    assert list(dict.fromkeys(deals("again.jsonl"))) == own
    assert json.loads(skat(f"{evaluate} --from own.jsonl --deals 5")[1])["deals"] == 5

    seeded = json.loads(skat(f"{evaluate} --deals 12 --record seeded.jsonl")[1])
    assert not set(deals("seeded.jsonl")) & set(own)
    # This file holds each deal once for each seating.
    assert json.loads(skat(f"{evaluate} --from seeded.jsonl")[1]) == seeded | {"source": "seeded.jsonl"}
    other = "tournament" if ruleset != "tournament" else "dealer-declares"
    assert (
        f"games of the ruleset {ruleset}" in skat(f"eval random random --from own.jsonl --ruleset {other}")[2]
    )


@pytest.mark.parametrize(
    ("line", "text"),
    [
        ("eval heuristic random --deals 9", "tournament points a deal (95%"),
        ("eval heuristic random --matches 1", "3 lists"),
        ("ladder heuristic random --deals 9", "in tournament points a deal"),
        ("compare heuristic --against random --deals 9", "in tournament points a deal"),
    ],
)
def test_the_commands_measure_tournament_points(skat, line, text):
    status, out, _ = skat(f"{line} --ruleset tournament --csv out.csv")
    assert (status, text in out) == (0, True)
    assert next(csv.DictReader(Path("out.csv").read_text().splitlines()))["ruleset"] == "tournament-1"


@pytest.mark.filterwarnings("ignore::skat_env.records.DamagedRecordWarning")
def test_eval_from_a_file_says_what_it_left_out(skat):
    skat("selfplay random --deals 3 --out own.jsonl")
    Path("own.jsonl").write_text(Path("own.jsonl").read_text()[:-20])
    _, out, err = skat("eval random random --from own.jsonl")
    assert "on 2 duplicate deals from own.jsonl" in out
    assert "Left out of own.jsonl: 1 damaged" in err


def test_compare_keeps_the_order_warns_of_one_seed_and_draws(skat):
    for seed, run in enumerate(("wide/seed-0", "wide/seed-1", "lone")):
        write_run(Path(run), [1, 2], config={"seed": seed})
    status, out, err = skat("compare wide lone random --deals 20 --json")
    rows = [(row["name"], row["seeds"]) for row in json.loads(out)["rows"]]
    assert (status, rows) == (0, [("wide", 2), ("lone", 1), ("random", 1)])
    assert "warning: lone has one seed" in err
    assert "wide" not in err
    assert "wide, 2 seeds" in Path("compare.svg").read_text()


@pytest.mark.parametrize(
    "line", ["eval random {}", "eval {} random --matches 1", "ladder random {}", "compare {}"]
)
def test_a_policy_settles_the_ruleset(skat, line):
    deals = "" if "--matches" in line else "--deals 2"
    assert (
        json.loads(skat(f"{line.format('ppo-tournament-v1')} {deals} --json")[1])["ruleset"] == "tournament-1"
    )


def test_records_settle_the_ruleset_and_iss_games_take_that_of_the_bots(skat):
    skat("selfplay ppo-tournament-v1 --deals 4 --out own.jsonl")
    skat("import own.jsonl --out own.sgf")
    for line in ("random random --from own.jsonl", "random ppo-tournament-v1 --from own.sgf"):
        result = json.loads(skat(f"eval {line} --json")[1])
        assert (result["ruleset"], result["deals"]) == ("tournament-1", 4)
    assert "the bot ppo plays the ruleset dealer-declares" in skat("eval ppo random --from own.jsonl")[2]
    assert "holds 4 different deals, not 5" in skat("eval random random --from own.jsonl --deals 5")[2]


@pytest.mark.parametrize(("ruleset", "deals"), [("dealer-declares", 3), ("tournament", 1)])
def test_the_same_hands_count_once_whoever_holds_them_and_leads(skat, ruleset, deals):
    hands, skat_cards = Game.deal(seed=0).dealt
    games = [
        Game(
            hands[turn:] + hands[:turn], skat_cards, None if deals == 1 else declarer, leader, ruleset=ruleset
        )
        for turn, declarer, leader in itertools.product(range(3), repeat=3)
    ]
    Path("turned.jsonl").write_text("".join(f"{record_line(game)}\n" for game in games))
    _, out, err = skat("eval heuristic random --from turned.jsonl --json")
    assert json.loads(out)["deals"] == deals
    assert f"{27 - deals} repeated" in err


@pytest.mark.parametrize("line", ["eval ppo random", "eval ppo+search random", "compare ppo"])
def test_a_shipped_policy_is_not_measured_in_place_of_a_run_of_its_name(skat, line):
    write_run(Path("ppo"), [1])
    assert "write ./ppo for the run" in skat(f"{line} --deals 2")[2]
    assert skat("eval ./ppo random --deals 2")[0] == 0


def test_eval_stops_early_splits_the_edge_and_resumes(skat):
    line = (
        "eval heuristic random --ruleset tournament --start-at play --sprt -2,0 --by-phase --per-deal a.csv"
    )
    status, out, _ = skat(line)
    assert (status, "high, so the edge is above -2" in out, "\ndefender " in out) == (0, True, True)
    Path("a.csv").write_bytes(Path("a.csv").read_bytes()[:-99])
    assert skat(f"{line} --resume")[:2] == (0, out)
    result = json.loads(skat(f"{line} --resume --json")[1])
    assert (result["sprt"]["verdict"], list(result["phases"])) == ("high", ["declarer", "defender"])


def test_ctrl_c_prints_the_edge_so_far(skat, monkeypatch):
    def play(players, batch):
        if batch.deals.first == 16:
            raise KeyboardInterrupt
        return play_batch(players, batch)

    monkeypatch.setattr("skat_env.evaluation.runner.play_batch", play)
    status, out, err = skat("eval evaluation_bots:Lowest random --workers 1 --json")
    assert (status, "Stopped" in err) == (130, True)
    assert out == skat("eval evaluation_bots:Lowest random --deals 16 --json")[1]


def test_ctrl_c_says_so_if_nothing_was_finished(skat, monkeypatch):
    monkeypatch.setattr("skat_env.evaluation.runner.play_batch", Mock(side_effect=KeyboardInterrupt))
    status, out, err = skat("eval random random --json")
    assert (status, out, "there is no result" in err) == (130, "", True)


@pytest.mark.parametrize(
    "line", ["eval random {}", "ladder random {}", "compare {}", "selfplay {} --out a.jsonl"]
)
def test_a_program_that_hangs_is_named_after_its_move_timeout(skat, line):
    Path("hang").write_text("#!/bin/sh\nsleep 600\n")
    Path("hang").chmod(0o700)
    status, _, err = skat(f"{line.format('cmd:./hang')} --move-timeout 0.05")
    message, record = err.splitlines()[-2:]
    assert (status, message.startswith("error: cmd:./hang, in seat"), "0.05" in message) == (2, True, True)
    assert not parse_record(record).game.is_over
