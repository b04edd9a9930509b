"""The options encoding of tournament Skat. Any change here needs a new `TOURNAMENT_OPTIONS_VERSION`.

Until the pickup there are three frames: the longest suit, Grand and Null. A bid, a hold and Hand are options
of each, since one good game is reason enough. Then each contract has a frame, and in the end only one has.
A suit or Grand is described as in the default game. Null is unlike them, and has its own fields.
"""

from typing import Annotated, Any

from skat_env.encoding.canonical import (
    ONE,
    Feature,
    OneOfThree,
    PerOther,
    as_byte,
    open_trick,
    other_seat,
    row_fits,
    row_starts,
)
from skat_env.encoding.hand_features import (
    NullRisk,
    Worth,
    longest_suit,
    suit_risk,
    write_null_risk,
    write_worth,
)
from skat_env.encoding.options import Frame, Option, write_card_option, write_frame
from skat_env.engine.bits import contains, count, lowest, without_lowest
from skat_env.engine.cards import GRAND, NULL, NUM_CARDS, beats, higher_in_group, lower_in_group, same_group
from skat_env.engine.game_value import BIDS, TOP_LEVEL, highest_bid
from skat_env.engine.jit import each_row, inner, kernel
from skat_env.engine.many import Ints, write_mask
from skat_env.engine.state import (
    ANNOUNCING,
    BID,
    BIDDING,
    DECLARING,
    DISCARDING,
    FIRST_CONTRACT_ACTION,
    HAND,
    HOLD,
    NO_TARGET,
    NOBODY,
    NUM_TOURNAMENT_ACTIONS,
    PASS,
    PICKING_UP,
    PLAIN,
    PLAYING,
    STILL_BIDDING,
    View,
    ViewArray,
)
from skat_env.engine.tournament import contract_actions
from skat_env.engine.tricks import cards_in_trick, steps_between, trick_card
from skat_env.engine.types import Structs, struct_dtype
from skat_env.engine.view import unseen_cards, view_actions

TOURNAMENT_OPTIONS_VERSION = 1


class TournamentFrame:
    """A view under one contract. In the auction, the viewer counts as the declarer."""

    trump_game: Frame
    # The auction.
    is_bidding: Feature
    is_listener: Feature
    is_alone: Feature
    position: OneOfThree  # Forehand, middlehand, rearhand.
    bid: Feature  # The one at stake: for a speaker, the next.
    has_bid: PerOther
    highest_bid: PerOther
    has_passed: PerOther
    # The declaration.
    is_picking_up: Feature
    is_declaring: Feature
    is_announcing: Feature
    is_hand: Feature
    announcement: OneOfThree
    worth: Worth  # Only for the declarer.
    # Null.
    is_null: Feature
    null_role: OneOfThree
    null_place: OneOfThree
    null_hand_size: Feature
    null_risk: NullRisk  # The declarer's, where the viewer knows those cards.


class NullOption:
    own_above: Feature
    own_below: Feature
    unseen_above: Feature
    unseen_below: Feature
    is_last_of_suit: Feature
    risk: Feature
    risk_removed: Feature
    # What the declarer may hold in the card's suit, for a defender.
    declarer_above: Feature
    declarer_below: Feature
    is_void: PerOther
    is_lead: Feature
    is_off_suit: Feature
    is_winning: Feature
    declarer_is_winning: Feature
    declarer_must_win: Feature


class TournamentOption:
    """A card, a call or an announcement. The option of a contract is all zeros."""

    trump_game: Option
    null: NullOption
    action: Annotated[list[int], "u1", NUM_TOURNAMENT_ACTIONS - PASS]


TOURNAMENT_FRAME = struct_dtype(TournamentFrame)
TOURNAMENT_OPTION = struct_dtype(TournamentOption)


@inner
def _write_frame(view: View, contract: int, frame: TournamentFrame) -> None:
    """Fill a frame that is all zeros."""
    public = view.public
    if contract == NULL:
        _describe_null(view, frame)
    else:
        write_frame(view, contract, frame.trump_game)
    bid = _describe_auction(view, frame)
    frame.is_picking_up = ONE * (public.phase == PICKING_UP)
    frame.is_declaring = ONE * (public.phase == DECLARING)
    frame.is_announcing = ONE * (public.phase == ANNOUNCING)
    frame.is_hand = ONE * public.is_hand
    if public.announcement != PLAIN:
        frame.announcement[public.announcement - 1] = ONE
    if view.seat == public.declarer:
        write_worth(public, view.hand | view.discards | public.played[view.seat], contract, bid, frame.worth)


@inner
def _write_option(view: View, contract: int, action: int, option: TournamentOption) -> None:
    """Fill an option that is all zeros."""
    if action >= PASS:
        option.action[action - PASS] = ONE
    elif action < NUM_CARDS and contract == NULL:
        _describe_null_card(view, action, option.null)
    elif action < NUM_CARDS:
        write_card_option(view, contract, action, option.trump_game)


@inner
def _describe_auction(view: View, frame: TournamentFrame) -> int:
    """Return the bid at stake."""
    public, bid = view.public, highest_bid(view.public)
    if public.phase == BIDDING:
        frame.is_bidding, frame.is_alone = ONE, ONE * (public.listener == NOBODY)
        frame.is_listener = ONE * (view.seat == public.listener)
        if view.seat == public.speaker:
            bid = BIDS[min(public.next_level, TOP_LEVEL)]
    frame.bid = as_byte((bid - BIDS[1]) / 15)
    frame.position[steps_between(public.first_leader, view.seat)] = ONE
    for other in range(2):
        seat = other_seat(view, other)
        frame.has_bid[other] = ONE * (public.levels[seat] > 0)
        frame.highest_bid[other] = as_byte(public.levels[seat] / 8)
        frame.has_passed[other] = ONE * (public.phase == BIDDING and public.passed_at[seat] != STILL_BIDDING)
    return bid


