"""Playing one episode at each table, and keeping what learning needs."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, NamedTuple

import numpy as np
import torch
from numpy.typing import NDArray
from torch import nn

from skat_env.bots import choose_actions
from skat_env.bots.factories import users_code
from skat_env.encoding.critic_features import LEARNER, first_seats
from skat_env.engine.many import Ints
from skat_env.engine.scoring import RewardWeights
from skat_env.engine.state import NUM_SEATS
from skat_env.engine.types import Structs
from skat_env.game.tables import Tables, action_masks
from skat_training.errors import DivergedError
from skat_training.machine.device import Device
from skat_training.networks import actor_logits
from skat_training.ppo.curriculum import Curriculum
from skat_training.ppo.league import League

if TYPE_CHECKING:
    from skat_env.envs.batch import BatchEnv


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


def play_tables(
    tables: Tables,
    weights: RewardWeights,
    actor: nn.Module,
    league: League,
    device: Device,
    generator: np.random.Generator,
    curriculum: Curriculum | None = None,
) -> Rollout:
    """Play each table from where it stands to the end of its episode."""
    players, opponent = league.draw_lineup(first_seats(tables.structs), generator)
    is_choice, rewards, decisions, rounds = [], [], [], []

    while len(live := np.flatnonzero(~tables.is_over)):
        views = tables.views(live)
        masks = action_masks(views)
        actions = masks.argmax(axis=1)  # A forced move needs no player.
        must_choose, is_learner = masks.sum(axis=1) > 1, players[live, views["seat"]] == LEARNER
        if opponent and len(rows := live[theirs := must_choose & ~is_learner]):
            with users_code("the league's opponent failed"):
                actions[theirs] = tables.checked_actions(choose_actions(opponent, tables, rows), rows)
        if len(rows := live[own := must_choose & is_learner]):
            actions[own], log_probs = _sample(actor, device, views.compress(own), generator)
            decisions.append((tables.structs.take(rows), players[rows], actions[own], log_probs))

        is_choice.append(np.zeros(len(tables), np.bool_))
        is_choice[-1][rows] = True
        rewards.append(np.zeros((len(tables), NUM_SEATS), np.float32))
        rewards[-1][live] = tables.apply(actions, live, weights)
        if len(ended := live[tables.round_ended[live]]):
            rounds.append(tables.last_rounds.take(ended))
            if curriculum:
                rewards[-1][ended] += curriculum.after_deals(ended)

    seen, seated, taken, log_probs = (_join(column) for column in zip(*decisions, strict=True))
    return Rollout(np.stack(is_choice), np.stack(rewards), seen, seated, taken, log_probs, _join(rounds))


def play_episodes(
    env: "BatchEnv", actor: nn.Module, league: League, device: Device, generator: np.random.Generator
) -> Rollout:
    """`play_tables` on new deals at an environment's tables, with its rewards."""
    env.reset(int(generator.integers(2**63)))
    rollout = play_tables(env.tables, RewardWeights(*env._weights), actor, league, device, generator)
    env.reset()
    return rollout


@torch.no_grad()
def _sample(
    actor: nn.Module, device: Device, views: Structs, generator: np.random.Generator
) -> tuple[Ints, NDArray[np.float32]]:
    probabilities = actor_logits(actor, views, device).softmax(dim=1).cpu().numpy()
    totals = probabilities.cumsum(axis=1, dtype=np.float64)
    if not np.isfinite(totals[:, -1]).all():
        raise DivergedError("the policy's output")
    actions = (totals > generator.random((len(views), 1)) * totals[:, -1:]).argmax(axis=1)
    return actions, np.log(probabilities[np.arange(len(views)), actions])


def _join(parts: Sequence[Structs]) -> Structs:
    # As plain bytes, because NumPy would copy structs field by field.
    dtype = parts[0].dtype
    return np.concatenate([part.view(np.uint8) for part in parts]).view(dtype)
