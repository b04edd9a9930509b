"""The rules of the game, as Numba kernels on bitboards.

Kernels trust their arguments. `skat_env.game` and `skat_env.tables` are the checked way in.
"""
