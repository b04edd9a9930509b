"""`skat learn-belief`."""

import tempfile
from pathlib import Path
from typing import Annotated

import typer

from skat_env.cli.common import prints_to_stderr, require_extra
from skat_env.cli.training import Changes
from skat_env.errors import SkatError, printable
from skat_env.files import user_path


def register(app: typer.Typer) -> None:
    app.command()(learn_belief)


def learn_belief(
    config: Annotated[str, typer.Argument(help="A TOML file, or dealer-declares or tournament.")],
    out: Annotated[Path, typer.Option(metavar="FILE.onnx", help="The belief file to write.")],
    changes: Changes = None,
) -> None:
    """Learn where the hidden cards lie, from fresh deals among bots."""
    require_extra("train")
    from skat_training.belief.settings import load_belief_config
    from skat_training.config import parse_changes

    settings, out = load_belief_config(config, parse_changes(changes or [])), user_path(out)
    if out.suffix.lower() != ".onnx" or out.is_dir():
        raise SkatError(f"--out must name a file that ends in .onnx, not {out}")
    if out.exists():
        raise SkatError(f"{out} exists; remove it, or choose another name")
    out.parent.mkdir(parents=True, exist_ok=True)
    # A folder that cannot be written fails now, not at the end.
    tempfile.TemporaryFile(dir=out.parent).close()
    from skat_training.belief import learning

    def report(deals: int, loss: float) -> None:
        typer.echo(f"{deals:,} of {settings.deals:,} deals: cross-entropy {loss:.4f}", err=True)

    with prints_to_stderr():
        learning.learn_belief(settings, out, report)
    typer.echo(f"Wrote {printable(str(out))}")
