"""What the commands share: some flags, and care for their outputs."""

import contextlib
import sys
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Annotated

import typer

from skat_env.errors import SkatError

AsJson = Annotated[bool, typer.Option("--json", help="Print JSON.")]
RulesetName = Annotated[
    str,
    typer.Option("--ruleset", metavar="NAME", help="dealer-declares, which has no auction, or tournament."),
]
DEFAULT_RULESET_NAME = "dealer-declares"


@contextlib.contextmanager
def prints_to_stderr() -> Iterator[None]:
    """What a user's code prints must not end up among the results."""
    with contextlib.redirect_stdout(sys.stderr):
        yield


def refuse_replacing(outputs: Iterable[Path | None], inputs: Iterable[Path | None]) -> None:
    """No output may be an input, under whatever name."""
    existing = [path for path in inputs if path is not None and path.exists()]
    for output in outputs:
        if output is not None and output.exists() and any(map(output.samefile, existing)):
            raise SkatError(f"{output} is also an input; choose another name for the output")
