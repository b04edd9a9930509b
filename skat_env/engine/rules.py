"""A round from the deal to the last trick: what is legal, and what each action does."""

import numpy as np

from skat_env.engine.bits import contains, count
from skat_env.engine.cards import following_cards, points_of, same_group, winning_place
from skat_env.engine.jit import inlined, inner
from skat_env.engine.scoring import add_to_score, last_trick_points
from skat_env.engine.state import (
    CONTRACT_ACTIONS,
    DECLARING,
    DISCARDING,
    FIRST_CONTRACT_ACTION,
    NO_CARD,
    NO_CONTRACT,
    NOBODY,
    NUM_ACTIONS,
    NUM_PLAYS,
    NUM_SEATS,
    PLAYING,
    ROUND_OVER,
    SKAT_SIZE,
    Public,
    Table,
)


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
def start_match(public: Public, target: int, max_rounds: int) -> None:
    public.target = target
    public.max_rounds = max_rounds
    public.round_index = 0
    public.first_to_target = NOBODY
    for seat in range(NUM_SEATS):
        public.scores[seat] = 0


@inner
def start_round(table: Table, declarer: int, leader: int) -> None:
    """Begin a round with the hands and the skat that lie on the table."""
    table.hands[declarer] |= table.skat
    table.discards = 0
    table.first_discard = NO_CARD
    public = table.public
    public.phase = DISCARDING
    public.contract = NO_CONTRACT
    public.declarer = public.to_move = declarer
    public.first_leader = public.leader = leader
    public.num_plays = 0
    for index in range(NUM_PLAYS):
        public.plays[index] = 0
    for seat in range(NUM_SEATS):
        public.played[seat] = public.voids[seat] = public.trick_points[seat] = 0


@inner
def start_next_round(table: Table) -> None:
    """Pass the deal on, with the hands and the skat that lie on the table."""
    table.public.round_index += 1
    declarer = next_seat(table.public.declarer)
    start_round(table, declarer, declarer)


@inlined
def actions_for(public: Public, hand: int) -> int:
    """The set of legal actions of the seat to move, which holds `hand`."""
    if public.phase == DECLARING:
        return CONTRACT_ACTIONS
    if cards_in_trick(public) == 0:
        return hand
    return following_cards(hand, trick_card(public, 0), public.contract)


@inlined
def legal_actions(table: Table) -> int:
    if table.public.phase == ROUND_OVER:
        return 0
    return actions_for(table.public, table.hands[table.public.to_move])


@inner
def is_legal(table: Table, action: int) -> bool:
    return 0 <= action < NUM_ACTIONS and contains(legal_actions(table), action)


@inlined
def apply_action(table: Table, action: int) -> None:
    """Take a legal action for the seat to move."""
    public = table.public
    if public.phase == PLAYING:
        _play(table, action)
    elif public.phase == DISCARDING:
        _discard(table, action)
    else:
        public.contract = action - FIRST_CONTRACT_ACTION
        public.phase = PLAYING
        public.to_move = public.leader


@inner
def _discard(table: Table, card: int) -> None:
    table.hands[table.public.declarer] ^= 1 << card
    table.discards |= 1 << card
    if count(table.discards) == SKAT_SIZE:
        table.public.phase = DECLARING
    else:
        table.first_discard = card


@inlined
def _play(table: Table, card: int) -> None:
    public = table.public
    seat, place = public.to_move, cards_in_trick(public)
    if place > 0:
        led_group = same_group(trick_card(public, 0), public.contract)
        public.voids[seat] |= 0 if contains(led_group, card) else led_group
    table.hands[seat] ^= 1 << card
    public.played[seat] |= 1 << card
    public.plays[public.num_plays] = card
    public.num_plays += 1

    if place < NUM_SEATS - 1:
        public.to_move = next_seat(seat)
        return
    _take_trick(public)
    if public.num_plays == NUM_PLAYS:
        # The discards count only now, or the public scores would give them away.
        add_to_score(public, public.declarer, points_of(table.discards))
        public.phase = ROUND_OVER
        public.to_move = NOBODY


@inlined
def _take_trick(public: Public) -> None:
    plays, end = public.plays, public.num_plays
    place = winning_place(plays[end - 3], plays[end - 2], plays[end - 1], public.contract)
    winner = seat_after(public.leader, place)
    points = last_trick_points(public)
    public.trick_points[winner] += points
    add_to_score(public, winner, points)
    public.leader = public.to_move = winner
