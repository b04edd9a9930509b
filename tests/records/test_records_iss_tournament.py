"""Whole ISS games: reading them, settling those that were given up, and writing them."""

import re

import pytest
from hypothesis import given
from hypothesis import strategies as st
from record_samples import FIXTURES, random_game, same_position, tournament_game

from skat_env import SkatError
from skat_env.records import (
    Record,
    UnsupportedGameError,
    iss_line,
    parse_iss,
    parse_record,
    read_records,
    to_arrays,
    write_records,
)

FINISHED = (FIXTURES / "iss-games.sgf").read_text().splitlines()[0]
# Middlehand has CJ and SJ, and the skat has 3 points.
DEAL = FINISHED.split("MV[w ")[1].split()[0]
BID = "1 18 0 p 2 p"
CLUBS = f"{BID} 1 s w CQ.H9 1 C.H7.D9"


def whole(moves, result=""):
    return parse_iss(f"(;GM[Skat]MV[w {DEAL} {moves} ]R[{result}] ;)", ruleset="tournament")


def assert_same(record, other):
    assert same_position(record.game, other.game)
    assert (record.players, record.info, record.outcome) == (other.players, other.info, other.outcome)


@pytest.mark.parametrize(
    ("name", "count"), [("iss_tournament.sgf", 304), ("iss_made_up.sgf", 2331), ("xskat_selfplay.sgf", 1000)]
)
def test_results_equal_the_servers(outside_data, name, count):
    lines, skips = (outside_data / name).read_text().splitlines(), []
    records = list(read_records(outside_data / name, skips.append, ruleset="tournament"))
    assert (skips, len(records)) == ([], count)
    faulty = []
    for line, record in zip(lines, records, strict=True):
        result, outcome = re.search(r"\]R\[(.*?)\]", line)[1], record.outcome
        stated = {key: int(number) for key, number in re.findall(r"\b([dvmpt]):(-?\d+)", result)}
        if result == "passed":
            assert (outcome.declarer, outcome.value) == (None, 0)
        elif "penalty" in result:
            assert (outcome, record.game.declarer) == (None, None if stated["d"] < 0 else stated["d"])
        else:
            assert outcome.declarer_won == ("win" in result)
            found = {"d": outcome.declarer, "p": outcome.declarer_points, "t": outcome.declarer_tricks}
            if record.info.get("never_discarded"):
                faulty.append(record.info["id"])
                del stated["v"], stated["m"]
            assert stated.items() <= {**found, "v": outcome.value, "m": outcome.matadors}.items()
    assert faulty == (["382", "466"] if name == "iss_tournament.sgf" else [])


def test_the_servers_records_come_back_from_both_formats(outside_data, tmp_path):
    records = list(read_records(outside_data / "iss_tournament.sgf", ruleset="tournament"))
    for name in ("games.jsonl", "games.sgf.gz"):
        write_records(tmp_path / name, records)
        for again, record in zip(read_records(tmp_path / name, ruleset="tournament"), records, strict=True):
            assert_same(again, record)
    for line, record in zip(
        (outside_data / "iss_tournament.sgf").read_text().splitlines(), records, strict=True
    ):
        stated, written = (re.search(r"\]R\[(.*?)\]", each)[1] for each in (line, iss_line(record)))
        assert written.startswith(stated) or record.info.get("never_discarded")  # Old ones lack r:.


@pytest.mark.parametrize(
    ("moves", "side", "settled"),
    [
        (f"{CLUBS} 1 RE", "declarer", (-72, 0, 0)),
        (f"{CLUBS} 0 HK 1 HA 2 H8 w TI.1", "declarer", (-72, 15, 1)),
        (f"{CLUBS} 0 HK 1 HA 2 H8 1 CJ w LE.1", "declarer", (-96, 15, 1)),
        (f"{CLUBS} 0 HK 1 HA 2 H8 1 CJ 2 RE 0 RE", "defenders", (60, 120, 10)),
        (f"{CLUBS} 0 S9 1 ST 2 SA 2 C7 w LE.0", "defenders", (48, 99, 9)),
        (f"{CLUBS} 0 ?? w LE.2", "defenders", (60, 120, 10)),
        (f"{CLUBS} 0 RE 2 RE 1 RE", "declarer", (-72, 0, 0)),
        ("1 40 0 p 2 p 1 s w CQ.H9 1 C.H7.D9 1 RE", "declarer", (-96, 0, 0)),
        (f"{BID} 1 s w CQ.H9 1 C w TI.1", "declarer", (-72, 3, 0)),
        (f"{BID} 1 GO.C7.C8 1 RE", "declarer", (-432, 3, 0)),
        (f"{BID} 1 CZH 0 S9 1 ST w TI.0", "defenders", (96, 120, 10)),
        (f"{BID} 1 NHO 0 RE 2 RE", "defenders", (59, 3, 0)),
        (f"{BID} 1 s w CQ.H9 1 NO 1 CA.HA.C9.CK 1 RE", "declarer", (-92, 22, 0)),
    ],
)
def test_a_game_that_is_given_up_is_settled(moves, side, settled):
    record = whole(moves)
    outcome = record.outcome
    assert (record.conceded_by, record.game.is_over) == (side, False)
    assert (outcome.value, outcome.declarer_points, outcome.declarer_tricks) == settled
    assert outcome.gains[0] == (0 if outcome.declarer_won else 40)
    assert_same(parse_record(record.to_line()), record)
    assert parse_iss(iss_line(record), ruleset="tournament").outcome == outcome
    decisions = to_arrays([record])
    assert set(decisions.outcome[decisions.seat == 1]) == {1 if outcome.declarer_won else -1}


