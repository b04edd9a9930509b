"""Making the networks that a config names."""

import copy
import inspect
import pkgutil
from collections.abc import Mapping, Sequence
from typing import Any

import torch
from torch import Tensor, nn

from skat_env.bots.sources import import_factory, users_code
from skat_env.encoding.encodings import observation_layout, state_layout
from skat_env.errors import SkatError
from skat_training.config import Config
from skat_training.machine.device import CPU
from skat_training.networks.samples import sample_outputs, sample_tables


def new_networks(config: Config) -> tuple[nn.Module, nn.Module]:
    """The untrained actor and critic for the config's seed. With a shared trunk, they are one module.

    The caller's random state stays as it was.
    """
    networks = _own_networks(config, ("actor",) if config.shares_trunk else ("actor", "critic"))
    return networks[0], networks[-1]


def new_actor(config: Config, weights: Mapping[str, Tensor] | None = None) -> nn.Module:
    """The actor alone, untrained or with these weights."""
    (actor,) = _own_networks(config, ("actor",))
    load_weights(actor, weights or {}, f"the actor {config.actor}")
    return actor


def load_weights(network: nn.Module, weights: Mapping[str, Tensor], name: str, strict: bool = True) -> None:
    """With no weights at all, the network stays as it is."""
    try:
        if weights:
            network.load_state_dict(weights, strict)
    except RuntimeError as error:
        first_misfit = " ".join(str(error).splitlines()[1:2]).strip()
        raise SkatError(f"the stored weights do not fit {name}: {first_misfit}") from None


def _own_networks(config: Config, kinds: Sequence[str]) -> list[nn.Module]:
    """New networks, which may share a trunk with each other, but share nothing with any made before."""

    def make() -> nn.ModuleList:
        with CPU.own_randomness(config.seed):
            return nn.ModuleList(_call_factory(config, kind) for kind in kinds)

    networks = make()
    if not all(map(config.is_built_in, kinds)):
        # If a factory returns the same layers each time, freezing a snapshot would freeze the learner.
        earlier, networks = networks, make()
        if _tensor_ids(earlier) & _tensor_ids(networks):
            with users_code("a layer that the factories reuse cannot be copied"):
                networks = copy.deepcopy(networks)
    networks.eval()  # A network is in eval mode, except while it learns.
    with CPU.own_randomness(config.seed):
        for kind, network in zip(kinds, networks, strict=True):
            if any(map(torch.nn.parameter.is_lazy, (*network.parameters(), *network.buffers()))):
                sample_outputs(network, kind, sample_tables(config))  # Lazy layers draw their weights now.
    return [*networks]


def _tensor_ids(network: nn.Module) -> set[int]:
    return set(map(id, (*network.parameters(), *network.buffers())))


def _call_factory(config: Config, kind: str) -> nn.Module:
    spec, arguments = getattr(config, kind), copy.deepcopy(getattr(config, f"{kind}_args"))
    with users_code(f"cannot make the {kind} {spec!r}"):
        factory = pkgutil.resolve_name(spec) if config.is_built_in(kind) else import_factory(spec)
        if isinstance(factory, nn.Module):
            raise TypeError("it is a network; name its class, or a function that returns a new one")
        parameters = inspect.signature(factory).parameters
        wanted = {name: value for name, value in _offered_keywords(config).items() if name in parameters}
        network = factory(**wanted | arguments)
    if not isinstance(network, nn.Module):
        raise SkatError(
            f"the {kind}'s factory {spec!r} returned {type(network).__name__}, not a torch.nn.Module"
        )
    vars(network)["is_built_in"] = config.is_built_in(kind)  # A user's factory may change a built-in one.
    return network


def _offered_keywords(config: Config) -> dict[str, Any]:
    return {
        "observation_size": observation_layout(config.rules).size,
        "state_size": state_layout(config.rules).size,
        "num_actions": config.rules.num_actions,
        "ruleset": config.rules,
        **config.model_dump(include={"frame_layers", "option_layers", "critic_layers", "order_features"}),
    }
