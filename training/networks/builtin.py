"""The built-in networks: an actor that sees one seat's view, and a critic that sees all cards."""

from collections.abc import Mapping, Sequence
from itertools import pairwise

import torch
from torch import Tensor, nn

from skat_env.bots.sparse import SCORE_LIMIT
from skat_env.encoding.canonical import ONE
from skat_env.encoding.critic import POSITION
from skat_env.encoding.encodings import encodings_of
from skat_env.encoding.options import FRAME, OPTION
from skat_env.encoding.order import FRAME_ORDER, OPTION_ORDER
from skat_env.engine.state import NUM_SEATS
from skat_env.game import Ruleset
from skat_training.networks.inputs import ILLEGAL_LOGIT

_FEWEST_ROWS = 64
_MATCH_FEATURES = slice(FRAME.fields["in_match"][1], FRAME.itemsize)  # type: ignore[index]


class Actor(nn.Module):
    """One policy for all seats and phases.

    A small scorer is shared by all options and reads each in the light of its frame. So what is learned about
    one suit or contract holds for the others, and no contract dies out for want of examples.
    """

    masks_its_logits = True

    def __init__(
        self,
        frame_layers: Sequence[int],
        option_layers: Sequence[int],
        frame_size: int = FRAME.itemsize,
        option_size: int = OPTION.itemsize,
    ) -> None:
        super().__init__()
        self.frame_encoder = _hidden_layers([frame_size, *frame_layers])
        self.contexts = nn.ModuleList(_linear(frame_layers[-1], width, gain=0.7) for width in option_layers)
        self.scorer = nn.ModuleList(
            _linear(*widths, gain=1) for widths in pairwise([option_size, *option_layers])
        )
        self.frame_score = _linear(frame_layers[-1], 1, gain=0.01)
        self.option_score = _linear(option_layers[-1], 1, gain=0.01)

    def forward(
        self,
        frames: Tensor,
        options: Tensor,
        option_frames: Tensor,
        option_actions: Tensor,
        action_mask: Tensor,
    ) -> Tensor:
        """Logits [N, actions] for the fields of `Options`."""
        frame, owners = _encode(self.frame_encoder, frames), _padded(option_frames)
        hidden, scale = _to_float(options), 1 / ONE
        for layer, context in zip(self.scorer, self.contexts, strict=True):
            # Options are many, so their rows are written once, and then changed in place.
            offsets = context(frame).add_(layer.bias).index_select(0, owners)
            hidden, scale = offsets.addmm_(hidden, layer.weight.T.to(hidden.dtype), alpha=scale).relu_(), 1
        scores = _precise(self.option_score, hidden) + _precise(self.frame_score, frame).index_select(
            0, owners
        )
        scores = _unpadded(scores, options)
        weights = torch.exp(SCORE_LIMIT * torch.tanh(scores.squeeze(1) / SCORE_LIMIT))

        # A discard is one option for each contract, and gets the sum of their weights.
        illegal = action_mask.float() == 0  # Older onnxruntime cannot compare int8.
        sums = illegal.float().flatten().scatter_add(0, option_actions, weights)
        return sums.log().view(-1, action_mask.shape[1]).masked_fill(illegal, ILLEGAL_LOGIT)

    @torch.no_grad()
    def ignore_the_match(self) -> None:
        """Single rounds never train the weights of the scores, so in a match those would only add noise."""
        self.get_parameter("frame_encoder.0.weight")[:, _MATCH_FEATURES] = 0


class OrderActor(Actor):
    """An `Actor` whose frames and options go on with the order encoding."""

    masks_its_logits = True

    def forward(  # type: ignore[override]
        self,
        frames: Tensor,
        options: Tensor,
        option_frames: Tensor,
        option_actions: Tensor,
        action_mask: Tensor,
        frame_order: Tensor,
        option_order: Tensor,
    ) -> Tensor:
        frames, options = torch.cat([frames, frame_order], dim=1), torch.cat([options, option_order], dim=1)
        return super().forward(frames, options, option_frames, option_actions, action_mask)


