"""Opening what an earlier release has pickled."""

from typing import Any

import numpy as np

from skat_env.engine.state import TABLE, VIEW


class Restorable:
    def __setstate__(self, state: dict[str, Any]) -> None:
        # Not `__dict__.update`, which would pass by the aliases of renamed attributes.
        for name, value in state.items():
            setattr(self, name, upgraded(value))


def upgraded(value: Any) -> Any:
    """An earlier release's tables or views, with today's new fields as zeros. All else passes through."""
    if not isinstance(value, np.ndarray | np.void) or "public" not in (names := value.dtype.names or ()):
        return value
    dtype = VIEW if "seat" in names else TABLE
    if value.dtype == dtype:
        return value
    from numpy.lib import recfunctions  # It is slow to import, and seldom needed.

    structs = np.zeros(value.shape, dtype)
    recfunctions.assign_fields_by_name(structs, np.asarray(value))
    return structs
