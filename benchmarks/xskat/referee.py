"""One game between a bot and two XSkats, which the engine follows and checks."""

import contextlib
import itertools
from collections.abc import Sequence
from typing import NamedTuple

from benchmarks.xskat.program import Declaration, Result, XSkat
from skat_env import Bot, Game, IllegalActionError, SkatError
from skat_env.bots import choose_action
from skat_env.notation import TOURNAMENT_ACTION_NAMES, card_names

_BASE_VALUES = {"diamonds": 9, "hearts": 10, "spades": 11, "clubs": 12, "grand": 24}


class Played(NamedTuple):
    game: Game
    seat: int
    """The bot's."""
    jumps: int
    """XSkat's table has no jump bid, so each of the bot's named the next value."""
    is_valued_otherwise: bool
    """XSkat adds a level for schwarz when a declarer who announced schneider takes no trick. We do not."""


def play_game(xskat: XSkat, bot: Bot, start: Game, seat: int) -> Played:
    """Play XSkat's next game, which has the cards of `start`. Any disagreement raises `SkatError`."""
    return _Referee(xskat, bot, start, seat).play()


class _Referee:
    def __init__(self, xskat: XSkat, bot: Bot, start: Game, seat: int) -> None:
        xskat.next_game()
        self.xskat, self.screen, self.bot, self.seat = xskat, xskat.screen, bot, seat
        self.auction = start.copy()
        self.jumps = 0

    def play(self) -> Played:
        self._bid()
        if self.auction.is_over:
            _check("result", None, self.xskat.result(self.seat)[0])
            return Played(self.auction, self.seat, self.jumps, is_valued_otherwise=False)

        if self.auction.declarer == self.seat:
            declaration, discards = self._declare()
        elif self.screen.declaration:
            declaration, discards = self.screen.declaration, ()
        else:
            raise SkatError("the auction is over, but XSkat has declared no game")
        while not self.screen.dialog:
            self.xskat.click_card(self._choose_card(declaration, discards))

        result, skat = self.xskat.result(self.seat)
        if discards:
            _check("discards", sorted(discards), sorted(skat))
        return self._checked(declaration, discards or skat, result)

    def _bid(self) -> None:
        game = self.auction
        while True:
            while self.screen.calls:
                for action in game.actions_for_call(self.screen.calls.pop(0)):
                    game.apply(action)
            if game.is_over or game.declarer is not None:
                return
            if (call := TOURNAMENT_ACTION_NAMES[self._ask(game)]) == "jump":
                self.jumps += 1
                call = "bid"
            game.apply(call)
            self.xskat.call(passes=call == "pass")

    def _declare(self) -> tuple[Declaration, tuple[int, ...]]:
        game = self.auction.copy()
        while game.phase != "play":
            game.apply(self._ask(game))
        declaration = Declaration(str(game.contract), game.is_hand, str(game.announcement))
        self.xskat.choose_hand(game.is_hand)
        if not game.is_hand:
            self.xskat.discard(game.discards)
        self.xskat.declare(declaration.contract, declaration.announcement)
        return declaration, game.discards

    def _choose_card(self, declaration: Declaration, discards: Sequence[int]) -> int:
        game = self._replay(declaration, discards) if discards else self._fitting_game(declaration)
        if not game.is_over:
            return self._ask(game)
        # A broken announcement ends our game. XSkat plays on, which cannot change the score.
        return self._replay(declaration._replace(announcement="plain"), game.discards).legal_actions()[0]

    def _ask(self, game: Game) -> int:
        _check("seat to move", game.to_move, self.seat)
        try:
            action = choose_action(self.bot, game)  # It gets only the seat's view.
        except Exception as error:
            raise SkatError(f"the bot raised {type(error).__name__}: {error}") from error
        if reason := game.view(self.seat).why_illegal(action):
            raise SkatError(f"the bot took an illegal action, {TOURNAMENT_ACTION_NAMES[action]}: {reason}")
        return action

    def _fitting_game(self, declaration: Declaration) -> Game:
        """XSkat tells its discards only at the end. Any that fit its play give a defender the same view."""
        twelve = {*self.auction.dealt.hands[self.auction.declarer or 0], *self.auction.skat}
        unseen = sorted(twelve - {*self.screen.plays, *self.screen.open_hand})
        for discards in itertools.combinations(unseen, 2):
            with contextlib.suppress(IllegalActionError):
                return self._replay(declaration, discards)
        raise SkatError(f"no legal game has XSkat's cards: {' '.join(card_names(self.screen.plays))}")

    def _replay(self, declaration: Declaration, discards: Sequence[int]) -> Game:
        game = self.auction.copy()
        choice = ["hand"] if declaration.is_hand else ["pickup", *discards]
        for action in (*choice, declaration.contract, declaration.announcement):
            game.apply(action)
        for card in self.screen.plays:
            if declaration.announcement != "plain" and game.is_over:
                break
            game.apply(card)
        return game

    def _checked(self, declaration: Declaration, discards: Sequence[int], theirs: Result | None) -> Played:
        game = whole = self._replay(declaration, discards)
        if len(game.plays) < len(self.screen.plays):
            whole = self._replay(declaration._replace(announcement="plain"), discards)
        if game.value is None or game.declarer is None:
            raise SkatError("XSkat ended a game that is not over")
        is_won = bool(game.declarer_won)
        points = None if game.contract == "null" else whole.declarer_points
        ours = Result(game.declarer, game.bid, is_won, abs(game.value), points)

        is_valued_otherwise = (
            game.announcement == "schneider"
            and all(trick.winner != game.declarer for trick in whole.tricks)
            and theirs == ours._replace(value=ours.value + 2 * _BASE_VALUES[declaration.contract])
        )
        if not is_valued_otherwise:
            _check("result", ours, theirs)
        return Played(game, self.seat, self.jumps, is_valued_otherwise)


def _check(what: str, ours: object, theirs: object) -> None:
    if ours != theirs:
        raise SkatError(f"the engine and XSkat disagree on the {what}: {ours} against {theirs}")
