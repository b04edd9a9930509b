"""Cards, contracts and actions as people write them."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from referee import ACTIONS, CONTRACTS, DECK

from skat_env import MalformedActionError, SkatError
from skat_env.notation import (
    ACTION_NAMES,
    card_names,
    card_symbol,
    parse_action,
    parse_card,
    parse_cards,
    parse_contract,
    sort_for_display,
)

SUIT_SPELLINGS = {"C": "Cc♣♧", "S": "Ss♠♤", "H": "Hh♥♡", "D": "Dd♦♢"}


def spellings(card):
    suit, rank = DECK[card]
    suits = [*SUIT_SPELLINGS[suit], SUIT_SPELLINGS[suit][2] + "\ufe0f"]
    ranks = [rank, rank.lower(), rank.replace("T", "10")]
    return [str(card), *(text for s in suits for r in ranks for text in (s + r, r + s))]


def test_action_ids_are_the_documented_ones():
    assert list(ACTION_NAMES) == ACTIONS
    assert [parse_action(name) for name in ("C7", "CJ", "HT", "DJ", "clubs", "grand")] == [
        0,
        7,
        21,
        31,
        32,
        36,
    ]


def test_every_spelling_of_every_card():
    for card in range(32):
        for written in (card, np.uint8(card), card_symbol(card), f" {DECK[card]}\r\n", *spellings(card)):
            assert parse_card(written) == parse_action(written) == card


def test_every_spelling_of_every_contract():
    for index, name in enumerate(CONTRACTS):
        for written in (name, name.upper(), name.rstrip("s"), name[0], "♣♠♥♦G"[index]):
            assert (parse_contract(written), parse_action(written)) == (index, 32 + index)
        assert parse_action(str(32 + index)) == 32 + index


@given(st.lists(st.integers(0, 31)), st.sampled_from([" ", ",", ", ", ".", ";", "\t", "\r\n\r\n"]), st.data())
def test_a_list_of_cards_reads_the_same_however_it_is_typed(cards, separator, data):
    written = [data.draw(st.sampled_from(spellings(card))) for card in cards]
    assert parse_cards(written) == parse_cards(separator.join(map(str, cards))) == cards
    # In one text with suits, these four are ranks.
    named = [DECK[int(each)] if each in ("7", "8", "9", "10") else each for each in written]
    assert parse_cards(f"\ufeff {separator.join(named)}\n") == cards


@given(
    st.text("CSHDG789TJQKA103²٣♥ -.\0", max_size=4) | st.text() | st.floats() | st.integers() | st.binary()
)
def test_anything_is_either_read_or_refused_with_our_error(written):
    for parse, allowed in ((parse_card, 32), (parse_action, 37), (parse_contract, 5)):
        try:
            assert parse(written) in range(allowed)
        except SkatError as error:
            message = str(error)
        else:
            continue
        assert repr(written) in message or parse is parse_action


@pytest.mark.parametrize(
    "card", ["", "C", "J", "C6", "C1", "X7", "CJJ", "JJ", "CS", "32", "grand", -1, 32, True]
)
def test_what_is_no_card_is_refused(card):
    with pytest.raises(SkatError, match="card"):
        parse_card(card)


@pytest.mark.parametrize("cards", [7, None, np.array(7), b"\x01\x02", {"CJ": 1}])
def test_what_is_no_list_of_cards_is_refused(cards):
    with pytest.raises(SkatError, match="must be a list"):
        parse_cards(cards)


@pytest.mark.parametrize("action", ["null", "37", "-1", "", 37, 2.0, None])
def test_what_is_no_action_is_malformed(action):
    with pytest.raises(MalformedActionError):
        parse_action(action)


def test_a_mistyped_contract_gets_a_suggestion():
    with pytest.raises(SkatError, match="did you mean 'hearts'"):
        parse_contract("haerts")


@pytest.mark.parametrize(
    ("contract", "expected"), [("hearts", "CJ DJ HT HK C7 SA"), (None, "CJ DJ C7 SA HT HK")]
)
def test_a_hand_is_shown_with_trumps_first(contract, expected):
    assert card_names(sort_for_display(parse_cards("HK SA DJ C7 HT CJ"), contract)) == expected.split()
