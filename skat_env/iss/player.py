"""A bot under a clock: it thinks in a thread, and a stand-in decides whenever it is late or fails."""

import threading
import time
from collections.abc import Iterator
from concurrent.futures import Future, wait
from queue import SimpleQueue

from skat_env.bots.base import Bot, check_ruleset, choose_action
from skat_env.bots.loading import load_bot
from skat_env.errors import SkatError
from skat_env.game import Game, SeatView
from skat_env.game.rulesets import TOURNAMENT
from skat_env.history import history_of, view_from_history

STAND_IN = "heuristic"
WARM_UP_SECONDS = 300
_MAX_CAUSE_LENGTH = 300
_ENDGAMES, _ENDGAME_CARDS = 4, 5


class Player:
    def __init__(self, bot: Bot, name: str) -> None:
        if bot.cheats:
            raise SkatError(f"the bot {name} cheats: it needs all cards, and a server shows it only its own")
        check_ruleset(bot, name, TOURNAMENT)
        self.name, self.stand_in, self._bot = name, load_bot(STAND_IN), bot
        self._jobs: SimpleQueue[tuple[SeatView, Future[int]]] = SimpleQueue()
        self._answer: Future[int] | None = None
        # An executor's thread would keep the process from ending while the bot hangs.
        threading.Thread(target=self._think, daemon=True).start()

    def warm_up(self) -> None:
        """Load or compile what each phase needs. A bot that answers nothing at all is refused."""
        deadline, causes = time.monotonic() + WARM_UP_SECONDS, []
        for view in [*_sample_views(), *(_endgame_views(self.stand_in) if self._bot.searches else ())]:
            self.stand_in.act(view)
            causes.append(self.decide(view_from_history(**history_of(view)), deadline)[1])
        if time.monotonic() >= deadline:
            raise SkatError(f"the bot {self.name} took over {WARM_UP_SECONDS} seconds for its trial moves")
        if all(causes):
            raise SkatError(f"the bot {self.name} cannot play tournament Skat: {causes[0]}")

    def decide(self, view: SeatView, deadline: float) -> tuple[int, str | None]:
        """A legal action by the deadline and, if it is the stand-in's, the cause."""
        if time.monotonic() >= deadline or not (self._answer is None or self._answer.done()):
            return self.stand_in.act(view), "it was too slow"
        answer = self._answer = Future()
        self._jobs.put((SeatView(view.struct.copy()), answer))
        if not wait([answer], deadline - time.monotonic()).done:
            return self.stand_in.act(view), "it was too slow"
        if error := answer.exception():
            detail = error.args[0] if isinstance(error, SkatError) and error.args else repr(error)
            return self.stand_in.act(view), f"it failed: {detail}"[:_MAX_CAUSE_LENGTH]
        if reason := view.why_illegal(action := answer.result()):
            return self.stand_in.act(view), f"it chose {TOURNAMENT.action_names[action]}, but {reason}"
        return action, None

    def _think(self) -> None:
        while True:
            view, answer = self._jobs.get()
            try:
                answer.set_result(TOURNAMENT.parse_action(self._bot.act(view)))
            except BaseException as error:
                answer.set_exception(error)


def _sample_views() -> Iterator[SeatView]:
    """One for each phase, and each side's first card in a Grand and in a Null, which has its own search."""
    game = Game.deal(seed=0, leader=0, ruleset=TOURNAMENT)
    yield game.view(1)
    for action in ("pass", "pass", "bid"):
        game.apply(action)
    yield game.view(0)
    game.apply("pickup")
    yield game.view(0)
    for card in game.skat:
        game.apply(card)
    yield game.view(0)
    for contract in ("grand", "null"):
        declared = game.copy()
        declared.apply(contract)
        if contract == "null":
            yield declared.view(0)
        declared.apply("plain")
        yield declared.view(0)
        declared.apply(declared.legal_actions()[0])
        yield declared.view(1)


def _endgame_views(bot: Bot) -> Iterator[SeatView]:
    """A search has further kernels for the last tricks, which it uses only while a game is undecided."""
    for seed in range(_ENDGAMES):
        game = Game.deal(seed, ruleset=TOURNAMENT)
        while game.to_move is not None:
            if len((view := game.view(game.to_move)).hand) <= _ENDGAME_CARDS:
                yield view
            game.apply(choose_action(bot, game))
