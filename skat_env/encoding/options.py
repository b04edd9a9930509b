"""The options encoding: a decision as a list of options, each described in the terms that players think in.

An option is a legal action under one contract. A frame is the whole view under that contract. In card play
there is one frame; before it there are five, so a discard is five options and a contract is one.
A feature with two entries is for the other seats: a defender's declarer and partner, or a declarer's
defenders in the order of play. Any change here needs a new `OPTIONS_VERSION`.
"""

from typing import Annotated, Any, NamedTuple

from skat_env.encoding.canonical import (
    MOST_NEEDED,
    MOST_TRUMPS,
    NUM_CARD_FLAGS,
    ONE,
    Feature,
    OneOfThree,
    PerCard,
    PerGroup,
    PerOther,
    PerPlace,
    as_byte,
    canonical_flags,
    group_slot,
    open_trick,
    other_seat,
    place_of,
    places_of,
    points_at,
    rounded,
    row_fits,
    row_starts,
    scaled,
    slot_flags,
    suit_slots,
    write_flags,
)
from skat_env.encoding.hand_features import HiddenHand, chance_to_hold, chance_to_overtake, hidden_hand
from skat_env.engine.bits import contains, count, lowest, only_if, unsigned, without_lowest
from skat_env.engine.cards import (
    GRAND,
    NUM_CONTRACTS,
    NUM_GROUPS,
    beaten_by,
    card_points,
    group_cards,
    lower_in_group,
    points_of,
    same_group,
    trumps,
)
from skat_env.engine.jit import each_row, inlined, inner, kernel
from skat_env.engine.many import Ints, write_mask
from skat_env.engine.scoring import declarer_points, defender_points, points_needed
from skat_env.engine.state import (
    DECLARING,
    DISCARDING,
    FIRST_CONTRACT_ACTION,
    NO_TARGET,
    NOBODY,
    NUM_PLAYS,
    NUM_SEATS,
    PLAYING,
    View,
    ViewArray,
)
from skat_env.engine.tricks import cards_in_trick, steps_between, trick_card
from skat_env.engine.types import Structs, struct_dtype
from skat_env.engine.view import unseen_cards, view_actions

OPTIONS_VERSION = 1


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


class _CardPlay(NamedTuple):
    """What all the options of one turn in card play share, so that it is worked out once."""

    contract: int
    hand: int
    others: tuple[HiddenHand, HiddenHand]
    leads: tuple[int, int, int]  # The cards that the viewer has led, then those of the other seats.
    is_declarer: bool
    own_side_needs: int
    other_side_needs: int
    # The trick so far. At a lead, only the points are meaningful.
    is_lead: bool
    led: int
    winning_card: int
    declarer_is_winning: bool
    points: int


@inner
def write_frame(view: View, contract: int, frame: Frame) -> None:
    """Fill a frame that is all zeros."""
    _describe_cards(view, contract, frame)
    _describe_round(view, contract, frame)
    if cards_in_trick(view.public) > 0:
        _describe_trick(view, frame)
    if view.public.target != NO_TARGET:
        _describe_match(view, frame)


@inner
def write_card_option(view: View, contract: int, card: int, option: Option) -> None:
    """Fill an option that is all zeros."""
    _describe_card(view, contract, card, option)
    if view.public.phase == PLAYING:
        _describe_play(_card_play(view), card, option)


@inner
def write_card_options(view: View, contract: int, cards: int, options: Structs, index: int) -> None:
    """`write_card_option` for each of `cards`, from `options[index]` on."""
    play = _card_play(view)
    while cards:
        _describe_card(view, contract, lowest(cards), options[index])
        if view.public.phase == PLAYING:
            _describe_play(play, lowest(cards), options[index])
        cards, index = without_lowest(cards), index + 1


