"""Rough chances of what another seat holds, from its voids and the number of its cards."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from skat_env.encoding.canonical import MOST_TRUMPS
from skat_env.engine.bits import count, only_if, unsigned
from skat_env.engine.cards import beaten_by, same_group, trumps
from skat_env.engine.jit import inlined, inner
from skat_env.engine.state import HAND_SIZE, NUM_SEATS, SKAT_SIZE, View
from skat_env.engine.tricks import cards_in_trick, steps_between
from skat_env.engine.view import unseen_cards


class HiddenHand(NamedTuple):
    """What a viewer knows of another seat's hand, and of where else an unseen card may lie."""

    unseen: int
    size: int
    voids: int
    third_size: int  # Of the seat that is neither this one nor the viewer.
    third_voids: int
    maybe_discarded: int  # A defender takes it that the declarer has kept all trumps.
    is_still_to_play: bool


def _chances_to_hold() -> NDArray[np.float64]:
    room, elsewhere, cards = np.indices((HAND_SIZE + 1, HAND_SIZE + SKAT_SIZE + 1, MOST_TRUMPS + 1))
    miss = np.ones(room.shape)
    np.divide(elsewhere, room + elsewhere, out=miss, where=room * cards > 0)
    return np.asarray(1 - miss.cumprod(axis=2))


# [room in the hand, room elsewhere, cards]: the chance that any of so many cards is in the hand.
_CHANCE_TO_HOLD = _chances_to_hold()


@inner
def hidden_hand(view: View, seat: int) -> HiddenHand:
    public, seat, third = view.public, unsigned(seat), unsigned(NUM_SEATS - view.seat - seat)
    return HiddenHand(
        unseen_cards(view),
        HAND_SIZE - count(public.played[seat]),
        public.voids[seat],
        HAND_SIZE - count(public.played[third]),
        public.voids[third],
        only_if(view.seat != public.declarer, ~trumps(public.contract)),
        steps_between(public.leader, seat) >= cards_in_trick(public),
    )


@inlined
def chance_to_hold(hand: HiddenHand, cards: int) -> float:
    """The chance that the hand has any of some cards of one group."""
    room = only_if(hand.voids & cards == 0, hand.size)
    elsewhere = only_if(hand.third_voids & cards == 0, hand.third_size)
    elsewhere += only_if(hand.maybe_discarded & cards != 0, SKAT_SIZE)
    return float(_CHANCE_TO_HOLD[unsigned(room), unsigned(elsewhere), count(cards & hand.unseen)])


@inlined
def chance_to_overtake(hand: HiddenHand, led: int, winning_card: int, contract: int) -> float:
    """The chance that the hand is still to play and can beat the winning card."""
    if not hand.is_still_to_play:
        return 0.0
    led_group, winners = same_group(led, contract), beaten_by(winning_card, contract)
    by_following = chance_to_hold(hand, winners & led_group)
    by_ruffing = chance_to_hold(hand, winners & ~led_group & trumps(contract))
    return by_following + (1 - chance_to_hold(hand, led_group)) * by_ruffing
