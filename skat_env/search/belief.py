"""`Belief`: where the cards that a seat cannot see are likely to lie, and worlds that follow from it."""

import math
from collections.abc import Iterable

import numpy as np

from skat_env.engine.cards import NUM_CARDS
from skat_env.engine.chance import Streams
from skat_env.engine.jit import kernel
from skat_env.engine.state import DISCARDING, HAND_SIZE, SKAT_SIZE
from skat_env.engine.tricks import seat_after
from skat_env.engine.types import Structs
from skat_env.errors import SkatError
from skat_env.game.tables import view_structs
from skat_env.game.view import SeatView
from skat_env.search.dealing import NEXT_HAND, NUM_PLACES, OTHER_HAND, SKAT, Floats, deal_worlds, fit_weights

_TWELVE = HAND_SIZE + SKAT_SIZE


class Belief:
    """Each hidden card's chances of lying with the next seat, with the other seat, and in the skat.

    This class is the uniform belief: all worlds that fit a view are equally likely.

    >>> from skat_env import Game
    >>> Belief()(Game.deal(seed=7, ruleset="tournament").view(0)).sum(axis=0).round().tolist()
    [10.0, 10.0, 2.0]
    """

    name = "uniform"
    rulesets: tuple[str, ...] | None = None
    """The names of the rulesets that it is for; `None` for any."""

    @property
    def identity(self) -> str | None:
        """Text that changes when the belief does. There is none for a user's code."""
        return "uniform" if type(self) is Belief else None

    def __call__(self, view: SeatView) -> Floats:
        """[32, 3], with zeros for a card that is not hidden. Some mix of worlds has just these chances."""
        if not isinstance(view, SeatView):
            raise SkatError(f"a belief takes a view, such as game.view(seat), not {type(view).__name__}")
        return np.asarray(self.batch(view.struct)[0])

    def batch(self, views: Structs | Iterable[SeatView]) -> Floats:
        """[views, 32, 3]"""
        views = view_structs(views)
        _, chances = self._fit(views)
        chances[(views["open_hand"][:, None] >> np.arange(NUM_CARDS) & 1) == 1] = 0
        # As in `sample_games`, the first discard is any of the twelve cards, or none yet.
        _share_twelve_cards(views, chances, 1 / (_TWELVE + 1))
        return chances

    def sample_worlds(self, view: Structs, stream: Streams, number: int) -> Structs:
        weights, _ = self._fit(view)
        return deal_worlds(view, weights[0], stream, number)

    def _estimates(self, views: Structs) -> Floats | None:
        """A new array [views, 32, 3] of finite weights from 0 up, which need not fit the views."""
        return None

    def _fit(self, views: Structs) -> tuple[Floats, Floats]:
        estimates = self._estimates(views) if len(views) else None
        if estimates is not None:
            _share_twelve_cards(views, estimates, SKAT_SIZE / _TWELVE)
        return fit_weights(views, estimates)

    def __repr__(self) -> str:
        return f"<Belief {self.name}>"


@kernel
def exponentiate(logits: Floats) -> bool:
    """Turn logits [views, 32, 3] into weights, in place. Return whether all were below infinity."""
    for row in range(len(logits)):
        for card in logits[row]:
            most = max(card[NEXT_HAND], card[OTHER_HAND], card[SKAT])
            for place in range(NUM_PLACES):
                if not card[place] < math.inf:
                    return False
                # A network may mask all places of a card that it sees, which leaves no difference to take.
                card[place] = math.exp(card[place] - most) if most > -math.inf else 0.0
    return True


@kernel
def _share_twelve_cards(views: Structs, chances: Floats, skat_share: float) -> None:
    """While the declarer discards, a defender's belief is only about which twelve cards the declarer has."""
    for row in range(len(views)):
        seat, public = views[row].seat, views[row].public
        if public.phase == DISCARDING and seat != public.declarer:
            hand = NEXT_HAND if public.declarer == seat_after(seat, 1) else OTHER_HAND
            for card in chances[row]:
                among_twelve = card[hand] + card[SKAT]
                card[hand], card[SKAT] = among_twelve * (1 - skat_share), among_twelve * skat_share
