"""Hints and reviews. Their searches run in worker processes, each kind with a queue of its own."""

from contextlib import suppress
from functools import cache

from skat_env.bots import load_bot
from skat_env.bots.advice import default_bot
from skat_env.bots.searching import SearchBot
from skat_env.engine.state import BID, JUMP, SKAT_SIZE
from skat_env.game import Game
from skat_env.game.view import SeatView
from skat_env.web.problems import ApiError, failure_kept_private
from skat_env.web.registry import BotRegistry
from skat_env.web.review import review
from skat_env.web.schemas import Hint, Prospect, Review
from skat_env.web.snapshot import action_names, shown_prospect
from skat_env.web.workers import Workers

_HINT, _REVIEW = "the hint's search", "the review"
_HINT_WORLDS, _REVIEW_WORLDS = 128, 512


async def ask_for_hint(lineup: BotRegistry, view: SeatView) -> Hint:
    """The hint bot's move and, unless the search fails, what each move promises."""
    name, (trial,) = lineup.adviser(view.ruleset, view.in_match), view.sample_games(1, seed=0)
    is_discarding, advices = view.phase == "discard", []
    for _ in range(SKAT_SIZE + 1 if is_discarding else 1):
        advices.append(await lineup.advice(name, trial.view(view.seat)))
        trial.apply(advices[-1].action)
    actions = [advice.action for advice in advices]
    hint = Hint(
        bot=name, actions=action_names(actions[:SKAT_SIZE]), probabilities=advices[0].named_probabilities()
    )
    with suppress(ApiError), failure_kept_private(_HINT):
        first, *others = await lineup.workers.run(_HINT, judged_moves, view, actions)
        kept = [first] if name == lineup.named_adviser else []
        hint.moves = kept + sorted([first, *others][len(kept) :], key=lambda move: -move.points)
    return hint


async def ask_for_review(workers: Workers, game: Game, seat: int) -> Review:
    with failure_kept_private(_REVIEW):
        return await workers.run(_REVIEW, judged_review, game, seat)


def judged_moves(view: SeatView, advised: list[int]) -> list[Prospect]:
    """The advised move comes first. A jump is weighed as the lowest bid."""
    judge = _judge(default_bot(view.ruleset, view.in_match), _HINT_WORLDS)
    return [*map(shown_prospect, judge.prospects(view, [[BID] if advised == [JUMP] else advised]))]


def judged_review(game: Game, seat: int) -> Review:
    """A turning point is about the round, so the judge plays for that even in a match."""
    return review(game, seat, _judge(default_bot(game.ruleset), _REVIEW_WORLDS))


@cache
def _judge(name: str, worlds: int) -> SearchBot:
    return SearchBot(load_bot(name), 0, worlds)
