"""`PerDealFile`: a CSV row for each finished deal, from which an evaluation can go on."""

import contextlib
import csv
import hashlib
import io
import json
import os
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np

from skat_env.engine.state import NUM_SEATS
from skat_env.engine.types import Structs
from skat_env.errors import SkatError
from skat_env.evaluation.batch import BOT, OPPONENT, ROUND, Played
from skat_env.evaluation.deals import Deals, File
from skat_env.evaluation.runner import Runner
from skat_env.evaluation.statistics import Floats
from skat_env.files import read_text, user_path, write_atomically
from skat_env.game import outcomes
from skat_env.records import parse_record

FORMAT = "skat-per-deal-1"
"""It is each row's last cell, so it also tells a whole row from one that was cut."""
_SETTINGS = {
    "ruleset": "another ruleset",
    "sample": "another setting of sample",
    "bot": "another bot, or one that has changed since",
    "opponent": "another opponent, or one that has changed since",
    "seed": "another seed",
    "start_at": "another start_at",
    "starts": "other recorded deals, or more of them",
    "batch": "bots with another deals_per_batch",
}
"""What a resumed run must share with its file, and the words for a difference."""
_ROUNDS_TO_COMPARE = 200


class PerDealFile:
    """The columns are `deal`, `edge`, each seating's fields, `settings` in the first row, and `format`."""

    def __init__(self, path: File, runner: Runner, deals: Deals, resume: bool) -> None:
        if not isinstance(path, str | os.PathLike):
            raise SkatError(f"per_deal must be the name of a file, not {path!r}")
        self.path, self.runner, self.deals, self.resume = user_path(path), runner, deals, resume
        self.measure, self.planned = runner.measure, len(deals)
        self.bots = [runner.players[role].fingerprint() for role in (BOT, OPPONENT)]
        self.stored = np.zeros((0, len(self.measure.seatings)), ROUND)
        """[deal, seating]: the rounds of a resumed file."""
        self.kept = self.stored
        """Those that this run need not play."""
        self.header = ["deal", "edge", *self._columns(self.kept), "settings", "format"]
        self._is_begun = False
        if resume:
            self._read()
            self._check_play()
        elif self.path.is_file() and self.path.stat().st_size:
            raise SkatError(f"{path} exists; resume it, choose another name, or delete it first")

    def begin(self, record: Path | None) -> None:
        """Create the file, so that a run can be resumed however early it ends."""
        self.path.open("ab").close()
        if record is not None and self.path.samefile(record):
            raise SkatError("per_deal and record name one file; give each its own")

    def known(self, count: int) -> Played:
        """The first kept deals. Single deals need no matches' figures, so those are zero."""
        rounds = self.kept[:count]
        return Played(rounds.ravel(), np.zeros(rounds.shape), np.zeros((*rounds.shape, NUM_SEATS), np.int32))

    def add(self, rounds: Structs) -> None:
        """The first new deal rewrites a resumed file, which may be cut or in another dialect."""
        rounds = rounds[rounds["deal"][:, 0] >= len(self.kept)]
        if self._is_begun:
            with self.path.open("a", encoding="utf-8", newline="") as file:
                file.write(self._text(rounds))
        elif len(rounds):
            write_atomically(self.path, self._text(np.concatenate([self.kept, rounds])))
            self._is_begun = True

    def rewind_record(self, path: Path) -> int:
        """Take back the rounds of a record file that will be played again. Return the deal to go on from.

        That is 0 unless the file ends with this run's rounds, from the first on.
        """
        seatings, names = self.kept.shape[1], {player.label for player in self.runner.players}
        ends: list[int] = []  # Of what precedes this run, and then of each of its rounds.
        with path.open("r+b") as file:
            for line in file:
                try:
                    record = json.loads(line)
                    info = record["info"]
                    is_ours = info["seed"] == self.runner.seed and set(record["players"]) == names
                    number = info["deal"] * seatings + info["seating"] if is_ours else None
                except (ValueError, LookupError, TypeError):
                    if not line.endswith(b"\n"):  # It was cut.
                        break
                    number = None
                if number == 0:
                    ends = [file.tell() - len(line)]
                ends = ends if number == len(ends) - 1 else []
                if ends:
                    ends.append(file.tell())
            if not 0 < len(ends) - 1 <= min(self.planned, len(self.deals)) * seatings:
                return 0
            file.seek(ends[0])
            if not self._agrees_with([file.readline() for _ in ends[1 : _ROUNDS_TO_COMPARE + 1]]):
                return 0
            deal = min(len(self.kept), (len(ends) - 1) // seatings)
            file.truncate(ends[deal * seatings])
        return deal

    def _agrees_with(self, records: list[bytes]) -> bool:
        """Whether these are the file's first rounds. Another run may have had the same seed and names."""
        for line, row in zip(records, self.stored.ravel(), strict=False):
            (found,) = outcomes(parse_record(line.decode()).game.struct)
            if (found["contract"], found["declarer_points"]) != (row["contract"], row["points"]):
                return False
        return len(self.stored) > 0

    def _columns(self, rounds: Structs) -> dict[str, Any]:
        """Views of the rounds' fields, by the names of their columns."""
        columns = {}
        for seating, own in enumerate(rounds.T):
            for field in self.measure.round_fields:
                if own[field].ndim == 1:
                    columns[f"seating{seating}_{field}"] = own[field]
                else:
                    columns |= {f"seating{seating}_{field}{at}": each for at, each in enumerate(own[field].T)}
        return columns

    def _settings(self, deals: int) -> dict[str, Any]:
        """Those of this run, if it had so many deals."""
        runner, digest = self.runner, None
        if self.deals.starts is not None:
            starts = self.deals.starts[:deals]
            public = [starts["public"][key] for key in ("declarer", "first_leader", "contract")]
            digest = hashlib.sha256(
                b"".join(part.tobytes() for part in (starts["hands"], *public))
            ).hexdigest()
        return {
            "ruleset": runner.ruleset.file_name,
            "bot": self.bots[BOT],
            "opponent": self.bots[OPPONENT],
            "seed": runner.seed,
            "sample": runner.sample,
            "start_at": self.deals.start_at,
            "starts": digest,
            "batch": runner.batch_size((BOT, OPPONENT)),
            "deals": deals,
        }

    def _text(self, rounds: Structs) -> str:
        text = io.StringIO()
        writer = csv.writer(text, lineterminator="\n")
        columns = [column.astype(int) for column in self._columns(rounds).values()]
        columns = [rounds["deal"][:, 0], self.measure.samples_of(rounds), *columns]
        for row in zip(*(column.tolist() for column in columns), strict=True):
            if is_first := row[0] == 0:
                writer.writerow(self.header)
            writer.writerow([*row, json.dumps(self._settings(len(self.deals))) if is_first else "", FORMAT])
        return text.getvalue()

    def _read(self) -> None:
        if not self.path.is_file():
            raise SkatError(f"there is no file {self.path} to resume; check the name, or leave resume out")
        text = read_text(self.path).strip()
        if ",".join(self.header).startswith(text):
            return
        try:
            numbers: Floats = np.fromiter(self._rows(text), f"({len(self.header) - 2},)f8")
        except csv.Error as error:
            raise self._refusal(f"it is damaged ({error})") from None
        rounds = np.zeros((len(numbers), self.kept.shape[1]), ROUND)
        rounds["deal"], rounds["seating"] = np.indices(rounds.shape)
        is_sound = numbers[:, 0] == rounds["deal"][:, 0]
        with np.errstate(invalid="ignore"):
            for column, cells in zip(self._columns(rounds).values(), numbers.T[2:], strict=True):
                column[:] = cells
                is_sound &= column == cells
        if len(rounds):  # A spreadsheet may have rounded the edges.
            is_sound &= np.abs(numbers[:, 1] - self.measure.samples_of(rounds)) <= 0.5
        if not is_sound.all():
            raise self._refusal(f"the row of deal {is_sound.argmin()} is missing, out of order or changed")
        if len(rounds) > len(self.deals):
            raise self._refusal(f"it holds {len(rounds):,} deals, and this run has only {len(self.deals):,}")
        # A bot's random choices depend on its whole batch, and another count of deals may change the last.
        size = self.runner.batch_size((BOT, OPPONENT))
        whole = len(rounds) // size * size
        is_same = min(self.planned, whole + size) == min(len(self.deals), whole + size)
        self.stored, self.kept = rounds, rounds if is_same else rounds[:whole]

    def _check_play(self) -> None:
        """Only its play tells an object from another of its class, so the first batch is played again."""
        if not len(self.kept) or not any(player.is_known_by_class for player in self.runner.players):
            return
        batch = self.runner.split((BOT, OPPONENT), self.deals)[0]

        def rows() -> str:
            (played,) = self.runner.stream([(BOT, OPPONENT)], self.measure.seatings, batch)
            return self._text(played.by_seating[: len(self.kept)])

        # Bots that take no seed may differ from one time to the next, and then their play proves nothing.
        if (again := rows()) != self._text(self.kept[: len(batch)]) and again == rows():
            raise self._refusal("it was played with other bots, as these play its first deals differently")

    def _rows(self, text: str) -> Iterator[list[float]]:
        """Each whole row's numbers. A spreadsheet may have used semicolons or tabs, and decimal commas."""
        if not (start := re.match(r'"?deal"?([,;\t])"?edge', text)):
            raise self._refusal("it is not a per-deal file, whose first columns are deal and edge")
        rows = (row for row in csv.reader(io.StringIO(text), delimiter=start[1]) if "".join(row).strip())
        header = next(rows)
        for deal, row in enumerate(rows):
            if deal == 0:
                self._check(dict(zip(header, row, strict=False)))
            if header != self.header:
                break
            try:
                if len(row) != len(header) or row[-1] != FORMAT:
                    raise ValueError
                yield [float(cell.replace(",", ".")) for cell in row[:-2]]
            except ValueError:
                if next(rows, None) is not None:  # The last row may have been cut.
                    raise self._refusal(f"the row of deal {deal} is damaged") from None
        if header != self.header:
            raise self._refusal("its columns are not those of this run")

    def _check(self, row: dict[str, str]) -> None:
        if not FORMAT.startswith(found := row.get("format", "")):
            raise self._refusal(f"its format is {found!r}, and this skat-env reads {FORMAT}")
        stored = None
        with contextlib.suppress(ValueError):
            stored = json.loads(row.get("settings", ""))
        if not isinstance(stored, dict) or not isinstance(stored.get("deals"), int):
            if found == FORMAT:
                raise self._refusal("its first row is not that of deal 0, with the run's settings")
            return
        self.planned = stored["deals"]
        wanted = self._settings(self.planned)
        for key, difference in _SETTINGS.items():
            if stored.get(key) != wanted[key]:
                raise self._refusal(f"it was played with {difference}")

    def _refusal(self, reason: str) -> SkatError:
        return SkatError(f"cannot resume {self.path}: {reason}")
