"""The errors that bad input raises, and the checks that many callers share."""

import difflib
import operator
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from typing import Any


class SkatError(ValueError):
    """Bad input. The message names the cause, and nothing has changed."""


class IllegalActionError(SkatError):
    """An action that cannot be taken in this position."""


class MalformedActionError(IllegalActionError):
    """Something that is no action in any position: out of range, or of the wrong type."""


class BotError(SkatError):
    """A bot failed, or took an illegal action. `record` is the deal up to there, as one JSON line.

    A `cmd:` or `http:` bot that is asked directly knows only its view, so the line is then its request.
    """

    def __init__(self, message: str, record: str) -> None:
        super().__init__(message, record)
        self.record = record

    def __str__(self) -> str:
        return "\n".join(self.args)


@contextmanager
def error_context(place: str) -> Iterator[None]:
    """Begin the message of any `SkatError` with the place in the input where it arose."""
    try:
        yield
    except SkatError as error:
        raise SkatError(f"{place}: {error}") from None


def whole_number(name: str, value: Any, low: int, high: int | None = None) -> int:
    """Return `value` as an int, if it is an integer from `low` to `high`."""
    try:
        number = None if isinstance(value, bool) else operator.index(value)
    except TypeError:
        number = None
    if number is None or number < low or (high is not None and number > high):
        wanted = f"of at least {low:,}" if high is None else f"from {low:,} to {high:,}"
        raise SkatError(f"{name} must be a whole number {wanted}, not {value!r}")
    return number


def list_of(name: str, items: str, value: Any, length: int | None = None) -> list[Any]:
    """Return `value` as a list, if it is a collection other than a text or a dict, of this `length`."""
    try:
        listed = None if isinstance(value, str | bytes | Mapping) else list(value)
    except TypeError:
        listed = None
    if listed is None or length not in (None, len(listed)):
        wanted = items if length is None else f"{length} {items}"
        raise SkatError(f"{name} must be a list of {wanted}, not {value!r}")
    return listed


def one_of(name: str, value: Any, choices: Iterable[str]) -> str:
    """Return `value`, if it is among `choices`."""
    choices = list(choices)
    if not isinstance(value, str) or value not in choices:
        raise SkatError(f"unknown {name} {value!r}{suggestion(value, choices)}; use {', '.join(choices)}")
    return value


def suggestion(typed: object, choices: Iterable[str]) -> str:
    """A clause that names the likely meaning of a typing error, or nothing."""
    close = difflib.get_close_matches(str(typed).lower(), list(choices), n=1)
    return f" (did you mean {close[0]!r}?)" if close and close[0] != typed else ""


def printable(text: str) -> str:
    """A user's text, with anything that a terminal would obey spelled out."""
    return "".join(char if char.isprintable() else char.encode("unicode_escape").decode() for char in text)
