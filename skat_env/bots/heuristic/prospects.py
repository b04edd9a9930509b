"""What a game promises its declarer: the chance of winning it, and the tournament points to expect.

The chances are logistic curves over a hand's evaluation, fitted to this bot's own results.
"""

import math
from typing import NamedTuple

import numpy as np

from skat_env.bots.heuristic.declaring import evaluate_hand
from skat_env.bots.heuristic.null_hand import evaluate_null, riskiest_card
from skat_env.engine.cards import DECK, GRAND, NULL, NUM_TOURNAMENT_CONTRACTS
from skat_env.engine.game_value import BASE_VALUES, DEFENDER_BONUS, GAME_BONUS, count_matadors, null_value
from skat_env.engine.jit import inner
from skat_env.engine.state import OUVERT, PLAIN

BEFORE_PICKUP, IN_HAND, AFTER_DISCARDS = range(3)
"""The stages at which ten cards are judged."""
SUIT_GAME, GRAND_GAME, NULL_GAME, OPEN_NULL_GAME = range(4)


class Curve(NamedTuple):
    par: int
    """The evaluation with an even chance."""
    scale: int
    """How much more adds one to the log odds."""
    forehand: int
    """What leading the first trick adds to the evaluation."""


CURVES = np.array(
    [  # A suit, Grand, Null and Null Ouvert.
        [Curve(250, 130, 20), Curve(440, 130, 40), Curve(-200, 100, 0), Curve(-150, 100, 0)],
        [Curve(380, 110, 20), Curve(580, 110, 40), Curve(-200, 100, 0), Curve(-150, 100, 0)],
        [Curve(420, 100, 20), Curve(600, 100, 40), Curve(-200, 100, 0), Curve(-150, 100, 0)],
    ]
)
"""By the stage, and then the kind of game."""

COST_OF_NEEDING_SCHNEIDER = 450
"""Taken from the evaluation for each multiplier that a game lacks to reach the bid."""
RISK_PER_MISSING_MATADOR = 0.06
"""The chance that the skat holds a given top trump, and that the game is then overbid beyond rescue."""
IMPOSSIBLE = -1000.0


@inner
def best_game(hand: int, discards: int, stage: int, is_forehand: bool, bid: int) -> tuple[float, int]:
    """The most that ten cards can expect at this bid, and in which contract."""
    most, best = IMPOSSIBLE, GRAND
    for contract in range(NUM_TOURNAMENT_CONTRACTS):
        gain = expected_gain(hand, discards, contract, stage, is_forehand, bid)
        if gain > most:
            most, best = gain, contract
    return most, best


@inner
def expected_gain(hand: int, discards: int, contract: int, stage: int, is_forehand: bool, bid: int) -> float:
    """The declarer's tournament points, less those of a defender."""
    if contract == NULL:
        return best_null(hand, discards, stage, is_forehand, bid)[0]
    base, matadors = BASE_VALUES[contract], count_matadors(hand | discards, contract)
    extras, needed = 1 + (stage == IN_HAND), (bid + base - 1) // base
    lacking = max(0, needed - abs(matadors) - extras)
    evaluation = evaluate_hand(hand, discards, contract) - COST_OF_NEEDING_SCHNEIDER * lacking
    chance = _chance(evaluation, stage, GRAND_GAME if contract == GRAND else SUIT_GAME, is_forehand)
    if stage != AFTER_DISCARDS and matadors < 0 and needed - extras > 1:
        chance *= max(0.0, 1 - RISK_PER_MISSING_MATADOR * (needed - extras))
    return _gain(chance, base * max(needed, abs(matadors) + extras))


@inner
def best_null(hand: int, discards: int, stage: int, is_forehand: bool, bid: int) -> tuple[float, int]:
    """The most that a Null can expect at this bid, and whether it is then `PLAIN` or `OUVERT`."""
    evaluation = evaluate_null(hand, discards)
    if stage == BEFORE_PICKUP:  # The skat may well take the worst card off the hand.
        worst = 1 << riskiest_card(hand, DECK & ~hand)
        evaluation = (evaluation + evaluate_null(hand & ~worst, worst)) // 2
    most, best = IMPOSSIBLE, OUVERT
    for announcement, kind in ((PLAIN, NULL_GAME), (OUVERT, OPEN_NULL_GAME)):
        value = null_value(stage == IN_HAND, announcement)
        gain = _gain(_chance(evaluation, stage, kind, is_forehand), value)
        if value >= bid and gain > most:
            most, best = gain, announcement
    return most, best


@inner
def _chance(evaluation: int, stage: int, kind: int, is_forehand: bool) -> float:
    par, scale, forehand = CURVES[stage, kind, 0], CURVES[stage, kind, 1], CURVES[stage, kind, 2]
    return 1 / (1 + math.exp((par - evaluation - forehand * is_forehand) / scale))


@inner
def _gain(chance: float, value: int) -> float:
    return chance * (value + GAME_BONUS) - (1 - chance) * (2 * value + GAME_BONUS + DEFENDER_BONUS)
