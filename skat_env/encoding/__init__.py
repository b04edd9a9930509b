"""Views and tables as arrays. Each encoding has named fields and a version."""

from typing import TYPE_CHECKING

from skat_env.lazy import lazy_names

if TYPE_CHECKING:
    from skat_env.encoding.decode import decode_observation
    from skat_env.encoding.encodings import (
        Options,
        encode_histories,
        encode_observations,
        encode_options,
        encode_states,
        observation_layout,
        observe,
        state_layout,
    )
    from skat_env.encoding.observation import OBSERVATION, STATE

__all__ = [
    "OBSERVATION",
    "STATE",
    "Options",
    "decode_observation",
    "encode_histories",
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
    encodings="Options encode_histories encode_observations encode_options encode_states observe "
    "observation_layout state_layout",
    observation="OBSERVATION STATE",
)
