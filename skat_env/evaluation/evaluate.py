"""One bot's evaluations: on duplicate deals, in matches, beside a partner, as a response, and alone."""

import contextlib
import itertools
from collections.abc import Callable, Generator
from concurrent.futures import Executor
from dataclasses import replace
from functools import partial
from numbers import Real
from pathlib import Path
from typing import Any, TypeVar

import numpy as np

from skat_env.bots import BotSpec
from skat_env.bots.loading import load_bot, parse_spec
from skat_env.bots.searching import SearchBot
from skat_env.encoding.phase import PHASES, phases_of
from skat_env.errors import SkatError, list_of, whole_number
from skat_env.evaluation.batch import BOT, OPPONENT, PARTNER, Played, Seating
from skat_env.evaluation.deals import Deals, File, deals_for
from skat_env.evaluation.measures import EACH_SEAT, Measure, Outcomes
from skat_env.evaluation.per_deal import PerDealFile
from skat_env.evaluation.players import PhasePlayer, Player
from skat_env.evaluation.results import (
    AnyDealResult,
    AnyMatchResult,
    AnyResponseResult,
    Interrupted,
    PartnerResult,
    Result,
    by_contract,
)
from skat_env.evaluation.runner import Runner
from skat_env.evaluation.statistics import UNDECIDED, Pair, SequentialTest, estimate_mean
from skat_env.files import user_path
from skat_env.game.rulesets import RulesetLike, find_ruleset
from skat_env.game.seeds import derive_seed, random_streams
from skat_env.game.settings import episode_length
from skat_env.records import RecordWriter
from skat_env.starts import DEAL, RecordedStarts

Report = TypeVar("Report", bound=Result[Any])

DEFAULT_DEALS = 10_000
MAX_DEALS = 10_000_000
MAX_MATCHES = 1_000_000
_WITH_PARTNER = ((OPPONENT, BOT, PARTNER), (OPPONENT, PARTNER, BOT), (OPPONENT, PARTNER, PARTNER))


