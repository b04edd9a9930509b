"""A finished round's mistakes, as the page shows them."""

import contextlib

from skat_env import analysis
from skat_env.engine.state import NUM_SEATS, SKAT_SIZE
from skat_env.game import Game
from skat_env.notation import ACTION_NAMES, card_names
from skat_env.web.problems import ApiError
from skat_env.web.schemas import Mistake, Review
from skat_env.web.workers import Workers

_JOB = "the review"


async def review_in_time(game: Game, seat: int, workers: Workers) -> Review:
    """A declarer's discards and contract are judged too, if that can be done within the search limit."""
    if seat == game.declarer:
        with contextlib.suppress(ApiError):
            return await workers.run(_JOB, review, game, seat, False)
    return await workers.run(_JOB, review, game, seat, True)


def review(game: Game, seat: int, cards_only: bool) -> Review:
    """`cards_only` takes the discards and the contract as given, which saves most of the search."""
    found = analysis.analyze(game, analysis.FIRST_PLAY if cards_only else 0)
    return Review(
        round=game.round_index + 1,
        cards_only=cards_only,
        won=found.wins(seat),
        could_have_won=found.could_have_won(seat),
        mistakes=[_shown(game, mistake) for mistake in found.mistakes],
    )


def _shown(game: Game, mistake: analysis.Mistake) -> Mistake:
    if mistake.trick is None:
        phase, lying = "discard" if mistake.index < SKAT_SIZE else "contract", []
    else:
        place = (mistake.index - analysis.FIRST_PLAY) % NUM_SEATS
        phase, lying = "play", card_names(game.tricks[mistake.trick - 1].cards[:place])
    return Mistake(
        seat=mistake.seat,
        phase=phase,
        trick=mistake.trick,
        lying=lying,
        action=ACTION_NAMES[mistake.action],
        best=[ACTION_NAMES[action] for action in mistake.best],
        cost=mistake.cost,
        decisive=mistake.decisive,
    )
