"""`compare_runs`: groups of training runs, one for each setting, against one opponent on the same deals."""

import os
from collections.abc import Sequence
from concurrent.futures import Executor
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from skat_env.bots import BotSpec
from skat_env.bots.loading import spec_name
from skat_env.errors import SkatError, printable, whole_number
from skat_env.evaluation import runs
from skat_env.evaluation.deals import Deals
from skat_env.evaluation.measures import measure_of
from skat_env.evaluation.players import Player, label
from skat_env.evaluation.report import learning_curves
from skat_env.evaluation.results import csv_text, format_header
from skat_env.evaluation.runner import MAX_PAIRING_DEALS, Runner, check_total
from skat_env.evaluation.runs import AXES, TrainingProgress
from skat_env.evaluation.statistics import Estimate, estimate_over_seeds, estimate_points
from skat_env.game.rulesets import Ruleset, RulesetLike

MAX_RUNS = 128
_CURVE_POINTS = 6


class Group(NamedTuple):
    name: str
    cheats: bool
    is_fixed: bool
    """A bot that is no folder is taken as it is, so its interval covers the deals alone."""
    edge: Estimate
    """A folder's interval covers seeds and deals. With one seed it holds every edge."""
    difference: Estimate | None
    """Its edge minus the first group's."""
    runs: dict[str, Estimate]
    """Each run's edge, with an interval that covers the deals alone."""
    curve: list[tuple[TrainingProgress, Estimate]]

    @property
    def seeds(self) -> int:
        return len(self.runs)

    @property
    def has_interval(self) -> bool:
        return self.is_fixed or self.seeds > 1

    @property
    def label(self) -> str:
        return label(self.name, self.cheats)


@dataclass(frozen=True)
class Comparison:
    against: str
    deals: int
    seed: int
    sample: bool
    ruleset: Ruleset
    rows: list[Group]
    """In the order given."""

    @property
    def warnings(self) -> list[str]:
        return [
            f"{group.name} has one seed, so the spread between seeds is unknown; train with --seeds 0,1,2"
            for group in self.rows
            if not group.has_interval
        ]

    def to_dict(self) -> dict[str, Any]:
        rows = [_row(group) | _details(group) for group in self.rows]
        return {**self._settings(), "warnings": self.warnings, "rows": rows}

    def to_csv(self) -> str:
        """One row for each group."""
        return csv_text([_row(group) | self._settings() for group in self.rows])

    def curve_svg(self, x_axis: str = "deals") -> str:
        """Each group's edge against its training `deals`, `iteration` or `seconds`. One seed gets no band."""
        lines = {
            f"{group.label}, {group.seeds} seed{'s' * (group.seeds > 1)}": [
                (at, edge if group.seeds > 1 else Estimate(*[edge.value] * 3)) for at, edge in group.curve
            ]
            for group in self.rows
            if group.curve
        }
        levels = {group.label: group.edge.value for group in self.rows if not group.curve}
        title = f"Edge over {self.against} in {measure_of(self.ruleset).unit}, with 95% intervals"
        return learning_curves(title, x_axis, lines, levels)

    def _settings(self) -> dict[str, Any]:
        settings = {"against": self.against, "deals": self.deals, "seed": self.seed, "sample": self.sample}
        return format_header("skat-compare", self.ruleset) | settings


def _row(group: Group) -> dict[str, Any]:
    difference = (group.difference or group.edge).fields("difference")
    return {
        "name": group.name,
        "seeds": group.seeds,
        **group.edge.fields("edge"),
        **(difference if group.difference else dict.fromkeys(difference)),
        "cheats": group.cheats,
    }


def _details(group: Group) -> dict[str, Any]:
    return {
        "covers_seeds": not group.is_fixed,
        "runs": [{"name": name, **edge.fields("edge")} for name, edge in group.runs.items()],
        "curve": [{key: getattr(at, key) for key in AXES} | edge.fields("edge") for at, edge in group.curve],
    }


