"""One bot against another: on duplicate deals, in matches, beside a partner, and as a response to it."""

from typing import Any

import numpy as np

from skat_env.bots import BotSpec
from skat_env.engine.cards import TOTAL_POINTS
from skat_env.engine.types import Structs
from skat_env.errors import SkatError, whole_number
from skat_env.evaluation.intervals import estimate_difference, estimate_mean
from skat_env.evaluation.playing import Duel
from skat_env.evaluation.recorded import RecordedDeals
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
    PARTNER,
    WITH_PARTNER,
    WITH_SELF_PLAY,
    File,
)
from skat_env.evaluation.tournament import (
    ListResult,
    TournamentResponseResult,
    TournamentResult,
    points_figures,
    response_figures,
)
from skat_env.game.rulesets import RulesetLike
from skat_env.game.settings import episode_length
from skat_env.notation import CONTRACT_NAMES

MAX_DEALS = 10_000_000
MAX_MATCHES = 1_000_000


def evaluate_deals(
    bot: BotSpec,
    opponent: BotSpec,
    deals: int | RecordedDeals = 10_000,
    seed: int = 0,
    workers: int | None = 1,
    *,
    sample: bool = False,
    record: File | None = None,
    progress: bool = False,
    ruleset: RulesetLike | None = None,
) -> DealResult | TournamentResult:
    """Play each deal twice: the bot declares against two opponents, then the opponent against two bots.

    In tournament Skat each deal is played three times, with the bot in each seat against two opponents.
    `workers=None` uses all cores, and changes no result. `sample` makes policies draw their actions, and
    `record` names a file to add all rounds to. A bot object is reseeded. Unless it is named, the ruleset is
    that of the recorded deals or of the bots.
    """
    deals, ruleset = _checked(deals, ruleset)
    duel = Duel([bot, opponent], seed, workers, sample, record, progress, ruleset)
    if duel.ruleset.has_auction:
        rounds = duel.play(EACH_SEAT, deals).rounds.reshape(-1, len(EACH_SEAT), 1)
        return TournamentResult(**duel.settings(), deals=len(rounds), **points_figures(rounds))
    rounds = duel.play(DUPLICATE, deals).rounds
    deals = len(rounds) // len(DUPLICATE)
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
    target: int | None = None,
    max_rounds: int | None = None,
    sample: bool = False,
    record: File | None = None,
    progress: bool = False,
    ruleset: RulesetLike | None = None,
) -> MatchResult | ListResult:
    """Play each sequence of deals three times, with the bot in each seat against two opponents.

    In tournament Skat a match is a list.
    """
    matches = whole_number("matches", matches, 1, MAX_MATCHES)
    duel = Duel([bot, opponent], seed, workers, sample, record, progress, ruleset)
    length = episode_length("match", target, max_rounds, duel.ruleset)
    played = duel.play(EACH_SEAT, matches, length)
    # The three seatings share their cards, so together they are one sample.
    win_rate = estimate_mean(played.win_shares.mean(axis=1))
    by_seat = played.win_shares.mean(axis=0).tolist()
    is_bot = np.array(EACH_SEAT) == BOT
    figures: dict[str, Any] = {
        **duel.settings(),
        "matches": matches,
        "max_rounds": length.max_rounds,
        "match_win_rate": win_rate.value,
        "match_win_low": win_rate.low,
        "match_win_high": win_rate.high,
        "win_rate_by_seat": dict(zip(("first", "second", "third"), by_seat, strict=True)),
        "mean_score": float(played.scores[:, is_bot].mean()),
        "opponent_mean_score": float(played.scores[:, ~is_bot].mean()),
        "mean_rounds": len(played.rounds) / played.win_shares.size,
    }
    if duel.ruleset.has_auction:
        rounds = played.rounds.reshape(matches, len(EACH_SEAT), length.max_rounds)
        return ListResult(**figures, target=None, **points_figures(rounds))
    return MatchResult(**figures, target=length.target, roles=_declaring_and_defending(played.rounds))


def evaluate_partnership(
    bot: BotSpec,
    opponent: BotSpec,
    partner: BotSpec,
    deals: int | RecordedDeals = 10_000,
    seed: int = 0,
    workers: int | None = 1,
    *,
    sample: bool = False,
    record: File | None = None,
    progress: bool = False,
    ruleset: RulesetLike | None = None,
) -> PartnerResult:
    """The opponent declares each deal three times: against bot and partner, partner and bot, two partners."""
    deals, ruleset = _checked(deals, ruleset)
    duel = Duel([bot, opponent, partner], seed, workers, sample, record, progress, ruleset)
    if duel.ruleset.has_auction:
        raise SkatError("in tournament Skat the auction decides who defends together, so it has no partner")
    first, second, without = duel.play(WITH_PARTNER, deals).rounds.reshape(-1, len(WITH_PARTNER)).T
    with_bot = np.mean([~rounds["won"] for rounds in (first, second)], axis=0)
    without_bot = ~without["won"]
    gain = estimate_difference(with_bot, without_bot)
    roles = {"first_defender": first, "second_defender": second, "partners": without}
    return PartnerResult(
        **duel.settings(),
        partner=duel.players[PARTNER].name,
        deals=len(first),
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
    ruleset: RulesetLike | None = None,
) -> ResponseResult | TournamentResponseResult:
    """Split the edge by role, against one more game of each deal in which the opponent takes all seats."""
    deals = whole_number("deals", deals, 1, MAX_DEALS)
    duel = Duel([bot, opponent], seed, workers, False, None, progress, ruleset)
    if duel.ruleset.has_auction:
        rounds = duel.play((*EACH_SEAT, WITH_SELF_PLAY[-1]), deals).rounds.reshape(deals, -1)
        return TournamentResponseResult(**duel.settings(), deals=deals, **response_figures(rounds))
    games = duel.play(WITH_SELF_PLAY, deals).rounds.reshape(deals, len(WITH_SELF_PLAY)).T
    declared, defended, self_play = games["won"]
    figures: dict[str, Any] = {
        **estimate_difference(declared, defended).fields("gain"),
        **estimate_difference(declared, self_play).fields("declarer_gain"),
        **estimate_difference(self_play, defended).fields("defender_gain"),
    }
    roles = dict(zip(("declarer", "defender", "self_play"), map(by_contract, games), strict=True))
    return ResponseResult(**duel.settings(), deals=deals, **figures, roles=roles)


def _declaring_and_defending(rounds: Structs) -> dict[str, dict[str, Rounds]]:
    declared = rounds["declarer_role"] == BOT
    return {"declarer": by_contract(rounds[declared]), "defender": by_contract(rounds[~declared])}


def _checked(
    deals: int | RecordedDeals, ruleset: RulesetLike | None
) -> tuple[int | RecordedDeals, RulesetLike | None]:
    if isinstance(deals, RecordedDeals):
        return deals, deals.ruleset if ruleset is None else ruleset
    return whole_number("deals", deals, 1, MAX_DEALS), ruleset
