"""`skat eval`, `skat ladder`, `skat compare` and `skat selfplay`."""

import contextlib
from collections.abc import Iterator
from pathlib import Path
from typing import Annotated, Any

import typer

from skat_env.cli.common import MoveTimeout, prints_to_stderr, refuse_idle_timeout
from skat_env.cli.outputs import check_outputs, deliver, file_option
from skat_env.errors import SkatError, one_of, printable
from skat_env.files import names_a_format, write_atomically

BotName = Annotated[str, typer.Argument(help="A bot's name, a policy file, a run folder or module:factory.")]
XAxis = Annotated[
    str | None, typer.Option(help="Of the curve: deals, iteration or seconds. [default: deals]")
]
RulesetName = Annotated[
    str | None,
    typer.Option(
        metavar="NAME",
        help="dealer-declares or tournament. [default: that of the bots or records, or else dealer-declares]",
    ),
]
Seed = Annotated[int, typer.Option(help="Decides the deals and the bots' random choices.")]
Workers = Annotated[
    int | None, typer.Option(help="Processes to use. Results are the same. [default: all cores]")
]
Sample = Annotated[
    bool, typer.Option("--sample", help="Policies draw their actions, and do not take the best.")
]
Json = Annotated[bool, typer.Option("--json", help="Print one JSON object.")]
Csv = Annotated[Path | None, file_option("Write CSV too; - prints it alone.")]


def register(app: typer.Typer) -> None:
    app.command("eval")(evaluate)
    app.command()(ladder)
    app.command()(compare)
    app.command()(selfplay)


def evaluate(
    bot: BotName,
    opponent: Annotated[str, typer.Argument(help="The same choices.")],
    deals: Annotated[int | None, typer.Option(help="Duplicate deals. [default: 10000]")] = None,
    matches: Annotated[
        int | None, typer.Option(help="Play matches or lists, each from all three seats.")
    ] = None,
    partner: Annotated[
        str | None, typer.Option(metavar="BOT", help="Measure how well BOT defends beside this bot.")
    ] = None,
    seed: Seed = 0,
    workers: Workers = None,
    sample: Sample = False,
    as_json: Json = False,
    csv: Csv = None,
    record: Annotated[Path | None, file_option("Add every round to this record file.")] = None,
    ruleset: RulesetName = None,
    move_timeout: MoveTimeout = None,
    source: Annotated[
        Path | None, file_option("Play this record file's deals: all, or the first --deals.", "--from")
    ] = None,
    start_at: Annotated[
        str | None,
        typer.Option(
            metavar="PHASE",
            help="deal, declaration or play. The records or heuristic move until then. [default: deal]",
        ),
    ] = None,
    per_deal: Annotated[Path | None, file_option("Write a CSV row for each deal, as it is played.")] = None,
    resume: Annotated[bool, typer.Option("--resume", help="Go on from the file of --per-deal.")] = False,
    sprt: Annotated[
        str | None,
        typer.Option(metavar="LOW,HIGH", help="Stop once it is clear which edge fits. --deals is the limit."),
    ] = None,
    by_phase: Annotated[
        bool, typer.Option("--by-phase", help="Also let BOT take over each phase for OPPONENT.")
    ] = False,
) -> None:
    """Measure BOT against OPPONENT, with 95% intervals. Ctrl-C reports the deals so far."""
    of_an_edge = {"--per-deal": per_deal, "--resume": resume, "--sprt": sprt, "--by-phase": by_phase}
    of_deals = {"--deals": deals, "--partner": partner, "--from": source, "--start-at": start_at}
    if matches is not None:
        _refuse_beside("--matches", of_deals | of_an_edge)
    if partner is not None:
        _refuse_beside("--partner", of_an_edge)
    if resume and per_deal is None:
        raise SkatError("--resume needs --per-deal, the file to go on from")
    from skat_env import evaluation
    from skat_env.evaluation.text import print_result

    options: dict[str, Any] = _options(seed, workers, sample, ruleset) | {"record": record}
    edges = None if sprt is None else _two_edges(sprt)
    result: Any
    try:
        with prints_to_stderr():
            specs = [bot, opponent] if partner is None else [bot, opponent, partner]
            bots = _timed(move_timeout, *specs)
            check_outputs([source, *_files_of(*specs)], as_json, per_deal, csv=csv, jsonl=record)
            if matches is None:
                options |= _deals(deals, source, start_at, bots, ruleset)
            if matches is not None:
                result = evaluation.evaluate_matches(bots[0], bots[1], matches, **options)
            elif partner is not None:
                result = evaluation.evaluate_partnership(bots[0], bots[1], bots[2], **options)
            else:
                options |= {"per_deal": per_deal, "resume": resume, "sprt": edges, "by_phase": by_phase}
                result = evaluation.evaluate_deals(bots[0], bots[1], **options)
    except evaluation.Interrupted as stop:
        deliver(stop.result, print_result, as_json, csv)
        _tell(
            "Stopped. This covers what was finished." + (" --resume goes on from there." if per_deal else "")
        )
        raise
    except KeyboardInterrupt:
        _tell("Stopped before the first batch of deals was finished, so there is no result.")
        raise
    deliver(result, print_result, as_json, csv)


