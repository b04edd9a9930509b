"""The won-or-lost search for what a single trick decides: Null, and schwarz for either side.

Card points play no part, so only the order of the cards that are left counts. Like the search for points,
it runs on an explicit stack of nodes, and the declarer is seat 0.
"""

import numpy as np
from numpy.typing import NDArray

from skat_env.engine.bits import contains, count, lowest, without_lowest
from skat_env.engine.cards import (
    NUM_CARDS,
    NUM_TOURNAMENT_CONTRACTS,
    beaten_by,
    beats,
    following_cards,
    higher_in_group,
    lower_in_group,
    ranked_groups,
    same_group,
    trumps,
)
from skat_env.engine.jit import inner, kernel
from skat_env.engine.state import HAND_SIZE, NO_CARD, NUM_SEATS
from skat_env.engine.types import Int8, Int64, Structs, struct_dtype
from skat_env.search.moves import take_next_card
from skat_env.search.node import DECLARER, Node, cards_in_hands, copy_position, play_card
from skat_env.search.picks import strongest

NUM_AIMS = 3
NO_TRICK, SOME_TRICK, EVERY_TRICK = range(NUM_AIMS)
"""What the declarer is to take."""
_OPEN, _LOST, _WON = range(3)

NUM_VERDICTS = 262_139  # A prime, so that the remainder mixes a key.
_CARD_ORDER = np.array(
    [
        [card for group in ranked_groups(contract) for card in (NO_CARD, *group)]
        for contract in range(NUM_TOURNAMENT_CONTRACTS)
    ]
)
"""[contract, place]: the cards by group and strength, with `NO_CARD` before each group."""


class Verdict:
    """An entry of the transposition table. It holds its whole position, so it stays true for ever."""

    key: Int64  # Never 0, which marks an empty entry.
    setting: Int8  # The aim and the leader.
    result: Int8


VERDICT = struct_dtype(Verdict)


@kernel
def solve_aims(tables: Structs, aim: int, nodes: Structs, verdicts: Structs, met: NDArray[np.bool_]) -> int:
    """Write whether each declarer can meet the aim, with the tricks so far. Return the cards played."""
    total = 0
    for row in range(len(tables)):
        public = tables[row].public
        missed = public.num_plays // NUM_SEATS - public.declarer_tricks
        if missed if aim == EVERY_TRICK else public.declarer_tricks:
            met[row] = aim == SOME_TRICK
        else:
            copy_position(tables[row], nodes[0])
            result, played = _search(nodes, aim, verdicts)
            met[row] = result == _WON
            total += played
    return total


@inner
def _search(nodes: Structs, aim: int, verdicts: Structs) -> tuple[int, int]:
    """The declarer's result at the first node, and how many cards were played to find it."""
    depth = played = 0
    while True:
        node, result = nodes[depth], _OPEN
        if node.place == 0:
            if depth > 0 and (node.seat == DECLARER) != (aim == EVERY_TRICK):
                result = _WON if aim == SOME_TRICK else _LOST  # The trick just taken has decided it.
            else:
                result = _result_without_search(node, aim, verdicts)
        if result == _OPEN:
            _list_moves(node, aim)
        while result != _OPEN:
            if depth == 0:
                return result, played
            depth -= 1
            node = nodes[depth]
            if node.untried and (result == _WON) != (node.seat == DECLARER):
                result = _OPEN
            elif node.place == 0:
                verdict = verdicts[(node.key + _setting(node, aim)) % NUM_VERDICTS]
                verdict.key, verdict.setting, verdict.result = node.key, _setting(node, aim), result
        play_card(node, take_next_card(node), nodes[depth + 1])
        depth += 1
        played += 1


@inner
def _result_without_search(node: Node, aim: int, verdicts: Structs) -> int:
    """At the start of a trick. An open node gets its key."""
    hand, live_trumps = node.hands[DECLARER], cards_in_hands(node) & trumps(node.contract)
    if hand == 0:
        return _LOST if aim == SOME_TRICK else _WON
    if aim == NO_TRICK and node.seat != DECLARER and _can_duck_for_ever(node):
        return _WON
    if aim == EVERY_TRICK and node.seat == DECLARER and _can_cash_all(node):
        return _WON
    # The highest trump takes a trick.
    if live_trumps and contains(hand, strongest(live_trumps)) != (aim == EVERY_TRICK):
        return _WON if aim == SOME_TRICK else _LOST
    node.key = _position_key(node)
    verdict = verdicts[(node.key + _setting(node, aim)) % NUM_VERDICTS]
    return (
        verdict.result
        if node.key and verdict.key == node.key and verdict.setting == _setting(node, aim)
        else _OPEN
    )


