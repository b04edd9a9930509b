"""The engine and the encodings on torch tensors. Structs are the rows of a uint8 tensor."""

from skat_env.tensors.launch import as_structs, as_tensor, checking_launches, has_cuda_engine, launch

__all__ = ["as_structs", "as_tensor", "checking_launches", "has_cuda_engine", "launch"]
