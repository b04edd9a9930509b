"""`skat replay`, `skat analyze`, `skat hint` and `skat import`."""

import json
import re
from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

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
AsJson = Annotated[bool, typer.Option("--json", help="Print JSON.")]


def register(app: typer.Typer) -> None:
    app.command()(replay)
    app.command()(analyze)
    app.command()(hint)
    app.command("import")(import_records)


def replay(file: RecordFile, game: GameNumber = None) -> None:
    """Show recorded games trick by trick."""
    from skat_env.analysis.commentary import replay_text

    for record in _chosen_records(file, game):
        typer.echo(replay_text(record) + "\n")


def analyze(
    file: RecordFile,
    game: GameNumber = None,
    play_only: Annotated[
        bool, typer.Option("--play-only", help="Take the discards and the contract as given; much faster.")
    ] = False,
    as_json: AsJson = False,
) -> None:
    """Mark each card that cost points, and say whether the round could have been won."""
    from skat_env import analysis
    from skat_env.analysis.commentary import analysis_text

    for record in _chosen_records(file, game):
        found = analysis.analyze(record.game, analysis.FIRST_PLAY if play_only else record.first_choice)
        if as_json:
            typer.echo(json.dumps({"game": record.number, "players": record.players, **found.to_dict()}))
        else:
            typer.echo(analysis_text(record, found) + "\n")


def hint(
    cards: Annotated[
        list[str] | None,
        typer.Argument(metavar="HAND", help="Your cards, with or without those that you have played."),
    ] = None,
    hand: Annotated[str, typer.Option(metavar="CARDS", help="The same as HAND.")] = "",
    contract: Annotated[
        str | None,
        typer.Option("--contract", "-c", metavar="NAME", help="clubs, spades, hearts, diamonds or grand."),
    ] = None,
    played: Annotated[
        list[str] | None,
        typer.Option("--played", "--plays", "-p", metavar="CARDS", help="Everyone's cards so far, in order."),
    ] = None,
    discards: Annotated[
        str, typer.Option("--discards", "-d", metavar="CARDS", help="The discards, if you are the declarer.")
    ] = "",
    skat: Annotated[str, typer.Option(metavar="CARDS", help="The skat that you picked up; optional.")] = "",
    bot: Annotated[
        str | None,
        typer.Option(metavar="NAME", help="Any bot. By default ppo if it is installed, else heuristic."),
    ] = None,
    seed: Annotated[int, typer.Option(help="For bots that sample.")] = 0,
    declarer: Annotated[int, typer.Option(metavar="SEAT", help="The declarer's seat.")] = 0,
    leader: Annotated[
        int | None, typer.Option(metavar="SEAT", help="Who led the first trick, if not the declarer.")
    ] = None,
    seat: Annotated[
        int | None, typer.Option("--seat", metavar="SEAT", help="Your seat, to check that it is your turn.")
    ] = None,
    target: Annotated[int | None, typer.Option(metavar="N", help="In a match: the score that wins.")] = None,
    scores: Annotated[
        str | None,
        typer.Option(metavar="A,B,C", help="In a match: the scores now, this round's tricks included."),
    ] = None,
    as_json: AsJson = False,
) -> None:
    """Give a bot's move for a hand that you type.

    Your seat follows from whose turn it is. Write cards as CJ, jc, H10, 10h or with suit symbols.

    \b
    Discards and contract:
      skat hint CJ SJ CA CT CK C9 SA S7 HT H8 D9 D7
    A card, as the declarer:
      skat hint CJ SJ CA CT CK C9 SA S7 D9 D7 --contract clubs --discards "HT H8"
    A card, as a defender:
      skat hint HJ CQ C7 ST S8 HA HK H7 DA D8 --contract clubs --played "CJ C7 C8 SA"
    """
    from skat_env.analysis.hints import ask, typed_view
    from skat_env.bots.advice import default_bot
    from skat_env.bots.loading import load_bot
    from skat_env.game.settings import DEFAULT_TARGET

    typed_hand = " ".join([hand, *(cards or ())])
    if not typed_hand.strip():
        raise SkatError("type your hand, as in: skat hint CJ SJ CA CT CK C9 SA S7 HT H8 D9 D7")
    if scores is not None and target is None:
        target = DEFAULT_TARGET
    plays = " ".join(played or ())
    try:
        view = typed_view(
            typed_hand,
            played=plays,
            contract=contract,
            discards=discards,
            skat=skat,
            declarer=declarer,
            leader=leader,
            seat=seat,
            target=target,
            scores=_numbers(scores),
        )
    except SkatError as error:
        # Without quotes, all but the first card after an option end up in the hand.
        if cards and any(text.isalnum() for text in (plays, discards, skat)):
            raise SkatError(f'{error}\nSeveral cards after an option need quotes: --played "CJ C7"') from None
        raise
    if bot is None:
        bot = default_bot()
    answer = ask(load_bot(bot, seed), view)
    typer.echo(json.dumps({"bot": bot, **answer.to_dict()}) if as_json else str(answer))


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


def _chosen_records(file: Path, game: int | None) -> Iterator["Record"]:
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


def _numbers(text: str | None) -> list[int] | None:
    try:
        return None if text is None else [int(word) for word in re.findall(r"[^\s,;:]+", text)]
    except ValueError:
        raise SkatError(f"scores must be three whole numbers, as in 120,45,75, not {text!r}") from None
