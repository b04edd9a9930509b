"""`NetworkFile`: one ONNX file that maps named encodings of a view to named outputs.

A policy has the output `logits`, and a belief has `hidden_cards`. The functions below the class write and
read the file's metadata.
"""

import json
import os
from collections.abc import Collection, Iterable, Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any, Literal, TypeAlias

import numpy as np
from numpy.typing import NDArray

from skat_env.encoding.encodings import (
    ENCODING_VERSIONS,
    INPUT_ENCODINGS,
    encode_inputs,
    encode_observations,
    encodings_of,
    observation_layout,
)
from skat_env.engine.cards import NUM_CARDS
from skat_env.engine.state import NO_TARGET, NOBODY, NUM_SEATS
from skat_env.engine.types import Structs
from skat_env.errors import SkatError
from skat_env.game.rulesets import DEFAULT_RULESET, RULESETS, Ruleset, find_ruleset, ruleset_of
from skat_env.game.settings import SINGLE_ROUND, MatchLength, match_length
from skat_env.game.tables import Tables, view_structs
from skat_env.game.view import SeatView

Views: TypeAlias = Structs | Iterable[SeatView] | SeatView
Arrays: TypeAlias = dict[str, NDArray[Any]]

POLICY_VERSION = 1
METADATA_KEY = "skat_env"
MAX_POLICY_BYTES = 2**28
_ROWS_PER_RUN = 512  # Small enough for the activations to stay in the processor's cache.
_MAX_FIXED_ROWS = 4096
_DTYPES = {"tensor(float)": "float32", "tensor(double)": "float64"}
_NAMES_ANOTHER_FILE = b"\n\x08location"  # The key of a tensor's external data, as protobuf stores it.
_FURTHER_OUTPUTS = {"values": (NUM_SEATS,), "hidden_cards": (NUM_CARDS, 3)}  # The shape of one view's row.


