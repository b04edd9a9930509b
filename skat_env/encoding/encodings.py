"""`Encodings`: how one ruleset's views and tables become arrays, and the functions that encode them.

A kernel must import its helpers directly and never from here, or the compile cache misses their changes.
"""

from collections.abc import Callable, Collection, Iterable
from dataclasses import dataclass
from typing import Any, NamedTuple, TypeAlias

import numpy as np
from numpy.typing import DTypeLike, NDArray

from skat_env.encoding import critic, observation, options
from skat_env.encoding.history import HISTORY_VERSION, PADDING, write_histories
from skat_env.encoding.layout import Layout
from skat_env.encoding.order import FRAME_ORDER, OPTION_ORDER, ORDER_VERSION, write_order
from skat_env.encoding.phase import PHASE_VERSION, phases_of
from skat_env.encoding.tournament import critic as tournament_critic
from skat_env.encoding.tournament import observation as tournament_observation
from skat_env.encoding.tournament import options as tournament_options
from skat_env.engine.many import Ints
from skat_env.engine.state import VIEW
from skat_env.engine.types import Structs
from skat_env.errors import SkatError
from skat_env.game.round import copied
from skat_env.game.rulesets import DEALER_DECLARES, TOURNAMENT, Ruleset, ruleset_of
from skat_env.game.tables import action_masks, view_structs
from skat_env.game.view import SeatView

Kernel: TypeAlias = Callable[..., None]
_Counts: TypeAlias = tuple[Ints, int, int]
"""The running totals [2, views] of some views' frames and options, and then the two totals."""


@dataclass(frozen=True, kw_only=True)
class Encodings:
    versions: dict[str, int]
    """Of the kinds of encoding that a policy can take, which `INPUT_ENCODINGS` lists."""
    file_prefix: str

    observation: Layout
    state: Layout
    frame: np.dtype[np.void]
    option: np.dtype[np.void]
    position: np.dtype[np.void]

    observe_seat: Kernel
    write_observations: Kernel
    write_states: Kernel
    count_options: Kernel
    write_options: Kernel
    write_positions: Kernel
    needs_copies: bool
    """Whether `write_options` and `write_positions` change the structs that they are given."""

    def file_name(self, kind: str) -> str:
        """What a policy file calls this ruleset's encoding of a kind."""
        return self.file_prefix + kind


_SHARED_VERSIONS = {"order": ORDER_VERSION, "history": HISTORY_VERSION, "phase": PHASE_VERSION}
_BY_RULESET = {
    DEALER_DECLARES.code: Encodings(
        versions={
            "observation": observation.OBSERVATION_VERSION,
            "options": options.OPTIONS_VERSION,
            **_SHARED_VERSIONS,
        },
        file_prefix="",
        observation=observation.OBSERVATION,
        state=observation.STATE,
        frame=options.FRAME,
        option=options.OPTION,
        position=critic.POSITION,
        observe_seat=observation.observe_seat,
        write_observations=observation.write_observations,
        write_states=observation.write_states,
        count_options=options.count_options,
        write_options=options.write_options,
        write_positions=critic.write_positions,
        needs_copies=False,
    ),
    TOURNAMENT.code: Encodings(
        versions={
            "observation": tournament_observation.TOURNAMENT_OBSERVATION_VERSION,
            "options": tournament_options.TOURNAMENT_OPTIONS_VERSION,
            **_SHARED_VERSIONS,
        },
        file_prefix="tournament-",
        observation=tournament_observation.TOURNAMENT_OBSERVATION,
        state=tournament_observation.TOURNAMENT_STATE,
        frame=tournament_options.TOURNAMENT_FRAME,
        option=tournament_options.TOURNAMENT_OPTION,
        position=tournament_critic.TOURNAMENT_POSITION,
        observe_seat=tournament_observation.observe_seat,
        write_observations=tournament_observation.write_observations,
        write_states=tournament_observation.write_states,
        count_options=tournament_options.count_options,
        write_options=tournament_options.write_options,
        write_positions=tournament_critic.write_positions,
        needs_copies=True,
    ),
}
ENCODING_VERSIONS = {
    each.file_name(kind): version for each in _BY_RULESET.values() for kind, version in each.versions.items()
}


class Options(NamedTuple):
    """The decisions of N views. The field names are the input names of a policy file."""

    frames: NDArray[np.uint8]
    """[frames, features]"""
    options: NDArray[np.uint8]
    """[options, features]"""
    option_frames: Ints
    """[options]: the index of each option's frame."""
    option_actions: Ints
    """[options]: `actions * view + action`, the logit that each option counts towards."""
    action_mask: NDArray[np.int8]
    """[N, actions]"""


class Order(NamedTuple):
    """A row for each frame and each option of `Options`. All are zeros outside card play."""

    frame_order: NDArray[np.uint8]
    option_order: NDArray[np.uint8]


INPUT_ENCODINGS = {
    **dict.fromkeys(Options._fields, "options"),
    **dict.fromkeys(Order._fields, "order"),
    **dict.fromkeys(("observation", "action_mask"), "observation"),
    "history": "history",
    "phase": "phase",
}
"""The inputs that a policy can name, and the kind of encoding of each."""


def encodings_of(ruleset: Ruleset) -> Encodings:
    return _BY_RULESET[ruleset.code]


