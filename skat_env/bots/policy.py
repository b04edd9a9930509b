"""`PolicyBot`: plays by the logits of a policy file."""

import math
import os
from typing import Any

import numpy as np
from numpy.typing import NDArray

from skat_env.bots.base import Bot, check_ruleset, check_views, struct_of
from skat_env.bots.network_file import Arrays, NetworkFile, Views
from skat_env.engine.many import Ints
from skat_env.engine.types import Structs
from skat_env.errors import SkatError, error_context
from skat_env.game.rulesets import ruleset_of
from skat_env.game.seeds import Seed, derive_seed
from skat_env.game.tables import Tables, action_masks
from skat_env.game.view import SeatView

_NOT_FINITE = "the policy's logits are not finite"


class PolicyBot(Bot):
    """Plays a policy's best action, or samples from it. It runs on one thread and needs no torch."""

    metadata: dict[str, Any]
    """The format version, the ruleset, the encodings' versions, and how the policy was trained."""
    content: bytes
    """The file as it was when it was loaded."""
    output_names: tuple[str, ...]
    """The file's outputs, such as `logits`, `values` and `hidden_cards`."""

    def __init__(self, path: str | os.PathLike[str], seed: Seed = None, *, sample: bool = False) -> None:
        self.seed(seed)
        self.file = file = NetworkFile(path)
        self.path, self.content, self.metadata = file.path, file.content, file.metadata
        self.output_names, self.rulesets, self.sample = file.output_names, (file.ruleset.name,), sample
        with error_context(f"{self.path} is no usable policy"):
            self._logits(Tables(3, seed=0, ruleset=file.ruleset).views())

    def seed(self, seed: Seed) -> None:
        self._generator = np.random.default_rng(derive_seed(seed, "policy bot"))

    def act_batch(self, views: Structs) -> Ints:
        views = check_views(views)
        if len(views) == 1 and not self.sample:
            return np.array([self._best_action(views)])
        masks = action_masks(views)
        actions: Ints = masks.argmax(axis=1)
        choices = np.flatnonzero(masks.sum(axis=1) > 1)
        if len(choices):
            logits = self._logits(views.take(choices))
            if self.sample:
                logits = logits + self._generator.gumbel(size=logits.shape)
            actions[choices] = logits.argmax(axis=1)
        return actions

    def probabilities(self, view: SeatView) -> NDArray[np.float32]:
        return np.asarray(self.probabilities_batch(struct_of(view))[0])

    def probabilities_batch(self, views: Structs) -> NDArray[np.float32]:
        """[views, actions]"""
        logits = self._logits(check_views(views))
        weights = np.exp(logits - logits.max(axis=1, keepdims=True))
        return np.asarray(weights / weights.sum(axis=1, keepdims=True), np.float32)

    def inputs(self, views: Views) -> Arrays:
        """The arrays that the file, and the `forward` that it was made from, take for these views."""
        return self.file.inputs(views)

    def outputs(self, views: Views) -> Arrays:
        """Each of the file's outputs, with a row for each view. The logits are not masked."""
        return self.file.outputs(views)

    def _best_action(self, view: Structs) -> int:
        """`act_batch` for one view, in lists: NumPy's calls would cost as much as the network."""
        legal: list[int] = action_masks(view)[0].nonzero()[0].tolist()
        if len(legal) == 1:
            return legal[0]
        (row,) = self._unmasked_logits(view).tolist()
        logits = [row[action] for action in legal]
        if math.isinf(best := max(logits)) or any(map(math.isnan, logits)):
            raise SkatError(_NOT_FINITE)
        return legal[logits.index(best)]

    def _logits(self, views: Structs) -> NDArray[np.floating[Any]]:
        """[views, actions], with minus infinity for illegal actions."""
        logits = np.where(action_masks(views), self._unmasked_logits(views), -np.inf)
        if not np.isfinite(logits.max(axis=1)).all():
            raise SkatError(_NOT_FINITE)
        return logits

    def _unmasked_logits(self, views: Structs) -> NDArray[Any]:
        check_ruleset(self, self.path.name, ruleset_of(views))
        (logits,) = self.file.outputs(views, [str(self.file.logits_name)]).values()
        return logits
