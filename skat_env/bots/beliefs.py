"""From a spec to a belief: a name, a network's file, a run, `module:factory` or a function."""

import functools
import hashlib
import inspect
import os
from collections.abc import Callable
from importlib import resources
from pathlib import Path
from typing import Any, TypeAlias

import numpy as np

from skat_env.bots.base import Bot
from skat_env.bots.network_file import NetworkFile
from skat_env.bots.policy import PolicyBot
from skat_env.bots.sources import FACTORY_SPEC, import_factory, policy_file, shipped_policy, users_code
from skat_env.engine.cards import NUM_CARDS
from skat_env.engine.types import Structs
from skat_env.errors import SkatError, error_context, suggestion
from skat_env.files import user_path
from skat_env.game.rulesets import RULESETS, ruleset_of
from skat_env.game.view import SeatView
from skat_env.search.belief import Belief, exponentiate
from skat_env.search.dealing import NUM_PLACES, Floats

BeliefSpec: TypeAlias = str | os.PathLike[str] | Belief | Bot | Callable[[SeatView], Any]

OUTPUT = "hidden_cards"


class NetworkBelief(Belief):
    """The softmax of a file's output `hidden_cards`."""

    def __init__(self, network: NetworkFile) -> None:
        if OUTPUT not in network.output_names:
            raise SkatError(f"{network.path} is no usable belief: it has no output {OUTPUT}")
        self.network, self.name, self.rulesets = network, network.path.name, (network.ruleset.name,)

    @property
    def identity(self) -> str:
        return hashlib.sha256(self.network.content).hexdigest()

    def _estimates(self, views: Structs) -> Floats:
        estimates = self.network.outputs(views, [OUTPUT])[OUTPUT].astype(np.float64)
        if not exponentiate(estimates):
            raise SkatError(f"the belief {self.name} gives {OUTPUT} logits that are NaN or infinite")
        return estimates


class DefaultBelief(Belief):
    """The learned belief that comes with the package for each ruleset."""

    name = "default"

    @property
    def identity(self) -> str:
        return " ".join(_shipped_belief(ruleset.name).identity for ruleset in RULESETS)

    def _estimates(self, views: Structs) -> Floats:
        return _shipped_belief(ruleset_of(views).name)._estimates(views)


@functools.cache
def _shipped_belief(ruleset: str) -> NetworkBelief:
    path = resources.files("skat_checkpoints") / "beliefs" / f"{ruleset}.onnx"
    return NetworkBelief(NetworkFile(Path(str(path)), "belief"))


class FunctionBelief(Belief):
    """A user's function from a view to a weight for each card and place."""

    def __init__(self, function: Callable[[SeatView], Any], spec: str | None = None) -> None:
        self.function, self._spec = function, spec
        self.name = spec or getattr(function, "__qualname__", type(function).__qualname__)

    def _estimates(self, views: Structs) -> Floats:
        return np.array([self._estimate(SeatView(row.copy())) for row in views.reshape(-1, 1)], np.float64)

    def _estimate(self, view: SeatView) -> Any:
        with users_code(f"the belief {self.name} failed"):
            weights = np.asarray(answer := self.function(view))
        if weights.dtype.kind not in "fiub":
            fault = f"a {type(answer).__name__} that is no array of numbers"
        elif weights.shape != (NUM_CARDS, NUM_PLACES):
            fault = f"the shape {[*weights.shape]}, not {[NUM_CARDS, NUM_PLACES]}"
        elif not np.isfinite(weights).all():
            fault = "NaN or infinite values"
        elif (weights < 0).any():
            fault = "negative values; if they are logits, take their softmax"
        else:
            return weights / max(weights.max(), 1)  # Sums of huge weights would overflow.
        raise SkatError(f"the belief {self.name} returned {fault}")

    def __reduce__(self) -> tuple[Any, ...]:
        """Another process calls the factory again, since pickle may not know what it made."""
        return load_belief, (self._spec or self.function,)


_NAMED = {"default": DefaultBelief, "uniform": Belief}


def load_belief(spec: BeliefSpec = "default") -> Belief:
    """Load `default`, `uniform`, a file or a run with a `hidden_cards` output, or `module:factory`.

    A belief passes through as it is. A policy with that output, or a function of a view, is wrapped.
    """
    if not isinstance(spec, str | os.PathLike):
        return _as_belief(spec)
    if isinstance(spec, str) and (named := _NAMED.get(spec.strip().lower())):
        return named()
    text, path = os.fspath(spec), user_path(spec)
    if isinstance(spec, str):
        path = shipped_policy(spec) or path
    if text.strip() and os.path.exists(path):  # noqa: PTH110 - Path.exists raises for an overlong name.
        return NetworkBelief(NetworkFile(policy_file(path), "belief"))
    if isinstance(spec, str) and FACTORY_SPEC.fullmatch(spec.strip()):
        return _call_factory(spec.strip())
    if path.suffix or len(path.parts) > 1:
        raise SkatError(f"there is no belief file or run folder at {path}")
    raise SkatError(
        f"unknown belief {text!r}{suggestion(text, _NAMED)}; "
        f"use default, uniform, a file or a run folder with a {OUTPUT} output, or module:factory"
    )


def belief_of(policy: PolicyBot) -> Belief:
    """A policy's own, if it has one, and else the default."""
    return load_belief(policy if OUTPUT in policy.output_names else "default")


def _call_factory(spec: str) -> Belief:
    """What needs an argument is taken for the belief itself."""
    with users_code(complaint := f"cannot load the belief {spec!r}"):
        made = import_factory(spec)
        if callable(made) and not _needs_an_argument(made):
            made = made()
    with error_context(complaint):
        return _as_belief(made, spec)


def _needs_an_argument(function: Callable[..., Any]) -> bool:
    try:
        inspect.signature(function).bind()
    except TypeError:
        return True
    return False


def _as_belief(made: Any, spec: str | None = None) -> Belief:
    if isinstance(made, Belief):
        return made
    if isinstance(made, PolicyBot):
        return NetworkBelief(made.file)
    if isinstance(made, type) or not callable(made):
        raise SkatError(
            f"a belief is a function of a view or a policy with a {OUTPUT} output, not {type(made).__name__}"
        )
    return FunctionBelief(made, spec)
