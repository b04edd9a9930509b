"""What a game of tournament Skat is worth, as the International Skat Server counts it."""

import numpy as np

from skat_env.engine.bits import contains
from skat_env.engine.cards import NULL, NUM_CONTRACTS, TOTAL_POINTS, TRUMP_GROUP, ranked_groups
from skat_env.engine.jit import inner
from skat_env.engine.state import NOBODY, NUM_TRICKS, OUVERT, PLAIN, SCHNEIDER, SCHWARZ, Public

HALF_THE_POINTS = TOTAL_POINTS // 2
POINTS_TO_WIN = HALF_THE_POINTS + 1
SCHNEIDER_POINTS = 90

BASE_VALUES = (12, 11, 10, 9, 24)
NULL_VALUES = ((23, 46), (35, 59))
"""[is Hand][is Ouvert]"""
GAME_BONUS, DEFENDER_BONUS = 50, 40
"""Seeger-Fabian points: for a game won or lost, and for each defender who beats one."""

_TRUMPS = [ranked_groups(contract)[TRUMP_GROUP] for contract in range(NUM_CONTRACTS)]
_NUM_TRUMPS = np.array([len(cards) for cards in _TRUMPS])
_RANKED_TRUMPS = np.array([np.resize(cards, _NUM_TRUMPS.max()) for cards in _TRUMPS])
_MOST_EXTRAS = 7  # Game, Hand, schneider and schwarz both made and announced, Ouvert.
_VALUES = {
    base * multiplier
    for base, trumps in zip(BASE_VALUES, _NUM_TRUMPS.tolist(), strict=True)
    for multiplier in range(2, trumps + _MOST_EXTRAS + 1)
}
BIDS = np.array(sorted({0, *_VALUES, *np.ravel(NULL_VALUES).tolist()}))
"""The bid at each level: 0, and then each value that a game can have."""
TOP_LEVEL = len(BIDS) - 1


@inner
def auction_level(public: Public) -> int:
    return max(public.levels[0], public.levels[1], public.levels[2])


@inner
def highest_bid(public: Public) -> int:
    return int(BIDS[auction_level(public)])


@inner
def null_value(is_hand: bool, announcement: int) -> int:
    return NULL_VALUES[int(is_hand)][int(announcement == OUVERT)]


@inner
def count_matadors(cards: int, contract: int) -> int:
    """The unbroken run of top trumps: positive if it is among `cards`, negative if it is missing."""
    is_with, run = contains(cards, _RANKED_TRUMPS[contract, 0]), 1
    while run < _NUM_TRUMPS[contract] and contains(cards, _RANKED_TRUMPS[contract, run]) == is_with:
        run += 1
    return run if is_with else -run


@inner
def goal(public: Public) -> int:
    """The card points that the declarer must reach. Schwarz needs all tricks too, and Null has no goal."""
    if public.announcement == PLAIN:
        return POINTS_TO_WIN
    return SCHNEIDER_POINTS if public.announcement == SCHNEIDER else TOTAL_POINTS


@inner
def game_value(public: Public, matadors: int, points: int, tricks: int) -> int:
    """What the game is worth, won or lost, if the declarer ends with these points and tricks."""
    announced = public.announcement
    if public.contract == NULL:
        return null_value(public.is_hand, announced)
    # An announcement counts in full even if it fails, and the declarer's own schwarz then adds nothing.
    is_schneider = announced >= SCHNEIDER or max(points, TOTAL_POINTS - points) >= SCHNEIDER_POINTS
    is_schwarz = announced >= SCHWARZ or tricks == NUM_TRICKS or (tricks == 0 and announced == PLAIN)
    # Each announcement implies those below it, so its number is also how many there are.
    multiplier = abs(matadors) + 1 + public.is_hand + is_schneider + is_schwarz + announced
    return BASE_VALUES[public.contract] * multiplier


@inner
def is_made(public: Public, points: int, tricks: int) -> bool:
    """Whether these points and tricks win the game that was declared, the bid aside."""
    if public.contract == NULL:
        return tricks == 0
    return tricks == NUM_TRICKS if public.announcement >= SCHWARZ else points >= goal(public)


@inner
def signed_value(public: Public, value: int, was_made: bool) -> int:
    """The entry on the score sheet. An overbid game is lost at the first multiple that reaches the bid."""
    bid = highest_bid(public)
    if value >= bid:
        return value if was_made else -2 * value
    base = BASE_VALUES[public.contract]  # No Null below the bid can be declared.
    return -2 * base * ((bid + base - 1) // base)


@inner
def tournament_points(public: Public, seat: int) -> int:
    """What a finished deal gives a seat."""
    if public.declarer == NOBODY:
        return 0
    if seat == public.declarer:
        return public.value + (GAME_BONUS if public.value > 0 else -GAME_BONUS)
    return 0 if public.value > 0 else DEFENDER_BONUS
