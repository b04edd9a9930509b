"""What an evaluation finds. Rates are fractions, and an edge or a gain is in its measure's unit."""

import csv
import io
from collections.abc import Iterator, Mapping
from dataclasses import asdict, dataclass, field
from typing import Any, ClassVar, Generic, Self, TypeAlias, TypeVar

import numpy as np

from skat_env import __version__
from skat_env.engine.cards import TOTAL_POINTS
from skat_env.engine.game_value import SCHNEIDER_POINTS
from skat_env.engine.state import NOBODY, OUVERT
from skat_env.engine.types import Structs
from skat_env.evaluation.statistics import Floats, estimate_mean
from skat_env.game.rulesets import DEALER_DECLARES, TOURNAMENT, Ruleset

FORMAT_VERSION = 1

Part = TypeVar("Part")


@dataclass(frozen=True)
class Rounds:
    """Some rounds, from the declarer's side. With no rounds there are no rates."""

    rounds: int
    share: float | None = None
    """Of all rounds in this role."""
    mean_points: float | None = None
    rate_61: float | None = None
    rate_61_low: float | None = None
    rate_61_high: float | None = None
    rate_90: float | None = None
    rate_120: float | None = None

    @classmethod
    def of(cls, rounds: Structs, total: int) -> Self:
        if not len(rounds):
            return cls(0, 0.0 if total else None)
        points, won = rounds["points"], rounds["won"]
        low, high = _win_interval(rounds)
        rates = [float(np.mean(points >= mark)) for mark in (SCHNEIDER_POINTS, TOTAL_POINTS)]
        return cls(
            len(points), len(points) / total, float(points.mean()), float(won.mean()), low, high, *rates
        )

    def cells(self, name: str) -> dict[str, str]:
        """A table's row, by column."""
        low, high = _percent(self.rate_61_low), _percent(self.rate_61_high)
        return {
            "Contract": name,
            "Rounds": f"{self.rounds:,}",
            "Share": _percent(self.share),
            "Points": "" if self.mean_points is None else f"{self.mean_points:.1f}",
            "61+": _percent(self.rate_61),
            "95% interval": f"{low} to {high}" if low else "",
            "90+": _percent(self.rate_90),
            "120": _percent(self.rate_120),
        }


@dataclass(frozen=True)
class Games:
    """Some games of tournament Skat, from the declarer's side. With no games there are no rates."""

    games: int
    share: float | None = None
    """Of all games in this role."""
    mean_value: float | None = None
    """As the score sheet has it: a lost game's is doubled and negative."""
    win_rate: float | None = None
    win_rate_low: float | None = None
    win_rate_high: float | None = None

    @classmethod
    def of(cls, rounds: Structs, total: int) -> Self:
        if not len(rounds):
            return cls(0, 0.0 if total else None)
        value, won = (float(rounds[key].mean()) for key in ("value", "won"))
        return cls(len(rounds), len(rounds) / total, value, won, *_win_interval(rounds))

    def cells(self, name: str) -> dict[str, str]:
        return {
            "Game": name,
            "Games": f"{self.games:,}",
            "Share": _percent(self.share),
            "Won": _percent(self.win_rate),
            "Mean value": "" if self.mean_value is None else f"{self.mean_value:+.1f}",
        }


def _percent(rate: float | None) -> str:
    return "" if rate is None else f"{rate:.1%}"


def _win_interval(rounds: Structs) -> tuple[float | None, float | None]:
    """Rounds on the same cards or in the same match are not independent, so they get no interval."""
    return estimate_mean(rounds["won"])[1:] if np.diff(rounds["deal"]).all() else (None, None)


def by_contract(rounds: Structs) -> dict[str, Rounds]:
    """All these rounds under "all", and then those of each contract."""
    return {name: Rounds.of(part, len(rounds)) for name, part in _contracts(rounds, DEALER_DECLARES).items()}


def by_game(rounds: Structs) -> dict[str, Games]:
    """Likewise for the rounds that were not passed in, and across the contracts for Hand and Ouvert."""
    games = rounds[rounds["declarer_place"] != NOBODY]
    parts = _contracts(games, TOURNAMENT)
    parts |= {"hand": games[games["is_hand"]], "ouvert": games[games["announcement"] == OUVERT]}
    return {name: Games.of(part, len(games)) for name, part in parts.items()}


def _contracts(rounds: Structs, ruleset: Ruleset) -> dict[str, Structs]:
    parts = {name: rounds[rounds["contract"] == index] for index, name in enumerate(ruleset.contract_names)}
    return {"all": rounds, **parts}


@dataclass(frozen=True, kw_only=True)
class Result(Generic[Part]):
    """`roles["declarer"]` holds the rounds that the bot declared, and `roles["defender"]` the others."""

    kind: ClassVar[str]
    ruleset: ClassVar[Ruleset] = DEALER_DECLARES

    bot: str
    opponent: str
    cheating: list[str]
    """The bots that saw all cards."""
    seed: int
    sample: bool
    roles: dict[str, dict[str, Part]]
    source: str | None = None
    """The file that the deals came from, if the seed did not deal them."""
    start_at: str | None = None
    """Where play began, if not at the deal."""
    samples: Floats = field(repr=False, compare=False)
    """[deal or match]: their mean is the edge or the gain, or else the match win rate."""
    sprt: dict[str, Any] | None = None
    """A sequential test's `low`, `high` and `verdict`."""
    phases: dict[str, dict[str, float]] | None = None
    """The opponent's edge over itself, with its interval, when the bot takes over one phase for it."""

    def to_dict(self) -> dict[str, Any]:
        fields = asdict(self)
        del fields["samples"]
        for key in ("source", "start_at"):
            if fields[key] is None:
                del fields[key]
        for key in ("sprt", "phases", "roles"):  # The nested parts go last.
            if (part := fields.pop(key)) is not None:
                fields[key] = part
        return {**format_header("skat-eval", self.ruleset), "kind": self.kind, **fields}

    def to_csv(self) -> str:
        """A header and one row, so that many results stack. Nested keys are joined with dots."""
        return csv_text([dict(_flattened(self.to_dict()))])