def ladder(
    bots: Annotated[list[str], typer.Argument(help="Bots. A run folder stands for its checkpoints.")],
    deals: Annotated[int, typer.Option(help="Duplicate deals for each pairing.")] = 2000,
    out: Annotated[
        Path, file_option("The HTML report, or its folder. Pairings are kept beside it.", metavar="PATH")
    ] = Path("ladder.html"),
    anchor: Annotated[
        str | None, typer.Option(metavar="BOT", help="The bot rated 0. [default: heuristic, or the first]")
    ] = None,
    checkpoints: Annotated[
        int | None, typer.Option(help="The most to take from each run, the newest included. [default: 8]")
    ] = None,
    curve: Annotated[Path | None, file_option("Write the learning curve as SVG.")] = None,
    x_axis: XAxis = None,
    fresh: Annotated[bool, typer.Option("--fresh", help="Play the kept pairings again.")] = False,
    seed: Seed = 0,
    workers: Workers = None,
    sample: Sample = False,
    as_json: Json = False,
    csv: Csv = None,
    ruleset: RulesetName = None,
    move_timeout: MoveTimeout = None,
) -> None:
    """Play every bot against every other, rate them, and write a report."""
    from skat_env import evaluation
    from skat_env.evaluation.text import print_ladder

    axis = _axis(x_axis)
    if out == Path("-"):
        raise SkatError("only --csv can be printed with -; give --out a file or a folder")
    report = out if names_a_format(out) and not out.is_dir() else out / "ladder.html"
    kept, suffix = report.with_suffix(".pairings"), "htm" if report.suffix.lower() == ".htm" else "html"
    options = _options(seed, workers, sample, ruleset)
    options |= {"checkpoints": checkpoints, "needs_curve": bool(curve or x_axis)}
    going_on = f"Finished pairings are in {kept}; the same command goes on from there."
    with prints_to_stderr(), _if_stopped(going_on):
        check_outputs(_files_of(*bots), as_json, csv=csv, svg=curve, **{suffix: report})
        result = evaluation.run_ladder(
            _timed(move_timeout, *bots), deals, anchor=anchor, keep=kept, fresh=fresh, **options
        )
    write_atomically(report, evaluation.report_html(result, axis))
    if curve is not None:
        write_atomically(curve, evaluation.curve_svg(result, axis))
    deliver(result, print_ladder, as_json, csv)
    _tell(f"Wrote {report}; {result.reused} of {len(result.pairings)} pairings were kept from before.")


def compare(
    groups: Annotated[
        list[str], typer.Argument(metavar="DIR...", help="Folders of `skat train --seeds`, runs or bots.")
    ],
    against: Annotated[str, typer.Option(metavar="BOT", help="The opponent of all runs.")] = "heuristic",
    deals: Annotated[int, typer.Option(help="Duplicate deals for each policy.")] = 2000,
    checkpoints: Annotated[
        int | None, typer.Option(help="The most points on a curve, its end included. [default: 6]")
    ] = None,
    curve: Annotated[Path | None, file_option("The learning curves. [default: compare.svg]")] = None,
    x_axis: XAxis = None,
    seed: Seed = 0,
    workers: Workers = None,
    sample: Sample = False,
    as_json: Json = False,
    csv: Csv = None,
    ruleset: RulesetName = None,
    move_timeout: MoveTimeout = None,
) -> None:
    """Compare bots deal by deal, or settings over their training seeds, with their learning curves."""
    from skat_env.evaluation.comparison import compare_runs
    from skat_env.evaluation.runs import runs_of
    from skat_env.evaluation.text import print_comparison

    axis, picture = _axis(x_axis), curve or Path("compare.svg")
    options = _options(seed, workers, sample, ruleset)
    options |= {"checkpoints": checkpoints, "needs_curve": bool(curve or x_axis)}
    with prints_to_stderr():
        runs = [run for group in groups for run in runs_of(group)]
        check_outputs(_files_of(against, *runs), as_json, csv=csv, svg=picture)
        opponent, *entrants = _timed(move_timeout, against, *groups)
        result = compare_runs(entrants, opponent, deals, **options)
    if has_curve := any(group.curve for group in result.rows):
        write_atomically(picture, result.curve_svg(axis))
    deliver(result, print_comparison, as_json, csv)
    for warning in result.warnings:
        _tell(f"warning: {warning}")
    if has_curve:
        _tell(f"Wrote {picture}")


