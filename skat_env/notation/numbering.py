"""The numbers that people put before tricks: `1.`, `1)`, `Stich 1:`, `Trick 1`."""

import re
from collections.abc import Callable
from typing import NamedTuple

from skat_env.engine.state import NUM_SEATS
from skat_env.errors import SkatError
from skat_env.notation.tokens import ambiguous
from skat_env.notation.vocabulary import RANKS

_NUMBER = re.compile(
    r"""(?<![^\s,;|/])(?:
        (?:trick|stich)\s{0,3}(?:\#|n[or]\.?)?\s{0,3}(?P<after_word>\d\d?)(?!\d)[.):]*
      | (?P<before_word>\d\d?)(?:\.|st|nd|rd|th)\s{0,3}(?:trick|stich)\b:?
      | \#(?P<after_sign>\d\d?)(?!\d)[.):]*
      | [(\[](?P<bracketed>\d\d?)[)\]]
      | (?P<bare>\d\d?)(?:\.?\)|:|\.(?![^\s.]{0,20}\.|\d+(?![\w♣♠♥♦])))  # Dots also join cards and ids.
    )""",
    re.IGNORECASE | re.VERBOSE,
)
_LONGEST_TRICK = 200


class Row(NamedTuple):
    number: int | None
    cards: list[int]


def numbered_rows(text: str, read: Callable[[str], list[int]]) -> list[Row]:
    """The cards before the first number, and those after each."""
    rows: list[Row] = []
    number, start = None, 0
    for mark in _NUMBER.finditer(text):
        digits, before = mark[mark.lastindex or 0], text[start : mark.start()]
        if mark["bare"] and not _is_numbering(mark, before, number, rows, read):
            continue
        rows.append(Row(number, read(before)))
        number, start = int(digits), mark.end()
    rows.append(Row(number, read(text[start:])))
    if number is not None and not all(row.cards for row in rows[1:-1] or rows[-1:]):
        empty = next(row.number for row in rows[1:] if not row.cards)
        raise SkatError(f"no card follows the number '{empty}'; write a card id without a mark after it")
    return rows


def _is_numbering(
    mark: re.Match[str], before: str, last: int | None, rows: list[Row], read: Callable[[str], list[int]]
) -> bool:
    """A bracket may also close a list of ids, and a dot end a sentence such as `Herz 7.`"""
    if mark[0].endswith(")") and before.count("(") > before.count(")"):
        return False
    if not before.strip():
        return True
    if mark["bare"] not in RANKS:
        return mark.end() < len(mark.string) or not before.split()[-1].strip(",;").isdecimal()
    is_next = last is not None and int(mark["bare"]) == last + 1
    if len(before) > _LONGEST_TRICK or not (is_next or before.rstrip(" \t").endswith("\n")):
        return False
    try:
        count = len(read(before))
    except SkatError:
        return False
    if count != (len(rows[-1].cards) if len(rows) > 1 else NUM_SEATS) and mark["bare"] in RANKS:
        raise ambiguous(mark[0], "a card's rank", "a trick's number")
    return True
