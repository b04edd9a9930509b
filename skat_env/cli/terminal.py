"""A person's seat at a table in the terminal."""

import io
import re
import sys
from collections.abc import Iterable
from contextlib import suppress
from itertools import groupby
from pathlib import Path
from typing import NamedTuple

import typer

from skat_env.analysis.hints import ask
from skat_env.bots import Bot
from skat_env.bots.advice import advise, has_distribution, legal_move
from skat_env.engine.cards import GRAND, GROUP_OF
from skat_env.engine.state import FIRST_CONTRACT_ACTION, NUM_SEATS, SKAT_SIZE
from skat_env.errors import SkatError, printable, suggestion
from skat_env.game import Game, Match
from skat_env.game.deal import refuse_duplicates
from skat_env.game.view import SeatView, Trick
from skat_env.notation import (
    ACTION_NAMES,
    CONTRACT_NAMES,
    SUIT_LETTERS,
    SUIT_SYMBOLS,
    card_symbol,
    parse_action,
    parse_card,
    parse_contract,
    sort_for_display,
)
from skat_env.records import RecordWriter

PLAYER = 0
_MAX_LINE = 4096
_COMMANDS = {
    "hint": "what the hint bot would do; also ?",
    "last": "the last trick",
    "save": "save FILE keeps the record of this and all other rounds",
    "help": "this list",
    "quit": "stop playing",
}
_ALIASES = {"?": "hint", "exit": "quit"}


class NamedBot(NamedTuple):
    name: str
    bot: Bot


class TerminalTable:
    """Until a round is over, all that is printed about it comes from the player's view."""

    def __init__(self, match: Match, opponents: tuple[NamedBot, NamedBot], adviser: NamedBot) -> None:
        self._match = match
        self._adviser = adviser
        self._bots = {seat: bot for seat, (_, bot) in enumerate(opponents, 1)}
        self._players = ("player", *(name for name, _ in opponents))
        are_twins = opponents[0].name == opponents[1].name
        self._names = ["You"] + [
            printable(f"{name}-{seat}" if are_twins else name) for seat, (name, _) in enumerate(opponents, 1)
        ]
        self._writer: RecordWriter | None = None
        self._rounds_in_old_files: dict[Path, int] = {}

    def save_to(self, path: Path) -> None:
        """Add the finished rounds to a record file now, and each later one when it ends."""
        writer = RecordWriter(path)
        if self._writer is not None:
            self._rounds_in_old_files[self._writer.path.resolve()] = len(self._match.rounds)
        for game in self._match.rounds[self._rounds_in_old_files.get(writer.path.resolve(), 0) :]:
            writer.write(game, players=self._players)
        self._writer = writer
        _say(f"The record goes to {printable(str(path))}.")

    def play(self) -> None:
        if isinstance(sys.stdin, io.TextIOWrapper):
            sys.stdin.reconfigure(encoding=None if sys.stdin.isatty() else "utf-8-sig", errors="replace")
        _say("Type cards as CJ, jc or H10. Type hint for a hint, or help.")
        try:
            while not self._match.is_over:
                self._play_round(self._match.game)
        except EOFError:
            _say("Stopped before the end.")
            return
        if self._match.game.target is not None:
            _say(f"The match goes to: {' and '.join(self._names[seat] for seat in self._match.winners)}.")
        self._offer_to_save()

    def _play_round(self, game: Game) -> None:
        occasion = "" if game.target is None else f"Round {game.round_index + 1}, match to {game.target}. "
        _say(f"\n{occasion}Declarer: {self._names[game.declarer]}.")
        try:
            while (seat := game.to_move) is not None:
                actions = self._ask_player(game) if seat == PLAYER else [legal_move(self._bots[seat], game)]
                for action in actions:
                    self._match.apply(action)
                    self._announce(game.view(PLAYER), action)
        finally:
            if self._writer is not None and game.actions:
                self._writer.write(game, players=self._players)
        outcome = game.outcome
        assert outcome is not None
        winner = "declarer wins" if outcome.declarer_won else "defenders win"
        _say(f"\nDiscards: {_spell(game.discards)}")
        tally = f"{self._names[game.declarer]} {outcome.declarer_points}, defenders {outcome.defender_points}"
        _say(f"The {winner} the round: {tally}.")
        self._show_scores(game.view(PLAYER))

    def _announce(self, view: SeatView, action: int) -> None:
        if action >= FIRST_CONTRACT_ACTION:
            _say(f"Contract: {view.contract}.")
        elif view.plays and not view.current_trick:
            _say(self._trick_line(len(view.tricks), view.tricks[-1]))

    def _ask_player(self, game: Game) -> list[int]:
        view = game.view(PLAYER)
        prompt = self._show_position(view)
        while True:
            line = _read(prompt)
            word, _, argument = line.partition(" ")
            command = _ALIASES.get(word.lower(), word.lower())
            try:
                if command in _COMMANDS:
                    self._obey(command, argument.strip(), view)
                elif line:
                    return _checked_move(game, line)
            except (SkatError, OSError) as error:
                _say(printable(str(error))[:300])

    def _show_position(self, view: SeatView) -> str:
        """Print what the player needs for a move, and return the prompt."""
        _say("")
        if view.phase == "play":
            role = "you declare" if view.declarer == PLAYER else f"{self._names[view.declarer]} declares"
            self._show_scores(view, f" ({role} {view.contract})")
            if view.current_trick:
                _say(self._trick_line(len(view.tricks), view.tricks[-1]))
        elif not view.discards:
            _say(f"Skat: {_spell(view.skat)}")
        group_of = GROUP_OF[GRAND if view.contract is None else parse_contract(view.contract)]
        groups = groupby(sort_for_display(view.hand, view.contract), group_of.__getitem__)
        _say(f"Hand: {' | '.join(_spell(cards) for _, cards in groups)}")
        if view.phase == "discard":
            return "Discard one more card" if view.discards else "Discard two cards"
        if view.phase == "contract":
            return f"Contract ({', '.join(CONTRACT_NAMES)})"
        if len(legal := view.legal_actions()) < len(view.hand):
            _say(f"Legal: {_spell(sort_for_display(legal, view.contract))}")
        return "Your card" if view.current_trick else "Your lead"

    def _show_scores(self, view: SeatView, note: str = "") -> None:
        scores = ", ".join(f"{name} {score}" for name, score in zip(self._names, view.scores, strict=True))
        _say(f"Scores: {scores}{note}")

    def _trick_line(self, number: int, trick: Trick) -> str:
        plays = zip(trick.seats, trick.cards, strict=True)
        line = f"Trick {number}: " + ", ".join(
            f"{self._names[seat]} {_spell([card])}" for seat, card in plays
        )
        return line if trick.winner is None else f"{line} -> {self._names[trick.winner]} +{trick.points}"

    def _obey(self, command: str, argument: str, view: SeatView) -> None:
        if command == "quit":
            raise EOFError
        if command == "hint":
            self._show_hint(view)
        elif command == "last":
            taken = len(view.plays) // NUM_SEATS
            _say(self._trick_line(taken, view.tricks[taken - 1]) if taken else "No trick has been taken yet.")
        elif command == "save" and argument:
            self.save_to(_typed_path(argument))
        else:
            _say("\n".join(f"  {name}  {meaning}" for name, meaning in _COMMANDS.items()))

    def _show_hint(self, view: SeatView) -> None:
        name, bot = self._adviser
        _say(f"Hint from {printable(name)}: {_spell(ask(bot, view).actions)}")
        if has_distribution(bot):
            shares = advise(bot, view).probabilities.items()
            _say(
                "  "
                + ", ".join(f"{_spell([action])} {share:.0%}" for action, share in shares if share >= 0.01)
            )

    def _offer_to_save(self) -> None:
        with suppress(EOFError):
            while self._writer is None and sys.stdin.isatty() and (name := _read("Save as (Enter skips)")):
                try:
                    self.save_to(_typed_path(name))
                except (SkatError, OSError) as error:
                    _say(printable(str(error)))


