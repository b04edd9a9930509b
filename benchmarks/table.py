"""The results table, and its place in docs/performance.md."""

import os
import platform
import re
from importlib.metadata import version
from pathlib import Path
from typing import NamedTuple

from skat_env.errors import SkatError
from skat_env.files import write_atomically

BEGIN, END = "<!-- python -m benchmarks writes from here -->", "<!-- to here -->"
HEADINGS = ("Part", "Work", "skat-env", "Compared with", "Its figure", "Ratio", "Target")
_ROW = re.compile(r"\| `([\w-]+)` \|.*")
_MACHINE = re.compile(r"- (`[\w`, -]+`): (.*)")


class Row(NamedTuple):
    work: str
    ours: str
    peer: str = ""
    theirs: str = ""
    ratio: str = ""
    target: str = ""
    is_met: bool = True

    def cells(self) -> list[str]:
        verdict = f"{self.target}: {'met' if self.is_met else 'MISSED'}" if self.target else ""
        return [self.work, self.ours, self.peer, self.theirs, self.ratio, verdict]


def rate_row(work: str, ours: float, peer: str, theirs: float, at_least: float | None = None) -> Row:
    """Two rates side by side, and the ratio that ours should reach."""
    row = Row(work, per_second(ours), peer, per_second(theirs), f"{ours / theirs:.3g}×")
    return row._replace(target=f"≥ {at_least:g}×", is_met=ours / theirs >= at_least) if at_least else row


def per_second(rate: float) -> str:
    return f"{rate / 1e6:.1f}M/s" if rate >= 1e6 else f"{rate / 1e3:.1f}k/s"


def this_machine() -> str:
    cpu_info = Path("/proc/cpuinfo")
    model = re.search(r"model name\s*: (.*)", cpu_info.read_text()) if cpu_info.exists() else None
    return (
        f"{model[1] if model else platform.machine()}, {os.cpu_count()} cores, "
        f"Python {platform.python_version()}, Numba {version('numba')}"
    )


class Page:
    """A Markdown page with a table between `BEGIN` and `END`. The rest of it is left alone."""

    def __init__(self, path: Path, parts: list[str]) -> None:
        """`parts` gives the order of the rows."""
        self._path, self._parts = path, parts
        self._split()

    def replace(self, part: str, rows: list[Row], machine: str) -> None:
        """Write one part's rows, and keep those of all others."""
        before, table, after = self._split()
        lines: dict[str, list[str]] = {}
        machines: dict[str, str] = {}
        for line in table.splitlines():
            if found := _ROW.fullmatch(line):
                lines.setdefault(found[1], []).append(line)
            elif found := _MACHINE.fullmatch(line):
                machines |= dict.fromkeys(re.findall(r"[\w-]+", found[1]), found[2])
        lines[part], machines[part] = [_line([f"`{part}`", *row.cells()]) for row in rows], machine

        order = [name for name in dict.fromkeys([*self._parts, *lines]) if name in lines]
        parts_on: dict[str, list[str]] = {}
        for name in order:
            parts_on.setdefault(machines.get(name, "an unknown machine"), []).append(f"`{name}`")
        block = [
            _line(list(HEADINGS)),
            "|" + "---|" * len(HEADINGS),
            *(line for name in order for line in lines[name]),
            "\nMeasured on:\n",
            *(f"- {', '.join(names)}: {machine}" for machine, names in parts_on.items()),
        ]
        write_atomically(self._path, "\n".join([f"{before}{BEGIN}\n", *block, f"\n{END}{after}"]))

    def _split(self) -> tuple[str, str, str]:
        before, _, rest = self._path.read_text(encoding="utf-8-sig").partition(BEGIN)
        table, end, after = rest.partition(END)
        if not end:
            raise SkatError(f"{self._path} has no place for the table; add the lines {BEGIN} and {END}")
        return before, table, after


def _line(cells: list[str]) -> str:
    return "| " + " | ".join(cell.replace("|", r"\|") for cell in cells) + " |"
