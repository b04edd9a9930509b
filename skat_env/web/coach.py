"""Hints and reviews. Their searches run in worker processes, each kind with a queue of its own."""

from contextlib import suppress
from typing import NamedTuple

from skat_env.engine.state import BID, JUMP, SKAT_SIZE
from skat_env.game import Game
from skat_env.game.view import SeatView
from skat_env.web.coach_schemas import Hint, Outlook, Prospect, Review
from skat_env.web.estimates import Estimates, judged_view, move_length, shown_prospect
from skat_env.web.problems import ApiError, failure_kept_private
from skat_env.web.registry import BotRegistry
from skat_env.web.review import judged_review
from skat_env.web.snapshot import action_names

_HINT, _REVIEW = "the hint's search", "the review"
_PATIENCE = 4
"""Nothing can stand in for their figures, so hints and reviews get so many times a bot's limits."""


class Judged(NamedTuple):
    moves: list[Prospect]
    outlook: Outlook | None
    belief: list[list[float]]


class Coach:
    def __init__(self, lineup: BotRegistry) -> None:
        self._lineup = lineup

    async def hint(self, position: Game) -> Hint:
        """The search's move, or a named adviser's. If the search fails, it is the policy's move alone."""
        lineup, view = self._lineup, judged_view(position)
        name, (trial,) = lineup.adviser(view.ruleset, view.in_match), view.sample_games(1, seed=0)
        advices = []
        for _ in range(move_length(view)):
            advices.append(await lineup.advice(name, trial.view(view.seat)))
            trial.apply(advices[-1].action)
        actions, is_named = [advice.action for advice in advices], name == lineup.named_adviser
        shares = advices[0].named_probabilities()
        hint = Hint(bot=name, actions=action_names(actions[:SKAT_SIZE]), probabilities=shares)
        with suppress(ApiError), failure_kept_private(_HINT):
            hint.moves, hint.outlook, hint.belief = await lineup.workers.run(
                _HINT, judged_moves, view, actions if is_named else None, patience=_PATIENCE
            )
            if not is_named:
                hint.actions = hint.moves[0].actions[:SKAT_SIZE]
        return hint

    async def review(self, game: Game, seat: int) -> Review:
        with failure_kept_private(_REVIEW):
            return await self._lineup.workers.run(_REVIEW, judged_review, game, seat, patience=_PATIENCE)


def judged_moves(view: SeatView, advised: list[int] | None = None) -> Judged:
    """The advised move comes first, by default the search's own. The others follow by their points."""
    advised = [BID] if advised == [JUMP] else advised  # The lowest bid, said often enough, reaches as far.
    estimates = Estimates(view, [advised] if advised else [])
    first = estimates.of(advised) if advised else estimates.advised
    moves = sorted(estimates.prospects, key=lambda move: (move is not first, -move.points))
    return Judged([*map(shown_prospect, moves)], estimates.outlook(), estimates.belief())