class NetworkFile:
    """Runs a policy's or a belief's file with onnxruntime, on one thread and without torch."""

    content: bytes
    """The file as it was when it was loaded."""
    metadata: dict[str, Any]
    """The format version, the ruleset, the encodings' versions, and how the network was trained."""
    ruleset: Ruleset
    output_names: tuple[str, ...]
    logits_name: str | None
    """The output that a bot plays by: `logits`, or else the first. A mere belief has none."""

    def __init__(self, path: str | os.PathLike[str], kind: Literal["policy", "belief"] = "policy") -> None:
        """Refuse a file that cannot give the output that its `kind` needs."""
        self.path, self._kind = Path(path), kind
        try:
            if not self.path.is_file() or self.path.stat().st_size > MAX_POLICY_BYTES:
                raise SkatError(f"a {kind} is a file of at most {MAX_POLICY_BYTES >> 20} MB")
            self.content = self.path.read_bytes()
            self._open()
            self._check_input_dtypes()
            for count in (1, 3):  # A graph may need one batch size without declaring it.
                self.outputs(self._examples(count), [self._needed_output()])
        except (SkatError, OSError, UnicodeError, RecursionError) as error:
            raise SkatError(f"{self.path} is no usable {kind}: {error}") from None

    def inputs(self, views: Views) -> Arrays:
        """The arrays that the file takes for these views, by name."""
        views = self._prepared(views)
        return self._encode(views) if len(views) else _without_rows(self._encode(self._examples(1)))

    def outputs(self, views: Views, names: Collection[str] | None = None) -> Arrays:
        """The named outputs, or all, as the file gives them: a row for each view, and nothing masked."""
        views, names = self._prepared(views), [*(self.output_names if names is None else names)]
        if not len(views):
            return _without_rows(self._run(self._examples(1), names))
        if len(views) <= self._rows_per_run:
            return self._run(views, names)
        starts = range(0, len(views), self._rows_per_run)
        runs = [self._run(views[start : start + self._rows_per_run], names) for start in starts]
        return {name: np.concatenate([run[name] for run in runs]) for name in names}

    def _needed_output(self) -> str:
        if self._kind == "belief":
            if "hidden_cards" not in self.output_names:
                raise SkatError(f"it has no output hidden_cards, only {', '.join(self.output_names)}")
            return "hidden_cards"
        if self.logits_name is None:
            raise SkatError("it is a belief, which gives hidden_cards but no logits to play by")
        return self.logits_name

    def _examples(self, count: int) -> Structs:
        return Tables(count, seed=0, ruleset=self.ruleset).views()

    def _prepared(self, views: Views) -> Structs:
        views = view_structs(views.struct if isinstance(views, SeatView) else views)
        if len(views) and (ruleset := ruleset_of(views)) is not self.ruleset:
            raise SkatError(f"{self.path.name} is for the ruleset {self.ruleset.name}, not {ruleset.name}")
        return as_in_training(views, self._trained_length)

    def _run(self, views: Structs, names: list[str]) -> Arrays:
        count = len(views)
        if self._has_fixed_rows:
            views = views.take(np.arange(self._rows_per_run) % count)
        try:
            arrays = [np.asarray(each) for each in self._session.run(names, self._encode(views))]
        except Exception as error:  # onnxruntime's errors share no narrower base class.
            raise SkatError(f"the {self._kind} fails on its inputs: {' '.join(str(error).split())}") from None
        for name, array in zip(names, arrays, strict=True):
            self._check_output(name, array, len(views))
        return {name: array[:count] for name, array in zip(names, arrays, strict=True)}

    def _check_output(self, name: str, array: NDArray[Any], count: int) -> None:
        is_logits = name == self.logits_name
        row = (self.ruleset.num_actions,) if is_logits else _FURTHER_OUTPUTS.get(name, array.shape[1:])
        if array.shape != (count, *row):
            wanted = f"{row[0]} logits" if is_logits else f"{[count, *row]}, which is a row"
            raise SkatError(
                f"the {self._kind}'s output {name} has shape {[*array.shape]}, not {wanted} for each view"
            )
        if array.dtype.kind not in "fiub":
            raise SkatError(f"the {self._kind}'s output {name} holds {array.dtype} values, not numbers")

    def _encode(self, views: Structs) -> Arrays:
        dtypes = self._input_dtypes
        if dtypes.get("observation") == "uint8":  # The environments' uint8 form is more than a cast.
            inputs = encode_inputs(views, dtypes.keys() - {"observation"})
            inputs["observation"] = encode_observations(views, np.uint8)
        else:
            inputs = encode_inputs(views, dtypes)
        return {name: array.astype(dtypes[name], copy=False) for name, array in inputs.items()}

    def _check_input_dtypes(self) -> None:
        for name, dtype in self._input_dtypes.items():
            if name == "observation" and not dtype.startswith(("float", "uint8")):
                raise SkatError(f"its input observation is {dtype}, which cannot hold fractions; use float32")
            if name == "history" and dtype.startswith(("uint", "bool")):
                raise SkatError(f"its input history is {dtype}, which cannot hold -1; use int64")

    def _open(self) -> None:
        import onnxruntime  # Only now, so that other bots do not wait for it.

        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = options.inter_op_num_threads = 1
        options.log_severity_level = 4
        # Otherwise external weights would be read from the working folder, and may be another model's.
        options.add_session_config_entry("session.model_external_initializers_file_folder_path", os.devnull)
        try:
            self._session = onnxruntime.InferenceSession(self.content, options, ["CPUExecutionProvider"])
        except Exception as error:
            if self.content.startswith(b"PK"):
                raise SkatError("it is an archive; if it is a checkpoint, run `skat export` on it") from None
            if _NAMES_ANOTHER_FILE in self.content:
                raise SkatError(
                    f"its weights are in a second file, but a {self._kind} is one file; export it with "
                    "external_data=False, or run onnx.save(onnx.load(path), path)"
                ) from None
            reason = " ".join(str(error).rpartition(" : ")[2].split())[-160:]
            raise SkatError(f"it is not a whole ONNX model that onnxruntime can load ({reason})") from None
        inputs, outputs = self._session.get_inputs(), self._session.get_outputs()
        self.output_names = tuple(each.name for each in outputs)
        self.logits_name = _logits_name(self.output_names)
        shapes = {each.name: each.shape for each in (*outputs, *inputs)}
        shapes["logits"] = shapes.get(self.logits_name, [])
        self.metadata = _read_metadata(
            self._session.get_modelmeta().custom_metadata_map, _fitting_ruleset(shapes)
        )
        self.ruleset = find_ruleset(self.metadata["ruleset"])
        self._trained_length = trained_length(self.metadata)
        names = [wanted.name for wanted in inputs]
        if not names or not set(names) <= INPUT_ENCODINGS.keys():
            raise SkatError(f"its inputs are {names}, but they can be {', '.join(INPUT_ENCODINGS)}")
        self._input_dtypes = {
            wanted.name: _DTYPES.get(wanted.type, wanted.type.removeprefix("tensor(").removesuffix(")"))
            for wanted in inputs
        }
        # Without dynamic shapes, an export takes only as many rows as its example had.
        rows: Any = next(iter(inputs[0].shape), None)
        self._has_fixed_rows = isinstance(rows, int) and 1 <= rows <= _MAX_FIXED_ROWS
        self._rows_per_run: int = rows if self._has_fixed_rows else _ROWS_PER_RUN

    def __getstate__(self) -> dict[str, Any]:
        return {**self.__dict__, "_session": None}

    def __setstate__(self, state: dict[str, Any]) -> None:
        self.__dict__.update(state)
        self._open()


