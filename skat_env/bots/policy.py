"""`PolicyBot`: a policy file as a player, run by onnxruntime."""

import os
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from skat_env.bots.base import Bot, check_ruleset, check_views, struct_of
from skat_env.bots.episodes import as_in_training, trained_length
from skat_env.bots.policy_file import read_metadata
from skat_env.encoding.encodings import INPUT_ENCODINGS, encode_inputs, encode_observations
from skat_env.engine.many import Ints
from skat_env.engine.types import Structs
from skat_env.errors import SkatError
from skat_env.game.rulesets import find_ruleset, ruleset_of
from skat_env.game.seeds import Seed, derive_seed
from skat_env.game.tables import Tables, action_masks
from skat_env.game.view import SeatView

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
            for count in (1, 3):  # A graph may be bound to one size without saying so.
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
        if dtypes.get("observation") == "uint8":  # The environments' uint8 form, which is no cast.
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
        # Weights in a second file would be taken from the working folder, whoever's they are.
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
        self.metadata = read_metadata(self._session.get_modelmeta().custom_metadata_map, *widths)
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
