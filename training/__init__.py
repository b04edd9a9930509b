"""PPO self-play and imitation in torch. No other package of the project imports torch."""

from typing import TYPE_CHECKING

from skat_env.lazy import lazy_names

if TYPE_CHECKING:
    from skat_training.config import Config, load_config
    from skat_training.export import export_module
    from skat_training.imitation import imitate
    from skat_training.ppo import Minibatch, Trainer
    from skat_training.run import load_actor, resume, train, train_seeds

__all__ = [
    "Config",
    "Minibatch",
    "Trainer",
    "export_module",
    "imitate",
    "load_actor",
    "load_config",
    "resume",
    "train",
    "train_seeds",
]

# A mistyped setting is refused before torch loads.
__getattr__ = lazy_names(
    __name__,
    config="Config load_config",
    export="export_module",
    imitation="imitate",
    ppo="Minibatch Trainer",
    run="load_actor resume train train_seeds",
)
