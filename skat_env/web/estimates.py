"""The one estimate behind hints and reviews: what a move is, which view it is judged from, and by whom.

A move is one action, but the two discards come with their contract, and a jump with its bid.
"""

from collections.abc import Iterable, Sequence

from skat_env.bots.advice import default_judge
from skat_env.bots.searching import Prospect
from skat_env.engine.state import SKAT_SIZE
from skat_env.game import Game
from skat_env.game.view import SeatView
from skat_env.web import coach_schemas as shown
from skat_env.web.snapshot import action_names

_DIGITS = 4


def after(position: Game, actions: Iterable[int]) -> Game:
    position = position.copy()
    for action in actions:
        position.apply(action)
    return position


def move_length(position: Game | SeatView) -> int:
    return SKAT_SIZE + 1 if position.phase == "discard" else 1


def judged_view(position: Game) -> SeatView:
    """The mover's. A list's deal is judged on its own, for its points, as `skat hint` judges it."""
    assert position.to_move is not None
    if not position.ruleset.plays_lists:
        return position.view(position.to_move)
    alone = Game(*position.dealt, leader=position.leader, ruleset=position.ruleset)
    return after(alone, position.actions).view(position.to_move)


class Estimates:
    """The prospects of a view's moves, all in the same worlds."""

    def __init__(self, view: SeatView, wanted: Iterable[Sequence[int]] = ()) -> None:
        """Jumps and unlikely discards are weighed only if they are `wanted`."""
        self._view, self._judge = view, default_judge(view.ruleset, view.in_match)
        also = [self._judge.whole_move(view), *wanted] if view.phase in ("auction", "discard") else []
        self.prospects = self._judge.prospects(view, also)
        self.advised = self.prospects[0]

    def of(self, move: Sequence[int]) -> Prospect:
        return next(prospect for prospect in self.prospects if {*prospect.actions} == {*move})

    def outlook(self) -> shown.Outlook | None:
        if (found := self._judge.outlook(self._view)) is None:
            return None
        contract, limit, *chance = found
        win_chance, win_error = (round(share, _DIGITS) for share in chance)
        return shown.Outlook(contract=contract, limit=limit, win_chance=win_chance, win_error=win_error)

    def belief(self) -> list[list[float]]:
        chances: list[list[float]] = self._judge.belief(self._view).round(_DIGITS).tolist()
        return chances


def shown_prospect(prospect: Prospect) -> shown.Prospect:
    return shown.Prospect(
        actions=action_names(prospect.actions),
        win_chance=round(prospect.win_chance, _DIGITS),
        win_error=round(prospect.win_error, _DIGITS),
        points=round(prospect.points, 1),
        points_error=round(prospect.points_error, 1),
    )
