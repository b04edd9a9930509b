"""The order encoding: what the order of play tells of the other two hands. It extends the options encoding.

Each card that a seat played was also a choice not to play others, which it is then less likely to hold.
Any change here needs a new `ORDER_VERSION`.
"""

from typing import Annotated

from skat_env.encoding.canonical import (
    ONE,
    Feature,
    OneOfThree,
    as_byte,
    other_seat,
    row_fits,
    row_starts,
    slot_of,
)
from skat_env.engine.bits import contains, count, lowest, without_lowest
from skat_env.engine.cards import (
    ACES,
    GROUP_OF,
    KINGS,
    NUM_GROUPS,
    TENS,
    TRUMP_GROUP,
    beaten_by,
    beats,
    group_cards,
    lower_in_group,
    same_group,
    trumps,
)
from skat_env.engine.jit import each_row, inner, kernel
from skat_env.engine.many import Ints
from skat_env.engine.state import NUM_SEATS, PLAYING, View, ViewArray
from skat_env.engine.tricks import next_seat, steps_between
from skat_env.engine.types import Structs, struct_dtype
from skat_env.engine.view import unseen_cards, view_actions

ORDER_VERSION = 1

# The clues that one seat has given about one group.
_NUM_CLUES = 6
_LED, _LED_LOW, _THROWN_OFF, _DID_NOT_TAKE, _DID_NOT_SAVE, _DID_NOT_SMEAR = range(_NUM_CLUES)
_GROUP_CLUES = 2 * _NUM_CLUES


class FrameOrder:
    clues: Annotated[list[int], "u1", NUM_GROUPS * _GROUP_CLUES]  # By group in canonical order, then by seat.
    first_leader: OneOfThree  # Places after the declarer.
    leads_again: Feature  # Whether this trick's leader led the last one too.


class OptionOrder:
    clues: Annotated[list[int], "u1", _GROUP_CLUES]  # Those of the card's group.


FRAME_ORDER, OPTION_ORDER = struct_dtype(FrameOrder), struct_dtype(OptionOrder)


@kernel
def write_order(
    views: ViewArray,
    ends: Ints,
    frames: Annotated[Structs, FRAME_ORDER],
    options: Annotated[Structs, OPTION_ORDER],
) -> None:
    for row in each_row(len(views)):
        view, (frame, option) = views[row], row_starts(ends, row)
        if view.public.phase != PLAYING or not row_fits(ends, row, frames, options):
            continue
        slots = _slots(view)
        _read_tricks(view, slots, frames[frame])
        cards = view_actions(view)
        while cards:
            start = _first_clue(slots, GROUP_OF[view.public.contract, lowest(cards)])
            for clue in range(_GROUP_CLUES):
                options[option].clues[clue] = frames[frame].clues[start + clue]
            cards, option = without_lowest(cards), option + 1


@inner
def _slots(view: View) -> int:
    """Each group's place in the canonical order, in a byte of its own."""
    slots = 0
    for group in range(NUM_GROUPS):
        slots |= slot_of(group, view.public.contract, view.hand, unseen_cards(view)) << 8 * group
    return slots


@inner
def _first_clue(slots: int, group: int) -> int:
    return _GROUP_CLUES * (slots >> 8 * group & 0xFF)


@inner
def _read_tricks(view: View, slots: int, frame: FrameOrder) -> None:
    public = view.public
    frame.first_leader[steps_between(public.declarer, public.first_leader)] = ONE
    leader = int(public.first_leader)
    for start in range(0, public.num_plays, NUM_SEATS):
        seat = winner = leader
        led = winning_card = int(public.plays[start])
        for index in range(start, min(start + NUM_SEATS, public.num_plays)):
            card = int(public.plays[index])
            if seat != view.seat and index == start:
                _read_lead(view, slots, seat, card, frame)
            elif seat != view.seat:
                is_partners = public.declarer != seat and public.declarer != winner
                _read_answer(view, slots, seat, card, led, winning_card, is_partners, frame)
            if beats(card, winning_card, public.contract):
                winning_card, winner = card, seat
            seat = next_seat(seat)
        if start + NUM_SEATS <= public.num_plays:
            frame.leads_again = ONE * (winner == leader)
        leader = winner


@inner
def _read_lead(view: View, slots: int, seat: int, card: int, frame: FrameOrder) -> None:
    contract, own = view.public.contract, _NUM_CLUES * (seat != other_seat(view, 0))
    for group in range(NUM_GROUPS):  # Earlier leads fade.
        frame.clues[_GROUP_CLUES * group + own + _LED] >>= 1
    first = _first_clue(slots, GROUP_OF[contract, card]) + own
    frame.clues[first + _LED] += ONE
    higher = same_group(card, contract) & beaten_by(card, contract)
    _note(frame, first + _LED_LOW, higher & unseen_cards(view))


@inner
def _read_answer(
    view: View,
    slots: int,
    seat: int,
    card: int,
    led: int,
    winning_card: int,
    is_partners: bool,
    frame: FrameOrder,
) -> None:
    """`is_partners` says whether the seat's partner held the trick."""
    contract, own = view.public.contract, _NUM_CLUES * (seat != other_seat(view, 0))
    first = _first_clue(slots, GROUP_OF[contract, card]) + own
    unseen, winners = unseen_cards(view), beaten_by(winning_card, contract)
    follows = contains(same_group(led, contract), card)
    if contains(winners, card):
        _note(frame, first + _DID_NOT_SAVE, unseen & winners & lower_in_group(card, contract))
        return
    if not follows:
        frame.clues[first + _THROWN_OFF] = min(2 * ONE, frame.clues[first + _THROWN_OFF] + ONE // 2)
    if is_partners:
        dearer = ACES | TENS | KINGS * (not contains(KINGS, card))
        if not contains(ACES | TENS, card):
            _note(frame, first + _DID_NOT_SMEAR, unseen & dearer & same_group(card, contract))
        return
    if contains(ACES | TENS | KINGS, card):
        _note(frame, first + _DID_NOT_SAVE, unseen & lower_in_group(card, contract))
    if follows:
        _note(frame, first + _DID_NOT_TAKE, unseen & winners & same_group(card, contract))
    elif not contains(trumps(contract), led):
        ruffs = unseen & winners & group_cards(TRUMP_GROUP, contract)
        _note(frame, _first_clue(slots, TRUMP_GROUP) + own + _DID_NOT_TAKE, ruffs)


@inner
def _note(frame: FrameOrder, clue: int, passed_over: int) -> None:
    """A clue counts the cards, still unseen, that a seat would have played instead if it held them."""
    frame.clues[clue] = max(frame.clues[clue], as_byte(min(3, count(passed_over)) / 2))
