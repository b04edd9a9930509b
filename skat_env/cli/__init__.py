"""The `skat` command. Each command imports what is slow only when it runs, so that `--help` is instant."""

import io
import signal
import sys
import warnings
from typing import Any

import typer

from skat_env import __version__
from skat_env.cli import analysis, belief, compiling, evaluation, iss, play, records, serve, training
from skat_env.cli.stopping import graceful_shutdown
from skat_env.errors import BotError, SkatError, printable
from skat_env.processes import SIGNALLED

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
for _module in (training, belief, evaluation, records, analysis, play, iss, serve, compiling):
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
    warnings.formatwarning = lambda message, *_, **__: f"warning: {printable(str(message))}\n"
    with graceful_shutdown() as received:
        status = _run()
    sys.exit(SIGNALLED + received[0] if received and status else status)


def _run() -> Any:
    """Run the command, and return its exit status."""
    try:
        return app(prog_name="skat", standalone_mode=False)
    except (typer.Abort, KeyboardInterrupt):
        return SIGNALLED + signal.SIGINT
    except SkatError as error:
        lines = list(error.args) if isinstance(error, BotError) else [str(error)]
    except OSError as error:
        lines = [f"{error.filename}: {error.strerror}" if error.filename else str(error)]
    except Exception as error:
        if not hasattr(error, "format_message"):  # Typer keeps the class of its usage errors private.
            raise
        message = error.format_message()
        if message.startswith("Usage:"):
            typer.echo(message)
            return BAD_INPUT
        lines = [f"{message} See --help."]
    # A message may quote a file's name or a bot's words.
    typer.echo("error: " + "\n".join(map(printable, lines)), err=True)
    return BAD_INPUT
