"""The heuristic bot: each habit on a set position, then its strength."""

import hashlib

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from skat_env import Game, load_bot
from skat_env.errors import SkatError
from skat_env.game.tables import Tables, declarer_points
from skat_env.notation import ACTION_NAMES

BOT = load_bot("heuristic")

# Seat 0 declares, and puts the skat away again.
HEARTS = {
    "hands": [
        "CJ SJ HA HK H9 H8 CA C7 SK S7",
        "HJ H7 CT C8 C9 SA S8 DA DK D9",
        "DJ HT HQ CK CQ ST SQ S9 DT DQ",
    ],
    "skat": "D7 D8",
    "opening": "D7 D8 hearts",
}
SPADES = {
    "hands": [
        "HJ DJ ST SK S9 S8 HT HK H7 CA",
        "CJ SA CT C9 C8 C7 HA H8 DK D9",
        "SJ SQ S7 CK CQ HQ H9 DA DT DQ",
    ],
    "skat": "D7 D8",
    "opening": "D7 D8 spades",
}
GRAND = {
    "hands": [
        "HJ CA SA ST HT HK HQ H9 H8 DA",
        "CJ SJ CT CK C9 SK SQ HA DK DQ",
        "DJ CQ C8 C7 S9 S8 S7 H7 DT D9",
    ],
    "skat": "D7 D8",
    "opening": "D7 D8 grand",
}


def choice(deal, plays="", leader=0):
    game = Game([hand.split() for hand in deal["hands"]], deal["skat"].split(), declarer=0, leader=leader)
    for action in f"{deal['opening']} {plays}".split():
        game.apply(action)
    return ACTION_NAMES[BOT.act(game.view(game.to_move))]


def declare(twelve_cards, *discards):
    cards = twelve_cards.split()
    rest = [name for name in ACTION_NAMES[:32] if name not in cards]
    game = Game([cards[:10], rest[:10], rest[10:]], cards[10:], declarer=0)
    for card in discards:
        game.apply(card)
    while game.phase != "play":
        game.apply(BOT.act(game.view(0)))
    return {ACTION_NAMES[card] for card in game.discards}, game.contract


@pytest.mark.parametrize(
    ("cards", "discards", "contract"),
    [
        pytest.param("CJ SJ HA HK H9 H8 H7 CA C7 C8 ST DT", "ST DT", "hearts", id="banks bare tens"),
        pytest.param("CJ DJ DA DT D9 D8 CA CT C7 SA H7 H8", "H7 H8", "diamonds", id="makes a void"),
        pytest.param("CJ SJ CA CT CK SA ST SK H8 H7 D8 D7", "H7 H8", "grand", id="plays Grand on top cards"),
    ],
)
def test_discards_and_contract(cards, discards, contract):
    assert declare(cards) == (set(discards.split()), contract)


def test_the_contract_fits_discards_that_someone_else_made():
    cards = "CJ SJ HA HT HK H9 H8 SA SK S9 S8 D7"
    assert declare(cards)[1] == "hearts"
    assert declare(cards, "HA", "HT")[1] == "spades"


def test_a_hand_with_eleven_trumps_can_still_discard():
    discards, contract = declare("CJ SJ HJ DJ CA CT CK CQ C9 C8 C7 D7")
    assert "D7" in discards
    assert contract in ("clubs", "grand")


@pytest.mark.parametrize(
    ("deal", "leader", "plays", "card"),
    [
        pytest.param(HEARTS, 0, "", "SJ", id="draws trumps with the lowest master"),
        pytest.param(SPADES, 0, "", "DJ", id="forces out high trumps with a jack"),
        pytest.param(HEARTS, 0, "SJ H7 HQ CJ HJ DJ", "HA", id="counts trumps, and catches the ten"),
        pytest.param(HEARTS, 0, "SJ H7 HQ CJ HJ DJ HA D9 HT", "CA", id="cashes an ace once trumps are gone"),
        pytest.param(SPADES, 0, "DJ SA SJ CQ CA C7", "HJ", id="goes on drawing trumps"),
        pytest.param(
            SPADES, 0, "DJ SA SJ CQ CA C7 HJ CJ S7 C8 CK S8", "SK", id="sees the king become master"
        ),
        pytest.param(GRAND, 0, "", "HK", id="sets up a long suit in Grand"),
        pytest.param(HEARTS, 1, "DA DT", "HA", id="ruffs with an ace that could be caught"),
        pytest.param(HEARTS, 1, "D9 DQ", "C7", id="throws a loser on a poor trick"),
        pytest.param(SPADES, 1, "H8 HQ", "HT", id="wins last with a ten that is no master"),
        pytest.param(SPADES, 2, "H9", "HK", id="does not risk the ten in the middle"),
    ],
)
def test_the_declarer(deal, leader, plays, card):
    assert choice(deal, plays, leader) == card


