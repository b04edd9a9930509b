"""The order of the seats, and playing a card to a trick."""

import numpy as np

from skat_env.engine.bits import contains
from skat_env.engine.cards import same_group, winning_place
from skat_env.engine.jit import inlined, inner
from skat_env.engine.scoring import last_trick_points
from skat_env.engine.state import NUM_SEATS, Public, Table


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
    # Unsigned, because Python's remainder of a signed number takes three times the instructions.
    return int(np.uint8(public.num_plays) % np.uint8(NUM_SEATS))


@inner
def trick_card(public: Public, place: int) -> int:
    """The first (0) or second (1) card of the unfinished trick."""
    return public.plays[public.num_plays - cards_in_trick(public) + place]


@inner
def trick_has_ended(public: Public) -> bool:
    """Whether the last action completed a trick."""
    return public.num_plays > 0 and cards_in_trick(public) == 0


@inlined
def lay_card(table: Table, card: int) -> bool:
    """Play a card, and return whether it completes the trick."""
    public = table.public
    seat, place = public.to_move, cards_in_trick(public)
    if place > 0:
        led_group = same_group(trick_card(public, 0), public.contract)
        public.voids[seat] |= 0 if contains(led_group, card) else led_group
    table.hands[seat] ^= 1 << card
    public.played[seat] |= 1 << card
    public.plays[public.num_plays] = card
    public.num_plays += 1
    public.to_move = next_seat(seat)
    return place == NUM_SEATS - 1


@inlined
def take_trick(public: Public) -> int:
    """Give a complete trick and the lead to its winner, and return its points."""
    plays, end = public.plays, public.num_plays
    place = winning_place(plays[end - 3], plays[end - 2], plays[end - 1], public.contract)
    winner = seat_after(public.leader, place)
    points = last_trick_points(public)
    public.trick_points[winner] += points
    public.leader = public.to_move = winner
    return points
