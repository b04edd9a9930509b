"""The look-up tables and the products that gather bits agree with plain loops."""

from itertools import product

import numpy as np
import pytest

from skat_env.encoding.canonical import (
    NUM_CARD_FLAGS,
    ONE,
    as_byte,
    canonical_flags,
    place_of,
    places_of,
    scaled,
    slot_of,
    slot_offset,
    suit_slots,
    write_flags,
)
from skat_env.encoding.card_fields import seats_from, void_flags
from skat_env.engine.bits import lowest
from skat_env.engine.cards import (
    CARD_POINTS,
    GROUP_CARDS,
    NUM_CONTRACTS,
    NUM_GROUPS,
    NUM_SUITS,
    NUM_TOURNAMENT_CONTRACTS,
    TRUMP_GROUP,
    points_of,
)
from skat_env.engine.jit import kernel
from skat_env.engine.state import VIEW

CARD_SETS = [0, 2**32 - 1, *np.random.default_rng(0).integers(2**32, size=200).tolist()]


@kernel
def both_bytes(number, unit):
    return scaled(number, unit), as_byte(number / unit)


@kernel
def points(cards):
    return points_of(cards)


@kernel
def slot(group, contract, first_key, second_key):
    return slot_of(group, contract, first_key, second_key)


@kernel
def mark_both_ways(cards, contract, key, by_words, by_groups, by_cards):
    write_flags(by_words, 1, NUM_CARD_FLAGS, canonical_flags(cards, suit_slots(contract, key, cards)))
    flags = 0
    for group in range(NUM_GROUPS):
        own, offset = cards & GROUP_CARDS[contract, group], slot_offset(slot_of(group, contract, key, cards))
        for card in range(32):
            if own >> card & 1:
                by_cards[1 + offset + lowest(place_of(card, contract))] = ONE
        flags |= places_of(own) << offset
    write_flags(by_groups, 1, NUM_CARD_FLAGS, flags)


@kernel
def voids_seen_by_seat_0(views, contract):
    return void_flags(views[0].public, seats_from(0), contract)


def test_scaling_by_integers_rounds_and_saturates_like_dividing():
    for number, unit in product(range(-300, 300), [unit for unit in range(1, ONE + 1) if ONE % unit == 0]):
        assert len(set(both_bytes(number, unit))) == 1


def test_the_points_of_a_set_are_those_of_its_cards():
    for cards in CARD_SETS:
        assert points(cards) == CARD_POINTS @ (cards >> np.arange(32) & 1)


@pytest.mark.parametrize("contract", range(NUM_TOURNAMENT_CONTRACTS))
def test_slots_put_trumps_first_then_the_longest_suits_and_an_empty_group_last(contract):
    for first, second in zip(CARD_SETS, CARD_SETS[::-1], strict=True):
        keys = []
        for suit, cards in enumerate(GROUP_CARDS[contract, :NUM_SUITS].tolist()):
            own, other = (first & cards) >> 8 * suit, (second & cards) >> 8 * suit
            keys.append((cards != 0, own.bit_count(), own, other, suit))
        groups = [TRUMP_GROUP, *(key[-1] for key in sorted(keys, reverse=True))]
        assert [slot(group, contract, first, second) for group in groups] == list(range(NUM_GROUPS))


@pytest.mark.parametrize("contract", range(NUM_CONTRACTS))
def test_flags_written_as_words_are_those_marked_card_by_card_and_stay_in_their_field(contract):
    for cards, key in zip(CARD_SETS, CARD_SETS[::-1], strict=True):
        rows = np.zeros((3, NUM_CARD_FLAGS + 2), np.uint8)
        rows[:, [0, -1]] = 7
        mark_both_ways(cards, contract, key, *rows)
        assert (rows == rows[-1]).all()


@pytest.mark.parametrize("contract", range(NUM_TOURNAMENT_CONTRACTS))
def test_each_set_of_voids_has_its_flags(contract):
    views, groups = np.zeros(1, VIEW), GROUP_CARDS[contract]
    for is_void in product((0, 1), repeat=2 * NUM_GROUPS):
        is_void = np.reshape(is_void, (2, NUM_GROUPS)) * (groups != 0)
        views["public"]["voids"][0, 1:] = is_void @ groups
        assert voids_seen_by_seat_0(views, contract) == is_void.ravel() @ (1 << np.arange(2 * NUM_GROUPS))
