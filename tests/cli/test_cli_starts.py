"""`skat play --from` and `--start-at`, and `skat import --contract`."""

import json
import re

import pytest
from typer.testing import CliRunner

from skat_env import Game
from skat_env.cli import app
from skat_env.notation import card_symbol
from skat_env.records import iss_line, read_records, write_records

CARD = re.compile(r"[♣♠♥♦](?:10|[789JQKA])")


def declared(contract, *, hand=False, announcement="plain"):
    """A whole game that middlehand gets at 18."""
    game = Game.deal(3, leader=0, ruleset="tournament")
    for action in ("bid", "pass", "pass", "hand" if hand else "pickup"):
        game.apply(action)
    while game.phase == "discard":
        game.apply(game.legal_actions()[0])
    game.apply(contract)
    game.apply(announcement)
    while not game.is_over:
        game.apply(game.legal_actions()[0])
    return game


def skat(*arguments):
    return CliRunner().invoke(app, list(map(str, arguments)), input="")


def play(*options):
    return skat("play", "heuristic", "--hint-bot", "heuristic", "--seed", 1, *options)


@pytest.fixture
def file(tmp_path):
    write_records(tmp_path / "null.jsonl", [declared("null")])
    return tmp_path / "null.jsonl"


def test_a_defender_hears_the_auction_and_sees_no_hidden_card(file):
    output = play("--from", file, "--start-at", "play").output
    assert "heuristic-1: 18\nYou: pass\nheuristic-2: pass\nDeclarer: heuristic-1, at 18." in output
    assert "The skat is picked up.\nContract: null." in output
    assert set(CARD.findall(output)) == set(map(card_symbol, declared("null").dealt.hands[0]))


def test_a_declarer_is_told_the_discards_and_the_record_has_the_whole_round(file, tmp_path):
    game, out = declared("null"), tmp_path / "out.jsonl"
    output = play("--from", file, "--start-at", "play", "--role", "declarer", "--record", out).output
    assert f"Discards: {' '.join(map(card_symbol, game.discards))}" in output
    (record,) = read_records(out)
    assert (record.game.declarer, record.game.actions[:8]) == (0, game.actions[:8])
    assert record.info == {"given_actions": 8}


@pytest.mark.parametrize(
    ("options", "expected"),
    [
        (["--start-at", "Play", "--role", "declarer"], "Your lead>"),
        (["--start-at", "declaration", "--role", "declarer", "--ruleset", "tournament"], "Type pickup"),
        (["--start-at", "play", "--role", "forehand"], "Your lead>"),
    ],
)
def test_without_a_file_the_round_starts_later(options, expected):
    assert expected in play(*options).output


@pytest.mark.parametrize(
    ("options", "cause"),
    [(["--match"], "single rounds"), (["--role", "declarer"], "no role"), (["--start-at", "x"], "unknown")],
)
def test_flags_that_do_not_fit_a_start_are_refused(file, options, cause):
    assert cause in str(play("--from", file, *options).exception)


@pytest.fixture
def iss_file(tmp_path):
    games = [declared("null"), declared("null", announcement="ouvert"), declared("clubs")]
    games += [declared("grand"), declared("grand", hand=True)]
    (tmp_path / "games.sgf").write_text("\n".join(map(iss_line, games)))
    return tmp_path / "games.sgf"


@pytest.mark.parametrize(
    ("names", "kept", "ruleset"),
    [
        (["null"], ["null", "null"], "tournament"),
        (["Null Ouvert"], ["null"], "tournament"),
        (["grand hand", "Kreuz"], ["clubs", "grand"], "tournament"),
        (["♣, G"], ["clubs", "grand", "grand"], "dealer-declares"),
    ],
)
def test_import_keeps_only_the_named_contracts(iss_file, tmp_path, names, kept, ruleset):
    out = tmp_path / "out.jsonl"
    result = skat("import", iss_file, "--out", out, "--json", *(f"--contract={name}" for name in names))
    games = [record.game for record in read_records(out)]
    assert [(game.contract, game.ruleset.name) for game in games] == [(each, ruleset) for each in kept]
    assert sum(json.loads(result.stdout)["skipped"].values()) == 5 - len(kept)


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        (["nul"], "did you mean 'null'"),
        (["null schneider"], "Null has no schneider"),
        (["grand, null ouvert schwarz"], "Null has no schwarz"),
        (["hearts"], "3 other contract"),
        (["null", "--ruleset", "dealer-declares"], "belongs to the ruleset tournament"),
    ],
)
def test_import_refuses_a_contract_that_gives_nothing(iss_file, tmp_path, options, cause):
    result = skat("import", iss_file, "--out", tmp_path / "out.jsonl", "--contract", *options)
    assert cause in str(result.exception)
    assert not (tmp_path / "out.jsonl").exists()
