"""`SkatState`: a round as OpenSpiel plays it, from the first card dealt."""

import random
from collections.abc import Callable, Iterable
from typing import TYPE_CHECKING, Any

import numpy as np
import pyspiel

from skat_env.engine import single
from skat_env.engine.cards import NUM_CARDS
from skat_env.engine.state import HAND_SIZE, NUM_SEATS
from skat_env.errors import IllegalActionError
from skat_env.game import Game
from skat_env.game.settings import check_seat, reward_weights
from skat_env.notation import card_names
from skat_env.render.text import FACE_DOWN, render_text

if TYPE_CHECKING:
    from skat_env.openspiel.game import SkatGame


class SkatState(pyspiel.State):  # type: ignore[misc]
    """Chance deals ten cards to each player in turn, and then the skat. The other actions are the engine's.

    OpenSpiel clones and serialises a state by its attributes.
    """

    def __init__(self, game: "SkatGame") -> None:
        super().__init__(game)
        self.dealt: tuple[int, ...] = ()
        self.round: Game | None = None
        """Once all cards are dealt. It is for reading: `round.view(player)` is what a bot takes."""

    def __reduce__(self) -> tuple[Any, ...]:
        return _replay, (self.get_game(), self.history())

    def __str__(self) -> str:
        dealt = f"Dealt: {' '.join(card_names(self.dealt))}"
        if self.round is None:
            return dealt
        actions = " ".join(self.round.ruleset.action_names[action] for action in self.round.actions)
        return f"{dealt}\nActions: {actions}\n{render_text(self.round)}"

    def current_player(self) -> int:
        if self.round is None:
            return int(pyspiel.PlayerId.CHANCE)
        seat = self.round.to_move
        return int(pyspiel.PlayerId.TERMINAL) if seat is None else seat

    def is_terminal(self) -> bool:
        return self.round is not None and self.round.is_over

    def chance_outcomes(self) -> list[tuple[int, float]]:
        left = [card for card in range(NUM_CARDS) if card not in self.dealt]
        return [(card, 1 / len(left)) for card in left]

    def returns(self) -> list[float]:
        rewards = np.zeros(NUM_SEATS)
        if self.round is not None and self.round.is_over:
            single.write_rewards(self.round.struct, *reward_weights(self.get_game().reward), rewards)
        return list(rewards.tolist())

    def dealt_to(self, player: int) -> tuple[int, ...]:
        """The cards that a player has been dealt so far, in that order."""
        return self.dealt[player * HAND_SIZE : (player + 1) * HAND_SIZE]

    def resample_from_infostate(self, player: int, rng: Callable[[], float]) -> "SkatState":
        """A state drawn with equal chance from all in which this player has the same information state."""
        player, draw = check_seat("player", player), random.Random(rng())
        if self.round is None:
            own = self.dealt_to(player)
            cards = draw.sample(
                [card for card in range(NUM_CARDS) if card not in own], len(self.dealt) - len(own)
            )
            cards[player * HAND_SIZE : player * HAND_SIZE] = draw.sample(own, len(own))
            return _replay(self.get_game(), cards)
        view, seen = self.round.view(player), actions_seen(self.round, player)
        while True:  # A view forgets in which order the discards fell, and a defender's when they did.
            (game,) = view.sample_games(1, draw.getrandbits(64))
            if actions_seen(game, player) == seen:
                hands, skat = game.dealt
                cards = [card for pile in (*hands, skat) for card in draw.sample(pile, len(pile))]
                return _replay(self.get_game(), [*cards, *game.actions])

    def _legal_actions(self, player: int) -> list[int]:
        return [] if self.round is None else self.round.legal_actions()

    def _apply_action(self, action: int) -> None:
        if self.round is not None:
            self.round.apply(action)
            return
        if not 0 <= action < NUM_CARDS or action in self.dealt:
            raise IllegalActionError(f"action {action} is no card that is left to deal")
        self.dealt += (action,)
        if len(self.dealt) == NUM_CARDS:
            self.round = Game(
                [self.dealt_to(seat) for seat in range(NUM_SEATS)], ruleset=self.get_game().ruleset
            )

    def _action_to_string(self, player: int, action: int) -> str:
        ruleset = self.get_game().ruleset
        return str(ruleset.action_names[ruleset.action_id(action)])


def actions_seen(game: Game, seat: int) -> list[str]:
    """The name of each action so far. Another seat's discards lie face down."""
    hidden, names = () if seat == game.declarer else game.discards, game.ruleset.action_names
    return [FACE_DOWN if action in hidden else names[action] for action in game.actions]


def _replay(game: "SkatGame", history: Iterable[int]) -> SkatState:
    state = SkatState(game)
    for action in history:
        state.apply_action(action)
    return state
