"""Kernels that deal worlds by weights, and that fit the weights to a belief.

A card has a weight for each place, and a world's chance is proportional to the product of its cards' weights.
Sums over all worlds are exact, by dynamic programming: `ways[n, a, b]` is the total weight of the ways to put
`a` of the first `n` unseen cards into the next hand, `b` into the skat, and the rest into the other hand.
"""

import math
from typing import TypeAlias

import numpy as np
from numpy.typing import NDArray

from skat_env.engine.bits import contains, count
from skat_env.engine.cards import NUM_CARDS
from skat_env.engine.chance import Streams, random_below
from skat_env.engine.jit import inlined, inner, kernel
from skat_env.engine.many import Ints
from skat_env.engine.state import HAND_SIZE, SKAT_SIZE, TABLE, View
from skat_env.engine.types import Structs
from skat_env.engine.view import unseen_cards
from skat_env.errors import SkatError
from skat_env.search.worlds import (
    NO_WORLD,
    cards_held,
    cards_out_of_play,
    lay_hands,
    lay_pair,
    number_of_worlds,
    ruled_out,
)

Floats: TypeAlias = NDArray[np.float64]

NUM_PLACES = 3
NEXT_HAND, OTHER_HAND, SKAT = range(NUM_PLACES)

# The last row and column are never filled, so that an index of -1 reads a zero.
_WAYS_SHAPE = (2 * HAND_SIZE + SKAT_SIZE + 1, HAND_SIZE + 2, SKAT_SIZE + 2)
_LEAST_SHARE = 1e-12
"""Of a card's greatest estimate: what each possible place keeps, so that some world always remains."""
_MAX_PASSES, _TOLERANCE = 100, 1e-7
_RESOLUTION = 1 << 30


def fit_weights(views: Structs, estimates: Floats | None) -> tuple[Floats, Floats]:
    """The weights and their exact marginals, each [views, 32, 3].

    The marginals are those that some worlds can have and that are nearest to the estimates, in
    Kullback-Leibler divergence. Without estimates, all worlds are equally likely.
    """
    shape = (len(views), NUM_CARDS, NUM_PLACES)
    targets = np.ones(shape) if estimates is None else np.array(estimates, np.float64, order="C")
    weights, marginals, passes = np.zeros(shape), np.zeros(shape), 0 if estimates is None else _MAX_PASSES
    scratch = np.empty(NUM_CARDS, np.int64), np.zeros(_WAYS_SHAPE), np.zeros(_WAYS_SHAPE)
    if not _fit(views, targets, passes, weights, marginals, *scratch):
        raise SkatError(NO_WORLD)
    return weights, marginals


def deal_worlds(view: Structs, weights: Floats, stream: Streams, number: int) -> Structs:
    """Like `sample_worlds`, by the weights [32, 3] that were fitted for this view."""
    worlds = np.zeros(number, TABLE)
    _deal(view, weights, stream, worlds, np.empty(NUM_CARDS, np.int64), np.zeros(_WAYS_SHAPE))
    return worlds


@kernel
def _fit(
    views: Structs,
    targets: Floats,
    passes: int,
    weights: Floats,
    marginals: Floats,
    cards: Ints,
    ways: Floats,
    reach: Floats,
) -> bool:
    """Return whether each view has a world."""
    for row in range(len(views)):
        view = views[row]
        if number_of_worlds(view) == 0:
            return False
        unseen = cards[: _list_unseen(view, cards)]
        _first_weights(view, unseen, targets[row], weights[row])
        for done in range(passes + 1):
            _balance(view, unseen, weights[row])
            _sum_ways(view, unseen, weights[row], ways)
            change = _write_marginals(view, unseen, weights[row], ways, reach, marginals[row])
            if change < _TOLERANCE or done == passes:
                break
            _correct(unseen, targets[row], marginals[row], weights[row])
    return True


@inner
def _list_unseen(view: View, cards: Ints) -> int:
    """Return how many there are."""
    found = 0
    for card in range(NUM_CARDS):
        cards[found] = card
        found += contains(unseen_cards(view), card)
    return found


@inner
def _size(view: View, place: int) -> int:
    return cards_out_of_play(view) if place == SKAT else cards_held(view, place + 1)


@inner
def _is_possible(view: View, card: int, place: int) -> bool:
    return _size(view, place) > 0 and (place == SKAT or not contains(ruled_out(view, place + 1), card))


