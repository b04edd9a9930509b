"""A ladder as one HTML page, and learning curves as SVG. Neither loads a style sheet, script or font."""

import itertools
import math
from collections.abc import Callable, Iterable, Iterator, Mapping
from html import escape
from importlib import resources
from string import Template
from typing import TypeAlias

from skat_env.errors import SkatError, one_of
from skat_env.evaluation.ladder import Ladder, Standing
from skat_env.evaluation.results import format_header
from skat_env.evaluation.runs import AXES, NO_CURVE, TrainingProgress
from skat_env.evaluation.statistics import Estimate

Series: TypeAlias = list[tuple[float, Estimate]]
Curve: TypeAlias = list[tuple[TrainingProgress, Estimate]]

_AXIS_TITLES = {"deals": "Training deals", "iteration": "Iteration", "seconds": "Training time in seconds"}
_DARKEST_EDGE = 60
_WIDTH, _LEFT, _RIGHT, _TOP, _BOTTOM = 760, 64, 640, 48, 340
_LEGEND_TOP, _LINE_HEIGHT = _BOTTOM + 66, 18
_COLOURS = ("#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9")  # Okabe and Ito's.
_INK, _FAINT_INK, _GRID = "#1f2328", "#59636e", "#e4e7eb"


def report_html(ladder: Ladder, x_axis: str = "deals") -> str:
    """The ratings, the cross-table and, if checkpoints took part, their learning curves."""
    one_of("x_axis", x_axis, AXES)
    curves = ""
    if any(standing.checkpoint for standing in ladder.standings):
        ratings = _chart(ladder, x_axis, "Rating", ladder.measure.rating_unit, lambda each: each.rating)
        curves = f"<h2>Learning curve</h2>\n{curve_svg(ladder, x_axis)}{ratings}"
    page = resources.files("skat_env.evaluation").joinpath("report.html").read_text(encoding="utf-8")
    return Template(page).substitute(
        format_header("skat-ladder", ladder.ruleset),
        scale=ladder.measure.rating_note,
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
    unit = f"in {ladder.measure.unit}"
    return _chart(ladder, x_axis, "Edge", unit, lambda standing: ladder.edge(standing.name, ladder.anchor))


def _chart(ladder: Ladder, x_axis: str, what: str, unit: str, figure: Callable[[Standing], Estimate]) -> str:
    runs: dict[str, Curve] = {}
    levels = {}
    for standing in ladder.standings:
        if checkpoint := standing.checkpoint:
            runs.setdefault(checkpoint.run, []).append((checkpoint, figure(standing)))
        else:
            levels[standing.label] = figure(standing).value
    title = f"{what} over {ladder.anchor_label} {unit}, with 95% intervals"
    return learning_curves(title, x_axis, dict(sorted(runs.items())), levels)


def _rating_row(ladder: Ladder, rank: int, standing: Standing) -> str:
    if standing.name == ladder.anchor:
        return _row(rank, standing, '<td>0</td><td class="interval">anchor</td><td></td><td></td>')
    return _row(
        rank, standing, ('<td>{}</td><td class="interval">{}</td>' * 2).format(*ladder.cells(standing))
    )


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


def learning_curves(title: str, x_axis: str, curves: Mapping[str, Curve], levels: Mapping[str, float]) -> str:
    one_of("x_axis", x_axis, AXES)
    if not curves:
        raise SkatError(NO_CURVE)
    lines = {name: sorted((getattr(at, x_axis), edge) for at, edge in curves[name]) for name in curves}
    return line_chart(title, _AXIS_TITLES[x_axis], lines, levels)


class _Axis:
    """Round ticks that span some values, and the place of a value between two pixels."""

    def __init__(self, values: list[float], start: int, end: int) -> None:
        low, high = min(values), max(*values, min(values) + 1)
        power = 10.0 ** math.floor(math.log10((high - low) / 6))
        step = next(power * factor for factor in (1, 2, 5, 10, 20) if 6 * power * factor >= high - low)
        self.ticks = [step * index for index in range(math.floor(low / step), math.ceil(high / step) + 1)]
        self.start, self.end = start, end

    def __call__(self, value: float) -> float:
        share = (value - self.ticks[0]) / (self.ticks[-1] - self.ticks[0])
        return round(self.start + share * (self.end - self.start), 1)


def line_chart(title: str, x_title: str, lines: Mapping[str, Series], levels: Mapping[str, float]) -> str:
    """`levels` are drawn as named, dashed lines where they fall on the chart. Zero is always on it."""
    points = [point for series in lines.values() for point in series]
    x = _Axis([0, *(at for at, _ in points)], _LEFT, _RIGHT)
    y = _Axis([0, *(figure for _, estimate in points for figure in estimate)], _BOTTOM, _TOP)
    height = _LEGEND_TOP + _LINE_HEIGHT * len(lines) if len(lines) > 1 else _LEGEND_TOP - 10
    parts = [
        f'<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 {_WIDTH} {height}" width="{_WIDTH}" '
        f'height="{height}" role="img" font-family="system-ui, sans-serif" font-size="13">',
        f"<title>{escape(title)}</title>",
        '<rect width="100%" height="100%" fill="#fff"/>',
        _text(_LEFT, 26, _shortened(title, 80), fill=_INK, more='font-size="15" font-weight="600"'),
        _text((_LEFT + _RIGHT) / 2, _BOTTOM + 42, x_title, "middle"),
    ]
    for tick in y.ticks:
        parts += [_level(y(tick), _GRID), _text(_LEFT - 8, y(tick) + 4, f"{tick:+g}" if tick else "0", "end")]
    parts += [_text(x(tick), _BOTTOM + 20, _short_number(tick), "middle") for tick in x.ticks]
    parts += _named_levels({name: y(at) for name, at in levels.items() if y.ticks[0] <= at <= y.ticks[-1]})
    for row, ((name, series), colour) in enumerate(zip(lines.items(), itertools.cycle(_COLOURS))):
        parts += _line(series, x, y, colour)
        if len(lines) > 1:
            parts.append(
                _text(_LEFT, _LEGEND_TOP + _LINE_HEIGHT * row, f"● {_shortened(name, 80)}", fill=colour)
            )
    return "\n".join([*parts, "</svg>\n"])


def _line(series: Series, x: _Axis, y: _Axis, colour: str) -> Iterator[str]:
    def path(points: Iterable[tuple[float, float]]) -> str:
        return " ".join(f"{x(at)},{y(value)}" for at, value in points)

    lows, highs = ([(at, estimate[end]) for at, estimate in series] for end in (1, 2))
    # The band's outline shows the interval of a lone point, too.
    yield f'<polygon points="{path(lows + highs[::-1])}" fill="{colour}" stroke="{colour}" opacity="0.2"/>'
    middle = path((at, estimate.value) for at, estimate in series)
    yield f'<polyline points="{middle}" fill="none" stroke="{colour}" stroke-width="2"/>'
    for at, estimate in series:
        interval = f" ({estimate.interval(1)})" if estimate.low < estimate.high else ""
        tip = f"<title>{at:,.0f}: {estimate.value:+.1f}{interval}</title>"
        yield f'<circle cx="{x(at)}" cy="{y(estimate.value)}" r="3.5" fill="{colour}">{tip}</circle>'


def _named_levels(heights: Mapping[str, float]) -> Iterator[str]:
    free = 0.0  # Names that would overlap move down.
    for name, height in sorted(heights.items(), key=lambda level: level[1]):
        free = max(height + 4, free + 14)
        yield _level(height, _FAINT_INK, 'stroke-dasharray="5 4"')
        yield _text(_RIGHT + 8, free, _shortened(name, 16))


def _level(height: float, colour: str, more: str = "") -> str:
    return f'<path d="M{_LEFT} {height}H{_RIGHT}" stroke="{colour}" {more}/>'


def _text(
    x: float, y: float, text: str, anchor: str = "start", fill: str = _FAINT_INK, more: str = ""
) -> str:
    return f'<text x="{x}" y="{y}" text-anchor="{anchor}" fill="{fill}" {more}>{escape(text)}</text>'


def _shortened(text: str, most: int) -> str:
    """The end stays, as it holds a file's name or the mark of a bot that cheats."""
    return text if len(text) <= most else f"…{text[1 - most :]}"


def _short_number(number: float) -> str:
    for size, suffix in ((1e9, "G"), (1e6, "M"), (1e3, "k")):
        if number >= size:
            return f"{number / size:g}{suffix}"
    return f"{number:g}"
