"""PPO self-play in torch. No other package of the project imports torch."""

from typing import TYPE_CHECKING

from skat_env.lazy import lazy_names

if TYPE_CHECKING:
    from skat_training.config import Config, load_config
    from skat_training.export import export_module
    from skat_training.run import resume, train

__all__ = ["Config", "export_module", "load_config", "resume", "train"]

# A mistyped setting is refused before torch loads.
__getattr__ = lazy_names(__name__, config="Config load_config", export="export_module", run="resume train")
