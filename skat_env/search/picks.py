"""Ways to pick cards from a set: by strength within one group, and by points."""

from skat_env.engine.bits import count, highest, lowest
from skat_env.engine.cards import ACES, EIGHTS, JACKS, KINGS, NINES, QUEENS, SEVENS, TENS, beaten_by
from skat_env.engine.jit import inlined

BLANKS = SEVENS | EIGHTS | NINES
_BY_RISING_POINTS = (BLANKS, JACKS, QUEENS, KINGS, TENS, ACES)


@inlined
def strongest(cards: int) -> int:
    """The strongest of some cards of one group."""
    return lowest(cards & JACKS) if cards & JACKS else highest(cards)


@inlined
def weakest(cards: int) -> int:
    """The weakest of some cards of one group."""
    return lowest(cards & ~JACKS) if cards & ~JACKS else highest(cards)


@inlined
def above_all(cards: int, rivals: int, contract: int) -> int:
    """Those of `cards` that beat all `rivals`, which are of one group."""
    return cards & beaten_by(strongest(rivals), contract) if rivals else cards


@inlined
def cheapest(cards: int, number: int) -> int:
    """The set of so many cards with the fewest points; all of them if there are no more."""
    if number <= 0:
        return 0
    picked = 0
    for equals in _BY_RISING_POINTS:
        left = cards & equals
        while left:
            picked |= left & -left
            left &= ~picked
            if count(picked) == number:
                return picked
    return picked


@inlined
def dearest(cards: int, number: int) -> int:
    """The set of so many cards with the most points; all of them if there are no more."""
    return cards ^ cheapest(cards, count(cards) - number)


@inlined
def dearest_of_group(cards: int) -> int:
    """Like `dearest(cards, 1)` for some cards of one group, but faster."""
    fat = cards & ~JACKS & ~BLANKS
    return 1 << (highest(fat) if fat else strongest(cards))


@inlined
def cheapest_of_group(cards: int) -> int:
    """Like `cheapest(cards, 1)` for some cards of one group, but faster."""
    lean = cards & (JACKS | BLANKS)
    return 1 << weakest(lean if lean else cards)
