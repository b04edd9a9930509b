"""The heuristic bot in tournament Skat: each habit on a set position, then its strength."""

import hashlib

import numpy as np
import pytest
from tournament_deals import DECK, game_with, mover_view, play_deals

from skat_env import Game, load_bot
from skat_env.engine.cards import NULL
from skat_env.engine.state import JUMP, PLAYING
from skat_env.game.tables import action_masks
from skat_env.notation import TOURNAMENT_ACTION_NAMES as NAMES

BOT = load_bot("heuristic")


def choice(game):
    return NAMES[BOT.act(mover_view(game))]


def declared(game):
    while game.phase != "play":
        game.apply(choice(game))
    return game.contract, game.is_hand, game.announcement


def highest_hold(hand):
    game, held = game_with(hand, bid=None), 0
    game.apply("bid")
    while choice(game) == "hold":
        held = game.bid
        game.apply("hold")
        game.apply("bid")
    return held


@pytest.mark.parametrize(
    ("hand", "limit"),
    [
        pytest.param("CK CQ C8 SK SQ S9 HT HQ DK DQ", 0, id="nothing"),
        pytest.param("CJ HJ HK HQ H9 H8 ST S7 C8 D8", 20, id="Hearts with 1"),
        pytest.param("CJ SJ DK DQ D9 D8 ST S7 C8 H8", 27, id="Diamonds with 2"),
        pytest.param("CJ HT HK HQ H9 H8 H7 SA S7 D7", 30, id="Hearts with 1, Hand"),
        pytest.param("CJ SJ CA CT SA ST HA H7 D8 D7", 96, id="Grand with 2, Hand"),
        pytest.param("C7 C8 C9 S7 S9 SJ H7 H8 D7 D9", 59, id="Null Ouvert Hand"),
    ],
)
def test_it_bids_what_its_hand_is_worth(hand, limit):
    assert highest_hold(hand) == limit


def test_it_does_not_count_on_matadors_that_the_skat_can_take_away():
    assert 24 <= highest_hold("CA CT CK CQ C9 C8 SA S7 H8 D7") < 60  # Clubs without 4.


@pytest.mark.parametrize(
    ("hand", "skat", "bid", "game"),
    [
        ("CJ HJ HT HK H9 H8 SA S7 C8 D8", "H7 DT", 18, ("hearts", False, "plain")),
        ("CJ HJ HA HT HK H9 H8 SA C7 D7", "S8 D8", 30, ("hearts", True, "plain")),
        ("C7 C8 C9 S7 S9 SJ H7 H8 D7 DA", "CT HA", 18, ("null", False, "ouvert")),
        ("C7 C8 C9 S7 S9 SJ H7 H8 D7 D9", "CT HA", 18, ("null", True, "ouvert")),
        ("CJ SJ HJ CA CT CK CQ SA ST HA", "D7 D8", 18, ("grand", True, "ouvert")),
        ("CJ SJ HJ CA CT CK CQ SA ST H7", "D7 D8", 18, ("grand", True, "schneider")),
    ],
)
def test_the_declaration(hand, skat, bid, game):
    assert declared(game_with(hand, skat, bid=bid)) == game


@pytest.mark.parametrize(
    ("hand", "skat", "bid", "usual", "rescue"),
    [
        ("HJ DJ HA HT HK H9 H8 S8 S7 C7", "CJ D7", 30, "hearts", "grand"),
        ("DJ D7 D8 D9 DT DA C9 S9 H8 H7", "CJ DK", 36, "diamonds", "null"),
    ],
)
def test_it_rescues_a_hand_that_the_skat_has_left_overbid(hand, skat, bid, usual, rescue):
    assert declared(game_with(hand, skat, then="pickup"))[0] == usual
    assert declared(game_with(hand, skat, bid=bid, then="pickup"))[0] == rescue


def test_an_announced_game_is_never_lost():
    generator, random, announced = np.random.default_rng(0), load_bot("random", seed=0), []
    strong = ["CJ", "SJ", "HJ", "DJ", "CA", "CT", "CK", "CQ", "C9", "SA", "ST", "SK", "HA", "H7"]
    for deal in range(300):
        hand = generator.choice(strong, 10, replace=False).tolist()
        rest = generator.permutation([card for card in DECK if card not in hand]).tolist()
        game = Game([hand, rest[:10], rest[10:20]], rest[20:], ruleset="tournament", leader=deal % 3)
        while game.declarer is None:
            game.apply("pass" if game.to_move else "bid" if game.bid == 0 else "hold")
        game.apply("hand")
        if declared(game)[2] != "plain":
            while not game.is_over:
                game.apply((random if game.to_move and deal % 2 else BOT).act(mover_view(game)))
            announced.append((game.announcement, game.value > 0))
    assert set(announced) == {("schneider", True), ("ouvert", True)}


NULL_HANDS = ("C7 C9 CJ S7 S8 SQ H8 D7 D9 DK", "D8 DT", "C8 CT CA S9 SA H7 HK HA DJ DQ")


@pytest.mark.parametrize(
    ("plays", "card"),
    [
        pytest.param("", "H8", id="the declarer leads a lone eight"),
        pytest.param("H8", "H7", id="a defender stays under the declarer"),
        pytest.param("C7 C8", "CK", id="a defender sheds a high card once the declarer is safe"),
        pytest.param("H8 HA HQ CT CQ", "CJ", id="the declarer stays just under the trick"),
        pytest.param("H8 HA HQ CT CK", "CJ", id="the jack ranks under the king"),
        pytest.param("H8 HA HQ HK H9", "DK", id="the declarer throws the riskiest card"),
    ],
)
def test_null(plays, card):
    assert choice(game_with(*NULL_HANDS, then=f"hand null plain {plays}")) == card


@pytest.mark.parametrize(("announcement", "lead"), [("plain", "CT"), ("ouvert", "H7")])
def test_a_defender_of_a_null_keeps_at_a_suit_unless_an_open_hand_shows_a_gap(announcement, lead):
    cards = "C7 C8 C9 S7 S8 S9 D7 D8 H8 H9", "DQ DJ", "CA CT SA ST DA DT DK H7 HA HK"
    assert choice(game_with(*cards, then=f"hand null {announcement} C7 CA CK")) == lead


def test_it_has_a_legal_action_wherever_others_leave_it():
    random, generator, seen = load_bot("random", seed=0), np.random.default_rng(0), set()

    def choose(views):
        actions = BOT.act_batch(views)
        assert action_masks(views)[np.arange(len(views)), actions].all()
        assert JUMP not in actions
        public = views["public"][views["public"]["phase"] == PLAYING]
        seen.update(public[["contract", "is_hand", "announcement"]].tolist())
        return np.where(generator.random(len(views)) < 0.6, random.act_batch(views), actions)

    play_deals(choose, 3000, seed=0)
    assert len(seen) == 29


@pytest.fixture(scope="module")
def self_play():
    return play_deals(BOT.act_batch, 10_000, seed=1)["public"]


def test_three_of_them_score_like_club_players(self_play):
    games = self_play[self_play["declarer"] >= 0]
    assert self_play["scores"].mean() >= 22
    assert len(games) > 0.98 * len(self_play)
    assert (games["contract"] == NULL).mean() > 0.01
    assert games["is_hand"].mean() > 0.01
    assert games["is_overbid"].mean() < 0.005


def test_its_play_is_frozen(self_play):
    """Every published edge is measured against this player, so a change must be deliberate."""
    moves = b"".join(self_play[field].tobytes() for field in ("bids", "plays", "value"))
    assert hashlib.sha256(moves).hexdigest()[:16] == "19c144d1c561b0d8"
