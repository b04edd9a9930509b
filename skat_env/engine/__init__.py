"""The rules of the game, as Numba kernels on bitboards.

Kernels trust their arguments. `skat_env.game` is the checked way in.
"""

__all__: list[str] = []