def evaluate_deals(
    bot: BotSpec,
    opponent: BotSpec,
    deals: int | RecordedStarts | None = None,
    seed: int = 0,
    workers: int | None = 1,
    *,
    starts: File | None = None,
    start_at: str = DEAL,
    per_deal: File | None = None,
    resume: bool = False,
    sprt: tuple[float, float] | None = None,
    by_phase: bool = False,
    sample: bool = False,
    record: File | None = None,
    progress: bool = False,
    ruleset: RulesetLike | None = None,
    executor: Executor | None = None,
) -> AnyDealResult:
    """Play each deal twice: the bot declares against two opponents, then the opponent against two bots.

    In tournament Skat each deal is played three times, with the bot in each seat against two opponents.
    There are 10,000 deals, or all those of the record file `starts`. Play begins at `start_at`.
    `workers=None` uses all cores. Neither workers nor an `executor` change a result.
    `sample` makes policies draw their actions, and `record` names a file to add all rounds to. A bot object
    is reseeded. Unless it is named, the ruleset is that of the recorded deals or of the bots.

    `per_deal` names a CSV file for the deals as they end, and `resume` goes on from it. `sprt=(low, high)`
    stops once it is clear which of two edges fits better. `by_phase` adds the result's `phases`.
    Ctrl-C raises `Interrupted`, which holds the result so far.
    """
    if resume and per_deal is None:
        raise SkatError("resume needs the per-deal file to go on from")
    players = [Player(spec, sample=sample) for spec in (bot, opponent)]
    settings = (seed, workers, sample, progress, ruleset, executor)
    runner, cards, fields = _prepare(players, deals, starts, start_at, *settings)
    test = None if sprt is None else _sequential_test(sprt, runner.measure)
    file = None if per_deal is None else PerDealFile(per_deal, runner, cards, resume)

    def report(played: Played) -> AnyDealResult:
        verdict = test and {"low": test.low, "high": test.high, "verdict": test.verdict}
        return runner.measure.deal_result(played.by_seating, **fields, deals=played.deals, sprt=verdict)

    result = _report(_play(runner, runner.measure.seatings, cards, record, file, test), report)
    return _with_phases(result, runner, cards[0 : result.deals]) if by_phase else result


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
    executor: Executor | None = None,
) -> AnyMatchResult:
    """Play each sequence of deals three times, with the bot in each seat against two opponents.

    In tournament Skat a match is a list.
    """
    matches = whole_number("matches", matches, 1, MAX_MATCHES)
    players = [Player(spec, sample=sample) for spec in (bot, opponent)]
    runner = Runner(players, seed, workers, sample, progress, ruleset, executor)
    length = episode_length("match", target, max_rounds, runner.ruleset)

    def report(played: Played) -> AnyMatchResult:
        samples = played.win_shares.mean(axis=1)  # The three seatings share their cards.
        win_rate, by_seat = estimate_mean(samples), played.win_shares.mean(axis=0).tolist()
        is_bot = np.array(EACH_SEAT) == BOT
        return runner.measure.match_result(
            played.rounds,
            **_settings(runner),
            samples=samples,
            matches=played.deals,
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

    return _report(_play(runner, EACH_SEAT, Deals.of(matches, runner.seed, length), record), report)


def evaluate_partnership(
    bot: BotSpec,
    opponent: BotSpec,
    partner: BotSpec,
    deals: int | RecordedStarts | None = None,
    seed: int = 0,
    workers: int | None = 1,
    *,
    starts: File | None = None,
    start_at: str = DEAL,
    sample: bool = False,
    record: File | None = None,
    progress: bool = False,
    ruleset: RulesetLike | None = None,
    executor: Executor | None = None,
) -> PartnerResult:
    """The opponent declares each deal three times: against bot and partner, partner and bot, two partners."""
    players = [Player(spec, sample=sample) for spec in (bot, opponent, partner)]
    settings = (seed, workers, sample, progress, ruleset, executor)
    runner, cards, fields = _prepare(players, deals, starts, start_at, *settings)
    if reason := runner.measure.why_no_partner:
        raise SkatError(reason)

    def report(played: Played) -> PartnerResult:
        first, second, without = played.by_seating.T
        with_bot, without_bot = np.mean([~first["won"], ~second["won"]], axis=0), ~without["won"]
        samples = 100 * (with_bot - without_bot)
        roles = {"first_defender": first, "second_defender": second, "partners": without}
        fields.update(runner.measure.estimate(samples).fields("gain"))
        return PartnerResult(
            **fields,
            samples=samples,
            deals=played.deals,
            partner=runner.players[PARTNER].name,
            defender_win_rate=float(with_bot.mean()),
            partners_win_rate=float(without_bot.mean()),
            roles={role: by_contract(rounds) for role, rounds in roles.items()},
        )

    return _report(_play(runner, _WITH_PARTNER, cards, record), report)


def evaluate_response(
    bot: BotSpec,
    opponent: BotSpec,
    deals: int = DEFAULT_DEALS,
    seed: int = 0,
    workers: int | None = 1,
    *,
    progress: bool = False,
    ruleset: RulesetLike | None = None,
    executor: Executor | None = None,
) -> AnyResponseResult:
    """Split the edge by role, against one more game of each deal in which the opponent takes all seats."""
    players = [Player(bot), Player(opponent)]
    settings = (seed, workers, False, progress, ruleset, executor)
    runner, cards, fields = _prepare(players, deals, None, DEAL, *settings)
    measure = runner.measure

    def report(played: Played) -> AnyResponseResult:
        rounds, baseline = played.by_seating[:, :-1], played.by_seating[:, -1]
        samples = measure.samples_of(rounds)
        as_declarer, as_defender = map(measure.estimate, measure.role_samples(rounds, baseline))
        gains = measure.estimate(samples).fields("gain")
        gains |= as_declarer.fields("declarer_gain") | as_defender.fields("defender_gain")
        return measure.response_result(
            rounds, baseline, **fields, **gains, samples=samples, deals=len(rounds)
        )

    return _report(_play(runner, (*measure.seatings, (OPPONENT, OPPONENT, OPPONENT)), cards), report)


def ranked_responses(
    trained: Path, bot: str, deals: int, search_deals: int, ruleset: str
) -> list[AnyResponseResult]:
    """A trained response to a frozen bot, and a search. The best gain is a lower bound on its exploitability.

    They are ranked by their intervals' lower ends, so that luck cannot win.
    """
    respond = partial(evaluate_response, opponent=bot, workers=None, progress=True, ruleset=ruleset)
    results = [respond(str(trained), deals=deals)] if deals else []
    if search_deals:
        search = _foreseeing_search(bot) if parse_spec(bot).path else f"{trained}+search"
        results.append(respond(search, deals=search_deals))
    return sorted(results, key=lambda result: -result.gain_low)


def _foreseeing_search(spec: str) -> SearchBot:
    """Its name says so, unless `+search` plays alike."""
    search = SearchBot(policy := load_bot(spec), foresees=True)
    search.spec_name = f"{spec}+search" + (" (foreseeing)" if SearchBot(policy).temperature else "")
    return search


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
    executor: Executor | None = None,
) -> None:
    """Write a round for each deal to a new file, with the bot in all seats. Each batch is saved as it ends.

    No evaluation deals these cards, whatever its seed, so a bot that learns from them has not seen its test.
    """
    deals = whole_number("deals", deals, 1, MAX_DEALS)
    if (path := user_path(out)).is_file() and path.stat().st_size:
        raise SkatError(f"{out} exists; choose another name, or delete it first")
    players = [Player(bot, sample=sample)]
    runner = Runner(players, seed, workers, sample, progress, ruleset, executor)
    cards = Deals(random_streams(derive_seed(runner.seed, "self-play"), deals))
    with contextlib.closing(_play(runner, ((BOT, BOT, BOT),), cards, out)) as stream:
        for _ in stream:  # The stream writes the records, and nothing else is kept.
            pass


