"""How the processes that torchrun has started find each other."""

import ipaddress
import json
import os
import socket
import time
import uuid
from datetime import timedelta
from itertools import count

from torch.distributed import PrefixStore, Store, rendezvous  # type: ignore[attr-defined]

from skat_training.errors import TrainingError
from skat_training.machine.watchdog import (
    ARRIVAL_SECONDS,
    NOTICE_SECONDS,
    Peer,
    Watchdog,
    name_ranks,
    store_of,
)

_POLLS_PER_SECOND = 20


def meet(watchdog: Watchdog) -> tuple[Store, str]:
    """Return a store that holds nothing of an earlier attempt, and this rank's address for the others."""
    rank, host = watchdog.rank, os.environ.get("MASTER_ADDR", "")
    first_machine = f"the first machine at {host}"
    # torchrun's store is there before any rank starts. Under another launcher, rank 0 has yet to open it.
    is_open = os.environ.get("TORCHELASTIC_USE_AGENT_STORE") == "True"
    with watchdog.awaiting(
        first_machine if rank or is_open else "the others", None if is_open else ARRIVAL_SECONDS
    ):
        store, _, _ = next(rendezvous("env://", timeout=timedelta(seconds=2 * ARRIVAL_SECONDS)))

    address = _address_towards(host)
    attempt = Attempt(PrefixStore("skat", store), rank, watchdog.size, address)
    for polls in count(1):
        with watchdog.awaiting(first_machine):
            if not (absent := attempt.absent_ranks()):
                break
        # Rank 0 may take any time to prepare a run. The others only have to start.
        if rank == 0 and polls > ARRIVAL_SECONDS * _POLLS_PER_SECOND:
            raise TrainingError(f"{name_ranks(absent)} did not join within {ARRIVAL_SECONDS // 60} minutes")
        if polls % (NOTICE_SECONDS * _POLLS_PER_SECOND) == 0:
            watchdog.say(f"is waiting for {name_ranks(absent)} to start the run")
        time.sleep(1 / _POLLS_PER_SECOND)

    # On the first machine, its own name may lead to loopback. The way to another machine does not.
    if _is_loopback(address):
        address = next(
            (_address_towards(each) for each in attempt.addresses if not _is_loopback(each)), address
        )
    keys = [f"peer/{each}" for each in range(watchdog.size)]
    with watchdog.awaiting("the other ranks"):
        attempt.store.set(keys[rank], json.dumps(watchdog.start_answering(address)))
        peers = [Peer(*json.loads(each)) for each in attempt.store.multi_get(keys)]
    with watchdog.awaiting(f"rank 0 at {peers[0].address}"):
        watchdog.count_waits_in(store_of(peers[0]))  # Ctrl-Z stops torchrun's store, but not the ranks.
    # One rank of each other machine shows whether the link to it works.
    firsts = {peer.address: peer for peer in reversed(peers)}.values()
    watchdog.peers = [
        peer for peer in peers if peer.rank != rank and (peer.address == address or peer in firsts)
    ]
    return attempt.store, address


class Attempt:
    """One start of all ranks, with its own prefix for keys.

    torchrun keeps its store across restarts, and each machine counts those by itself. So rank 0 names the
    attempt, and a rank believes only a roster that lists its own new token.
    """

    def __init__(self, store: Store, rank: int, size: int, address: str) -> None:
        self._shared, self._rank, self._size, self._address = store, rank, size, address
        self._token = uuid.uuid4().hex
        self.addresses: list[str] = []
        """Those of all ranks, once none is absent."""

    def absent_ranks(self) -> list[int]:
        """Sign in to the newest attempt. Return whom this rank still waits for."""
        if self._rank == 0:
            self._shared.set("attempt", self._token)
        elif not self._shared.check(["attempt"]):
            return [0]
        self.store = store = PrefixStore(self._shared.get("attempt").decode(), self._shared)
        store.set(f"rank/{self._rank}", json.dumps({self._token: self._address}))
        if self._rank == 0:
            keys = [f"rank/{rank}" for rank in range(self._size)]
            if absent := [rank for rank, key in enumerate(keys) if not store.check([key])]:
                return absent
            entries = (json.loads(entry).popitem() for entry in store.multi_get(keys))
            store.set("roster", json.dumps(dict(entries)))
        roster = json.loads(store.get("roster")) if store.check(["roster"]) else {}
        self.addresses = [*roster.values()]
        return [] if self._token in roster else [0]


def _address_towards(host: str) -> str:
    """This machine's end of its route to the host. Connecting a datagram socket sends nothing."""
    failure = None
    for family, kind, _, _, target in socket.getaddrinfo(host.strip("[]"), 1, type=socket.SOCK_DGRAM):
        try:
            with socket.socket(family, kind) as probe:
                probe.connect(target)
                return str(probe.getsockname()[0])
        except OSError as error:  # A name may have an IPv6 address, and the machine no route for it.
            failure = error
    raise TrainingError(f"there is no route to {host} ({failure})")


def _is_loopback(address: str) -> bool:
    return ipaddress.ip_address(address).is_loopback
