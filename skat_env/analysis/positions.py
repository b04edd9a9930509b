"""A view from a position as a person types it. Whatever follows from the rest may be left out."""

from contextlib import suppress
from typing import Any

from skat_env.analysis.declarations import Declaration
from skat_env.engine.bits import members_of
from skat_env.engine.state import HAND_SIZE, NUM_PLAYS, NUM_SEATS, SKAT_SIZE
from skat_env.errors import SkatError
from skat_env.game import Game
from skat_env.game.auction import BID_VALUES
from skat_env.game.deal import refuse_duplicates
from skat_env.game.rulesets import DEFAULT_RULESET, TOURNAMENT, RulesetLike, find_ruleset
from skat_env.game.settings import check_seat
from skat_env.game.view import SeatView
from skat_env.history import TrickFollower, view_from_history
from skat_env.history.checks import GameOverError
from skat_env.history.following import follow_auction
from skat_env.notation import CARD_NAMES, Cards, parse_cards, parse_plays

_SHORTEST_AUCTIONS = ("p p {}", "{} p p", "p {} p")
"""The calls with which forehand, middlehand or rearhand wins at a bid."""


def typed_view(
    hand: Cards,
    *,
    played: Cards = (),
    contract: str | None = None,
    discards: Cards = (),
    skat: Cards = (),
    declarer: int | None = None,
    leader: int | None = None,
    seat: int | None = None,
    target: int | None = None,
    scores: list[int] | None = None,
    ruleset: RulesetLike = DEFAULT_RULESET.name,
    auction: str = "",
    bid: int | None = None,
    open_hand: Cards = (),
) -> SeatView:
    """The view of whoever is to move. A hand may list cards that are gone, and may leave out the skat.

    In tournament Skat `contract` is the whole declaration, and `leader` is forehand. Instead of the calls in
    `auction`, `bid` may say at what `declarer` won it; once a game is named, that is 18 by default.
    """
    lists = [parse_cards(hand), parse_plays(played), *map(parse_cards, (discards, skat, open_hand))]
    for cards in lists:
        refuse_duplicates(cards)
    hand, played, discards, skat, open_hand = lists
    ruleset, declarer = find_ruleset(ruleset), None if declarer is None else check_seat("declarer", declarer)
    seen = {*hand, *skat, *discards}
    if ruleset.has_auction:
        if target is not None or scores is not None:
            raise SkatError("a hint in tournament Skat is for one deal; leave out the target and the scores")
        leader = 0 if leader is None else check_seat("leader", leader)
        has_skat = len(seen) > HAND_SIZE or bool(skat or discards)
        mover, facts = _before_the_play(auction, bid, declarer, leader, contract, has_skat)
    elif auction or bid is not None or open_hand:
        raise SkatError("an auction, a bid and an open hand need --ruleset tournament")
    else:
        declarer = declarer or 0
        leader = declarer if leader is None else check_seat("leader", leader)
        mover = declarer
        facts = {"declarer": declarer, "contract": contract, "target": target, "scores": scores}

    has_picked_up = not ruleset.has_auction or facts["is_hand"] is False
    if facts["contract"] is None:
        _check_before_contract(seen, played, has_picked_up)
    else:
        mover = _mover(hand, played, leader, ruleset.parse_contract(facts["contract"]))
    if seat is not None and check_seat("seat", seat) != mover:
        raise SkatError(f"it is seat {mover}'s turn, not seat {seat}'s; list every call and card so far")
    if facts["contract"] and has_picked_up and mover == facts["declarer"] and len(discards) != SKAT_SIZE:
        raise SkatError(
            "it is the declarer's turn, and the discards count: give both with --discards, "
            "or ask for them with twelve cards and no --contract"
        )
    if facts.get("announcement") == "ouvert" and mover != facts["declarer"] and not open_hand:
        raise SkatError("in an Ouvert the declarer's cards lie open, so give them with --open-hand")
    with suppress(GameOverError):
        view = view_from_history(
            seat=mover,
            hand={*hand, *skat}.difference(played, discards),
            leader=leader,
            plays=played,
            discards=discards,
            skat=skat,
            ruleset=ruleset,
            open_hand=set(open_hand).difference(played),
            **facts,
        )
        if not view.is_over:
            return view
    raise SkatError("the last trick has ended the game")


def _before_the_play(
    auction: str, bid: int | None, declarer: int | None, forehand: int, declared: str | None, has_skat: bool
) -> tuple[int, dict[str, Any]]:
    """Who is to move after the calls, and what `view_from_history` needs to know of them and of the game."""
    if auction.strip() and bid is not None:
        raise SkatError("give the calls with --auction, or the winning bid with --bid, but not both")
    if not auction.strip() and (bid is not None or declared is not None or has_skat):
        calls = _SHORTEST_AUCTIONS[((declarer or 0) - forehand) % NUM_SEATS]
        auction = calls.format(BID_VALUES[0] if bid is None else bid)
    game = Game.deal(0, leader=forehand, ruleset=TOURNAMENT)
    for action in follow_auction(auction, forehand, declarer)[0]:
        game.apply(action)
    if game.to_move is None:
        raise SkatError("all three have passed, so the deal is over")
    if game.declarer is None and (declared is not None or has_skat):
        raise SkatError(f"the auction is not over: it is seat {game.to_move}'s turn to call, with ten cards")
    facts = {
        "auction": auction,
        "declarer": game.declarer,
        "contract": None,
        "is_hand": False if has_skat else None,
    }
    if declared is None:
        return game.to_move, facts
    declaration = Declaration.parse(declared)
    if declaration.is_hand and has_skat:
        raise SkatError(
            f"{declared!r} needs a Hand game, in which the declarer has ten cards and sees no skat; "
            "after the pickup, nothing can be announced but Null ouvert"
        )
    return game.to_move, facts | declaration._asdict()


def _check_before_contract(cards: set[int], plays: list[int], has_picked_up: bool) -> None:
    if plays:
        raise SkatError("cards have been played, so name the contract, as in --contract grand")
    if has_picked_up and len(cards) != HAND_SIZE + SKAT_SIZE:
        raise SkatError(
            f"before the contract the declarer has twelve cards, not {len(cards)}: add the skat or the "
            "--discards, or give --contract to get a card to play"
        )


def _mover(hand: list[int], plays: list[int], leader: int, contract: int) -> int:
    if len(plays) >= NUM_PLAYS:
        raise SkatError(f"{len(plays)} cards have been played, so the round is over")
    follower = TrickFollower(leader, contract)
    for card in plays:
        follower.play(card)
    for seat, played in enumerate(follower.card_sets("played")):
        if seat != follower.to_move and (shared := sorted(set(members_of(played)) & set(hand))):
            raise SkatError(
                f"it is seat {follower.to_move}'s turn, but the hand lists {CARD_NAMES[shared[0]]}, which "
                f"seat {seat} played; give every card so far, in order, from seat {leader}'s lead"
            )
    return follower.to_move