class Critic(nn.Module):
    """Values a position for each seat, counted from the declarer: in a match, the defenders are rivals."""

    def __init__(self, layers: Sequence[int], position_size: int = POSITION.itemsize) -> None:
        super().__init__()
        self.encoder = _hidden_layers([position_size, *layers])
        self.values = _linear(layers[-1], NUM_SEATS, gain=0.1)

    def forward(self, positions: Tensor) -> Tensor:
        return _unpadded(_precise(self.values, _encode(self.encoder, positions)), positions)


def options_actor(
    frame_layers: Sequence[int], option_layers: Sequence[int], ruleset: Ruleset, order_features: bool = False
) -> Actor:
    encodings = encodings_of(ruleset)
    frame_size, option_size = encodings.frame.itemsize, encodings.option.itemsize
    if not order_features:
        return Actor(frame_layers, option_layers, frame_size, option_size)
    return OrderActor(
        frame_layers, option_layers, frame_size + FRAME_ORDER.itemsize, option_size + OPTION_ORDER.itemsize
    )


def position_critic(critic_layers: Sequence[int], ruleset: Ruleset) -> Critic:
    return Critic(critic_layers, encodings_of(ruleset).position.itemsize)


def widened(weights: Mapping[str, Tensor], network: nn.Module) -> dict[str, Tensor]:
    """Weights with which a network of wider layers computes what the narrow one does.

    New units keep the network's own random inputs, so that they can learn, but no old unit reads them yet.
    """
    fresh = network.state_dict()
    wide = {name: fresh[name].clone() for name in weights}
    for name, old in weights.items():
        wide[name][: len(old)] = 0
        wide[name][tuple(map(slice, old.shape))] = old
    return wide


def _precise(head: nn.Linear, hidden: Tensor) -> Tensor:
    """Output layers always run in float32, as bfloat16 would round close scores together."""
    if hidden.dtype == torch.float32:
        return head.forward(hidden)
    with torch.autocast(hidden.device.type, enabled=False):
        return head.forward(hidden.float())


def _encode(layers: nn.Sequential, features: Tensor) -> Tensor:
    """Scaling the first weights is less work than scaling the features."""
    first, *others = layers
    assert isinstance(first, nn.Linear)
    hidden = nn.functional.linear(_to_float(features), first.weight / float(ONE), first.bias)
    for layer in others:
        hidden = layer(hidden)
    return hidden


def _to_float(features: Tensor) -> Tensor:
    """bfloat16 holds any byte exactly."""
    is_mixed = torch.is_autocast_enabled(features.device.type)
    return _padded(features).to(torch.bfloat16 if is_mixed else torch.float32)


def _padded(rows: Tensor) -> Tensor:
    """In bfloat16, a CPU compiles a matrix product for each new shape. So there must be few."""
    if not torch.is_autocast_enabled("cpu"):
        return rows
    step = max(_FEWEST_ROWS, 2 ** len(rows).bit_length() // 16)
    return torch.cat([rows, rows.new_zeros(-len(rows) % step, *rows.shape[1:])])


def _unpadded(outputs: Tensor, inputs: Tensor) -> Tensor:
    return outputs[: len(inputs)] if torch.is_autocast_enabled("cpu") else outputs


def _linear(inputs: int, outputs: int, gain: float) -> nn.Linear:
    layer = nn.Linear(inputs, outputs)
    nn.init.orthogonal_(layer.weight, gain)
    nn.init.zeros_(layer.bias)
    return layer


def _hidden_layers(widths: Sequence[int]) -> nn.Sequential:
    layers = [(_linear(*pair, gain=2**0.5), nn.ReLU(inplace=True)) for pair in pairwise(widths)]
    return nn.Sequential(*(module for layer in layers for module in layer))
