"""The league: who sits at the tables besides the learner.

A policy that meets only itself can forget old tactics, and can agree on signals that no other partner reads.
"""

from typing import NamedTuple

import numpy as np
import torch
from numpy.typing import NDArray
from torch import nn

from skat_env.bots import Bot, load_bot
from skat_env.bots.loading import reseeded
from skat_env.bots.network_file import as_in_training
from skat_env.encoding.critic import BOT, LEARNER, SNAPSHOT
from skat_env.encoding.phase import PHASES
from skat_env.engine.many import Ints
from skat_env.engine.state import NUM_SEATS
from skat_env.engine.types import Structs
from skat_env.game.settings import MatchLength
from skat_training.config import Config
from skat_training.machine.device import Device
from skat_training.networks import actor_logits, new_actor
from skat_training.ppo.state import Weights

# For each role of the learner, the seats that the league opponent may take, counted from the first declarer
# or, where an auction has yet to find one, from forehand.
_OPPONENT_SEATS = {
    "declarer": [(False, True, True)],
    "defenders": [(True, False, False)],
    "partner": [(False, True, False), (False, False, True), (True, True, False), (True, False, True)],
}


class ActorBot(Bot):
    """An actor in torch as a player of its best action.

    Given the `length` of its training episodes, it is shown other episodes as its policy file would be.
    """

    def __init__(self, actor: nn.Module, device: Device, length: MatchLength | None = None) -> None:
        self.actor, self._device, self._length = actor, device, length

    @torch.no_grad()
    def act_batch(self, views: Structs) -> Ints:
        logits = actor_logits(self.actor, as_in_training(views, self._length), self._device)
        return logits.argmax(dim=1).cpu().numpy()


class Lineup(NamedTuple):
    """Who plays in one iteration. There is one league opponent at a time, so that its batches are large."""

    players: NDArray[np.int8]
    """[tables, 3]: `LEARNER`, `SNAPSHOT` or `BOT`."""
    opponent: Bot | None
    """The league opponent."""
    frozen: ActorBot | None = None
    """With `train_phases`, it moves for the learner and its snapshots in the `frozen_phases`."""
    frozen_phases: int = 0
    """A bit for each of `PHASES`."""


class League:
    def __init__(
        self, config: Config, device: Device, frozen: Weights, bots: list[Bot] | None = None
    ) -> None:
        """`bots` are the config's, where their files are on another machine."""
        self._config, self._device = config, device
        self._bots = bots or [load_bot(spec, seed=0) for spec in config.seated_bots]
        self.snapshots: list[nn.Module] = []
        self._frozen = self._copy_of(frozen) if config.train_phases else None

    def remember(self, actor: nn.Module) -> None:
        """Add a frozen copy of the actor, and drop the oldest beyond the limit."""
        if self._config.league_share and self._config.snapshots:
            snapshot = self._copy_of(actor.state_dict())
            self.snapshots = [*self.snapshots, snapshot][-self._config.snapshots :]

    def draw_lineup(self, declarers: NDArray[np.int8], generator: np.random.Generator) -> Lineup:
        players, opponent = self._draw_opponent(declarers, generator)
        if self._frozen is None:
            return Lineup(players, opponent)
        phases = sum(1 << bit for bit, name in enumerate(PHASES) if name not in self._config.train_phases)
        return Lineup(players, opponent, ActorBot(self._frozen, self._device), phases)

    def _copy_of(self, weights: Weights) -> nn.Module:
        return new_actor(self._config, weights).requires_grad_(False).to(self._device.target)

    def _draw_opponent(
        self, declarers: NDArray[np.int8], generator: np.random.Generator
    ) -> tuple[NDArray[np.int8], Bot | None]:
        players = np.full((len(declarers), NUM_SEATS), LEARNER, np.int8)
        league_tables = round(self._config.league_share * len(declarers))
        if league_tables == 0:
            return players, None

        seatings = [_OPPONENT_SEATS[role] for role in self._config.league_roles]
        chances = [1 / len(seatings) / len(seating) for seating in seatings for _ in seating]
        by_role = generator.choice(np.concatenate(seatings), league_tables, p=chances)
        roles = (np.arange(NUM_SEATS) - declarers[:league_tables, None]) % NUM_SEATS
        is_opponent = np.take_along_axis(by_role, roles, axis=1)

        if self._bots and (not self.snapshots or generator.random() < 1 - self._config.snapshot_share):
            index = generator.integers(len(self._bots))
            bot = reseeded(self._bots[index], self._config.league_bots[index], int(generator.integers(2**32)))
            players[:league_tables][is_opponent] = BOT
            return players, bot
        snapshot = self.snapshots[generator.integers(len(self.snapshots))]
        players[:league_tables][is_opponent] = SNAPSHOT
        return players, ActorBot(snapshot, self._device)
