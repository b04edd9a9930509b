"""Calls out of order. The environments report them, as PettingZoo's own games do."""

from typing import Any

RESET_FIRST = "call reset() first"


class SetByReset:
    """Stands in for an attribute until `reset` sets it, so that no loop over the agents is skipped unseen."""

    def __set_name__(self, owner: type, name: str) -> None:
        self._name = name

    def __get__(self, instance: object, owner: type) -> Any:
        if instance is None:
            return self
        raise AttributeError(f"{self._name} is not set yet: {RESET_FIRST}")
