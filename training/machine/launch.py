"""What a launcher such as torchrun has told this process. Asking needs no torch."""

import os


def launched_size() -> int | None:
    """How many processes torchrun has started, if it has started this one."""
    return int(os.environ["WORLD_SIZE"]) if {"RANK", "WORLD_SIZE"} <= os.environ.keys() else None


def launched_rank(variable: str = "RANK") -> int:
    return int(os.environ.get(variable, 0)) if launched_size() else 0
