"""`skat replay` and `skat import`."""

import json
from collections import Counter
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, TypeVar

import typer

from skat_env.cli.common import AsJson, OptionalRuleset, refuse_replacing
from skat_env.errors import SkatError, printable

if TYPE_CHECKING:
    from skat_env.game import Game
    from skat_env.records import Record, Skip

MAX_DAMAGE_REPORTS = 100
Converted = TypeVar("Converted")

RecordFile = Annotated[
    Path, typer.Argument(metavar="FILE", help="Our records or the ISS's; plain, .gz, .bz2 or .xz.")
]
GameNumber = Annotated[
    int | None, typer.Option("--game", "-g", metavar="N", help="Only this game: 1 is the first, -1 the last.")
]


def register(app: typer.Typer) -> None:
    app.command()(replay)
    app.command("import")(import_records)


def replay(file: RecordFile, game: GameNumber = None, ruleset: OptionalRuleset = None) -> None:
    """Show recorded games trick by trick."""
    from skat_env.analysis.commentary import replay_text

    for record in chosen_records(file, game, ruleset):
        typer.echo(replay_text(record) + "\n")


def import_records(
    files: Annotated[
        list[Path], typer.Argument(metavar="FILE...", help="ISS files, or ours; plain, .gz, .bz2 or .xz.")
    ],
    out: Annotated[
        Path | None,
        typer.Option(
            "--out",
            "-o",
            metavar="FILE",
            help="A .jsonl or .sgf, also with .gz, .bz2 or .xz. Without it, only count.",
        ),
    ] = None,
    force: Annotated[bool, typer.Option("--force", help="Replace the output file if it exists.")] = False,
    as_json: AsJson = False,
    ruleset: OptionalRuleset = None,
    contracts: Annotated[
        list[str] | None,
        typer.Option(
            "--contract", metavar="GAME", help="Keep only such games, as null or 'grand hand'. Repeatable."
        ),
    ] = None,
) -> None:
    """Convert ISS games to our records, or back, and count what is skipped by reason.

    --ruleset tournament keeps whole games, with their auctions. So does an --out that is a .sgf file,
    or a --contract that only tournament Skat has.
    """
    from skat_env.files import user_path
    from skat_env.game.rulesets import DEFAULT_RULESET, TOURNAMENT, find_ruleset
    from skat_env.notation.contracts import is_tournament_game
    from skat_env.records import Record, iss_line
    from skat_env.records.textfile import replace_lines
    from skat_env.records.writer import is_iss_file

    out = None if out is None else user_path(out)
    writes_iss = out is not None and is_iss_file(out)
    if force and out is None:
        raise SkatError("--force replaces the output file, so it needs --out")
    if writes_iss and ruleset is not None and find_ruleset(ruleset) is not TOURNAMENT:
        raise SkatError(f"{out} would hold ISS games, whose ruleset is tournament, not {ruleset}")
    names = [name.strip() for listed in contracts or () for name in listed.split(",")]
    keeps = _contract_filter(names)
    tournament_game = next(filter(is_tournament_game, names), None)
    if tournament_game and ruleset is not None and find_ruleset(ruleset) is not TOURNAMENT:
        raise SkatError(f"{tournament_game!r} belongs to the ruleset tournament, not {ruleset}")
    for_iss = TOURNAMENT if writes_iss or tournament_game else DEFAULT_RULESET
    scan = _Scan(files, ruleset, for_iss.name, keeps)
    if out is None:
        for _ in scan.each(lambda record: record, may_be_empty=True):
            pass
    else:
        refuse_replacing([out], map(user_path, files))
        if out.exists() and not (force and out.is_file()):
            raise SkatError(f"{out} exists; choose another name, or replace a file with --force")
        replace_lines(out, scan.each(iss_line if writes_iss else Record.to_line))
    if as_json:
        typer.echo(json.dumps({"imported": scan.loaded, "skipped": dict(scan.skipped.most_common())}))
        return
    verdict = "can be imported; give --out" if out is None else f"imported to {printable(str(out))}"
    typer.echo(f"{scan.loaded:9,}  {verdict}")
    for reason, count in scan.skipped.most_common():
        typer.echo(f"{count:9,}  skipped: {reason}")
    if scan.advice:
        typer.echo(scan.advice, err=True)


