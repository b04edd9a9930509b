"""Reading files of records, ours and the ISS's."""

import os
import re
import warnings
from collections import Counter, deque
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from typing import NamedTuple

from skat_env.errors import SkatError, printable, whole_number
from skat_env.files import user_path
from skat_env.game.rulesets import DEFAULT_RULESET, Ruleset, RulesetLike, find_ruleset
from skat_env.records.iss import UnsupportedGameError, parse_iss
from skat_env.records.iss.logs import without_client_messages
from skat_env.records.iss.sgf import ISS_START
from skat_env.records.record import FORMAT, Record, parse_record
from skat_env.records.textfile import MAX_LINE_LENGTH, UNDECODED, Line, read_lines

DAMAGED = "damaged"
LAST = -1
_MAX_DETAIL_LENGTH = 300
_MAX_GROWTH = 7
"""How many times longer a line can get when it is written again, as JSON escapes its characters."""
_COMMENTS = ("#", "//", "```")
_JSON_STRING = re.compile(r'"(?:[^"\\]++|\\.)*+"?')


class DamagedRecordWarning(UserWarning):
    """A line could not be read, and was left out."""


class Skip(NamedTuple):
    """A line that gave no record."""

    path: Path
    line: int
    reason: str
    """`damaged`, or one of the kinds of game that these rules cannot hold, such as `null`."""
    detail: str

    def __str__(self) -> str:
        return printable(f"{self.path}, line {self.line}: {self.reason}: {self.detail}")


class RecordReader(Iterator[Record]):
    """Yields a file's records once, and counts what it has met so far."""

    def __init__(
        self,
        path: str | os.PathLike[str],
        on_skip: Callable[[Skip], object],
        ruleset: RulesetLike = DEFAULT_RULESET.name,
    ) -> None:
        self.loaded = 0
        self.skipped: Counter[str] = Counter()
        """How many lines were left out, by reason."""
        self._path, self._on_skip, self._ruleset = user_path(path), on_skip, find_ruleset(ruleset)
        self._lines = _numbered_lines(self._path)

    def __next__(self) -> Record:
        for number, line in self._lines:
            found = _parse(self._path, line, number, self._ruleset)
            if isinstance(found, Record):
                self.loaded += 1
                return found
            self.skipped[found.reason] += 1
            self._on_skip(found)
        raise StopIteration


def read_records(
    path: str | os.PathLike[str],
    on_skip: Callable[[Skip], object] | None = None,
    ruleset: RulesetLike = DEFAULT_RULESET.name,
) -> RecordReader:
    """Stream the records of a file in our format or the ISS's, plain, .gz, .bz2 or .xz.

    `on_skip` hears of each line that gives no record. Without it, each damaged line causes a warning.
    ISS games are played under `ruleset`. Our own records name theirs.
    """
    return RecordReader(_existing(path), _warn_of_damage if on_skip is None else on_skip, ruleset)


def read_record(
    path: str | os.PathLike[str], number: int, ruleset: RulesetLike = DEFAULT_RULESET.name
) -> Record:
    """The game with this number, from 1, or -1 for the last. No other game is parsed."""
    path, ruleset = _existing(path), find_ruleset(ruleset)
    if number != LAST:
        whole_number("a game's number (or -1 for the last)", number, 1)
    latest: deque[tuple[int, Line]] = deque(maxlen=1)
    for count, line in _numbered_lines(path):
        if _is_game(line):
            latest.append((count, line))
        if count == number:
            break
    if not latest:
        raise SkatError(f"{path} holds no games")
    count, line = latest[0]
    if count < number and line.fault is None:
        raise SkatError(f"there is no game {number:,}: {path} holds {count:,}")
    found = _parse(path, line, count, ruleset)
    if isinstance(found, Skip):
        raise SkatError(str(found))
    return found


def holds_more_games(path: str | os.PathLike[str], limit: int) -> bool:
    """This parses no game, so it is quick. A pipe cannot be read twice, and gives false."""
    path = user_path(path)
    return path.is_file() and any(count > limit for count, _ in _numbered_lines(path))


