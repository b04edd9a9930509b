"""The choices of tournament Skat: calls, pickup, discards, contract and announcement, by expected points.

The chances of winning were fitted to this bot's own results, in which the seat made no difference. Those
before the pickup were then tuned with the auction's thresholds, for the edge over a bot with other ones.
"""

import math

from skat_env.bots.heuristic.declaring import best_discards, evaluate_hand
from skat_env.bots.heuristic.null import evaluate_null, null_highest, riskiest_card
from skat_env.bots.heuristic.reading import FAT_CARDS, masters, others_may_hold, read_trick
from skat_env.engine.auction import auction_actions
from skat_env.engine.bits import contains, count, highest
from skat_env.engine.cards import (
    DECK,
    GRAND,
    NULL,
    NUM_GROUPS,
    NUM_SUITS,
    NUM_TOURNAMENT_CONTRACTS,
    beaten_by,
    group_cards,
    trumps,
)
from skat_env.engine.game_value import (
    BASE_VALUES,
    BIDS,
    DEFENDER_BONUS,
    GAME_BONUS,
    TOP_LEVEL,
    count_matadors,
    highest_bid,
    null_value,
)
from skat_env.engine.jit import inner
from skat_env.engine.state import (
    BID,
    HAND,
    HOLD,
    NO_CARD,
    NOBODY,
    OUVERT,
    PASS,
    PICKUP,
    PLAIN,
    SCHNEIDER,
    View,
)
from skat_env.engine.tricks import cards_in_trick
from skat_env.engine.view import view_actions
from skat_env.search.picks import strongest, weakest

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

# The points that a hand must expect for a call. Passing is not free: it mostly lets another seat score.
GAIN_TO_OPEN = -25
GAIN_TO_COMPETE = -5
GAIN_TO_PLAY_AFTER_TWO_PASSES = -30

GAIN_OF_SEEING_THE_SKAT = 11
"""What the chance of finding a better game is worth."""


@inner
def choose_call(view: View) -> int:
    public = view.public
    if not contains(auction_actions(public), PASS):  # Somebody else has jumped for this seat.
        return BID
    if view.seat == public.listener:
        call, bid = HOLD, highest_bid(public)
    elif public.next_level <= TOP_LEVEL:
        call, bid = BID, BIDS[public.next_level]
    else:
        return PASS
    if public.listener == NOBODY:
        needed = GAIN_TO_PLAY_AFTER_TWO_PASSES
    else:
        needed = GAIN_TO_COMPETE if highest_bid(public) else GAIN_TO_OPEN
    return call if hand_worth(view.hand, bid) >= needed else PASS


@inner
def choose_pickup(view: View) -> int:
    bid = highest_bid(view.public)
    with_skat = best_game(view.hand, 0, BEFORE_PICKUP, bid)[0] + GAIN_OF_SEEING_THE_SKAT
    return HAND if best_game(view.hand, 0, IN_HAND, bid)[0] > with_skat else PICKUP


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
def choose_announcement(view: View) -> int:
    """Ouvert if no trick can be lost, and schneider if only one can, which cannot then hold 31 points."""
    public = view.public
    if public.contract == NULL:
        stage = IN_HAND if public.is_hand else AFTER_DISCARDS
        return best_null(view.hand, view.discards, stage, highest_bid(public))[1]
    at_risk, own_trumps = _losers(view.hand, public.contract), view.hand & trumps(public.contract)
    if view.seat != public.first_leader:  # The other trumps may ruff before they can be drawn.
        at_risk |= trumps(public.contract) & ~own_trumps
    if not public.is_hand or count(at_risk) > 1 or at_risk & (FAT_CARDS | own_trumps):
        return PLAIN
    return SCHNEIDER if at_risk else OUVERT


@inner
def _losers(hand: int, contract: int) -> int:
    """The cards that may not win when each group is led from the top, and one defender has all the rest."""
    losers = 0
    for group in range(NUM_GROUPS):
        own, out = hand & group_cards(group, contract), DECK & ~hand & group_cards(group, contract)
        top = masters(own, out, contract)
        if count(top) < count(out):
            losers |= own & ~top
    return losers


@inner
def play_for_every_trick(view: View) -> int:
    """After an announcement, neither side lets a trick go. `NO_CARD` leaves it to the usual rules."""
    contract = view.public.contract
    if cards_in_trick(view.public) > 0:
        winners = view_actions(view) & beaten_by(read_trick(view)[0], contract)
        if winners and cards_in_trick(view.public) == 2:
            return weakest(winners)
        return strongest(winners) if winners else NO_CARD
    if view.seat != view.public.declarer:
        return NO_CARD
    out = others_may_hold(view)
    top = masters(view.hand, out, contract)
    if out & trumps(contract) and top & trumps(contract):
        return strongest(top & trumps(contract))
    return strongest(top) if top else NO_CARD


@inner
def hand_worth(hand: int, bid: int) -> float:
    """What ten cards can expect if they win the auction at this bid."""
    with_skat = best_game(hand, 0, BEFORE_PICKUP, bid)[0]
    return max(with_skat, best_game(hand, 0, IN_HAND, bid)[0])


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
