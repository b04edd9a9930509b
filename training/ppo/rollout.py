"""Collecting a rollout: one episode at each table. It all stays on the engine's device."""

from collections.abc import Callable, Mapping
from functools import partial
from typing import NamedTuple, TypeAlias

import numpy as np
import torch
from torch import Tensor, nn

from skat_env.bots import Bot, choose_actions
from skat_env.bots.sources import users_code
from skat_env.engine.state import NOBODY, NUM_SEATS, OUVERT, ROUND_OVER, TABLE
from skat_env.game import Ruleset, Tables, outcomes
from skat_env.tensors import as_structs, as_tensor, launch
from skat_env.tensors.encodings import mover_views
from skat_env.tensors.launch import field
from skat_training.errors import DivergedError
from skat_training.machine.device import Device
from skat_training.networks.inference import Policy, policy_of
from skat_training.ppo import episodes as kernels
from skat_training.ppo.episodes import (
    ACTIONS,
    DEALS,
    EPISODE,
    FROZEN_TURN,
    LEARNERS_TURN,
    NO_ACTION,
    OPPONENTS_TURN,
    OVER,
    Shaping,
)
from skat_training.ppo.league import ActorBot, Lineup

_STEPS_AHEAD = 8

Player: TypeAlias = Callable[[Tensor], Tensor]
"""From tables to the probabilities [tables, actions] of their movers. A row of zeros makes a table wait."""


class Choices(NamedTuple):
    """Positions with more than one legal action. Tables are kept, and not features, which are far larger."""

    rows: Tensor
    """The number of each one's episode."""
    tables: Tensor
    episodes: Tensor
    probabilities: Tensor
    actions: Tensor
    rewards: Tensor
    """[choices, 3]: all that was paid from this choice until the next."""

    def take(self, rows: Tensor) -> "Choices":
        return Choices(*(column.index_select(0, rows) for column in self))


class Rollout(NamedTuple):
    choices: Choices
    """Every player's, by episode and then in the order of play."""
    shaping: Shaping
    rounds: Tensor
    """Every finished round."""
    skipped_auction: Tensor


@torch.no_grad()
def collect_rollout(
    dealt: Tables,
    lineup: Lineup,
    actor: nn.Module,
    shaping: Shaping,
    device: Device,
    generator: np.random.Generator,
) -> Rollout:
    """Play copies of newly dealt tables to the ends of their episodes.

    A step serves only tables that wait for its player, so a short match leaves no gap in a batch.
    """
    collector = _Collector(dealt, lineup, shaping, device, generator)
    players: dict[int, Player] = {
        LEARNERS_TURN: partial(_any_action, policy_of(actor, dealt.ruleset, device))
    }
    steps = _STEPS_AHEAD if device.runs_ahead else 1
    for turn, bot in ((OPPONENTS_TURN, lineup.opponent), (FROZEN_TURN, lineup.frozen)):
        if isinstance(bot, ActorBot):
            players[turn] = partial(_best_action, policy_of(bot.actor, dealt.ruleset, device))
        elif bot:
            players[turn] = partial(_bots_action, bot, dealt.ruleset)
            steps = 1  # The host waits for each step anyway.

    while any(waiting := collector.count_waiting()):
        for _ in range(steps):
            for turn, player in players.items():
                if waiting[turn]:
                    collector.serve(turn, player, min(waiting[turn], device.rows_per_call))
    return collector.rollout()


