"""`run_ladder`: a round robin on the same duplicate deals."""

import contextlib
import itertools
from collections.abc import Generator, Sequence

from skat_env.bots import BotSpec
from skat_env.errors import SkatError, one_of, whole_number
from skat_env.evaluation.batches import Batch
from skat_env.evaluation.entrants import BASELINE, NO_CURVE, checkpoint_of, load_entrants
from skat_env.evaluation.intervals import estimate_difference
from skat_env.evaluation.pairings import PairingStore
from skat_env.evaluation.players import Player
from skat_env.evaluation.ratings import Wins, fit_ratings
from skat_env.evaluation.schedule import DUPLICATE, File, deal_streams, join, progress_bar, split
from skat_env.evaluation.standings import Ladder, Standing
from skat_env.evaluation.workers import play_batches, worker_count
from skat_env.files import user_path
from skat_env.game.settings import SINGLE_ROUND

MAX_DEALS = 1_000_000
MAX_TOTAL_DEALS = 100_000_000


def run_ladder(
    bots: Sequence[BotSpec],
    deals: int = 2_000,
    seed: int = 0,
    workers: int | None = 1,
    *,
    anchor: str | None = None,
    checkpoints: int = 8,
    keep: File | None = None,
    fresh: bool = False,
    needs_curve: bool = False,
    sample: bool = False,
    progress: bool = False,
) -> Ladder:
    """Play each bot against each other as `evaluate_deals` does, and rate them.

    A run folder stands for at most `checkpoints` of its policies. Each finished pairing is saved in the
    folder `keep`, and is not played again unless `fresh` is set, or a setting or one of its bots has changed.
    With `needs_curve`, a ladder without checkpoints is refused before it plays.
    """
    deals, seed = whole_number("deals", deals, 1, MAX_DEALS), whole_number("seed", seed, 0)
    workers = worker_count(workers)
    players = load_entrants(bots, checkpoints, sample)
    if needs_curve and not any(map(checkpoint_of, players)):
        raise SkatError(NO_CURVE)
    names = [player.name for player in players]
    if anchor is None:
        anchor = next((name for name in names if name.strip().lower() == BASELINE), names[0])
    one_of("anchor", anchor, names)
    pairs = list(itertools.combinations(range(len(players)), 2))
    if len(pairs) * deals > MAX_TOTAL_DEALS:
        raise SkatError(f"a ladder plays at most {MAX_TOTAL_DEALS:,} deals in all; use fewer bots or deals")

    store = PairingStore(None if keep is None else user_path(keep), players, deals, seed)
    wins = {pair: kept for pair in pairs if not fresh and (kept := store.load(pair)) is not None}
    missing = [pair for pair in pairs if pair not in wins]
    with contextlib.closing(_play(players, missing, deals, seed, workers, progress)) as played:
        for pair, won in played:
            wins[pair] = won
            store.save(pair, won)

    ratings = fit_ratings({pair: wins[pair] for pair in pairs}, len(players), names.index(anchor))
    standings = [
        Standing(player.name, player.cheats, rating, checkpoint_of(player))
        for player, rating in zip(players, ratings, strict=True)
    ]
    standings.sort(key=lambda standing: -standing.rating.value)
    edges = {(names[one], names[other]): estimate_difference(*wins[one, other]) for one, other in pairs}
    return Ladder(deals, seed, sample, anchor, standings, edges, reused=len(pairs) - len(missing))


def _play(
    players: list[Player], pairs: list[tuple[int, int]], deals: int, seed: int, workers: int, progress: bool
) -> Generator[tuple[tuple[int, int], Wins], None, None]:
    """Yield each pairing as it ends. All share one set of workers."""
    streams = deal_streams(seed, deals)
    jobs = {pair: split(players, Batch(pair, DUPLICATE, SINGLE_ROUND, seed, 0, streams)) for pair in pairs}
    batches = list(itertools.chain.from_iterable(jobs.values()))
    with (
        progress_bar(progress, "deals", len(pairs) * deals) as advance,
        contextlib.closing(play_batches(players, batches, workers)) as results,
    ):
        for pair, job in jobs.items():
            won = join(itertools.islice(results, len(job)), advance).rounds["won"]
            yield pair, won.reshape(deals, len(DUPLICATE)).T
