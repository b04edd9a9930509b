"""`skat eval` and `skat ladder`."""

import contextlib
import sys
from pathlib import Path
from typing import Annotated, Any

import typer

from skat_env.errors import SkatError
from skat_env.files import write_atomically

Seed = Annotated[int, typer.Option(help="Decides the deals and the bots' random choices.")]
Workers = Annotated[
    int | None, typer.Option(help="Processes to use. Results are the same. [default: all cores]")
]
Sample = Annotated[
    bool, typer.Option("--sample", help="Policies draw their actions, and do not take the best.")
]
Json = Annotated[bool, typer.Option("--json", help="Print one JSON object.")]
Csv = Annotated[Path | None, typer.Option(metavar="FILE", help="Also write the results as CSV.")]


def register(app: typer.Typer) -> None:
    app.command("eval")(evaluate)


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
        Path | None, typer.Option(metavar="FILE", help="Write a record of every round.")
    ] = None,
) -> None:
    """Measure BOT against OPPONENT, with 95% intervals."""
    if matches is not None and (deals is not None or partner is not None):
        raise SkatError(
            f"--matches cannot go with {'--partner' if deals is None else '--deals'}; leave one out"
        )
    from skat_env import evaluation
    from skat_env.evaluation.results import Result
    from skat_env.evaluation.text import print_result

    options: dict[str, Any] = {"seed": seed, "workers": workers, "sample": sample, "record": record}
    if deals is not None:
        options["deals"] = deals
    result: Result
    with contextlib.redirect_stdout(sys.stderr):  # A user's bot may print.
        if matches is not None:
            result = evaluation.evaluate_matches(bot, opponent, matches, progress=True, **options)
        elif partner is not None:
            result = evaluation.evaluate_partnership(bot, opponent, partner, progress=True, **options)
        else:
            result = evaluation.evaluate_deals(bot, opponent, progress=True, **options)
    if as_json:
        typer.echo(result.to_json(), nl=False)
    else:
        print_result(result)
    if csv is not None:
        write_atomically(csv, result.to_csv())
