"""The features of the options encoding. Any change here needs a new `OPTIONS_VERSION`.

Where a feature has two entries, they are for the other seats. For a defender, those are the declarer and then
the partner; for the declarer, the defenders in the order of play.
"""

from typing import Annotated, TypeAlias

from skat_env.encoding.canonical import (
    ONE,
    Feature,
    PerCard,
    PerGroup,
    PerPlace,
    as_byte,
    mark_places,
    open_trick,
    slot_of,
    slot_offset,
)
from skat_env.engine.bits import contains, count, lowest, without_lowest
from skat_env.engine.cards import (
    GRAND,
    NUM_GROUPS,
    beaten_by,
    beats,
    card_points,
    group_cards,
    higher_in_group,
    lower_in_group,
    points_of,
    same_group,
    trumps,
)
from skat_env.engine.jit import inner
from skat_env.engine.scoring import (
    declarer_points,
    defender_points,
    points_needed,
)
from skat_env.engine.state import HAND_SIZE, NO_TARGET, NOBODY, NUM_SEATS, PLAYING, SKAT_SIZE, Public, View
from skat_env.engine.tricks import cards_in_trick, next_seat, seat_after, steps_between, trick_card
from skat_env.engine.types import struct_dtype
from skat_env.engine.view import unseen_cards

PerOther: TypeAlias = Annotated[list[int], "u1", 2]
OneOfThree: TypeAlias = Annotated[list[int], "u1", 3]


class Frame:
    """A view under one contract."""

    # Cards and groups, in canonical order.
    hand: PerCard
    unseen: PerCard
    played_by_first: PerCard
    played_by_second: PerCard
    held: PerGroup
    held_points: PerGroup
    is_blank: PerGroup
    masters: PerGroup  # Own cards that no unseen card of their group beats.
    outstanding: PerGroup
    first_is_void: PerGroup
    second_is_void: PerGroup
    is_led: PerGroup
    # The round.
    declaring_step: OneOfThree  # The first discard, the second, the contract.
    is_grand: Feature
    role: OneOfThree  # Places after the declarer.
    hand_size: Feature
    declarer_points: Feature
    defender_points: Feature
    declarer_needs: Feature  # Points still missing, in fine steps, so that it saturates early.
    defenders_need: Feature
    unseen_points: Feature
    # The trick.
    place_in_trick: OneOfThree
    trick_points: Feature
    is_winning: PerOther
    is_ruffed: Feature
    chance_to_overtake: PerOther
    # The match. All zeros in a round that is played on its own.
    in_match: Feature
    points_to_target: OneOfThree  # The viewer, then the other seats.
    lead_over: PerOther
    deficit_to: PerOther
    match_is_decided: Feature
    is_last_round: Feature


class Option:
    """One card, to discard or to play. The option of a contract is all zeros."""

    is_discard: Feature
    is_trump: Feature
    place: PerPlace
    points: Feature
    # Its group.
    own_cards: PerPlace
    unseen_cards: PerPlace
    own_above: Feature
    own_below: Feature
    unseen_above: Feature
    unseen_below: Feature
    is_master: Feature
    is_highest: Feature
    is_lowest: Feature
    is_last_of_group: Feature
    masters_left: Feature
    own_points_left: Feature
    unseen_points: Feature
    chance_of_void: PerOther
    times_led_by: OneOfThree  # The viewer, then the other seats.
    # The trick, once the card lies in it.
    is_lead: Feature
    is_off_suit: Feature
    is_winning: Feature
    is_cheapest_winner: Feature
    chance_to_overtake: PerOther
    chance_to_take: Feature  # For the viewer's side.
    points_to_gain: Feature
    points_to_lose: Feature
    chance_to_win_round: Feature  # With this very trick.
    chance_to_lose_round: Feature


FRAME = struct_dtype(Frame)
OPTION = struct_dtype(Option)


@inner
def write_frame(view: View, contract: int, frame: Frame) -> None:
    """Fill a frame that is all zeros."""
    for group in range(NUM_GROUPS):
        _describe_group(view, contract, group, frame)
    _describe_round(view, contract, frame)
    if cards_in_trick(view.public) > 0:
        _describe_trick(view, frame)
    if view.public.target != NO_TARGET:
        _describe_match(view, frame)


