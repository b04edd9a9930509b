"""Paths as people type them."""

import os
from pathlib import Path


def user_path(path: str | os.PathLike[str]) -> Path:
    """`~` is the home folder. `Path.expanduser` would raise for a file with a name such as `~games.jsonl`."""
    return Path(os.path.expanduser(path))  # noqa: PTH111
