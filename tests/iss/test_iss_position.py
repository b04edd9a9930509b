"""A seat's view and turn, from the moves as the server sends them."""

import pytest
from hypothesis import given
from hypothesis import strategies as st
from iss_server import dotted

from skat_env import Game
from skat_env.game.auction import BID_VALUES
from skat_env.history.following import follow_auction
from skat_env.iss.position import Position
from skat_env.records.iss.moves import Move, with_game_values
from skat_env.records.iss.sgf import parse_properties

GAME = Game.deal(seed=3, leader=0, ruleset="tournament")


def hidden_deal(cards, seat):
    return ".".join(card if at // 10 == seat else "??" for at, card in enumerate(cards))


def forehand_after(moves, position=None):
    """Forehand's move, and the views that it was asked about."""
    position, views = position or Position(0), []
    position.words = ["w", hidden_deal(dotted(sum(GAME.hands, ()) + GAME.skat).split("."), 0), *moves.split()]
    return position.next_move(lambda view: views.append(view) or view.legal_actions()[0]), views


@given(
    st.sets(st.integers(18, 30) | st.integers(18, 499), min_size=1, max_size=12),
    st.integers(0, 12),
    st.data(),
)
def test_any_rising_bids_become_an_auction_with_the_same_winner_and_games(bids, split, data):
    calls, listener = [], 0
    for speaker, own in ((1, sorted(bids)[:split]), (2, sorted(bids)[split:])):
        calls += [call for bid in own for call in (Move(speaker, str(bid)), Move(listener, "Y"))]
        if own and data.draw(st.booleans()):
            calls[-1], listener = Move(listener, "P"), speaker
        else:
            calls.append(Move(speaker, "P"))
    mapped = with_game_values(calls)
    assert follow_auction([call.text for call in mapped], 0)[1] == listener
    highest = max(int(call.text) for call in mapped if call.text.isdecimal())
    assert highest == min(value for value in BID_VALUES if value >= min(max(bids), 264))
    assert mapped == calls or not bids <= set(BID_VALUES)


@pytest.mark.parametrize("game", ["CO", "CHO", "COH", "CHOSZ", "NOH", "NHO"])
def test_an_open_hand_is_seen_and_remembered(game):
    position = Position(0)
    for listed in (f".{dotted(GAME.hands[1])}", ""):
        _, [view] = forehand_after(f"1 18 0 p 2 p 1 {game}{listed}", position)
        assert (view.open_hand, view.announcement, view.is_hand) == (GAME.hands[1], "ouvert", True)


def test_a_second_half_that_repeats_the_open_hand():
    hand = dotted(GAME.hands[1])
    assert forehand_after("1 18 0 p 2 p 1 s w ??.?? 1 NO")[0] is None
    _, [view] = forehand_after(f"1 18 0 p 2 p 1 s w ??.?? 1 NO 1 {dotted(GAME.skat)}.{hand}.{hand}")
    assert (view.open_hand, view.discards) == (GAME.hands[1], ())


@pytest.mark.parametrize(
    ("game", "closed"), [("GO", "schwarz"), ("NOH", "plain"), (f"GO.{dotted(GAME.hands[0])}", "schwarz")]
)
def test_an_ouvert_without_its_true_cards_is_played_as_a_closed_game(game, closed):
    move, [view] = forehand_after(f"1 59 0 p 2 p 1 {game}")
    assert (move is not None, view.announcement) == (True, closed)


def test_after_the_first_half_of_its_own_declaration_a_seat_sends_the_discards():
    move, views = forehand_after(f"1 p 2 p 0 18 0 s w {dotted(GAME.skat)} 0 G")
    assert move == dotted(views[0].hand[:2])


@pytest.mark.parametrize(
    ("ending", "goes_on"),
    [("2 RE", True), ("1 SC", True), ("1 RE", False), ("2 RE 0 RE", False), ("w LE.2", False)],
)
def test_what_ends_a_game(ending, goes_on):
    assert (forehand_after(f"1 18 0 p 2 p 1 SH {ending}")[0] is not None) == goes_on


def test_the_turn_fits_throughout_the_servers_own_games(outside_data):
    """Every fourth game, of which many have resignations, shown cards or a declaration in two halves."""
    checked = 0
    for number, line in enumerate((outside_data / "iss_tournament.sgf").read_text().splitlines()[::4]):
        _, deal, *words = parse_properties(line)["MV"].split()
        position = Position(seat := number % 3)
        position.words = ["w", hidden_deal(deal.split("."), seat)]
        for who, move in zip(words[::2], words[1::2], strict=True):
            if move not in ("RE", "SC", "??") and move[:3] not in ("TI.", "LE."):
                own = position.next_move(lambda view: view.legal_actions()[0])
                assert (own is not None) == (who == str(seat)), line
                checked += 1
            position.words += [who, move]
        assert position.next_move(lambda view: view.legal_actions()[0]) is None, line
    assert checked > 1000
