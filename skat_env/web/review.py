"""A finished round: its mistakes with all cards open, and what could be seen from the mover's own cards."""

from collections.abc import Sequence
from itertools import groupby, takewhile
from typing import Any

from skat_env import analysis
from skat_env.analysis.mistakes import first_play
from skat_env.engine.state import JUMP, NUM_SEATS, PASS
from skat_env.game import Game
from skat_env.notation import card_names, sort_for_display
from skat_env.records import first_position
from skat_env.search import best_action, makes
from skat_env.web.coach_schemas import Foresight, Mistake, Moment, Review, Verdict
from skat_env.web.estimates import Estimates, after, judged_view, move_length, shown_prospect
from skat_env.web.snapshot import action_names, auction_fields

# A move is faulted for a gap beyond the errors of both estimates, and never for one below these.
_LEAST_CHANCE, _LEAST_POINTS = 0.05, 5


def judged_review(game: Game, seat: int) -> Review:
    found = analysis.analyze(game)
    shown = Review(
        round=game.round_index + 1,
        passed_in=game.declarer is None,
        won=found.wins(seat),
        could_have_won=found.could_have_won(seat),
        mistakes=[_mistake(game, mistake) for mistake in found.mistakes],
        verdicts=verdicts(game, seat),
    )
    for start, group in groupby(found.mistakes, lambda mistake: _start_of_move(game, mistake.index)):
        mistakes, position = [*group], _position(game, start)
        moves = [_move(game, start), *_best_moves(game, start, mistakes[0])]
        shown.moments.append(_moment(game, position, mistakes, moves))
        if found.turning_point in mistakes:
            shown.turning_point = shown.moments[-1]
            shown.foresight = _foresight(position, moves)
    return shown


def verdicts(game: Game, seat: int) -> list[Verdict]:
    """On the seat's highest bid or hold, which answers for the lower ones, its pass and its declaration."""
    starts = {}
    for index, action in enumerate(game.actions[: first_play(game)]):
        position = _position(game, index)
        legal = position.legal_actions()
        follows_jump = position.phase == "auction" and PASS not in legal
        is_choice = len(legal) > 1 and not follows_jump and _start_of_move(game, index) == index
        if position.to_move == seat and is_choice:
            starts[position.phase, action == PASS] = index
    return [_verdict(_position(game, start), _move(game, start)) for start in starts.values()]


def _verdict(position: Game, move: Sequence[int]) -> Verdict:
    estimates = Estimates(judged_view(position), [move])
    chosen, advised = estimates.of(move), estimates.advised
    noise = advised.points_error + chosen.points_error
    return Verdict(
        **_position_fields(position),
        chosen=shown_prospect(chosen),
        advised=shown_prospect(advised),
        is_fault=advised.points - chosen.points > max(noise, _LEAST_POINTS),
        outlook=estimates.outlook(),
    )


def _foresight(position: Game, moves: Sequence[Sequence[int]]) -> Foresight:
    """The first of the moves was made, and the others win."""
    estimates, is_declarer = Estimates(judged_view(position), moves), position.to_move == position.declarer
    chosen = estimates.of(moves[0])
    better = next(
        other
        for other in sorted(estimates.prospects, key=lambda other: -other.win_chance)
        if other is not chosen and makes(after(position, other.actions)) == is_declarer
    )
    is_clear = better.win_chance - chosen.win_chance > max(better.win_error + chosen.win_error, _LEAST_CHANCE)
    return Foresight(
        could_have_known=is_clear and chosen is not estimates.advised,
        was_advised=chosen is estimates.advised,
        chosen=shown_prospect(chosen),
        better=shown_prospect(better),
    )


def _mistake(game: Game, mistake: analysis.Mistake) -> Mistake:
    return Mistake(
        **_position_fields(_position(game, mistake.index)),
        action=game.ruleset.action_names[mistake.action],
        best=action_names(mistake.best),
        cost=mistake.cost,
        decisive=mistake.decisive,
    )


def _moment(
    game: Game, position: Game, mistakes: list[analysis.Mistake], moves: Sequence[Sequence[int]]
) -> Moment:
    worst = _mistake(game, max(mistakes, key=lambda mistake: mistake.decisive))
    chosen, *better = map(action_names, moves)
    fields = worst.model_dump(include={"action", "best", "decisive"}) | _position_fields(position)
    return Moment(**fields, cost=sum(mistake.cost for mistake in mistakes), chosen=chosen, better=better)


def _position_fields(position: Game) -> dict[str, Any]:
    assert position.to_move is not None
    view = position.view(position.to_move)
    return auction_fields(view) | {
        "seat": view.seat,
        "phase": view.phase,
        "trick": len(view.plays) // NUM_SEATS + 1 if view.phase == "play" else None,
        "hand": card_names(sort_for_display(view.hand, view.contract)),
        "lying": card_names(view.current_trick),
        "declarer": view.declarer,
        "contract": view.contract,
    }


def _start_of_move(game: Game, index: int) -> int:
    position = _position(game, index)
    return index - len(position.discards) if _is_opening(position) else index


def _is_opening(position: Game) -> bool:
    """Whether the declarer has picked up the skat, and has not yet named the contract."""
    return position.phase in ("discard", "contract") and not position.is_hand


def _move(game: Game, start: int) -> Sequence[int]:
    jumps = len([*takewhile(lambda action: action == JUMP, game.actions[start:])])
    return game.actions[start : start + jumps + move_length(_position(game, start))]


def _best_moves(game: Game, start: int, first: analysis.Mistake) -> list[Sequence[int]]:
    """Of the many best discards, one pair must do."""
    position = _position(game, first.index)
    if not _is_opening(position):
        return [[action] for action in first.best]
    position.apply(first.best[0])
    while _is_opening(position):
        position.apply(best_action(position))
    return [position.actions[start:]]


def _position(game: Game, index: int) -> Game:
    return after(first_position(game), game.actions[:index])
