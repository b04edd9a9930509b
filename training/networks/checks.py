"""Trying the networks before a run, so that a fault shows at once and not hours later."""

from collections.abc import Iterator
from contextlib import contextmanager

import torch
from torch import Tensor, nn

from skat_env.bots.sources import users_code
from skat_env.engine.state import NUM_PLAYS
from skat_env.engine.types import Structs
from skat_env.envs.resources import memory_limit
from skat_env.errors import SkatError
from skat_training.config import Config
from skat_training.machine.device import CPU
from skat_training.machine.launch import launched_size
from skat_training.networks.factories import new_actor
from skat_training.networks.outputs import Outputs, weights_behind
from skat_training.networks.samples import perturbed, sample_outputs, sample_tables

HIDDEN_STATE = (
    "its output depends on something outside its state_dict, which no checkpoint or policy file would hold; "
    "keep whatever changes, or is drawn without torch's generator, in a parameter or with register_buffer"
)
_FEWEST_DECISIONS = NUM_PLAYS // 2  # Of a round, on average: some cards are forced.
_COPIES_OF_A_WEIGHT = 4  # Itself, its gradient, and the optimiser's two moments.


def check_network(network: nn.Module, kind: str, config: Config, target: torch.device) -> None:
    """Refuse an actor or a critic that cannot be trained. The network is spent afterwards."""
    tables = sample_tables(config)
    with CPU.own_randomness(config.seed):
        playing = _checked_playing(network, kind, tables)
        with _counting_activations(network) as activations:
            outputs = sample_outputs(network.train(), kind, tables)
    if outputs.keys() != playing.keys():
        raise SkatError(
            f"the {kind} returns {', '.join(outputs)} in training mode, but {', '.join(playing)} in eval mode"
        )
    _check_learning(network, kind, outputs)
    if kind == "actor":
        _check_settings(outputs, config)
        _check_state(network, tables, config)
    weights = sum(parameter.nbytes for parameter in network.parameters())
    if target.type == "cpu":
        _check_memory(kind, weights, sum(activations.values()) / len(tables), config)


@torch.no_grad()
def _checked_playing(network: nn.Module, kind: str, tables: Structs) -> Outputs:
    outputs = sample_outputs(network, kind, tables)
    for name, output in outputs.items():
        if not output.isfinite().all():
            raise SkatError(f"the {kind}'s {name} are non-finite (NaN or infinity) before any training")
    if not _are_close(outputs, sample_outputs(network, kind, tables)):
        raise SkatError(
            f"the {kind}'s output changes from call to call in eval mode; "
            "make its dropout, noise and running statistics depend on self.training"
        )
    for rows in (slice(0, 1), slice(len(tables) // 2, None)):
        part = {name: output[rows] for name, output in outputs.items()}
        if not _are_close(part, sample_outputs(network, kind, tables[rows])):
            raise SkatError(
                f"the {kind}'s output for one position depends on the rest of the batch; "
                "does an attention layer lack batch_first=True?"
            )
    return outputs


def _check_learning(network: nn.Module, kind: str, outputs: Outputs) -> None:
    """Every weight that gets a gradient must be one that the optimiser steps, and the gradient finite."""
    own = set(map(id, network.parameters()))
    for name, output in outputs.items():
        if kind == "actor" and not output.requires_grad:
            raise SkatError(
                f"the actor cannot learn: its {name} depend on no parameter that requires a gradient"
            )
        if not own >= set(map(id, weights_behind(output))):
            raise SkatError(
                f"the {kind}'s forward uses a layer outside its parameters, which would never learn; "
                "keep each layer in an attribute or an nn.ModuleList, and call it through self"
            )
    loss = torch.stack([each.log_softmax(dim=-1).amax(dim=-1).sum() for each in outputs.values()]).sum()
    if loss.requires_grad:
        with users_code(f"the {kind} has no gradient"):
            loss.backward()  # type: ignore[no-untyped-call]
    gradients = [each.grad.to_dense() for each in network.parameters() if each.grad is not None]
    if not all(tensor.isfinite().all() for tensor in (*outputs.values(), *gradients)):
        raise SkatError(
            f"in training mode, the {kind}'s output or its gradient is non-finite (NaN or infinity)"
        )


def _check_settings(outputs: Outputs, config: Config) -> None:
    """Those that need an output of the actor."""
    if "hidden_cards" not in outputs and config.hidden_cards_weight not in (0, Config().hidden_cards_weight):
        raise SkatError("hidden_cards_weight would have no effect: the actor returns no hidden_cards")
    if not config.shares_trunk:
        return
    if "values" not in outputs:
        raise SkatError(
            'critic = "actor" needs an actor whose forward returns a dict with logits and values, '
            f"and this one returns only {' and '.join(outputs)}"
        )
    for_values, for_logits = (set(map(id, weights_behind(outputs[name]))) for name in ("values", "logits"))
    if config.critic_warmup and for_values <= for_logits:
        raise SkatError(
            "critic_warmup would have no effect: each weight of the actor's values also changes its logits; "
            "give the values a layer of their own, or set critic_warmup to 0"
        )


@torch.no_grad()
def _check_state(actor: nn.Module, tables: Structs, config: Config) -> None:
    """After a call in training mode, the `state_dict` must still be all that the actor is."""
    restored = new_actor(config, perturbed(actor.eval()).state_dict())
    if not _are_close(*(sample_outputs(each, "actor", tables) for each in (actor, restored))):
        raise SkatError(f"the actor cannot be saved: {HIDDEN_STATE}")


def _are_close(first: Outputs, second: Outputs) -> bool:
    return first.keys() == second.keys() and all(
        torch.allclose(first[name], second[name], rtol=1e-3, atol=1e-3) for name in first
    )


@contextmanager
def _counting_activations(network: nn.Module) -> Iterator[dict[int, int]]:
    """The sizes of what autograd keeps for the backward pass, weights aside, by address."""
    sizes: dict[int, int] = {}

    def count(tensor: Tensor) -> Tensor:
        sizes[tensor.untyped_storage().data_ptr()] = tensor.untyped_storage().nbytes()
        return tensor.detach()

    with torch.autograd.graph.saved_tensors_hooks(count, lambda tensor: tensor):
        yield sizes
    for weight in (*network.parameters(), *network.buffers()):
        sizes.pop(weight.untyped_storage().data_ptr(), None)


def _check_memory(kind: str, weights: int, bytes_per_decision: float, config: Config) -> None:
    """A low estimate. The system would grant the memory page by page, only to kill the process later."""
    decisions = config.tables * _FEWEST_DECISIONS * config.update_share / config.minibatches
    needed = _COPIES_OF_A_WEIGHT * weights + bytes_per_decision * decisions / (
        launched_size() or config.processes
    )
    if needed > memory_limit():
        raise SkatError(
            f"training this {kind} needs more than {needed / 1e9:,.1f} GB of memory, but there are only "
            f"{memory_limit() / 1e9:,.1f} GB; use fewer tables, more minibatches or a smaller network"
        )


def learns_differently(config: Config) -> bool:
    """Whether the actor computes something else in training mode, as with dropout or batch normalisation."""
    if config.is_built_in("actor"):
        return False
    actor, tables = new_actor(config), sample_tables(config)
    with CPU.own_randomness(config.seed), torch.no_grad():
        playing = sample_outputs(perturbed(actor), "actor", tables)
        return not _are_close(playing, sample_outputs(actor.train(), "actor", tables))
