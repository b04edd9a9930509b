"""The discards and the contract of tournament Skat: those that promise most at the bid."""

from skat_env.bots.heuristic.declaring import best_discards
from skat_env.bots.heuristic.null_hand import evaluate_null
from skat_env.bots.heuristic.prospects import AFTER_DISCARDS, IMPOSSIBLE, IN_HAND, best_game, expected_gain
from skat_env.engine.bits import highest, lowest, without_lowest
from skat_env.engine.cards import NULL, NUM_TOURNAMENT_CONTRACTS
from skat_env.engine.game_value import highest_bid
from skat_env.engine.jit import inner
from skat_env.engine.state import View


@inner
def choose_game_discard(view: View) -> int:
    """A card of the best pair to put away; or the best partner for the card that is already away."""
    is_forehand, bid = view.seat == view.public.first_leader, highest_bid(view.public)
    most, best = IMPOSSIBLE, view.hand
    for contract in range(NUM_TOURNAMENT_CONTRACTS):
        pair = discards_for(view.hand, view.discards, contract)
        gain = expected_gain(view.hand & ~pair, pair, contract, AFTER_DISCARDS, is_forehand, bid)
        if gain > most:
            most, best = gain, pair
    return highest(best & view.hand)


@inner
def choose_game(view: View) -> int:
    public = view.public
    stage = IN_HAND if public.is_hand else AFTER_DISCARDS
    return best_game(view.hand, view.discards, stage, view.seat == public.first_leader, highest_bid(public))[
        1
    ]


@inner
def discards_for(hand: int, discards: int, contract: int) -> int:
    """The best pair to put away for a contract, with the card that may be away already."""
    if contract != NULL:
        return best_discards(hand, discards, contract)[1]
    best_value = best = 0
    firsts = discards or hand
    while firsts:
        first, firsts = 1 << lowest(firsts), without_lowest(firsts)
        seconds = hand if discards else firsts
        while seconds:
            pair, seconds = first | 1 << lowest(seconds), without_lowest(seconds)
            value = evaluate_null(hand & ~pair, pair)
            if not best or value > best_value:
                best_value, best = value, pair
    return best
