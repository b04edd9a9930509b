"""A server on 127.0.0.1 that speaks the ISS's protocol to one client, and plays the other seats itself."""

import random
import socket
import threading
from contextlib import suppress

from tournament_referee import ACTIONS, likely_action

from skat_env import Game
from skat_env.notation import card_names
from skat_env.records import Record, iss_line
from skat_env.records.iss.sgf import parse_properties

PASSWORD = "s3cret word"
LETTERS = {"O": "ouvert", "Z": "schwarz", "S": "schneider"}


class Dropped(Exception):  # noqa: N818
    pass


class Server:
    """Calls `script(self)` in a thread. An assertion that fails there fails the `with` block."""

    def __init__(self, script):
        self.listener = socket.create_server(("127.0.0.1", 0))
        self.listener.settimeout(600)
        self.port = self.listener.getsockname()[1]
        self.heard, self.logins, self.socket, self.failure = [], 0, None, None
        self.thread = threading.Thread(target=self._run, args=(script,), daemon=True)

    def __enter__(self):
        self.thread.start()
        return self

    def __exit__(self, kind, *_):
        self.thread.join(0 if kind else 30)
        if self.failure:
            raise self.failure
        assert kind or not self.thread.is_alive()

    def _run(self, script):
        try:
            with self.listener:
                script(self)
        except BaseException as error:
            self.failure = error
        self.drop()

    def accept(self):
        self.socket = self.listener.accept()[0]
        self.socket.settimeout(300)
        self.socket.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        self.lines = self.socket.makefile(encoding="utf-8", newline="\n")

    def log_in(self, answer="Welcome ann to the server, version 14.11033"):
        self.accept()
        self.expect("ann")
        self.send("password:")
        self.expect(PASSWORD)
        self.send(answer)
        self.logins += 1

    def drop(self):
        if self.socket:
            self.lines.close()
            self.socket.close()

    def send(self, *lines):
        self.socket.sendall("".join(f"{line}\n" for line in lines).encode())

    def read(self):
        while (line := self.lines.readline()) == "time\n":
            self.send("time 2026-01-01")
        if not line:
            raise Dropped
        self.heard.append(line.removesuffix("\n"))
        return self.heard[-1]

    def expect(self, wanted):
        assert (line := self.read()) == wanted, f"expected {wanted!r}, got {line!r}"

    def read_to_the_end(self):
        with suppress(Dropped, ConnectionError):
            while True:
                self.read()


def dotted(cards):
    return ".".join(card_names(cards))


def actions_of(game, move):
    if game.phase == "auction":
        return game.actions_for_call(move)
    if game.phase == "play":
        return [move]
    if (game.phase, move) == ("pickup", "s"):
        return ["pickup"]
    name, *discards = move.split(".")
    contract = next(each for each in game.ruleset.contract_names if each[0] == name[0].lower())
    announcement = next((LETTERS[letter] for letter in LETTERS if letter in name[1:]), "plain")
    assert game.phase != "pickup" or "H" in name[1:] or (announcement == "ouvert" and contract != "null")
    return [*["hand"] * (game.phase == "pickup"), *discards, contract, announcement]


def is_declaring(game):
    return game.phase in ("discard", "contract", "announcement")


def random_move(game, chance):
    trial, names = game.copy(), []
    while not names or names[-1] == "jump" or (is_declaring(trial) and names != ["pickup"]):
        bid = trial.next_bid
        names.append(likely_action([ACTIONS[action] for action in trial.legal_actions()], chance))
        trial.apply(names[-1])
    if len(names) == 1 or names[-1] == "bid":
        return {"pass": "p", "hold": "y", "pickup": "s", "bid": str(bid)}.get(names[-1], names[-1])
    letter = next((key for key, name in LETTERS.items() if name == trial.announcement), "")
    name = trial.contract[0].upper() + letter
    return f"{name}H" if trial.is_hand else f"{name}.{dotted(trial.discards)}"


