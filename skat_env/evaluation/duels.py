"""One bot against another: on duplicate deals, in matches, beside a partner, and as a response to it."""

import contextlib
from typing import Any

import numpy as np

from skat_env.bots import BotSpec
from skat_env.engine.cards import TOTAL_POINTS
from skat_env.engine.types import Structs
from skat_env.errors import whole_number
from skat_env.evaluation.batches import Batch, BatchResult, Seating
from skat_env.evaluation.intervals import estimate_difference, estimate_mean
from skat_env.evaluation.players import Player
from skat_env.evaluation.results import (
    DealResult,
    MatchResult,
    PartnerResult,
    ResponseResult,
    Rounds,
    by_contract,
)
from skat_env.evaluation.schedule import (
    BOT,
    DUPLICATE,
    EACH_SEAT,
    OPPONENT,
    PARTNER,
    WITH_PARTNER,
    WITH_SELF_PLAY,
    File,
    deal_streams,
    join,
    progress_bar,
    split,
)
from skat_env.evaluation.workers import play_batches, worker_count
from skat_env.game.settings import DEFAULT_MAX_ROUNDS, DEFAULT_TARGET, SINGLE_ROUND, MatchLength, match_length
from skat_env.notation import CONTRACT_NAMES
from skat_env.records import RecordWriter

MAX_DEALS = 10_000_000
MAX_MATCHES = 1_000_000


def evaluate_deals(
    bot: BotSpec,
    opponent: BotSpec,
    deals: int = 10_000,
    seed: int = 0,
    workers: int | None = 1,
    *,
    sample: bool = False,
    record: File | None = None,
    progress: bool = False,
) -> DealResult:
    """Play each deal twice: the bot declares against two opponents, then the opponent against two bots.

    `workers=None` uses all cores, and changes no result. `sample` makes policies draw their actions, and
    `record` names a file to add all rounds to. A bot object is reseeded.
    """
    deals = whole_number("deals", deals, 1, MAX_DEALS)
    duel = _Duel([bot, opponent], seed, workers, sample, record, progress)
    rounds = duel.play(DUPLICATE, deals).rounds
    declared, defended = rounds["points"].reshape(deals, len(DUPLICATE)).T
    won, lost = rounds["won"].reshape(deals, len(DUPLICATE)).T
    edge = estimate_difference(won, lost)
    points_edge = estimate_mean(declared - defended, -TOTAL_POINTS, TOTAL_POINTS)
    roles = _declaring_and_defending(rounds)
    return DealResult(
        **duel.settings(),
        deals=deals,
        edge=edge.value,
        edge_low=edge.low,
        edge_high=edge.high,
        declarer_win_rate=float(won.mean()),
        defender_win_rate=float(np.mean(~lost)),
        points_edge=points_edge.value,
        points_edge_low=points_edge.low,
        points_edge_high=points_edge.high,
        contract_shares={name: roles["declarer"][name].rounds / deals for name in CONTRACT_NAMES},
        roles=roles,
    )


def evaluate_matches(
    bot: BotSpec,
    opponent: BotSpec,
    matches: int = 1_000,
    seed: int = 0,
    workers: int | None = 1,
    *,
    target: int = DEFAULT_TARGET,
    max_rounds: int = DEFAULT_MAX_ROUNDS,
    sample: bool = False,
    record: File | None = None,
    progress: bool = False,
) -> MatchResult:
    """Play each sequence of deals three times, with the bot in each seat against two opponents."""
    matches = whole_number("matches", matches, 1, MAX_MATCHES)
    length = match_length("match", target, max_rounds)
    duel = _Duel([bot, opponent], seed, workers, sample, record, progress)
    played = duel.play(EACH_SEAT, matches, length)
    # The three seatings share their cards, so together they are one sample.
    win_rate = estimate_mean(played.win_shares.mean(axis=1))
    by_seat = played.win_shares.mean(axis=0).tolist()
    is_bot = np.array(EACH_SEAT) == BOT
    return MatchResult(
        **duel.settings(),
        matches=matches,
        target=length.target,
        max_rounds=length.max_rounds,
        match_win_rate=win_rate.value,
        match_win_low=win_rate.low,
        match_win_high=win_rate.high,
        win_rate_by_seat=dict(zip(("first", "second", "third"), by_seat, strict=True)),
        mean_score=float(played.scores[:, is_bot].mean()),
        opponent_mean_score=float(played.scores[:, ~is_bot].mean()),
        mean_rounds=len(played.rounds) / played.win_shares.size,
        roles=_declaring_and_defending(played.rounds),
    )


