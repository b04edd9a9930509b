"""Loading cheaply: public names that load on first use, and a pause for the garbage collector."""

import gc
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from importlib import import_module
from typing import Any


def lazy_names(package: str, **names_by_module: str) -> Callable[[str], Any]:
    """A `__getattr__` for a package. Each keyword is one of its modules, with the names that it offers."""
    homes = {name: module for module, names in names_by_module.items() for name in names.split()}

    def find(name: str) -> Any:
        if name not in homes:
            raise AttributeError(f"module {package!r} has no attribute {name!r}")
        value = getattr(import_module(f"{package}.{homes[name]}"), name)
        setattr(sys.modules[package], name, value)
        return value

    return find


@contextmanager
def collector_paused() -> Iterator[None]:
    """For a great import or a compile. The collector would search their many objects again and again."""
    was_enabled = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if was_enabled:
            gc.enable()
