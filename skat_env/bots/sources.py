"""Where bots and beliefs come from: shipped files, run folders and a user's modules."""

import pkgutil
import re
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from importlib import resources
from pathlib import Path
from typing import Any

from skat_env.errors import SkatError

RUN_POLICY = "policy.onnx"
FACTORY_SPEC = re.compile(r"[A-Za-z_][\w.]*:[A-Za-z_][\w.]*")
_ALIASES = {"ppo-v1": "ppo", "ppo-match-v1": "ppo-match"}


def shipped_policies() -> dict[str, Path]:
    """The trained policies that come with the package, by name."""
    files = (Path(str(file)) for file in resources.files("skat_checkpoints").iterdir())
    return {file.stem: file for file in sorted(files) if file.suffix == ".onnx"}


def shipped_policy(name: str) -> Path | None:
    """The file of a shipped policy, by its name or an alias."""
    name = name.strip().lower()
    return shipped_policies().get(_ALIASES.get(name, name))


def policy_file(path: Path) -> Path:
    """The file itself, or a run folder's policy."""
    if path.is_dir() and not (path / RUN_POLICY).is_file():
        raise SkatError(f"{path} holds no {RUN_POLICY}; name a run folder that has a checkpoint, or a file")
    return path / RUN_POLICY if path.is_dir() else path


def import_factory(spec: str) -> Any:
    # A console script does not look in the working folder. It goes last, so that it hides no other module.
    if "" not in sys.path and str(Path.cwd()) not in sys.path:
        sys.path.append(str(Path.cwd()))
    return pkgutil.resolve_name(spec)


@contextmanager
def users_code(complaint: str) -> Iterator[None]:
    """Turn whatever the code inside raises into a `SkatError`, even a `sys.exit`."""
    try:
        yield
    except (Exception, SystemExit) as error:
        raise SkatError(f"{complaint}: {type(error).__name__}: {error}") from error
