"""What the page is told. It is made from the player's views alone, so it cannot hold a hidden card."""

from collections.abc import Iterable
from dataclasses import asdict
from typing import Any

from skat_env.analysis.declarations import Reckoning
from skat_env.engine.cards import GROUP_OF, NUM_CARDS, TRUMP_GROUP
from skat_env.engine.state import HAND, HAND_SIZE, NUM_SEATS
from skat_env.game import Game
from skat_env.game.reasons import GROUP_NAMES
from skat_env.game.view import SeatView, Trick
from skat_env.notation import CARD_NAMES, TOURNAMENT_ACTION_NAMES, card_names, sort_for_display
from skat_env.notation.names import POSITION_NAMES
from skat_env.web.schemas import Call, DealResult, HandGame, HeldCard, Play, RoundResult, ShownTrick


def view_fields(view: SeatView) -> dict[str, Any]:
    """The fields of a `TableState` that describe the current round."""
    legal, hand, contract = view.legal_actions(), view.hand, view.contract
    new_cards = view.skat if contract is None else ()
    group_of = None if contract is None else GROUP_OF[view.ruleset.parse_contract(contract)]
    tricks = list(view.tricks)
    unfinished = tricks.pop() if tricks and tricks[-1].winner is None else None
    has_played = unfinished.seats if unfinished else ()
    must_follow = None
    if group_of is not None and unfinished and 0 < len(legal) < len(hand):
        must_follow = GROUP_NAMES[group_of[unfinished.cards[0]]]
    return {
        "target": view.target,
        "round": view.round_index + 1,
        "phase": view.phase,
        "declarer": view.declarer,
        "contract": contract,
        "to_move": view.to_move,
        "hand": [
            HeldCard(
                card=CARD_NAMES[card],
                legal=card in legal,
                trump=group_of is not None and bool(group_of[card] == TRUMP_GROUP),
                from_skat=card in new_cards,
            )
            for card in sort_for_display(hand, contract)
        ],
        "hand_sizes": [HAND_SIZE - len(tricks) - (seat in has_played) for seat in range(NUM_SEATS)],
        "contracts": action_names(legal) if view.phase == "contract" else [],
        "must_follow": must_follow,
        "discards": card_names(view.discards),
        "trick": _shown(unfinished) if unfinished else None,
        "last_trick": _shown(tricks[-1]) if tricks else None,
        "trick_points": view.trick_points,
        "scores": view.scores,
    }


def list_fields(view: SeatView) -> dict[str, Any]:
    """The fields that a `ListState` adds."""
    may_play_hand = HAND in view.legal_actions()
    return {
        **auction_fields(view),
        **_choice_fields(view),
        "ruleset": view.ruleset.name,
        "max_rounds": view.max_rounds,
        "positions": [POSITION_NAMES[(seat - view.leader) % NUM_SEATS] for seat in range(NUM_SEATS)],
        "hand_game": HandGame(**_choice_fields(_after(view, "hand"))) if may_play_hand else None,
        "open_hand": card_names(sort_for_display(view.open_hand, view.contract)),
    }


def auction_fields(view: SeatView) -> dict[str, Any]:
    """The calls, and what the declarer has added to the contract."""
    return {
        "auction": [Call(**call._asdict()) for call in view.auction],
        "bid": view.bid,
        "next_bid": view.next_bid,
        "is_hand": view.is_hand,
        "announcement": view.announcement,
    }


def _choice_fields(view: SeatView) -> dict[str, Any]:
    choices = action_names(action for action in view.legal_actions() if action >= NUM_CARDS)
    after_null = action_names(_after(view, "null").legal_actions()) if "null" in choices else []
    return {"choices": choices, "null_is_ouvert": after_null == ["ouvert"]}


def _after(view: SeatView, action: str) -> SeatView:
    """For an action that shows the player no card."""
    (trial,) = view.sample_games(1, seed=0)
    trial.apply(action)
    return trial.view(view.seat)


def round_result(game: Game) -> RoundResult:
    """The result of a finished round, all of which is public."""
    outcome = game.outcome
    assert outcome is not None
    fields: dict[str, Any] = asdict(outcome) | {"discards": card_names(game.discards)}
    if not game.ruleset.has_auction:
        return RoundResult(**fields)
    if outcome.declarer is not None:
        fields["worth"], fields["base_value"], fields["steps"] = Reckoning.of(outcome)
    return DealResult(**fields)


def action_names(actions: Iterable[int]) -> list[str]:
    return [TOURNAMENT_ACTION_NAMES[action] for action in actions]


def _shown(trick: Trick) -> ShownTrick:
    plays = [
        Play(seat=seat, card=CARD_NAMES[card]) for seat, card in zip(trick.seats, trick.cards, strict=True)
    ]
    return ShownTrick(plays=plays, winner=trick.winner, points=trick.points)
