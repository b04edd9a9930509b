"""The files that the measuring commands write: checked before play, and saved before anything is printed."""

import json
import os
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Any

import typer

from skat_env.cli.common import refuse_replacing
from skat_env.errors import SkatError
from skat_env.files import names_a_format, user_path, write_atomically

_STANDARD_OUTPUT = Path("-")


def file_option(description: str, *flags: str, metavar: str = "FILE") -> Any:
    """A shell leaves the ~ of `--csv=~/edge.csv` as it is, so this option expands it."""
    return typer.Option(
        *flags, metavar=metavar, help=description, callback=lambda path: path and user_path(path)
    )


def check_outputs(
    inputs: Iterable[Path | None],
    as_json: bool = False,
    per_deal: Path | None = None,
    **by_suffix: Path | None,
) -> None:
    """Refuse now what could not be written after hours of play, or would replace an input."""
    if by_suffix.get("csv") == _STANDARD_OUTPUT:
        if as_json:
            raise SkatError("--json and --csv - cannot both be printed; give --csv a file")
        del by_suffix["csv"]
    named = [(suffix, path) for suffix, path in [*by_suffix.items(), ("csv", per_deal)] if path is not None]
    paths = [path for _, path in named]
    if len({os.path.realpath(path) for path in paths}) < len(paths):
        raise SkatError("one file is named for two outputs; give each its own")
    refuse_replacing(paths, inputs)
    for suffix, path in named:
        if path == _STANDARD_OUTPUT:
            raise SkatError("only --csv can be printed with -; name a file")
        if path.is_dir():
            raise SkatError(f"{path} is a folder; name a file")
        # The writer of records checks their names itself, and says what to do instead.
        if suffix != "jsonl" and names_a_format(path) and path.suffix.lower() != f".{suffix}":
            raise SkatError(f"{path} would not hold what its suffix says; end the name in .{suffix}")
        if path.parent.exists() and not path.parent.is_dir():
            raise SkatError(f"{path.parent} is not a folder; choose another place for {path.name}")
    for path in paths:
        path.parent.mkdir(parents=True, exist_ok=True)
        if not os.access(path if path.exists() else path.parent, os.W_OK):
            raise SkatError(f"{path} cannot be written; choose another place")


def deliver(result: Any, print_tables: Callable[[Any], None], as_json: bool, csv: Path | None) -> None:
    """The file comes first, since a closed pipe would end the command."""
    if csv == _STANDARD_OUTPUT:
        typer.echo(result.to_csv(), nl=False)
        return
    try:
        if csv is not None:
            write_atomically(csv, result.to_csv())
    finally:  # A full disk must not cost the result either.
        if as_json:
            typer.echo(json.dumps(result.to_dict(), indent=2))
        else:
            print_tables(result)
