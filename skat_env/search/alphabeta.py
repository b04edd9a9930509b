"""The search: null-window alpha-beta on an explicit stack, because Numba cannot cache recursion."""

from skat_env.engine.bits import lowest, without_lowest
from skat_env.engine.cards import beats, card_points, following_cards
from skat_env.engine.jit import inner, kernel
from skat_env.engine.many import Ints
from skat_env.engine.record import Records
from skat_env.engine.scoring import declarer_points
from skat_env.search.memory import entry_for, holds, position_key, remember
from skat_env.search.node import DECLARER, Node, copy_position, play_card

UNDECIDED = -1


@inner
def _open(node: Node, entries: Records) -> int:
    if node.need <= 0:
        return 0
    if node.need > node.stake:
        return node.stake
    hint = -1
    hand = node.hands[node.seat]
    if node.place == 0:
        node.key = position_key(node)
        entry = entry_for(entries, node)
        if holds(entry, node):
            if entry.lower >= node.need:
                return entry.lower
            if entry.upper < node.need:
                return entry.upper
            hint = entry.best_card
    else:
        hand = following_cards(hand, node.led, node.contract)
    node.untried = hand
    node.best = -1 if node.seat == DECLARER else 127
    while hand:
        card = lowest(hand)
        hand = without_lowest(hand)
        wins = node.place == 0 or beats(card, node.winning_card, node.contract)
        ours = wins or (node.seat != DECLARER and node.winner != DECLARER)
        node.priorities[card] = 99 if card == hint else card_points(card) if ours else -card_points(card)
    return UNDECIDED


@inner
def _next_card(node: Node) -> int:
    best, cards = lowest(node.untried), without_lowest(node.untried)
    while cards:
        if node.priorities[lowest(cards)] > node.priorities[best]:
            best = lowest(cards)
        cards = without_lowest(cards)
    node.untried ^= 1 << best
    return best


@inner
def _absorb(node: Node, bound: int, entries: Records) -> int:
    declares = node.seat == DECLARER
    if bound > node.best if declares else bound < node.best:
        node.best, node.best_card = bound, node.card
    if node.untried and (bound >= node.need) != declares:
        return UNDECIDED
    if node.place == 0:
        remember(entries, node)
    return node.best


@inner
def _probe(nodes: Records, entries: Records) -> tuple[int, int]:
    depth = played = 0
    while True:
        bound = _open(nodes[depth], entries)
        while bound != UNDECIDED:
            if depth == 0:
                return bound, played
            depth -= 1
            bound = _absorb(nodes[depth], bound + nodes[depth + 1].banked, entries)
        node = nodes[depth]
        node.card = _next_card(node)
        play_card(node, node.card, nodes[depth + 1])
        depth += 1
        played += 1


@kernel
def solve_tables(tables: Records, low: int, high: int, nodes: Records, entries: Records, values: Ints) -> int:
    """Write the declarer's final points at each table, clipped to `low` to `high`. Return the cards played."""
    total, root = 0, nodes[0]
    for row in range(len(tables)):
        table = tables[row]
        copy_position(table, root)
        taken = declarer_points(table.public, table.discards)
        lower, upper = max(low - taken, 0), min(high - taken, root.stake)
        while lower < upper:
            root.need = (lower + upper + 1) // 2
            bound, played = _probe(nodes, entries)
            lower, upper = (bound, upper) if bound >= root.need else (lower, bound)
            total += played
        values[row] = min(max(taken + lower, low), high)
    return total
