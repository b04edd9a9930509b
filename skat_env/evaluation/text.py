"""Results for a terminal."""

from rich import box
from rich.console import Console
from rich.table import Table
from rich.text import Text

from skat_env.evaluation.players import label
from skat_env.evaluation.results import DealResult, MatchResult, PartnerResult, ResponseResult, Result, Rounds
from skat_env.evaluation.standings import Ladder


def print_result(result: Result) -> None:
    console = _console()
    bot, opponent = _label(result, result.bot), _label(result, result.opponent)
    titles = {"declarer": f"Declaring: {bot}", "defender": f"Defending: {opponent} declares"}
    if isinstance(result, DealResult):
        lines = [
            f"{bot} against {opponent} on {result.deals:,} duplicate deals, seed {result.seed}",
            f"Edge {result.edge:+.1f} (95% interval {result.edge_low:+.1f} to {result.edge_high:+.1f})",
            f"Wins {result.declarer_win_rate:.1%} as declarer, {result.defender_win_rate:.1%} as defenders",
            f"Card points {result.points_edge:+.1f} a deal "
            f"({result.points_edge_low:+.1f} to {result.points_edge_high:+.1f})",
        ]
    elif isinstance(result, MatchResult):
        lines = [
            f"{bot} against two of {opponent} in {result.matches:,} × 3 matches, seed {result.seed}",
            f"Match win rate {result.match_win_rate:.1%} "
            f"(95% interval {result.match_win_low:.1%} to {result.match_win_high:.1%}; par is 33.3%)",
            "When it declares "
            + ", ".join(f"{key} {rate:.1%}" for key, rate in result.win_rate_by_seat.items()),
            f"Mean score {result.mean_score:.0f} to {result.opponent_mean_score:.0f}, "
            f"after {result.mean_rounds:.1f} rounds",
        ]
    elif isinstance(result, ResponseResult):
        lines = [
            f"{bot} as a response to {opponent} on {result.deals:,} deals, seed {result.seed}",
            f"Gain {result.gain:+.1f} (95% interval {result.gain_low:+.1f} to {result.gain_high:+.1f})",
            f"As declarer {result.declarer_gain:+.1f} "
            f"({result.declarer_gain_low:+.1f} to {result.declarer_gain_high:+.1f})",
            f"As defenders {result.defender_gain:+.1f} "
            f"({result.defender_gain_low:+.1f} to {result.defender_gain_high:+.1f})",
        ]
        titles["self_play"] = f"{opponent} against itself"
    else:
        assert isinstance(result, PartnerResult)
        partner = _label(result, result.partner)
        lines = [
            f"{bot} defends with {partner} against {opponent} on {result.deals:,} deals, seed {result.seed}",
            f"Gain {result.gain:+.1f} (95% interval {result.gain_low:+.1f} to {result.gain_high:+.1f})",
            f"They win {result.defender_win_rate:.1%}; two of {partner} win {result.partners_win_rate:.1%}",
        ]
        pairs = [(bot, partner), (partner, bot), (partner, partner)]
        titles = {
            role: f"{opponent} declares against {first} and {second}"
            for role, (first, second) in zip(result.roles, pairs, strict=True)
        }
    for index, line in enumerate(lines):
        console.print(line, style="bold" if index == 1 else None, soft_wrap=True)
    for role, contracts in result.roles.items():
        console.print(f"\n{titles[role]}", soft_wrap=True)
        console.print(_contract_table(contracts))


def print_ladder(ladder: Ladder) -> None:
    console = _console()
    console.print(ladder.summary(), soft_wrap=True)
    table = _table("Bot", "Rating", "95% interval", "Edge", "95% interval")
    for standing in ladder.standings:
        edge = ladder.edge(standing.name, ladder.anchor)
        rating_range, edge_range = standing.rating.interval(0), edge.interval(1)
        if standing.name == ladder.anchor:
            rating_range = edge_range = "anchor"
        table.add_row(
            standing.label, f"{standing.rating.value:+.0f}", rating_range, f"{edge.value:+.1f}", edge_range
        )
    console.print(table)


def _console() -> Console:
    return Console(markup=False, highlight=False, emoji=False)


def _label(result: Result, name: str) -> str:
    return label(name, name in result.cheating)


def _contract_table(contracts: dict[str, Rounds]) -> Table:
    table = _table("Contract", "Rounds", "Share", "Points", "61+", "95% interval", "90+", "120")
    for name, part in contracts.items():
        points = "" if part.mean_points is None else f"{part.mean_points:.1f}"
        interval = "" if part.rate_61_low is None else f"{part.rate_61_low:.1%} to {part.rate_61_high:.1%}"
        share, won, *rates = (
            "" if rate is None else f"{rate:.1%}"
            for rate in (part.share, part.rate_61, part.rate_90, part.rate_120)
        )
        table.add_row(name, f"{part.rounds:,}", share, points, won, interval, *rates)
    return table


def _table(first: str, *others: str) -> Table:
    table = Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False, collapse_padding=True)
    table.add_column(Text(first), overflow="fold")
    for header in others:
        table.add_column(Text(header), justify="right", no_wrap=True)
    return table
