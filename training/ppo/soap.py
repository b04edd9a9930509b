"""SOAP: Adam in the eigenbasis of each weight matrix's gradient covariance. torch has no such optimiser."""

from collections.abc import Iterable, Sequence

import torch
from torch import Tensor, nn

from skat_training.machine.distributed import Team

_MOMENTUM, _SQUARES_DECAY, _COVARIANCE_DECAY = 0.9, 0.98, 0.99
_WARMUP_STEPS = 16
_NARROWEST_MATRIX = 8  # Biases and output layers get plain Adam, and no weight decay.
_WIDEST_MATRIX = 4096  # Plain Adam also takes one whose covariances would outgrow the memory.
_FIXED_COST = 500_000  # Of stepping any parameter, in the multiplications of a rotation.


class Optimizer:
    """With `rotate=False` it is Adam throughout."""

    def __init__(self, parameters: Sequence[Tensor], rotate: bool = True, weight_decay: float = 0) -> None:
        self.parameters, self._weight_decay = parameters, weight_decay
        self.rate_factors: dict[Tensor, float] = {}
        """For parameters that learn at a multiple of the given rate."""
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
        """Each process steps its own share of the parameters, and keeps only their states up to date."""
        team, moved, is_own = team or Team(), [], []
        for parameter, state, owner in zip(self.parameters, self.states, self._owners(team), strict=True):
            if (gradient := parameter.grad) is None:
                continue
            steps = int(state["steps"].add_(1))
            if owner == team.rank:
                rate = learning_rate * self.rate_factors.get(parameter, 1) * min(1, steps / _WARMUP_STEPS)
                if self._weight_decay and _is_matrix(parameter):
                    parameter.mul_(1 - rate * self._weight_decay)
                parameter.sub_(_direction(state, gradient, steps), alpha=rate)
            moved.append(parameter)
            is_own.append(owner == team.rank)
        team.copy_from_owners(moved, is_own)

    def share_states(self, team: Team) -> None:
        """Bring all states up to date in every process, so that any can save them."""
        pairs = [
            (tensor, owner == team.rank)
            for state, owner in zip(self.states, self._owners(team), strict=True)
            for name, tensor in state.items()
            if name != "steps"
        ]
        team.copy_from_owners([tensor for tensor, _ in pairs], [is_own for _, is_own in pairs])

    def _owners(self, team: Team) -> list[int]:
        """The costliest parameter goes first, and each to the process with the least work so far."""
        costs = [
            _FIXED_COST + ("left_basis" in state) * parameter.numel() * sum(parameter.shape)
            for parameter, state in zip(self.parameters, self.states, strict=True)
        ]
        owners, loads = [0] * len(costs), [0] * team.size
        for index in sorted(range(len(costs)), key=costs.__getitem__, reverse=True):
            owners[index] = loads.index(min(loads))
            loads[owners[index]] += costs[index]
        return owners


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


def _is_matrix(parameter: Tensor) -> bool:
    return parameter.ndim == 2 and min(parameter.shape) >= _NARROWEST_MATRIX


def _fresh_state(parameter: Tensor, rotate: bool) -> dict[str, Tensor]:
    state = {name: torch.zeros_like(parameter) for name in ("momentum", "squares")}
    state["steps"] = torch.tensor(0)  # On the CPU, so that reading it never waits for a GPU.
    if rotate and _is_matrix(parameter) and max(parameter.shape) <= _WIDEST_MATRIX:
        for side, size in zip(("left", "right"), parameter.shape, strict=True):
            state[f"{side}_covariance"] = parameter.new_zeros(size, size)
            state[f"{side}_basis"] = torch.eye(size, device=parameter.device)
    return state


def _direction(state: dict[str, Tensor], gradient: Tensor, steps: int) -> Tensor:
    momentum = state["momentum"].lerp_(gradient, 1 - _MOMENTUM)
    if "left_basis" not in state:
        return _adam(momentum, gradient, state["squares"], steps)
    left, right = _updated_bases(state, gradient, steps)
    return (
        left @ _adam(left.T @ momentum @ right, left.T @ gradient @ right, state["squares"], steps) @ right.T
    )


def _adam(momentum: Tensor, gradient: Tensor, squares: Tensor, steps: int) -> Tensor:
    squares.lerp_(gradient.square(), 1 - _SQUARES_DECAY)
    scale = (squares / (1 - _SQUARES_DECAY**steps)).sqrt_().add_(1e-7).mul_(1 - _MOMENTUM**steps)
    # Just after a change of basis, the squares may be too small for the momentum.
    return (momentum / scale).clamp_(-1, 1)


def _updated_bases(state: dict[str, Tensor], gradient: Tensor, steps: int) -> tuple[Tensor, Tensor]:
    # Eigenvectors are slow to find, and settle as training goes on.
    is_due = steps < 4 or steps % (8 if steps < 64 else 32) == 0
    for side, rows in (("left", gradient), ("right", gradient.T)):
        covariance, basis = state[f"{side}_covariance"], state[f"{side}_basis"]
        covariance.addmm_(rows, rows.T, beta=_COVARIANCE_DECAY)
        if is_due:
            basis.copy_(_eigenvectors(covariance))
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
