"""`skat eval`, `skat ladder`, `skat compare` and `skat selfplay`."""

import contextlib
from collections.abc import Iterator
from pathlib import Path
from typing import Annotated, Any

import typer

from skat_env.cli.common import prints_to_stderr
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
    source: Annotated[
        Path | None, file_option("Play this record file's deals: all, or the first --deals.", "--from")
    ] = None,
) -> None:
    """Measure BOT against OPPONENT, with 95% intervals."""
    for flag, value in (("--deals", deals), ("--partner", partner), ("--from", source)):
        if matches is not None and value is not None:
            raise SkatError(f"--matches cannot go with {flag}; leave one out")
    from skat_env import evaluation
    from skat_env.evaluation.text import print_result

    options: dict[str, Any] = _options(seed, workers, sample, ruleset) | {"record": record}
    result: Any
    with prints_to_stderr():
        bots = [bot, opponent] if partner is None else [bot, opponent, partner]
        check_outputs([source, *_files_of(*bots)], as_json, csv=csv, jsonl=record)
        if source is not None:
            options["deals"] = _recorded_deals(source, deals, bots, ruleset)
        elif deals is not None:
            options["deals"] = deals
        if matches is not None:
            result = evaluation.evaluate_matches(bot, opponent, matches, **options)
        elif partner is not None:
            result = evaluation.evaluate_partnership(bot, opponent, partner, **options)
        else:
            result = evaluation.evaluate_deals(bot, opponent, **options)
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
        result = evaluation.run_ladder(bots, deals, anchor=anchor, keep=kept, fresh=fresh, **options)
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
) -> None:
    """Compare settings over their training seeds, and draw their learning curves."""
    from skat_env.evaluation.comparison import compare_runs
    from skat_env.evaluation.runs import runs_of
    from skat_env.evaluation.text import print_comparison

    axis, picture = _axis(x_axis), curve or Path("compare.svg")
    options = _options(seed, workers, sample, ruleset)
    options |= {"checkpoints": checkpoints, "needs_curve": bool(curve or x_axis)}
    with prints_to_stderr():
        runs = [run for group in groups for run in runs_of(group)]
        check_outputs(_files_of(against, *runs), as_json, csv=csv, svg=picture)
        result = compare_runs(groups, against, deals, **options)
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
) -> None:
    """Record BOT's play in all three seats, on deals that no evaluation uses."""
    from skat_env.evaluation import self_play

    with prints_to_stderr(), _if_stopped(f"Finished rounds are in {out}."):
        check_outputs(_files_of(bot), jsonl=out)
        self_play(bot, out, deals, **_options(seed, workers, sample, ruleset))
    typer.echo(printable(f"Wrote {deals:,} round{'s' * (deals > 1)} to {out}"))


def _options(seed: int, workers: int | None, sample: bool, ruleset: str | None) -> dict[str, Any]:
    """What every kind of evaluation takes."""
    return {"seed": seed, "workers": workers, "sample": sample, "ruleset": ruleset, "progress": True}


def _recorded_deals(source: Path, deals: int | None, bots: list[str], ruleset: str | None) -> Any:
    from skat_env.evaluation import read_deals
    from skat_env.evaluation.players import Player, common_ruleset

    of_the_bots = ruleset or common_ruleset([*map(Player, bots)])
    recorded = read_deals(source, deals, ruleset=ruleset, iss_ruleset=of_the_bots)
    if deals is not None and len(recorded) < deals:
        raise SkatError(f"{source} holds {len(recorded):,} different deals, not {deals:,}; leave --deals out")
    if recorded.left_out:
        _tell(f"Left out of {source}: {recorded.left_out}")
    return recorded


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
