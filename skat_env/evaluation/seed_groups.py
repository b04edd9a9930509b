"""Whether some runs are seeds of one setting. Only then does their spread give an interval."""

import itertools
from collections.abc import Mapping, Sequence
from typing import Any

from skat_env.bots.policy import PolicyBot
from skat_env.errors import SkatError, printable
from skat_env.evaluation.players import Player

_NOT_LEARNING = {
    *("version", "seed", "checkpoint_every", "eval_every", "eval_deals", "final_eval_deals"),
    *("processes", "threads"),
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
}
"""What a policy's stored config means by a key that its release did not have yet."""


def check_seeds(runs: Sequence[Player]) -> None:
    """Refuse runs that differ in more than their seeds, or in less."""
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
