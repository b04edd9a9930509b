"""What the built-in critic sees: all cards, in canonical order. Seats are counted from the declarer."""

from typing import Annotated, TypeAlias

import numpy as np
from numpy.typing import NDArray

from skat_env.encoding.canonical import (
    MOST_NEEDED,
    NUM_CARD_FLAGS,
    ONE,
    Feature,
    PerGroup,
    as_byte,
    canonical_flags,
    group_slot,
    open_trick,
    scaled,
    slot_flags,
    suit_slots,
    write_flags,
)
from skat_env.encoding.hand_features import longest_suit
from skat_env.engine.bits import count, only_if, unsigned, without_lowest
from skat_env.engine.cards import GRAND, NUM_GROUPS, beaten_by, following_cards, group_cards, points_of
from skat_env.engine.jit import each_row, inlined, inner, kernel
from skat_env.engine.scoring import declarer_points, defender_points, points_needed
from skat_env.engine.state import NO_TARGET, NOBODY, NUM_SEATS, PLAYING, Public, Table, TableArray
from skat_env.engine.tricks import cards_in_trick, seat_after, steps_between, trick_card
from skat_env.engine.types import Structs, struct_dtype

_TOP_CARDS = 3

PerSeat: TypeAlias = Annotated[list[int], "u1", NUM_SEATS]
PerSeatAndGroup: TypeAlias = Annotated[list[int], "u1", NUM_SEATS * NUM_GROUPS]


class Position:
    hands: Annotated[list[int], "u1", NUM_SEATS * NUM_CARD_FLAGS]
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

LEARNER, SNAPSHOT, BOT = range(3)


@inner
def write_position(table: Table, position: Position) -> None:
    """Fill a position that is all zeros, for a table with a declarer and any contract but Null."""
    public = table.public
    contract = public.contract if public.phase == PLAYING else longest_suit(table.hands[public.declarer])
    _describe_cards(table, contract, position)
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
def _describe_cards(table: Table, contract: int, position: Position) -> None:
    public, in_hands = table.public, table.hands[0] | table.hands[1] | table.hands[2]
    slots = suit_slots(contract, table.hands[public.declarer], in_hands)
    _describe_hand(table.hands[public.declarer], 0, contract, slots, position)
    first = _describe_hand(table.hands[seat_after(public.declarer, 1)], 1, contract, slots, position)
    second = _describe_hand(table.hands[seat_after(public.declarer, 2)], 2, contract, slots, position)
    led = only_if(cards_in_trick(public) > 0, 1 << trick_card(public, 0))
    for group in range(NUM_GROUPS):
        position.is_led[group_slot(slots, group)] = ONE * (led & group_cards(group, contract) != 0)
    left = canonical_flags(in_hands, slots)
    for slot in range(NUM_GROUPS):
        _mark_top_cards(left & slot_flags(slot), first, second, slot, position)


@inlined
def _describe_hand(hand: int, role: int, contract: int, slots: int, position: Position) -> int:
    """Return the hand's canonical flags."""
    flags = canonical_flags(hand, slots)
    write_flags(position.hands, role * NUM_CARD_FLAGS, NUM_CARD_FLAGS, flags)
    for group in range(NUM_GROUPS):
        cards, index = group_cards(group, contract), unsigned(role * NUM_GROUPS + group_slot(slots, group))
        position.held[index] = scaled(count(hand & cards), 3)
        position.held_points[index] = scaled(points_of(hand & cards), 15)
        position.is_blank[index] = ONE * (hand & cards == 0)
    return flags


@inner
def _mark_top_cards(left: int, first: int, second: int, slot: int, position: Position) -> None:
    """The sets are canonical flags: what is left of one group, and the two defenders' hands."""
    for rank in range(_TOP_CARDS):
        best = left & -left
        role = (best & first != 0) + 2 * (best & second != 0)
        position.top_cards[(role * NUM_GROUPS + slot) * _TOP_CARDS + rank] = ONE * (best != 0)
        left = without_lowest(left)


@inner
def _describe_round(table: Table, position: Position) -> None:
    public = table.public
    if public.phase == PLAYING:
        position.place_in_trick[cards_in_trick(public)] = ONE
    else:
        position.declaring_step[count(table.discards)] = ONE
    position.is_grand = ONE * (public.contract == GRAND)
    position.to_move[steps_between(public.declarer, public.to_move)] = ONE
    position.tricks_left = scaled(count(table.hands[public.to_move]), 5)
    position.points_left = scaled(points_of(table.hands[0] | table.hands[1] | table.hands[2]), 60)
    position.discard_points = scaled(points_of(table.discards), 15)
    declarer, defenders = declarer_points(public, table.discards), defender_points(public)
    position.declarer_points, position.defender_points = scaled(declarer, 30), scaled(defenders, 30)
    declarer_needs = points_needed(public, table.discards, True)
    defenders_need = points_needed(public, table.discards, False)
    position.declarer_needs = min(MOST_NEEDED, scaled(declarer_needs, 15))
    position.defenders_need = min(MOST_NEEDED, scaled(defenders_need, 15))
    position.declarer_has_won = ONE * (declarer_needs <= 0)
    position.defenders_have_won = ONE * (defenders_need <= 0)


@inner
def _describe_trick(table: Table, position: Position) -> None:
    public = table.public
    winning_card, winner, points = open_trick(public)
    position.trick_points = scaled(points, 10)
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


@kernel
def write_positions(
    tables: TableArray, players: NDArray[np.int8], positions: Annotated[Structs, POSITION]
) -> None:
    for row in each_row(len(tables)):
        write_position(tables[row], positions[row])
        write_players(players[row], tables[row].public.declarer, positions[row])


def first_seats(tables: Structs) -> NDArray[np.int8]:
    """The seat from which each table's position counts the others: in an auction, forehand."""
    public = tables["public"]
    return np.where(public["declarer"] == NOBODY, public["first_leader"], public["declarer"])