def _checked_move(game: Game, line: str) -> list[int]:
    """The actions on a line, all legal. The discards and the contract may share one."""
    words = re.findall(r"[^\s,;]+", line)
    with suppress(SkatError):
        if not (joined := "".join(words)).isdigit():
            words = [ACTION_NAMES[parse_card(joined)]]  # "10 h" is one card.
    try:
        actions = [parse_action(word) for word in words]
    except SkatError as error:
        raise SkatError(f"{error}{suggestion(line, [*_COMMANDS, *CONTRACT_NAMES])}") from None
    refuse_duplicates(action for action in actions if action < FIRST_CONTRACT_ACTION)
    trial = game.copy()
    for place, action in enumerate(actions):
        if place and len(trial.actions) > SKAT_SIZE:
            raise SkatError("that is more than one move; play one card at a time")
        if reason := trial.view(PLAYER).why_illegal(action):
            reason = reason.replace(f"seat {PLAYER}'s", "your")
            raise SkatError(f"{ACTION_NAMES[action]} is illegal: {reason}")
        trial.apply(action)
    return actions


def _typed_path(text: str) -> Path:
    if "\0" in text:
        raise SkatError("a file's name cannot hold a null character")
    return Path(text.strip("\"'"))


def _read(prompt: str) -> str:
    typer.echo(f"{prompt}> ", nl=False)
    line = rest = sys.stdin.readline(_MAX_LINE)
    while len(rest) == _MAX_LINE and not rest.endswith("\n"):
        rest = sys.stdin.readline(_MAX_LINE)
    if not line or not sys.stdin.isatty():
        typer.echo()  # No terminal has echoed the end of the line.
    if not line:
        raise EOFError
    return line.strip()


def _spell(actions: Iterable[int]) -> str:
    texts = [
        card_symbol(action) if action < FIRST_CONTRACT_ACTION else ACTION_NAMES[action] for action in actions
    ]
    return " ".join(typer.style(text, fg="red") if text[0] in "♥♦" else text for text in texts)


def _say(text: str) -> None:
    """Print, with letters for the suits where the output cannot take symbols."""
    encoding = sys.stdout.encoding or "utf-8"
    if not SUIT_SYMBOLS.encode(encoding, "ignore"):
        text = text.translate(str.maketrans(SUIT_SYMBOLS, SUIT_LETTERS))
    typer.echo(text.encode(encoding, "replace").decode(encoding))
