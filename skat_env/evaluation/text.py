"""Results for a terminal."""

from collections.abc import Iterable, Iterator
from typing import Any

from rich import box
from rich.console import Console
from rich.table import Table
from rich.text import Text

from skat_env.evaluation.comparison import Comparison
from skat_env.evaluation.ladder import Ladder
from skat_env.evaluation.measures import measure_of
from skat_env.evaluation.players import label
from skat_env.evaluation.results import DealResult, MatchWins, PartnerResult, PointsResult, Result, RoleGains
from skat_env.evaluation.statistics import UNDECIDED, Estimate

_AFTER_A_STOP = "The test chose when to stop, so the edge and its interval lean that way."
_VERDICTS = {
    "low": "low, so the edge is below {high:+g}. " + _AFTER_A_STOP,
    "high": "high, so the edge is above {low:+g}. " + _AFTER_A_STOP,
    UNDECIDED: "undecided between {low:+g} and {high:+g}; it needs more deals.",
}


def print_result(result: Result[Any]) -> None:
    console = _console()
    bot, opponent = _label(result, result.bot), _label(result, result.opponent)
    for index, line in enumerate(_headlines(result)):
        console.print(line, style="bold" if index == 1 else None, soft_wrap=True)
    if result.phases:
        console.print(f"\nWhat {opponent} gains when {bot} takes over one phase", soft_wrap=True)
        table = _table("Phase", "Edge", "95% interval")
        for phase, fields in result.phases.items():
            edge = Estimate(*fields.values())
            table.add_row(phase, f"{edge.value:+.1f}", edge.interval(1))
        console.print(table)
    titles = {
        "declarer": f"Declaring: {bot}",
        "defender": f"Defending: {opponent} declares",
        "self_play": f"{opponent} against itself",
    }
    if isinstance(result, PartnerResult):
        partner = _label(result, result.partner)
        pairs = [(bot, partner), (partner, bot), (partner, partner)]
        titles = {
            role: f"{opponent} declares against {first} and {second}"
            for role, (first, second) in zip(result.roles, pairs, strict=True)
        }
    for role, parts in result.roles.items():
        console.print(f"\n{titles[role]}", soft_wrap=True)
        table = _table(*parts["all"].cells("all"))
        for name, part in parts.items():
            table.add_row(*part.cells(name).values())
        console.print(table)


def print_responses(best: Result[Any], others: Iterable[Result[Any]]) -> None:
    print_result(best)
    for other in others:
        played, gain, *_ = _headlines(other)
        _console().print(f"\nAlso tried: {played}\n{gain}", soft_wrap=True)


def _headlines(result: Result[Any]) -> Iterator[str]:
    """What was played, the main figure, and the others."""
    bot, opponent = _label(result, result.bot), _label(result, result.opponent)
    source = "" if result.source is None else f" from {result.source}"
    source += (
        "" if result.start_at is None else f", starting at the {result.start_at}"
    ) + f", seed {result.seed}"
    measure = measure_of(result.ruleset)
    if isinstance(result, MatchWins):
        yield f"{bot} against two of {opponent} in {result.matches:,} × 3 {measure.matches_name}{source}"
        yield (
            f"Match win rate {result.match_win_rate:.1%} "
            f"(95% interval {result.match_win_low:.1%} to {result.match_win_high:.1%}; par is 33.3%)"
        )
        yield f"When it {measure.first_turn} " + ", ".join(
            f"{key} {rate:.1%}" for key, rate in result.win_rate_by_seat.items()
        )
        yield (
            f"Mean score {result.mean_score:.0f} to {result.opponent_mean_score:.0f}, "
            f"after {result.mean_rounds:.1f} rounds"
        )
    elif isinstance(result, RoleGains):
        yield f"{bot} as a response to {opponent} on {result.deals:,} deals{source}"
        yield f"Gain {_figure(result, 'gain', measure.unit_suffix)}"
        yield f"As declarer {_figure(result, 'declarer_gain', label='')}"
        yield f"As defenders {_figure(result, 'defender_gain', label='')}"
    elif isinstance(result, PartnerResult):
        partner = _label(result, result.partner)
        yield f"{bot} defends with {partner} against {opponent} on {result.deals:,} deals{source}"
        yield f"Gain {_figure(result, 'gain')}"
        yield f"They win {result.defender_win_rate:.1%}; two of {partner} win {result.partners_win_rate:.1%}"
    elif hasattr(result, "deals"):
        yield f"{bot} against {opponent} on {result.deals:,} duplicate deals{source}"
    if hasattr(result, "edge") and not isinstance(result, RoleGains):  # A response's gain is its edge.
        yield f"Edge {_figure(result, 'edge', measure.unit_suffix)}"
    if result.sprt is not None:
        yield "Sequential test: " + _VERDICTS[result.sprt["verdict"]].format(**result.sprt)
    if isinstance(result, DealResult):
        yield f"Wins {result.declarer_win_rate:.1%} as declarer, {result.defender_win_rate:.1%} as defenders"
        yield f"Card points {_figure(result, 'points_edge', ' a deal', label='')}"
    if isinstance(result, PointsResult):
        yield f"Points {result.points:.1f} a deal, against {result.opponent_points:.1f}"
    if isinstance(result, PointsResult) and result.start_at is None:
        yield f"Declares {result.declarer_share:.1%} of the deals; {result.passed_share:.1%} are passed in"


def _figure(result: Result[Any], name: str, unit: str = "", label: str = "95% interval ") -> str:
    estimate = Estimate(*(getattr(result, name + end) for end in ("", "_low", "_high")))
    return f"{estimate.value:+.1f}{unit} ({label}{estimate.interval(1)})"


def print_ladder(ladder: Ladder) -> None:
    console = _console()
    console.print(ladder.summary(), soft_wrap=True)
    table = _table("Bot", "Rating", "95% interval", "Edge", "95% interval")
    for standing in ladder.standings:
        table.add_row(standing.label, *ladder.cells(standing))
    console.print(table)


def print_comparison(comparison: Comparison) -> None:
    console = _console()
    are_fixed = all(group.is_fixed for group in comparison.rows)
    covered = (
        "the deals, and differences are paired" if are_fixed else "a folder's training seeds and the deals"
    )
    console.print(
        f"Edge over {comparison.against} in {measure_of(comparison.ruleset).unit}, on "
        f"{comparison.deals:,} duplicate deals, seed {comparison.seed}. "
        f"Intervals cover {covered}.",
        soft_wrap=True,
    )
    table = _table("Group", "Seeds", "Edge", "95% interval", "Over the first", "95% interval")
    is_known = [group.has_interval for group in comparison.rows]
    for group, known in zip(comparison.rows, is_known, strict=True):
        cells = [f"{group.edge.value:+.1f}", group.edge.interval(1) if known else "unknown"]
        if difference := group.difference:
            cells += [
                f"{difference.value:+.1f}",
                difference.interval(1) if known and is_known[0] else "unknown",
            ]
        table.add_row(group.label, str(group.seeds), *cells)
    console.print(table)


def _console() -> Console:
    return Console(markup=False, highlight=False, emoji=False)


def _label(result: Result[Any], name: str) -> str:
    return label(name, name in result.cheating)


def _table(first: str, *others: str) -> Table:
    table = Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False, collapse_padding=True)
    table.add_column(Text(first), overflow="fold")
    for header in others:
        table.add_column(Text(header), justify="right", no_wrap=True)
    return table
