"""Where the releases' files are, and how today's results are compared with theirs."""

import hashlib
import json
from pathlib import Path

import numpy as np
import pytest

FIXTURES = Path(__file__).parents[1] / "fixtures"
FIRST = FIXTURES / "release-0.1.0"
SECOND = FIXTURES / "release-8188bc8"
"""It has the first's version number, so it goes by its commit."""
RULESETS = ("dealer-declares", "tournament")


def read_json(path):
    return json.loads(path.read_text("utf-8"))


def read_lines(path):
    return [json.loads(line) for line in path.read_text("utf-8").splitlines()]


def read_named(path):
    return dict(read_lines(path))


def digest(arrays):
    return hashlib.sha256(b"".join(np.asarray(array).tobytes() for array in arrays)).hexdigest()[:16]


def differences(new, old, tolerance=1e-6, path=""):
    """Where new JSON lacks or changes something that the old had. It may add keys, and name its version."""
    if isinstance(old, dict) and isinstance(new, dict):
        pairs = [(key, new.get(key, "nothing"), old[key]) for key in old if key != "skat_env"]
    elif isinstance(old, list) and isinstance(new, list | tuple) and len(new) == len(old):
        pairs = zip(range(len(old)), new, old, strict=True)
    else:
        expected = pytest.approx(old, rel=tolerance, abs=tolerance) if isinstance(old, float) else old
        return [] if new == expected else [f"{path} is {new!r}, but was {old!r}"]
    return [line for key, one, other in pairs for line in differences(one, other, tolerance, f"{path}/{key}")]
