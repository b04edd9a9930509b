"""A finished round's mistakes, as the page shows them."""

from skat_env import analysis
from skat_env.engine.state import NUM_SEATS, SKAT_SIZE
from skat_env.game import Game
from skat_env.notation import ACTION_NAMES, card_names
from skat_env.web.schemas import Mistake, Review


def review(game: Game, seat: int) -> Review:
    found = analysis.analyze(game)
    return Review(
        round=game.round_index + 1,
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
