"""A ladder as one HTML page that asks for nothing outside itself."""

from collections.abc import Callable
from html import escape
from importlib import resources
from string import Template

from skat_env.errors import SkatError, one_of
from skat_env.evaluation.chart import Series, line_chart
from skat_env.evaluation.edges import edge_unit
from skat_env.evaluation.entrants import AXES, NO_CURVE
from skat_env.evaluation.intervals import Estimate
from skat_env.evaluation.results import format_header
from skat_env.evaluation.standings import Ladder, Standing

AXIS_TITLES = {"deals": "Training deals", "iteration": "Iteration", "seconds": "Training time in seconds"}
_DARKEST_EDGE = 60
_ELO_SCALE = (
    "On the Elo scale: 400 points multiply a declarer's odds of winning by ten. An edge is a bot's win rate "
    "as the\ndeclarer minus its opponent's on the same cards, in percentage points."
)
_POINTS_SCALE = """An edge is a bot's mean tournament points a deal, in each seat against two opponents, minus
theirs. The ratings' differences fit all edges as closely as they can."""


def report_html(ladder: Ladder, x_axis: str = "deals") -> str:
    """The ratings, the cross-table and, if checkpoints took part, their learning curves."""
    one_of("x_axis", x_axis, AXES)
    curves = ""
    if any(standing.checkpoint for standing in ladder.standings):
        unit = f"in {edge_unit(ladder.ruleset)}" if ladder.ruleset.has_auction else "on the Elo scale"
        ratings = _chart(ladder, x_axis, "Rating", unit, lambda standing: standing.rating)
        curves = f"<h2>Learning curve</h2>\n{curve_svg(ladder, x_axis)}{ratings}"
    page = resources.files("skat_env.evaluation").joinpath("report.html").read_text(encoding="utf-8")
    return Template(page).substitute(
        format_header("skat-ladder", ladder.ruleset),
        scale=_POINTS_SCALE if ladder.ruleset.has_auction else _ELO_SCALE,
        summary=escape(ladder.summary()),
        ratings="\n".join(_rating_row(ladder, *entry) for entry in enumerate(ladder.standings, 1)),
        columns="".join(
            f'<th scope="col" title="{escape(standing.label)}">{rank}</th>'
            for rank, standing in enumerate(ladder.standings, 1)
        ),
        edges="\n".join(_edge_row(ladder, *entry) for entry in enumerate(ladder.standings, 1)),
        curves=curves,
    )


def curve_svg(ladder: Ladder, x_axis: str = "deals") -> str:
    """Each checkpoint's edge over the anchor, against its training `deals`, `iteration` or `seconds`."""
    one_of("x_axis", x_axis, AXES)
    return _chart(
        ladder,
        x_axis,
        "Edge",
        f"in {edge_unit(ladder.ruleset)}",
        lambda standing: ladder.edge(standing.name, ladder.anchor),
    )


def _chart(ladder: Ladder, x_axis: str, what: str, unit: str, measure: Callable[[Standing], Estimate]) -> str:
    runs: dict[str, Series] = {}
    levels = {}
    for standing in ladder.standings:
        if checkpoint := standing.checkpoint:
            runs.setdefault(checkpoint.run, []).append((getattr(checkpoint, x_axis), measure(standing)))
        else:
            levels[standing.label] = measure(standing).value
    if not runs:
        raise SkatError(NO_CURVE)
    title = f"{what} over {ladder.anchor_label} {unit}, with 95% intervals"
    return line_chart(title, AXIS_TITLES[x_axis], {run: sorted(runs[run]) for run in sorted(runs)}, levels)


def _rating_row(ladder: Ladder, rank: int, standing: Standing) -> str:
    cells = '<td>0</td><td class="interval">anchor</td><td></td><td></td>'
    if standing.name != ladder.anchor:
        figures = ((standing.rating, ladder.rating_decimals), (ladder.edge(standing.name, ladder.anchor), 1))
        cells = "".join(
            f'<td>{estimate.value:+.{decimals}f}</td><td class="interval">{estimate.interval(decimals)}</td>'
            for estimate, decimals in figures
        )
    return _row(rank, standing, cells)


def _edge_row(ladder: Ladder, rank: int, standing: Standing) -> str:
    return _row(rank, standing, "".join(_edge_cell(ladder, standing, other) for other in ladder.standings))


def _edge_cell(ladder: Ladder, bot: Standing, opponent: Standing) -> str:
    if bot is opponent:
        return "<td>·</td>"
    edge = ladder.edge(bot.name, opponent.name)
    tip = escape(f"{bot.label} over {opponent.label}: {edge.interval(1)}")
    shade = ""
    if edge.low > 0 or edge.high < 0:
        strength = 0.1 + 0.4 * min(1, abs(edge.value) / _DARKEST_EDGE)
        shade = f' style="background: rgb({"0 114 178" if edge.value > 0 else "213 94 0"} / {strength:.2f})"'
    return f'<td title="{tip}"{shade}>{edge.value:+.1f}<small>{edge.interval(1)}</small></td>'


def _row(rank: int, standing: Standing, cells: str) -> str:
    return f'<tr><td class="rank">{rank}</td><th scope="row">{escape(standing.label)}</th>{cells}</tr>'