def _play(
    runner: Runner,
    seatings: tuple[Seating, ...],
    cards: Deals,
    record: File | None = None,
    file: PerDealFile | None = None,
    test: SequentialTest | None = None,
) -> Generator[Played, None, None]:
    """Save and yield the deals in order, those of a resumed file first, until the test has its verdict."""
    writer, first = None if record is None else RecordWriter(record), 0
    if file is not None:
        file.begin(writer.path if writer else None)
        first = file.rewind_record(writer.path) if writer and file.resume else len(file.kept)
    cast = tuple(range(len(runner.players)))
    with contextlib.closing(runner.stream([cast], seatings, cards, writer is not None, first)) as stream:
        for played in itertools.chain([file.known(first)] if file and first else [], stream):
            if test is not None:
                played = played.part(0, test.add(runner.measure.samples_of(played.by_seating)))
            if file is not None:  # The rows come first, since a resumed run knows its records by them.
                file.add(played.by_seating)
            if writer is not None:
                writer.write_lines(played.records)
            yield played._replace(records=())
            if test is not None and test.verdict != UNDECIDED:
                return


def _report(stream: Generator[Played, None, None], report: Callable[[Played], Report]) -> Report:
    finished: list[Played] = []
    try:
        with contextlib.closing(stream):
            finished.extend(stream)
    except KeyboardInterrupt:
        if not finished:
            raise
        raise Interrupted(report(Played.join(finished))) from None
    return report(Played.join(finished))


def _with_phases(result: AnyDealResult, runner: Runner, cards: Deals) -> AnyDealResult:
    """The opponent plays against itself, but leaves each phase in turn to the bot."""
    (bot, opponent), phases = runner.players, {}
    (first,) = phases_of(cards[0:1].tables(1, runner.ruleset).structs)
    ahead = PHASES[min(first, PHASES.index("declarer")) :]  # Both sides play cards, whoever leads.
    pairs = {(len(runner.players) + index, OPPONENT): phase for index, phase in enumerate(ahead)}
    runner.players += [PhasePlayer(opponent, bot, phase) for phase in ahead]

    def save(pair: Pair, outcomes: Outcomes) -> None:
        phases[pairs[pair]] = runner.measure.edge(outcomes).fields("edge")

    try:
        runner.play_pairs(list(pairs), cards, save)
    except KeyboardInterrupt:
        raise Interrupted(replace(result, phases=phases)) from None
    return replace(result, phases=phases)


def _sequential_test(edges: Any, measure: Measure) -> SequentialTest:
    low, high = list_of("sprt", "edges", edges, 2)
    are_numbers = isinstance(low, Real) and isinstance(high, Real)
    if not (are_numbers and -measure.bound <= float(low) < float(high) <= measure.bound):
        raise SkatError(
            f"sprt takes a lower edge and then a higher, within ±{measure.bound:g}, not {low!r} and {high!r}"
        )
    return SequentialTest(float(low), float(high))


def _prepare(
    players: list[Player],
    deals: int | RecordedStarts | None,
    starts: File | None,
    start_at: str,
    seed: int,
    workers: int | None,
    sample: bool,
    progress: bool,
    ruleset: RulesetLike | None,
    executor: Executor | None,
) -> tuple[Runner, Deals, dict[str, Any]]:
    """For an evaluation on single deals: its runner, its cards, and the fields that say what was played."""
    source = None
    if isinstance(deals, RecordedStarts):
        if starts is not None or start_at not in (DEAL, deals.start_at):
            raise SkatError("these deals are read already; give the file and start_at to read_deals")
    elif starts is not None:
        deals = deals_for(players, starts, deals, start_at, ruleset)
    if isinstance(deals, RecordedStarts):
        source, start_at, ruleset = deals.source, deals.start_at, find_ruleset(ruleset or deals.ruleset)
        if ruleset != deals.ruleset:
            raise SkatError(f"the deals of {source} were read for {deals.ruleset.name}, not {ruleset.name}")
    runner = Runner(players, seed, workers, sample, progress, ruleset, executor, start_at)
    if isinstance(deals, RecordedStarts):
        cards = Deals.of(deals, runner.seed)
    else:
        count = whole_number("deals", DEFAULT_DEALS if deals is None else deals, 1, MAX_DEALS)
        cards = Deals.reaching(start_at, count, runner.seed, runner.ruleset)
    return (
        runner,
        cards,
        _settings(runner) | {"source": source, "start_at": None if start_at == DEAL else start_at},
    )


def _settings(runner: Runner) -> dict[str, Any]:
    return {
        "bot": runner.players[BOT].name,
        "opponent": runner.players[OPPONENT].name,
        "cheating": sorted({player.name for player in runner.players if player.cheats}),
        "seed": runner.seed,
        "sample": runner.sample,
    }
