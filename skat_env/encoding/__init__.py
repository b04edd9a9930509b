"""Views and tables as arrays. Each encoding has named fields and a version."""

from typing import TYPE_CHECKING

from skat_env.lazy import lazy_names

if TYPE_CHECKING:
    from skat_env.encoding.decode import decode_observation
    from skat_env.encoding.observation import (
        OBSERVATION,
        STATE,
        encode_observations,
        encode_states,
        observation_layout,
        observe,
        state_layout,
    )
    from skat_env.encoding.options import Options, encode_options

__all__ = [
    "OBSERVATION",
    "STATE",
    "Options",
    "decode_observation",
    "encode_observations",
    "encode_options",
    "encode_states",
    "observation_layout",
    "observe",
    "state_layout",
]

__getattr__ = lazy_names(
    __name__,
    decode="decode_observation",
    observation="OBSERVATION STATE encode_observations encode_states observation_layout observe state_layout",
    options="Options encode_options",
)