def _existing(path: str | os.PathLike[str]) -> Path:
    """Fail at the call, and not at the first record."""
    path = user_path(path)
    path.stat()
    return path


def _numbered_lines(path: Path) -> Iterator[tuple[int, Line]]:
    """A line for each record or stray text, with the number of games up to it. A title is no game."""
    count = 0
    for line in without_client_messages(_with_json_joined(read_lines(path))):
        if line.fault is None:
            if line.text in ("[", "]") or line.text.startswith(_COMMENTS):
                continue
            text = _unframed(line.text)
            line = Line(line.number, text, _encoding_fault(text))
        count += _is_game(line)
        yield count, line


def _is_game(line: Line) -> bool:
    """A line that could not be read at all counts as a game."""
    return line.text.lstrip("\0")[:1] in ("{", "(", "")


def _parse(path: Path, line: Line, number: int, ruleset: Ruleset) -> Record | Skip:
    try:
        return _record(line, number, ruleset)
    except UnsupportedGameError as error:
        return Skip(path, line.number, error.reason, str(error))
    except (SkatError, RecursionError) as error:
        detail = str(error)
    if len(detail) > _MAX_DETAIL_LENGTH:
        detail = f"{detail[:_MAX_DETAIL_LENGTH]}..."
    return Skip(path, line.number, DAMAGED, detail)


def _record(line: Line, number: int, ruleset: Ruleset) -> Record:
    if line.fault is not None:
        raise SkatError(line.fault)
    if line.text.replace(" ", "").startswith("[{"):
        raise SkatError("it is a JSON list, but a record file has each record on one line of its own")
    if not _is_game(line):
        raise SkatError("it is neither a JSON record nor an ISS record in UTF-8")
    record = parse_record(line.text, number) if line.text[0] == "{" else parse_iss(line.text, number, ruleset)
    if len(line.text) * _MAX_GROWTH > MAX_LINE_LENGTH:
        record.to_line()  # Skip a record that is too long to write, or it would stop an import halfway.
    return record


def _warn_of_damage(skip: Skip) -> None:
    if skip.reason == DAMAGED:
        # `warnings.warn` would keep every message, so memory would grow with the file.
        warnings.warn_explicit(str(skip), DamagedRecordWarning, "<skat_env.records>", skip.line)


def _unframed(text: str) -> str:
    """The record without what a list or a log puts around it."""
    if text.startswith("{"):
        return text.removesuffix(",")  # In a JSON list.
    if start := ISS_START.search(text):
        is_whole = (end := text.rfind(")") + 1) > start.start() and not ISS_START.search(text, end)
        return text[start.start() : end if is_whole else None]
    return text


def _encoding_fault(text: str) -> str | None:
    if UNDECODED in text:
        return "its encoding is unknown, or its bytes are damaged; save the file as UTF-8"
    if "\0" in text:
        return "it holds zero bytes, from damage or from a second encoding in one file; save it as UTF-8"
    return None


def _with_json_joined(lines: Iterable[Line]) -> Iterator[Line]:
    """An indented object becomes one line. One that never closes ends where the next record begins."""
    held: list[Line] = []
    depth = length = 0
    for line in lines:
        if held and (line.fault is not None or length > MAX_LINE_LENGTH or _begins_a_record(line.text)):
            yield _unclosed(held)
            held = []
        if not held:
            if not line.text.startswith("{") or line.text.endswith("}"):
                yield line
                continue
            depth = length = 0
        held.append(line)
        bare = _JSON_STRING.sub("", line.text)
        depth, length = depth + bare.count("{") - bare.count("}"), length + len(line.text)
        if depth <= 0:
            yield Line(held[0].number, " ".join(each.text for each in held))
            held = []
    if held:
        yield _unclosed(held)


def _begins_a_record(text: str) -> bool:
    return (text.startswith("{") and f'"{FORMAT}"' in text) or (
        text[0] != '"' and bool(ISS_START.search(text))
    )


def _unclosed(held: list[Line]) -> Line:
    if len(held) == 1:
        return held[0]
    return Line(
        held[0].number, "", f"from here to line {held[-1].number} is a JSON object that does not close"
    )
