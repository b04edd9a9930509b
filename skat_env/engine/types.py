"""Structs, which are flat states with named fields: one class is both a type annotation and a NumPy dtype."""

from typing import Annotated, Any, TypeAlias, get_type_hints

import numpy as np
from numpy.typing import NDArray

# Fields are signed because Numba turns a mix of signed and unsigned integers into a float.
Int8: TypeAlias = Annotated[int, "i1"]
Flag: TypeAlias = Annotated[bool, "?"]
Int16: TypeAlias = Annotated[int, "i2"]
Int32: TypeAlias = Annotated[int, "i4"]
Int64: TypeAlias = Annotated[int, "i8"]

Structs: TypeAlias = NDArray[Any]
"""A one-dimensional array of structs."""


def struct_dtype(layout: type) -> np.dtype[np.void]:
    """The dtype of a class. A field is `Annotated[..., dtype]`, with a length if it has one, or a struct."""
    fields = [
        (name, *hint.__metadata__) if hasattr(hint, "__metadata__") else (name, struct_dtype(hint))
        for name, hint in get_type_hints(layout, include_extras=True).items()
    ]
    return np.dtype(fields, align=True)
