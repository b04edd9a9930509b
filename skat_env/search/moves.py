"""Which cards need to be tried in a position, and in which order.

A run is some cards of one hand with no other card that still counts ranking between them. They take and lose
the same tricks, so the values after two of them differ by no more than their points do.
"""

from typing import NamedTuple

from skat_env.engine.bits import contains, count, lowest, without_lowest
from skat_env.engine.cards import (
    JACKS,
    NUM_CARDS,
    beaten_by,
    beats,
    card_points,
    following_cards,
    same_group,
    trumps,
)
from skat_env.engine.jit import inlined
from skat_env.engine.tricks import seat_after
from skat_env.search.node import DECLARER, Node, cards_in_hands
from skat_env.search.picks import (
    BLANKS,
    above_all,
    cheapest_of_group,
    dearest_of_group,
    strongest,
    weakest,
)


class Outlook(NamedTuple):
    """What becomes of the trick after a card."""

    is_ours: bool
    """Whether the mover's side takes it, if both sides try to."""
    is_settled: bool
    """Whether that holds whatever the others play."""
    replies: int
    """How many cards the other side can answer it with."""


@inlined
def list_moves(node: Node) -> None:
    """Fill in the cards to try, each with its priority and its run."""
    hand = node.hands[node.seat]
    legal = following_cards(hand, node.led, node.contract) if node.place else hand
    if without_lowest(legal) == 0:  # A forced card needs neither.
        node.untried = legal
        return
    node.untried = 0
    while legal:
        run = _run_of(node, lowest(legal))
        legal &= ~run
        outlook = _outlook(node, lowest(run))
        if outlook.is_settled:
            # Points that are banked now are worth at least as much as the same points at stake later.
            cards = dearest_of_group(run) if outlook.is_ours else cheapest_of_group(run)
        else:
            cards = run & ~without_lowest(run & BLANKS) & ~without_lowest(run & JACKS)
        node.untried |= cards
        while cards:
            card = lowest(cards)
            cards = without_lowest(cards)
            node.runs[card], node.priorities[card] = run, _priority(node, card, outlook)


@inlined
def take_next_card(node: Node) -> int:
    """Remove the most promising card from the untried ones, and return it."""
    cards, top = node.untried, -(1 << 32)
    while cards:
        # Priority and card share one number, since a maximum is quicker than a branch.
        top = max(top, NUM_CARDS * node.priorities[lowest(cards)] - lowest(cards))
        cards = without_lowest(cards)
    best = -top % NUM_CARDS
    node.untried ^= 1 << best
    return best


@inlined
def _run_of(node: Node, card: int) -> int:
    contract, hand = node.contract, node.hands[node.seat]
    group = same_group(card, contract)
    others = (cards_in_hands(node) & ~hand | (1 << node.winning_card if node.place else 0)) & group
    higher = others & beaten_by(card, contract)
    run = above_all(hand & group, others & ~higher, contract)
    return run & ~beaten_by(weakest(higher), contract) if higher else run


@inlined
def _outlook(node: Node, card: int) -> Outlook:
    contract, seat = node.contract, node.seat
    takes_over = node.place == 0 or beats(card, node.winning_card, contract)
    declarer_is_ahead = (seat if takes_over else node.winner) == DECLARER
    if node.place == 2:
        return Outlook(declarer_is_ahead == (seat == DECLARER), True, 0)

    led = node.led if node.place else card
    stronger = beaten_by(card if takes_over else node.winning_card, contract)
    next_cards = following_cards(node.hands[seat_after(seat, 1)], led, contract)
    last_cards = 0 if node.place else following_cards(node.hands[seat_after(seat, 2)], led, contract)
    replies = next_cards | last_cards
    if declarer_is_ahead:
        declarer_takes = replies & stronger == 0
        must_be_beaten = next_cards & ~stronger == 0 or (last_cards != 0 and last_cards & ~stronger == 0)
        is_settled = declarer_takes or must_be_beaten
    else:
        threats = replies & node.hands[DECLARER] & stronger
        is_settled = threats == 0
        partner_cards = replies & ~node.hands[DECLARER]
        declarer_takes = not is_settled and partner_cards & beaten_by(strongest(threats), contract) == 0
    answers = replies if seat == DECLARER else replies & node.hands[DECLARER]
    return Outlook(declarer_takes == (seat == DECLARER), is_settled, count(answers))


@inlined
def _priority(node: Node, card: int, outlook: Outlook) -> int:
    """Take tricks with points in them, and lose them cheaply. The weights change the speed, never a value."""
    points, is_trump = card_points(card), contains(trumps(node.contract), card)
    if node.place == 0:
        # A lead that leaves few replies is quick to search.
        priority = 100 * (card == node.best_lead) - 14 * outlook.replies
        if not outlook.is_ours:
            return priority - points
        return priority + 2 * points + (20 if node.seat == DECLARER else 80 - 24 * is_trump)

    rivals = node.hands[1] | node.hands[2] if node.seat == DECLARER else node.hands[DECLARER]
    rivals &= same_group(card, node.contract)
    stronger_rivals = rivals & beaten_by(card, node.contract)
    strength_spent = 16 * is_trump + 4 * count(rivals & ~stronger_rivals)
    if not outlook.is_ours:
        forces_a_card = node.seat == DECLARER and not outlook.is_settled
        return 40 * forces_a_card - 4 * points - strength_spent
    return 80 + 2 * points - strength_spent - 12 * (stronger_rivals == 0)
