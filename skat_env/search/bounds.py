"""Points that a side is sure of at the start of a trick, however the other side plays."""

from skat_env.engine.bits import count
from skat_env.engine.cards import NUM_SUITS, beaten_by, group_cards, points_of, trumps
from skat_env.engine.jit import inlined
from skat_env.engine.tricks import seat_after
from skat_env.search.node import DECLARER, Node
from skat_env.search.picks import above_all, cheapest, dearest, dearest_of_group, weakest


@inlined
def sure_bounds(node: Node) -> tuple[int, int]:
    """The least and the most that the declarer can end up with. It stops early once `need` is settled."""
    declarer, first, second = node.hands[DECLARER], node.hands[1], node.hands[2]
    safe = _safe_trumps(declarer, first | second, node.contract)
    lower = _points_in_tricks(node, count(safe), safe)
    first_safe = _safe_trumps(first, declarer, node.contract)
    second_safe = _safe_trumps(second, declarer, node.contract)
    tricks = max(count(first_safe), count(second_safe))
    upper = node.stake - _points_in_tricks(node, tricks, first_safe | second_safe)
    if lower >= node.need or upper < node.need:
        return lower, upper
    cashed = _points_from_cashing(node)
    return (max(lower, cashed), upper) if node.seat == DECLARER else (lower, min(upper, node.stake - cashed))


@inlined
def _safe_trumps(hand: int, rivals: int, contract: int) -> int:
    """The trumps that are left of a hand even if each rival trump catches the dearest one below it."""
    safe, catchers = hand & trumps(contract), rivals & trumps(contract)
    while safe and catchers:
        catcher = weakest(catchers)
        catchers ^= 1 << catcher
        below = safe & ~beaten_by(catcher, contract)
        if below:
            safe ^= dearest_of_group(below)
    return safe


@inlined
def _points_in_tricks(node: Node, tricks: int, known: int) -> int:
    """The fewest points in so many tricks that hold the `known` cards."""
    if tricks == 0:
        return 0
    cards = known
    for hand in node.hands:
        cards |= cheapest(hand & ~known, tricks - count(hand & known))
    return points_of(cards)


@inlined
def _points_from_cashing(node: Node) -> int:
    """What the leader collects by playing off unbeatable cards: trumps first, then each suit."""
    contract, hand = node.contract, node.hands[node.seat]
    second_seat, third_seat = seat_after(node.seat, 1), seat_after(node.seat, 2)
    second, third = node.hands[second_seat], node.hands[third_seat]
    second_helps = DECLARER not in (node.seat, second_seat)
    third_helps = DECLARER not in (node.seat, third_seat)

    group = trumps(contract)
    cashed = above_all(hand & group, (second | third) & group, contract)
    second_gives = _given(second & group, count(cashed), second_helps)
    third_gives = _given(third & group, count(cashed), third_helps)
    second_can_ruff, third_can_ruff = second_gives != second & group, third_gives != third & group
    if not second_can_ruff and not third_can_ruff:
        cashed = hand & group

    for suit in range(NUM_SUITS):
        group = group_cards(suit, contract)
        winners = above_all(hand & group, (second | third) & group, contract)
        if count(winners) >= max(count(second & group), count(third & group)):
            winners = hand & group
        # A seat with trumps left must be kept following, the partner too, or the lead could be lost.
        tricks = count(winners)
        tricks = min(tricks, count(second & group)) if second_can_ruff else tricks
        tricks = min(tricks, count(third & group)) if third_can_ruff else tricks
        if tricks:
            cashed |= dearest(winners, tricks)
            second_gives |= _given(second & group, tricks, second_helps)
            third_gives |= _given(third & group, tricks, third_helps)

    # On the tricks that they cannot follow, they throw what they like.
    second_gives |= _given(second & ~second_gives, count(cashed) - count(second_gives), second_helps)
    third_gives |= _given(third & ~third_gives, count(cashed) - count(third_gives), third_helps)
    return points_of(cashed | second_gives | third_gives)


@inlined
def _given(cards: int, tricks: int, helps: bool) -> int:
    """The cards that a seat adds to so many of the leader's tricks."""
    if tricks == 0:
        return 0
    return dearest(cards, tricks) if helps else cheapest(cards, tricks)
