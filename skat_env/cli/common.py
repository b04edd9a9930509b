"""What the commands share: some flags, the check for an extra, and care for their outputs."""

import atexit
import contextlib
import ctypes
import os
import sys
from collections.abc import Iterable, Iterator
from importlib.util import find_spec
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from skat_env.errors import SkatError

if TYPE_CHECKING:
    from skat_env.bots import Bot
    from skat_env.game import Ruleset

AsJson = Annotated[bool, typer.Option("--json", help="Print JSON.")]
RulesetName = Annotated[
    str,
    typer.Option("--ruleset", metavar="NAME", help="dealer-declares, which has no auction, or tournament."),
]
OptionalRuleset = Annotated[
    str | None,
    typer.Option(
        "--ruleset",
        metavar="NAME",
        help="dealer-declares, which has no auction, or tournament. By default, what the other input needs.",
    ),
]
MoveTimeout = Annotated[
    float | None,
    typer.Option(
        "--move-timeout", metavar="SECONDS", help="For each decision of a cmd: or http: bot; by default 30."
    ),
]

_EXTRAS = {
    "train": ("torch", "tensorboard", "onnx", "onnxscript", "pydantic", "tomli_w"),
    "web": ("fastapi", "uvicorn"),
}
_STDOUT, _STDERR = 1, 2


def chosen_ruleset(name: str | None, bots: Iterable["Bot"]) -> "Ruleset | None":
    """The one that is named, or else that of the first bot that plays only one."""
    from skat_env.game import find_ruleset

    if name is None:
        name = next(
            (next(iter(bot.rulesets)) for bot in bots if bot.rulesets and len(bot.rulesets) == 1), None
        )
    return None if name is None else find_ruleset(name)


def refuse_idle_timeout(move_timeout: float | None, specs: Iterable[str | None]) -> None:
    from skat_env.bots.loading import is_external

    if move_timeout is not None and not any(map(is_external, specs)):
        raise SkatError("--move-timeout has no effect, as no bot here is a cmd: or http: bot; leave it out")


def missing_modules(extra: str) -> list[str]:
    return [module for module in _EXTRAS[extra] if find_spec(module) is None]


def require_extra(extra: str) -> None:
    if missing := missing_modules(extra):
        raise SkatError(
            f"this command needs the {extra} extra ({', '.join(missing)} not found); "
            f"in the project's folder, run: pip install '.[{extra}]'"
        )


@contextlib.contextmanager
def prints_to_stderr() -> Iterator[None]:
    """What a user's code prints must not end up among the results, even from native code or a child."""
    _flush_stdout()
    results = os.dup(_STDOUT)
    os.dup2(_STDERR, _STDOUT)
    try:
        with contextlib.redirect_stdout(sys.stderr):
            yield
    finally:
        _flush_stdout()
        os.dup2(results, _STDOUT)
        os.close(results)
        # The code may print again at exit. The last function to be registered runs first.
        atexit.unregister(_end_results)
        atexit.register(_end_results)


def _end_results() -> None:
    _flush_stdout()
    os.dup2(_STDERR, _STDOUT)


def _flush_stdout() -> None:
    with contextlib.suppress(AttributeError, OSError, ValueError):  # It may be missing or closed.
        sys.stdout.flush()
    ctypes.CDLL("ucrtbase" if sys.platform == "win32" else None).fflush(None)


def refuse_replacing(outputs: Iterable[Path | None], inputs: Iterable[Path | None]) -> None:
    """No output may be an input, under whatever name."""
    existing = [path for path in inputs if path is not None and path.exists()]
    for output in outputs:
        if output is not None and output.exists() and any(map(output.samefile, existing)):
            raise SkatError(f"{output} is also an input; choose another name for the output")
