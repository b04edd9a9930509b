"""Meeting and watching, with all ranks in this process."""

import queue
import threading
import weakref
from types import SimpleNamespace

import pytest
import torch
from torch.distributed import HashStore

from skat_training.errors import TrainingError
from skat_training.machine import distributed, rendezvous, watchdog
from skat_training.machine.rendezvous import Attempt
from skat_training.machine.watchdog import Peer, Watchdog

UNFINISHED = SimpleNamespace(is_completed=lambda: False)


@pytest.fixture
def exits(monkeypatch):
    """Where the watchdog's exit statuses go. Its limits are short."""
    statuses = queue.Queue()
    monkeypatch.setattr(watchdog, "NOTICE_SECONDS", 1)
    monkeypatch.setattr(watchdog, "SILENCE_SECONDS", 1)
    monkeypatch.setattr(watchdog, "os", SimpleNamespace(_exit=statuses.put))
    return statuses


@pytest.fixture
def torchruns_store(monkeypatch):
    host = Watchdog(0, 1)
    place = {"MASTER_ADDR": "127.0.0.1", "MASTER_PORT": host.start_answering("127.0.0.1").port}
    for name, value in (place | {"RANK": 0, "WORLD_SIZE": 1, "TORCHELASTIC_USE_AGENT_STORE": True}).items():
        monkeypatch.setenv(name, str(value))
    yield host
    host.stop_answering()


def test_a_restarted_rank_believes_nothing_of_the_attempt_before():
    store = HashStore()
    for addresses in (["a", "b"], ["c", "d"]):
        leader, follower = (Attempt(store, rank, 2, address) for rank, address in enumerate(addresses))
        assert follower.absent_ranks() == [0]
        assert leader.absent_ranks() == [1]
        assert follower.absent_ranks() == [0]
        assert leader.absent_ranks() == follower.absent_ranks() == []
        assert follower.addresses == addresses
        assert not follower.store.check(["port"])
        leader.store.set("port", "1234")
        assert follower.store.get("port") == b"1234"


def test_the_leader_says_who_has_not_come(torchruns_store, monkeypatch, capsys):
    monkeypatch.setattr(rendezvous, "time", SimpleNamespace(sleep=lambda _: None))
    monkeypatch.setattr(rendezvous, "ARRIVAL_SECONDS", 60)
    with pytest.raises(TrainingError, match="ranks 1, 2 did not join"):
        rendezvous.meet(Watchdog(0, 3))
    assert "Rank 0 is waiting for ranks 1, 2 to start the run." in capsys.readouterr().err


def test_the_users_interface_wins(torchruns_store, monkeypatch):
    monkeypatch.setenv("GLOO_SOCKET_IFNAME", "no_such0")
    with pytest.raises(TrainingError, match=r"could not connect.*no_such0"):
        distributed._connect(Watchdog(0, 1), torch.device("cpu"), None)


def test_after_a_failed_connection_the_next_uses_the_keys_of_a_new_process(
    torchruns_store, monkeypatch, tmp_path
):
    monkeypatch.setenv("GLOO_SOCKET_IFNAME", "no_such0")
    with pytest.raises(TrainingError):
        distributed._connect(Watchdog(0, 1), torch.device("cpu"), None)
    distributed._connect(Watchdog(0, 1), torch.device("cpu"), str(tmp_path / "store"))
    name = torch.distributed.group.WORLD.group_name
    torch.distributed.destroy_process_group()
    assert name == "0"


def test_ranks_on_different_kinds_of_device_are_refused():
    store = HashStore()
    store.set("device/0", "cuda")
    with pytest.raises(TrainingError, match="rank 0 trains on cuda and rank 1 on cpu"):
        distributed._check_devices(store, 1, 2, torch.device("cpu"))


@pytest.mark.parametrize("is_launched", [True, False])
def test_only_a_launched_rank_gives_up_when_all_wait_for_data_that_never_comes(exits, capsys, is_launched):
    store, ranks = HashStore(), [Watchdog(rank, 2) for rank in range(2)]
    ranks[0].peers = [Peer(1, "127.0.0.1", 0)] * is_launched
    for each in ranks:
        each.count_waits_in(store)
    first, second = (each._waits() for each in ranks)
    ranks[0].collective = UNFINISHED
    for _ in range(10):
        next(first), next(second)
    assert "Rank 0 has been waiting for rank 1 for 8 s." in capsys.readouterr().err
    assert exits.empty()

    ranks[1].collective = UNFINISHED
    for _ in range(3):
        next(first), next(second)
    assert set(exits.queue) == ({2} if is_launched else set())
    assert ("rank 0 and all others have waited" in capsys.readouterr().err) == is_launched


def test_a_rank_gives_up_on_one_that_has_ended_though_no_collective_raises(exits, capsys, monkeypatch):
    monkeypatch.setattr(watchdog, "SILENCE_SECONDS", 4)  # On a busy machine, the question takes its time.
    first, second = Watchdog(0, 2), Watchdog(1, 2)
    first.peers = [second.start_answering("127.0.0.1")]
    watchdog.store_of(first.peers[0])
    second.stop_answering()
    with first.watching(lambda: "All is saved."):
        assert exits.get(timeout=60) == 2
    assert "training stopped: rank 0 has lost rank 1 at 127.0.0.1. All is saved." in capsys.readouterr().err


def test_a_local_run_outlives_its_stores_file(exits):
    def add(*_):
        raise RuntimeError("No such file or directory")

    local = Watchdog(0, 2)
    local._store, local.collective = SimpleNamespace(add=add), UNFINISHED
    with local.watching(), pytest.raises(queue.Empty):
        exits.get(timeout=4)


def test_the_ranks_outlive_torchruns_store(torchruns_store):
    rendezvous.meet(rank := Watchdog(0, 1))
    torchruns_store.stop_answering()
    assert rank._store.add("waits/0", 1) == 1


def test_a_question_that_is_open_when_the_run_ends_ends_nothing(exits):
    with Watchdog(0, 2).awaiting("rank 1", is_moot=lambda: True), pytest.raises(queue.Empty):
        exits.get(timeout=2)


def test_nothing_of_a_run_is_held_after_it():
    local, collective = Watchdog(0, 2), threading.Event()
    with local.watching(collective.is_set):
        local.collective, collective = collective, weakref.ref(collective)
    assert collective() is None


def test_a_large_message_goes_in_pieces(monkeypatch):
    sizes, content = [], bytes(range(10))
    monkeypatch.setattr(distributed, "_PIECE_BYTES", 4)
    monkeypatch.setattr(distributed.Team, "_exchange", lambda team, _, tensor: sizes.append(len(tensor)))
    assert distributed.Team(0, 2).bytes_of(0, content) == content
    assert sizes == [1, 4, 4, 2]
