"""`Replay`: a finished round once more, in the place of a table's match."""

from typing import Any

from skat_env.game import Game
from skat_env.records import first_position


class Replay:
    """The bots see the scores as they stood then, so they play as before until the player differs."""

    winners = ()

    def __init__(self, finished: Game, table_id: str) -> None:
        self.game = first_position(finished)
        self.table_id = table_id
        """Of the match that the round is from."""

    @property
    def is_over(self) -> bool:
        return self.game.is_over

    @property
    def rounds(self) -> list[Game]:
        return [self.game] if self.is_over else []

    def apply(self, action: int) -> None:
        self.game.apply(action)

    def fields(self, scores: tuple[int, ...]) -> dict[str, Any]:
        """Those of a table's state that differ from a match's."""
        gains = [now - before for now, before in zip(scores, self.game.scores_before, strict=True)]
        return {"replay_of": self.table_id, "scores": gains}
