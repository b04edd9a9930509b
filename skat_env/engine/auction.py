"""The auction: two duels, in each of which a speaker bids and a listener holds, until one of them passes."""

from skat_env.engine.game_value import TOP_LEVEL, auction_level
from skat_env.engine.jit import inner
from skat_env.engine.state import (
    BID,
    BIDDING,
    HOLD,
    JUMP,
    NOBODY,
    NUM_SEATS,
    PASS,
    PICKING_UP,
    ROUND_OVER,
    STILL_BIDDING,
    Public,
)
from skat_env.engine.tricks import next_seat, seat_after


@inner
def start_auction(public: Public) -> None:
    """Middlehand speaks to forehand."""
    public.phase, public.declarer, public.bids = BIDDING, NOBODY, 0
    for seat in range(NUM_SEATS):
        public.levels[seat], public.passed_at[seat] = 0, STILL_BIDDING
    _start_duel(public, next_seat(public.first_leader), public.first_leader)


@inner
def has_jumped(public: Public) -> bool:
    """Whether the speaker has left a value out, and so owes a bid."""
    return public.phase == BIDDING and public.next_level > auction_level(public) + 1


@inner
def auction_actions(public: Public) -> int:
    if public.to_move == public.listener:
        return 1 << PASS | 1 << HOLD
    may_bid, may_jump = public.next_level <= TOP_LEVEL, public.next_level < TOP_LEVEL
    return (not has_jumped(public)) << PASS | may_bid << BID | may_jump << JUMP


@inner
def apply_call(public: Public, action: int) -> None:
    seat = public.to_move
    if action == JUMP:
        public.next_level += 1
    elif action == HOLD:
        public.levels[seat] = auction_level(public)
        public.to_move = public.speaker
    elif action == BID:
        public.levels[seat] = public.next_level
        public.bids |= 1 << public.next_level
        public.next_level += 1
        public.to_move = public.listener
        if public.listener == NOBODY:
            _end_auction(public, seat)
    else:
        public.passed_at[seat] = auction_level(public)
        _after_duel(public, public.speaker if seat == public.listener else public.listener)


@inner
def _after_duel(public: Public, survivor: int) -> None:
    rearhand = seat_after(public.first_leader, 2)
    if survivor == NOBODY:
        public.phase, public.to_move = ROUND_OVER, NOBODY
    elif public.speaker != rearhand:
        _start_duel(public, rearhand, survivor)
    elif auction_level(public) == 0:
        _start_duel(public, survivor, NOBODY)
    else:
        _end_auction(public, survivor)


@inner
def _start_duel(public: Public, speaker: int, listener: int) -> None:
    public.speaker = public.to_move = speaker
    public.listener, public.next_level = listener, auction_level(public) + 1


@inner
def _end_auction(public: Public, winner: int) -> None:
    public.phase = PICKING_UP
    public.declarer = public.to_move = winner