def observation_layout(ruleset: Ruleset) -> Layout:
    """The named fields of a ruleset's observation."""
    return encodings_of(ruleset).observation


def state_layout(ruleset: Ruleset) -> Layout:
    """The named fields of a ruleset's all-cards state."""
    return encodings_of(ruleset).state


def observation_dtype(dtype: DTypeLike) -> np.dtype[Any]:
    for offered in (np.dtype(np.float32), np.dtype(np.uint8)):
        if dtype in (offered.name, offered.type) or (isinstance(dtype, np.dtype) and dtype == offered):
            return offered
    raise SkatError(f"unknown dtype {dtype!r}; use float32 or uint8")


def encode_observations(views: Structs, dtype: DTypeLike = np.float32) -> NDArray[Any]:
    """[views, F]: each view's observation, in its ruleset's layout. A `SeatView` goes in as `view.struct`."""
    encodings = encodings_of(ruleset_of(views))
    observations = np.empty((len(views), encodings.observation.size), observation_dtype(dtype))
    encodings.write_observations(views, observations)
    return observations


def observe(
    views: Structs | Iterable[SeatView], dtype: DTypeLike = np.float32
) -> tuple[NDArray[Any], NDArray[np.int8]]:
    """The observations and the action masks that the environments give, for the views that a bot gets."""
    views = view_structs(views)
    return encode_observations(views, dtype), action_masks(views)


def encode_states(tables: Structs) -> NDArray[np.float32]:
    """[tables, F + 64]: seat 0's observation with the skat and discards shown, then the other two hands."""
    encodings = encodings_of(ruleset_of(tables))
    states = np.empty((len(tables), encodings.state.size), np.float32)
    encodings.write_states(tables, np.empty(len(tables), VIEW), states)
    return states


def encode_options(views: Structs) -> Options:
    """The frames and options of views of seats to move."""
    return _encode_options(views, _count_options(views))


def encode_order(views: Structs) -> Order:
    """What the order of play tells, for views of seats to move."""
    return _encode_order(views, _count_options(views))


def encode_histories(views: Structs | Iterable[SeatView]) -> Ints:
    """[views, ruleset.max_actions, 2]: each view's `history()`."""
    views = view_structs(views)
    ruleset = ruleset_of(views)
    histories = np.full((len(views), ruleset.max_actions, 2), PADDING, np.int64)
    write_histories(views, ruleset.num_actions, histories)
    return histories


def encode_inputs(views: Structs, names: Collection[str]) -> dict[str, NDArray[Any]]:
    """The named inputs of a policy."""
    kinds = {INPUT_ENCODINGS[name] for name in names}
    inputs: dict[str, NDArray[Any]] = {}
    if "options" in kinds or "order" in kinds:
        counts = _count_options(views)
        inputs |= _encode_options(views, counts)._asdict()
        if "order" in kinds:
            inputs |= _encode_order(views, counts)._asdict()
    else:
        inputs["action_mask"] = action_masks(views)
    if "observation" in names:
        inputs["observation"] = encode_observations(views)
    if "history" in names:
        inputs["history"] = encode_histories(views)
    if "phase" in names:
        inputs["phase"] = phases_of(views)
    return {name: inputs[name] for name in names}


def encode_positions(tables: Structs, players: NDArray[np.int8]) -> NDArray[np.uint8]:
    """What the built-in critic sees. `players` [tables, 3] holds `LEARNER`, `SNAPSHOT` or `BOT`."""
    encodings = encodings_of(ruleset_of(tables))
    tables = copied(tables) if encodings.needs_copies else tables
    positions, structs = _zero_rows(len(tables), encodings.position)
    encodings.write_positions(tables, players, structs)
    return positions


def _count_options(views: Structs) -> _Counts:
    counts = np.empty((2, len(views)), np.int64)
    encodings_of(ruleset_of(views)).count_options(views, counts)
    ends = counts.cumsum(axis=1) if len(views) > 1 else counts
    return (ends, ends.item(0, -1), ends.item(1, -1)) if len(views) else (ends, 0, 0)


def _encode_options(views: Structs, counts: _Counts) -> Options:
    ruleset, (ends, num_frames, num_options) = ruleset_of(views), counts
    encodings = encodings_of(ruleset)
    views = copied(views) if encodings.needs_copies else views
    frames, frame_structs = _zero_rows(num_frames, encodings.frame)
    options, option_structs = _zero_rows(num_options, encodings.option)
    option_frames, option_actions = np.empty(num_options, np.int64), np.empty(num_options, np.int64)
    masks = np.empty((len(views), ruleset.num_actions), np.int8)
    encodings.write_options(views, ends, frame_structs, option_structs, option_frames, option_actions, masks)
    return Options(frames, options, option_frames, option_actions, masks)


def _encode_order(views: Structs, counts: _Counts) -> Order:
    ends, num_frames, num_options = counts
    frames, frame_structs = _zero_rows(num_frames, FRAME_ORDER)
    options, option_structs = _zero_rows(num_options, OPTION_ORDER)
    write_order(views, ends, frame_structs, option_structs)
    return Order(frames, options)


def _zero_rows(count: int, struct: np.dtype[np.void]) -> tuple[NDArray[np.uint8], Structs]:
    """Rows of bytes for a network, and the same memory as structs for a kernel."""
    rows = np.zeros((count, struct.itemsize), np.uint8)
    return rows, np.frombuffer(rows, struct)
