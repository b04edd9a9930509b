"""The policy format: one ONNX file that maps named encodings of a view to a logit for each action."""

import json
from collections.abc import Collection, Mapping
from typing import Any

from skat_env.encoding.encodings import (
    ENCODING_VERSIONS,
    INPUT_ENCODINGS,
    encodings_of,
)
from skat_env.errors import SkatError
from skat_env.game.rulesets import DEFAULT_RULESET, RULESETS, Ruleset

POLICY_VERSION = 1
METADATA_KEY = "skat_env"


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


def read_metadata(properties: Mapping[str, str], num_logits: object = None) -> dict[str, Any]:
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