@inner
def write_card_option(view: View, contract: int, card: int, option: Option) -> None:
    """Fill an option that is all zeros."""
    option.is_trump = ONE * contains(trumps(contract), card)
    option.points = as_byte(card_points(card) / 10)
    mark_places(option.place, 0, 1 << card, contract)
    _describe_card_in_group(view, contract, card, option)
    if view.public.phase == PLAYING:
        _describe_others_in_group(view, same_group(card, contract), option)
        _describe_card_in_trick(view, card, option)
    else:
        option.is_discard = ONE


@inner
def _describe_group(view: View, contract: int, group: int, frame: Frame) -> None:
    public, cards = view.public, group_cards(group, contract)
    if cards == 0:
        return
    first, second = other_seat(view, 0), other_seat(view, 1)
    own, unseen = view.hand & cards, unseen_cards(view) & cards
    slot = slot_of(group, contract, view.hand, unseen_cards(view))
    mark_places(frame.hand, slot_offset(slot), own, contract)
    mark_places(frame.unseen, slot_offset(slot), unseen, contract)
    mark_places(frame.played_by_first, slot_offset(slot), public.played[first] & cards, contract)
    mark_places(frame.played_by_second, slot_offset(slot), public.played[second] & cards, contract)
    frame.held[slot] = as_byte(count(own) / 3)
    frame.held_points[slot] = as_byte(points_of(own) / 15)
    frame.is_blank[slot] = ONE * (own == 0)
    frame.masters[slot] = as_byte(_count_masters(own, unseen, contract) / 2)
    frame.outstanding[slot] = as_byte(count(unseen) / 3)
    frame.first_is_void[slot] = ONE * (public.voids[first] & cards != 0)
    frame.second_is_void[slot] = ONE * (public.voids[second] & cards != 0)
    frame.is_led[slot] = ONE * (cards_in_trick(public) > 0 and contains(cards, trick_card(public, 0)))


@inner
def _describe_round(view: View, contract: int, frame: Frame) -> None:
    public = view.public
    if public.phase == PLAYING:
        frame.place_in_trick[cards_in_trick(public)] = ONE
    else:
        frame.declaring_step[count(view.discards)] = ONE
    frame.is_grand = ONE * (contract == GRAND)
    frame.role[steps_between(public.declarer, view.seat)] = ONE
    frame.hand_size = as_byte(count(view.hand) / 5)
    frame.declarer_points = as_byte(declarer_points(public, view.discards) / 30)
    frame.defender_points = as_byte(defender_points(public) / 30)
    frame.declarer_needs = as_byte(min(1.5, points_needed(public, view.discards, True) / 15))
    frame.defenders_need = as_byte(min(1.5, points_needed(public, view.discards, False) / 15))
    frame.unseen_points = as_byte(points_of(unseen_cards(view)) / 40)


@inner
def _describe_trick(view: View, frame: Frame) -> None:
    public, led = view.public, trick_card(view.public, 0)
    winning_card, winner, points = open_trick(public)
    frame.trick_points = as_byte(points / 10)
    frame.is_ruffed = ONE * (not contains(same_group(led, public.contract), winning_card))
    for other in range(2):
        frame.is_winning[other] = ONE * (winner == other_seat(view, other))
        frame.chance_to_overtake[other] = as_byte(_chance_to_overtake(view, other, led, winning_card))


@inner
def _describe_match(view: View, frame: Frame) -> None:
    public, own = view.public, view.public.scores[view.seat]
    frame.in_match = ONE
    frame.match_is_decided = ONE * (public.first_to_target != NOBODY)
    frame.is_last_round = ONE * (public.round_index + 1 == public.max_rounds)
    frame.points_to_target[0] = as_byte((public.target - own) / 100)
    for other in range(2):
        score = public.scores[other_seat(view, other)]
        frame.points_to_target[other + 1] = as_byte((public.target - score) / 100)
        frame.lead_over[other] = as_byte((own - score) / 60)
        frame.deficit_to[other] = as_byte((score - own) / 60)


@inner
def _describe_card_in_group(view: View, contract: int, card: int, option: Option) -> None:
    own, unseen = view.hand & same_group(card, contract), unseen_cards(view) & same_group(card, contract)
    above, below, left = higher_in_group(card, contract), lower_in_group(card, contract), own ^ 1 << card
    mark_places(option.own_cards, 0, own, contract)
    mark_places(option.unseen_cards, 0, unseen, contract)
    option.own_above = as_byte(count(own & above) / 2)
    option.own_below = as_byte(count(own & below) / 2)
    option.unseen_above = as_byte(count(unseen & above) / 2)
    option.unseen_below = as_byte(count(unseen & below) / 2)
    option.is_master = ONE * (unseen & above == 0)
    option.is_highest = ONE * (own & above == 0)
    option.is_lowest = ONE * (own & below == 0)
    option.is_last_of_group = ONE * (left == 0)
    option.masters_left = as_byte(_count_masters(left, unseen, contract) / 2)
    option.own_points_left = as_byte(points_of(left) / 15)
    option.unseen_points = as_byte(points_of(unseen) / 15)


