"""The discards and the contract of tournament Skat: those that promise most at the bid."""

from skat_env.bots.heuristic.declaring import best_discards
from skat_env.bots.heuristic.null_hand import evaluate_null, null_highest, riskiest_card
from skat_env.bots.heuristic.prospects import AFTER_DISCARDS, IMPOSSIBLE, IN_HAND, best_game, expected_gain
from skat_env.engine.bits import highest
from skat_env.engine.cards import DECK, NULL, NUM_SUITS, NUM_TOURNAMENT_CONTRACTS, group_cards
from skat_env.engine.game_value import highest_bid
from skat_env.engine.jit import inner
from skat_env.engine.state import View


@inner
def choose_game_discard(view: View) -> int:
    """A card of the best pair to put away; or the best partner for the card that is already away."""
    bid = highest_bid(view.public)
    most, best = IMPOSSIBLE, view.hand
    for contract in range(NUM_TOURNAMENT_CONTRACTS):
        pair = discards_for(view.hand, view.discards, contract)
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
def discards_for(hand: int, discards: int, contract: int) -> int:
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
