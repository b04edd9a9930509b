"""The auction, and the choice between the skat and a Hand game.

The thresholds are in tournament points, and were tuned for the edge over a bot with other thresholds.
"""

from skat_env.bots.heuristic.game_choice import BEFORE_PICKUP, IN_HAND, best_game
from skat_env.engine.auction import auction_actions
from skat_env.engine.bits import contains
from skat_env.engine.game_value import BIDS, TOP_LEVEL, highest_bid
from skat_env.engine.jit import inner
from skat_env.engine.state import BID, HAND, HOLD, NOBODY, PASS, PICKUP, View

# What a hand must expect for a call. Passing is not free, since it mostly lets another seat score.
GAIN_TO_OPEN = -25
GAIN_TO_COMPETE = -5
GAIN_TO_PLAY_AFTER_TWO_PASSES = -30

GAIN_OF_SEEING_THE_SKAT = 11
"""What the chance of finding a better game is worth."""


@inner
def hand_worth(hand: int, bid: int) -> float:
    """What ten cards can expect if they win the auction at this bid."""
    with_skat = best_game(hand, 0, BEFORE_PICKUP, bid)[0]
    return max(with_skat, best_game(hand, 0, IN_HAND, bid)[0])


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