@inner
def _describe_cards(view: View, contract: int, frame: Frame) -> None:
    public, first, second = view.public, other_seat(view, 0), other_seat(view, 1)
    hand, first_voids, second_voids = view.hand, public.voids[first], public.voids[second]
    led = only_if(cards_in_trick(public) > 0, 1 << trick_card(public, 0))
    slots = suit_slots(contract, hand, unseen_cards(view))
    own, unseen = canonical_flags(hand, slots), canonical_flags(unseen_cards(view), slots)
    write_flags(frame.hand, 0, NUM_CARD_FLAGS, own)
    write_flags(frame.unseen, 0, NUM_CARD_FLAGS, unseen)
    write_flags(frame.played_by_first, 0, NUM_CARD_FLAGS, canonical_flags(public.played[first], slots))
    write_flags(frame.played_by_second, 0, NUM_CARD_FLAGS, canonical_flags(public.played[second], slots))
    for group in range(NUM_GROUPS):
        cards, slot = group_cards(group, contract), group_slot(slots, group)
        frame.held[slot] = scaled(count(hand & cards), 3)
        frame.held_points[slot] = scaled(points_of(hand & cards), 15)
        frame.is_blank[slot] = ONE * (hand & cards == 0)
        frame.masters[slot] = scaled(_count_masters(own & slot_flags(slot), unseen & slot_flags(slot)), 2)
        frame.outstanding[slot] = scaled(count(unseen & slot_flags(slot)), 3)
        frame.first_is_void[slot] = ONE * (first_voids & cards != 0)
        frame.second_is_void[slot] = ONE * (second_voids & cards != 0)
        frame.is_led[slot] = ONE * (led & cards != 0)


@inner
def _describe_round(view: View, contract: int, frame: Frame) -> None:
    public = view.public
    if public.phase == PLAYING:
        frame.place_in_trick[cards_in_trick(public)] = ONE
    else:
        frame.declaring_step[count(view.discards)] = ONE
    frame.is_grand = ONE * (contract == GRAND)
    frame.role[steps_between(public.declarer, view.seat)] = ONE
    frame.hand_size = scaled(count(view.hand), 5)
    frame.declarer_points = scaled(declarer_points(public, view.discards), 30)
    frame.defender_points = scaled(defender_points(public), 30)
    frame.declarer_needs = min(MOST_NEEDED, scaled(points_needed(public, view.discards, True), 15))
    frame.defenders_need = min(MOST_NEEDED, scaled(points_needed(public, view.discards, False), 15))
    frame.unseen_points = as_byte(points_of(unseen_cards(view)) / 40)


@inner
def _describe_trick(view: View, frame: Frame) -> None:
    public, led = view.public, trick_card(view.public, 0)
    winning_card, winner, points = open_trick(public)
    frame.trick_points = scaled(points, 10)
    frame.is_ruffed = ONE * (not contains(same_group(led, public.contract), winning_card))
    for other in range(2):
        seat = other_seat(view, other)
        frame.is_winning[other] = ONE * (winner == seat)
        chance = chance_to_overtake(hidden_hand(view, seat), led, winning_card, public.contract)
        frame.chance_to_overtake[other] = as_byte(chance)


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
        frame.lead_over[other] = scaled(own - score, 60)
        frame.deficit_to[other] = scaled(score - own, 60)


@inlined
def _describe_card(view: View, contract: int, card: int, option: Option) -> None:
    group = same_group(card, unsigned(contract))
    own, unseen = places_of(view.hand & group), places_of(unseen_cards(view) & group)
    place = place_of(card, contract)
    above, below = place - 1, -2 * place
    option.is_discard = ONE * (view.public.phase != PLAYING)
    option.is_trump = ONE * (group == trumps(unsigned(contract)))
    option.points = scaled(card_points(card), 10)
    write_flags(option.place, 0, MOST_TRUMPS, place)
    write_flags(option.own_cards, 0, MOST_TRUMPS, own)
    write_flags(option.unseen_cards, 0, MOST_TRUMPS, unseen)
    option.own_above = scaled(count(own & above), 2)
    option.own_below = scaled(count(own & below), 2)
    option.unseen_above = scaled(count(unseen & above), 2)
    option.unseen_below = scaled(count(unseen & below), 2)
    option.is_master = ONE * (unseen & above == 0)
    option.is_highest = ONE * (own & above == 0)
    option.is_lowest = ONE * (own & below == 0)
    option.is_last_of_group = ONE * (own == place)
    option.masters_left = scaled(_count_masters(own ^ place, unseen), 2)
    option.own_points_left = scaled(points_at(own ^ place), 15)
    option.unseen_points = scaled(points_at(unseen), 15)


