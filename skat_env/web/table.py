"""`BrowserTable`: one person's match, list or replay against two bots."""

from collections.abc import Sequence
from typing import Any

import anyio

from skat_env.bots import choose_action
from skat_env.engine.state import HAND, SKAT_SIZE
from skat_env.errors import MalformedActionError, SkatError
from skat_env.game import Game, Match
from skat_env.records import record_line
from skat_env.web.coach import Coach
from skat_env.web.coach_schemas import Hint, Review
from skat_env.web.estimates import after
from skat_env.web.problems import ApiError
from skat_env.web.registry import BotRegistry
from skat_env.web.replay import Replay
from skat_env.web.schemas import ListState, RoundResult, TableState
from skat_env.web.snapshot import list_fields, round_result, view_fields

PLAYER = 0


class BrowserTable:
    """A method that raises has changed nothing."""

    def __init__(
        self, table_id: str, match: Match | Replay, opponents: Sequence[str], lineup: BotRegistry
    ) -> None:
        self.id = table_id
        self.lock = anyio.Lock()
        """Held for each change and each hint, so that no request finds the table in mid-move."""
        self.match, self.opponents = match, opponents
        self._names = ("player", *opponents)
        self._lineup = lineup
        # The match deals again as soon as a round ends, but the player stays with the old one until asking.
        self._game = match.game
        self._results: list[RoundResult] = []
        self._step = 0
        self._stand_in = False
        self._stood_in: dict[int, list[int]] = {}
        """By round, the places among its actions at which the stand-in moved."""
        self._hints: dict[bool, Hint] = {}
        """This step's, by whether they are for a Hand game that is not yet named."""
        self._reviews: dict[int, Review] = {}
        self._review_lock = anyio.Lock()

    def state(self) -> TableState:
        view = self._game.view(PLAYER)
        fields: dict[str, Any] = view_fields(view) | {
            "id": self.id,
            "step": self._step,
            "opponents": self.opponents,
            "results": self._results,
            "winners": self.match.winners,
            "stand_in": self._stand_in,
        }
        if isinstance(self.match, Replay):
            fields |= self.match.fields(view.scores)
        return ListState(**fields, **list_fields(view)) if view.ruleset.has_auction else TableState(**fields)

    def move(self, step: int, actions: Sequence[str | int]) -> None:
        """Make the player's move: both discards, `hand` with or without its contract, or one action."""
        self._check_step(step)
        self._check_turn(of_player=True)
        if len(actions) != self._actions_in_move() and not self._names_hand_game(actions):
            wanted = "two cards together" if self._game.phase == "discard" else "one action"
            raise ApiError("illegal_move", f"the {self._game.phase} phase takes {wanted}, not {len(actions)}")
        trial = self._game.copy()
        try:
            for action in actions:
                trial.apply(action)
        except SkatError as error:
            code = "malformed_request" if isinstance(error, MalformedActionError) else "illegal_move"
            raise ApiError(code, str(error)) from None
        self._apply([*trial.actions[len(self._game.actions) :]])

    async def bot_move(self, step: int) -> None:
        """Let the bot whose turn it is take one action."""
        self._check_step(step)
        seat = self._check_turn(of_player=False)
        try:
            self._apply([await self._lineup.move(self._names[seat], self._game)])
        except ApiError:
            self._stood_in.setdefault(self._game.round_index, []).append(len(self._game.actions))
            self._apply([choose_action(self._lineup.stand_in, self._game)], stand_in=True)

    def next_round(self, step: int) -> None:
        self._check_step(step)
        self._check_match_goes_on()
        if not self._game.is_over:
            raise ApiError("round_not_over", "the round is still being played")
        self._game = self.match.game
        self._apply([])

    async def hint(self, coach: Coach, for_hand_game: bool = False) -> Hint:
        """`for_hand_game` asks which contract to name after `hand`, before the skat is given up."""
        self._check_turn(of_player=True)
        if for_hand_game and self._game.phase != "pickup":
            raise ApiError("illegal_move", f"hand is no action of the {self._game.phase} phase")
        hint = self._hints.get(for_hand_game)
        if hint is None or not hint.moves:  # A search that ran out of time gets another try.
            position = after(self._game, [HAND] if for_hand_game else [])
            hint = self._hints[for_hand_game] = await coach.hint(position)
            hint.step = self._step
        return hint

    async def review(self, number: int, coach: Coach) -> Review:
        game = self._finished_round(number)
        async with self._review_lock:
            if number not in self._reviews:
                self._reviews[number] = await coach.review(game, PLAYER)
            return self._reviews[number]

    def replay(self, number: int) -> Replay:
        origin = self.match.table_id if isinstance(self.match, Replay) else self.id
        return Replay(self._finished_round(number), origin)

    def record(self) -> str:
        """The finished rounds as JSON Lines."""
        if not self.match.rounds:
            raise ApiError("round_not_over", "a record holds finished rounds only, and there is none yet")
        return "".join(map(self._record_line, self.match.rounds))

    def _finished_round(self, number: int) -> Game:
        """Counting from 1. Its cards are no secret any more."""
        for game in self.match.rounds:
            if game.round_index + 1 == number:
                return game
        raise ApiError("round_not_over", f"round {number} is not among the finished rounds")

    def _record_line(self, game: Game) -> str:
        places = self._stood_in.get(game.round_index)
        info: dict[str, Any] = {"stand_in_actions": places} if places else {}
        return record_line(game, players=self._names, **info) + "\n"

    def _actions_in_move(self) -> int:
        return SKAT_SIZE if self._game.phase == "discard" else 1

    def _names_hand_game(self, actions: Sequence[str | int]) -> bool:
        return self._game.phase == "pickup" and actions[0] in ("hand", HAND)

    def _apply(self, actions: list[int], stand_in: bool = False) -> None:
        for action in actions:
            self.match.apply(action)
        if self._game.is_over:
            self._results.append(round_result(self._game))
        self._step += 1
        self._stand_in = stand_in
        self._hints.clear()

    def _check_step(self, step: int) -> None:
        if step != self._step:
            raise ApiError("stale_step", f"the table is at step {self._step}, not {step}; fetch it again")

    def _check_match_goes_on(self) -> None:
        if self.match.is_over:
            raise ApiError("match_over", "the match is over")

    def _check_turn(self, of_player: bool) -> int:
        self._check_match_goes_on()
        seat = self._game.to_move
        if seat is None:
            raise ApiError("out_of_turn", "the round is over; ask for the next round")
        if (seat == PLAYER) != of_player:
            raise ApiError("out_of_turn", f"it is seat {seat}'s turn, and the player has seat {PLAYER}")
        return seat
