"""What a bot is, and how a table asks one for its move."""

from collections.abc import Callable
from typing import Any, TypeGuard, TypeVar

import numpy as np
from numpy.typing import NDArray

from skat_env.engine.many import Ints
from skat_env.engine.state import VIEW
from skat_env.engine.types import Structs
from skat_env.errors import SkatError
from skat_env.game import Game
from skat_env.game.rulesets import Ruleset, ruleset_of
from skat_env.game.seeds import Seed
from skat_env.game.tables import Tables, view_structs
from skat_env.game.view import SeatView

Position = TypeVar("Position")
Answer = TypeVar("Answer")


class Bot:
    """A player. A subclass overrides `act` for one view, or `act_batch` for many, and gets the other free."""

    searches = False
    """Whether a move takes a search. Evaluation then deals it small batches, and the server a process."""
    rulesets: tuple[str, ...] | None = None
    """The names of the rulesets that it plays; `None` for any."""
    cheats = False
    """Whether it sees all cards, as an `OpenCardBot` does."""

    def act(self, view: SeatView) -> int:
        """The action of the seat to move."""
        if type(self).act_batch is Bot.act_batch:
            raise NotImplementedError(f"{type(self).__name__} must define act or act_batch")
        return int(self.act_batch(struct_of(view))[0])

    def act_batch(self, views: Structs) -> Ints:
        """An action for each of the engine's views. Each belongs to a seat to move."""
        views = view_structs(views)
        actions = [self.act(SeatView(views[row : row + 1].copy())) for row in range(len(views))]
        parse_action = ruleset_of(views).parse_action
        return np.array([parse_action(action) for action in actions], np.int64)

    def probabilities(self, view: SeatView) -> NDArray[np.float32]:
        """[actions]: the weight that the bot gives each action. By default, its choice gets all of it."""
        probabilities = np.zeros(view.ruleset.num_actions, np.float32)
        probabilities[view.ruleset.parse_action(self.act(view))] = 1
        return probabilities

    def seed(self, seed: Seed) -> None:
        """Restart the bot's own random generator, if it has one."""


class OpenCardBot(Bot):
    """A reference bot that cheats: it sees all cards, so it cannot act on a view."""

    cheats = searches = True

    def act_on_tables(self, tables: Structs) -> Ints:
        """An action for the seat to move at each of the engine's tables."""
        raise NotImplementedError

    def act_batch(self, views: Structs) -> Ints:
        raise SkatError(
            "this bot cheats: it needs all cards, so call choose_action(bot, game) and not act(view)"
        )


class ForeignBot(Bot):
    """Makes a `Bot` of any object with an `act(view)` method."""

    def __init__(self, player: Any) -> None:
        self.player = player
        self.searches = getattr(player, "searches", False) is True
        if isinstance(rulesets := getattr(player, "rulesets", None), tuple | list):
            self.rulesets = tuple(rulesets)

    def act(self, view: SeatView) -> int:
        return view.ruleset.parse_action(self.player.act(view))


def ask(method: Callable[[Position], Answer], position: Position) -> Answer:
    """Call a bot's method. A `sys.exit` in it would end the caller's program as if all were well."""
    try:
        return method(position)
    except SystemExit as error:
        raise SkatError(f"the bot called sys.exit({error.code!r}) when it was asked for a move") from error


def _needs_tables(bot: Bot) -> TypeGuard[OpenCardBot]:
    """A `MixedBot` with a part that cheats is asked as an `OpenCardBot` is."""
    return isinstance(bot, OpenCardBot) or (hasattr(bot, "act_on_tables") and bot.cheats)


def choose_action(bot: Bot, game: Game) -> int:
    """Ask a bot for the next action of a game, showing it only what it may see."""
    if game.to_move is None:
        raise SkatError("the round is over, so there is no action to choose")
    if _needs_tables(bot):
        return int(ask(bot.act_on_tables, game.struct.copy())[0])
    return game.ruleset.parse_action(ask(bot.act, game.view(game.to_move)))


def choose_actions(bot: Bot, tables: Tables, rows: Ints) -> Ints:
    """Ask a bot for the next action at each of these tables, showing it only what it may see."""
    if _needs_tables(bot):
        return ask(bot.act_on_tables, tables.structs.take(rows))
    return ask(bot.act_batch, tables.views(rows))


def plays(bot: Bot, ruleset: Ruleset) -> bool:
    return bot.rulesets is None or ruleset.name in bot.rulesets


def check_ruleset(bot: Bot, name: str, ruleset: Ruleset) -> None:
    """Refuse a bot, by its name, in a ruleset that it does not play."""
    if not plays(bot, ruleset):
        raise SkatError(
            f"the bot {name} plays the ruleset {' and '.join(bot.rulesets or ())}, not {ruleset.name}"
        )


def check_views(views: Any) -> Structs:
    """Refuse anything that a kernel could not safely act on."""
    is_listed = isinstance(views, list | tuple) and all(isinstance(view, SeatView) for view in views)
    views = view_structs(views) if is_listed else views
    if not isinstance(views, np.ndarray) or views.dtype != VIEW or views.ndim != 1:
        raise SkatError(
            f"act_batch takes a list or an array of views, such as batch.views(), not {type(views).__name__}"
        )
    if views["seat"].tobytes() != views["public"]["to_move"].tobytes():  # Quicker than `any`.
        raise SkatError("a bot can act only on the view of the seat to move")
    return np.ascontiguousarray(views)


def struct_of(view: Any) -> Structs:
    if not isinstance(view, SeatView):
        raise SkatError(f"a bot takes a view, such as game.view(game.to_move), not {type(view).__name__}")
    return view.struct