@inner
def _setting(node: Node, aim: int) -> int:
    return aim * NUM_SEATS + node.seat


@inner
def _position_key(node: Node) -> int:
    """Two bits for the holder of each card that is left, in their order. Full hands do not fit, and get 0."""
    if count(node.hands[DECLARER]) == HAND_SIZE:
        return 0
    key, held = 0, cards_in_hands(node)
    for card in _CARD_ORDER[node.contract]:
        if card == NO_CARD:
            key <<= 2
        elif contains(held, card):
            key = key << 2 | 1 + contains(node.hands[1], card) + 2 * contains(node.hands[2], card)
    return key


@inner
def _exposure(node: Node, card: int) -> int:
    """By how many the defenders' cards below one of the declarer's outnumber the declarer's own below it."""
    lower = lower_in_group(card, node.contract)
    return count(lower & (node.hands[1] | node.hands[2])) - count(lower & node.hands[DECLARER])


@inner
def _can_duck_for_ever(node: Node) -> bool:
    """As with 7, 9 and jack: the highest card below each lead keeps every other card unexposed."""
    cards = node.hands[DECLARER]
    while cards and _exposure(node, lowest(cards)) <= 0:
        cards = without_lowest(cards)
    return cards == 0


@inner
def _can_cash_all(node: Node) -> bool:
    """Whether the declarer can draw all trumps, and holds only top cards."""
    cards, all_trumps = node.hands[DECLARER], trumps(node.contract)
    if count(cards & all_trumps) < max(count(node.hands[1] & all_trumps), count(node.hands[2] & all_trumps)):
        return False
    while cards and higher_in_group(lowest(cards), node.contract) & (node.hands[1] | node.hands[2]) == 0:
        cards = without_lowest(cards)
    return cards == 0


@inner
def _list_moves(node: Node, aim: int) -> None:
    """One card of each run: those of a run take and lose the same tricks."""
    hand, contract = node.hands[node.seat], node.contract
    legal = following_cards(hand, node.led, contract) if node.place else hand
    others = cards_in_hands(node) & ~hand | (1 << node.winning_card if node.place else 0)
    node.untried = 0
    while legal:
        card = lowest(legal)
        node.untried |= 1 << card
        node.priorities[card] = _null_priority(node, card) if aim == NO_TRICK else _trick_priority(node, card)
        group = legal & same_group(card, contract)
        while group:
            if (beaten_by(lowest(group), contract) ^ beaten_by(card, contract)) & others == 0:
                legal ^= group & -group
            group = without_lowest(group)


@inner
def _null_priority(node: Node, card: int) -> int:
    """Stay under the trick, and shed high cards. Priorities change the speed, never a result."""
    height, group = count(lower_in_group(card, node.contract)), same_group(card, node.contract)
    takes_over = node.place == 0 or beats(card, node.winning_card, node.contract)
    declarer = node.hands[DECLARER] & group
    if node.seat == DECLARER:
        return -height if takes_over else 2 * NUM_CARDS + 8 * _exposure(node, card) + height
    if node.place and not contains(group, node.led):
        return height + 8 * (declarer != 0) - 2 * count(node.hands[node.seat] & group)
    if node.place and node.winner == DECLARER:
        return height - NUM_CARDS * takes_over
    # The fewer cards the declarer has to duck with, the better.
    return 8 * (declarer != 0) - 2 * count(declarer & lower_in_group(card, node.contract)) - height


@inner
def _trick_priority(node: Node, card: int) -> int:
    """Lead top cards, trumps first. Take a trick from the other side cheaply, and else play low."""
    rivals = node.hands[1] | node.hands[2] if node.seat == DECLARER else node.hands[DECLARER]
    is_top, is_trump = (
        higher_in_group(card, node.contract) & rivals == 0,
        contains(trumps(node.contract), card),
    )
    if node.place == 0:
        return 2 * is_top + is_trump
    is_behind = (node.winner == DECLARER) != (node.seat == DECLARER)
    takes_over = is_behind and beats(card, node.winning_card, node.contract)
    return NUM_CARDS * takes_over - 8 * is_trump - count(lower_in_group(card, node.contract) & rivals)
