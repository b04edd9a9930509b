"""`skat train`, `skat imitate`, `skat export` and `skat exploit`."""

import atexit
import gc
import json
import re
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from skat_env.cli.common import AsJson, RulesetName, prints_to_stderr, refuse_replacing, require_extra
from skat_env.errors import SkatError, printable, whole_number
from skat_env.files import user_path, write_atomically
from skat_env.lazy import collector_paused

if TYPE_CHECKING:
    from skat_training.config import Config
    from skat_training.run import RunResult
    from skat_training.run.strength import Strength

RUNS = Path("runs")

Out = Annotated[Path | None, typer.Option(metavar="DIR", help="The run's folder. [default: under runs/]")]
Resume = Annotated[
    bool, typer.Option("--resume", help="Go on with the run in DIR, or start it if there is none.")
]
Overwrite = Annotated[bool, typer.Option("--overwrite", help="Replace the run in DIR.")]
Changes = Annotated[list[str] | None, typer.Option("--set", metavar="KEY=VALUE", help="Change a setting.")]
TrustCode = Annotated[
    bool, typer.Option("--trust-code", help="Let the run's own factories and league bots be called.")
]
DeviceName = Annotated[str, typer.Option(help="auto, cpu, cuda or cuda:N.")]


def register(app: typer.Typer) -> None:
    app.command()(train)
    app.command()(imitate)
    app.command()(export)
    app.command()(exploit)


def train(
    config: Annotated[
        str | None, typer.Argument(help="A TOML file, or a shipped name such as smoke or match.")
    ] = None,
    out: Out = None,
    resume: Resume = False,
    changes: Changes = None,
    device: DeviceName = "auto",
    overwrite: Overwrite = False,
    ruleset: RulesetName = "",
    seeds: Annotated[
        str | None, typer.Option(metavar="0,1,2", help="One run for each seed, in DIR/seed-0 and so on.")
    ] = None,
    trust_code: TrustCode = False,
) -> None:
    """Train a policy by PPO self-play."""
    require_extra("train")
    settings, listed = _changes_from(changes, ruleset), None if seeds is None else _parse_seeds(seeds)
    out = user_path(out or RUNS / Path(config or "default").stem)
    options = {"resume": resume, "overwrite": overwrite, "device": device, "trust_code": trust_code}
    for _, ending in _finished_runs(config, settings, out, listed, options):
        if ending.strength and ending.checkpoint.config.final_eval_deals:
            _print_strength(ending.strength, ending.checkpoint.config)


def _changes_from(assignments: list[str] | None, ruleset: str) -> dict[str, Any]:
    from skat_env.game.rulesets import find_ruleset
    from skat_training.config import parse_changes

    changes = parse_changes(assignments or [])
    if ruleset and find_ruleset(changes.setdefault("ruleset", ruleset)) != find_ruleset(ruleset):
        raise SkatError("--ruleset and --set ruleset contradict each other; leave one out")
    return changes


def _parse_seeds(text: str) -> list[int]:
    parts = text.strip("[] ").replace(",", " ").split()
    if not parts or not all(re.fullmatch("[0-9]{1,18}", part) for part in parts):
        raise SkatError(f"--seeds takes whole numbers with commas between them, as in 0,1,2, not {text!r}")
    seeds = [int(part) for part in parts]
    if len(set(seeds)) < len(seeds):
        raise SkatError(f"--seeds names a seed twice in {text!r}; both runs would be the same")
    return seeds


def _finished_runs(
    config: str | None,
    changes: dict[str, Any],
    out: Path,
    seeds: list[int] | None,
    options: dict[str, Any],
) -> Iterator[tuple[Path, "RunResult"]]:
    """Train, and say how each run ended. Only the leader yields, and only finished runs."""
    from skat_env.game.rulesets import DEFAULT_RULESET
    from skat_training.config.reading import read_given
    from skat_training.machine.launch import launched_rank

    # A mistyped setting is refused before torch loads, unless a bot or a file has yet to tell the ruleset.
    if not options["resume"] and launched_rank() == 0:
        given = read_given(config)
        if not given.chosen(DEFAULT_RULESET.name, changes).keys() & {"init_from", "league_bots", "starts"}:
            given.config(changes)

    with collector_paused():
        from skat_training import run
        from skat_training.config.trust import code_in
        from skat_training.run.folder import RunFolder

    options = options | {"changes": changes}
    if seeds:
        endings = run.train_seeds(config, out, seeds, **options)
    else:
        endings = ((folder, run.train(config, folder, **options)) for folder in [RunFolder(out)])
    while True:
        with prints_to_stderr():
            if (found := next(endings, None)) is None:
                return
        folder, ending = found
        # A user's objects may hold files that are yet to be flushed.
        if not code_in(ending.checkpoint.config):
            atexit.register(gc.freeze)  # Collecting torch's objects at the exit would take a second.
        flags = f"--out {out} --seeds {','.join(map(str, seeds))}" if seeds else f"--out {folder.path}"
        if launched_rank() > 0:
            continue
        if ending.is_finished:
            yield folder.path, ending
        else:
            going_on = f"To go on, use: {printable(flags)} --resume"
            typer.echo(f"Stopped and saved at {ending.checkpoint.totals}. {going_on}", err=True)


def _print_strength(strength: "Strength", config: "Config") -> None:
    from skat_env.evaluation.measures import measure_of

    results, unit = [*strength.deals.values()], measure_of(config.rules, config.start_at).unit_suffix
    shares = results[-1].contract_shares
    typer.echo("Contracts named: " + ", ".join(f"{name} {share:.1%}" for name, share in shares.items()))
    for result in results:
        typer.echo(
            f"Edge over {result.opponent}: {result.edge:+.1f}{unit} "
            f"(95% interval {result.edge_low:+.1f} to {result.edge_high:+.1f}, {result.deals:,} unseen deals)"
        )
    for won in strength.matches.values():
        typer.echo(
            f"Matches won against two of {won.opponent}: {won.match_win_rate:.1%} "
            f"(95% interval {won.match_win_low:.1%} to {won.match_win_high:.1%}; par is 33.3%)"
        )