@inner
def _describe_others_in_group(view: View, group: int, option: Option) -> None:
    public = view.public
    leads = 0
    for index in range(0, public.num_plays, NUM_SEATS):
        leads |= 1 << public.plays[index]
    option.times_led_by[0] = as_byte(count(leads & group & public.played[view.seat]) / 2)
    for other in range(2):
        seat = other_seat(view, other)
        option.times_led_by[other + 1] = as_byte(count(leads & group & public.played[seat]) / 2)
        option.chance_of_void[other] = as_byte(1 - _chance_to_hold(view, other, group))


@inner
def _describe_card_in_trick(view: View, card: int, option: Option) -> None:
    public, contract = view.public, view.public.contract
    led, winning_card, winner, points = card, card, int(view.seat), 0
    if cards_in_trick(public) == 0:
        option.is_lead = ONE
    else:
        led = trick_card(public, 0)
        winning_card, winner, points = open_trick(public)
        option.is_off_suit = ONE * (not contains(same_group(led, contract), card))
        if beats(card, winning_card, contract):
            cheaper = view.hand & beaten_by(winning_card, contract) & lower_in_group(card, contract)
            option.is_cheapest_winner = ONE * (cheaper == 0)
            winning_card, winner = card, view.seat
    option.is_winning = ONE * (winner == view.seat)

    is_declarer = view.seat == public.declarer
    first = _chance_to_overtake(view, 0, led, winning_card)
    second = _chance_to_overtake(view, 1, led, winning_card)
    option.chance_to_overtake[0], option.chance_to_overtake[1] = as_byte(first), as_byte(second)
    if is_declarer:
        chance = (winner == view.seat) * (1 - first) * (1 - second)
    else:
        chance = second if winner == public.declarer else 1 - first

    points += card_points(card)
    option.chance_to_take = as_byte(chance)
    option.points_to_gain = as_byte(chance * points / 10)
    option.points_to_lose = as_byte((1 - chance) * points / 10)
    option.chance_to_win_round = as_byte(
        chance * (0 < points_needed(public, view.discards, is_declarer) <= points)
    )
    option.chance_to_lose_round = as_byte(
        (1 - chance) * (0 < points_needed(public, view.discards, not is_declarer) <= points)
    )


@inner
def other_seat(view: View, other: int) -> int:
    """The first (0) or the second (1) of the other seats."""
    sits_after_declarer = view.seat == next_seat(view.public.declarer)
    return seat_after(view.seat, 2 - other if sits_after_declarer else 1 + other)


@inner
def _count_masters(own: int, unseen: int, contract: int) -> int:
    masters = 0
    while own:
        masters += unseen & higher_in_group(lowest(own), contract) == 0
        own = without_lowest(own)
    return masters


@inner
def _room_for(public: Public, seat: int, cards: int) -> int:
    return 0 if public.voids[seat] & cards else HAND_SIZE - count(public.played[seat])


@inner
def _chance_to_hold(view: View, other: int, cards: int) -> float:
    """Roughly, the chance that another seat holds any of some cards of one group."""
    public = view.public
    room = _room_for(public, other_seat(view, other), cards)
    elsewhere = _room_for(public, other_seat(view, 1 - other), cards)
    if view.seat != public.declarer and cards & trumps(public.contract) == 0:
        elsewhere += SKAT_SIZE
    misses = 1.0
    for _ in range(count(cards & unseen_cards(view)) if room else 0):
        misses *= elsewhere / (room + elsewhere)
    return 1 - misses


@inner
def _chance_to_overtake(view: View, other: int, led: int, winning_card: int) -> float:
    """Roughly, the chance that another seat is still to play and can beat the winning card."""
    public, contract = view.public, view.public.contract
    if steps_between(public.leader, other_seat(view, other)) < cards_in_trick(public):
        return 0.0
    led_group, winners = same_group(led, contract), beaten_by(winning_card, contract)
    by_following = _chance_to_hold(view, other, winners & led_group)
    by_ruffing = _chance_to_hold(view, other, winners & ~led_group & trumps(contract))
    return by_following + (1 - _chance_to_hold(view, other, led_group)) * by_ruffing