def selfplay(
    bot: BotName,
    out: Annotated[Path, file_option("The new record file.")],
    deals: Annotated[int, typer.Option(help="Each gives one round.")] = 1000,
    seed: Seed = 0,
    workers: Workers = None,
    sample: Sample = False,
    ruleset: RulesetName = None,
    move_timeout: MoveTimeout = None,
) -> None:
    """Record BOT's play in all three seats, on deals that no evaluation uses."""
    from skat_env.evaluation import self_play

    with prints_to_stderr(), _if_stopped(f"Finished rounds are in {out}."):
        check_outputs(_files_of(bot), jsonl=out)
        self_play(_timed(move_timeout, bot)[0], out, deals, **_options(seed, workers, sample, ruleset))
    typer.echo(printable(f"Wrote {deals:,} round{'s' * (deals > 1)} to {out}"))


def _options(seed: int, workers: int | None, sample: bool, ruleset: str | None) -> dict[str, Any]:
    """What every kind of evaluation takes."""
    return {"seed": seed, "workers": workers, "sample": sample, "ruleset": ruleset, "progress": True}


def _refuse_beside(flag: str, others: dict[str, Any]) -> None:
    for other, value in others.items():
        if value is not None and value is not False:
            raise SkatError(f"{flag} cannot go with {other}; leave one out")


def _two_edges(text: str) -> tuple[float, float]:
    try:
        low, high = map(float, text.replace("−", "-").split(","))
    except ValueError:
        raise SkatError(f"--sprt takes two edges, such as 0,2 or -1.5,0, not {text!r}") from None
    return low, high


def _deals(
    count: int | None, source: Path | None, start_at: str | None, bots: list[Any], ruleset: str | None
) -> dict[str, Any]:
    """The keywords that choose the deals. A file is read here, to say at once what it leaves out."""
    from skat_env.evaluation.deals import deals_for
    from skat_env.evaluation.players import Player
    from skat_env.starts import DEAL, START_POINTS

    start_at = DEAL if start_at is None else one_of("--start-at", start_at, START_POINTS)
    if source is None:
        return {"deals": count, "start_at": start_at}
    recorded = deals_for([*map(Player, bots)], source, count, start_at, ruleset)
    if recorded.left_out:
        _tell(f"Left out of {source}: {recorded.left_out}")
    return {"deals": recorded}


def _timed(move_timeout: float | None, *specs: str) -> list[Any]:
    """The specs, with each program or URL loaded as a bot that has this limit."""
    from skat_env.bots.loading import is_external, load_bot

    refuse_idle_timeout(move_timeout, specs)
    return [load_bot(spec, move_timeout=move_timeout) if is_external(spec) else spec for spec in specs]


def _axis(x_axis: str | None) -> str:
    from skat_env.evaluation.runs import AXES

    return one_of("--x-axis", "deals" if x_axis is None else x_axis, AXES)


def _files_of(*bots: Any) -> list[Path]:
    from skat_env.bots.loading import refuse_hidden_run, source_files

    for bot in bots:
        refuse_hidden_run(bot)
    return [file for bot in bots for file in source_files(bot)]


@contextlib.contextmanager
def _if_stopped(message: str) -> Iterator[None]:
    try:
        yield
    except KeyboardInterrupt:
        _tell(f"Stopped. {message}")
        raise


def _tell(message: str) -> None:
    typer.echo(printable(message), err=True)
