"""`skat replay` and `skat import`."""

import json
from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from skat_env.cli.common import AsJson
from skat_env.errors import SkatError, printable

if TYPE_CHECKING:
    from skat_env.records import Record, Skip

MAX_DAMAGE_REPORTS = 100

RecordFile = Annotated[
    Path, typer.Argument(metavar="FILE", help="Our records or the ISS's; plain, .gz or .bz2.")
]
GameNumber = Annotated[
    int | None, typer.Option("--game", "-g", metavar="N", help="Only this game: 1 is the first, -1 the last.")
]


def register(app: typer.Typer) -> None:
    app.command()(replay)
    app.command("import")(import_records)


def replay(file: RecordFile, game: GameNumber = None) -> None:
    """Show recorded games trick by trick."""
    from skat_env.analysis.commentary import replay_text

    for record in chosen_records(file, game):
        typer.echo(replay_text(record) + "\n")


def import_records(
    files: Annotated[
        list[Path], typer.Argument(metavar="FILE...", help="ISS files, or ours; plain, .gz or .bz2.")
    ],
    out: Annotated[
        Path | None,
        typer.Option(
            "--out", "-o", metavar="FILE", help="A .jsonl, .jsonl.gz or .jsonl.bz2. Without it, only count."
        ),
    ] = None,
    force: Annotated[bool, typer.Option("--force", help="Replace the output file if it exists.")] = False,
    as_json: AsJson = False,
) -> None:
    """Convert ISS games to our records, and count what is skipped by reason."""
    from skat_env.files import user_path
    from skat_env.records import write_records

    scan = _Scan(files)
    if out is None:
        for _ in scan.records(may_be_empty=True):
            pass
    else:
        out = user_path(out)
        if out.exists() and any(out.samefile(user_path(file)) for file in files):
            raise SkatError(f"{out} is also an input; choose another name for --out")
        if out.exists() and not (force and out.is_file()):
            raise SkatError(f"{out} exists; choose another name, or replace a file with --force")
        write_records(out, scan.records())
    if as_json:
        typer.echo(json.dumps({"imported": scan.loaded, "skipped": dict(scan.skipped.most_common())}))
        return
    typer.echo(f"{scan.loaded:9,}  {'can be imported; give --out' if out is None else f'imported to {out}'}")
    for reason, count in scan.skipped.most_common():
        typer.echo(f"{count:9,}  skipped: {reason}")


class _Scan:
    """Reads files, reports damaged lines as it meets them, and counts the rest."""

    def __init__(self, files: list[Path]) -> None:
        from skat_env.records import read_records

        self.files = files
        self.loaded = 0
        self.skipped: Counter[str] = Counter()
        self._readers = [read_records(file, self._note) for file in files]

    def records(self, may_be_empty: bool = False) -> Iterator["Record"]:
        from skat_env.records.reader import DAMAGED

        for reader in self._readers:
            for record in reader:
                self.loaded += 1
                yield record
        if not self.loaded and not (may_be_empty and set(self.skipped) - {DAMAGED}):
            skipped = f" (skipped: {self.skip_summary})" if self.skipped else " (empty)"
            raise SkatError(f"no game could be loaded from {', '.join(map(str, self.files))}{skipped}")

    @property
    def skip_summary(self) -> str:
        return ", ".join(f"{count:,} {reason}" for reason, count in self.skipped.most_common())

    def _note(self, skip: "Skip") -> None:
        from skat_env.records.reader import DAMAGED

        self.skipped[skip.reason] += 1
        if skip.reason == DAMAGED and self.skipped[DAMAGED] <= MAX_DAMAGE_REPORTS:
            typer.echo(printable(str(skip)), err=True)
            if self.skipped[DAMAGED] == MAX_DAMAGE_REPORTS:
                typer.echo("Further damaged lines are only counted.", err=True)


def chosen_records(file: Path, game: int | None) -> Iterator["Record"]:
    from skat_env.records import read_record

    if game is not None:
        try:
            record = read_record(file, game)
        except SkatError as error:  # It may quote the file.
            raise SkatError(printable(str(error))) from None
        yield record
        return
    scan = _Scan([file])
    yield from scan.records()
    if scan.skipped:
        typer.echo(f"Skipped: {scan.skip_summary}.", err=True)
