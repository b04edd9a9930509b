"""Entries in Gymnasium's and PettingZoo's registries, made as soon as each library is imported.

Importing the libraries here would triple the time that the `skat` command takes to start.
"""

from types import ModuleType

from wrapt import register_post_import_hook

GYMNASIUM_ID = "Skat-v0"
PETTINGZOO_ID = "skat_v0"


def register_environments() -> None:
    register_post_import_hook(_register_with_gymnasium, "gymnasium")
    register_post_import_hook(_register_with_pettingzoo, "pettingzoo")


def _register_with_gymnasium(gymnasium: ModuleType) -> None:
    gymnasium.register(
        GYMNASIUM_ID,
        entry_point="skat_env.envs.single_seat:SingleSeatEnv",
        vector_entry_point="skat_env.envs.vector:SkatVectorEnv",
    )


def _register_with_pettingzoo(pettingzoo: ModuleType) -> None:
    if hasattr(pettingzoo, "register"):  # The registry came with PettingZoo 1.27.
        pettingzoo.register("aec", PETTINGZOO_ID, entry_point="skat_env.envs.aec:env")
        pettingzoo.register("parallel", PETTINGZOO_ID, entry_point="skat_env.envs.aec:parallel_env")
