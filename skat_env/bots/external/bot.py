"""`ExternalBot`: the request that a program or a server gets, and the answer that it must give."""

import json
from typing import Protocol

from skat_env.bots.base import Bot, check_views, struct_of
from skat_env.bots.external.game_ids import GameIds
from skat_env.errors import BotError, SkatError, printable
from skat_env.game.view import SeatView
from skat_env.history import history_of


class Channel(Protocol):
    """A way to reach the bot. A copy of it, or another thread, may use it too."""

    name: str

    def exchange(self, request: bytes, seconds: float) -> bytes:
        """The answer to a request. A `SkatError` says what the bot did instead, as in `gave no answer`."""

    def quote(self, answer: bytes) -> str:
        """The end of a message that shows an answer."""

    def close(self) -> None:
        """Let go of what it holds. The next request starts anew."""


class ExternalBot(Bot):
    """Asks for every decision, even a forced one, so that an engine with a state sees each of its turns."""

    def __init__(self, channel: Channel, move_timeout: float) -> None:
        self.channel, self.move_timeout, self.spec_name = channel, move_timeout, channel.name
        self._games = GameIds()

    def act(self, view: SeatView) -> int:
        check_views(struct_of(view))
        legal, game = [view.ruleset.action_names[each] for each in view.legal_actions()], self._games.of(view)
        request = json.dumps(
            {"ruleset": view.ruleset.name, "view": history_of(view), "legal": legal, "game": game}
        )
        try:
            action = self._action_in(self.channel.exchange(request.encode(), self.move_timeout), view)
        except SkatError as error:
            self.close()
            raise BotError(printable(f"{self.spec_name} {error}"), request) from None
        self._games.note(game, view, action)
        return action

    def close(self) -> None:
        """End the program now, and not only with this object or this process."""
        self.channel.close()

    def _action_in(self, answer: bytes, view: SeatView) -> int:
        try:
            fields = json.loads(answer)
        except (ValueError, RecursionError):
            raise SkatError(f"gave an answer that is not JSON{self.channel.quote(answer)}") from None
        if not isinstance(fields, dict) or "action" not in fields:
            raise SkatError(f'gave an answer that is no object with an "action"{self.channel.quote(answer)}')
        try:
            action = view.ruleset.parse_action(fields["action"])
        except SkatError:
            raise SkatError(f"named an unknown action{self.channel.quote(answer)}") from None
        if reason := view.why_illegal(action):
            raise SkatError(f"chose {view.ruleset.action_names[action]}, which is illegal: {reason}")
        return action