def compare_runs(
    groups: Sequence[BotSpec],
    against: BotSpec = runs.BASELINE,
    deals: int = 2_000,
    seed: int = 0,
    workers: int | None = 1,
    *,
    checkpoints: int | None = None,
    needs_curve: bool = False,
    sample: bool = False,
    progress: bool = False,
    ruleset: RulesetLike | None = None,
    executor: Executor | None = None,
) -> Comparison:
    """A group is a folder with a run for each seed. A single run, or any other bot, is a group of one.

    A bot that is no folder is taken as it is, and its differences are paired deal by deal.
    Runs that differ in a setting, or share a seed, are refused as a group. A curve has at most `checkpoints`
    points, by default 6: iterations that all the group's runs have kept, and their ends.
    With `needs_curve`, groups without any checkpoint are refused before they play.
    """
    deals = whole_number("deals", deals, 2, MAX_PAIRING_DEALS)
    groups = [groups] if isinstance(groups, str | os.PathLike) else list(groups)
    members = [runs.runs_of(group) for group in groups]
    if not 1 <= sum(map(len, members)) <= MAX_RUNS:
        raise SkatError(f"a comparison takes from 1 to {MAX_RUNS} runs, not {sum(map(len, members))}")
    is_fixed = [not runs.run_folder(group) for group in groups]
    checkpoints = runs.checkpoint_count(checkpoints, _CURVE_POINTS, not all(is_fixed))
    opponent = Player(against, sample=sample)
    stages = [_stages(seeds, checkpoints, sample) for seeds in members]
    players = [opponent, *(player for group in stages for stage in group for player in stage)]
    runner = Runner(players, seed, workers, sample, progress, ruleset, executor)
    check_total(len(players) - 1, deals)
    if needs_curve and not any(_progress(stage) for group in stages for stage in group):
        raise SkatError(runs.NO_CURVE)

    measure, pairs = runner.measure, [(bot, 0) for bot in range(1, len(players))]
    played = runner.play_pairs(pairs, Deals.of(deals, runner.seed))
    edges = {players[bot]: measure.samples(outcomes) for (bot, _), outcomes in played.items()}

    rows: list[Group] = []
    bound, first = measure.bound, np.array([edges[player] for player in stages[0][-1]])
    for spec, group, fixed in zip(groups, stages, is_fixed, strict=True):
        by_stage, ends = [np.array([edges[player] for player in stage]) for stage in group], group[-1]
        estimates = [
            measure.estimate(stage[0]) if fixed else estimate_over_seeds(stage, bound) for stage in by_stage
        ]
        if fixed and is_fixed[0]:
            difference = estimate_points(by_stage[-1][0] - first[0])
        elif fixed or is_fixed[0]:  # Only one side has seeds.
            difference = estimate_over_seeds(by_stage[-1] - first, 2 * bound)
        else:
            difference = estimate_over_seeds(by_stage[-1], 2 * bound, minus=first)
        rows.append(
            Group(
                name=printable(spec_name(spec)) if isinstance(spec, str | os.PathLike) else ends[0].name,
                cheats=ends[0].cheats,
                is_fixed=fixed,
                edge=estimates[-1],
                difference=difference if rows else None,
                runs={player.name: measure.estimate(edges[player]) for player in ends},
                curve=[(at, edge) for at, edge in zip(map(_progress, group), estimates, strict=True) if at],
            )
        )
    return Comparison(opponent.label, deals, runner.seed, sample, runner.ruleset, rows)


def _stages(seeds: list[BotSpec], most: int, sample: bool) -> list[list[Player]]:
    """[stage, run]: the policies that the runs have kept of the same iterations, and last the newest."""
    ends = [Player(run, sample=sample) for run in seeds]
    runs.check_seeds(ends)
    kept = [runs.kept_policies(folder) if (folder := runs.run_folder(run)) else {} for run in seeds]
    reached = min((at.iteration if (at := runs.checkpoint_of(end)) else 0) for end in ends)
    shared = sorted(at for at in kept[0] if at < reached and all(at in files for files in kept))
    earlier = [shared[index] for index in runs.thin_out(len(shared) + 1, most)[:-1]]
    return [*([Player(files[at], sample=sample) for files in kept] for at in earlier), ends]


def _progress(stage: list[Player]) -> TrainingProgress | None:
    """How far these policies were trained, on average, if each says so."""
    found = [at for player in stage if (at := runs.checkpoint_of(player))]
    if len(found) < len(stage):
        return None
    return TrainingProgress(found[0].run, *np.mean([at[1:] for at in found], axis=0).tolist())
