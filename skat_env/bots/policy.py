"""A policy is one ONNX file that maps named encodings of a view to a logit for each action.

`PolicyBot` plays one with onnxruntime. The functions below it write and read the file's metadata.
"""

import json
import os
from collections.abc import Collection, Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from skat_env.bots.base import Bot, check_ruleset, check_views, struct_of
from skat_env.encoding.encodings import (
    ENCODING_VERSIONS,
    INPUT_ENCODINGS,
    encode_inputs,
    encode_observations,
    encodings_of,
)
from skat_env.engine.many import Ints
from skat_env.engine.state import NO_TARGET, NOBODY
from skat_env.engine.types import Structs
from skat_env.errors import SkatError
from skat_env.game.rulesets import DEFAULT_RULESET, RULESETS, Ruleset, find_ruleset, ruleset_of
from skat_env.game.seeds import Seed, derive_seed
from skat_env.game.settings import SINGLE_ROUND, MatchLength, match_length
from skat_env.game.tables import Tables, action_masks
from skat_env.game.view import SeatView

POLICY_VERSION = 1
METADATA_KEY = "skat_env"
MAX_POLICY_BYTES = 2**28
_ROWS_PER_RUN = 512  # Small enough for the activations to stay in the processor's cache.
_MAX_FIXED_ROWS = 4096
_DTYPES = {"tensor(float)": "float32", "tensor(double)": "float64"}
_NAMES_ANOTHER_FILE = b"\n\x08location"  # The key of a tensor's external data, as protobuf stores it.


class PolicyBot(Bot):
    """Plays a policy's best action, or samples from it. It runs on one thread and needs no torch."""

    metadata: dict[str, Any]
    """The format version, the ruleset, the encodings' versions, and how the policy was trained."""
    content: bytes
    """The file as it was when it was loaded."""

    def __init__(self, path: str | os.PathLike[str], seed: Seed = None, *, sample: bool = False) -> None:
        self.path, self.sample = Path(path), sample
        self.seed(seed)
        try:
            if not self.path.is_file() or self.path.stat().st_size > MAX_POLICY_BYTES:
                raise SkatError(f"a policy is a file of at most {MAX_POLICY_BYTES >> 20} MB")
            self.content = self.path.read_bytes()
            self._open()
            for count in (1, 3):  # A graph may need one batch size without declaring it.
                self._logits(Tables(count, seed=0, ruleset=self.metadata["ruleset"]).views())
        except (SkatError, OSError, UnicodeError, RecursionError) as error:
            raise SkatError(f"{self.path} is no usable policy: {error}") from None

    def seed(self, seed: Seed) -> None:
        self._generator = np.random.default_rng(derive_seed(seed, "policy bot"))

    def act_batch(self, views: Structs) -> Ints:
        views = check_views(views)
        masks = action_masks(views)
        actions: Ints = masks.argmax(axis=1)
        choices = np.flatnonzero(masks.sum(axis=1) > 1)
        if len(choices):
            logits = self._logits(views.take(choices))
            if self.sample:
                logits = logits + self._generator.gumbel(size=logits.shape)
            actions[choices] = logits.argmax(axis=1)
        return actions

    def probabilities(self, view: SeatView) -> NDArray[np.float32]:
        return np.asarray(self.probabilities_batch(struct_of(view))[0])

    def probabilities_batch(self, views: Structs) -> NDArray[np.float32]:
        """[views, actions]"""
        logits = self._logits(check_views(views))
        weights = np.exp(logits - logits.max(axis=1, keepdims=True))
        return np.asarray(weights / weights.sum(axis=1, keepdims=True), np.float32)

    def _logits(self, views: Structs) -> NDArray[np.floating[Any]]:
        """[views, actions], with minus infinity for illegal actions."""
        check_ruleset(self, self.path.name, ruleset_of(views))
        views = as_in_training(views, self._trained_length)
        starts = range(0, len(views), self._rows_per_run)
        logits = np.concatenate([self._run(views[start : start + self._rows_per_run]) for start in starts])
        logits = np.where(action_masks(views), logits, -np.inf)
        if not np.isfinite(logits.max(axis=1)).all():
            raise SkatError("the policy's logits are not finite")
        return logits

    def _run(self, views: Structs) -> NDArray[Any]:
        count = len(views)
        if self._has_fixed_rows:
            views = views.take(np.arange(self._rows_per_run) % count)
        try:
            logits = np.asarray(self._session.run(None, self._inputs(views))[0])
        except Exception as error:  # onnxruntime's errors share no narrower base class.
            raise SkatError(f"the policy fails on its inputs: {' '.join(str(error).split())}") from None
        if logits.shape != (len(views), num_actions := ruleset_of(views).num_actions):
            raise SkatError(
                f"the policy returns shape {logits.shape}, not {num_actions} logits for each view"
            )
        if logits.dtype.kind not in "fiub":
            raise SkatError(f"the policy returns {logits.dtype} values, not numbers")
        return logits[:count]

    def _inputs(self, views: Structs) -> dict[str, NDArray[Any]]:
        dtypes = self._input_dtypes
        if dtypes.get("observation") == "uint8":  # The environments' uint8 form is more than a cast.
            inputs = encode_inputs(views, dtypes.keys() - {"observation"})
            inputs["observation"] = encode_observations(views, np.uint8)
        else:
            inputs = encode_inputs(views, dtypes)
        for name, array in inputs.items():
            if array.dtype.kind == "f" and not dtypes[name].startswith("float"):
                raise SkatError(
                    f"its input {name} is {dtypes[name]}, which cannot hold fractions; use float32"
                )
        return {name: array.astype(dtypes[name], copy=False) for name, array in inputs.items()}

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
                    "its weights are in a second file, but a policy is one file; export it with "
                    "external_data=False, or run onnx.save(onnx.load(path), path)"
                ) from None
            reason = " ".join(str(error).rpartition(" : ")[2].split())[-160:]
            raise SkatError(f"it is not a whole ONNX model that onnxruntime can load ({reason})") from None
        widths = [size for output in self._session.get_outputs()[:1] for size in output.shape[-1:]]
        self.metadata = _read_metadata(self._session.get_modelmeta().custom_metadata_map, *widths)
        self.rulesets = (find_ruleset(self.metadata["ruleset"]).name,)
        self._trained_length = trained_length(self.metadata)
        inputs = self._session.get_inputs()
        names = [wanted.name for wanted in inputs]
        if not names or not set(names) <= INPUT_ENCODINGS.keys():
            raise SkatError(f"its inputs are {names}, but a policy takes observation and action_mask")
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


def _read_metadata(properties: Mapping[str, str], num_logits: object = None) -> dict[str, Any]:
    """Check a file's metadata. Without any, it is for version 1 of the ruleset that has so many actions."""
    if METADATA_KEY not in properties:
        fitting = next((each for each in RULESETS if each.num_actions == num_logits), DEFAULT_RULESET)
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
    is_unfamiliar = (views["public"]["target"] == NO_TARGET) != (length == SINGLE_ROUND)
    if length is None or not is_unfamiliar.any():
        return views
    views, public = views.copy(), views["public"][is_unfamiliar]
    # Only without an auction do the tricks of this round count towards the scores at once.
    scores = 0 * public["scores"] if ruleset_of(views).has_auction else public["trick_points"]
    is_won = (length != SINGLE_ROUND) & (scores.max(axis=1) >= length.target)
    public["target"], public["max_rounds"] = length
    public["scores"], public["round_index"] = scores, 0
    public["first_to_target"] = np.where(is_won, scores.argmax(axis=1), NOBODY)
    views["public"][is_unfamiliar] = public
    return views
