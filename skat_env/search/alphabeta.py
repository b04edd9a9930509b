"""The search: null-window alpha-beta, on an explicit stack because Numba cannot cache recursion.

A probe asks whether the declarer takes `need` points, and answers with a bound: one of `need` or more is a
lower bound on the value, and a smaller one is an upper bound. A few probes close in on the value itself.

At each node, a probe takes these steps until one of them gives the answer:

1. It compares `need` with the points that are left.
2. At the start of a trick, it looks up positions of the same shape (`transpositions`), and then counts the
   points that each side is sure of (`bounds`).
3. It tries the cards that matter, the most promising first (`moves`). One that fails rules out its like.
"""

from skat_env.engine.bits import count, lowest, without_lowest
from skat_env.engine.cards import ACES, JACKS, TOTAL_POINTS, card_points, trumps, winning_place
from skat_env.engine.jit import inner, kernel
from skat_env.engine.many import Ints
from skat_env.engine.scoring import declarer_points
from skat_env.engine.state import NUM_SEATS
from skat_env.engine.tricks import seat_after
from skat_env.engine.types import Structs
from skat_env.search.bounds import sure_bounds
from skat_env.search.moves import list_moves, take_next_card
from skat_env.search.node import DECLARER, Node, cards_in_hands, copy_position, play_card
from skat_env.search.transpositions import look_up, remember

UNDECIDED = -1


@kernel
def solve_tables(tables: Structs, low: int, high: int, nodes: Structs, entries: Structs, values: Ints) -> int:
    """Write the declarer's final points at each table, clipped to a range. Return the cards played."""
    total, root = 0, nodes[0]
    for row in range(len(tables)):
        copy_position(tables[row], root)
        taken = declarer_points(tables[row].public, tables[row].discards)
        lower, upper = max(low - taken, 0), min(high - taken, root.stake)
        # Neighbouring rows are mostly one position after different cards, so their values are close.
        guess = values[row - 1] - taken if row else _first_guess(root)
        while lower < upper:
            root.need = min(max(guess, lower + 1), upper)
            guess, played = _probe(nodes, entries)
            lower, upper = (guess, upper) if guess >= root.need else (lower, guess)
            total += played
        values[row] = min(max(taken + lower, low), high)
    return total


@inner
def _first_guess(node: Node) -> int:
    """The declarer's points rise with its share of the trumps, jacks and aces. This only affects speed."""
    held, all_trumps = cards_in_hands(node), trumps(node.contract)
    own = count(node.hands[DECLARER] & all_trumps) + count(node.hands[DECLARER] & (JACKS | ACES))
    total = count(held & all_trumps) + count(held & (JACKS | ACES))
    return node.stake * (10 * own - total) // (8 * total + 1)


@inner
def _probe(nodes: Structs, entries: Structs) -> tuple[int, int]:
    """The bound for the first node, and how many cards were played to find it."""
    depth = played = 0
    while True:
        node = nodes[depth]
        bound = _bound_without_search(node, entries)
        if bound == UNDECIDED and node.place == 0 and without_lowest(node.hands[DECLARER]) == 0:
            bound = _last_trick_value(node)
            played += NUM_SEATS
        if bound == UNDECIDED:
            node.best = -1 if node.seat == DECLARER else TOTAL_POINTS + 1
            list_moves(node)
        while bound != UNDECIDED:
            if depth == 0:
                return bound, played
            depth -= 1
            bound = _take_answer(nodes[depth], bound + nodes[depth + 1].banked, entries)
        node = nodes[depth]
        node.card = take_next_card(node)
        play_card(node, node.card, nodes[depth + 1])
        depth += 1
        played += 1


@inner
def _bound_without_search(node: Node, entries: Structs) -> int:
    if node.need <= 0:
        return 0
    if node.need > node.stake:
        return node.stake
    if node.place > 0 or without_lowest(node.hands[DECLARER]) == 0:
        return UNDECIDED
    was_seen = look_up(entries, node)
    if not was_seen and node.lower < node.need <= node.upper:
        lower, upper = sure_bounds(node)
        node.lower, node.upper = max(node.lower, lower), min(node.upper, upper)
        remember(entries, node)
    if node.lower >= node.need:
        return node.lower
    return node.upper if node.upper < node.need else UNDECIDED


@inner
def _last_trick_value(node: Node) -> int:
    first = lowest(node.hands[node.seat])
    second, third = lowest(node.hands[seat_after(node.seat, 1)]), lowest(node.hands[seat_after(node.seat, 2)])
    winner = seat_after(node.seat, winning_place(first, second, third, node.contract))
    return node.stake if winner == DECLARER else 0


@inner
def _take_answer(node: Node, bound: int, entries: Structs) -> int:
    """Take in the bound after the card being tried. Return the node's own, once that is known."""
    declares = node.seat == DECLARER
    if (bound >= node.need) == declares:
        node.best, node.best_lead = bound, node.card
    else:
        _rule_out_run(node, bound)
        if node.untried:
            return UNDECIDED
    if node.place == 0:
        if node.best >= node.need:
            node.lower = node.best
        else:
            node.upper = node.best
        remember(entries, node)
    return node.best


@inner
def _rule_out_run(node: Node, bound: int) -> None:
    """Note that the card being tried fails, as do those of its run whose points cannot make up the gap."""
    declares = node.seat == DECLARER
    cards = node.runs[node.card] & node.untried | 1 << node.card
    while cards:
        card = lowest(cards)
        cards = without_lowest(cards)
        difference = abs(card_points(card) - card_points(node.card))
        at_best = bound + difference if declares else bound - difference
        if (at_best >= node.need) != declares:
            node.untried &= ~(1 << card)
            node.best = max(node.best, at_best) if declares else min(node.best, at_best)
