"""Openings: the declarer's ways to finish discarding and name a contract."""

from itertools import combinations

import numpy as np

from skat_env.engine.bits import members_of
from skat_env.engine.cards import ACES, CARD_POINTS, GRAND, GROUP_CARDS, JACKS, NUM_CONTRACTS, TRUMP_GROUP
from skat_env.engine.jit import kernel
from skat_env.engine.many import Ints
from skat_env.engine.rules import apply_action
from skat_env.engine.state import DISCARDING, FIRST_CONTRACT_ACTION, SKAT_SIZE
from skat_env.engine.types import Structs
from skat_env.game.round import copied


def openings(hand: int, discards: int) -> Ints:
    """Each opening as a row of the actions that are still to come, roughly the best first."""
    choices = combinations(members_of(hand), SKAT_SIZE - int(discards).bit_count())
    lines = np.array([(*cards, contract) for cards in choices for contract in range(NUM_CONTRACTS)])
    cards, contracts = lines[:, :-1], lines[:, -1]
    kept = hand - (1 << cards).sum(axis=1)
    trumps = np.bitwise_count(kept & GROUP_CARDS[contracts, TRUMP_GROUP]) + 2 * (contracts == GRAND)
    estimates = 12 * trumps + 10 * np.bitwise_count(kept & (ACES | JACKS)) + CARD_POINTS[cards].sum(axis=1)
    lines[:, -1] += FIRST_CONTRACT_ACTION
    return lines[np.argsort(-estimates, kind="stable")]


def before_discards(views: Structs) -> Structs:
    """The views that declarers had when they held all twelve cards."""
    earlier = copied(views)
    earlier["hand"] |= earlier["discards"]
    earlier["discards"], earlier["public"]["phase"] = 0, DISCARDING
    return earlier


def after_each(tables: Structs, lines: Ints) -> Structs:
    """Each table after each row of legal actions, ordered by table and then by row."""
    outcomes = np.empty(len(tables) * len(lines), tables.dtype)
    _play_lines(np.ascontiguousarray(tables), np.ascontiguousarray(lines, np.int64), outcomes)
    return outcomes


@kernel
def _play_lines(tables: Structs, lines: Ints, outcomes: Structs) -> None:
    for row in range(len(outcomes)):
        outcomes[row] = tables[row // len(lines)]
        for action in lines[row % len(lines)]:
            apply_action(outcomes[row], action)
