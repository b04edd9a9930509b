"""Finished pairings on disk: one small JSON file each, named by a hash of all that decided its result."""

import functools
import hashlib
import json
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from skat_env.evaluation.intervals import Floats
from skat_env.evaluation.players import Player
from skat_env.evaluation.ratings import Wins
from skat_env.evaluation.results import format_header
from skat_env.files import write_atomically
from skat_env.game.rulesets import DEFAULT_RULESET, Ruleset

_PACKAGE = Path(__file__).parent.parent
_SIXTHS = 6
"""An edge in tournament points is a mean of three halves, so its sixths are whole."""


class PairingStore:
    """Without a folder it keeps nothing, and it never keeps the pairings of a user's code."""

    def __init__(
        self,
        folder: Path | None,
        players: list[Player],
        deals: int,
        seed: int,
        ruleset: Ruleset = DEFAULT_RULESET,
    ) -> None:
        self.folder, self.deals, self.seed, self.ruleset = folder, deals, seed, ruleset
        self.identities = [player.identity() if folder else None for player in players]
        if folder is not None:
            folder.mkdir(parents=True, exist_ok=True)

    def load(self, pair: tuple[int, int]) -> NDArray[Any] | None:
        """`Wins` or, with an auction, each deal's edge, if a whole file with these settings is there."""
        if (path := self._path(pair)) is None:
            return None
        decode = decode_edges if self.ruleset.has_auction else decode_pairing
        try:
            return decode(path.read_text(encoding="utf-8-sig"), self._settings(pair))
        except (OSError, ValueError, LookupError, TypeError):
            return None

    def save(self, pair: tuple[int, int], wins: NDArray[Any]) -> None:
        if (path := self._path(pair)) is None:
            return
        if self.ruleset.has_auction:
            found = {"edge_sixths": np.rint(wins * _SIXTHS).astype(int).tolist()}
        else:
            found = {"declarer_won": [np.packbits(row).tobytes().hex() for row in wins]}
        write_atomically(path, json.dumps({"settings": self._settings(pair), **found}) + "\n")

    def _settings(self, pair: tuple[int, int]) -> dict[str, Any]:
        bots = [self.identities[index] for index in pair]
        settings = {"code": _code_digest(), "bots": bots, "deals": self.deals, "seed": self.seed}
        return format_header("skat-pairing", self.ruleset) | settings

    def _path(self, pair: tuple[int, int]) -> Path | None:
        if self.folder is None or None in (settings := self._settings(pair))["bots"]:
            return None
        return self.folder / f"{hashlib.sha256(json.dumps(settings).encode()).hexdigest()[:24]}.json"


def decode_pairing(text: str, settings: dict[str, Any]) -> Wins:
    stored = json.loads(text)
    packed = np.array([list(bytes.fromhex(row)) for row in stored["declarer_won"]], np.uint8)
    if stored["settings"] != settings or packed.shape != (2, (settings["deals"] + 7) // 8):
        raise ValueError("the file holds another pairing")
    return np.unpackbits(packed, axis=1, count=settings["deals"]).astype(bool)


def decode_edges(text: str, settings: dict[str, Any]) -> Floats:
    stored = json.loads(text)
    sixths = np.array(stored["edge_sixths"])
    if stored["settings"] != settings or sixths.shape != (settings["deals"],) or sixths.dtype.kind != "i":
        raise ValueError("the file holds another pairing")
    return np.asarray(sixths / _SIXTHS)


@functools.cache
def _code_digest() -> str:
    """The version alone would miss an edit to a built-in bot in a checkout."""
    files = sorted(_PACKAGE.rglob("*.py"))
    return hashlib.sha256(b"".join(file.read_bytes() for file in files)).hexdigest()
