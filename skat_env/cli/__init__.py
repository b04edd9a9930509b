"""The `skat` command. Each command imports what is slow only when it runs, so that `--help` is instant."""

import io
import sys

import typer

from skat_env import __version__
from skat_env.cli import analysis, evaluation, play, records, serve, training
from skat_env.errors import SkatError

__all__ = ["app", "main"]

BAD_INPUT = 2

app = typer.Typer(
    name="skat",
    add_completion=False,
    no_args_is_help=True,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
    context_settings={"help_option_names": ["-h", "--help"]},
)
for _module in (training, evaluation, records, analysis, play, serve):
    _module.register(app)


def _print_version(wanted: bool) -> None:
    if wanted:
        typer.echo(f"skat-env {__version__}")
        raise typer.Exit


@app.callback()
def _options(
    version: bool = typer.Option(False, "--version", callback=_print_version, help="Print the version."),
) -> None:
    """Train, evaluate and play Skat bots."""


def main() -> None:
    if isinstance(sys.stdout, io.TextIOWrapper):  # Output in a narrow encoding may lack a suit symbol.
        sys.stdout.reconfigure(errors="backslashreplace")
    try:
        sys.exit(app(prog_name="skat", standalone_mode=False))
    except typer.Abort:
        sys.exit(130)
    except SkatError as error:
        message = str(error)
    except OSError as error:
        message = f"{error.filename}: {error.strerror}" if error.filename else str(error)
    except Exception as error:
        if not hasattr(error, "format_message"):  # Typer keeps the class of its usage errors private.
            raise
        message = error.format_message()
        if message.startswith("Usage:"):
            typer.echo(message)
            sys.exit(BAD_INPUT)
        message += " See --help."
    typer.echo(f"error: {message}", err=True)
    sys.exit(BAD_INPUT)
