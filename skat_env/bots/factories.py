"""`module:factory`: finding a user's code by its name."""

import pkgutil
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from skat_env.errors import SkatError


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
