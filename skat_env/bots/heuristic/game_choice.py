"""The discards and the contract of tournament Skat: those with the most expected points at the bid.

The chances of winning were fitted to this bot's own results, in which the seat made no difference. Those
before the pickup were then tuned together with the thresholds of the auction.
"""

import math

from skat_env.bots.heuristic.declaring import best_discards, evaluate_hand
from skat_env.bots.heuristic.null import evaluate_null, null_highest, riskiest_card
from skat_env.engine.bits import highest
from skat_env.engine.cards import DECK, GRAND, NULL, NUM_SUITS, NUM_TOURNAMENT_CONTRACTS, group_cards
from skat_env.engine.game_value import (
    BASE_VALUES,
    DEFENDER_BONUS,
    GAME_BONUS,
    count_matadors,
    highest_bid,
    null_value,
)
from skat_env.engine.jit import inner
from skat_env.engine.state import OUVERT, PLAIN, View

BEFORE_PICKUP, IN_HAND, AFTER_DISCARDS = range(3)
"""The stages at which ten cards are judged."""

# By the stage, and then for a suit and Grand: logistic curves over the evaluation.
EVEN_CHANCE_AT = ((215, 455), (480, 540), (540, 555))
LOG_ODDS_SCALE = ((150, 85), (95, 70), (80, 60))
"""How much more evaluation adds one to the log odds."""
NULL_RISK_SCALE = ((200, 170), (100, 75), (105, 80))
"""By the stage, closed and open. The suits' risks are independent, so the chance falls exponentially."""

COST_OF_NEEDING_SCHNEIDER = 450
"""Taken from the evaluation for each multiplier that a game lacks to reach the bid."""
RISK_PER_MISSING_MATADOR = 0.1
"""For a bid that counts on "without": about the chance that the skat holds a given one of those trumps."""
IMPOSSIBLE = -1000.0


@inner
def choose_game_discard(view: View) -> int:
    """A card of the best pair to put away; or the best partner for the card that is already away."""
    bid = highest_bid(view.public)
    most, best = IMPOSSIBLE, view.hand
    for contract in range(NUM_TOURNAMENT_CONTRACTS):
        pair = _discards_for(view.hand, view.discards, contract)
        gain = expected_gain(view.hand & ~pair, pair, contract, AFTER_DISCARDS, bid)
        if gain > most:
            most, best = gain, pair
    return highest(best & view.hand)


@inner
def choose_game(view: View) -> int:
    public = view.public
    stage = IN_HAND if public.is_hand else AFTER_DISCARDS
    return best_game(view.hand, view.discards, stage, highest_bid(public))[1]


@inner
def _discards_for(hand: int, discards: int, contract: int) -> int:
    """The best pair to put away for a contract, with the card that may be away already."""
    if contract != NULL:
        return best_discards(hand, discards, contract)[1]
    best_value = best = 0
    for suit in range(NUM_SUITS):  # Only a suit's top card is worth putting away.
        if hand & group_cards(suit, NULL):
            pair = discards | 1 << null_highest(hand & group_cards(suit, NULL))
            if not discards:
                pair |= 1 << riskiest_card(hand & ~pair, DECK & ~hand)
            value = evaluate_null(hand & ~pair, pair)
            if not best or value > best_value:
                best_value, best = value, pair
    return best


@inner
def best_game(hand: int, discards: int, stage: int, bid: int) -> tuple[float, int]:
    """The most that ten cards can expect at this bid, and in which contract."""
    most, best = IMPOSSIBLE, GRAND
    for contract in range(NUM_TOURNAMENT_CONTRACTS):
        gain = expected_gain(hand, discards, contract, stage, bid)
        if gain > most:
            most, best = gain, contract
    return most, best


@inner
def expected_gain(hand: int, discards: int, contract: int, stage: int, bid: int) -> float:
    """The declarer's tournament points, less those of a defender."""
    if contract == NULL:
        return best_null(hand, discards, stage, bid)[0]
    base, matadors = BASE_VALUES[contract], count_matadors(hand | discards, contract)
    extras, needed = 1 + (stage == IN_HAND), (bid + base - 1) // base
    lacking = max(0, needed - abs(matadors) - extras)
    evaluation = evaluate_hand(hand, discards, contract) - COST_OF_NEEDING_SCHNEIDER * lacking
    kind = int(contract == GRAND)
    chance = 1 / (1 + math.exp((EVEN_CHANCE_AT[stage][kind] - evaluation) / LOG_ODDS_SCALE[stage][kind]))
    if stage != AFTER_DISCARDS and matadors < 0 and needed - extras > 1:
        chance *= max(0.0, 1 - RISK_PER_MISSING_MATADOR * (needed - extras))
    return _gain(chance, base * max(needed, abs(matadors) + extras))


@inner
def best_null(hand: int, discards: int, stage: int, bid: int) -> tuple[float, int]:
    """The most that a Null can expect at this bid, and whether it is then `PLAIN` or `OUVERT`."""
    evaluation = evaluate_null(hand, discards)
    if stage == BEFORE_PICKUP:  # The skat may well take the worst card off the hand.
        worst = 1 << riskiest_card(hand, DECK & ~hand)
        evaluation = (evaluation + evaluate_null(hand & ~worst, worst)) // 2
    most, best = IMPOSSIBLE, OUVERT
    for kind, announcement in enumerate((PLAIN, OUVERT)):
        value = null_value(stage == IN_HAND, announcement)
        gain = _gain(math.exp(evaluation / NULL_RISK_SCALE[stage][kind]), value)
        if value >= bid and gain > most:
            most, best = gain, announcement
    return most, best


@inner
def _gain(chance: float, value: int) -> float:
    return chance * (value + GAME_BONUS) - (1 - chance) * (2 * value + GAME_BONUS + DEFENDER_BONUS)