@pytest.mark.parametrize(
    ("deal", "leader", "plays", "card"),
    [
        pytest.param(SPADES, 1, "", "HA", id="cashes an ace"),
        pytest.param(HEARTS, 0, "S7 SA", "ST", id="gives points to the partner's trick"),
        pytest.param(HEARTS, 1, "SA", "ST", id="gives points to a sure trick before the declarer plays"),
        pytest.param(HEARTS, 0, "CA", "C8", id="keeps the ten from the declarer's ace"),
        pytest.param(HEARTS, 0, "CJ H7", "HQ", id="loses the cheapest trump"),
        pytest.param(SPADES, 0, "HT", "HA", id="catches the ten"),
        pytest.param(SPADES, 0, "S8", "SA", id="wins with the fattest trump"),
        pytest.param(HEARTS, 0, "C7", "CT", id="takes a low lead with the ten"),
        pytest.param(GRAND, 0, "HK HA H7 CK", "C7", id="gives nothing while the declarer may win"),
    ],
)
def test_a_defender(deal, leader, plays, card):
    assert choice(deal, plays, leader) == card


def test_a_defender_remembers_the_declarers_void():
    deal = {
        "hands": [
            "CJ SJ HA HK H9 H8 CA C7 SK S7",
            "HJ H7 CT C8 C9 SA S8 DA DK D9",
            "DJ HT HQ CK CQ ST SQ DT DQ D7",
        ],
        "skat": "S9 D8",
        "opening": "S9 D8 hearts",
    }
    assert choice(deal, "DA", leader=1) == "DT"
    # The declarer has thrown a club on the first diamond, so the ace will be ruffed.
    assert choice(deal, "DK D7 C7 DA", leader=1) == "DQ"


def play_round(declarer, defender, deals, seed):
    tables = Tables(deals, seed)
    while not tables.is_over.any():
        views, actions = tables.views(), np.empty(deals, np.int64)
        declares = tables.to_move == tables.declarer
        actions[declares] = declarer.act_batch(views[declares])
        actions[~declares] = defender.act_batch(views[~declares])
        tables.apply(actions)
    return tables.structs


def test_the_edge_over_random_is_at_least_77():
    random = load_bot("random", seed=0)
    declaring, defending = (play_round(*pair, 10_000, seed=1) for pair in ((BOT, random), (random, BOT)))
    assert (declarer_points(declaring) > 60).mean() - (declarer_points(defending) > 60).mean() >= 0.77
    assert set(declaring["public"]["contract"].tolist()) == {0, 1, 2, 3, 4}


def test_its_play_is_frozen():
    """Every published edge is measured against this player, so a change must be deliberate."""
    plays = play_round(BOT, BOT, 2_000, seed=2)["public"]["plays"]
    assert hashlib.sha256(plays.tobytes()).hexdigest()[:16] == "4216c03a7e5bc539"


@given(seed=st.integers(0, 2**32))
def test_it_has_a_legal_action_wherever_others_leave_it(seed):
    tables, random = Tables(64, seed), load_bot("random", seed=seed)
    while not tables.is_over.any():
        views = tables.views()
        tables.checked_actions(BOT.act_batch(views), tables.all_rows)
        tables.apply(random.act_batch(views))


def test_it_refuses_a_view_that_is_not_to_move():
    with pytest.raises(SkatError, match="seat to move"):
        BOT.act(Game.deal(seed=0, declarer=0).view(1))
