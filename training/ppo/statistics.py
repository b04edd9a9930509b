"""What TensorBoard shows of the games that an iteration played."""

from collections.abc import Mapping

from skat_env.engine.state import NOBODY, OUVERT
from skat_env.engine.types import Structs
from skat_env.game import Ruleset, outcomes


def tally(rounds: Structs, ruleset: Ruleset) -> dict[str, float]:
    """Counts, which the ranks can add up."""
    found = outcomes(rounds)
    games = found[found["declarer"] != NOBODY]
    kinds = {name: games["contract"] == index for index, name in enumerate(ruleset.contract_names)}
    kinds |= {"hand": games["is_hand"], "ouvert": games["announcement"] == OUVERT}
    counts = {"rounds": len(rounds), "games": len(games), "gains": found["gains"].mean(axis=1).sum()}
    counts |= {name: games[name].sum() for name in ("declarer_won", "declarer_points", "bid", "is_overbid")}
    for name, is_of_kind in kinds.items():
        counts |= {name: is_of_kind.sum(), f"{name} won": games["declarer_won"][is_of_kind].sum()}
    return {name: float(count) for name, count in counts.items()}


def game_metrics(totals: Mapping[str, float], ruleset: Ruleset) -> dict[str, float]:
    """A ratio is left out while there is nothing to divide by."""
    kinds = (*ruleset.contract_names, *(("hand", "ouvert") if ruleset.has_auction else ()))
    ratios = {
        "game/declarer_win_rate": (totals["declarer_won"], totals["games"]),
        "game/declarer_points": (totals["declarer_points"], totals["games"]),
        **{f"contract_share/{name}": (totals[name], totals["games"]) for name in kinds},
        **{f"win_rate/{name}": (totals[f"{name} won"], totals[name]) for name in kinds},
    }
    if ruleset.has_auction:
        ratios |= {
            "game/passed_share": (totals["rounds"] - totals["games"], totals["rounds"]),
            "game/mean_bid": (totals["bid"], totals["games"]),
            "game/overbid_share": (totals["is_overbid"], totals["games"]),
            "game/points_a_deal": (totals["gains"], totals["rounds"]),
        }
    return {name: part / whole for name, (part, whole) in ratios.items() if whole}