def _logits_name(names: Collection[str]) -> str | None:
    if "hidden_cards" in names and _FURTHER_OUTPUTS.keys() >= set(names):
        return None
    return min(names, key=lambda name: (name != "logits", name in _FURTHER_OUTPUTS), default="logits")


def _without_rows(arrays: Arrays) -> Arrays:
    return {name: array[:0] for name, array in arrays.items()}


def describe_policy(
    inputs: Collection[str], training: Mapping[str, Any], ruleset: Ruleset = DEFAULT_RULESET
) -> str:
    """The metadata for a new policy file with these inputs."""
    names = (encodings_of(ruleset).file_name(INPUT_ENCODINGS[name]) for name in inputs)
    encodings = {name: ENCODING_VERSIONS[name] for name in names}
    return json.dumps(
        {
            "version": POLICY_VERSION,
            "ruleset": ruleset.file_name,
            "encodings": encodings,
            "training": training,
        }
    )


def _fitting_ruleset(shapes: Mapping[str, list[Any]]) -> Ruleset:
    """The ruleset that a file's declared shapes tell. The logits count first."""
    for name in ("logits", "action_mask", "observation", "history"):
        for each in RULESETS:
            widths = {"observation": observation_layout(each).size, "history": each.max_actions}
            if shapes.get(name, [])[1:2] == [widths.get(name, each.num_actions)]:
                return each
    return DEFAULT_RULESET


def _read_metadata(properties: Mapping[str, str], fitting: Ruleset) -> dict[str, Any]:
    """Check a file's metadata. Without any, it is for version 1 of the ruleset that it fits."""
    if METADATA_KEY not in properties:
        return {
            "version": 1,
            "ruleset": fitting.file_name,
            "encodings": {encodings_of(fitting).file_name("observation"): 1},
            "training": {},
        }
    try:
        metadata = {"training": {}, **json.loads(properties[METADATA_KEY])}
        version, ruleset, encodings = metadata["version"], metadata["ruleset"], dict(metadata["encodings"])
    except KeyError as error:
        raise SkatError(f"its metadata lacks the key {error}") from None
    except (ValueError, TypeError) as error:
        raise SkatError(f"its metadata is damaged ({error!r})") from None
    if version != POLICY_VERSION:
        raise SkatError(
            f"it has format version {version!r}, and this skat-env reads {POLICY_VERSION}; upgrade it"
        )
    if ruleset not in (known := [each.file_name for each in RULESETS]):
        raise SkatError(f"it is for the ruleset {ruleset!r}, not {' or '.join(known)}")
    for name, wanted in encodings.items():
        if wanted != ENCODING_VERSIONS.get(name):
            raise SkatError(
                f"it needs version {wanted!r} of the encoding {name!r}; offered: {ENCODING_VERSIONS}"
            )
    return metadata


def trained_length(metadata: Mapping[str, Any]) -> MatchLength | None:
    """The length of the episodes that a policy trained on. It is unknown after imitation of records."""
    match metadata["training"]:
        case {"config": {"mode": mode} as config} as training if "imitation" not in training:
            ruleset = find_ruleset(metadata["ruleset"])
            with suppress(SkatError):  # Another trainer may mean something else by these keys.
                return match_length(mode, config.get("target"), config.get("max_rounds"), ruleset)
    return None


def as_in_training(views: Structs, length: MatchLength | None) -> Structs:
    """Show a match policy a single round as a match's first, and hide the standings from a round policy.

    A network plays badly on inputs that it never met in training.
    """
    if length is None:
        return views
    targets = views["public"]["target"]
    if np.count_nonzero(targets) == (0 if length == SINGLE_ROUND else len(views)):  # `NO_TARGET` is 0.
        return views
    is_unfamiliar = (targets == NO_TARGET) != (length == SINGLE_ROUND)
    views, public = views.copy(), views["public"][is_unfamiliar]
    # Only without an auction do the tricks of this round count towards the scores at once.
    scores = 0 * public["scores"] if ruleset_of(views).has_auction else public["trick_points"]
    is_won = (length != SINGLE_ROUND) & (scores.max(axis=1) >= length.target)
    public["target"], public["max_rounds"] = length
    public["scores"], public["round_index"] = scores, 0
    public["first_to_target"] = np.where(is_won, scores.argmax(axis=1), NOBODY)
    views["public"][is_unfamiliar] = public
    return views
