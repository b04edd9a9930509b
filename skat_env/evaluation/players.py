"""`Player`: a bot that can be named, reseeded for each batch, and sent to a worker process."""

import hashlib
import inspect
import os
import pickle
import pkgutil
import tempfile
from pathlib import Path
from typing import Any

import numpy as np

from skat_env.bots import Bot, BotSpec, OpenCardBot, load_bot
from skat_env.bots.loading import RUN_POLICY, shipped_policies
from skat_env.errors import SkatError, whole_number

CHEATS = "(cheats)"

# Rounds of each seating in a batch. Small batches spread slow bots over the cores and keep the progress bar
# moving; large ones spread Python's overhead over many tables.
_SEARCH_BATCH, _ONE_BY_ONE_BATCH, _VECTOR_BATCH = 2, 32, 2048


class Player:
    def __init__(self, spec: BotSpec, *, sample: bool = False, name: str | None = None) -> None:
        self.spec = os.fspath(spec) if isinstance(spec, os.PathLike) else spec
        self.sample = sample
        self.bot = load_bot(spec, 0, sample=sample)
        is_named = isinstance(self.spec, str)
        self.name = name or (str(self.spec) if is_named else type(self.spec).__name__)
        self.cheats = isinstance(self.bot, OpenCardBot)
        # A run in progress replaces its policy file, so workers get the bytes and not the path.
        self.policy = _policy_bytes(str(self.spec)) if is_named and self._is_a("PolicyBot") else None
        self._factory = _factory(str(self.spec)) if is_named and self.policy is None else None

    @property
    def label(self) -> str:
        """The name for people to read."""
        return f"{self.name} {CHEATS}" if self.cheats else self.name

    @property
    def acts_one_by_one(self) -> bool:
        return type(self.bot).act_batch is Bot.act_batch

    @property
    def deals_per_batch(self) -> int:
        """It follows from the kind of bot and never from a clock, because batches decide the bots' seeds."""
        if (wanted := getattr(self.bot, "deals_per_batch", None)) is not None:
            return whole_number(f"deals_per_batch of {self.name}", wanted, 1, _VECTOR_BATCH)
        if self.cheats or self._is_a("PimcBot"):
            return _SEARCH_BATCH
        return _ONE_BY_ONE_BATCH if self.acts_one_by_one else _VECTOR_BATCH

    @property
    def identity(self) -> str | None:
        """What changes when the bot does, given the package. Nothing can tell that for an object."""
        if self.policy is not None:
            return f"{hashlib.sha256(self.policy).hexdigest()} sample={self.sample}"
        if self._factory is None:
            return self.spec.strip().lower() if isinstance(self.spec, str) else None
        source = getattr(inspect.getmodule(self._factory), "__file__", None)
        return source and f"{self.spec} {hashlib.sha256(Path(source).read_bytes()).hexdigest()}"

    def restart(self, seed: np.random.SeedSequence) -> None:
        """Make the bot's next moves independent of what it has played so far."""
        has_no_seed_method = type(self.bot).seed is Bot.seed or self._is_a("ForeignBot")
        if self._factory and has_no_seed_method and "seed" in inspect.signature(self._factory).parameters:
            self.bot = load_bot(self.spec, seed)
        else:
            self.bot.seed(seed)

    def pack(self) -> bytes:
        """What `unpack` needs, in another process, to make the same player."""
        try:
            return pickle.dumps((self.spec, self.policy, self.sample, self.name))
        except Exception as error:
            raise SkatError(
                f"the bot {self.name} cannot be sent to other processes ({error}); "
                "name it by its file or as module:factory, or use workers=1"
            ) from error

    @classmethod
    def unpack(cls, packed: bytes) -> "Player":
        spec, policy, sample, name = pickle.loads(packed)
        if policy is None:
            return cls(spec, sample=sample, name=name)
        with tempfile.TemporaryDirectory() as folder:
            path = Path(folder, RUN_POLICY)
            path.write_bytes(policy)
            return cls(path, sample=sample, name=name)

    def _is_a(self, class_name: str) -> bool:
        # By name, so that nobody waits for the import of a bot that is not playing.
        return any(kind.__name__ == class_name for kind in type(self.bot).__mro__)


def _policy_bytes(spec: str) -> bytes | None:
    path = shipped_policies().get(spec.strip().lower(), Path(spec).expanduser())
    path = path / RUN_POLICY if path.is_dir() else path
    return path.read_bytes() if path.is_file() else None


def _factory(spec: str) -> Any:
    """What `module:factory` names. `load_bot` has imported it already."""
    return pkgutil.resolve_name(spec) if spec.partition(":")[2][:1].isidentifier() else None
