"""The old names of what has moved or been renamed. Programs and pickles that use them keep working."""

import sys
from importlib import import_module
from importlib.machinery import ModuleSpec
from pkgutil import resolve_name
from types import ModuleType
from typing import Any

from wrapt import register_post_import_hook

MOVED_MODULES = {
    "skat_env.bots.sensible": "skat_env.bots.inference",
    "skat_env.commentary": "skat_env.analysis.commentary",
    "skat_env.deal": "skat_env.game.deal",
    "skat_env.engine.record": "skat_env.engine.types",
    "skat_env.envs.crew": "skat_env.envs.threads",
    "skat_env.envs.memory": "skat_env.envs.buffers",
    "skat_env.envs.options": "skat_env.envs.reset_options",
    "skat_env.envs.seating": "skat_env.envs.opponents",
    "skat_env.hints": "skat_env.analysis.hints",
    "skat_env.search.memory": "skat_env.search.transpositions",
    "skat_env.seat_view": "skat_env.game.view",
    "skat_env.settings": "skat_env.game.settings",
    "skat_env.tables": "skat_env.game.tables",
    "skat_env.web.lineup": "skat_env.web.registry",
    "skat_training.advantages": "skat_training.ppo.advantages",
    "skat_training.checkpoint": "skat_training.run.checkpoint",
    "skat_training.critic_features": "skat_env.encoding.critic_features",
    "skat_training.device": "skat_training.machine.device",
    "skat_training.distributed": "skat_training.machine.distributed",
    "skat_training.folder": "skat_training.run.folder",
    "skat_training.follower": "skat_training.run.follower",
    "skat_training.league": "skat_training.ppo.league",
    "skat_training.model": "skat_training.networks",
    "skat_training.monitor": "skat_training.run.monitor",
    "skat_training.optimizer": "skat_training.ppo.optimizer",
    "skat_training.rollout": "skat_training.ppo.rollout",
    "skat_training.selection": "skat_training.ppo.selection",
    "skat_training.signals": "skat_training.machine.signals",
    "skat_training.starting": "skat_training.run.starting",
    "skat_training.trainer": "skat_training.ppo.trainer",
}

# By today's module: each old name, with its new one there or as `module:name`.
MOVED_NAMES: dict[str, dict[str, str]] = {
    "skat_env.bots.base": {"record_of": "struct_of"},
    "skat_env.bots.heuristic.declaring": {"Worths": "EvaluationTable", "hand_worth": "evaluate_hand"},
    "skat_env.bots.loading": {
        name: f"skat_env.bots.specs:{name}" for name in ("bot_names", "shipped_policies")
    },
    "skat_env.bots.pimc": {"Settings": "SearchSettings"},
    "skat_env.cli.analysis": {
        name: f"skat_env.cli.records:{name}" for name in ("MAX_DAMAGE_REPORTS", "import_records", "replay")
    },
    "skat_env.cli.terminal": {"Opponent": "NamedBot"},
    "skat_env.encoding.critic_features": {
        name: f"skat_env.encoding.position:{name}" for name in ("PerSeat", "PerSeatAndGroup", "Position")
    },
    "skat_env.engine.rules": {
        name: f"skat_env.engine.tricks:{name}" for name in ("seat_after", "steps_between")
    },
    "skat_env.engine.scoring": {"POINTS_TO_WIN": "skat_env.engine.game_value:POINTS_TO_WIN"},
    "skat_env.engine.types": {"Records": "Structs", "record_dtype": "struct_dtype"},
    "skat_env.envs.opponents": {"Seating": "OpponentSampler"},
    "skat_env.envs.rendering": {"Frame": "RenderFrame"},
    "skat_env.envs.threads": {"Crew": "ThreadPool"},
    "skat_env.evaluation.batches": {"Outcome": "BatchResult"},
    "skat_env.evaluation.entrants": {"Checkpoint": "TrainingProgress"},
    "skat_env.game.settings": {
        name: f"skat_env.game.seeds:{name}"
        for name in ("Seed", "derive_seed", "random_streams", "seed_sequence")
    },
    "skat_env.game.view": {"GROUP_NAMES": "skat_env.game.reasons:GROUP_NAMES"},
    "skat_env.web.registry": {"Lineup": "BotRegistry"},
    "skat_env.web.table": {"Table": "BrowserTable"},
    "skat_training.run.checkpoint": {"Weights": "skat_training.ppo.state:Weights"},
    "skat_training.run": {"Outcome": "RunResult"},
}

# By today's module: `Class.old`, with the attribute's new name.
RENAMED_ATTRIBUTES: dict[str, dict[str, str]] = {
    "skat_env.envs.batch": {"BatchEnv._crew": "_threads"},
    "skat_env.game.round": {"Game.from_record": "from_struct"},
    "skat_env.game.tables": {"Tables.records": "structs"},
    "skat_env.game.view": {"PublicFacts.record": "struct"},
}


def keep_old_names() -> None:
    # Last in line, so that other imports pay nothing for it.
    sys.meta_path.append(_OldPathImporter())
    for module in MOVED_NAMES.keys() | RENAMED_ATTRIBUTES.keys():
        register_post_import_hook(_add_aliases, module)


class _OldPathImporter:
    """An old path gives the very module that the new one does."""

    def find_spec(self, name: str, path: Any = None, target: Any = None) -> ModuleSpec | None:
        return ModuleSpec(name, self) if name in MOVED_MODULES else None  # type: ignore[arg-type]

    def create_module(self, spec: ModuleSpec) -> None:
        return None

    def exec_module(self, module: ModuleType) -> None:
        sys.modules[module.__name__] = import_module(MOVED_MODULES[module.__name__])


class _Alias:
    def __init__(self, name: str) -> None:
        self._name = name

    def __get__(self, instance: object, owner: type) -> Any:
        return getattr(owner, self._name, self) if instance is None else getattr(instance, self._name)

    def __set__(self, instance: object, value: Any) -> None:
        setattr(instance, self._name, value)


def _add_aliases(module: ModuleType) -> None:
    for old, new in RENAMED_ATTRIBUTES.get(module.__name__, {}).items():
        owner, attribute = old.split(".")
        setattr(getattr(module, owner), attribute, _Alias(new))
    for old, new in MOVED_NAMES.get(module.__name__, {}).items():
        setattr(module, old, resolve_name(new) if ":" in new else getattr(module, new))
