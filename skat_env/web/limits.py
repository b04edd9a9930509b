"""What the server allows. The command line reads the defaults, so this module imports nothing slow."""

from dataclasses import dataclass, fields
from math import inf

from skat_env.errors import SkatError


@dataclass(frozen=True)
class Limits:
    max_tables: int = 1000
    idle_minutes: float = 120
    """A table that gets no request for this long is removed."""
    request_bytes: int = 16_384
    search_seconds: float = 10
    """How long a search may wait for a worker process, and then how long it may run."""
    workers: int = 2
    """How many searches each bot may run at once. Reviews get as many."""

    def __post_init__(self) -> None:
        for field in fields(self):
            value = getattr(self, field.name)
            if not isinstance(value, int if field.type is int else int | float) or not 0 < value < inf:
                kind = "whole number" if field.type is int else "number"
                raise SkatError(f"{field.name.replace('_', ' ')} must be a {kind} above 0, not {value!r}")
