"""A person's seat at a table in the terminal."""

import sys
from contextlib import suppress
from functools import cache
from io import BufferedReader, TextIOWrapper
from pathlib import Path
from typing import Any, NamedTuple, TextIO

import typer

from skat_env.analysis.hints import ask
from skat_env.bots import Bot
from skat_env.bots.advice import advise, has_distribution, legal_move
from skat_env.cli.moves import typed_actions, types_whole_games
from skat_env.cli.narrator import Narrator, say, spell
from skat_env.cli.stopping import deferring_signals
from skat_env.engine.cards import NUM_CARDS
from skat_env.engine.state import NUM_SEATS
from skat_env.errors import BotError, SkatError, printable, suggestion
from skat_env.files import open_text
from skat_env.game import Game, Match, SeatView
from skat_env.records import RecordWriter, first_position, record_line

PLAYER = 0
_LONGEST_LINE, _LONGEST_MESSAGE = 4096, 300
_COMMANDS = {
    "hint": "what the hint bot would do; also ?",
    "last": "the last trick",
    "save": "save FILE keeps the record of this and all other rounds",
    "help": "this list",
    "quit": "stop playing",
}
_ALIASES = {"?": "hint", "tipp": "hint", "hilfe": "help", "exit": "quit", "ende": "quit"}


class NamedBot(NamedTuple):
    name: str
    bot: Bot


