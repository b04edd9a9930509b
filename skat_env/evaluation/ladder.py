"""`run_ladder`: a round robin on the same duplicate deals, whose finished pairings are kept on disk."""

import contextlib
import functools
import hashlib
import itertools
import json
import os
from collections import Counter
from collections.abc import Mapping, Sequence
from concurrent.futures import Executor
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

from skat_env.bots import BotSpec
from skat_env.bots.loading import spec_name
from skat_env.bots.sources import RUN_POLICY
from skat_env.errors import SkatError, one_of, whole_number
from skat_env.evaluation import runs
from skat_env.evaluation.deals import Deals, File
from skat_env.evaluation.measures import Measure, Outcomes, measure_of
from skat_env.evaluation.players import Player, label
from skat_env.evaluation.results import csv_text, format_header
from skat_env.evaluation.runner import MAX_PAIRING_DEALS, Runner, check_total
from skat_env.evaluation.runs import TrainingProgress
from skat_env.evaluation.statistics import Estimate, Pair
from skat_env.files import read_text, user_path, write_atomically
from skat_env.game.rulesets import Ruleset, RulesetLike

MAX_ENTRANTS = 64
_CHECKPOINTS = 8
_PACKAGE = Path(__file__).parent.parent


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
    """The edge of the first bot over the second. Under a symmetric measure, a pair is here only one way."""
    reused: int
    """How many pairings were kept from before, and not played again."""
    ruleset: Ruleset

    def edge(self, bot: str, opponent: str) -> Estimate:
        if bot == opponent:
            return Estimate(0.0, 0.0, 0.0)
        if (bot, opponent) in self.pairings:
            return self.pairings[bot, opponent]
        value, low, high = self.pairings[opponent, bot]
        return Estimate(0 - value, -high, -low)

    @property
    def measure(self) -> Measure:
        return measure_of(self.ruleset)

    @property
    def anchor_label(self) -> str:
        return next(standing.label for standing in self.standings if standing.name == self.anchor)

    def summary(self) -> str:
        unit = f", in{self.measure.unit_suffix}" if self.measure.unit_suffix else ""
        return (
            f"{len(self.standings)} bots, {self.deals:,} duplicate deals for each pairing, seed {self.seed}. "
            f"Ratings and edges are over {self.anchor_label}{unit}."
        )

    def cells(self, standing: Standing) -> list[str]:
        """A table's row: the rating and the edge over the anchor, each followed by its interval."""
        edge, cells = self.edge(standing.name, self.anchor), []
        for estimate, decimals in ((standing.rating, self.measure.rating_decimals), (edge, 1)):
            interval = "anchor" if standing.name == self.anchor else estimate.interval(decimals)
            cells += [f"{estimate.value:+.{decimals}f}", interval]
        return cells

    def to_dict(self) -> dict[str, Any]:
        pairings = [
            {"bot": bot, "opponent": opponent, **edge.fields("edge")}
            for (bot, opponent), edge in self.pairings.items()
        ]
        return self._settings() | {"bots": self._rows(), "pairings": pairings}

    def to_csv(self) -> str:
        """One row for each bot."""
        return csv_text([row | self._settings() for row in self._rows()])

    def _settings(self) -> dict[str, Any]:
        settings = {"deals": self.deals, "seed": self.seed, "sample": self.sample, "anchor": self.anchor}
        return format_header("skat-ladder", self.ruleset) | settings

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


def run_ladder(
    bots: Sequence[BotSpec],
    deals: int = 2_000,
    seed: int = 0,
    workers: int | None = 1,
    *,
    anchor: File | None = None,
    checkpoints: int | None = None,
    keep: File | None = None,
    fresh: bool = False,
    needs_curve: bool = False,
    sample: bool = False,
    progress: bool = False,
    ruleset: RulesetLike | None = None,
    executor: Executor | None = None,
) -> Ladder:
    """Play each bot against each other as `evaluate_deals` does, and rate them.

    A run folder stands for at most `checkpoints` of its policies, by default 8. If it is alone, the baseline
    joins it. Each finished pairing of policies and built-in bots is saved in the folder `keep`, and is not
    played again unless `fresh` is set, or a setting or one of its bots has changed.
    With `needs_curve`, a ladder without checkpoints is refused before it plays.
    """
    deals = whole_number("deals", deals, 1, MAX_PAIRING_DEALS)
    if fresh and keep is None:
        raise SkatError("fresh has no effect without keep, as no pairing is kept; leave it out")
    players = _entrants(bots, checkpoints, sample)
    runner = Runner(players, seed, workers, sample, progress, ruleset, executor)
    if needs_curve and not any(map(runs.checkpoint_of, players)):
        raise SkatError(runs.NO_CURVE)
    measure, names = runner.measure, [player.name for player in players]
    if anchor is None:
        anchor = next((name for name in names if name.strip().lower() == runs.BASELINE), names[0])
    anchor = one_of("anchor", spec_name(anchor) if isinstance(anchor, str | os.PathLike) else anchor, names)
    pair_up = itertools.combinations if measure.is_symmetric else itertools.permutations
    pairs = list(pair_up(range(len(players)), 2))
    check_total(len(pairs), deals)

    store = _PairingStore(None if keep is None else user_path(keep), runner, deals)
    found = {pair: kept for pair in pairs if not fresh and (kept := store.load(pair)) is not None}
    reused = len(found)
    missing = [pair for pair in pairs if pair not in found]
    found |= runner.play_pairs(missing, Deals.of(deals, runner.seed), store.save)

    ratings = _ratings({pair: found[pair] for pair in pairs}, players, names.index(anchor), measure)
    standings = [
        Standing(player.name, player.cheats, rating, runs.checkpoint_of(player))
        for player, rating in zip(players, ratings, strict=True)
    ]
    standings.sort(key=lambda standing: -standing.rating.value)
    edges = {(names[one], names[other]): measure.edge(found[one, other]) for one, other in pairs}
    return Ladder(deals, runner.seed, sample, anchor, standings, edges, reused, runner.ruleset)


