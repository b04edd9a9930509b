"""Training runs on disk: their checkpoints, and whether some runs are seeds of one setting."""

import itertools
import math
import os
import re
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from skat_env.bots import BotSpec
from skat_env.bots.loading import Kind, parse_spec
from skat_env.bots.policy import PolicyBot
from skat_env.bots.sources import RUN_POLICY
from skat_env.errors import SkatError, printable, whole_number
from skat_env.evaluation.players import Player

BASELINE = "heuristic"
AXES = ("deals", "iteration", "seconds")
NO_CURVE = "there is no learning curve, as no bot is a checkpoint of a run; name a run folder"
_MAX_CHECKPOINTS = 64
_POLICIES = "policies"
_CHECKPOINT = re.compile(r"iteration-(\d+)\.onnx")
_NOT_LEARNING = {
    *("version", "seed", "checkpoint_every", "eval_every", "eval_deals", "final_eval_deals"),
    *("eval_against", "inherit", "processes", "threads"),
}
IMPLIED_SETTINGS: dict[str, Any] = {
    "ruleset": "dealer-declares",
    "defender_leads": 0.0,
    "actor": "skat_training.networks:options_actor",
    "actor_args": {},
    "critic": "skat_training.networks:position_critic",
    "critic_args": {},
    "order_features": False,
    "update_share": 1.0,
    "critic_share": 0.0,
    "action_values": False,
    "decided_share": 1.0,
    "exploring_starts": 0.6,
    "final_exploring_starts": 0.1,
    "margin_reward": 0.5,
    "snapshot_share": 0.5,
    "starts": "",
    "start_at": "deal",
    "train_phases": [],
    "critic_rate_factor": 1.0,
    "hidden_cards_weight": 0.5,
    "extra_loss": "",
    "inherit": False,
    "weight_decay": 0.0,
    "valued_deals": 0,
    "value_temperature": 0.04,
    "eval_against": ["random", "heuristic"],
}
"""What a policy's stored config means by a key that its release did not have yet."""


class TrainingProgress(NamedTuple):
    """Where a policy stands in its training run."""

    run: str
    deals: float
    iteration: float
    seconds: float


def run_folder(spec: BotSpec) -> Path | None:
    parsed = parse_spec(spec) if isinstance(spec, str | os.PathLike) else None
    return parsed.path if parsed and parsed.kind is Kind.FOLDER else None


def runs_of(group: BotSpec) -> list[BotSpec]:
    """The runs in a group's folder, or else the bot itself."""
    folder = run_folder(group)
    if folder is None or (folder / RUN_POLICY).is_file():
        return [group]
    # A seed that has saved nothing yet is listed too, so that it is refused instead of silently left out.
    runs = {file.parent for name in (RUN_POLICY, "checkpoint.pt") for file in folder.glob(f"*/{name}")}
    runs |= set(filter(Path.is_dir, folder.glob("seed-*")))
    if not runs:
        raise SkatError(f"{folder} holds no run; name the folder of `skat train --seeds`, a run or a bot")
    return [*sorted(runs, key=lambda run: (len(run.name), run.name))]


def kept_policies(run: Path) -> dict[int, Path]:
    """The files of a run's history, by iteration."""
    found = ((_CHECKPOINT.fullmatch(file.name), file) for file in (run / _POLICIES).glob("*.onnx"))
    return {int(match[1]): file for match, file in found if match}


def checkpoint_count(wanted: int | None, default: int, has_run: bool) -> int:
    if wanted is None:
        return default
    count = whole_number("checkpoints", wanted, 1, _MAX_CHECKPOINTS)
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


def check_seeds(runs: Sequence[Player]) -> None:
    """Refuse runs that differ in a setting or share a seed, since their spread would give no interval."""
    for one, other in itertools.combinations(runs, 2):
        if one.policy and other.policy and (reason := _why_not_seeds(one.policy, other.policy)):
            raise SkatError(
                printable(
                    f"{one.name} and {other.name} are not two seeds of one setting: {reason}; "
                    "move one out of the group's folder"
                )
            )


def _why_not_seeds(one: PolicyBot, other: PolicyBot) -> str | None:
    if one.content == other.content:
        return "their policies are copies of one file"
    first, second = (_table(policy.metadata, "training") for policy in (one, other))
    ours, theirs = _settings(first), _settings(second)
    if bool(ours) != bool(theirs):
        return "only one of them says how it was trained"
    for key in ours | theirs:
        if ours.get(key) != theirs.get(key):
            return f"{key} is {ours.get(key)!r} in one and {theirs.get(key)!r} in the other"
    if (seed := _seed(first)) is not None and seed == _seed(second):
        return f"both have the seed {seed!r}"
    ends = first.get("iteration"), second.get("iteration")
    if ends[0] != ends[1] and (_is_unfinished(first) or _is_unfinished(second)):
        return (
            f"they stand at the iterations {ends[0]} and {ends[1]}, as one is unfinished and can be resumed"
        )
    return None


def _settings(training: Mapping[str, Any]) -> dict[str, Any]:
    if not (config := _table(training, "config")):
        return {}
    settings = {key: value for key, value in (IMPLIED_SETTINGS | config).items() if key not in _NOT_LEARNING}
    settings["the use of an extra_loss"] = training.get("has_extra_loss", False)
    cloning = _table(training, "imitation")
    return settings | {f"the number of imitated {key}": cloning.get(key) for key in ("games", "epochs")}


def _seed(training: Mapping[str, Any]) -> Any:
    return _table(training, "config").get("seed", training.get("seed"))


def _is_unfinished(training: Mapping[str, Any]) -> bool:
    match training:
        case {
            "iteration": int(done),
            "seconds": int(seconds) | float(seconds),
            "config": {"iterations": int(planned), "max_minutes": int(minutes) | float(minutes)},
        }:
            return done < planned and not 0 < 60 * minutes <= seconds
    return False


def _table(notes: Mapping[str, Any], key: str) -> dict[str, Any]:
    """A file from another trainer may hold anything."""
    return table if isinstance(table := notes.get(key), dict) else {}
