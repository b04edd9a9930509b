"""Playing one episode at each table, and keeping what learning needs."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import torch
from numpy.typing import NDArray

from skat_env.bots import choose_actions
from skat_env.encoding.critic_features import LEARNER
from skat_env.encoding.options import encode_options
from skat_env.engine.many import Ints
from skat_env.engine.types import Structs
from skat_env.envs.batch import BatchEnv
from skat_training.errors import DivergedError
from skat_training.machine.device import Device
from skat_training.networks import Actor
from skat_training.ppo.league import League


class Rollout(NamedTuple):
    """Tables are kept in place of features: they are small, and encoding them again costs little."""

    is_choice: NDArray[np.bool_]
    """[steps, tables]: where the learner had more than one legal action. Only those steps are decisions."""
    rewards: NDArray[np.float32]
    """[steps, tables, 3], and zero once a table's episode is over."""
    tables: Structs
    """[decisions], in the order of `is_choice.nonzero()`, like the next three."""
    players: NDArray[np.int8]
    actions: Ints
    log_probs: NDArray[np.float32]
    rounds: Structs
    """Every finished round."""


def play_episodes(
    env: BatchEnv, actor: Actor, league: League, device: Device, generator: np.random.Generator
) -> Rollout:
    step = env.reset(int(generator.integers(2**63)))
    tables = env.tables
    players, opponent = league.draw_lineup(tables.declarer, generator)
    is_live = np.ones(env.num_envs, np.bool_)
    is_choice, rewards, decisions, rounds = [], [], [], []

    while is_live.any():
        # The first legal action serves for forced moves, and for tables that wait for longer matches to end.
        actions = step.action_mask.argmax(axis=1)
        must_choose = is_live & (step.action_mask.sum(axis=1) > 1)
        is_learner = players[tables.all_rows, step.seat] == LEARNER
        if opponent and len(rows := np.flatnonzero(must_choose & ~is_learner)):
            actions[rows] = choose_actions(opponent, tables, rows)
        if len(rows := np.flatnonzero(must_choose & is_learner)):
            actions[rows], log_probs = _sample(actor, device, tables.views(rows), generator)
            decisions.append((tables.structs.take(rows), players[rows], actions[rows], log_probs))

        step = env.step(actions)
        is_choice.append(must_choose & is_learner)
        rewards.append(step.rewards * is_live[:, None])
        rounds.append(tables.last_rounds.compress(tables.round_ended & is_live))
        is_live &= ~step.terminated

    seen, seated, taken, log_probs = (_join(column) for column in zip(*decisions, strict=True))
    return Rollout(np.stack(is_choice), np.stack(rewards), seen, seated, taken, log_probs, _join(rounds))


@torch.no_grad()
def _sample(
    actor: Actor, device: Device, views: Structs, generator: np.random.Generator
) -> tuple[Ints, NDArray[np.float32]]:
    probabilities = device.run(actor, *encode_options(views)).softmax(dim=1).cpu().numpy()
    totals = probabilities.cumsum(axis=1, dtype=np.float64)
    if not np.isfinite(totals[:, -1]).all():
        raise DivergedError("the policy's output")
    actions = (totals > generator.random((len(views), 1)) * totals[:, -1:]).argmax(axis=1)
    return actions, np.log(probabilities[np.arange(len(views)), actions])


def _join(parts: Sequence[Structs]) -> Structs:
    # As plain bytes, because NumPy would copy structs field by field.
    dtype = parts[0].dtype
    return np.concatenate([part.view(np.uint8) for part in parts]).view(dtype)
