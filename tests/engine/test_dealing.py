"""Deals are fair, and depend on the seed and on nothing else."""

import random

import numpy as np
import pytest
from scripted import positions

from skat_env import Game, Match
from skat_env.game.seeds import derive_seed
from skat_env.game.tables import Tables

DEALS = 60_000
SHARES = np.array([10, 10, 10, 2]) / 32
MOST_DEVIATIONS = 5  # Chance passes this about once in two million comparisons.


def places_of_cards(records):
    """[deal, card]: the seat that was dealt the card, or 3 for the skat."""
    skat = records["skat"][:, None]
    piles = np.hstack([records["hands"] & ~skat, skat])
    holds = piles[:, :, None] >> np.arange(32) & 1
    assert (holds.sum(axis=1) == 1).all()
    assert (holds.sum(axis=2) == [10, 10, 10, 2]).all()
    return holds.argmax(axis=1)


def assert_as_likely_as(happened, chance):
    deviations = (happened.mean(axis=0) - chance) / np.sqrt(chance * (1 - chance) / len(happened))
    assert np.abs(deviations).max() < MOST_DEVIATIONS


@pytest.fixture(scope="module")
def two_deals():
    """The cards' places and the declarers of two deals in a row at many tables."""
    tables, deals = Tables(DEALS, seed=0), []
    for _ in range(2):
        deals.append((places_of_cards(tables.structs), tables.declarer.copy()))
        tables.deal()
    return deals


def test_each_card_goes_to_each_place_in_proportion(two_deals):
    for places, _ in two_deals:
        assert_as_likely_as(places[:, :, None] == np.arange(4), SHARES)


def test_any_two_cards_lie_together_as_often_as_chance_says(two_deals):
    places = two_deals[0][0].astype(np.int8)
    first, second = np.triu_indices(32, 1)
    assert_as_likely_as(places[:, first] == places[:, second], (3 * 10 * 9 + 2 * 1) / (32 * 31))


def test_a_deal_is_independent_of_the_last_one_of_the_next_table_and_of_the_declarer(two_deals):
    (places, declarers), (next_places, next_declarers) = two_deals
    assert_as_likely_as(places == next_places, SHARES @ SHARES)
    assert_as_likely_as(places[1:] == places[:-1], SHARES @ SHARES)
    assert_as_likely_as(places == declarers[:, None], 10 / 32)
    assert_as_likely_as(declarers[:, None] == np.arange(3), 1 / 3)
    assert_as_likely_as(declarers == next_declarers, 1 / 3)


def test_neighbouring_seeds_give_unrelated_deals():
    places = places_of_cards(np.concatenate([Game.deal(seed).struct for seed in range(2000)]))
    assert_as_likely_as(places[1:] == places[:-1], SHARES @ SHARES)


def test_the_cards_depend_neither_on_the_declarer_nor_on_the_number_of_tables():
    dealt = Game.deal(9).dealt
    assert [Game.deal(9, declarer).dealt for declarer in range(3)] == [dealt] * 3
    assert Match(9).game.dealt == Tables(1, 9).game(0).dealt == dealt
    assert (Tables(100, 9).structs[:7] == Tables(7, 9).structs).all()


def test_the_cards_of_later_rounds_do_not_depend_on_the_play():
    first, second = ([*positions(Match(9, 10_000, 3), random.Random(play))][-1] for play in range(2))
    assert first.scores != second.scores
    assert [game.dealt for game in first.rounds] == [game.dealt for game in second.rounds]


def test_derived_seeds_are_repeatable_and_distinct():
    purposes = [(), ("a",), ("b",), ("a", 0), ("a", 1), (0, "a")]
    deals = [[Game.deal(derive_seed(1, *purpose)).dealt for purpose in purposes] for _ in range(2)]
    assert deals[0] == deals[1]
    assert len(set(deals[0])) == len(purposes)
