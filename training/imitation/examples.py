"""The decisions in record files, as examples to learn from. Files of any size stream."""

import zlib
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import NamedTuple
from unicodedata import normalize

import numpy as np
from numpy.typing import NDArray

from skat_env.engine.many import Ints
from skat_env.engine.state import NO_TARGET
from skat_env.engine.types import Structs
from skat_env.errors import SkatError, suggestion
from skat_env.game import Ruleset
from skat_env.game.tables import action_masks
from skat_env.records import Record, read_records, view_batches

BUFFER_DECISIONS = 2**18
"""So many are shuffled together, and at most so many held-out ones are kept."""


class Examples(NamedTuple):
    views: Structs
    actions: Ints
    tables: Structs
    """With all cards. A game whose record hides any is skipped by the reader."""

    def at(self, rows: Ints | NDArray[np.bool_]) -> "Examples":
        return Examples(*(column[rows] for column in self))


def joined(parts: Sequence[Examples]) -> Examples:
    columns = zip(*parts, strict=True)
    return Examples(*(np.concatenate(column, dtype=column[0].dtype) for column in columns))


def first_ruleset(files: Sequence[Path], ruleset: Ruleset) -> Ruleset:
    """Our own records say their ruleset, and ISS games are read under `ruleset`."""
    records = (record for file in files for record in read_records(file, lambda _: None, ruleset))
    return next((record.game.ruleset for record in records), ruleset)


class Corpus:
    """The chosen players' real choices: a forced move teaches nothing. Making it reads the files once."""

    def __init__(
        self,
        files: Sequence[Path],
        ruleset: Ruleset,
        players: Iterable[str] | None,
        min_rating: float | None,
        held_out_share: float,
    ) -> None:
        self._files, self._ruleset, self._held_out_share = files, ruleset, held_out_share
        self._players = None if players is None else [players] if isinstance(players, str) else list(players)
        self._min_rating = min_rating
        self.games = self.decisions = self.held_out_decisions = 0
        self.has_matches = False
        self._names: set[str] = set()
        self.skipped: Counter[str] = Counter()
        self.held_out: list[Examples] = []
        self._kept: list[Examples] = []
        """All examples, if they fit in the buffer."""

        for learned, held_out in self._batches(is_first_pass=True):
            self.decisions += len(learned.actions)
            self.has_matches |= bool((learned.views["public"]["target"] != NO_TARGET).any())
            if self.decisions > BUFFER_DECISIONS:
                self._kept.clear()
            elif len(learned.actions):
                self._kept.append(learned)
            if len(held_out.actions) and self.held_out_decisions < BUFFER_DECISIONS:
                self.held_out_decisions += len(held_out.actions)
                self.held_out.append(held_out)
        if not self.decisions:
            raise SkatError(f"there is nothing to learn from: {self._why_empty()}")
        for name in self._players or ():
            if normalize("NFC", name) not in self._names:
                raise SkatError(f"the files hold no player named {name!r}{suggestion(name, self._names)}")

    def minibatches(self, size: int, generator: np.random.Generator) -> Iterator[Examples]:
        """One epoch, shuffled a buffer at a time."""
        for examples in self._buffers():
            order = generator.permutation(len(examples.actions))
            yield from map(examples.at, np.array_split(order, max(1, len(order) // size)))

    def _buffers(self) -> Iterator[Examples]:
        parts, count = [], 0
        for part in self._kept or (learned for learned, _ in self._batches()):
            parts.append(part)
            if (count := count + len(part.actions)) >= BUFFER_DECISIONS:
                yield joined(parts)
                parts, count = [], 0
        if count:
            yield joined(parts)

    def _batches(self, is_first_pass: bool = False) -> Iterator[tuple[Examples, Examples]]:
        """The examples to learn from and those held out, for some games at a time."""
        is_held_out: list[bool] = []

        def records() -> Iterator[Record]:
            for file in self._files:
                reader = read_records(file, None if is_first_pass else lambda _: None, self._ruleset)
                for record in reader:
                    is_held_out.append(self._is_held_out(record))
                    self._names.update(normalize("NFC", name) for name in record.players or ())
                    yield record
                if is_first_pass:
                    self.games += reader.loaded
                    self.skipped += reader.skipped

        first_game = 0
        for batch in view_batches(records(), players=self._players, min_rating=self._min_rating):
            examples = Examples(batch.views, batch.action, batch.tables)
            is_choice = action_masks(batch.views).sum(axis=1) > 1
            apart = np.array(is_held_out)[batch.game - first_game]
            first_game += len(is_held_out)
            is_held_out.clear()
            yield examples.at(is_choice & ~apart), examples.at(is_choice & apart)

    def _is_held_out(self, record: Record) -> bool:
        """By the cards, so that a deal that was played twice is never on both sides."""
        cards = bytes(card for hand in sorted(record.game.dealt.hands) for card in hand)
        return zlib.crc32(cards) < self._held_out_share * 2**32

    def _why_empty(self) -> str:
        if not self.games:
            skipped = ", ".join(f"{count:,} {reason}" for reason, count in self.skipped.items())
            return (
                f"the files hold no game of the ruleset {self._ruleset.name} (skipped: {skipped or 'none'})"
            )
        if self.held_out:
            return f"all of the {self.games:,} game(s) that count are held out; add more, or use --held-out 0"
        wanted = [f"named {' or '.join(map(repr, self._players))}"] if self._players else []
        wanted += [] if self._min_rating is None else [f"rated {self._min_rating:g} or more"]
        return f"in {self.games:,} game(s), no player {' and '.join(wanted) or 'at all'} makes a choice"
