"""A finished round's mistakes and its turning point, as the page shows them."""

from collections.abc import Sequence
from itertools import groupby

from skat_env import analysis
from skat_env.bots.searching import SearchBot
from skat_env.game import Game
from skat_env.notation import card_names, sort_for_display
from skat_env.records import first_position
from skat_env.search import best_action, makes
from skat_env.web.schemas import Foresight, Mistake, Moment, Review
from skat_env.web.snapshot import action_names, shown_prospect

_DECLARING = ("discard", "contract", "announcement")
_CLEARLY_HIGHER = 0.05


def review(game: Game, seat: int, judge: SearchBot) -> Review:
    """The judge says whether the turning point could be seen coming."""
    found = analysis.analyze(game)
    shown = Review(
        round=game.round_index + 1,
        won=found.wins(seat),
        could_have_won=found.could_have_won(seat),
        mistakes=[_shown(game, mistake) for mistake in found.mistakes],
    )
    for start, group in groupby(found.mistakes, lambda mistake: _start_of_move(game, mistake.index)):
        mistakes, position = [*group], _position(game, start)
        moves = _whole_moves(game, start, mistakes[0])
        shown.moments.append(_moment(game, position, mistakes, moves))
        if found.turning_point in mistakes:
            shown.turning_point = shown.moments[-1]
            shown.foresight = _foresight(judge, position, moves)
    return shown


def _shown(game: Game, mistake: analysis.Mistake) -> Mistake:
    position = _position(game, mistake.index)
    return Mistake(
        seat=mistake.seat,
        phase=position.phase,
        trick=mistake.trick,
        lying=card_names(position.current_trick),
        action=game.ruleset.action_names[mistake.action],
        best=action_names(mistake.best),
        cost=mistake.cost,
        decisive=mistake.decisive,
    )


def _moment(game: Game, position: Game, mistakes: list[analysis.Mistake], moves: list[list[int]]) -> Moment:
    worst = _shown(game, max(mistakes, key=lambda mistake: mistake.decisive))
    chosen, *better = map(action_names, moves)
    return Moment(
        **worst.model_dump(exclude={"cost"}),
        cost=sum(mistake.cost for mistake in mistakes),
        hand=card_names(sort_for_display(position.hands[worst.seat], position.contract)),
        chosen=chosen,
        better=better,
    )


def _start_of_move(game: Game, index: int) -> int:
    while index and {_position(game, at).phase for at in (index - 1, index)} <= {*_DECLARING}:
        index -= 1
    return index


def _whole_moves(game: Game, start: int, first: analysis.Mistake) -> list[list[int]]:
    """The move that was made, and then the best ones. Of the many best declarations, one must do."""
    if _position(game, start).phase not in _DECLARING:
        return [[action] for action in (first.action, *first.best)]
    best = _after(_position(game, first.index), first.best[:1])
    while best.phase in _DECLARING:
        best.apply(best_action(best))
    return [[*game.actions[start : first.first_play]], [*best.actions[start:]]]


def _foresight(judge: SearchBot, position: Game, moves: list[list[int]]) -> Foresight:
    assert position.to_move is not None
    chosen, *others = judge.prospects(position.view(position.to_move), moves)
    is_declarer = position.to_move == position.declarer
    better = next(
        other
        for other in sorted(others, key=lambda other: -other.win_chance)
        if makes(_after(position, other.actions)) == is_declarer
    )
    return Foresight(
        could_have_known=better.win_chance >= chosen.win_chance + _CLEARLY_HIGHER,
        chosen=shown_prospect(chosen),
        better=shown_prospect(better),
    )


def _position(game: Game, index: int) -> Game:
    return _after(first_position(game), game.actions[:index])


def _after(position: Game, actions: Sequence[int]) -> Game:
    position = position.copy()
    for action in actions:
        position.apply(action)
    return position
