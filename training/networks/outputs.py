"""What a network returns: one tensor, or a dict of named outputs."""

import difflib
from collections.abc import Mapping
from typing import Any, TypeAlias

import torch
from torch import Tensor

from skat_env.engine.cards import NUM_CARDS
from skat_env.engine.state import NUM_SEATS
from skat_env.errors import SkatError
from skat_env.game.rulesets import Ruleset

Outputs: TypeAlias = dict[str, Tensor]

NUM_PLACES = 3
OUTPUTS = {
    "logits": "a logit for each action",
    "values": "a value for each seat",
    "hidden_cards": "each card's logits for the next seat, the other seat and the skat",
}
"""Those that the trainer knows, in the order of a policy file."""
_NEAR_MISS = 0.9  # So alike are `value` and `values`, but not `q_values`.


def named_outputs(returned: Any, main: str) -> Outputs:
    """What a `forward` has returned, as a dict. Anything but a mapping stands for the output `main`."""
    return dict(returned) if isinstance(returned, Mapping) else {main: returned}


def known_outputs(outputs: Outputs) -> Outputs:
    return {name: outputs[name] for name in OUTPUTS if name in outputs}


def checked_outputs(returned: Any, who: str, main: str, rows: int, ruleset: Ruleset) -> Outputs:
    """The named outputs, which must include `main`. The known ones are checked, and become float32."""
    outputs = named_outputs(returned, main)
    for key in outputs.keys() - OUTPUTS.keys():
        absent = OUTPUTS.keys() - outputs.keys()
        if meant := difflib.get_close_matches(str(key).lower(), absent, n=1, cutoff=_NEAR_MISS):
            raise SkatError(f"{who} returns the key {key!r}; did you mean {meant[0]!r}?")
    if main not in outputs:
        raise SkatError(f"{who} returns a dict without {main!r}; its keys are {[*outputs]}")
    shapes = {"logits": [ruleset.num_actions], "values": [NUM_SEATS], "hidden_cards": [NUM_CARDS, NUM_PLACES]}
    for name, output in known_outputs(outputs).items():
        label = f" as {name}" if isinstance(returned, Mapping) else ""
        if not isinstance(output, Tensor) or not output.is_floating_point():
            found = output.dtype if isinstance(output, Tensor) else type(output).__name__
            hint = "; several outputs go in a dict" if isinstance(returned, tuple | list) else ""
            raise SkatError(f"{who} must return one tensor of floats{label}, not {found}{hint}")
        if [*output.shape] != (shape := [rows, *shapes[name]]):
            raise SkatError(f"{who} returns shape {[*output.shape]}{label}, not {shape}: {OUTPUTS[name]}")
        outputs[name] = output.to(torch.float32)
    return outputs


def graph_of(tensor: Tensor) -> set[Any]:
    """The nodes of autograd that a tensor's gradient would pass."""
    nodes, seen = [tensor.grad_fn], set()
    while nodes:
        if (node := nodes.pop()) is not None and node not in seen:
            seen.add(node)
            nodes += [earlier for earlier, _ in node.next_functions]
    return seen


def weights_behind(tensor: Tensor) -> list[torch.nn.Parameter]:
    """The parameters that a tensor's gradient would reach."""
    leaves = (getattr(node, "variable", None) for node in graph_of(tensor))
    return [leaf for leaf in leaves if isinstance(leaf, torch.nn.Parameter)]
