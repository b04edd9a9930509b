"""What the leader sends at the start, so that no other machine needs a file of the run."""

import socket
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from skat_env.bots import Bot, load_bot
from skat_env.bots.loading import Kind, parse_spec
from skat_env.bots.sources import RUN_POLICY, import_factory, users_code
from skat_env.errors import SkatError
from skat_training.config.trust import code_in
from skat_training.errors import TrainingError
from skat_training.machine.distributed import Team
from skat_training.run.checkpoint import Checkpoint


def send_start(team: Team, start: Checkpoint) -> None:
    """The whole state, then each league bot's policy file."""
    if team.size == 1:
        return
    team.bytes_of(0, start.to_bytes())
    for spec in start.config.seated_bots:
        policy, search = _policy_file(spec)
        team.bytes_of(0, policy)
        team.bytes_of(0, search.encode())
    _raise_first_complaint(team, "")


def receive_start(team: Team) -> tuple[Checkpoint, list[Bot]]:
    """The leader's state, and its league bots. If any rank lacks the code for them, all ranks raise."""
    start = Checkpoint.from_bytes(team.bytes_of(0), "the leader's state")
    config, bots, complaint = start.config, [], ""
    sent = [(spec, team.bytes_of(0), team.bytes_of(0).decode()) for spec in config.seated_bots]
    try:
        for factory in sorted(code_in(config).difference(config.bots)):
            with users_code(f"cannot import {factory}"):
                import_factory(factory)
        bots = [_load_bot(*each) for each in sent]
    except SkatError as error:
        complaint = f"{_name_rank(team)}: {error}. Every machine needs your modules and programs"
    _raise_first_complaint(team, complaint)
    return start, bots


@contextmanager
def naming_the_rank(team: Team) -> Iterator[None]:
    """For errors of this rank alone. A `TrainingError` is the whole team's."""
    try:
        yield
    except TrainingError:
        raise
    except SkatError as error:
        raise SkatError(f"{_name_rank(team)}: {error}") from error


def _name_rank(team: Team) -> str:
    return f"rank {team.rank} on {socket.gethostname()}"


def _policy_file(spec: str) -> tuple[bytes, str]:
    """The content of the user's file that the bot plays, if any, and what follows its name in the spec."""
    parsed = parse_spec(spec)
    if parsed.kind is Kind.SEARCH:
        return _policy_file(parsed.policy)[0], parsed.text.removeprefix(parsed.policy)
    if parsed.path is None or parsed.is_named:
        return b"", ""
    return (parsed.path / RUN_POLICY if parsed.kind is Kind.FOLDER else parsed.path).read_bytes(), ""


def _load_bot(spec: str, policy: bytes, search: str) -> Bot:
    if not policy:
        return load_bot(spec, seed=0)
    with tempfile.TemporaryDirectory(prefix="skat-league-") as folder:
        (copy := Path(folder, RUN_POLICY)).write_bytes(policy)
        return load_bot(f"{copy}{search}", seed=0)


def _raise_first_complaint(team: Team, complaint: str) -> None:
    """On every rank, as the user may read only the first machine's output."""
    counts = team.total({str(rank): bool(complaint) and rank == team.rank for rank in range(team.size)})
    for rank, count in enumerate(counts.values()):
        if count:
            raise TrainingError(team.bytes_of(rank, complaint.encode(errors="backslashreplace")).decode())