class Table:
    """The client is `ann`. Any move of hers that the engine refuses fails the test."""

    def __init__(self, server, others=("kermit", "kermit:2"), clock=240.0, seed=0):
        self.server, self.names, self.clock = server, [others[0], "ann", *others[1:]], clock
        self.chance, self.seed = random.Random(seed), seed
        self.number, self.total, self.is_running = 0, 0, False
        self.records, self.points, self.views = [], [], []

    def say(self, text):
        self.server.send(f"table .7 ann {text}")

    def expect(self, text):
        self.server.expect(f"table .7 ann {text}")

    def open(self):
        self.server.log_in()
        self.server.expect(f"create / {len(self.names)}")
        self.seat_client()
        self.expect("ready")
        self.expect("invite " + " ".join(name.split(":")[0] for name in self.names if name != "ann"))

    def seat_client(self):
        self.server.send(f"create .7 ann {len(self.names)} -1 {len(self.names)} ? ? ? 0")
        self.state()

    def state(self):
        names = [*self.names, "."][:4]
        rows = " ".join(f"{name} . 0 0 0 {self.total * (name == 'ann')} 0 0 1 0" for name in names)
        self.say(
            f"state {len(self.names)} {' '.join(names)} {rows} {str(self.is_running).lower()} {self.number}"
        )

    def reconnect(self):
        self.server.drop()
        self.server.log_in()
        self.seat_client()
        if self.is_running:
            self.start("!" if self.seat is not None else "w")

    def start(self, mode=None):
        line = f"start {self.number} " + " ".join(f"{name} {self.clock}" for name in self.players)
        self.say(line + (f" {mode} {self.sgf(self.seen, 'unknown')}" if mode else ""))

    def sgf(self, moves, result):
        names = "".join(f"P{seat}[{name}]" for seat, name in enumerate(self.players))
        return f"(;GM[Skat]SE[1]ID[{self.number}]{names}R0[]R1[]R2[]MV[{' '.join(moves)} ]R[{result}] ;)"

    def deal(self):
        self.number += 1
        self.players = [self.names[(self.number + place) % len(self.names)] for place in range(3)]
        self.seat = self.players.index("ann") if "ann" in self.players else None
        self.game = Game.deal(1000 * self.seed + self.number, leader=0, ruleset="tournament")
        self.moves, self.seen = [], []
        self.state()
        self.start("w" if self.seat is None else None)
        self.say("go")
        self.is_running = True
        piles = [*self.game.hands, self.game.skat]
        shown = [
            dotted(pile) if self.sees(at) else ".".join(["??"] * len(pile)) for at, pile in enumerate(piles)
        ]
        self.announce("w", ".".join(map(dotted, piles)), "|".join(shown))

    def sees(self, seat):
        return self.seat in (None, seat)

    def announce(self, who, move, seen=None):
        self.moves.append(f"{who} {move}")
        self.seen.append(f"{who} {seen or move}")
        self.server.send("tables + .3 3 1 zoot . . -1", "something new")
        self.say(f"play {self.seen[-1]} {self.clock} {self.clock} {self.clock}")

    def clients_move(self):
        words = self.server.read().split()
        assert words[:4] == ["table", ".7", "ann", "play"], words
        return words[4]

    def step(self, move=None, shown_as=None):
        game, who = self.game, self.game.to_move
        move = move or (self.clients_move() if who == self.seat else random_move(game, self.chance))
        phase = game.phase
        for action in actions_of(game, move):
            if who == self.seat:
                self.views.append(game.view(who))
            game.apply(action)
        if phase in ("auction", "play"):
            self.announce(who, shown_as or move)
        elif game.phase == "discard":
            self.announce(who, move)
            self.announce("w", dotted(game.skat), None if self.sees(who) else "??.??")
        else:
            self.declare(who, *move.split("."))

    def declare(self, who, name, *discards):
        """Every other declaration comes in two halves, of which the second leaks a discard."""
        shown = card_names(self.game.hands[who]) * (self.game.announcement == "ouvert")
        hidden = list(discards) if self.sees(who) else ["??"] * len(discards)
        if discards and self.number % 2:
            self.announce(who, name)
            leak = [] if self.sees(who) else [discards[0]]
            self.announce(who, ".".join(discards), ".".join([*leak, *hidden, *shown]))
        else:
            self.announce(who, ".".join([name, *discards]), ".".join([name, *hidden, *shown]))

    def play_until(self, condition=lambda game: False):
        while not self.game.is_over and not condition(self.game):
            self.step()

    def end(self, conceded_by=None, send=True, **info):
        record = Record(self.game, tuple(self.players), info, conceded_by=conceded_by)
        self.records.append(record)
        if self.seat is not None:
            self.points.append(record.outcome.gains[self.seat] if record.outcome else None)
            self.total += self.points[-1] or 0
        self.is_running = False
        self.last_end = f"end {self.sgf(self.moves, parse_properties(iss_line(record))['R'])}"
        if send:
            self.say(self.last_end)

    def play_games(self, count, then="leave"):
        for left in reversed(range(count)):
            self.deal()
            self.play_until()
            self.end()
            self.expect("ready" if left else then)
