"""An ISS client's log, in which only the lines that end a game are records."""

import re
from collections.abc import Iterable, Iterator
from itertools import chain, islice

from skat_env.records.iss.sgf import ISS_START
from skat_env.records.textfile import Line

_MESSAGE = re.compile(
    r"""\btable\ \S+\ \S+\ (?:(?P<end>end)|start|play|state|tell|comment|go|stop|error|ready|invite|leave)\b
      | \bWelcome\ \S+\ .{0,80}\bversion\ \d | \b(?:clients|tables)\ [+-]\ \S | \bcreate\ /\ [34]\b""",
    re.VERBOSE,
)
_LOGIN_LINES = 50
"""A log's first lines, such as the name and the password, do not yet show what it is."""


def without_client_messages(lines: Iterable[Line]) -> Iterator[Line]:
    """Leave out the login, the lobby, chat and single moves, if these lines are a log."""
    lines = iter(lines)
    first = list(islice(lines, _LOGIN_LINES))
    is_log = any(map(_message_in, first))
    for line in chain(first, lines):
        message = _message_in(line)
        is_log = is_log or message is not None
        if not is_log or (message["end"] if message else _is_record(line)):
            yield line


def _message_in(line: Line) -> re.Match[str] | None:
    """Only the text before a record is searched, since a name in it may look like a message."""
    return None if line.text.startswith(("{", "#")) else _MESSAGE.search(ISS_START.split(line.text, 1)[0])


def _is_record(line: Line) -> bool:
    """A damaged record counts, but a game that is quoted in the chat does not."""
    if line.fault is not None or line.text.startswith("{"):
        return True
    start = ISS_START.search(line.text)
    return start is not None and not re.search(r"\b(?:tell|yell|text) ", line.text[: start.start()])