def _contract_filter(names: list[str]) -> Callable[["Game"], bool] | None:
    """What a name leaves unsaid is free: `null` keeps a Null Ouvert too."""
    from skat_env.notation.contracts import parse_game

    games = [parse_game(name) for name in names]
    for name, (contract, _, announcement) in zip(names, games, strict=True):
        if contract == "null" and announcement not in ("plain", "ouvert"):
            raise SkatError(f"{name!r} is no game: Null has no {announcement}")

    def keeps(game: "Game") -> bool:
        return any(
            contract in (None, game.contract)
            and (game.is_hand or not is_hand)
            and announcement in (None, "plain", game.announcement)
            for contract, is_hand, announcement in games
        )

    return keeps if games else None


class _Scan:
    """Reads files, reports damaged lines as it meets them, and counts the rest."""

    def __init__(
        self,
        files: list[Path],
        ruleset: str | None,
        iss_default: str,
        keeps: Callable[["Game"], bool] | None = None,
    ) -> None:
        """Without a `ruleset`, our records have their own, and ISS games are read under `iss_default`."""
        from skat_env.records import read_records

        self.loaded = 0
        self.skipped: Counter[str] = Counter()
        self._files, self._ruleset, self._keeps = files, ruleset, keeps
        for_iss = iss_default if ruleset is None else ruleset
        self._readers = [read_records(file, self._note_line, for_iss) for file in files]

    def each(
        self, convert: Callable[["Record"], Converted], may_be_empty: bool = False
    ) -> Iterator[Converted]:
        """A record that cannot be converted is skipped too."""
        from skat_env.records import UnsupportedGameError
        from skat_env.records.reader import DAMAGED

        for file, reader in zip(self._files, self._readers, strict=True):
            for record in reader:
                _check_ruleset(file, record, self._ruleset)
                if self._keeps is not None and not self._keeps(record.game):
                    self.skipped["other contract"] += 1
                    continue
                try:
                    converted = convert(record)
                except SkatError as error:
                    reason = error.reason if isinstance(error, UnsupportedGameError) else DAMAGED
                    self._note(reason, f"{file}, game {record.number}: {error}")
                    continue
                self.loaded += 1
                yield converted
        if not self.loaded and not (may_be_empty and set(self.skipped) - {DAMAGED}):
            names, skipped = ", ".join(map(str, self._files)), f"skipped: {self.skip_summary}"
            cause = f"({skipped if self.skipped else 'empty'}){self.advice and '. '}{self.advice}"
            raise SkatError(f"no game could be loaded from {printable(names)} {cause}")

    @property
    def skip_summary(self) -> str:
        return ", ".join(f"{count:,} {reason}" for reason, count in self.skipped.most_common())

    @property
    def advice(self) -> str:
        kinds = [reason for reason in ("passed", "null", "ouvert", "abandoned") if reason in self.skipped]
        return f"--ruleset tournament also reads: {', '.join(kinds)}." if kinds else ""

    def _note_line(self, skip: "Skip") -> None:
        self._note(skip.reason, str(skip))

    def _note(self, reason: str, report: str) -> None:
        from skat_env.records.reader import DAMAGED

        self.skipped[reason] += 1
        if reason == DAMAGED and self.skipped[DAMAGED] <= MAX_DAMAGE_REPORTS:
            typer.echo(printable(report), err=True)
            if self.skipped[DAMAGED] == MAX_DAMAGE_REPORTS:
                typer.echo("Further damaged lines are only counted.", err=True)


def _check_ruleset(file: Path, record: "Record", ruleset: str | None) -> None:
    from skat_env.game import find_ruleset

    if ruleset is not None and (own := record.game.ruleset) is not find_ruleset(ruleset):
        raise SkatError(
            f"{file}, game {record.number}: its ruleset is {own.name}, not {ruleset}; leave --ruleset out"
        )


def chosen_records(
    file: Path, game: int | None, ruleset: str | None, iss_default: str = "tournament"
) -> Iterator["Record"]:
    """ISS games are read under `ruleset`, or else under `iss_default`."""
    from skat_env.records import read_record

    if game is not None:
        record = read_record(file, game, iss_default if ruleset is None else ruleset)
        _check_ruleset(file, record, ruleset)
        yield record
        return
    scan = _Scan([file], ruleset, iss_default)
    yield from scan.each(lambda record: record)
    if scan.skipped:
        typer.echo(f"Skipped: {scan.skip_summary}.", err=True)
