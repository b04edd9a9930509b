"""`run_ladder`: a round robin on the same duplicate deals."""

import contextlib
import itertools
import os
from collections.abc import Mapping, Sequence
from typing import Any

from numpy.typing import NDArray

from skat_env.bots import BotSpec
from skat_env.errors import SkatError, one_of, whole_number
from skat_env.evaluation.edges import deal_edges
from skat_env.evaluation.entrants import BASELINE, NO_CURVE, checkpoint_of, load_entrants
from skat_env.evaluation.intervals import Estimate, estimate_difference, estimate_points
from skat_env.evaluation.pairings import PairingStore
from skat_env.evaluation.players import Player, check_sampling, common_ruleset
from skat_env.evaluation.playing import Pair, play_pairs
from skat_env.evaluation.ratings import fit_point_ratings, fit_ratings
from skat_env.evaluation.schedule import File
from skat_env.evaluation.standings import Ladder, Standing
from skat_env.evaluation.workers import worker_count
from skat_env.files import user_path
from skat_env.game.rulesets import Ruleset, RulesetLike

MAX_DEALS = 1_000_000
MAX_TOTAL_DEALS = 100_000_000


def run_ladder(
    bots: Sequence[BotSpec],
    deals: int = 2_000,
    seed: int = 0,
    workers: int | None = 1,
    *,
    anchor: File | None = None,
    checkpoints: int | None = None,
    keep: File | None = None,
    fresh: bool = False,
    needs_curve: bool = False,
    sample: bool = False,
    progress: bool = False,
    ruleset: RulesetLike | None = None,
) -> Ladder:
    """Play each bot against each other as `evaluate_deals` does, and rate them.

    A run folder stands for at most `checkpoints` of its policies, by default 8. Each finished pairing of
    policies and built-in bots is saved in the folder `keep`, and is not played again unless `fresh` is set,
    or a setting or one of its bots has changed.
    With `needs_curve`, a ladder without checkpoints is refused before it plays.
    """
    deals, seed = whole_number("deals", deals, 1, MAX_DEALS), whole_number("seed", seed, 0)
    if fresh and keep is None:
        raise SkatError("fresh has no effect without keep, as no pairing is kept; leave it out")
    workers, players = worker_count(workers), load_entrants(bots, checkpoints, sample)
    ruleset = common_ruleset(players, ruleset)
    check_sampling(players, sample)
    if needs_curve and not any(map(checkpoint_of, players)):
        raise SkatError(NO_CURVE)
    names = [player.name for player in players]
    if anchor is None:
        anchor = next((name for name in names if name.strip().lower() == BASELINE), names[0])
    anchor = one_of("anchor", os.fspath(anchor) if isinstance(anchor, os.PathLike) else anchor, names)
    # One bot against two others is not the mirror of the reverse, as the first ruleset's two seatings are.
    pairs = list(
        (itertools.permutations if ruleset.has_auction else itertools.combinations)(range(len(names)), 2)
    )
    check_total(len(pairs), deals)

    store = PairingStore(None if keep is None else user_path(keep), players, deals, seed, ruleset)
    found = {pair: kept for pair in pairs if not fresh and (kept := store.load(pair)) is not None}
    missing = [pair for pair in pairs if pair not in found]
    with contextlib.closing(play_pairs(players, missing, deals, seed, ruleset, workers, progress)) as played:
        for pair, rounds in played:
            found[pair] = (
                deal_edges(rounds, ruleset) if ruleset.has_auction else rounds["won"].reshape(deals, -1).T
            )
            store.save(pair, found[pair])

    found = {pair: found[pair] for pair in pairs}
    ratings = _ratings(found, players, names.index(anchor), ruleset)
    if ruleset.has_auction:
        edges = {pair: estimate_points(samples) for pair, samples in found.items()}
    else:
        edges = {pair: estimate_difference(*wins) for pair, wins in found.items()}
    standings = [
        Standing(player.name, player.cheats, rating, checkpoint_of(player))
        for player, rating in zip(players, ratings, strict=True)
    ]
    standings.sort(key=lambda standing: -standing.rating.value)
    by_name = {(names[one], names[other]): edge for (one, other), edge in edges.items()}
    return Ladder(deals, seed, sample, anchor, standings, by_name, len(pairs) - len(missing), ruleset)


def _ratings(
    found: Mapping[Pair, NDArray[Any]], players: Sequence[Player], anchor: int, ruleset: Ruleset
) -> list[Estimate]:
    """A bot that is there twice is fitted once, since its copy's games are no new evidence."""
    keys: list[object] = [player.likeness for player in players]
    if len(set(keys)) == 1:  # A bot against only itself shows how far luck goes.
        keys = [*range(len(players))]
    distinct = [*dict.fromkeys(keys)]
    places = {keys.index(key): place for place, key in enumerate(distinct)}
    samples = {(places[a], places[b]): each for (a, b), each in found.items() if {a, b} <= places.keys()}
    fit = fit_point_ratings if ruleset.has_auction else fit_ratings
    ratings = fit(samples, len(distinct), distinct.index(keys[anchor]))
    return [ratings[distinct.index(key)] for key in keys]


def check_total(pairs: int, deals: int) -> None:
    if pairs * deals > MAX_TOTAL_DEALS:
        raise SkatError(f"at most {MAX_TOTAL_DEALS:,} deals in all are played; use fewer bots or deals")
