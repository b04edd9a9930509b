"""Opening what an earlier release has pickled."""

from typing import Any


class Restorable:
    def __setstate__(self, state: dict[str, Any]) -> None:
        # Not `__dict__.update`, which would pass by the aliases of renamed attributes.
        for name, value in state.items():
            setattr(self, name, value)
