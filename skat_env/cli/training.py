"""`skat train`, `skat export` and `skat exploit`."""

import json
import re
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from skat_env.cli.extras import require_extra
from skat_env.errors import SkatError, whole_number
from skat_env.files import user_path, write_atomically

if TYPE_CHECKING:
    from skat_training.run import RunResult

RUNS = Path("runs")

Out = Annotated[Path | None, typer.Option(metavar="DIR", help="The run's folder. [default: under runs/]")]
Resume = Annotated[bool, typer.Option("--resume", help="Go on with the run in DIR, with its own settings.")]
Overwrite = Annotated[bool, typer.Option("--overwrite", help="Replace the run in DIR.")]
Changes = Annotated[list[str] | None, typer.Option("--set", metavar="KEY=VALUE", help="Change a setting.")]
DeviceName = Annotated[str, typer.Option(help="auto, cpu, cuda or cuda:N.")]


def register(app: typer.Typer) -> None:
    app.command()(train)
    app.command()(export)
    app.command()(exploit)


def train(
    config: Annotated[
        str, typer.Argument(help="A TOML file, or a shipped name such as smoke or match.")
    ] = "default",
    out: Out = None,
    resume: Resume = False,
    changes: Changes = None,
    device: DeviceName = "auto",
    overwrite: Overwrite = False,
) -> None:
    """Train a policy by PPO self-play."""
    require_extra("train")
    out = user_path(out or RUNS / Path(config).stem)
    ending = _run(config, {}, changes, out, resume, overwrite, device)
    if ending and ending.checkpoint.config.final_eval_deals:
        _print_strength(out, ending)


def _run(
    config: str,
    presets: dict[str, object],
    assignments: list[str] | None,
    out: Path,
    resume: bool,
    overwrite: bool,
    device: str,
) -> "RunResult | None":
    """Train, and say how it ended. Only the leader of a finished run gets an ending."""
    from skat_training.config import load_config, parse_changes

    if resume and overwrite:
        raise SkatError("--resume and --overwrite contradict each other; leave one out")
    changes = presets | parse_changes(assignments or [])
    settings = None if resume else load_config(config, changes)
    if resume and config not in ("default", "exploit"):
        typer.echo(f"Resuming with the run's own settings; {config} is not read.", err=True)

    from skat_training import run
    from skat_training.machine import distributed

    if distributed.launched_rank() > 0:
        run.follow(device)
        return None
    if settings is None:
        ending = run.resume(out, changes, device=device)
    else:
        ending = run.train(settings, out, device=device, overwrite=overwrite)
    state = ending.checkpoint
    totals = f"iteration {state.iteration}, after {state.deals:,} deals and {state.seconds:.0f} s of training"
    if not ending.is_finished:
        typer.echo(f"Stopped and saved at {totals}. To go on, use: --out {out} --resume", err=True)
        return None
    if state.iteration < state.config.iterations and state.config.schedule == "iterations":
        typer.echo(
            f"The time limit ended the run before its {state.config.iterations:,} iterations. "
            f"To go on, use: --out {out} --resume --set max_minutes=0",
            err=True,
        )
    typer.echo(f"Finished at {totals}. The policy is {out / 'policy.onnx'}", err=True)
    return ending


def _print_strength(out: Path, ending: "RunResult") -> None:
    from skat_env.evaluation import evaluate_deals, evaluate_matches
    from skat_training.run import BASELINES

    config = ending.checkpoint.config
    results = [evaluate_deals(out, name, config.final_eval_deals, progress=True) for name in BASELINES]
    shares = results[-1].contract_shares
    typer.echo("Contracts named: " + ", ".join(f"{name} {share:.1%}" for name, share in shares.items()))
    for result in results:
        typer.echo(
            f"Edge over {result.opponent}: {result.edge:+.1f} "
            f"(95% interval {result.edge_low:+.1f} to {result.edge_high:+.1f}, {result.deals:,} unseen deals)"
        )
    if config.mode == "match":
        count = 1 + config.final_eval_deals // 10
        won = evaluate_matches(
            out, "heuristic", count, target=config.target, max_rounds=config.max_rounds, progress=True
        )
        typer.echo(
            f"Matches won against two of heuristic: {won.match_win_rate:.1%} "
            f"(95% interval {won.match_win_low:.1%} to {won.match_win_high:.1%}; par is 33.3%)"
        )


def export(
    source: Annotated[
        Path, typer.Argument(metavar="RUN_OR_CHECKPOINT", help="A run's folder or a checkpoint.")
    ],
    out: Annotated[Path, typer.Option(metavar="FILE.onnx", help="The policy file to write.")],
) -> None:
    """Write a checkpoint's policy as one ONNX file, which plays without torch."""
    require_extra("train")
    source, out = user_path(source), user_path(out)
    if out.suffix.lower() != ".onnx" or out.is_dir():
        raise SkatError(f"--out must name a file that ends in .onnx, not {out}")
    from skat_training.export import policy_bytes
    from skat_training.run.folder import read_checkpoint

    policy = policy_bytes(read_checkpoint(source))
    out.parent.mkdir(parents=True, exist_ok=True)
    write_atomically(out, policy)
    typer.echo(f"Wrote {out}")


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
) -> None:
    """Train a best response to BOT, and report its gain: a lower bound on BOT's exploitability."""
    require_extra("train")
    from skat_env.evaluation import evaluate_response
    from skat_env.evaluation.duels import MAX_DEALS
    from skat_env.evaluation.text import print_result

    whole_number("--deals", deals, 1, MAX_DEALS)
    out = user_path(out or RUNS / "-".join(["exploit", *re.findall("[A-Za-z0-9]+", bot)]))
    presets: dict[str, object] = {"league_bots": [bot]} | (
        {} if minutes is None else {"max_minutes": minutes}
    )
    if _run("exploit", presets, changes, out, resume, overwrite, device):
        result = evaluate_response(out, bot, deals, workers=None, progress=True)
        if as_json:
            typer.echo(json.dumps(result.to_dict(), indent=2))
        else:
            print_result(result)
