"""The features of the tournament's options encoding. Any change here needs a new version of it.

A suit or Grand is described as in the default game. Null is unlike them, and has its own fields.
"""

from typing import Annotated

from skat_env.encoding.canonical import ONE, Feature, as_byte, open_trick
from skat_env.encoding.hand_features import NullRisk, Worth, suit_risk, write_null_risk, write_worth
from skat_env.encoding.options_features import (
    Frame,
    OneOfThree,
    Option,
    PerOther,
    other_seat,
    write_card_option,
    write_frame,
)
from skat_env.engine.bits import contains, count
from skat_env.engine.cards import NULL, NUM_CARDS, beats, higher_in_group, lower_in_group, same_group
from skat_env.engine.game_value import BIDS, TOP_LEVEL, highest_bid
from skat_env.engine.jit import inner
from skat_env.engine.state import (
    ANNOUNCING,
    BIDDING,
    DECLARING,
    NOBODY,
    NUM_TOURNAMENT_ACTIONS,
    PASS,
    PICKING_UP,
    PLAIN,
    PLAYING,
    STILL_BIDDING,
    View,
)
from skat_env.engine.tricks import cards_in_trick, steps_between, trick_card
from skat_env.engine.types import struct_dtype
from skat_env.engine.view import unseen_cards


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
def write_tournament_frame(view: View, contract: int, frame: TournamentFrame) -> None:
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
def write_tournament_option(view: View, contract: int, action: int, option: TournamentOption) -> None:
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
