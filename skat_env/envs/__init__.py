"""The environments. They translate other libraries' APIs and hold no rules."""

from typing import TYPE_CHECKING

from skat_env.lazy import lazy_names

if TYPE_CHECKING:
    from skat_env.envs.aec import SkatEnv, env, parallel_env
    from skat_env.envs.batch import BatchEnv, BatchStep
    from skat_env.envs.single_seat import SingleSeatEnv
    from skat_env.envs.vector import SkatVectorEnv

__all__ = ["BatchEnv", "BatchStep", "SingleSeatEnv", "SkatEnv", "SkatVectorEnv", "env", "parallel_env"]

# Nobody waits for the import of a library that is not in use.
__getattr__ = lazy_names(
    __name__,
    aec="SkatEnv env parallel_env",
    batch="BatchEnv BatchStep",
    single_seat="SingleSeatEnv",
    vector="SkatVectorEnv",
)
