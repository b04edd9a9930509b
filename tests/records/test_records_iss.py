"""Import of the International Skat Server's records."""

import gzip
import tracemalloc

import pytest
from hypothesis import given
from hypothesis import strategies as st
from record_samples import FIXTURES, iss_line, random_game, same_position

from skat_env import SkatError
from skat_env.notation import card_names
from skat_env.records import (
    UnsupportedGameError,
    parse_iss,
    parse_record,
    read_records,
    to_arrays,
    write_records,
)

FINISHED, PASSED, RESIGNED, NULL = (FIXTURES / "iss-games.sgf").read_text().splitlines()
DEAL = FINISHED.split("MV[w ")[1].split()[0]


def with_moves(moves, deal=DEAL):
    return f"(;GM[Skat]MV[w {deal} {moves} ]R[] ;)"


def test_the_servers_records_import_or_are_skipped_for_the_right_reason(outside_data):
    skips = []
    records = list(read_records(outside_data / "iss_records.sgf", skips.append))
    assert {skip.line: skip.reason for skip in skips} == {
        3: "ouvert",
        6: "passed",
        8: "null",
        9: "abandoned",
        11: "abandoned",
        17: "null",
        18: "ouvert",
    }
    points = {record.number: record.game.declarer_points for record in records if record.game.is_over}
    assert points == {1: 59, 2: 85, 4: 120, 5: 41, 10: 75, 12: 43, 13: 73, 14: 88, 16: 61}
    resigned = {record.number: len(record.game.plays) for record in records if record.info.get("resigned")}
    assert resigned == {7: 18, 15: 21}
    assert [record.number for record in records if record.info.get("hand_game")] == [4]
    assert [record.number for record in records if record.info.get("overbid")] == [5, 10]


def test_a_finished_game():
    record = parse_iss(FINISHED)
    game = record.game
    assert (game.declarer, game.leader, game.contract, game.declarer_points) == (2, 0, "spades", 43)
    assert card_names(game.discards) == ["DK", "CQ"]
    assert record.players == ("ann", "bob", "cy")
    assert record.info == {"source": "iss", "id": "1", "result": "loss"}


@given(st.integers(0, 2**32), st.sampled_from([str, str.lower, str.upper]))
def test_any_game_comes_back_in_any_letter_case(seed, case):
    game = random_game(seed, leader=0)
    assert same_position(parse_iss(case(iss_line(game))).game, game)


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("2 S.DK.CQ", "2 S 2 DK.CQ"),
        ("0 DA 1 D9", "0 DA 0 RE 1 D9"),
        ("DJ.C9", "DJ|C9"),
        ("0 DJ ]", "0 DJ w LE.1 ]"),
        ("ID[1]", r"CO[see MV[w\] ;)] ID[1]"),
    ],
)
def test_other_spellings_of_the_same_game(old, new):
    assert old in FINISHED
    assert parse_iss(FINISHED.replace(old, new)).to_line() == parse_iss(FINISHED).to_line()


def test_ratings_and_the_series_are_kept():
    record = parse_iss(FINISHED.replace("ID[1]", "SE[4711]R0[1234.5]R1[null]R2[0.0]"))
    assert (record.info["series"], record.ratings) == ("4711", (1234.5, None, 0))
    assert parse_record(record.to_line()).info == record.info
    assert set(to_arrays([record, parse_iss(FINISHED)], min_rating=1000).seat) == {0}


@pytest.mark.parametrize(
    ("line", "mark"),
    [
        (FINISHED.replace("0 DA 1 D9", "0 DA 2 SC 1 D9 2 SC"), {"cards_shown": 1}),
        (FINISHED.replace("0 DA 1 D9", "2 SC 0 DA 1 D9"), {"cards_shown": 0}),
        (with_moves("1 18 0 p 2 p 1 SHZ 0 DA"), {"hand_game": True, "announcement": "schwarz"}),
    ],
)
def test_knowledge_that_our_views_lack_is_marked(line, mark):
    assert mark.items() <= parse_iss(line).info.items()


def test_a_resigned_game_keeps_the_cards_that_were_played():
    record = parse_iss(RESIGNED)
    assert (len(record.game.plays), record.game.is_over, record.info["resigned"]) == (8, False, True)


