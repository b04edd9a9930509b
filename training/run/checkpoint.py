"""`Checkpoint`: a trainer's state as a file."""

import io
import zipfile
from pathlib import Path
from typing import Self

import torch

from skat_env import __version__
from skat_env.errors import SkatError
from skat_env.game.rulesets import RULESETS
from skat_training.config import parse_config
from skat_training.ppo.state import TrainerState

CHECKPOINT_VERSION = 1
MAX_CHECKPOINT_BYTES = 2**32


class Checkpoint(TrainerState):
    def to_bytes(self) -> bytes:
        buffer = io.BytesIO()
        header = {
            "version": CHECKPOINT_VERSION,
            "skat_env": __version__,
            "ruleset": self.config.rules.file_name,
            "config": self.config.model_dump(),
        }
        torch.save(vars(self) | header, buffer)
        return buffer.getvalue()

    @classmethod
    def from_bytes(cls, content: bytes, origin: str) -> Self:
        try:
            # torch does not check its archive's checksums, and would load flipped bits as weights.
            if zipfile.ZipFile(io.BytesIO(content)).testzip():
                raise zipfile.BadZipFile
            fields = torch.load(io.BytesIO(content), map_location="cpu", weights_only=True)
            version, ruleset = fields.pop("version"), fields.pop("ruleset")
            fields.pop("skat_env", None)
            checkpoint = cls(**fields) if version == CHECKPOINT_VERSION else None
        except Exception:  # Damage surfaces as almost any error.
            raise SkatError(
                f"{origin} is truncated, damaged or no checkpoint; restore it from a copy"
            ) from None
        if checkpoint is None:
            raise SkatError(f"{origin} is a checkpoint of version {version!r}; upgrade skat-env to read it")
        if ruleset not in (known := [each.file_name for each in RULESETS]):
            raise SkatError(f"{origin} is for the ruleset {ruleset!r}, not {' or '.join(known)}")
        checkpoint.config = parse_config(fields["config"], origin, typed=())
        return checkpoint

    @classmethod
    def read(cls, path: Path) -> Self:
        if not path.is_file():
            raise SkatError(f"there is no checkpoint at {path}")
        if path.suffix.lower() == ".onnx" and not zipfile.is_zipfile(path):
            raise SkatError(f"{path} is a policy file already, and no checkpoint")
        if path.stat().st_size > MAX_CHECKPOINT_BYTES:
            raise SkatError(f"{path} is no checkpoint: it is larger than {MAX_CHECKPOINT_BYTES >> 30} GB")
        return cls.from_bytes(path.read_bytes(), str(path))
