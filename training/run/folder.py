"""A run's folder: its config, its newest checkpoint and policy, and its history."""

import os
import re
from collections.abc import Iterable, Iterator, Mapping
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import replace
from pathlib import Path
from typing import Any, cast

import filelock
import tomli_w

from skat_env import __version__
from skat_env.bots.sources import RUN_POLICY
from skat_env.errors import SkatError
from skat_env.files import user_path, write_atomically
from skat_training.config import Config, load_config
from skat_training.config.reading import read_toml
from skat_training.config.settings import is_stored
from skat_training.errors import TrainingError
from skat_training.run.checkpoint import Checkpoint

EVENTS_SUFFIX = ".skat"
_HISTORY = r"iteration-\d{6,}\.onnx"
_EVENTS = r"events\.out\.tfevents\.(\d+\.\d{6}|.*\.skat)"
_LEFTOVER = rf"\.(checkpoint\.pt|policy\.onnx|config\.toml|\.given\.toml|{_HISTORY})\.[0-9a-f]{{8}}\.partial"
_POLICY_MARK = b'"trainer": "skat-env '


def _inside(name: str) -> Path:
    """A property for a path in the folder, wherever that is by now."""
    return cast(Path, property(lambda folder: folder.path / name))


class RunFolder:
    config = _inside("config.toml")
    checkpoint = _inside("checkpoint.pt")
    policy = _inside(RUN_POLICY)
    policies = _inside("policies")
    tensorboard = _inside("tensorboard")
    unsaved = _inside(".no-checkpoint-yet")
    given = _inside(".given.toml")
    """What the run's config file said, before any `--set`. A resume tells by it what has been edited."""

    def __init__(self, path: Path) -> None:
        self._path = path
        self._descriptor: int | None = None

    @property
    def path(self) -> Path:
        """While it is locked, this follows a folder that is renamed, and never leads to its successor."""
        if not self._is_at(self._path):
            if not self._is_at(moved := self.anchor.resolve()):
                raise TrainingError(f"the run's folder {self._path} has been deleted or moved")
            self._path = moved
        return self._path

    @property
    def anchor(self) -> Path:
        """A path that stays true when the locked folder is renamed, where the system offers one."""
        link = Path(f"/proc/self/fd/{self._descriptor}")
        return link if link.is_dir() else self._path

    def holds_run(self) -> bool:
        if _is_stored_config(self.config) and any(
            map(Path.exists, (self.checkpoint, self.policy, self.unsaved))
        ):
            return True
        with suppress(SkatError):
            return bool(Checkpoint.read(self.checkpoint))
        return False

    def seed_runs(self) -> list[Path]:
        return [path for path in _named(self.path, r"seed-\d+") if RunFolder(path).holds_run()]

    def own_files(self) -> list[Path]:
        """The files that a run has written here. Anything else in the folder is the user's."""
        if not self.holds_run():
            return []
        foreign = [] if _is_stored_config(self.config) else [self.config]
        if self.policy.is_file() and _POLICY_MARK not in self.policy.read_bytes():
            foreign.append(self.policy)
        return [file for file in self._files_with_our_names() if file not in foreign and file.is_file()]

    def check_free(self, overwrite: bool, inputs: Iterable[str | Path] = ()) -> None:
        """Refuse a new run here if it would cost the user anything but, with `overwrite`, an earlier run."""
        for folder in (self.path, self.policies, self.tensorboard):
            if folder.exists() and not folder.is_dir():
                raise SkatError(f"{folder} is a file, but the run needs a folder there; use another --out")
        own = self.own_files()
        for file in self._files_with_our_names():
            if file not in own:
                raise SkatError(
                    f"no run wrote {file}, and this one would replace it; move it, or use another --out"
                )
        if self.seed_runs():
            raise SkatError(
                f"{self.path} holds a run for each of some seeds; add --seeds, or use another --out"
            )
        self.refuse_inside(map(str, inputs))
        if own and not overwrite:
            raise SkatError(
                f"{self.path} already holds a run; add --resume or --overwrite, or use another --out"
            )

    def refuse_inside(self, sources: Iterable[str]) -> None:
        """A new run must not depend on files that starting it would delete."""
        doomed = self.own_files()
        for source in filter(None, sources):
            path = user_path(source)
            needed = filter(os.path.exists, (path, RunFolder(path).policy, RunFolder(path).checkpoint))
            # Names would not tell, as macOS ignores their case.
            if any(file.samefile(other) for file in needed for other in doomed):
                raise SkatError(f"the new run needs {source}, which it would replace; use another --out")

    @contextmanager
    def locked(self) -> Iterator[None]:
        """Keep a second trainer out. The lock ends with the process, however that ends."""
        self.path.mkdir(parents=True, exist_ok=True)
        with ExitStack() as stack:
            try:
                stack.enter_context(filelock.FileLock(self._lock_file()).acquire(blocking=False))
            except filelock.Timeout:
                raise SkatError(
                    f"another process is training in {self.path}; stop it, or use another --out"
                ) from None
            with suppress(PermissionError):  # Windows opens no folder, nor renames one that holds a lock.
                self._descriptor = os.open(self.path, os.O_RDONLY)
                stack.callback(os.close, self._descriptor)
                stack.callback(setattr, self, "_descriptor", None)
            for leftover in (*_named(self.path, _LEFTOVER), *_named(self.policies, _LEFTOVER)):
                leftover.unlink()
            yield

    def begin(self, config: Config, given: Mapping[str, Any]) -> None:
        """Drop any earlier run, and note the new one's settings."""
        earlier = self.own_files()
        self.unsaved.touch()
        for file in earlier:
            if file != self.config:  # Until it is replaced, it shows whose the other files are.
                file.unlink()
        self.note_given(given)
        self._write_config(config)

    def note_given(self, values: Mapping[str, Any]) -> None:
        write_atomically(self.given, tomli_w.dumps(values))

    def note_changes(self, start: Checkpoint) -> None:
        """Store the settings that a resume has changed, so that they hold even if it is cut off at once."""
        if self.checkpoint.exists() and Checkpoint.read(self.checkpoint).config != start.config:
            write_atomically(self.checkpoint, replace(start, starts=None).to_bytes())
        if _is_stored_config(self.config) or not self.config.exists():
            self._write_config(start.config)

    def save(self, checkpoint: Checkpoint, policy: bytes | None) -> None:
        """The checkpoint goes last, so that it has its policy, unless that could not be made."""
        if policy:
            self.policies.mkdir(exist_ok=True)
            write_atomically(self.policies / f"iteration-{checkpoint.iteration:06}.onnx", policy)
            write_atomically(self.policy, policy)
        write_atomically(self.checkpoint, checkpoint.to_bytes())
        self.unsaved.unlink(missing_ok=True)

    def stored_config(self) -> Config:
        if not self.config.is_file():
            raise SkatError(f"there is no run to resume in {self.path}")
        return load_config(self.config)

    def _write_config(self, config: Config) -> None:
        heading = f"# Every setting of this run, written by skat-env {__version__}.\n"
        write_atomically(self.config, heading + tomli_w.dumps(config.model_dump()))

    def _files_with_our_names(self) -> list[Path]:
        newest = [file for file in (self.checkpoint, self.policy, self.config) if file.exists()]
        return [*_named(self.policies, _HISTORY), *_named(self.tensorboard, _EVENTS), *newest]

    def _lock_file(self) -> Path:
        lock = self.path / ".lock"
        # Locking empties a file, so one that has content is somebody else's.
        return lock.with_name(".skat-lock") if lock.exists() and lock.stat().st_size else lock

    def _is_at(self, path: Path) -> bool:
        if self._descriptor is None:
            return True
        return path.exists() and os.path.samestat(path.stat(), os.fstat(self._descriptor))


def _named(folder: Path, pattern: str) -> list[Path]:
    return [file for file in folder.glob("*") if re.fullmatch(pattern, file.name)]


def _is_stored_config(path: Path) -> bool:
    with suppress(SkatError, OSError):
        return is_stored(read_toml(path))
    return False


def as_run_folder(out: str | Path | RunFolder) -> RunFolder:
    return out if isinstance(out, RunFolder) else RunFolder(user_path(out))


def read_checkpoint(source: Path) -> Checkpoint:
    """Read a checkpoint file, or the newest checkpoint of a run folder."""
    return Checkpoint.read(RunFolder(source).checkpoint if source.is_dir() else source)