@inner
def _first_weights(view: View, unseen: Ints, targets: Floats, weights: Floats) -> None:
    """Scale each card's targets over its possible places, and begin with them as the weights."""
    for card in unseen:
        most = 0.0
        for place in range(NUM_PLACES):
            most = max(most, targets[card, place] * _is_possible(view, card, place))
        for place in range(NUM_PLACES):
            share = max(targets[card, place] / most, _LEAST_SHARE) if most else 1.0
            weights[card, place] = targets[card, place] = share if _is_possible(view, card, place) else 0.0


@inner
def _balance(view: View, unseen: Ints, weights: Floats) -> None:
    """A Sinkhorn step. It changes no world's chance, but keeps the products within a float's range."""
    for place in range(NUM_PLACES):
        total = 0.0
        for card in unseen:
            total += weights[card, place]
        scale = _size(view, place) / total if total else 0.0
        for card in unseen:
            weights[card, place] *= scale
    for card in unseen:
        total = weights[card, NEXT_HAND] + weights[card, OTHER_HAND] + weights[card, SKAT]
        for place in range(NUM_PLACES):
            weights[card, place] /= total


@inlined
def _ways_by_place(
    weights: Floats, card: int, ways: Floats, n: int, a: int, b: int
) -> tuple[float, float, float]:
    """The three parts of `ways[n + 1, a, b]`, by the place of its last card."""
    return (
        weights[card, NEXT_HAND] * ways[n, a - 1, b],
        weights[card, OTHER_HAND] * ways[n, a, b],
        weights[card, SKAT] * ways[n, a, b - 1],
    )


@inner
def _sum_ways(view: View, unseen: Ints, weights: Floats, ways: Floats) -> None:
    held, out_of_play = _size(view, NEXT_HAND), _size(view, SKAT)
    ways[0, 0, 0] = 1
    for n in range(len(unseen)):
        for a in range(held + 1):
            for b in range(out_of_play + 1):
                to_next, to_other, to_skat = _ways_by_place(weights, unseen[n], ways, n, a, b)
                ways[n + 1, a, b] = to_next + to_other + to_skat


@inner
def _write_marginals(
    view: View, unseen: Ints, weights: Floats, ways: Floats, reach: Floats, marginals: Floats
) -> float:
    """The backward pass: `reach` is `ways` for the later cards. Return the greatest change of a marginal."""
    held, out_of_play, change = _size(view, NEXT_HAND), _size(view, SKAT), 0.0
    reach[:] = 0
    reach[len(unseen), held, out_of_play] = 1
    for n in range(len(unseen) - 1, -1, -1):
        card, in_next, in_other, in_skat = unseen[n], 0.0, 0.0, 0.0
        for a in range(held + 1):
            for b in range(out_of_play + 1):
                to_next, to_other, to_skat = _ways_by_place(weights, card, ways, n, a, b)
                later = reach[n + 1, a, b]
                in_next += later * to_next
                in_other += later * to_other
                in_skat += later * to_skat
                reach[n, a, b] = (
                    weights[card, NEXT_HAND] * reach[n + 1, a + 1, b]
                    + weights[card, OTHER_HAND] * later
                    + weights[card, SKAT] * reach[n + 1, a, b + 1]
                )
        for place, part in enumerate((in_next, in_other, in_skat)):
            marginal = part / (in_next + in_other + in_skat)
            change = max(change, abs(marginal - marginals[card, place]))
            marginals[card, place] = marginal
    return change


@inner
def _correct(unseen: Ints, targets: Floats, marginals: Floats, weights: Floats) -> None:
    """Iterative proportional fitting. All cards move at once, so a whole step would overshoot."""
    for card in unseen:
        for place in range(NUM_PLACES):
            marginal = marginals[card, place]
            weights[card, place] *= math.sqrt(targets[card, place] / marginal) if marginal else 0.0


@kernel
def _deal(
    views: Structs, weights: Floats, stream: Streams, worlds: Structs, cards: Ints, ways: Floats
) -> None:
    view = views[0]
    unseen = cards[: _list_unseen(view, cards)]
    _sum_ways(view, unseen, weights, ways)
    held, out_of_play = _size(view, NEXT_HAND), _size(view, SKAT)
    for world in worlds:
        hand = pair = 0
        for n in range(len(unseen) - 1, -1, -1):
            a, b = held - count(hand), out_of_play - count(pair)
            to_next, to_other, to_skat = _ways_by_place(weights, unseen[n], ways, n, a, b)
            draw = random_below(stream, 0, _RESOLUTION) / _RESOLUTION * (to_next + to_skat + to_other)
            if draw < to_next:
                hand |= 1 << unseen[n]
            elif draw < to_next + to_skat:
                pair |= 1 << unseen[n]
        world.public = view.public
        lay_hands(view, unseen_cards(view) & ~pair, hand, world)
        lay_pair(view, pair | view.discards, world)
