"""`Layout`: names for the parts of a flat array."""

from collections import namedtuple
from collections.abc import Iterator, Mapping
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray


class Field(NamedTuple):
    name: str
    size: int = 1
    high: int = 1
    """The largest value in the uint8 form. The float32 form is divided by it."""


class Layout(Mapping[str, slice]):
    """Maps each field's name to its slice, so that `observation[..., layout["hand"]]` is the hand."""

    def __init__(self, *fields: Field) -> None:
        self.fields = fields
        self.size = 0
        self._slices = {}
        for field in fields:
            self._slices[field.name] = slice(self.size, self.size + field.size)
            self.size += field.size
        self.high = np.repeat([field.high for field in fields], [field.size for field in fields]).astype(
            np.uint8
        )
        self.scale = np.float32(1) / self.high

    def __getitem__(self, name: str) -> slice:
        return self._slices[name]

    def __iter__(self) -> Iterator[str]:
        return iter(self._slices)

    def __len__(self) -> int:
        return len(self._slices)

    def start(self, name: str) -> int:
        return int(self[name].start)

    def starts(self) -> Any:
        """Where each field starts, as a named tuple, which a kernel reads as constants."""
        return namedtuple("Starts", self)(*map(self.start, self))  # type: ignore[arg-type]

    def to_float(self, compact: NDArray[np.uint8]) -> NDArray[np.float32]:
        """The float32 form of a uint8 array, exactly as the environments write it."""
        return np.multiply(compact, self.scale, dtype=np.float32)

    def to_compact(self, array: NDArray[Any]) -> NDArray[np.uint8]:
        """The uint8 form of an array in either form."""
        return np.asarray(array if array.dtype == np.uint8 else np.rint(array * self.high), np.uint8)
