"""The search's own small state: one node for each card on the way down, and what playing a card does to it.

Seats are counted from the declarer, who is seat 0 here. A node's value is the card points that the declarer
takes from the cards in the hands and in the unfinished trick.
"""

from typing import Annotated

from skat_env.engine.cards import NUM_CARDS, beats, card_points, points_of
from skat_env.engine.jit import inlined
from skat_env.engine.state import NUM_PLAYS, NUM_SEATS, Table
from skat_env.engine.tricks import cards_in_trick, next_seat, seat_after, steps_between, trick_card
from skat_env.engine.types import Int64, struct_dtype

DECLARER = 0
MAX_NODES = NUM_PLAYS + 1


class Node:
    """A position, and how far the question "does the declarer take `need` points?" has got in it."""

    hands: Annotated[list[int], "i8", NUM_SEATS]
    contract: Int64
    seat: Int64  # Who is to move.
    place: Int64  # How many cards lie in the trick. The next four fields mean nothing while none does.
    led: Int64
    winning_card: Int64
    winner: Int64
    trick_points: Int64
    stake: Int64  # The points in the hands and in the trick.
    banked: Int64  # What the declarer took with the card that led here.

    need: Int64
    best: Int64  # The best bound so far for the side to move.
    card: Int64  # The card being tried.
    untried: Int64  # The set of cards that are still to be tried.
    runs: Annotated[list[int], "i8", NUM_CARDS]  # By card, like the priorities.
    priorities: Annotated[list[int], "i2", NUM_CARDS]

    # At the start of a trick only.
    key: Int64  # How the transposition table knows the position, and where it keeps it.
    slot: Int64
    lower: Int64  # The value lies between these two.
    upper: Int64
    best_lead: Int64  # The card that last settled the question here, if any.


NODE = struct_dtype(Node)


@inlined
def cards_in_hands(node: Node) -> int:
    return node.hands[0] | node.hands[1] | node.hands[2]


@inlined
def play_card(node: Node, card: int, child: Node) -> None:
    """Make `child` the position after `card`. It may be `node` itself."""
    seat, place = node.seat, node.place
    takes_over = place == 0 or beats(card, node.winning_card, node.contract)
    winner = seat if takes_over else node.winner
    trick_points = node.trick_points + card_points(card)
    for other in range(NUM_SEATS):
        child.hands[other] = node.hands[other] & ~(1 << card)
    child.contract = node.contract
    if place < NUM_SEATS - 1:
        child.led = card if place == 0 else node.led
        child.winning_card = card if takes_over else node.winning_card
        child.seat, child.place, child.winner = next_seat(seat), place + 1, winner
        child.trick_points, child.stake, child.banked = trick_points, node.stake, 0
    else:
        child.seat, child.place = winner, 0
        child.trick_points, child.stake = 0, node.stake - trick_points
        child.banked = trick_points if winner == DECLARER else 0
    child.need = node.need - child.banked


@inlined
def copy_position(table: Table, node: Node) -> None:
    """Set a node to the position at a table whose contract is named."""
    public = table.public
    for seat in range(NUM_SEATS):
        node.hands[seat] = table.hands[seat_after(public.declarer, seat)]
    node.contract = public.contract
    node.seat = steps_between(public.declarer, public.leader)
    node.place = node.trick_points = node.need = 0
    node.stake = points_of(cards_in_hands(node))
    for place in range(cards_in_trick(public)):
        card = trick_card(public, place)
        node.stake += card_points(card)
        play_card(node, card, node)
