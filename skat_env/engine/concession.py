"""A tournament game that one side gives up, settled as the International Skat Server does in its records."""

from skat_env.engine.bits import count
from skat_env.engine.cards import NULL, TOTAL_POINTS
from skat_env.engine.game_value import HALF_THE_POINTS, game_value, is_made
from skat_env.engine.jit import kernel
from skat_env.engine.scoring import declarer_points, defender_points
from skat_env.engine.state import NUM_SEATS, NUM_TRICKS
from skat_env.engine.tournament import declarer_matadors, score_game
from skat_env.engine.tricks import next_seat
from skat_env.engine.types import Structs

CARDS_BEFORE_SCHNEIDER = 2
"""A declarer who gives up before playing so many is not made schneider or schwarz."""


@kernel
def concede(tables: Structs, by_declarer: bool) -> None:
    """End a game that is in play. The other side gets the remaining tricks; in Null, the defenders do."""
    table = tables[0]
    public = table.public
    rest = TOTAL_POINTS - declarer_points(public, table.discards) - defender_points(public)
    if by_declarer or public.contract == NULL:
        public.trick_points[next_seat(public.declarer)] += rest
    else:
        public.trick_points[public.declarer] += rest
        public.declarer_tricks += NUM_TRICKS - public.num_plays // NUM_SEATS

    points, tricks = declarer_points(public, table.discards), public.declarer_tricks
    was_made = not by_declarer if public.contract == NULL else is_made(public, points, tricks)
    if by_declarer and count(public.played[public.declarer]) < CARDS_BEFORE_SCHNEIDER:
        points, tricks = HALF_THE_POINTS, 1
    score_game(table, game_value(public, declarer_matadors(table), points, tricks), was_made)