def imitate(
    files: Annotated[list[Path], typer.Argument(metavar="FILE...", help="Records, ours or the ISS's.")],
    out: Annotated[Path, typer.Option(metavar="DIR", help="The clone's folder: a bot, and an init_from.")],
    player: Annotated[
        list[str] | None,
        typer.Option(metavar="NAME", help="Learn only from this player; repeat it for more."),
    ] = None,
    min_rating: Annotated[float | None, typer.Option(help="Learn only from players rated so high.")] = None,
    epochs: Annotated[int | None, typer.Option(help="Passes. [default: 8, or fewer for many games]")] = None,
    held_out: Annotated[float, typer.Option(help="The share of games that only measure the accuracy.")] = 0.1,
    config: Annotated[str | None, typer.Option(help="The config whose actor and optimiser learn.")] = None,
    changes: Changes = None,
    ruleset: RulesetName = "",
    as_json: AsJson = False,
    device: DeviceName = "auto",
    overwrite: Overwrite = False,
) -> None:
    """Clone a policy from game records, and report its accuracy on held-out games."""
    require_extra("train")
    settings = _changes_from(changes, ruleset)
    from skat_training import imitation

    with prints_to_stderr():
        result = imitation.imitate(
            files,
            out,
            config,
            changes=settings,
            players=player or None,
            min_rating=min_rating,
            epochs=epochs,
            held_out=held_out,
            device=device,
            overwrite=overwrite,
        )
    if as_json:
        typer.echo(json.dumps(result.to_dict(), indent=2))
        return
    skipped = "".join(f"; skipped {count:,} {reason}" for reason, count in result.skipped.items())
    typer.echo(f"Learned from {result.decisions:,} decisions in {result.games:,} games{skipped}.")
    typer.echo(
        "Accuracy on held-out games:" if result.held_out else "No game was held out to measure accuracy."
    )
    for phase, found in result.held_out.items():
        typer.echo(f"  {phase:<9}{found.accuracy:7.1%} of {found.decisions:,} decisions")
    typer.echo(f"The clone is {printable(str(out))}{'' if result.is_finished else '; it was stopped early'}.")


def export(
    source: Annotated[
        Path, typer.Argument(metavar="RUN_OR_CHECKPOINT", help="A run's folder or a checkpoint.")
    ],
    out: Annotated[Path, typer.Option(metavar="FILE.onnx", help="The policy file to write.")],
    trust_code: TrustCode = False,
) -> None:
    """Write a checkpoint's policy as one ONNX file, which plays without torch."""
    require_extra("train")
    source, out = user_path(source), user_path(out)
    if out.suffix.lower() != ".onnx" or out.is_dir():
        raise SkatError(f"--out must name a file that ends in .onnx, not {out}")
    refuse_replacing([out], [source, source / "checkpoint.pt"])
    from skat_training.export import policy_bytes
    from skat_training.run.folder import read_checkpoint

    with prints_to_stderr():
        policy = policy_bytes(read_checkpoint(source), trust_code=trust_code)
    out.parent.mkdir(parents=True, exist_ok=True)
    write_atomically(out, policy)
    typer.echo(f"Wrote {printable(str(out))}")


def exploit(
    bot: Annotated[str, typer.Argument(help="A bot's name, a policy file, a run folder or module:factory.")],
    minutes: Annotated[float | None, typer.Option(help="How long to train. [default: 15]")] = None,
    deals: Annotated[int, typer.Option(help="Deals to measure the gain on.")] = 20_000,
    as_json: Annotated[bool, typer.Option("--json", help="Print one JSON object.")] = False,
    out: Out = None,
    resume: Resume = False,
    changes: Changes = None,
    device: DeviceName = "auto",
    overwrite: Overwrite = False,
    ruleset: RulesetName = "",
    search_deals: Annotated[
        int, typer.Option(help="At most so many of the deals for the search; 0 skips it.")
    ] = 1000,
    trust_code: TrustCode = False,
) -> None:
    """Report the best gain over BOT, by training or by search: a lower bound on its exploitability."""
    require_extra("train")
    from skat_env.bots.loading import spec_name
    from skat_env.evaluation.evaluate import MAX_DEALS, ranked_responses
    from skat_env.evaluation.text import print_responses

    whole_number("--deals", deals, 1, MAX_DEALS)
    search_deals = min(deals, whole_number("--search-deals", search_deals, 0, MAX_DEALS))
    out = user_path(out or RUNS / "-".join(["exploit", *re.findall("[A-Za-z0-9]+", spec_name(bot))]))
    settings = _changes_from(changes, ruleset)
    if minutes is not None and settings.setdefault("max_minutes", minutes) != minutes:
        raise SkatError("--minutes and --set max_minutes contradict each other; leave one out")
    if settings.setdefault("league_bots", [bot]) != [bot]:
        raise SkatError("the response trains against BOT, so leave out --set league_bots")
    options = {"resume": resume, "overwrite": overwrite, "device": device, "trust_code": trust_code}
    for folder, ending in _finished_runs("exploit", settings, out, None, options):
        with prints_to_stderr():
            best, *others = ranked_responses(
                folder, bot, deals, search_deals, ending.checkpoint.config.ruleset
            )
        if as_json:
            typer.echo(json.dumps(best.to_dict() | {"others": [each.to_dict() for each in others]}, indent=2))
        else:
            print_responses(best, others)