def evaluate_partnership(
    bot: BotSpec,
    opponent: BotSpec,
    partner: BotSpec,
    deals: int = 10_000,
    seed: int = 0,
    workers: int | None = 1,
    *,
    sample: bool = False,
    record: File | None = None,
    progress: bool = False,
) -> PartnerResult:
    """The opponent declares each deal three times: against bot and partner, partner and bot, two partners."""
    deals = whole_number("deals", deals, 1, MAX_DEALS)
    duel = _Duel([bot, opponent, partner], seed, workers, sample, record, progress)
    first, second, without = duel.play(WITH_PARTNER, deals).rounds.reshape(deals, len(WITH_PARTNER)).T
    with_bot = np.mean([~rounds["won"] for rounds in (first, second)], axis=0)
    without_bot = ~without["won"]
    gain = estimate_difference(with_bot, without_bot)
    roles = {"first_defender": first, "second_defender": second, "partners": without}
    return PartnerResult(
        **duel.settings(),
        partner=duel.players[PARTNER].name,
        deals=deals,
        gain=gain.value,
        gain_low=gain.low,
        gain_high=gain.high,
        defender_win_rate=float(with_bot.mean()),
        partners_win_rate=float(without_bot.mean()),
        roles={role: by_contract(rounds) for role, rounds in roles.items()},
    )


def evaluate_response(
    bot: BotSpec,
    opponent: BotSpec,
    deals: int = 10_000,
    seed: int = 0,
    workers: int | None = 1,
    *,
    progress: bool = False,
) -> ResponseResult:
    """Split the edge by role, against a third game of each deal in which the opponent takes all seats."""
    deals = whole_number("deals", deals, 1, MAX_DEALS)
    duel = _Duel([bot, opponent], seed, workers, sample=False, record=None, progress=progress)
    games = duel.play(WITH_SELF_PLAY, deals).rounds.reshape(deals, len(WITH_SELF_PLAY)).T
    declared, defended, self_play = games["won"]
    gains = {
        "gain": estimate_difference(declared, defended),
        "declarer_gain": estimate_difference(declared, self_play),
        "defender_gain": estimate_difference(self_play, defended),
    }
    figures: dict[str, Any] = {
        name + end: figure
        for name, gain in gains.items()
        for end, figure in zip(("", "_low", "_high"), gain, strict=True)
    }
    roles = dict(zip(("declarer", "defender", "self_play"), map(by_contract, games), strict=True))
    return ResponseResult(**duel.settings(), deals=deals, **figures, roles=roles)


def _declaring_and_defending(rounds: Structs) -> dict[str, dict[str, Rounds]]:
    declared = rounds["declarer_role"] == BOT
    return {"declarer": by_contract(rounds[declared]), "defender": by_contract(rounds[~declared])}


class _Duel:
    def __init__(
        self,
        specs: list[BotSpec],
        seed: int,
        workers: int | None,
        sample: bool,
        record: File | None,
        progress: bool,
    ) -> None:
        self.seed, self.workers = whole_number("seed", seed, 0), worker_count(workers)
        self.sample, self.record, self.progress = sample, record, progress
        self.players = [Player(spec, sample=sample) for spec in specs]

    def play(
        self, seatings: tuple[Seating, ...], count: int, length: MatchLength = SINGLE_ROUND
    ) -> BatchResult:
        writer = None if self.record is None else RecordWriter(self.record)
        cast, streams = tuple(range(len(self.players))), deal_streams(self.seed, count, length)
        whole = Batch(cast, seatings, length, self.seed, 0, streams, is_recorded=writer is not None)
        unit = "deals" if length == SINGLE_ROUND else "matches"
        with (
            progress_bar(self.progress, unit, count) as advance,
            contextlib.closing(
                play_batches(self.players, split(self.players, whole), self.workers)
            ) as played,
        ):
            return join(played, advance, writer)

    def settings(self) -> dict[str, Any]:
        return {
            "bot": self.players[BOT].name,
            "opponent": self.players[OPPONENT].name,
            "cheating": sorted({player.name for player in self.players if player.cheats}),
            "seed": self.seed,
            "sample": self.sample,
        }
