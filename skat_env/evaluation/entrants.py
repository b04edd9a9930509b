"""Who plays in a ladder: the bots that were named, with each run folder replaced by its checkpoints."""

import itertools
import math
import os
import re
from collections import Counter
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from skat_env.bots import BotSpec
from skat_env.bots.loading import RUN_POLICY, Kind, parse_spec
from skat_env.errors import SkatError, printable, whole_number
from skat_env.evaluation.players import Player

MAX_ENTRANTS = 64
BASELINE = "heuristic"
AXES = ("deals", "iteration", "seconds")
NO_CURVE = "there is no learning curve, as no bot is a checkpoint of a run; name a run folder"
_LADDER_CHECKPOINTS = 8
_POLICIES = "policies"
_CHECKPOINT = re.compile(r"iteration-(\d+)\.onnx")


class TrainingProgress(NamedTuple):
    """Where a policy stands in its training run."""

    run: str
    deals: float
    iteration: float
    seconds: float


def load_entrants(specs: Sequence[BotSpec], checkpoints: int | None, sample: bool) -> list[Player]:
    """A run folder on its own is joined by the baseline."""
    if isinstance(specs, str | os.PathLike):
        specs = [specs]
    _check_count(len(specs))
    players: list[Player] = []
    runs = [run_folder(spec) for spec in specs]
    checkpoints = checkpoint_count(checkpoints, _LADDER_CHECKPOINTS, any(runs))
    for spec, run in zip(specs, runs, strict=True):
        players += (
            _run_players(run, _run_name(run, runs), checkpoints, sample)
            if run
            else [Player(spec, sample=sample)]
        )
        _check_count(len(players))
    if len(specs) == 1 and runs[0]:
        players.append(Player(BASELINE))
    if len(players) < 2:
        raise SkatError("a ladder needs two bots or more, or a run folder")
    times_seen: Counter[str] = Counter()
    for player in players:
        times_seen[player.name] += 1
        if times_seen[player.name] > 1:
            player.name += f" #{times_seen[player.name]}"
    return players


def checkpoint_count(wanted: int | None, default: int, has_run: bool) -> int:
    if wanted is None:
        return default
    count = whole_number("checkpoints", wanted, 1, MAX_ENTRANTS)
    if not has_run:
        raise SkatError("checkpoints has no effect, as no bot is a run folder; leave it out")
    return count


def checkpoint_of(player: Player) -> TrainingProgress | None:
    """A policy is a checkpoint if it lies in a run folder and says how far it was trained."""
    if player.policy is None or not isinstance(training := player.policy.metadata["training"], dict):
        return None
    figures = [training.get(axis) for axis in AXES]
    numbers = [figure for figure in figures if isinstance(figure, int | float) and 0 <= figure < math.inf]
    path = player.policy.path
    run = path.parent.parent if path.parent.name == _POLICIES else path.parent
    is_in_run = path.name == RUN_POLICY or _CHECKPOINT.fullmatch(path.name)
    return TrainingProgress(printable(str(run)), *numbers) if is_in_run and numbers == figures else None


def thin_out(count: int, most: int) -> list[int]:
    """At most `most` of `range(count)`, with both ends, closer together early on, where learning is fast."""
    if count <= most:
        return list(range(count))
    if most == 1:
        return [count - 1]
    return [step + round((count - most) * (step / (most - 1)) ** 2) for step in range(most)]


def _check_count(count: int) -> None:
    if count > MAX_ENTRANTS:
        raise SkatError(f"a ladder holds at most {MAX_ENTRANTS} bots; name fewer, or take fewer checkpoints")


def run_folder(spec: BotSpec) -> Path | None:
    parsed = parse_spec(spec) if isinstance(spec, str | os.PathLike) else None
    return parsed.path if parsed and parsed.kind is Kind.FOLDER else None


def kept_policies(run: Path) -> dict[int, Path]:
    """The files of a run's history, by iteration."""
    found = ((_CHECKPOINT.fullmatch(file.name), file) for file in (run / _POLICIES).glob("*.onnx"))
    return {int(match[1]): file for match, file in found if match}


def _run_name(run: Path, runs: list[Path | None]) -> str:
    """As much of the end of its path as tells it from the other runs."""
    own = run.resolve().parts
    others = {other.resolve().parts for other in runs if other} - {own}
    length = next(
        count for count in itertools.count(1) if all(other[-count:] != own[-count:] for other in others)
    )
    return Path(*own[-length:]).as_posix()


def _run_players(run: Path, name: str, most: int, sample: bool) -> list[Player]:
    files = kept_policies(run)
    if not files or (run / RUN_POLICY).is_file():
        newest = Player(run, sample=sample)
        if (checkpoint := checkpoint_of(newest)) is not None:
            files.setdefault(int(checkpoint.iteration), run)
        elif not files:
            return [newest]
    iterations = sorted(files)
    kept = [iterations[index] for index in thin_out(len(iterations), most)]
    return [Player(files[at], sample=sample, name=f"{name}@{at}") for at in kept]
