"""Lines to and from a person's terminal."""

import io
import sys
from collections.abc import Iterable

import typer

from skat_env.notation import SUIT_LETTERS, SUIT_SYMBOLS, card_symbol

_MAX_LINE = 4096


def accept_any_input() -> None:
    if isinstance(sys.stdin, io.TextIOWrapper):
        sys.stdin.reconfigure(encoding=None if sys.stdin.isatty() else "utf-8-sig", errors="replace")


def read_line(prompt: str) -> str:
    typer.echo(f"{prompt}> ", nl=False)
    line = rest = sys.stdin.readline(_MAX_LINE)
    while len(rest) == _MAX_LINE and not rest.endswith("\n"):
        rest = sys.stdin.readline(_MAX_LINE)
    if not line or not sys.stdin.isatty():
        typer.echo()  # No terminal has echoed the end of the line.
    if not line:
        raise EOFError
    return line.strip()


def say(text: str) -> None:
    """Print, with letters for the suits where the output cannot take symbols."""
    encoding = sys.stdout.encoding or "utf-8"
    if not SUIT_SYMBOLS.encode(encoding, "ignore"):
        text = text.translate(str.maketrans(SUIT_SYMBOLS, SUIT_LETTERS))
    typer.echo(text.encode(encoding, "replace").decode(encoding))


def spell(cards: Iterable[int]) -> str:
    return " ".join(
        typer.style(text, fg="red") if text[0] in "♥♦" else text for text in map(card_symbol, cards)
    )
