"""A position for the critic: all cards, in canonical order. Seats are counted from the declarer."""

from typing import Annotated, TypeAlias

import numpy as np
from numpy.typing import NDArray

from skat_env.encoding.canonical import (
    MOST_TRUMPS,
    ONE,
    SUIT_LENGTH,
    Feature,
    PerGroup,
    as_byte,
    mark_places,
    open_trick,
    slot_of,
    slot_offset,
)
from skat_env.encoding.hand_features import longest_suit
from skat_env.engine.bits import contains, count, lowest, without_lowest
from skat_env.engine.cards import (
    GRAND,
    NUM_GROUPS,
    NUM_SUITS,
    beaten_by,
    following_cards,
    group_cards,
    higher_in_group,
    points_of,
)
from skat_env.engine.jit import inner
from skat_env.engine.scoring import (
    declarer_points,
    defender_points,
    points_needed,
)
from skat_env.engine.state import NO_TARGET, NUM_SEATS, PLAYING, Public, Table
from skat_env.engine.tricks import cards_in_trick, seat_after, steps_between, trick_card
from skat_env.engine.types import struct_dtype

_CARD_SLOTS = MOST_TRUMPS + NUM_SUITS * SUIT_LENGTH
_TOP_CARDS = 3

PerSeat: TypeAlias = Annotated[list[int], "u1", NUM_SEATS]
PerSeatAndGroup: TypeAlias = Annotated[list[int], "u1", NUM_SEATS * NUM_GROUPS]


class Position:
    hands: Annotated[list[int], "u1", NUM_SEATS * _CARD_SLOTS]
    top_cards: Annotated[list[int], "u1", NUM_SEATS * NUM_GROUPS * _TOP_CARDS]  # Who holds the best left.
    held: PerSeatAndGroup
    held_points: PerSeatAndGroup
    is_blank: PerSeatAndGroup
    # The round.
    declaring_step: PerSeat
    is_grand: Feature
    to_move: PerSeat
    tricks_left: Feature
    points_left: Feature
    declarer_points: Feature
    defender_points: Feature
    declarer_needs: Feature
    defenders_need: Feature
    declarer_has_won: Feature
    defenders_have_won: Feature
    discard_points: Feature
    # The trick.
    place_in_trick: PerSeat
    is_led: PerGroup
    trick_points: Feature
    is_winning: PerSeat
    can_overtake: PerSeat
    # The match.
    points_to_target: PerSeat
    lead_over_next: PerSeat
    has_won_match: PerSeat
    is_last_round: Feature
    # Who plays the seat, if the learner does not.
    is_snapshot: PerSeat
    is_bot: PerSeat


POSITION = struct_dtype(Position)
POSITION_SIZE = POSITION.itemsize

LEARNER, SNAPSHOT, BOT = range(3)


@inner
def write_position(table: Table, position: Position) -> None:
    """Fill a position that is all zeros, for a table with a declarer and any contract but Null."""
    public = table.public
    contract = public.contract if public.phase == PLAYING else longest_suit(table.hands[public.declarer])
    for group in range(NUM_GROUPS):
        _describe_group(table, contract, group, position)
    _describe_round(table, position)
    if cards_in_trick(public) > 0:
        _describe_trick(table, position)
    if public.target != NO_TARGET:
        _describe_match(public, position)


@inner
def write_players(players: NDArray[np.int8], first_seat: int, position: Position) -> None:
    for role in range(NUM_SEATS):
        player = players[seat_after(first_seat, role)]
        position.is_snapshot[role] = ONE * (player == SNAPSHOT)
        position.is_bot[role] = ONE * (player == BOT)


@inner
def _describe_group(table: Table, contract: int, group: int, position: Position) -> None:
    public, cards = table.public, group_cards(group, contract)
    if cards == 0:
        return
    in_hands = table.hands[0] | table.hands[1] | table.hands[2]
    slot = slot_of(group, contract, table.hands[public.declarer], in_hands)
    position.is_led[slot] = ONE * (cards_in_trick(public) > 0 and contains(cards, trick_card(public, 0)))
    for role in range(NUM_SEATS):
        held, index = table.hands[seat_after(public.declarer, role)] & cards, role * NUM_GROUPS + slot
        mark_places(position.hands, role * _CARD_SLOTS + slot_offset(slot), held, contract)
        position.held[index] = as_byte(count(held) / 3)
        position.held_points[index] = as_byte(points_of(held) / 15)
        position.is_blank[index] = ONE * (held == 0)
        while held:
            better = count(in_hands & higher_in_group(lowest(held), contract))
            if better < _TOP_CARDS:
                position.top_cards[index * _TOP_CARDS + better] = ONE
            held = without_lowest(held)


@inner
def _describe_round(table: Table, position: Position) -> None:
    public = table.public
    if public.phase == PLAYING:
        position.place_in_trick[cards_in_trick(public)] = ONE
    else:
        position.declaring_step[count(table.discards)] = ONE
    position.is_grand = ONE * (public.contract == GRAND)
    position.to_move[steps_between(public.declarer, public.to_move)] = ONE
    position.tricks_left = as_byte(count(table.hands[public.to_move]) / 5)
    position.points_left = as_byte(points_of(table.hands[0] | table.hands[1] | table.hands[2]) / 60)
    position.discard_points = as_byte(points_of(table.discards) / 15)
    declarer, defenders = declarer_points(public, table.discards), defender_points(public)
    position.declarer_points, position.defender_points = as_byte(declarer / 30), as_byte(defenders / 30)
    declarer_needs = points_needed(public, table.discards, True)
    defenders_need = points_needed(public, table.discards, False)
    position.declarer_needs = as_byte(min(1.5, declarer_needs / 15))
    position.defenders_need = as_byte(min(1.5, defenders_need / 15))
    position.declarer_has_won = ONE * (declarer_needs <= 0)
    position.defenders_have_won = ONE * (defenders_need <= 0)


@inner
def _describe_trick(table: Table, position: Position) -> None:
    public = table.public
    winning_card, winner, points = open_trick(public)
    position.trick_points = as_byte(points / 10)
    position.is_winning[steps_between(public.declarer, winner)] = ONE
    for place in range(cards_in_trick(public), NUM_SEATS):
        seat = seat_after(public.leader, place)
        playable = following_cards(table.hands[seat], trick_card(public, 0), public.contract)
        can_overtake = playable & beaten_by(winning_card, public.contract) != 0
        position.can_overtake[steps_between(public.declarer, seat)] = ONE * can_overtake


@inner
def _describe_match(public: Public, position: Position) -> None:
    position.is_last_round = ONE * (public.round_index + 1 == public.max_rounds)
    for role in range(NUM_SEATS):
        seat = seat_after(public.declarer, role)
        score = public.scores[seat]
        position.points_to_target[role] = as_byte((public.target - score) / 100)
        position.lead_over_next[role] = as_byte(2 + (score - public.scores[seat_after(seat, 1)]) / 80)
        position.has_won_match[role] = ONE * (public.first_to_target == seat)
