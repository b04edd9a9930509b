"""One learning curve through several runs, each of which started from the one before."""

import argparse
from pathlib import Path

import numpy as np

from skat_env import load_bot
from skat_env.evaluation import evaluate_deals
from skat_env.evaluation.report import Series, line_chart
from skat_env.evaluation.statistics import Estimate
from skat_env.files import write_atomically

POINTS_PER_RUN, DEALS, SEED = 6, 4000, 11


def policies_of(run: Path) -> list[Path]:
    return sorted(run.glob("policies/iteration-*.onnx"))


def curves(runs: list[Path]) -> dict[str, Series]:
    """Each run's edge over `heuristic`, by the deals of all runs so far."""
    lines: dict[str, Series] = {}
    series: Series = []
    for run in runs:
        policies, series = policies_of(run), series[-1:]
        earlier_deals = series[0][0] if series else 0
        places = np.linspace(0, len(policies) - 1, POINTS_PER_RUN + len(series))[len(series) :]
        for place in np.unique(places.round().astype(int)):
            bot = load_bot(policies[place])
            result = evaluate_deals(bot, "heuristic", DEALS, SEED)
            deals = earlier_deals + getattr(bot, "metadata", {})["training"]["deals"]
            series.append((deals, Estimate(result.edge, result.edge_low, result.edge_high)))
        lines[run.name] = series
    return lines


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("runs", nargs="+", type=Path)
    parser.add_argument("--out", type=Path, default=Path("docs/images/learning-curve.svg"))
    options = parser.parse_args()
    for run in options.runs:
        if not policies_of(run):
            parser.error(f"{run} holds no policies of a run")
    title = "Edge over heuristic, with 95% intervals"
    write_atomically(options.out, line_chart(title, "Deals of training", curves(options.runs), {}))


if __name__ == "__main__":
    main()
