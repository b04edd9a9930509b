"""How well a belief places the hidden cards of recorded games."""

from collections.abc import Iterable
from dataclasses import dataclass
from itertools import groupby, islice
from typing import Any

import numpy as np

from skat_env.bots.beliefs import BeliefSpec, load_belief
from skat_env.engine.cards import NUM_CARDS
from skat_env.engine.state import NUM_SEATS, NUM_TRICKS, PLAYING
from skat_env.engine.types import Structs
from skat_env.errors import SkatError
from skat_env.records import Record
from skat_env.records.arrays import view_batches
from skat_env.search.belief import Belief
from skat_env.search.dealing import Floats

ROLES = ("declarer", "defender")
_GAMES_PER_BATCH = 128


@dataclass(frozen=True)
class BeliefScore:
    """Totals [role, trick] over the cards that were hidden from a seat when it played a card."""

    cards: Floats
    errors: Floats
    """The squared errors, over each card's three places."""
    uniform_errors: Floats

    def figures(self, role: str, trick: int | slice = slice(None)) -> dict[str, float | None]:
        """The Brier score of a hidden card, and the share of the uniform belief's that is saved."""
        cards, errors, uniform = (
            float(totals[ROLES.index(role), trick].sum())
            for totals in (self.cards, self.errors, self.uniform_errors)
        )
        return {
            "brier": errors / cards if cards else None,
            "skill": 1 - errors / uniform if uniform else None,
        }

    def to_dict(self) -> dict[str, Any]:
        return {role: self.figures(role) for role in ROLES}

    def __str__(self) -> str:
        lines = [f"{'':5}{'As declarer':>18}{'As defender':>18}", "Trick" + f"{'Brier':>10}{'Skill':>8}" * 2]
        rows: list[tuple[int | str, int | slice]] = [(trick + 1, trick) for trick in range(NUM_TRICKS)]
        for label, tricks in [*rows, ("All", slice(None))]:
            lines.append(f"{label:>5}")
            for brier, skill in (self.figures(role, tricks).values() for role in ROLES):
                lines[-1] += f"{_shown(brier, '.4f'):>10}{_shown(skill, 'z.1%'):>8}"
        return "\n".join(
            [*lines, "", "Skill is the share of the uniform belief's Brier score that is saved."]
        )


def _shown(figure: float | None, style: str) -> str:
    return "-" if figure is None else format(figure, style)


def score_belief(belief: BeliefSpec, records: Iterable[Record]) -> BeliefScore:
    """Compare a belief with the truth, from the view of the seat to move, before each card is played."""
    belief, uniform = load_belief(belief), Belief()
    score = BeliefScore(*np.zeros((3, len(ROLES), NUM_TRICKS)))
    for _, of_one_ruleset in groupby(records, lambda record: record.game.ruleset.name):
        while batch := list(islice(of_one_ruleset, _GAMES_PER_BATCH)):
            views, truth = _positions(batch)
            baseline = uniform.batch(views)
            truth *= baseline.any(axis=2, keepdims=True)
            public = views["public"]
            cells = (public["declarer"] != views["seat"]).astype(np.int64), public["num_plays"] // NUM_SEATS
            np.add.at(score.cards, cells, truth.sum(axis=(1, 2)))
            np.add.at(score.errors, cells, ((belief.batch(views) - truth) ** 2).sum(axis=(1, 2)))
            np.add.at(score.uniform_errors, cells, ((baseline - truth) ** 2).sum(axis=(1, 2)))
    if not score.cards.any():
        raise SkatError("no card is played in these games, so there is nothing to score a belief on")
    return score


def _positions(records: list[Record]) -> tuple[Structs, Floats]:
    """The views before each card, and [views, 32, 3] ones for where the others' cards and the skat lie."""
    (decisions,) = view_batches(records, len(records))
    in_play = decisions.views["public"]["phase"] == PLAYING
    views = decisions.views[in_play]
    tables = np.concatenate([record.game.struct for record in records])[decisions.game[in_play]]
    others = (views["seat"][:, None] + np.arange(1, NUM_SEATS)) % NUM_SEATS
    hands = np.take_along_axis(tables["hands"] | tables["public"]["played"], others, axis=1)
    places = np.column_stack([hands, tables["discards"]])
    return views, (places[:, None] >> np.arange(NUM_CARDS)[:, None] & 1).astype(np.float64)
