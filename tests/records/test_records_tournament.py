"""Tournament Skat in our record format, and as arrays."""

import json

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from record_samples import FIXTURES, play_randomly, random_game, same_position, tournament_game

from skat_env import Match, SkatError
from skat_env.records import array_batches, first_position, parse_record, read_records, record_line, to_arrays

seeds = st.integers(0, 2**32)
VERSION_1 = FIXTURES / "records-tournament-v1.jsonl"


def test_version_1_still_reads_and_is_what_we_write():
    records = list(read_records(VERSION_1))
    assert [record.to_line() for record in records] == VERSION_1.read_text().splitlines()
    assert [record.outcome.value for record in records[:4]] == [-66, 0, -288, 23]
    assert (records[4].game.in_match, records[4].game.round_index, records[4].outcome) == (True, 2, None)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"auction": "p 19 p"}, "the auction: no game is worth 19"),
        ({"auction": "p 18 p p"}, "after the auction"),
        ({"auction": "p 18"}, "its auction is not over"),
        ({"auction": 18}, "must be a list"),
        ({"hand_game": "no"}, "true or false"),
        ({"hand_game": True}, "a Hand game has no discards"),
        ({"announcement": "schwarz"}, "only a Hand game"),
        ({"declarer": 0}, "seat 2 has won the auction"),
        ({"value": 22}, "tricks give -66"),
        ({"conceded_by": "declarer"}, "in play"),
        ({"conceded_by": ["me"]}, "unknown side"),
        ({"ruleset": "dealer-declares-1"}, "belongs to the ruleset tournament"),
    ],
)
def test_damage_is_named(change, message):
    with pytest.raises(SkatError, match=message):
        parse_record(json.dumps(json.loads(VERSION_1.read_text().splitlines()[0]) | change))


@given(seeds, st.integers(0, 60))
def test_any_position_comes_back(seed, actions):
    game = tournament_game(seed, actions)
    assert same_position(parse_record(record_line(game)).game, game)


@given(seeds, st.integers(0, 170))
def test_any_position_of_a_list_comes_back_and_replays(seed, actions):
    game = play_randomly(Match(seed, max_rounds=4, ruleset="tournament"), seed, actions).game
    assert same_position(parse_record(record_line(game)).game, game)
    replayed = first_position(game)
    for action in game.actions:
        replayed.apply(action)
    assert same_position(replayed, game)


def test_rows_are_what_each_seat_saw():
    games, rows = [tournament_game(seed) for seed in range(40)], []
    assert {game.declarer_won for game in games} == {True, False, None}
    for index, played in enumerate(games):
        game = first_position(played)
        for action in played.actions:
            view = game.view(game.to_move)
            outcome = 0 if played.declarer is None else 1 if played.outcome.won_by(view.seat) else -1
            rows.append((view.observation(), view.action_mask(), action, view.seat, outcome, index))
            game.apply(action)
    for found, expected in zip(to_arrays(games), zip(*rows, strict=True), strict=True):
        np.testing.assert_array_equal(found, expected)


def test_no_rows_still_have_the_rulesets_widths():
    whole, none = to_arrays([tournament_game(0)]), to_arrays([tournament_game(0)], min_rating=1)
    with pytest.raises(SkatError, match="no game has a player named 'nobody'"):
        to_arrays([tournament_game(0)], players="nobody")
    assert (none.observation.shape, none.action_mask.shape) == ((0, whole.observation.shape[1]), (0, 48))


def test_two_rulesets_do_not_share_arrays():
    with pytest.raises(SkatError, match="mix the rulesets dealer-declares and tournament"):
        list(array_batches([random_game(0), tournament_game(0)], games=1))


WRITTEN = {
    "format": "skat-record",
    "version": 1,
    "ruleset": "tournament-1",
    "hands": [
        "CJ SJ CA CT CK C9 SA S7 D9 D7",
        "HJ CQ C7 ST S8 HA HK H7 DA D8",
        "DJ C8 SK SQ S9 HQ H9 DT DK DQ",
    ],
    "skat": "HT H8",
    "auction": "18? Ja! Weg, passe.",
    "discards": "HT H8",
    "contract": "Kreuzspiel",
    "tricks": ["1. CJ C7 C8"],
}


def written(**changes):
    return parse_record(
        json.dumps({key: value for key, value in (WRITTEN | changes).items() if value is not None})
    )


def test_keys_that_follow_from_the_rest_may_be_left_out():
    assert written().to_line() == written(hand_game=False, announcement="plain", auction="18 y p p").to_line()
    assert written(discards=None, announcement="schneider").game.is_hand


@pytest.mark.parametrize(
    ("changes", "cause"),
    [
        ({"discards": None}, 'neither discards nor "hand_game"'),
        ({"discards": None, "hand_game": False}, "discards must have 2 cards"),
        ({"hand_game": True}, "a Hand game has no discards"),
        ({"announcement": "schneider"}, "only a Hand game"),
        ({"contract": None, "announcement": "plain"}, "no contract"),
        ({"auction": None}, "lacks auction"),
        ({"auction": "18 y"}, "auction is not over"),
        ({"version": None}, "lacks version"),
        ({"ruleset": None}, "lacks ruleset"),
        ({"ruleset": "dealer-declares-1"}, "'auction' belongs to the ruleset tournament-1"),
    ],
)
def test_a_refusal_names_the_key(changes, cause):
    with pytest.raises(SkatError, match=cause):
        written(**changes)
