"""Data-parallel training: each process plays its own deals, and all take the same averaged steps."""

import atexit
import os
import signal
import subprocess
import sys
import tempfile
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager, nullcontext
from dataclasses import dataclass
from datetime import timedelta
from functools import cache, partial
from pathlib import Path
from typing import Any

import torch
import torch.distributed as dist
from torch import Tensor
from torch.distributed import FileStore, Store  # type: ignore[attr-defined]

from skat_env.processes import signal_at_parents_end
from skat_training.errors import TrainingError
from skat_training.machine.launch import launched_rank, launched_size
from skat_training.machine.rendezvous import meet
from skat_training.machine.signals import exiting_on_signals
from skat_training.machine.watchdog import Watchdog

_PATIENCE = timedelta(days=1)  # For a rank that is busy. The watchdog finds a lost one.
_PIECE_BYTES = 2**22  # So that on a slow link, the watchdog sees a large message move.
_LOOPBACK = "127.0.0.1"
_BOUND_GLOO = "bound_gloo"
_STORE_VARIABLE = "SKAT_TEAM_STORE"
_CPU = torch.device("cpu")


@dataclass(frozen=True)
class Team:
    """The processes of a run. Rank 0 leads: only it reads and writes the run's files."""

    rank: int = 0
    size: int = 1
    device: torch.device = _CPU
    watchdog: Watchdog | None = None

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
        self._exchange(dist.all_reduce, flat)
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
        self._exchange(dist.all_reduce, flat)
        parts = torch.split(flat, [each.numel() for each in tensors])
        for tensor, part, own in zip(tensors, parts, is_own, strict=True):
            if not own:
                tensor.copy_(part.view_as(tensor))

    def total(self, numbers: Mapping[str, float]) -> dict[str, float]:
        """Each number's sum over all processes."""
        if self.size == 1:
            return dict(numbers)
        values = torch.tensor(list(numbers.values()), dtype=torch.float64, device=self.device)
        self._exchange(dist.all_reduce, values)
        return dict(zip(numbers, values.tolist(), strict=True))

    def copy_from_leader(self, tensor: Tensor) -> None:
        if self.size > 1:
            self._exchange(partial(dist.broadcast, src=0), tensor)

    @torch.no_grad()
    def copy_all_from_leader(self, tensors: Iterable[Tensor]) -> None:
        """They may have any type and layout."""
        for tensor in tensors if self.size > 1 else ():
            content = tensor.flatten().clone()
            self.copy_from_leader(content.view(torch.uint8))
            if not torch.equal(tensor.flatten(), content):  # An expanded constant cannot be written to.
                tensor.copy_(content.view_as(tensor))

    def bytes_of(self, rank: int, content: bytes = b"") -> bytes:
        """Return to each process what that rank passes, so that machines need no shared disk."""
        if self.size == 1:
            return content
        if not (size := int(self.total({"size": len(content) if self.rank == rank else 0})["size"])):
            return b""
        buffer = torch.frombuffer(bytearray(content if self.rank == rank else size), dtype=torch.uint8)
        buffer = buffer.to(self.device)
        for piece in torch.split(buffer, _PIECE_BYTES):
            self._exchange(partial(dist.broadcast, src=rank), piece)
        return buffer.cpu().numpy().tobytes()

    def _exchange(self, collective: Callable[..., dist.Work], tensor: Tensor) -> None:
        with _losing_a_process():
            work = collective(tensor, async_op=True)
            if self.watchdog:
                self.watchdog.collective = work
            work.wait()