class _Collector:
    """The tables in play. The last is a spare, which is never played, and fills a batch up to its size."""

    def __init__(
        self, dealt: Tables, lineup: Lineup, shaping: Shaping, device: Device, generator: np.random.Generator
    ) -> None:
        self._shaping, self._device, self._spare = shaping, device, len(dealt)
        episodes = np.zeros(len(dealt), EPISODE)
        episodes["streams"][:, DEALS], episodes["players"] = dealt.streams, lineup.players
        episodes["frozen_phases"] = lineup.frozen_phases
        episodes["streams"][:, ACTIONS] = generator.bit_generator.random_raw(len(dealt))
        self._tables, self._episodes = (
            torch.cat([rows, rows[:1]]).to(device.engine)
            for rows in map(as_tensor, (dealt.structs, episodes))
        )
        launch(kernels.begin, self._tables, self._episodes, shaping.plain)
        self._turns = field(self._episodes, EPISODE, "turn")
        self._turns[self._spare :].fill_(OVER)
        self._rounds = self._tables.new_zeros(len(self._tables) * dealt.length.most_rounds, TABLE.itemsize)
        self._skipped_auction = self._tables.new_zeros(len(self._rounds), dtype=torch.bool)
        self._steps: list[Choices] = []
        self._counted_steps = 0

    def count_waiting(self) -> list[int]:
        """For each kind of turn."""
        recent, self._counted_steps = self._steps[self._counted_steps :], len(self._steps)
        if recent and all((step.actions == NO_ACTION).all() for step in recent):
            raise DivergedError("the policy's output")  # It leaves no probability to any legal action.
        return torch.bincount(self._turns, minlength=OVER)[:OVER].tolist()

    def serve(self, turn: int, player: Player, count: int) -> None:
        rows = torch.nonzero_static(self._turns == turn, size=count, fill_value=self._spare).squeeze(1)
        if self._device.runs_ahead:  # Spare options count towards the first row.
            rows = nn.functional.pad(rows, (1, 0), value=self._spare)
        tables, episodes = self._tables.index_select(0, rows), self._episodes.index_select(0, rows)
        probabilities = player(tables).to(rows.device)
        actions, rewards = torch.empty_like(rows), probabilities.new_zeros(len(rows), NUM_SEATS)
        state, finished = (self._tables, self._episodes, rows), (self._rounds, self._skipped_auction)
        launch(kernels.choose, *state, probabilities, actions)
        launch(kernels.advance, *state, actions, self._shaping.plain, rewards, *finished)
        self._steps.append(Choices(rows, tables, episodes, probabilities, actions, rewards))

    def rollout(self) -> Rollout:
        steps = Choices(*map(torch.cat, zip(*self._steps, strict=True)))
        self._steps.clear()
        made = (steps.actions != NO_ACTION).nonzero().squeeze(1)
        choices = steps.take(made[steps.rows[made].argsort(stable=True)])
        if not choices.probabilities.sum().isfinite():
            raise DivergedError("the policy's output")
        is_played = field(self._rounds, TABLE, "public", "phase") == ROUND_OVER
        return Rollout(choices, self._shaping, self._rounds[is_played], self._skipped_auction[is_played])


def _any_action(policy: Policy, tables: Tensor) -> Tensor:
    return policy(mover_views(tables))


def _best_action(policy: Policy, tables: Tensor) -> Tensor:
    probabilities = policy(mover_views(tables))
    most, best = probabilities.max(dim=1, keepdim=True)
    return torch.zeros_like(probabilities).scatter_(1, best, most.ceil())


def _bots_action(bot: Bot, ruleset: Ruleset, tables: Tensor) -> Tensor:
    """A bot plays on the host."""
    seen = Tables.from_structs(as_structs(tables, TABLE))
    with users_code("the league's opponent failed"):
        actions = seen.checked_actions(choose_actions(bot, seen, seen.all_rows))
    return nn.functional.one_hot(torch.from_numpy(actions), ruleset.num_actions).float()


def game_counts(rollout: Rollout, ruleset: Ruleset) -> dict[str, float]:
    """Counts that the ranks can add up. Exploring starts are left out."""
    rounds = as_structs(rollout.rounds[~rollout.skipped_auction], TABLE)
    found = outcomes(rounds)
    games = found[found["declarer"] != NOBODY]
    kinds = {name: games["contract"] == index for index, name in enumerate(ruleset.contract_names)}
    kinds |= {"hand": games["is_hand"], "ouvert": games["announcement"] == OUVERT}
    counts = {"rounds": len(rounds), "games": len(games), "gains": found["gains"].mean(axis=1).sum()}
    counts |= {name: games[name].sum() for name in ("declarer_won", "declarer_points", "bid", "is_overbid")}
    for name, is_of_kind in kinds.items():
        counts |= {name: is_of_kind.sum(), f"{name} won": games["declarer_won"][is_of_kind].sum()}
    return {name: float(count) for name, count in counts.items()}


def game_metrics(totals: Mapping[str, float], ruleset: Ruleset) -> dict[str, float]:
    """TensorBoard's curves, from summed `game_counts`. A ratio with nothing to divide by is left out."""
    kinds = (*ruleset.contract_names, *(("hand", "ouvert") if ruleset.has_auction else ()))
    ratios = {
        "game/declarer_win_rate": (totals["declarer_won"], totals["games"]),
        "game/declarer_points": (totals["declarer_points"], totals["games"]),
        **{f"contract_share/{name}": (totals[name], totals["games"]) for name in kinds},
        **{f"win_rate/{name}": (totals[f"{name} won"], totals[name]) for name in kinds},
    }
    if ruleset.has_auction:
        ratios |= {
            "game/passed_share": (totals["rounds"] - totals["games"], totals["rounds"]),
            "game/mean_bid": (totals["bid"], totals["games"]),
            "game/overbid_share": (totals["is_overbid"], totals["games"]),
            "game/points_a_deal": (totals["gains"], totals["rounds"]),
        }
    return {name: part / whole for name, (part, whole) in ratios.items() if whole}