def _ratings(
    found: Mapping[Pair, Outcomes], players: Sequence[Player], anchor: int, measure: Measure
) -> list[Estimate]:
    """A bot that is there twice is fitted once, since its copy's games are no new evidence."""
    keys: list[object] = [player.likeness for player in players]
    if len(set(keys)) == 1:  # Unless it is the only bot, as then there would be nothing to fit.
        keys = [*range(len(players))]
    distinct = [*dict.fromkeys(keys)]
    places = {keys.index(key): place for place, key in enumerate(distinct)}
    pairings = {(places[a], places[b]): each for (a, b), each in found.items() if {a, b} <= places.keys()}
    ratings = measure.fit_ratings(pairings, len(distinct), distinct.index(keys[anchor]))
    return [ratings[distinct.index(key)] for key in keys]


def _entrants(specs: Sequence[BotSpec], checkpoints: int | None, sample: bool) -> list[Player]:
    """The bots that were named, with each run folder replaced by its checkpoints."""
    specs = [specs] if isinstance(specs, str | os.PathLike) else specs
    _check_count(len(specs))
    folders = [runs.run_folder(spec) for spec in specs]
    most = runs.checkpoint_count(checkpoints, _CHECKPOINTS, any(folders))
    players: list[Player] = []
    for spec, run in zip(specs, folders, strict=True):
        if run is None:
            players.append(Player(spec, sample=sample))
        else:
            players += _run_players(run, _run_name(run, folders), most, sample)
        _check_count(len(players))
    if len(specs) == 1 and folders[0]:
        players.append(Player(runs.BASELINE))
    if len(players) < 2:
        raise SkatError("a ladder needs two bots or more, or a run folder")
    times_seen: Counter[str] = Counter()
    for player in players:
        times_seen[player.name] += 1
        if times_seen[player.name] > 1:
            player.name += f" #{times_seen[player.name]}"
    return players


def _check_count(count: int) -> None:
    if count > MAX_ENTRANTS:
        raise SkatError(f"a ladder holds at most {MAX_ENTRANTS} bots; name fewer, or take fewer checkpoints")


def _run_name(run: Path, folders: list[Path | None]) -> str:
    """As much of the end of its path as tells it from the other runs."""
    own = run.resolve().parts
    others = {other.resolve().parts for other in folders if other} - {own}
    length = next(
        count for count in itertools.count(1) if all(other[-count:] != own[-count:] for other in others)
    )
    return Path(*own[-length:]).as_posix()


def _run_players(run: Path, name: str, most: int, sample: bool) -> list[Player]:
    files = runs.kept_policies(run)
    if not files or (run / RUN_POLICY).is_file():
        newest = Player(run, sample=sample)
        if (checkpoint := runs.checkpoint_of(newest)) is not None:
            files.setdefault(int(checkpoint.iteration), run)
        elif not files:
            return [newest]
    iterations = sorted(files)
    kept = [iterations[index] for index in runs.thin_out(len(iterations), most)]
    return [Player(files[at], sample=sample, name=f"{name}@{at}") for at in kept]


class _PairingStore:
    """A small JSON file for each pairing, named by a hash of all that decided its result.

    Without a folder it keeps nothing, and it never keeps the pairings of a user's code.
    """

    def __init__(self, folder: Path | None, runner: Runner, deals: int) -> None:
        self.folder, self.runner, self.deals = folder, runner, deals
        self.identities = [player.identity() if folder else None for player in runner.players]
        if folder is not None:
            folder.mkdir(parents=True, exist_ok=True)

    def load(self, pair: Pair) -> Outcomes | None:
        """A file that is missing or damaged counts as none."""
        if path := self._path(pair):
            with contextlib.suppress(OSError, ValueError, LookupError, TypeError):
                stored = json.loads(read_text(path))
                if stored["settings"] == self._settings(pair):
                    return self.runner.measure.decode(stored, self.deals)
        return None

    def save(self, pair: Pair, outcomes: Outcomes) -> None:
        if path := self._path(pair):
            stored = {"settings": self._settings(pair), **self.runner.measure.encode(outcomes)}
            write_atomically(path, json.dumps(stored) + "\n")

    def _settings(self, pair: Pair) -> dict[str, Any]:
        bots = [self.identities[index] for index in pair]
        settings = {"code": _code_digest(), "bots": bots, "deals": self.deals, "seed": self.runner.seed}
        return format_header("skat-pairing", self.runner.ruleset) | settings

    def _path(self, pair: Pair) -> Path | None:
        if self.folder is None or None in (settings := self._settings(pair))["bots"]:
            return None
        return self.folder / f"{hashlib.sha256(json.dumps(settings).encode()).hexdigest()[:24]}.json"


@functools.cache
def _code_digest() -> str:
    """The version alone would miss an edit to a built-in bot in a checkout."""
    files = sorted(_PACKAGE.rglob("*.py"))
    return hashlib.sha256(b"".join(file.read_bytes() for file in files)).hexdigest()
