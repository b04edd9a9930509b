"""Run the benchmarks beside their peers, print the ratios, and rewrite the table in docs/performance.md.

The exit status is 1 if a target is missed, and 2 if a part could not run.
`python -m benchmarks xskat BOT` measures a bot's strength against XSkat, and has its own --help.
"""

import argparse
import math
import subprocess
import sys
from importlib import import_module
from pathlib import Path

from benchmarks.gpu import what_is_missing
from benchmarks.table import Page, Row, this_machine
from skat_env.errors import SkatError, one_of

# A part is a function that takes the parsed options and yields `Row`s.
QUICK_PARTS = {
    "aec": "environments:aec",
    "batch": "environments:batch",
    "playouts": "environments:playouts",
    "threads": "environments:threads",
    "floor": "environments:floor",
    "sizes": "scaling:sizes",
    "long-run": "scaling:long_run",
    "start-up": "startup:start_up",
    "solver": "scripts:solver",
    "policies": "policies:policies",
    "sampling": "sampling:sampling",
    "serve": "scripts:serve",
}
LONG_PARTS = {
    "training": "training:training",
    "time-to-strength": "time_to_strength:time_to_strength",
    "gpu": "gpu:gpu",
}
PARTS = QUICK_PARTS | LONG_PARTS
PAGE = Path(__file__).parents[1] / "docs" / "performance.md"


def minutes(text: str) -> float:
    if not 0 < float(text) < math.inf:
        raise ValueError(text)
    return float(text)


def parse_options(arguments: list[str] | None) -> argparse.Namespace:
    parser = argparse.ArgumentParser("python -m benchmarks", description=__doc__)
    parser.add_argument(
        "parts",
        nargs="*",
        metavar="PART",
        help=f"by default {', '.join(QUICK_PARTS)}; only when named, {', '.join(LONG_PARTS)}; or all",
    )
    parser.add_argument("--page", type=Path, default=PAGE, help="the Markdown page that holds the table")
    parser.add_argument("--no-write", action="store_true", help="only print")
    parser.add_argument("--peer-minutes", type=minutes, default=10, help="how long MaskablePPO trains")
    return parser.parse_args(arguments)


def run_part(part: str, options: argparse.Namespace) -> list[Row]:
    module, function = PARTS[part].split(":")
    print(f"{part}:", flush=True)
    rows = []
    for row in getattr(import_module(f"benchmarks.{module}"), function)(options):
        work, ours, peer, theirs, ratio, verdict = row.cells()
        columns = [f"{work}: {ours}", peer and f"{peer}: {theirs}", ratio, verdict]
        print("  " + "  |  ".join(filter(None, columns)), flush=True)
        rows.append(row)
    return rows


def main(arguments: list[str] | None = None) -> int:
    arguments = sys.argv[1:] if arguments is None else arguments
    if arguments[:1] == ["xskat"]:
        return int(import_module("benchmarks.xskat.command").main(arguments[1:]))
    options = parse_options(arguments)
    try:
        names = [one_of("part", name.lower(), [*PARTS, "all"]) for name in options.parts]
        page = None if options.no_write else Page(options.page, list(PARTS))
    except (SkatError, OSError) as error:
        print(error, file=sys.stderr)
        return 2
    status = 0
    for part in PARTS if "all" in names else dict.fromkeys(names or QUICK_PARTS):
        if part == "gpu" and part not in names and (missing := what_is_missing()):
            print(f"gpu is left out: {missing}")
            continue
        try:
            rows = run_part(part, options)
            if page:
                page.replace(part, rows, this_machine())
            status = max(status, int(not all(row.is_met for row in rows)))
        except (ModuleNotFoundError, SkatError, OSError, subprocess.CalledProcessError) as error:
            # The other parts still run, and this one keeps its old rows.
            print(f"{part} could not run: {_cause(error)}", file=sys.stderr)
            status = 2
    return status


def _cause(error: Exception) -> str:
    if isinstance(error, ModuleNotFoundError):
        return f"{error}; run pip install -e '.[dev,train,web]'"
    if isinstance(error, subprocess.CalledProcessError) and error.stderr:
        return str(error.stderr.strip().splitlines()[-1])
    return str(error)


if __name__ == "__main__":
    sys.exit(main())