@inner
def _describe_null(view: View, frame: TournamentFrame) -> None:
    public = view.public
    frame.is_null, frame.null_hand_size = ONE, as_byte(count(view.hand) / 5)
    frame.null_role[steps_between(public.declarer, view.seat)] = ONE
    if public.phase == PLAYING:
        frame.null_place[cards_in_trick(public)] = ONE
    if known := view.hand if view.seat == public.declarer else view.open_hand:
        write_null_risk(known, (unseen_cards(view) | view.hand) & ~known, frame.null_risk)


@inner
def _describe_null_card(view: View, card: int, option: NullOption) -> None:
    public, suit = view.public, same_group(card, NULL)
    own, unseen = view.hand & suit, unseen_cards(view) & suit
    above, below = higher_in_group(card, NULL), lower_in_group(card, NULL)
    option.own_above, option.own_below = as_byte(count(own & above) / 2), as_byte(count(own & below) / 2)
    option.unseen_above = as_byte(count(unseen & above) / 2)
    option.unseen_below = as_byte(count(unseen & below) / 2)
    option.is_last_of_suit = ONE * (own == 1 << card)
    if view.seat == public.declarer:
        risk = suit_risk(own, unseen)
        option.risk = as_byte(risk / 2)
        option.risk_removed = as_byte(1 + (risk - suit_risk(own ^ 1 << card, unseen)) / 2)
    else:
        theirs = _declarers_cards(view)
        option.declarer_above = as_byte(count(theirs & above) / 2)
        option.declarer_below = as_byte(count(theirs & below) / 2)
    if public.phase == PLAYING:
        for other in range(2):
            option.is_void[other] = ONE * (public.voids[other_seat(view, other)] & suit != 0)
        _describe_null_trick(view, card, option)


@inner
def _describe_null_trick(view: View, card: int, option: NullOption) -> None:
    public, winning_card, winner = view.public, card, int(view.seat)
    if cards_in_trick(public) == 0:
        option.is_lead = ONE
    else:
        option.is_off_suit = ONE * (not contains(same_group(trick_card(public, 0), NULL), card))
        head, holder, _ = open_trick(public)
        if not beats(card, head, NULL):
            winning_card, winner = head, holder
    option.is_winning = ONE * (winner == view.seat)
    option.declarer_is_winning = ONE * (winner == public.declarer)
    if steps_between(public.leader, public.declarer) > cards_in_trick(public):
        theirs = _declarers_cards(view) & same_group(winning_card, NULL)
        option.declarer_must_win = ONE * (theirs != 0 and theirs & lower_in_group(winning_card, NULL) == 0)


@inner
def _declarers_cards(view: View) -> int:
    """Those that a defender sees, or else cannot rule out."""
    return view.open_hand or unseen_cards(view) & ~view.public.voids[view.public.declarer]


@inner
def _contracts(view: View) -> int:
    """The set of the contracts that get a frame."""
    phase = view.public.phase
    if phase in (BIDDING, PICKING_UP):
        return 1 << longest_suit(view.hand) | 1 << GRAND | 1 << NULL
    if phase in (DISCARDING, DECLARING):
        return contract_actions(view.public) >> FIRST_CONTRACT_ACTION
    return 1 << max(0, view.public.contract)


@inner
def _actions(view: View, contract: int) -> int:
    """The set of the legal actions that are options under a contract."""
    phase, legal = view.public.phase, view_actions(view)
    if phase == DECLARING:
        return legal & 1 << FIRST_CONTRACT_ACTION + contract
    if phase in (BIDDING, PICKING_UP) and contract >= GRAND:
        return legal & (1 << BID | 1 << HOLD | 1 << HAND)
    return legal


@kernel
def count_options(views: ViewArray, counts: Ints) -> None:
    for row in each_row(len(views)):
        contracts = _contracts(views[row])
        counts[0, row], counts[1, row] = count(contracts), 0
        while contracts:
            counts[1, row] += count(_actions(views[row], lowest(contracts)))
            contracts = without_lowest(contracts)


@kernel
def write_options(
    views: ViewArray,
    ends: Ints,
    frames: Annotated[Structs, TOURNAMENT_FRAME],
    options: Annotated[Structs, TOURNAMENT_OPTION],
    option_frames: Ints,
    option_actions: Ints,
    masks: Any,
) -> None:
    """`views` is a copy, and is changed."""
    for row in each_row(len(views)):
        if not row_fits(ends, row, frames, options):
            write_mask(0, masks[row])
            continue
        view, (frame, option) = views[row], row_starts(ends, row)
        write_mask(view_actions(view), masks[row])
        view.public.target = NO_TARGET  # A deal's points count the same wherever a list stands.
        if view.public.declarer < 0:
            view.public.declarer = view.seat
        contracts = _contracts(view)
        while contracts:
            contract, contracts = lowest(contracts), without_lowest(contracts)
            _write_frame(view, contract, frames[frame])
            actions = _actions(view, contract)
            while actions:
                action, actions = lowest(actions), without_lowest(actions)
                _write_option(view, contract, action, options[option])
                option_frames[option], option_actions[option] = frame, masks.shape[1] * row + action
                option += 1
            frame += 1
