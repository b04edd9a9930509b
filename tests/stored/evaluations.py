"""Small evaluations of each kind."""

from contextlib import chdir
from functools import partial

from stored.releases import SECOND

from skat_env.evaluation import (
    compare_runs,
    evaluate_deals,
    evaluate_matches,
    evaluate_partnership,
    evaluate_response,
    read_deals,
    run_ladder,
)

TOURNAMENT = {"ruleset": "tournament"}
DUEL = ("heuristic", "random")
# An untrained policy's best action is a near tie, which CPUs would settle differently.
SAMPLED = {"against": "random", "sample": True}


def from_records(path, **ruleset):
    return evaluate_deals(*DUEL, read_deals(path, **ruleset), seed=5, **ruleset)


EVALUATIONS = {
    "deals": partial(evaluate_deals, *DUEL, deals=1100, seed=5),  # More than one batch.
    "policy-deals": partial(evaluate_deals, "ppo-v2", "heuristic", deals=20, seed=5),
    "search-deals": partial(evaluate_deals, "pimc:2", "heuristic", deals=3, seed=5),
    "recorded-deals": partial(from_records, "../release-0.1.0/records.jsonl"),
    "matches": partial(evaluate_matches, "random", "random", matches=140, seed=5),
    "partnership": partial(evaluate_partnership, *DUEL, partner="random", deals=100, seed=5),
    "response": partial(evaluate_response, *DUEL, deals=100, seed=5),
    "ladder": partial(run_ladder, [*DUEL, "ppo"], deals=20, seed=5),
    "compare": partial(compare_runs, ["seeds", "heuristic"], **SAMPLED, deals=20, seed=5),
    "tournament-deals": partial(evaluate_deals, *DUEL, deals=1100, seed=5, **TOURNAMENT),
    "tournament-recorded-deals": partial(from_records, "tournament-records.jsonl", **TOURNAMENT),
    "tournament-lists": partial(evaluate_matches, *DUEL, matches=4, seed=5, **TOURNAMENT),
    "tournament-response": partial(evaluate_response, *DUEL, deals=100, seed=5, **TOURNAMENT),
    "tournament-ladder": partial(run_ladder, [*DUEL, "ppo-tournament-v1"], deals=10, seed=5, **TOURNAMENT),
    "tournament-compare": partial(
        compare_runs, ["tournament-run", "heuristic"], **SAMPLED, deals=10, seed=5, **TOURNAMENT
    ),
}


def evaluate(name):
    """A result names its files, so they are given from the fixtures' folder."""
    with chdir(SECOND):
        return EVALUATIONS[name]()


def recorded_evaluation(path):
    evaluate_deals(*DUEL, deals=4, seed=5, record=path, **TOURNAMENT)
    evaluate_matches("heuristic", "heuristic", matches=1, seed=6, max_rounds=2, record=path, **TOURNAMENT)


def kept_ladder(folder):
    return run_ladder(DUEL, deals=10, seed=5, keep=folder, **TOURNAMENT)
