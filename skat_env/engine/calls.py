"""The auction's actions in order, read back from the levels that a table keeps."""

from skat_env.engine.bits import lowest, without_lowest
from skat_env.engine.jit import brief_kernel, inner
from skat_env.engine.many import Ints
from skat_env.engine.state import BID, HOLD, JUMP, PASS, Public
from skat_env.engine.tricks import seat_after

SEAT, ACTION = range(2)
"""The columns of `moves`, which has a row for each action."""


@inner
def add_move(moves: Ints, length: int, seat: int, action: int) -> int:
    """Append to the first `length` rows, and return the new length."""
    moves[length, SEAT], moves[length, ACTION] = seat, action
    return length + 1


@inner
def write_auction(public: Public, moves: Ints) -> int:
    """Write the auction so far, and return its length. Each bid that no pass met was held."""
    forehand = listener = public.first_leader
    named, level, length = public.bids, 0, 0
    for place in (1, 2):
        speaker = seat_after(forehand, place)
        while named and public.passed_at[speaker] != level:
            length = _add_bid(moves, length, speaker, lowest(named) - level)
            level, named = lowest(named), without_lowest(named)
            if public.levels[listener] < level:
                break
            length = add_move(moves, length, listener, HOLD)
        if public.passed_at[speaker] == level:
            length = add_move(moves, length, speaker, PASS)
        elif public.passed_at[listener] == level:
            length, listener = add_move(moves, length, listener, PASS), speaker
        else:
            break
    if named:  # Both others have passed without a bid, and forehand is left alone.
        return _add_bid(moves, length, forehand, lowest(named) - level)
    if level == 0 and public.passed_at[forehand] == 0:
        return add_move(moves, length, forehand, PASS)
    return _add_jumps(moves, length, public.speaker, public.next_level - level)


@brief_kernel
def list_auction(public: Public, moves: Ints) -> int:
    return write_auction(public, moves)


@inner
def _add_jumps(moves: Ints, length: int, seat: int, rise: int) -> int:
    """A jump for each value that is left out by a bid `rise` levels above the last."""
    for _ in range(rise - 1):
        length = add_move(moves, length, seat, JUMP)
    return length


@inner
def _add_bid(moves: Ints, length: int, seat: int, rise: int) -> int:
    return add_move(moves, _add_jumps(moves, length, seat, rise), seat, BID)
