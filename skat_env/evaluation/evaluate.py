"""One bot's evaluations: on duplicate deals, in matches, beside a partner, as a response, and alone."""

import contextlib
from pathlib import Path
from typing import Any

import numpy as np

from skat_env.bots import BotSpec
from skat_env.bots.loading import parse_spec
from skat_env.errors import SkatError, whole_number
from skat_env.evaluation.batch import BOT, OPPONENT, PARTNER
from skat_env.evaluation.deals import Deals, File, RecordedDeals
from skat_env.evaluation.measures import EACH_SEAT
from skat_env.evaluation.players import Player
from skat_env.evaluation.results import (
    AnyDealResult,
    AnyMatchResult,
    AnyResponseResult,
    PartnerResult,
    by_contract,
)
from skat_env.evaluation.runner import Runner
from skat_env.evaluation.statistics import estimate_mean
from skat_env.files import user_path
from skat_env.game.rulesets import RulesetLike, find_ruleset
from skat_env.game.seeds import derive_seed, random_streams
from skat_env.game.settings import episode_length

MAX_DEALS = 10_000_000
MAX_MATCHES = 1_000_000
_WITH_PARTNER = ((OPPONENT, BOT, PARTNER), (OPPONENT, PARTNER, BOT), (OPPONENT, PARTNER, PARTNER))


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
) -> AnyDealResult:
    """Play each deal twice: the bot declares against two opponents, then the opponent against two bots.

    In tournament Skat each deal is played three times, with the bot in each seat against two opponents.
    `workers=None` uses all cores, and changes no result. `sample` makes policies draw their actions, and
    `record` names a file to add all rounds to. A bot object is reseeded. Unless it is named, the ruleset is
    that of the recorded deals or of the bots.
    """
    runner, cards, fields = _prepare([bot, opponent], deals, seed, workers, sample, progress, ruleset)
    rounds = runner.play(runner.measure.seatings, cards, record).by_seating
    return runner.measure.deal_result(rounds, **fields)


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
) -> AnyMatchResult:
    """Play each sequence of deals three times, with the bot in each seat against two opponents.

    In tournament Skat a match is a list.
    """
    matches = whole_number("matches", matches, 1, MAX_MATCHES)
    players = [Player(spec, sample=sample) for spec in (bot, opponent)]
    runner = Runner(players, seed, workers, sample, progress, ruleset)
    length = episode_length("match", target, max_rounds, runner.ruleset)
    played = runner.play(EACH_SEAT, Deals.of(matches, runner.seed, length), record)
    # The three seatings share their cards, so together they are one sample.
    win_rate = estimate_mean(played.win_shares.mean(axis=1))
    by_seat = played.win_shares.mean(axis=0).tolist()
    is_bot = np.array(EACH_SEAT) == BOT
    return runner.measure.match_result(
        played.rounds,
        **_settings(runner),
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
    )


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
    bots = [bot, opponent, partner]
    runner, cards, fields = _prepare(bots, deals, seed, workers, sample, progress, ruleset)
    if reason := runner.measure.why_no_partner:
        raise SkatError(reason)
    first, second, without = runner.play(_WITH_PARTNER, cards, record).by_seating.T
    with_bot, without_bot = np.mean([~first["won"], ~second["won"]], axis=0), ~without["won"]
    fields |= runner.measure.estimate(100 * (with_bot - without_bot)).fields("gain")
    roles = {"first_defender": first, "second_defender": second, "partners": without}
    return PartnerResult(
        **fields,
        partner=runner.players[PARTNER].name,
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
) -> AnyResponseResult:
    """Split the edge by role, against one more game of each deal in which the opponent takes all seats."""
    runner, cards, fields = _prepare([bot, opponent], deals, seed, workers, False, progress, ruleset)
    measure = runner.measure
    played = runner.play((*measure.seatings, (OPPONENT, OPPONENT, OPPONENT)), cards).by_seating
    rounds, baseline = played[:, :-1], played[:, -1]
    as_declarer, as_defender = map(measure.estimate, measure.role_samples(rounds, baseline))
    fields |= measure.edge(measure.outcomes(rounds)).fields("gain")
    fields |= as_declarer.fields("declarer_gain") | as_defender.fields("defender_gain")
    return measure.response_result(rounds, baseline, **fields)


def ranked_responses(
    trained: Path, bot: str, deals: int, search_deals: int, ruleset: str
) -> list[AnyResponseResult]:
    """A trained response to a frozen bot, and a search. The best gain is a lower bound on its exploitability.

    They are ranked by their intervals' lower ends, so that luck cannot win.
    """
    searched = bot if parse_spec(bot).path else trained  # Search on the frozen policy foresees its moves.
    results = [
        evaluate_response(response, bot, count, workers=None, progress=True, ruleset=ruleset)
        for response, count in {str(trained): deals, f"{searched}+search": search_deals}.items()
        if count
    ]
    return sorted(results, key=lambda result: -result.gain_low)


def self_play(
    bot: BotSpec,
    out: File,
    deals: int = 1_000,
    seed: int = 0,
    workers: int | None = 1,
    *,
    sample: bool = False,
    progress: bool = False,
    ruleset: RulesetLike | None = None,
) -> None:
    """Write a round for each deal to a new file, with the bot in all seats. Each batch is saved as it ends.

    No evaluation deals these cards, whatever its seed, so a bot that learns from them has not seen its test.
    """
    deals = whole_number("deals", deals, 1, MAX_DEALS)
    if (path := user_path(out)).is_file() and path.stat().st_size:
        raise SkatError(f"{out} exists; choose another name, or delete it first")
    runner = Runner([Player(bot, sample=sample)], seed, workers, sample, progress, ruleset)
    cards = Deals(random_streams(derive_seed(runner.seed, "self-play"), deals))
    with contextlib.closing(runner.stream([(BOT,)], ((BOT, BOT, BOT),), cards, record=out)) as stream:
        for _ in stream:  # The stream writes the records, and nothing else is kept.
            pass


def _prepare(
    bots: list[BotSpec],
    deals: int | RecordedDeals,
    seed: int,
    workers: int | None,
    sample: bool,
    progress: bool,
    ruleset: RulesetLike | None,
) -> tuple[Runner, Deals, dict[str, Any]]:
    """For an evaluation on single deals: its runner, its cards, and the fields that say what was played."""
    source = None
    if isinstance(deals, RecordedDeals):
        source, ruleset = deals.source, deals.ruleset if ruleset is None else find_ruleset(ruleset)
        if ruleset != deals.ruleset:
            raise SkatError(f"the deals of {source} were read for {deals.ruleset.name}, not {ruleset.name}")
    else:
        deals = whole_number("deals", deals, 1, MAX_DEALS)
    runner = Runner([Player(bot, sample=sample) for bot in bots], seed, workers, sample, progress, ruleset)
    cards = Deals.of(deals, runner.seed)
    return runner, cards, _settings(runner) | {"deals": len(cards), "source": source}


def _settings(runner: Runner) -> dict[str, Any]:
    return {
        "bot": runner.players[BOT].name,
        "opponent": runner.players[OPPONENT].name,
        "cheating": sorted({player.name for player in runner.players if player.cheats}),
        "seed": runner.seed,
        "sample": runner.sample,
    }
