"""SOAP: Adam in the eigenbasis of each weight matrix's gradient covariance. torch has no such optimiser."""

from collections.abc import Iterable, Sequence

import torch
from torch import Tensor, nn

from skat_training.machine.distributed import Team

_MOMENTUM, _SQUARES_DECAY, _COVARIANCE_DECAY = 0.9, 0.98, 0.99
_WARMUP_STEPS = 16
_NARROWEST_MATRIX = 8  # Biases and output layers get plain Adam.
_WIDEST_MATRIX = 4096  # So does one whose covariances would outgrow the memory.


class Optimizer:
    """With `rotate=False` it is Adam throughout."""

    def __init__(self, parameters: Sequence[Tensor], rotate: bool = True) -> None:
        self.parameters = parameters
        self.states = [_fresh_state(parameter, rotate) for parameter in parameters]

    def load_states(self, states: Sequence[dict[str, Tensor]]) -> None:
        for own, stored in zip(self.states, states, strict=True):
            for name, tensor in own.items():
                tensor.copy_(stored[name])

    def zero_grad(self) -> None:
        for parameter in self.parameters:
            parameter.grad = None

    @torch.no_grad()
    def step(self, learning_rate: float, team: Team | None = None) -> None:
        for parameter, state in zip(self.parameters, self.states, strict=True):
            if (gradient := parameter.grad) is None:
                continue
            steps = int(state["steps"].add_(1))
            momentum = state["momentum"].lerp_(gradient, 1 - _MOMENTUM)
            if "left_basis" in state:
                left, right = _updated_bases(state, gradient, steps, team or Team())
                direction = _adam(
                    left.T @ momentum @ right, left.T @ gradient @ right, state["squares"], steps
                )
                direction = left @ direction @ right.T
            else:
                direction = _adam(momentum, gradient, state["squares"], steps)
            parameter.sub_(direction, alpha=learning_rate * min(1, steps / _WARMUP_STEPS))


def descend(
    loss: Tensor,
    networks: Iterable[nn.Module],
    optimizer: Optimizer,
    learning_rate: float,
    max_grad_norm: float,
    team: Team,
) -> None:
    """One step of the whole team, with each network's gradient clipped on its own."""
    optimizer.zero_grad()
    if loss.requires_grad:  # A frozen critic has nothing to warm up.
        loss.backward()  # type: ignore[no-untyped-call]
    for parameter in optimizer.parameters:
        if parameter.grad is not None and parameter.grad.is_sparse:
            parameter.grad = parameter.grad.to_dense()
    team.average_gradients(optimizer.parameters)
    for network in networks:
        nn.utils.clip_grad_norm_([*network.parameters()], max_grad_norm, foreach=True)
    optimizer.step(learning_rate, team)


def _fresh_state(parameter: Tensor, rotate: bool) -> dict[str, Tensor]:
    state = {name: torch.zeros_like(parameter) for name in ("momentum", "squares")}
    state["steps"] = torch.tensor(0)  # On the CPU, so that reading it never waits for a GPU.
    if (
        rotate
        and parameter.ndim == 2
        and _NARROWEST_MATRIX <= min(parameter.shape) <= max(parameter.shape) <= _WIDEST_MATRIX
    ):
        for side, size in zip(("left", "right"), parameter.shape, strict=True):
            state[f"{side}_covariance"] = parameter.new_zeros(size, size)
            state[f"{side}_basis"] = torch.eye(size, device=parameter.device)
    return state


def _adam(momentum: Tensor, gradient: Tensor, squares: Tensor, steps: int) -> Tensor:
    squares.lerp_(gradient.square(), 1 - _SQUARES_DECAY)
    scale = (squares / (1 - _SQUARES_DECAY**steps)).sqrt_().add_(1e-7).mul_(1 - _MOMENTUM**steps)
    # Just after a change of basis, the squares may be too small for the momentum.
    return (momentum / scale).clamp_(-1, 1)


def _updated_bases(
    state: dict[str, Tensor], gradient: Tensor, steps: int, team: Team
) -> tuple[Tensor, Tensor]:
    # Eigenvectors are slow to find, and settle as training goes on.
    is_due = steps < 4 or steps % (8 if steps < 64 else 32) == 0
    for side, rows in (("left", gradient), ("right", gradient.T)):
        covariance, basis = state[f"{side}_covariance"], state[f"{side}_basis"]
        covariance.addmm_(rows, rows.T, beta=_COVARIANCE_DECAY)
        if is_due:
            basis.copy_(_eigenvectors(covariance))
            team.copy_from_leader(basis)  # Unlike processors may pick unlike vectors for equal eigenvalues.
    return state["left_basis"], state["right_basis"]


def _eigenvectors(covariance: Tensor) -> Tensor:
    # The ridge lets the routine converge when many units are idle. A NaN is reported by the trainer.
    scaled = (covariance / covariance.trace()).nan_to_num_(0, 0, 0)
    scaled.diagonal().add_(1e-8)
    try:
        vectors: Tensor = torch.linalg.eigh(scaled).eigenvectors
    except torch.linalg.LinAlgError:  # type: ignore[attr-defined]
        vectors = torch.linalg.eigh(scaled.double()).eigenvectors
    return vectors