@contextmanager
def join_team(
    device: torch.device, processes: int = 1, what_is_kept: Callable[[], str] = str
) -> Iterator[Team]:
    """Join the team that this process was started into. If there is none, start `processes - 1` followers.

    If a launcher's rank is lost, the process may end without an exception, and then says `what_is_kept()`.
    """
    rank, size = launched_rank(), launched_size() or processes
    if size == 1:
        yield Team()
        return
    watchdog: Watchdog | None
    with ExitStack() as stack:
        if launched_size() is None:
            watchdog = Watchdog(rank, size)
            _connect(watchdog, device, stack.enter_context(_local_followers(size, device)))
            stack.callback(dist.destroy_process_group)
        else:
            watchdog = _launched_team(device)
        if watchdog:
            stack.enter_context(watchdog.watching(what_is_kept))
        team = Team(rank, size, device, watchdog)
        yield team
        if watchdog and watchdog.peers:  # A rank that left before the leader has saved would look lost.
            team.total({"finished": 1})


@cache
def _launched_team(device: torch.device) -> Watchdog | None:
    """A launched team meets once, and may then train several runs. A script may have connected it itself."""
    if dist.is_initialized():
        return None
    if dist.is_torchelastic_launched():
        signal_at_parents_end(signal.SIGTERM)
    store_file = os.environ.get(_STORE_VARIABLE)
    watchdog = Watchdog(launched_rank(), launched_size() or 1, is_quiet=bool(store_file))
    _connect(watchdog, device, store_file)
    atexit.register(lambda: dist.is_initialized() and dist.destroy_process_group())
    atexit.register(watchdog.stop_answering)  # This runs first, since NCCL's end may wait for the others.
    return watchdog


def _connect(watchdog: Watchdog, device: torch.device, store_file: str | None) -> None:
    """Processes of our own making meet through a file and talk over loopback, so no outside port opens."""
    if device.type == "cuda":
        torch.cuda.set_device(device)
    with _losing_a_process("the training processes could not connect"), exiting_on_signals():
        store: Store
        if store_file:
            store, address = FileStore(store_file, watchdog.size), _LOOPBACK
            watchdog.count_waits_in(store)
        else:
            store, address = meet(watchdog)
        if device.type == "cuda":
            backend = "nccl"
        elif os.environ.get("GLOO_SOCKET_IFNAME") and not store_file:
            backend = "gloo"
        else:
            dist.Backend.register_backend(backend := _BOUND_GLOO, partial(_gloo_at, address), devices=["cpu"])
        with watchdog.awaiting("the other ranks") if watchdog.peers else nullcontext():
            _check_devices(store, watchdog.rank, watchdog.size, device)
            # This count names the group's keys. After a failed attempt it would differ from the other ranks'.
            dist.distributed_c10d._world.group_count = 0
            dist.init_process_group(
                backend, store=store, rank=watchdog.rank, world_size=watchdog.size, timeout=_PATIENCE
            )


def _check_devices(store: Store, rank: int, size: int, device: torch.device) -> None:
    """Gloo and NCCL would wait for each other."""
    store.set(f"device/{rank}", device.type)
    kinds = [store.get(f"device/{each}").decode() for each in range(size)]
    for other, kind in enumerate(kinds):
        if kind != kinds[0]:
            raise TrainingError(f"rank 0 trains on {kinds[0]} and rank {other} on {kind}; name one --device")


def _gloo_at(address: str, store: Store, rank: int, size: int, timeout: timedelta) -> object:
    """By itself, gloo takes the address of the host's name, or an interface, which each system names anew."""
    gloo: Any = dist.ProcessGroupGloo
    options = gloo._Options()
    options._devices, options._timeout = [gloo.create_device(hostname=address)], timeout
    return gloo(store, rank, size, options)


@contextmanager
def _local_followers(size: int, device: torch.device) -> Iterator[str]:
    """Start ranks 1 and up, and return the file through which they meet."""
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
def _losing_a_process(words: str = "contact with another training process was lost") -> Iterator[None]:
    try:
        yield
    except RuntimeError as error:
        cause = str(error).splitlines()[0].rpartition("] ")[2].partition(". This is typically")[0]
        raise TrainingError(f"{words} ({cause})") from error