@pytest.mark.parametrize("moves", ["1 SH 0 DA 1 RE", "1 SZH 0 DA 1 D9 2 DK"])
def test_a_hand_game_discards_its_skat(moves):
    record = parse_iss(with_moves(f"1 18 0 p 2 p {moves}"))
    assert (record.game.contract, record.game.discards, record.first_choice) == (
        "spades",
        record.game.skat,
        2,
    )


@pytest.mark.parametrize(
    ("line", "reason"),
    [
        (PASSED, "passed"),
        (NULL, "null"),
        (with_moves("1 18 0 p 2 p 1 NOH 0 DA"), "null"),
        (with_moves("1 18 0 p 2 p 1 GO 0 DA"), "ouvert"),
        (with_moves("1 18 0 p 2 p 1 CHO.C9.CK.CT.CA.CJ.ST.SJ.H7.HA.D9 1 RE"), "ouvert"),
        (with_moves("1 18 w TI.0"), "abandoned"),
        (with_moves("1 18 0 p 2 p 1 GH 0 ?? w LE.2"), "abandoned"),
        (with_moves("1 18 0 p 2 p 1 s w ??.?? 1 S 0 DA", DEAL[:29] + "|??" + ".??" * 21), "hidden cards"),
    ],
)
def test_games_that_these_rules_cannot_hold(line, reason):
    with pytest.raises(UnsupportedGameError) as raised:
        parse_iss(line)
    assert raised.value.reason == reason


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("p:43] ;)", "p:4", "not a whole ISS record"),
        (" ;)", " ;)" + PASSED, "not a whole ISS record"),
        ("GM[Skat]", "GM[Go]", "not a game of Skat"),
        ("MV[", "XX[", "no moves"),
        ("1 p 2 18", "1 2 18", "pairs"),
        ("1 p 2 18", "3 p 2 18", "unknown player"),
        ("1 p 2 18", "1 x 2 18", "unknown move"),
        ("S9.SQ.", "S9.", "31 cards"),
        ("S9.SQ.", "S9.S9.", "duplicate card"),
        ("w CQ.H9", "w CQ.H8", "skat that was dealt"),
        ("S.DK.CQ", "S.DK", "discards 1 cards"),
        ("S.DK.CQ", "S.DK.DA", "DA is not in seat 2's hand"),
        ("0 DA 1 D9", "0 DA 2 D9", "trick 1: seat 2 plays D9 out of turn"),
        ("0 DA 1 D9", "0 DA 1 H7", "trick 1: H7 .* must be followed"),
        (" 0 DJ ]", " ]", "stop after 29 of 30"),
        ("p:43", "p:44", "tricks give 43"),
        ("d:2", "d:1", "names declarer 1"),
    ],
)
def test_damage_is_named(old, new, message):
    assert old in FINISHED
    with pytest.raises(SkatError, match=message):
        parse_iss(FINISHED.replace(old, new))


@given(st.integers(0, len(FINISHED)), st.integers(0, 6), st.text("012wsyp CSHDGNOZJT7.|?[]\\", max_size=5))
def test_an_edited_line_is_read_or_refused(start, length, text):
    try:
        record = parse_iss(FINISHED[:start] + text + FINISHED[start + length :])
    except SkatError:
        return
    assert record.game.plays == parse_iss(FINISHED).game.plays


@pytest.mark.filterwarnings("ignore::skat_env.records.DamagedRecordWarning")
def test_memory_does_not_grow_with_the_file(tmp_path):
    def peak_bytes(games):
        lines = [
            FINISHED.replace("ann", f"{index:2000}") + f"\n{NULL}\nfault {index}\n" for index in range(games)
        ]
        (tmp_path / "games.gz").write_bytes(gzip.compress("".join(lines).encode()))
        records = read_records(tmp_path / "games.gz")
        tracemalloc.start()
        try:
            write_records(tmp_path / "games.jsonl", records)
            assert (records.loaded, records.skipped) == (games, {"null": games, "damaged": games})
            return tracemalloc.get_traced_memory()[1]
        finally:
            tracemalloc.stop()

    parse_iss(FINISHED).to_line()
    # Holding the 500 further games, as text or as records, would take 1 MB.
    assert peak_bytes(600) < peak_bytes(100) + 300_000
