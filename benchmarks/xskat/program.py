"""Running XSkat: its options, what its screen shows, where to click, and the results that it writes."""

import contextlib
import os
import re
import secrets
import select
import shutil
import socket
import subprocess
import tempfile
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from struct import calcsize, unpack
from typing import IO, NamedTuple

from benchmarks.xskat.display import Dialog, Display, Picture, Text
from skat_env import SkatError
from skat_env.game import Deal
from skat_env.notation import parse_card

PACKAGES = ("xskat", "libfaketime")
SEATS = (1, 0, 2)
"""The human's seat in consecutive games, counted from forehand."""
_SILENCE_SECONDS, _ENDING_SECONDS = 120, 10

_RULES = (
    "-newrules -noramsch -nosramsch -nokontra -nobock -nospitze -norevolution -noklopfen -noschenken "
    "-noshortcut -s1 0 -s2 0 -start 2"  # Every trick is played, at full strength.
)
_SCREEN = (
    "-noirc -lang english -frenchcards -mono -2d -small -mark #000000 -verbosemsg -trickl2r -nohint -nopre "
    "-fastdeal -tdelay 0 -keyboard 0 -mb 3 -unfmt"
)

# XSkat's names, in its order.
_CONTRACTS = {
    "Diamond": "diamonds",
    "Heart": "hearts",
    "Spade": "spades",
    "Club": "clubs",
    "Null": "null",
    "Grand": "grand",
}
_CARDS = [parse_card(suit + rank) for suit in "DHSC" for rank in "ATKQJ987"]
_CALLS = {"Yes": "y", "Pass": "p"}
_MODIFIERS = {  # Whether it is a Hand game, and the announcement.
    "Hand": (True, "plain"),
    "Schneider announced": (True, "schneider"),
    "Schwarz announced": (True, "schwarz"),
    "ouvert Hand": (True, "ouvert"),
    "ouvert": (False, "ouvert"),
}

# Places in the window, in pixels.
_CARD_SIZE = (64, 94)
_OPEN_HAND_Y, _TABLE_Y, _HAND_Y = 3, 145, 304
_SKAT_XS, _TRICK_XS = (256, 320), (224, 288, 352)
_MIDDLE_XS, _CALL_YS, _DECLARATION_YS = range(225, 400), range(109, 124), range(131, 200)
_AGREE, _PASS, _DONE = (286, 260), (350, 260), (306, 260)
# Places among a dialog's items.
_PLAY_HAND, _PICK_UP = 1, 2
_CONTRACT_BUTTONS = {contract: place for place, contract in enumerate(_CONTRACTS.values(), 1)}
_ANNOUNCEMENT_BUTTONS = {"schneider": 7, "schwarz": 8, "ouvert": 9}
_PLAY, _CONTINUE = 10, -1


class Declaration(NamedTuple):
    contract: str
    is_hand: bool
    announcement: str


class Result(NamedTuple):
    """A game as XSkat scored it."""

    declarer: int
    bid: int
    is_won: bool
    value: int
    """Doubled if the game is lost."""
    points: int | None
    """The declarer's card points; `None` in a Null."""


@dataclass
class Screen:
    """What the human has seen of one game."""

    calls: list[str] = field(default_factory=list)
    """The opponents' calls. Whoever follows the auction takes them out."""
    declaration: Declaration | None = None
    """An opponent's."""
    open_hand: set[int] = field(default_factory=set)
    plays: list[int] = field(default_factory=list)
    dialog: Dialog | None = None
    hand_xs: dict[int, int] = field(default_factory=dict)
    skat_by_x: dict[int, int] = field(default_factory=dict)

    def see(self, thing: Picture | Text | Dialog) -> None:
        if isinstance(thing, Dialog):
            self.dialog = thing
        elif isinstance(thing, Text):
            self._read(*thing)
        elif thing.number:  # The first picture is the cards' back.
            self._see_card(_CARDS[thing.number - 1], thing.x, thing.y)

    def _see_card(self, card: int, x: int, y: int) -> None:
        if y == _HAND_Y:
            self.hand_xs[card] = x
        elif y == _OPEN_HAND_Y:
            self.open_hand.add(card)
        elif y == _TABLE_Y and x in _SKAT_XS:
            self.skat_by_x[x] = card
        elif y == _TABLE_Y and x in _TRICK_XS:
            self.plays.append(card)

    def _read(self, words: str, x: int, y: int) -> None:
        if x in _MIDDLE_XS:  # The opponents speak at the sides.
            return
        if y in _CALL_YS and (words.isdigit() or words in _CALLS):
            self.calls.append(_CALLS.get(words, words))
        elif y in _DECLARATION_YS and words.startswith("plays "):
            self.declaration = Declaration(_CONTRACTS[words.removeprefix("plays ")], False, "plain")
        elif y in _DECLARATION_YS and words in _MODIFIERS and self.declaration:
            contract, (is_hand, announcement) = self.declaration.contract, _MODIFIERS[words]
            # Only a Null can be Ouvert after a pickup, so only there does XSkat add "Hand".
            self.declaration = Declaration(contract, is_hand or contract != "null", announcement)


