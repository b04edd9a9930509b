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
    has_learned_belief: bool = False
    """Whether a loss has trained the actor's `hidden_cards`. Only then does the policy file keep them."""
    frozen: Weights = field(default_factory=dict)
    """With `train_phases`, the weights of the actor that plays the other phases."""
    frozen_lacks: list[str] = field(default_factory=list)
    """The outputs that the frozen actor has never learned."""
    starts: Tensor | None = None
    """The tables of `config.starts`. They go to the other ranks, but not into the run's checkpoints."""
    starts_digest: str = ""
    """By this, a resume knows that the file still holds the same deals."""

    @property
    def trained_outputs(self) -> set[str]:
        """Any other output of the actor is noise."""
        is_trained = {"logits": True, "values": self.iteration > 0, "hidden_cards": self.has_learned_belief}
        return {name for name, flag in is_trained.items() if flag and name not in self.frozen_lacks}

    @property
    def totals(self) -> str:
        return f"iteration {self.iteration}, after {self.deals:,} deals and {self.seconds:.0f} s of training"
