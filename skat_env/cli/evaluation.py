"""`skat eval` and `skat ladder`."""

import contextlib
import json
import os
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Annotated, Any, TypeVar

import typer

from skat_env.cli.common import DEFAULT_RULESET_NAME, RulesetName
from skat_env.errors import SkatError, one_of
from skat_env.files import write_atomically

_STANDARD_OUTPUT = Path("-")

Output = TypeVar("Output", Path, Path | None)
Seed = Annotated[int, typer.Option(help="Decides the deals and the bots' random choices.")]
Workers = Annotated[
    int | None, typer.Option(help="Processes to use. Results are the same. [default: all cores]")
]
Sample = Annotated[
    bool, typer.Option("--sample", help="Policies draw their actions, and do not take the best.")
]
Json = Annotated[bool, typer.Option("--json", help="Print one JSON object.")]
Csv = Annotated[Path | None, typer.Option(metavar="FILE", help="Write CSV too; - prints it alone.")]


def register(app: typer.Typer) -> None:
    app.command("eval")(evaluate)
    app.command()(ladder)


def evaluate(
    bot: Annotated[str, typer.Argument(help="A bot's name, a policy file, a run folder or module:factory.")],
    opponent: Annotated[str, typer.Argument(help="The same choices.")],
    deals: Annotated[int | None, typer.Option(help="Deals, each played twice. [default: 10000]")] = None,
    matches: Annotated[int | None, typer.Option(help="Play matches, each from all three seats.")] = None,
    partner: Annotated[
        str | None, typer.Option(metavar="BOT", help="Measure how well BOT defends beside this bot.")
    ] = None,
    seed: Seed = 0,
    workers: Workers = None,
    sample: Sample = False,
    as_json: Json = False,
    csv: Csv = None,
    record: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Add every round to this record file.")
    ] = None,
    ruleset: RulesetName = DEFAULT_RULESET_NAME,
) -> None:
    """Measure BOT against OPPONENT, with 95% intervals."""
    if matches is not None and (deals is not None or partner is not None):
        raise SkatError(
            f"--matches cannot go with {'--partner' if deals is None else '--deals'}; leave one out"
        )
    csv, record = _at_home(csv), _at_home(record)
    _check_outputs(as_json, csv, record)
    from skat_env import evaluation
    from skat_env.evaluation.results import Result
    from skat_env.evaluation.text import print_result

    options: dict[str, Any] = {
        "seed": seed,
        "workers": workers,
        "sample": sample,
        "record": record,
        "ruleset": ruleset,
    }
    if deals is not None:
        options["deals"] = deals
    result: Result[Any]
    with contextlib.redirect_stdout(sys.stderr):  # A user's bot may print.
        if matches is not None:
            result = evaluation.evaluate_matches(bot, opponent, matches, progress=True, **options)
        elif partner is not None:
            result = evaluation.evaluate_partnership(bot, opponent, partner, progress=True, **options)
        else:
            result = evaluation.evaluate_deals(bot, opponent, progress=True, **options)
    _deliver(result, print_result, as_json, csv)


def ladder(
    bots: Annotated[list[str], typer.Argument(help="Bots. A run folder stands for its checkpoints.")],
    deals: Annotated[int, typer.Option(help="Deals for each pairing, each played twice.")] = 2000,
    out: Annotated[
        Path,
        typer.Option(metavar="PATH", help="The HTML report, or its folder. Pairings are kept beside it."),
    ] = Path("ladder.html"),
    anchor: Annotated[
        str | None, typer.Option(metavar="BOT", help="The bot rated 0. [default: heuristic, or the first]")
    ] = None,
    checkpoints: Annotated[
        int, typer.Option(help="The most to take from each run, the newest included.")
    ] = 8,
    curve: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Write the learning curve as SVG.")
    ] = None,
    x_axis: Annotated[str, typer.Option(help="Of the curve: deals, iteration or seconds.")] = "deals",
    fresh: Annotated[bool, typer.Option("--fresh", help="Play the kept pairings again.")] = False,
    seed: Seed = 0,
    workers: Workers = None,
    sample: Sample = False,
    as_json: Json = False,
    csv: Csv = None,
    ruleset: RulesetName = DEFAULT_RULESET_NAME,
) -> None:
    """Play every bot against every other, rate them, and write a report."""
    from skat_env import evaluation
    from skat_env.evaluation.entrants import AXES
    from skat_env.evaluation.text import print_ladder

    one_of("--x-axis", x_axis, AXES)
    out, csv, curve = _at_home(out), _at_home(csv), _at_home(curve)
    report = out if out.suffix.lower() in (".html", ".htm") else out / "ladder.html"
    kept = report.with_suffix(".pairings")
    _check_outputs(as_json, csv, curve, report)
    try:
        with contextlib.redirect_stdout(sys.stderr):
            options: dict[str, Any] = {"anchor": anchor, "checkpoints": checkpoints, "sample": sample}
            result = evaluation.run_ladder(
                bots,
                deals,
                seed,
                workers,
                keep=kept,
                fresh=fresh,
                needs_curve=bool(curve),
                progress=True,
                ruleset=ruleset,
                **options,
            )
    except KeyboardInterrupt:
        typer.echo(
            f"Stopped. Finished pairings are in {kept}; the same command goes on from there.", err=True
        )
        raise
    write_atomically(report, evaluation.report_html(result, x_axis))
    _deliver(result, print_ladder, as_json, csv)
    typer.echo(
        f"Wrote {report}; {result.reused} of {len(result.pairings)} pairings were kept from before.", err=True
    )
    if curve is not None:
        write_atomically(curve, evaluation.curve_svg(result, x_axis))


def _at_home(path: Output) -> Output:
    """A shell leaves the ~ of `--csv=~/edge.csv` as it is."""
    from skat_env.files import user_path

    return path if path is None else user_path(path)


def _check_outputs(as_json: bool, csv: Path | None, *others: Path | None) -> None:
    """Refuse now what could not be written after hours of play."""
    if as_json and csv == _STANDARD_OUTPUT:
        raise SkatError("--json and --csv - cannot both be printed; give --csv a file")
    paths = [path for path in (None if csv == _STANDARD_OUTPUT else csv, *others) if path is not None]
    if len({path.resolve() for path in paths}) < len(paths):
        raise SkatError("one file is named for two outputs; give each its own")
    for path in paths:
        if path.is_dir():
            raise SkatError(f"{path} is a folder; name a file")
        if path.parent.exists() and not path.parent.is_dir():
            raise SkatError(f"{path.parent} is not a folder; choose another place for {path.name}")
        path.parent.mkdir(parents=True, exist_ok=True)
        if not os.access(path if path.exists() else path.parent, os.W_OK):
            raise SkatError(f"{path} cannot be written; choose another place")


def _deliver(result: Any, print_tables: Callable[[Any], None], as_json: bool, csv: Path | None) -> None:
    if csv == _STANDARD_OUTPUT:
        typer.echo(result.to_csv(), nl=False)
        return
    if as_json:
        typer.echo(json.dumps(result.to_dict(), indent=2))
    else:
        print_tables(result)
    if csv is not None:
        write_atomically(csv, result.to_csv())
