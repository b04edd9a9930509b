"""The trainer's built-in networks on a CPU, for playouts and rollouts, which need no gradient.

Most of their features and activations are zero. Skipping those is quicker than a matrix product, and gives
the same result but for rounding.
"""

from collections.abc import Mapping
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from skat_env.encoding.canonical import ONE
from skat_env.engine.bits import lowest, without_lowest
from skat_env.engine.jit import kernel
from skat_env.engine.many import Ints
from skat_env.engine.state import NUM_SEATS
from skat_env.engine.vectors import LANES, add_scaled, load, positives, store

SCORE_LIMIT = 30.0  # Keeps exp(score) well inside float32.
_CACHE_LINE = 64
_READ_BYTES = ("frame_encoder.0", "scorer.0", "encoder.0")

Matrix: TypeAlias = NDArray[np.float32]
Arrays: TypeAlias = Mapping[str, NDArray[Any]]


class _Layer:
    """A linear layer behind a ReLU. It reads and writes rows that are padded to whole vectors."""

    def __init__(self, state: Arrays, name: str, more_bias: Any = 0) -> None:
        scale = ONE if name in _READ_BYTES else 1
        self._weights = _padded(state[f"{name}.weight"].T / scale)
        self._bias = _padded((state[f"{name}.bias"] + more_bias)[None])

    def __call__(self, inputs: NDArray[Any]) -> Matrix:
        return self.added_to(self._bias, np.zeros(len(inputs), np.int64), inputs)

    def added_to(self, offsets: Matrix, rows: Ints, inputs: NDArray[Any]) -> Matrix:
        """`offsets[rows] + relu(inputs) @ weights`, without the bias."""
        if (inputs.shape[1], offsets.shape[1]) != self._weights.shape:  # The kernel would not notice.
            raise ValueError("the layers do not fit together")
        outputs = np.empty((len(inputs), self._weights.shape[1]), np.float32)
        _apply_layer(inputs, self._weights, offsets, rows, outputs)
        return outputs


class SparseActor:
    """Computes what `skat_training.networks.builtin.Actor` does, from the arrays of its `state_dict`."""

    def __init__(self, state: Arrays) -> None:
        scorer = [*_layer_names(state, "scorer"), "option_score"]
        contexts = [*_layer_names(state, "contexts"), "frame_score"]
        self._frame_encoder = [_Layer(state, name) for name in _layer_names(state, "frame_encoder")]
        # The sums of a scorer's layer begin with its context, which therefore takes on its bias.
        self._scorer = [
            (_Layer(state, name), _Layer(state, context, state[f"{name}.bias"]))
            for name, context in zip(scorer, contexts, strict=True)
        ]

    def odds(self, inputs: Arrays) -> NDArray[np.float64]:
        """[views, actions]: `exp(logit)`, which is 0 for an illegal action."""
        frames: NDArray[Any] = _features(inputs["frames"], inputs.get("frame_order"))
        hidden: NDArray[Any] = _features(inputs["options"], inputs.get("option_order"))
        for layer in self._frame_encoder:
            frames = layer(frames)
        for layer, context in self._scorer:
            hidden = layer.added_to(context(frames), inputs["option_frames"], hidden)
        weights, mask = np.exp(SCORE_LIMIT * np.tanh(hidden[:, 0] / SCORE_LIMIT)), inputs["action_mask"]
        odds: NDArray[Any] = np.bincount(inputs["option_actions"], weights, mask.size)
        return odds.reshape(mask.shape)


class SparseCritic:
    """Likewise for its `Critic`."""

    def __init__(self, state: Arrays) -> None:
        self._layers = [_Layer(state, name) for name in (*_layer_names(state, "encoder"), "values")]

    def values(self, positions: NDArray[np.uint8]) -> Matrix:
        hidden: NDArray[Any] = _features(positions)
        for layer in self._layers:
            hidden = layer(hidden)
        return hidden[:, :NUM_SEATS].copy()


def _layer_names(state: Arrays, group: str) -> list[str]:
    return [f"{group}.{index}" for index in range(len(state)) if f"{group}.{index}.weight" in state]


def _features(*parts: NDArray[np.uint8] | None) -> NDArray[np.uint8]:
    given = [part for part in parts if part is not None]
    padding = np.zeros((len(given[0]), -sum(part.shape[1] for part in given) % LANES), np.uint8)
    return np.concatenate([*given, padding], axis=1)


def _padded(matrix: NDArray[Any]) -> Matrix:
    """The rows begin at cache lines: a vector that straddles them takes twice as long to load."""
    shape = [size + -size % LANES for size in matrix.shape]
    memory = np.zeros(4 * shape[0] * shape[1] + _CACHE_LINE, np.uint8)
    padded = np.ndarray(shape, np.float32, memory, -memory.ctypes.data % _CACHE_LINE)
    padded[: matrix.shape[0], : matrix.shape[1]] = matrix
    return padded


@kernel
def _apply_layer(inputs: NDArray[Any], weights: Matrix, offsets: Matrix, rows: Ints, outputs: Matrix) -> None:
    for column in range(0, weights.shape[1], LANES):
        for row in range(len(inputs)):
            sums = load(offsets, rows[row], column)
            for first in range(0, len(weights), LANES):
                active = positives(inputs, row, first)
                while active:
                    index, active = np.uint64(first + lowest(active)), without_lowest(active)
                    sums = add_scaled(sums, inputs[row, index], load(weights, index, column))
            store(outputs, row, column, sums)