@inlined
def _card_play(view: View) -> _CardPlay:
    public, first, second = view.public, other_seat(view, 0), other_seat(view, 1)
    is_declarer, is_lead = view.seat == public.declarer, cards_in_trick(public) == 0
    winning_card, winner, points = open_trick(public)
    leads = 0
    for index in range(0, NUM_PLAYS, NUM_SEATS):
        leads |= (index < public.num_plays) << public.plays[index]
    return _CardPlay(
        contract=unsigned(max(0, public.contract)),
        hand=view.hand,
        others=(hidden_hand(view, first), hidden_hand(view, second)),
        leads=(leads & public.played[view.seat], leads & public.played[first], leads & public.played[second]),
        is_declarer=is_declarer,
        own_side_needs=points_needed(public, view.discards, is_declarer),
        other_side_needs=points_needed(public, view.discards, not is_declarer),
        is_lead=is_lead,
        led=trick_card(public, 0),
        winning_card=winning_card,
        declarer_is_winning=winner == public.declarer,
        points=only_if(not is_lead, points),
    )


@inlined
def _describe_play(play: _CardPlay, card: int, option: Option) -> None:
    contract, group = play.contract, same_group(card, play.contract)
    for seat in range(NUM_SEATS):
        option.times_led_by[seat] = scaled(count(play.leads[seat] & group), 2)
    option.chance_of_void[0] = rounded(1 - chance_to_hold(play.others[0], group))
    option.chance_of_void[1] = rounded(1 - chance_to_hold(play.others[1], group))

    winners = only_if(not play.is_lead, beaten_by(play.winning_card, contract))
    overtakes, cheaper = contains(winners, card), play.hand & winners & lower_in_group(card, contract)
    is_winning, led = play.is_lead | overtakes, card if play.is_lead else play.led
    option.is_lead, option.is_winning = ONE * play.is_lead, ONE * is_winning
    option.is_off_suit = ONE * (not contains(group, led))
    option.is_cheapest_winner = ONE * (overtakes & (cheaper == 0))

    winning_card = card if is_winning else play.winning_card
    first = chance_to_overtake(play.others[0], led, winning_card, contract)
    second = chance_to_overtake(play.others[1], led, winning_card, contract)
    option.chance_to_overtake[0], option.chance_to_overtake[1] = rounded(first), rounded(second)
    if play.is_declarer:
        chance = is_winning * (1 - first) * (1 - second)
    else:
        chance = second if play.declarer_is_winning & (not is_winning) else 1 - first

    points, to_take = play.points + card_points(card), rounded(chance)
    option.chance_to_take = to_take
    option.points_to_gain = rounded(chance * points / 10)
    option.points_to_lose = rounded((1 - chance) * points / 10)
    option.chance_to_win_round = to_take * (0 < play.own_side_needs <= points)
    option.chance_to_lose_round = rounded(1 - chance) * (0 < play.other_side_needs <= points)


@inner
def _count_masters(own: int, unseen: int) -> int:
    """For the flags of one group: how many own cards come before the first unseen one."""
    return count(own & unseen - 1)


@kernel
def count_options(views: ViewArray, counts: Ints) -> None:
    for row in each_row(len(views)):
        phase = views[row].public.phase
        counts[0, row] = 1 if phase == PLAYING else NUM_CONTRACTS
        counts[1, row] = count(view_actions(views[row])) * (NUM_CONTRACTS if phase == DISCARDING else 1)


@kernel
def write_options(
    views: ViewArray,
    ends: Ints,
    frames: Annotated[Structs, FRAME],
    options: Annotated[Structs, OPTION],
    option_frames: Ints,
    option_actions: Ints,
    masks: Any,
) -> None:
    """A view whose frames or options do not fit in the arrays is left out, and gets an empty mask."""
    for row in each_row(len(views)):
        if not row_fits(ends, row, frames, options):
            write_mask(0, masks[row])
            continue
        view, (frame, option) = views[row], row_starts(ends, row)
        phase, legal = view.public.phase, view_actions(view)
        write_mask(legal, masks[row])
        declared = view.public.contract
        for contract in range(declared, declared + 1) if phase == PLAYING else range(NUM_CONTRACTS):
            write_frame(view, contract, frames[frame])
            actions = legal & (1 << FIRST_CONTRACT_ACTION + contract) if phase == DECLARING else legal
            if phase != DECLARING:
                write_card_options(view, contract, actions, options, option)
            while actions:
                option_frames[option] = frame
                option_actions[option] = masks.shape[1] * row + lowest(actions)
                option += 1
                actions = without_lowest(actions)
            frame += 1