class TerminalTable:
    """Until a round is over, all that is printed about it comes from the player's view."""

    def __init__(self, match: Match, opponents: tuple[NamedBot, NamedBot], adviser: NamedBot) -> None:
        self._match = match
        self._adviser = adviser
        self._given_actions = len(match.game.actions)
        """Those of a start, which nobody at this table chose."""
        self._bots = {seat: bot for seat, (_, bot) in enumerate(opponents, 1)}
        self._players = ("player", *(name for name, _ in opponents))
        share_a_name = opponents[0].name == opponents[1].name
        names = (f"{name}-{seat}" if share_a_name else name for seat, (name, _) in enumerate(opponents, 1))
        self._narrator = Narrator(["You", *map(printable, names)])
        self._writer: RecordWriter | None = None
        self._rounds_in_old_files: dict[Path, int] = {}

    def save_to(self, path: Path) -> None:
        """Add the finished rounds to a record file now, and each later one when it ends."""
        writer = RecordWriter(path)
        if self._writer is not None:
            self._rounds_in_old_files[self._writer.path.resolve()] = len(self._match.rounds)
        with deferring_signals():
            for game in self._match.rounds[self._rounds_in_old_files.get(writer.path.resolve(), 0) :]:
                writer.write_lines([self._record_line(game)])
            self._writer = writer
        say(f"The record goes to {printable(str(path))}.")

    def play(self) -> None:
        ruleset = self._match.ruleset
        calls = "bids as 18, y or p, a game as grand hand or null ouvert, and " if ruleset.has_auction else ""
        say(f"Type {calls}cards as CJ, jc or H10. Type hint for a hint, or help.")
        try:
            while not self._match.is_over:
                self._play_round(self._match.game)
        except EOFError:
            say("Stopped before the end.")
            return
        if self._match.game.in_match:
            winners = " and ".join(self._narrator.names[seat] for seat in self._match.winners)
            say(f"The {'list' if ruleset.plays_lists else 'match'} goes to: {winners}.")
        self._offer_to_save()

    def _play_round(self, game: Game) -> None:
        self._open_round(game)
        try:
            while (seat := game.to_move) is not None:
                actions = self._ask_player(game) if seat == PLAYER else [legal_move(self._bots[seat], game)]
                for action in actions:
                    self._match.apply(action)
                    self._narrator.announce(game.view(PLAYER), action)
        except BotError as error:
            message = f"{error.args[0]}; this record is for skat replay:"
            raise BotError(message, self._record_line(game)) from None
        finally:
            with deferring_signals():
                if self._writer is not None and game.actions:
                    self._writer.write_lines([self._record_line(game)])
        self._narrator.close_round(game.view(PLAYER), game.discards)

    def _record_line(self, game: Game) -> str:
        info: dict[str, Any] = {"given_actions": self._given_actions} if self._given_actions else {}
        return record_line(game, players=self._players, **info)

    def _open_round(self, game: Game) -> None:
        """A round may have begun without the player, who is then told the moves so far."""
        replayed = first_position(game)
        self._narrator.open_round(replayed.view(PLAYER))
        for action in game.actions:
            replayed.apply(action)
            self._narrator.announce(replayed.view(PLAYER), action)
        self._narrator.recall_skat(game.view(PLAYER))

    def _ask_player(self, game: Game) -> list[int]:
        view = game.view(PLAYER)
        prompt = self._narrator.show_position(view)
        while True:
            line = _read_line(prompt)
            word, _, argument = line.partition(" ")
            command = _ALIASES.get(word.lower(), word.lower())
            try:
                if command in _COMMANDS:
                    self._run_command(command, argument.strip(), view)
                elif line and (actions := typed_actions(game, line)):
                    return actions
            except (SkatError, OSError) as error:
                meant = [
                    *_COMMANDS,
                    *([] if types_whole_games(view.ruleset) else view.ruleset.contract_names),
                ]
                guess = "" if command in meant else suggestion(line, meant)
                say(printable(f"{error}{guess}")[:_LONGEST_MESSAGE])

    def _run_command(self, command: str, argument: str, view: SeatView) -> None:
        if bool(argument) != (command == "save"):
            raise SkatError(
                f"{command} takes nothing after it" if argument else "name a file: save games.jsonl"
            )
        if command == "quit":
            raise EOFError
        if command == "hint":
            self._show_hint(view)
        elif command == "last":
            if taken := len(view.plays) // NUM_SEATS:
                self._narrator.show_trick(view, taken)
            else:
                say("No trick has been taken yet.")
        elif command == "save":
            self._save_as(argument)
        else:
            say("\n".join(f"  {name}  {meaning}" for name, meaning in _COMMANDS.items()))

    def _show_hint(self, view: SeatView) -> None:
        name, bot = self._adviser
        hint = ask(bot, view)
        say(f"Hint from {printable(name)}: {' '.join(filter(None, [spell(hint.cards), hint.words]))}")
        if has_distribution(bot):
            names = view.ruleset.action_names
            shares = (
                f"{spell([action]) if action < NUM_CARDS else names[action]} {share:.0%}"
                for action, share in advise(bot, view).probabilities.items()
                if share >= 0.01
            )
            say(f"  {', '.join(shares)}")

    def _offer_to_save(self) -> None:
        with suppress(EOFError):
            while not self._writer and sys.stdin.isatty() and (name := _read_line("Save as (Enter skips)")):
                try:
                    self._save_as(name)
                except (SkatError, OSError) as error:
                    say(printable(str(error)))

    def _save_as(self, typed: str) -> None:
        if "\0" in typed:
            raise SkatError("a file's name cannot hold a null character")
        self.save_to(Path(typed.strip("\"'")))


def _read_line(prompt: str) -> str:
    """What a line holds beyond `_LONGEST_LINE` characters is dropped."""
    typer.echo(f"{prompt}> ", nl=False)
    typed = _typed_text(sys.stdin)  # It may wait for a pipe's first bytes, so the prompt comes first.
    line = rest = typed.readline(_LONGEST_LINE)
    while len(rest) == _LONGEST_LINE and not rest.endswith("\n"):
        rest = typed.readline(_LONGEST_LINE)
    if not line or not sys.stdin.isatty():
        typer.echo()  # No terminal has echoed the end of the line.
    if not line:
        raise EOFError
    return line.strip()


@cache
def _typed_text(stdin: TextIO) -> TextIO:
    """Piped input is decoded like a file, whereas a terminal has its own encoding."""
    if isinstance(stdin, TextIOWrapper):
        if isinstance(stdin.buffer, BufferedReader) and not stdin.isatty():
            return open_text(stdin.buffer)
        stdin.reconfigure(errors="replace")
    return stdin
