"""Entries in Gymnasium's and PettingZoo's registries, made as soon as each library is imported.

Importing the libraries here would triple the time that the `skat` command takes to start.
"""

from types import ModuleType

from wrapt import register_post_import_hook

# By the ruleset's name.
GYMNASIUM_IDS = {"dealer-declares": "Skat-v0", "tournament": "SkatTournament-v0"}
PETTINGZOO_IDS = {"dealer-declares": "skat_v0", "tournament": "skat_tournament_v0"}


def register_environments() -> None:
    register_post_import_hook(_register_with_gymnasium, "gymnasium")
    register_post_import_hook(_register_with_pettingzoo, "pettingzoo")


def _register_with_gymnasium(gymnasium: ModuleType) -> None:
    for ruleset, name in GYMNASIUM_IDS.items():
        gymnasium.register(
            name,
            entry_point="skat_env.envs.single_seat:SingleSeatEnv",
            vector_entry_point="skat_env.envs.vector:SkatVectorEnv",
            kwargs={"ruleset": ruleset},
        )


def _register_with_pettingzoo(pettingzoo: ModuleType) -> None:
    if not hasattr(pettingzoo, "register"):  # The registry came with PettingZoo 1.27.
        return
    for ruleset, name in PETTINGZOO_IDS.items():
        for api, factory in (("aec", "env"), ("parallel", "parallel_env")):
            pettingzoo.register(api, name, f"skat_env.envs.aec:{factory}", kwargs={"ruleset": ruleset})
