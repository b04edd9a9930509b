"""The engine and the encodings on torch tensors. Structs are the rows of a uint8 tensor."""

from skat_env.tensors.launch import as_structs, as_tensor, launch

__all__ = ["as_structs", "as_tensor", "launch"]
