"""`sample_games`: whole games that give a seat's view, for a search of one's own."""

from skat_env.engine.bits import count
from skat_env.engine.chance import Streams, random_below, random_member
from skat_env.engine.jit import inner, kernel
from skat_env.engine.rules import apply_action
from skat_env.engine.state import DISCARDING, NO_CARD, Table
from skat_env.engine.types import Structs
from skat_env.errors import SkatError, whole_number
from skat_env.game import Game, SeatView
from skat_env.game.seeds import Seed, derive_seed, random_streams
from skat_env.search.belief import Belief
from skat_env.search.worlds import sample_worlds

MAX_GAMES = 1_000_000


def sample_games(view: SeatView, count: int, seed: Seed = None, belief: Belief | None = None) -> list[Game]:
    """Whole games with a legal history that give this view, drawn by a belief or else with equal chance.

    >>> view = Game.deal(seed=7).view(1)
    >>> all(game.view(1) == view for game in sample_games(view, 8, seed=0))
    True
    """
    if not isinstance(view, SeatView):
        raise SkatError(f"sample_games takes a view, such as game.view(seat), not {type(view).__name__}")
    count = whole_number("the number of games", count, 0, MAX_GAMES)
    # With the seed's own stream, the games would be tied to the deal that the same seed gives.
    tables = sample_tables(view.struct, random_streams(derive_seed(seed, "sampled games")), count, belief)
    games = [Game.__new__(Game) for _ in range(count)]
    for game, table in zip(games, tables.reshape(-1, 1), strict=True):
        game.struct = table  # Each owns its row, so `from_struct` would check and copy it for nothing.
    return games


def sample_tables(view: Structs, stream: Streams, number: int, belief: Belief | None = None) -> Structs:
    """`sample_games` for the engine's structs."""
    worlds = (sample_worlds if belief is None else belief.sample_worlds)(view, stream, number)
    _draw_histories(view, stream, worlds)
    return worlds


@kernel
def _draw_histories(views: Structs, stream: Streams, worlds: Structs) -> None:
    """Draw the dealt skat and the order of the discards. Each world has equally many such histories."""
    is_declarer = views[0].seat == views[0].public.declarer
    for world in worlds:
        if world.first_discard != NO_CARD:
            world.first_discard = random_member(stream, 0, world.discards)
            if not is_declarer:
                _draw_skat(stream, world)
        elif world.public.phase == DISCARDING and not is_declarer:
            # A defender cannot tell whether the first card is gone: it is any of the twelve, or none.
            hand = world.hands[world.public.declarer]
            if random_below(stream, 0, count(hand) + 1):
                apply_action(world, random_member(stream, 0, hand))


@inner
def _draw_skat(stream: Streams, world: Table) -> None:
    declarer = world.public.declarer
    twelve = world.hands[declarer] | world.public.played[declarer] | world.discards
    first = 1 << random_member(stream, 0, twelve)
    world.skat = first | 1 << random_member(stream, 0, twelve & ~first)
