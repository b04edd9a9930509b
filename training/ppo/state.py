"""`TrainerState`: all that an exact resume needs.

An iteration draws its deals and random numbers from the seed, its own number and the rank, and plays whole
episodes. So no generator and no table needs saving, and any number of processes can go on from it.
"""

from dataclasses import dataclass, field
from typing import TypeAlias

from torch import Tensor

from skat_training.config import Config

Weights: TypeAlias = dict[str, Tensor]


@dataclass
class TrainerState:
    """Before the first iteration, the weights are empty unless the run starts from another's."""

    config: Config
    iteration: int = 0
    deals: int = 0
    seconds: float = 0.0
    cpu_seconds: float = 0.0
    actor: Weights = field(default_factory=dict)
    critic: Weights = field(default_factory=dict)
    optimizer: list[Weights] = field(default_factory=list)
    snapshots: list[Weights] = field(default_factory=list)
    has_extra_loss: bool = False
    """Whether a script has added a term to the loss. A resume needs it too."""