class XSkat:
    """The human's seat. Each method returns once XSkat waits for the human again."""

    def __init__(self, display: Display, log: IO[str], scores: IO[str]) -> None:
        self._display, self._log, self._scores = display, log, scores
        self.screen = Screen()

    def next_game(self) -> None:
        if self.screen.dialog:
            self._press(_CONTINUE)
        self.screen = Screen()
        self._watch()

    def call(self, passes: bool) -> None:
        """Pass, or else name or hold the next value."""
        self._display.click(*(_PASS if passes else _AGREE))
        self._watch()

    def choose_hand(self, is_hand: bool) -> None:
        self._press(_PLAY_HAND if is_hand else _PICK_UP)
        self._watch()

    def discard(self, cards: Sequence[int]) -> None:
        # A click swaps a card with each of the skat's two in turn, so it may take a wanted one out again.
        while missing := set(cards) - set(self.screen.skat_by_x.values()):
            self.click_card(min(missing))
        self._display.click(*_DONE)
        self._watch()

    def declare(self, contract: str, announcement: str) -> None:
        announced = [] if announcement == "plain" else [_ANNOUNCEMENT_BUTTONS[announcement]]
        self._press(_CONTRACT_BUTTONS[contract], *announced, _PLAY)
        self._watch()

    def click_card(self, card: int) -> None:
        self._display.click(self.screen.hand_xs[card] + 1, _HAND_Y + 1)
        self._watch()

    def result(self, seat: int) -> tuple[Result | None, list[int]]:
        """The last game's result, or `None` if all passed, and the two cards that lay in the skat."""
        log = self._log.read()
        if not (skat := re.search(r"^Skat is: (\w)\w+ (\w+),(\w)\w+ (\w+)$", log, re.MULTILINE)):
            raise SkatError("XSkat shows a dialog, but has logged no game")
        cards = [parse_card(skat[1] + skat[2]), parse_card(skat[3] + skat[4])]
        if not (bid := re.search(r"^Last bid: (\d+)$", log, re.MULTILINE)):
            return None, cards
        points = re.search(r"^(?:Won|Lost) with: (\d+) points$", log, re.MULTILINE)
        self._scores.seek(0)
        player, _, _, value, is_won = map(int, self._scores.readlines()[-1].split()[1:])
        declarer = (seat + player) % len(SEATS)  # The human is player 0.
        return Result(declarer, int(bid[1]), bool(is_won), value, int(points[1]) if points else None), cards

    def _press(self, *buttons: int) -> None:
        if not self.screen.dialog:
            raise SkatError("XSkat shows no dialog where one is due")
        for button in buttons:
            self._display.click(window=self.screen.dialog.items[button])
        self.screen.dialog = None

    def _watch(self) -> None:
        if not (shown := self._display.run_until_idle()):
            raise SkatError("XSkat did not take the move")
        for thing in shown:
            self.screen.see(thing)


