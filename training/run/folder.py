"""A run's folder: its config, its newest checkpoint and policy, and its history."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

import filelock
import tomli_w

from skat_env.bots.specs import RUN_POLICY
from skat_env.errors import SkatError
from skat_env.files import user_path, write_atomically
from skat_training.config import Config, load_config
from skat_training.export import policy_bytes
from skat_training.run.checkpoint import Checkpoint


class RunFolder:
    def __init__(self, path: Path) -> None:
        self.path = path
        self.config = path / "config.toml"
        self.checkpoint = path / "checkpoint.pt"
        self.unsaved = path / ".no-checkpoint-yet"
        self.policy = path / RUN_POLICY
        self.policies = path / "policies"
        self.tensorboard = path / "tensorboard"

    def own_files(self) -> list[Path]:
        """The files that a run has written here. Anything else in the folder is the user's."""
        newest = [file for file in (self.checkpoint, self.policy, self.config) if file.exists()]
        return [
            *newest,
            *self.policies.glob("iteration-*.onnx"),
            *self.tensorboard.glob("events.out.tfevents.*"),
        ]

    @contextmanager
    def locked(self) -> Iterator[None]:
        """Keep a second trainer out. The lock ends with the process, however that ends."""
        if self.path.exists() and not self.path.is_dir():
            raise SkatError(f"{self.path} is a file, but --out takes a folder")
        self.path.mkdir(parents=True, exist_ok=True)
        try:
            lock = filelock.FileLock(self.path / ".lock").acquire(blocking=False)
        except filelock.Timeout:
            raise SkatError(
                f"another process is training in {self.path}; stop it, or use another --out"
            ) from None
        with lock:
            for folder in (self.path, self.policies):
                for leftover in folder.glob(".*.partial"):
                    leftover.unlink()
            yield

    def refuse_inside(self, sources: Iterable[str]) -> None:
        """A new run must not depend on files that starting it would delete."""
        doomed = {file.resolve() for file in self.own_files()}
        for source in filter(None, sources):
            path = user_path(source).resolve()
            if path in doomed or path / RUN_POLICY in doomed:
                raise SkatError(f"the new run needs {source}, which it would replace; use another --out")

    def begin(self, config: Config) -> None:
        """Drop any earlier run, and note the new one's settings."""
        for file in self.own_files():
            file.unlink()
        self.unsaved.touch()
        self._write_config(config)

    def note_changes(self, start: Checkpoint) -> None:
        """Store the settings that a resume has changed, so that they hold even if it is cut off at once."""
        if self.checkpoint.exists() and Checkpoint.read(self.checkpoint).config != start.config:
            write_atomically(self.checkpoint, start.to_bytes())
        self._write_config(start.config)

    def _write_config(self, config: Config) -> None:
        write_atomically(self.config, tomli_w.dumps(config.model_dump()))

    def save(self, checkpoint: Checkpoint) -> None:
        """The checkpoint goes last, so that a checkpoint on disk always has its policy."""
        policy = policy_bytes(checkpoint)
        self.policies.mkdir(exist_ok=True)
        write_atomically(self.policies / f"iteration-{checkpoint.iteration:06}.onnx", policy)
        write_atomically(self.policy, policy)
        write_atomically(self.checkpoint, checkpoint.to_bytes())
        self.unsaved.unlink(missing_ok=True)

    def stored_config(self) -> Config:
        if not self.config.is_file():
            raise SkatError(f"there is no run to resume in {self.path}; leave out --resume to start one")
        return load_config(self.config)


def read_checkpoint(source: Path) -> Checkpoint:
    """Read a checkpoint file, or the newest checkpoint of a run folder."""
    return Checkpoint.read(RunFolder(source).checkpoint if source.is_dir() else source)
