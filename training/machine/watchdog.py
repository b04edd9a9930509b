"""Telling a busy rank from a lost one.

A collective's timeout cannot, and under NCCL it aborts the process without a word. So that timeout is long,
and a thread asks the other ranks whether they are there. Each answers from a `TCPStore` of its own. Torch
serves that from a native thread, so the answer comes even while compiled code holds the interpreter's lock.
"""

import os
import socket
import sys
import threading
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from datetime import timedelta
from functools import cache
from typing import NamedTuple, NoReturn

from torch.distributed import Store, TCPStore, Work  # type: ignore[attr-defined]

from skat_env.errors import printable

NOTICE_SECONDS = 15
SILENCE_SECONDS = 45
ARRIVAL_SECONDS = 600
_FAILED = 2  # As for any other error of the command.
_HAS_LIBUV = sys.platform != "win32"


class Peer(NamedTuple):
    """Where a rank answers."""

    rank: int
    address: str
    port: int


class Watchdog:
    """Says whom this rank waits for, and ends the process if one of its peers is lost.

    Processes of our own making have no peers, so a user's script or notebook is never ended. Over loopback,
    gloo itself notices a lost one.

    It counts seconds by its own naps, so a pause of the whole job loses nobody.
    """

    def __init__(self, rank: int, size: int, is_quiet: bool = False) -> None:
        self.rank, self.size, self._is_quiet = rank, size, is_quiet
        self._what_is_kept: Callable[[], str] = str
        self.collective: Work | None = None
        """The last one that this rank has begun."""
        self.peers: Sequence[Peer] = ()
        self._responder: TCPStore | None = None

    def start_answering(self, address: str) -> Peer:
        family = socket.AF_INET6 if ":" in address else socket.AF_INET
        listener = socket.create_server((address, 0), family=family)
        port = listener.getsockname()[1]
        self._responder = TCPStore(
            address,
            port,
            is_master=True,
            wait_for_workers=False,
            master_listen_fd=listener.detach(),
            use_libuv=_HAS_LIBUV,
        )
        return Peer(self.rank, address, port)

    def stop_answering(self) -> None:
        self._responder = None

    def count_waits_in(self, store: Store) -> None:
        """Each rank counts there the seconds that it has waited for a collective."""
        self._store = store
        store.add(f"waits/{self.rank}", 0)

    @contextmanager
    def watching(self, what_is_kept: Callable[[], str] = str) -> Iterator[None]:
        """If it ends the process, its message ends with `what_is_kept()`."""
        has_left, self._what_is_kept = threading.Event(), what_is_kept
        watch = self._watch_peers if self.peers else self._watch_waits
        thread = threading.Thread(target=watch, args=(has_left,), daemon=True)
        thread.start()
        try:
            yield
        finally:
            has_left.set()
            thread.join(NOTICE_SECONDS)
            self.collective, self._what_is_kept = None, str  # They hold the run's sockets and memory.

    @contextmanager
    def awaiting(
        self, whom: str, seconds: int | None = None, is_moot: Callable[[], bool] = bool
    ) -> Iterator[None]:
        """End the process if the block takes too long and still matters. Over a dead link, torch hangs."""
        has_left, limit = threading.Event(), seconds or SILENCE_SECONDS

        def count() -> None:
            for waited in range(1, limit + 1):
                if has_left.wait(1) or is_moot():
                    return
                if waited == NOTICE_SECONDS:
                    self.say(f"is waiting for an answer from {whom}")
            self._give_up(f"has had no answer from {whom} for {limit} s")

        threading.Thread(target=count, daemon=True).start()
        try:
            yield
        finally:
            has_left.set()

    def say(self, words: str) -> None:
        if not self._is_quiet:
            _write(f"Rank {self.rank} {words}.")

    def _watch_waits(self, has_left: threading.Event) -> None:
        with suppress(RuntimeError):  # The run can do without the store's file, which a cleaner may remove.
            for _ in self._waits():
                if has_left.wait(1):
                    return

    def _watch_peers(self, has_left: threading.Event) -> None:
        waits = self._waits()
        while not has_left.wait(1):
            try:
                for peer in self.peers:
                    with self.awaiting(
                        whom := f"rank {peer.rank} at {peer.address}", is_moot=has_left.is_set
                    ):
                        store_of(peer).check(["anything"])
                with self.awaiting(whom := "rank 0", is_moot=has_left.is_set):
                    next(waits)
            except RuntimeError:
                # Its process has ended. Gloo raises in the next collective, but NCCL may only hang.
                if not has_left.is_set():
                    self.say(f"has lost {whom}")
                if not has_left.wait(SILENCE_SECONDS):
                    self._give_up(f"has lost {whom}")

    def _waits(self) -> Iterator[None]:
        """One step a second. The ranks that hold up a collective are those whose counts stand still."""
        keys = [f"waits/{rank}" for rank in range(self.size)]
        while True:
            collective, waited, stuck = self.collective, 0, 0
            counts: list[bytes] = []
            yield
            while collective and collective is self.collective and not collective.is_completed():
                self._store.add(keys[self.rank], 1)
                if waited % NOTICE_SECONDS == 0:
                    before, counts = counts, self._store.multi_get(keys)
                    busy = [rank for rank, count in enumerate(before) if count == counts[rank]]
                    stuck = stuck + NOTICE_SECONDS if before and not busy else 0
                    if stuck >= SILENCE_SECONDS and self.peers:  # The data may have a network of its own.
                        self._give_up(f"and all others have waited {stuck} s for each other's data")
                    if busy and (waited // NOTICE_SECONDS).bit_count() == 1:  # Ever more rarely.
                        self.say(f"has been waiting for {name_ranks(busy)} for {waited} s")
                waited += 1
                yield

    def _give_up(self, words: str) -> NoReturn:
        """The main thread is out of reach. Files are replaced atomically, so it may end at any point."""
        _write(f"error: training stopped: rank {self.rank} {words}. {self._what_is_kept()}".strip())
        os._exit(_FAILED)


def name_ranks(ranks: Sequence[int]) -> str:
    return f"rank{'s' * (len(ranks) > 1)} {', '.join(map(str, ranks))}"


@cache
def store_of(peer: Peer) -> TCPStore:
    return TCPStore(peer.address, peer.port, timeout=timedelta(seconds=ARRIVAL_SECONDS), use_libuv=_HAS_LIBUV)


def _write(line: str) -> None:
    with suppress(OSError, ValueError):  # The terminal may be gone.
        print(printable(line) + "\n", end="", file=sys.stderr, flush=True)  # Ranks share it: one write.