def test_discards_that_nobody_made_teach_nothing():
    assert min(to_arrays([whole(f"{BID} 1 s w CQ.H9 1 C w TI.1")]).action) == 32


@pytest.mark.parametrize(
    ("moves", "declarer", "phase"),
    [
        ("1 18 w TI.0", None, "auction"),
        (f"{BID} w LE.0", 1, "pickup"),
        (f"{BID} 1 s w CQ.H9 w LE.0", 1, "discard"),
    ],
)
def test_leaving_before_a_game_is_named_settles_nothing(moves, declarer, phase):
    record = whole(moves, "penalty v:0")
    assert (record.outcome, record.game.declarer, record.game.phase) == (None, declarer, phase)
    assert_same(parse_iss(iss_line(record), ruleset="tournament"), record)


@pytest.mark.parametrize(
    ("moves", "result", "message"),
    [
        (f"{CLUBS} 0 RE", "", "stop after 0 of 30"),
        (f"{CLUBS} 1 RE", "v:-36", "-36 as the value, but the tricks give -72"),
        (f"{CLUBS} 1 RE", "m:3", "3 matadors"),
        (f"{CLUBS} 1 RE", "win", "is a win"),
        (f"{CLUBS} 1 RE", "passed", "names declarer -1"),
        ("0 18", "", "seat 0 says 18 out of turn"),
        ("1 20 0 y 1 18", "", "too low"),
        (f"{BID} 0 p", "", "after the auction"),
        (f"{BID} 2 s w CQ.H9 1 C.H7.D9 1 RE", "", "seat 2 picks up the skat out of turn"),
        (f"{BID} 2 GH 2 RE", "", "seat 2 declares out of turn"),
        (f"{BID} 1 s w CQ.H9 1 CH.H7.D9 1 RE", "", "hand .* is illegal"),
        ("1 36 0 p 2 p 1 NH 1 RE", "", "less than the bid of 36"),
        (f"{BID} 1 NH 0 HK 1 HA 2 H8 1 C9", "", "trick 2: seat 1 plays C9 after the end"),
    ],
)
def test_damage_is_named(moves, result, message):
    with pytest.raises(SkatError, match=message):
        whole(moves, result)


def test_a_bid_that_no_game_is_worth_is_no_damage():
    with pytest.raises(UnsupportedGameError, match="no game is worth"):
        whole("1 171 0 p 2 p 1 GH 1 RE")


@given(st.integers(0, len(FINISHED)), st.integers(0, 6), st.text("012wsyp CSHDGNOZRELTI.|?[]", max_size=5))
def test_an_edited_line_is_read_or_refused(start, length, text):
    try:
        record = parse_iss(FINISHED[:start] + text + FINISHED[start + length :], ruleset="tournament")
    except SkatError:
        return
    assert_same(parse_record(record.to_line()), record)


@given(st.integers(0, 2**32), st.integers(0, 80), st.text("a][\\ü ;)", min_size=1, max_size=5))
def test_any_game_is_written_with_forehand_first(seed, actions, name):
    game = tournament_game(seed, actions)
    players = (name, "b", "c")
    if game.phase in ("contract", "announcement") or len(game.discards) == 1 or game.actions[-1:] == (41,):
        with pytest.raises(SkatError, match="cannot stop within"):
            iss_line(game)
        return
    again = parse_iss(iss_line(Record(game, players)), ruleset="tournament")
    assert (again.game.actions, again.game.value) == (game.actions, game.value)
    assert again.players == players[game.leader :] + players[: game.leader]
    assert again.game.hands == game.hands[game.leader :] + game.hands[: game.leader]


def test_a_game_without_an_auction_is_not_written(tmp_path):
    with pytest.raises(SkatError, match="needs an auction"):
        write_records(tmp_path / "games.sgf", [random_game(0)])
    assert list(tmp_path.iterdir()) == []


@given(
    st.lists(st.text("a#[]\\;() %25ü\n\0") | st.text(), min_size=3, max_size=3).filter(any),
    st.text(min_size=1),
)
def test_any_name_is_written_so_that_the_server_can_read_it(names, date):
    record = whole(f"{CLUBS} 1 RE")
    line = iss_line(Record(record.game, tuple(names), {"date": date}, conceded_by="declarer"))
    assert line.isprintable()
    assert re.fullmatch(r"\(;(\w+\[[^][#;()\\]*\])+ ;\)", line)
    again = parse_iss(line, ruleset="tournament")
    assert (again.players, again.info["date"]) == (tuple(names), date)


@pytest.mark.parametrize("name", ["100%", "a%41", "50%ab", "ann:2"])
def test_the_servers_own_names_stay_as_they_are(name):
    assert parse_iss(FINISHED.replace("ann", name)).players[0] == name


def test_no_decision_is_taught_that_rests_on_shown_cards():
    decisions = to_arrays([whole(f"{CLUBS} 0 HK 1 SC 1 HA 2 H8 1 CJ 1 RE")])
    assert decisions.seat[-3:].tolist() == [0, 1, 1]
