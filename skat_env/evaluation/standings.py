"""What a ladder finds."""

from dataclasses import dataclass
from typing import Any, NamedTuple

from skat_env.evaluation.edges import edge_unit
from skat_env.evaluation.entrants import TrainingProgress
from skat_env.evaluation.intervals import Estimate
from skat_env.evaluation.players import label
from skat_env.evaluation.results import csv_text, format_header
from skat_env.game.rulesets import DEFAULT_RULESET, Ruleset


class Standing(NamedTuple):
    name: str
    cheats: bool
    rating: Estimate
    checkpoint: TrainingProgress | None

    @property
    def label(self) -> str:
        return label(self.name, self.cheats)


@dataclass(frozen=True)
class Ladder:
    deals: int
    seed: int
    sample: bool
    anchor: str
    """The bot whose rating is zero."""
    standings: list[Standing]
    """The best first."""
    pairings: dict[tuple[str, str], Estimate]
    """The edge of the first bot over the second. Each pair is here once or, with an auction, both ways."""
    reused: int
    """How many pairings were kept from before, and not played again."""
    ruleset: Ruleset = DEFAULT_RULESET

    def edge(self, bot: str, opponent: str) -> Estimate:
        if bot == opponent:
            return Estimate(0.0, 0.0, 0.0)
        if (bot, opponent) in self.pairings:
            return self.pairings[bot, opponent]
        value, low, high = self.pairings[opponent, bot]
        return Estimate(0 - value, -high, -low)

    @property
    def rating_decimals(self) -> int:
        return 1 if self.ruleset.has_auction else 0

    @property
    def anchor_label(self) -> str:
        return next(standing.label for standing in self.standings if standing.name == self.anchor)

    def summary(self) -> str:
        return (
            f"{len(self.standings)} bots, {self.deals:,} duplicate deals for each pairing, seed {self.seed}. "
            f"Ratings and edges are over {self.anchor_label}"
            + (f", in {edge_unit(self.ruleset)}." if self.ruleset.has_auction else ".")
        )

    def to_dict(self) -> dict[str, Any]:
        settings = {"deals": self.deals, "seed": self.seed, "sample": self.sample, "anchor": self.anchor}
        pairings = [
            {"bot": bot, "opponent": opponent, **edge.fields("edge")}
            for (bot, opponent), edge in self.pairings.items()
        ]
        return {
            **format_header("skat-ladder", self.ruleset),
            **settings,
            "bots": self._rows(),
            "pairings": pairings,
        }

    def to_csv(self) -> str:
        """One row for each bot."""
        shared = {key: value for key, value in self.to_dict().items() if not isinstance(value, list)}
        return csv_text([row | shared for row in self._rows()])

    def _rows(self) -> list[dict[str, Any]]:
        return [
            {
                "name": name,
                "cheats": cheats,
                **rating.fields("rating"),
                **self.edge(name, self.anchor).fields("edge"),
                **{f"training_{key}": getattr(checkpoint, key, None) for key in TrainingProgress._fields},
            }
            for name, cheats, rating, checkpoint in self.standings
        ]
