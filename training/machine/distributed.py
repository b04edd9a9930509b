"""Data-parallel training: each process plays its own deals, and all take the same averaged steps."""

import atexit
import os
import signal
import socket
import subprocess
import sys
import tempfile
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from datetime import timedelta
from pathlib import Path

import torch
import torch.distributed as dist
from torch import Tensor

from skat_env.processes import signal_at_parents_end
from skat_training.errors import TrainingError
from skat_training.machine.signals import exiting_on_signals

_PATIENCE = timedelta(minutes=10)
_STORE_VARIABLE = "SKAT_TEAM_STORE"
_CPU = torch.device("cpu")


@dataclass(frozen=True)
class Team:
    """The processes of a run. Rank 0 leads: only it reads and writes the run's files."""

    rank: int = 0
    size: int = 1
    device: torch.device = _CPU

    def share_of(self, count: int) -> int:
        return count // self.size + (self.rank < count % self.size)

    def average_gradients(self, parameters: Sequence[Tensor]) -> None:
        """One message for all gradients: at this size, the cost is in the round trips."""
        if self.size == 1:
            return
        # A parameter may have no gradient here and yet have one in another process, so each has a flag.
        learned = [parameter for parameter in parameters if parameter.requires_grad]
        gradients = [torch.zeros_like(each) if each.grad is None else each.grad for each in learned]
        flags = torch.tensor([float(each.grad is not None) for each in learned]).to(
            self.device, non_blocking=True
        )
        flat = torch.cat([*(gradient.flatten() for gradient in gradients), flags]).div_(self.size)
        with _losing_a_process():
            dist.all_reduce(flat)
        *parts, flags = torch.split(flat, [*(each.numel() for each in learned), len(learned)])
        for parameter, gradient, part, flag in zip(learned, gradients, parts, flags, strict=True):
            if parameter.grad is not None or flag:
                parameter.grad = gradient.copy_(part.view_as(gradient))

    def copy_from_owners(self, tensors: Sequence[Tensor], is_own: Sequence[bool]) -> None:
        """Each tensor has one owner, whose content all processes get, in one message."""
        if self.size == 1 or not tensors:
            return
        pairs = zip(tensors, is_own, strict=True)
        flat = torch.cat([each.flatten() if own else each.new_zeros(each.numel()) for each, own in pairs])
        with _losing_a_process():
            dist.all_reduce(flat)
        parts = torch.split(flat, [each.numel() for each in tensors])
        for tensor, part, own in zip(tensors, parts, is_own, strict=True):
            if not own:
                tensor.copy_(part.view_as(tensor))

    def total(self, numbers: Mapping[str, float]) -> dict[str, float]:
        """Each number's sum over all processes."""
        if self.size == 1:
            return dict(numbers)
        values = torch.tensor(list(numbers.values()), dtype=torch.float64, device=self.device)
        with _losing_a_process():
            dist.all_reduce(values)
        return dict(zip(numbers, values.tolist(), strict=True))

    def copy_from_leader(self, tensor: Tensor) -> None:
        if self.size > 1:
            with _losing_a_process():
                dist.broadcast(tensor, src=0)

    @torch.no_grad()
    def copy_all_from_leader(self, tensors: Iterable[Tensor]) -> None:
        """They may have any type and layout."""
        for tensor in tensors if self.size > 1 else ():
            content = tensor.flatten().clone()
            self.copy_from_leader(content.view(torch.uint8))
            if not torch.equal(tensor.flatten(), content):  # An expanded constant cannot be written to.
                tensor.copy_(content.view_as(tensor))

    def leaders_bytes(self, content: bytes = b"") -> bytes:
        """Return to each process what rank 0 passes, so that machines need no shared disk."""
        if self.size == 1:
            return content
        size = int(self.total({"size": len(content) if self.rank == 0 else 0})["size"])
        buffer = torch.frombuffer(bytearray(content or size), dtype=torch.uint8).to(self.device)
        self.copy_from_leader(buffer)
        return buffer.cpu().numpy().tobytes()


def launched_size() -> int | None:
    """How many processes torchrun has started, if it has started this one."""
    return int(os.environ["WORLD_SIZE"]) if {"RANK", "WORLD_SIZE"} <= os.environ.keys() else None


def launched_rank(variable: str = "RANK") -> int:
    return int(os.environ.get(variable, 0)) if launched_size() else 0


@contextmanager
def join_team(device: torch.device, processes: int = 1) -> Iterator[Team]:
    """Join the team that this process was started into. If there is none, start `processes - 1` followers."""
    rank, size = launched_rank(), launched_size() or processes
    if size == 1:
        yield Team()
        return
    with ExitStack() as stack:
        if launched_size() is None:
            _connect(rank, size, device, stack.enter_context(_local_followers(size, device)))
            stack.callback(dist.destroy_process_group)
        elif not dist.is_initialized():  # A launched team meets once, and may then train several runs.
            if dist.is_torchelastic_launched():
                signal_at_parents_end(signal.SIGTERM)
            _connect(rank, size, device, os.environ.get(_STORE_VARIABLE))
            atexit.register(lambda: dist.is_initialized() and dist.destroy_process_group())
        yield Team(rank, size, device)


def _connect(rank: int, size: int, device: torch.device, store: str | None) -> None:
    if device.type == "cuda":
        torch.cuda.set_device(device)
    with _losing_a_process(), exiting_on_signals():
        dist.init_process_group(
            "nccl" if device.type == "cuda" else "gloo",
            store=dist.FileStore(store, size) if store else None,  # type: ignore[attr-defined]
            rank=rank,
            world_size=size,
            timeout=_PATIENCE,
        )


@contextmanager
def _local_followers(size: int, device: torch.device) -> Iterator[str]:
    """Start ranks 1 and up. They meet through a file and talk over loopback, so no outside port opens."""
    loopback = next((name for _, name in socket.if_nameindex() if name.startswith("lo")), None)
    if loopback:
        os.environ.setdefault("GLOO_SOCKET_IFNAME", loopback)
        os.environ.setdefault("NCCL_SOCKET_IFNAME", loopback)
    with tempfile.TemporaryDirectory(prefix="skat-team-") as folder, ExitStack() as stack:
        store = str(Path(folder, "store"))
        followers = []
        for rank in range(1, size):
            place = {
                "RANK": str(rank),
                "LOCAL_RANK": str(rank),
                "WORLD_SIZE": str(size),
                _STORE_VARIABLE: store,
            }
            # A follower ends when its input closes. In a group of its own, Ctrl-C reaches the leader alone.
            follower = subprocess.Popen(
                [sys.executable, "-P", "-m", "skat_training.run.follower", str(device)],
                env=os.environ | place | {"PYTHONPATH": _import_path()},
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                process_group=0 if os.name == "posix" else None,
            )
            followers.append(stack.enter_context(follower))
            stack.callback(follower.kill)  # It has nothing to save, and its bot may hang.
        if not all(follower.stdout and follower.stdout.readline() for follower in followers):
            raise TrainingError("a training process failed to start; try --set processes=1")
        yield store


def _import_path() -> str:
    """This process's, but for the working folder. Importing a factory adds that last, to hide nothing."""
    return os.pathsep.join(entry for entry in map(str, sys.path) if Path(entry).resolve() != Path.cwd())


@contextmanager
def _losing_a_process() -> Iterator[None]:
    try:
        yield
    except RuntimeError as error:
        cause = str(error).splitlines()[0].rpartition("] ")[2].partition(". ")[0]
        raise TrainingError(f"contact with another training process was lost ({cause})") from error