@dataclass(frozen=True, kw_only=True)
class DealResult(Result[Rounds]):
    kind: ClassVar[str] = "deals"

    deals: int
    edge: float
    edge_low: float
    edge_high: float
    declarer_win_rate: float
    defender_win_rate: float
    points_edge: float
    """The bot's mean card points as the declarer, minus the opponent's on the same cards."""
    points_edge_low: float
    points_edge_high: float
    contract_shares: dict[str, float]
    """How often the bot named each contract."""


@dataclass(frozen=True, kw_only=True)
class MatchWins:
    matches: int
    """Sequences of deals. Each is played three times."""
    target: int | None
    """A list has none."""
    max_rounds: int
    match_win_rate: float
    match_win_low: float
    match_win_high: float
    win_rate_by_seat: dict[str, float]
    """By when the bot first declares, or is forehand: in the first round, the second or the third."""
    mean_score: float
    opponent_mean_score: float
    mean_rounds: float


@dataclass(frozen=True, kw_only=True)
class MatchResult(MatchWins, Result[Rounds]):
    kind: ClassVar[str] = "matches"


@dataclass(frozen=True, kw_only=True)
class PartnerResult(Result[Rounds]):
    """Its roles are the bot as `first_defender` and `second_defender`, and `partners` without it."""

    kind: ClassVar[str] = "partner"

    partner: str
    deals: int
    gain: float
    """`defender_win_rate` minus `partners_win_rate`."""
    gain_low: float
    gain_high: float
    defender_win_rate: float
    """Of the bot with the partner, over both defender seats."""
    partners_win_rate: float
    """Of two partners."""


@dataclass(frozen=True, kw_only=True)
class RoleGains:
    """What the bot gains in each role over the opponent's play against itself, the role `self_play`."""

    deals: int
    gain: float
    """The sum of the two roles' gains, which equals the edge."""
    gain_low: float
    gain_high: float
    declarer_gain: float
    declarer_gain_low: float
    declarer_gain_high: float
    defender_gain: float
    defender_gain_low: float
    defender_gain_high: float


@dataclass(frozen=True, kw_only=True)
class ResponseResult(RoleGains, Result[Rounds]):
    kind: ClassVar[str] = "response"


@dataclass(frozen=True, kw_only=True)
class PointsResult(Result[Games]):
    ruleset: ClassVar = TOURNAMENT

    edge: float
    """`points` minus `opponent_points`."""
    edge_low: float
    edge_high: float
    points: float
    """The bot's mean for a deal."""
    opponent_points: float
    """The mean of its opponents at the same tables."""
    passed_share: float
    declarer_share: float
    """Of all rounds, those that the bot declared."""
    declarer_win_rate: float | None
    defender_win_rate: float | None
    contract_shares: dict[str, float]
    """How often the bot named each contract, when it declared."""


@dataclass(frozen=True, kw_only=True)
class TournamentResult(PointsResult):
    kind: ClassVar[str] = "deals"

    deals: int
    """Each is played three times, or twice from a start after the auction."""


@dataclass(frozen=True, kw_only=True)
class ListResult(MatchWins, PointsResult):
    kind: ClassVar[str] = "matches"


@dataclass(frozen=True, kw_only=True)
class TournamentResponseResult(RoleGains, PointsResult):
    kind: ClassVar[str] = "response"


AnyDealResult: TypeAlias = DealResult | TournamentResult
AnyMatchResult: TypeAlias = MatchResult | ListResult
AnyResponseResult: TypeAlias = ResponseResult | TournamentResponseResult


class Interrupted(KeyboardInterrupt):
    """Ctrl-C has ended an evaluation. `result` covers the deals or matches that were finished."""

    def __init__(self, result: Result[Any]) -> None:
        super().__init__()
        self.result = result


def format_header(name: str, ruleset: Ruleset) -> dict[str, Any]:
    return {"format": name, "version": FORMAT_VERSION, "skat_env": __version__, "ruleset": ruleset.file_name}


def csv_text(rows: list[dict[str, Any]]) -> str:
    text = io.StringIO()
    writer = csv.DictWriter(text, list(rows[0]), lineterminator="\n")
    writer.writeheader()
    writer.writerows({key: _cell(value) for key, value in row.items()} for row in rows)
    return text.getvalue()


def _cell(value: Any) -> Any:
    """A spreadsheet would run text that starts like a formula."""
    value = " ".join(value) if isinstance(value, list) else value
    if not isinstance(value, str):
        return value
    value = " ".join(value.splitlines())
    return f"'{value}" if value.lstrip().startswith(("=", "+", "-", "@")) else value


def _flattened(fields: Mapping[str, Any], prefix: str = "") -> Iterator[tuple[str, Any]]:
    for key, value in fields.items():
        if isinstance(value, Mapping):
            yield from _flattened(value, f"{prefix}{key}.")
        else:
            yield prefix + key, value