def find_programs() -> tuple[str, Path]:
    """XSkat, and libfaketime, which ends its pauses and sets the clock that seeds its choices."""
    program = shutil.which("xskat", path=f"/usr/games:{os.environ.get('PATH', os.defpath)}")
    library = next(Path("/usr/lib").glob("*/faketime/libfaketime.so.1"), None)
    if not program or not library:
        raise SkatError(
            f"{'libfaketime' if program else 'XSkat'} is not installed; "
            f"on Debian or Ubuntu, run: sudo apt-get install {' '.join(PACKAGES)}"
        )
    return program, library


@contextlib.contextmanager
def running(deal: Deal, seed: int) -> Iterator[XSkat]:
    """An XSkat that deals these cards once for each of `SEATS`. The first hand is forehand's.

    The `seed` decides XSkat's random choices. Even if this process is killed, nothing stays: the files and
    the socket have no name in any folder, and XSkat ends when it loses its display.
    """
    with contextlib.ExitStack() as stack:
        files = {
            option: stack.enter_context(tempfile.TemporaryFile("w+", encoding="latin-1"))
            for option in ("-game", "-log", "-list")
        }
        files["-game"].write(_deal_line(deal) * len(SEATS))
        files["-game"].flush()
        server = stack.enter_context(socket.socket(socket.AF_UNIX))
        display_number = 1_000_000 + secrets.randbelow(1_000_000_000)  # Far above any real display's.
        server.bind(f"\0/tmp/.X11-unix/X{display_number}")
        server.listen()
        process = _start(display_number, files, seed)
        try:
            with server, _accept(server, process) as connection:
                yield XSkat(Display(connection, _CARD_SIZE), files["-log"], files["-list"])
        except (ConnectionError, TimeoutError) as error:
            raise SkatError(f"XSkat stopped answering: {_end(process) or error}") from None
        finally:
            _end(process)


def _start(display_number: int, files: Mapping[str, IO[str]], seed: int) -> subprocess.Popen[str]:
    program, faketime = find_programs()
    command = [program, *_RULES.split(), *_SCREEN.split(), "-opt", ""]
    for option, file in files.items():
        command += [option, f"/proc/self/fd/{file.fileno()}"]
    environment = {
        "DISPLAY": f"unix/:{display_number}",  # With the protocol named, Xlib never tries TCP.
        "HOME": os.devnull,
        "LD_PRELOAD": str(faketime),
        "FAKETIME": f"{seed} x1e9",  # The clock stands at the seed, and pauses shrink by this factor.
        "FAKETIME_FMT": "%s",
    }
    return subprocess.Popen(
        command,
        env=environment,
        stdin=subprocess.DEVNULL,
        stderr=subprocess.PIPE,
        pass_fds=[file.fileno() for file in files.values()],
        start_new_session=True,  # Ctrl-C is for us to handle.
        encoding="latin-1",
    )


def _accept(server: socket.socket, process: subprocess.Popen[str]) -> socket.socket:
    assert process.stderr
    # An XSkat that cannot start says so or ends, and either shows on its standard error.
    ready, _, _ = select.select([server.fileno(), process.stderr.fileno()], [], [], _SILENCE_SECONDS)
    if ready != [server.fileno()]:
        raise ConnectionError("it never opened its display")
    connection, _ = server.accept()
    connection.settimeout(_SILENCE_SECONDS)
    peer = connection.getsockopt(socket.SOL_SOCKET, socket.SO_PEERCRED, calcsize("3i"))
    if unpack("3i", peer)[0] != process.pid:
        connection.close()
        raise ConnectionError("another program opened its display")
    return connection


def _end(process: subprocess.Popen[str]) -> str:
    """Wait for an XSkat without a display to end, and return its first complaint.

    A kill is the last resort, because libfaketime then leaves its shared memory behind.
    """
    if process.returncode is not None:
        return ""
    try:
        _, complaints = process.communicate(timeout=_ENDING_SECONDS)
    except subprocess.TimeoutExpired:
        process.kill()
        _, complaints = process.communicate()
    return complaints.strip().partition("\n")[0]


def _deal_line(deal: Deal) -> str:
    """Who gets each card: 0 is the skat, 1 middlehand, 2 rearhand and 3 forehand."""
    owners = {card: owner for owner, hand in zip("312", deal.hands, strict=True) for card in hand}
    return " ".join(owners.get(card, "0") for card in _CARDS) + "\n"
