"""The order of the seats, and playing a card to a trick."""

import numpy as np

from skat_env.engine.bits import contains, only_if, unsigned
from skat_env.engine.cards import same_group, winning_place
from skat_env.engine.jit import inlined, inner
from skat_env.engine.scoring import last_trick, points_in_trick
from skat_env.engine.state import NUM_PLAYS, NUM_SEATS, Public, Table

# By the number of plays. A look-up takes fewer instructions than dividing.
_CARDS_IN_TRICK = np.arange(NUM_PLAYS + 1, dtype=np.int8) % NUM_SEATS
_TRICK_STARTS = np.minimum(np.arange(NUM_PLAYS + 1, dtype=np.int8) - _CARDS_IN_TRICK, NUM_PLAYS - NUM_SEATS)


@inner
def next_seat(seat: int) -> int:
    return seat + 1 if seat + 1 < NUM_SEATS else 0


@inner
def seat_after(seat: int, steps: int) -> int:
    """The seat 0, 1 or 2 places on."""
    return seat + steps if seat + steps < NUM_SEATS else seat + steps - NUM_SEATS


@inner
def steps_between(seat: int, other: int) -> int:
    """How many places `other` sits after `seat`."""
    return other - seat if other >= seat else other - seat + NUM_SEATS


@inner
def cards_in_trick(public: Public) -> int:
    return unsigned(_CARDS_IN_TRICK[unsigned(public.num_plays)])


@inner
def trick_card(public: Public, place: int) -> int:
    """The first (0) or second (1) card of the unfinished trick. If it is not played yet, some other card."""
    return public.plays[unsigned(_TRICK_STARTS[unsigned(public.num_plays)]) + place]


@inner
def trick_has_ended(public: Public) -> bool:
    """Whether the last action completed a trick."""
    return public.num_plays > 0 and cards_in_trick(public) == 0


@inlined
def lay_card(table: Table, card: int) -> bool:
    """Play a card, and return whether it completes the trick."""
    public = table.public
    seat, index, place = unsigned(public.to_move), unsigned(public.num_plays), cards_in_trick(public)
    public.plays[index] = card  # First, since it may be the card that is led.
    led_group = same_group(trick_card(public, 0), unsigned(public.contract))
    public.voids[seat] |= only_if(not contains(led_group, card), led_group)
    table.hands[seat] ^= 1 << card
    public.played[seat] |= 1 << card
    public.num_plays = index + 1
    public.to_move = next_seat(seat)
    return place == NUM_SEATS - 1


@inlined
def take_trick(public: Public) -> int:
    """Give a complete trick and the lead to its winner, and return its points."""
    first, second, third = last_trick(public)
    place = winning_place(first, second, third, unsigned(public.contract))
    winner = unsigned(seat_after(public.leader, place))
    points = points_in_trick(first, second, third)
    public.trick_points[winner] += points
    public.leader = public.to_move = winner
    return points
