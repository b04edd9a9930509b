"""A tournament position for the critic: what each hand promises in the auction, then the game declared."""

from typing import Annotated

import numpy as np
from numpy.typing import NDArray

from skat_env.encoding.canonical import ONE, Feature, as_byte, open_trick
from skat_env.encoding.critic import PerSeat, Position, write_players, write_position
from skat_env.encoding.hand_features import (
    NullRisk,
    Worth,
    longest_suit,
    null_risk,
    write_null_risk,
    write_worth,
)
from skat_env.engine.bits import count
from skat_env.engine.cards import ACES, DECK, GRAND, JACKS, NULL, TENS, lower_in_group, same_group, trumps
from skat_env.engine.game_value import BASE_VALUES, BIDS, TOP_LEVEL, count_matadors, highest_bid
from skat_env.engine.jit import each_row, inner, kernel
from skat_env.engine.state import (
    ANNOUNCING,
    BIDDING,
    NO_CONTRACT,
    NO_TARGET,
    NOBODY,
    NUM_SEATS,
    PICKING_UP,
    PLAIN,
    PLAYING,
    STILL_BIDDING,
    Table,
    TableArray,
)
from skat_env.engine.tricks import cards_in_trick, seat_after, steps_between
from skat_env.engine.types import Structs, struct_dtype

PerSeatAndSkat = Annotated[list[int], "u1", 2 * NUM_SEATS]
"""For each seat's ten cards, and then for each seat's with the skat."""


class TournamentPosition:
    trump_game: Position
    # The hands, until the pickup.
    trumps: PerSeatAndSkat
    jacks: PerSeatAndSkat
    has_top_jack: PerSeatAndSkat
    side_aces: PerSeatAndSkat
    side_tens: PerSeatAndSkat
    covers_bid: PerSeatAndSkat
    null_risk: PerSeatAndSkat
    # The auction.
    is_bidding: Feature
    bid: Feature
    bidder: PerSeat
    has_bid: PerSeat
    holds_bid: PerSeat
    has_passed: PerSeat
    # The declaration.
    forehand: PerSeat
    is_picking_up: Feature
    is_announcing: Feature
    is_hand: Feature
    announcement: PerSeat
    worth: Worth
    grand_worth: Worth  # While the contract is open.
    # Null.
    is_null: Feature
    null_to_move: PerSeat
    null_tricks_left: Feature
    declarers_risk: NullRisk
    risk_from: Annotated[list[int], "u1", 2]  # Each defender's cards alone.
    declarer_is_winning: Feature
    declarer_must_win: Feature


TOURNAMENT_POSITION = struct_dtype(TournamentPosition)


@kernel
def write_positions(
    tables: TableArray,
    players: NDArray[np.int8],
    positions: Annotated[Structs, TOURNAMENT_POSITION],
) -> None:
    """`tables` is a copy, and is changed."""
    for row in each_row(len(tables)):
        table, position, public = tables[row], positions[row], tables[row].public
        first = public.first_leader if public.declarer == NOBODY else public.declarer
        write_players(players[row], first, position.trump_game)
        if public.phase in (BIDDING, PICKING_UP):
            _describe_auction(table, first, position)
        if public.declarer != NOBODY:
            _describe_game(table, position)


@inner
def _describe_auction(table: Table, first: int, position: TournamentPosition) -> None:
    public, bid = table.public, highest_bid(table.public)
    if public.phase == BIDDING:
        position.is_bidding = position.bidder[steps_between(first, public.to_move)] = ONE
        bid = BIDS[min(public.next_level, TOP_LEVEL)] if public.to_move == public.speaker else bid
    position.bid = as_byte((bid - BIDS[1]) / 15)
    for role in range(NUM_SEATS):
        seat = seat_after(first, role)
        position.has_bid[role] = ONE * (public.levels[seat] > 0)
        position.holds_bid[role] = ONE * (0 < BIDS[public.levels[seat]] == highest_bid(public))
        position.has_passed[role] = ONE * (public.passed_at[seat] != STILL_BIDDING)
        if public.passed_at[seat] == STILL_BIDDING:
            _describe_hand(table.hands[seat], bid, role, position)
            _describe_hand(table.hands[seat] | table.skat, bid, NUM_SEATS + role, position)


@inner
def _describe_hand(hand: int, bid: int, index: int, position: TournamentPosition) -> None:
    suit = longest_suit(hand)
    side, matadors = hand & ~trumps(suit), count_matadors(hand, suit)
    position.trumps[index] = as_byte((count(hand & trumps(suit)) - 3) / 2)
    position.jacks[index] = as_byte(count(hand & JACKS) / 2)
    position.has_top_jack[index] = ONE * (matadors > 0)
    position.side_aces[index] = as_byte(count(side & ACES) / 1.5)
    position.side_tens[index] = as_byte(count(side & TENS) / 2)
    position.covers_bid[index] = ONE * (BASE_VALUES[suit] * (abs(matadors) + 1) >= bid)
    position.null_risk[index] = as_byte(1.5 - null_risk(hand, DECK & ~hand) / 4)


@inner
def _describe_game(table: Table, position: TournamentPosition) -> None:
    """This changes the table to look like one of the default game."""
    public, declarer = table.public, table.public.declarer
    position.forehand[steps_between(declarer, public.first_leader)] = ONE
    position.is_picking_up = ONE * (public.phase == PICKING_UP)
    position.is_announcing = ONE * (public.phase == ANNOUNCING)
    position.is_hand = ONE * public.is_hand
    if public.announcement != PLAIN:
        position.announcement[public.announcement - 1] = ONE
    public.target = NO_TARGET
    if public.phase == PICKING_UP:
        table.hands[declarer] |= table.skat
    if public.phase == ANNOUNCING:
        public.phase, public.to_move = PLAYING, public.leader

    hand, contract, bid = table.hands[declarer], int(public.contract), highest_bid(public)
    twelve = hand | public.played[declarer] | table.discards
    if contract in (NO_CONTRACT, NULL):
        write_null_risk(
            hand, (table.hands[0] | table.hands[1] | table.hands[2]) & ~hand, position.declarers_risk
        )
    if contract == NO_CONTRACT:
        contract = longest_suit(hand)
        write_worth(public, twelve, GRAND, bid, position.grand_worth)
    write_worth(public, twelve, contract, bid, position.worth)
    if contract == NULL:
        _describe_null(table, position)
    else:
        write_position(table, position.trump_game)


@inner
def _describe_null(table: Table, position: TournamentPosition) -> None:
    public, hand = table.public, table.hands[table.public.declarer]
    position.is_null = position.null_to_move[steps_between(public.declarer, public.to_move)] = ONE
    position.null_tricks_left = as_byte(count(hand) / 5)
    for defender in range(2):
        theirs = table.hands[seat_after(public.declarer, defender + 1)]
        position.risk_from[defender] = as_byte(null_risk(hand, theirs) / 3)
    if cards_in_trick(public) > 0:
        winning_card, winner, _ = open_trick(public)
        position.declarer_is_winning = ONE * (winner == public.declarer)
        if steps_between(public.leader, public.declarer) >= cards_in_trick(public):
            following = hand & same_group(winning_card, NULL)
            position.declarer_must_win = ONE * (
                following != 0 and following & lower_in_group(winning_card, NULL) == 0
            )
