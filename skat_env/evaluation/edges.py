"""The edge: what one duplicate deal says of a bot, in each ruleset."""

import numpy as np

from skat_env.engine.game_value import DEFENDER_BONUS
from skat_env.engine.state import NUM_SEATS
from skat_env.engine.types import Structs
from skat_env.evaluation.batches import Seating
from skat_env.evaluation.intervals import Estimate, Floats, estimate_mean, estimate_points
from skat_env.evaluation.schedule import DUPLICATE, EACH_SEAT
from skat_env.game.match import MOST_LOST
from skat_env.game.rulesets import Ruleset


def edge_seatings(ruleset: Ruleset) -> tuple[Seating, ...]:
    return EACH_SEAT if ruleset.has_auction else DUPLICATE


def edge_unit(ruleset: Ruleset) -> str:
    return "tournament points a deal" if ruleset.has_auction else "percentage points"


def edge_bound(ruleset: Ruleset) -> float:
    """No edge lies further from zero. In tournament Skat, that takes a game lost at the highest bid."""
    return float(MOST_LOST + DEFENDER_BONUS) if ruleset.has_auction else 100.0


def deal_edges(rounds: Structs, ruleset: Ruleset) -> Floats:
    """[deal]: the bot's edge on each deal that was played under `edge_seatings`."""
    by_seating = rounds.reshape(-1, len(edge_seatings(ruleset)))
    if ruleset.has_auction:
        return np.asarray(of_the_bot(leads(by_seating)).mean(axis=1))
    return np.asarray(100.0 * by_seating["won"][:, 0] - 100.0 * by_seating["won"][:, 1])


def estimate_edge(edges: Floats, ruleset: Ruleset) -> Estimate:
    return (
        estimate_points(edges)
        if ruleset.has_auction
        else estimate_mean(edges, -edge_bound(ruleset), edge_bound(ruleset))
    )


def leads(rounds: Structs) -> Floats:
    """[..., place]: each player's tournament points minus the mean of the other two's."""
    gains = rounds["gains"].astype(float)
    return np.asarray(gains - (gains.sum(axis=-1, keepdims=True) - gains) / (NUM_SEATS - 1))


def of_the_bot(figures: Floats) -> Floats:
    """From [deal, seating, ..., place] under `EACH_SEAT`, where seating `i` has the bot in place `i`."""
    return np.stack([figures[:, place, ..., place] for place in range(NUM_SEATS)], axis=1)
