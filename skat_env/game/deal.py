"""`Deal`: the 32 cards of a round, checked."""

from collections import Counter
from collections.abc import Iterable, Mapping
from typing import Any, NamedTuple, Self

import numpy as np

from skat_env.engine.cards import NUM_CARDS, card_set
from skat_env.engine.chance import Streams
from skat_env.engine.state import HAND_SIZE, NUM_SEATS, SKAT_SIZE
from skat_env.engine.types import Structs
from skat_env.errors import SkatError, list_of, one_of
from skat_env.notation import card_names, parse_cards


class Deal(NamedTuple):
    """Three hands of ten and the skat, each sorted by card id."""

    hands: tuple[tuple[int, ...], ...]
    skat: tuple[int, ...]

    @classmethod
    def parse(cls, hands: Any, skat: Any = None) -> Self:
        """Read cards in any notation. Without a skat, it is the two cards that no hand holds."""
        hands = [parse_cards(hand) for hand in list_of("hands", "hands", hands, NUM_SEATS)]
        for seat, hand in enumerate(hands):
            if len(hand) != HAND_SIZE:
                raise SkatError(f"seat {seat} has {len(hand)} cards, but a hand has {HAND_SIZE}")
        held = [card for hand in hands for card in hand]
        skat = set(range(NUM_CARDS)).difference(held) if skat is None else _parse_skat(skat)
        refuse_duplicates([*held, *skat])
        return cls(tuple(tuple(sorted(hand)) for hand in hands), tuple(sorted(skat)))

    @classmethod
    def around_skat(cls, skat: Any, stream: Streams) -> Self:
        """This skat, and random hands of the other cards."""
        skat = _parse_skat(skat)
        shuffled = np.random.default_rng(stream).permutation(np.setdiff1d(range(NUM_CARDS), skat))
        return cls.parse(shuffled.reshape(NUM_SEATS, HAND_SIZE), skat)

    @classmethod
    def parse_all(cls, deals: Any) -> list[Self]:
        """Read a list of `{"hands": ..., "skat": ...}`."""
        parsed = []
        for index, deal in enumerate(list_of("deals", "deals", deals)):
            fields = deal._asdict() if isinstance(deal, Deal) else deal
            try:
                if not isinstance(fields, Mapping) or "hands" not in fields:
                    raise SkatError(f"expected a dict with hands and skat, not {deal!r}")
                parsed.append(cls.parse(**{one_of("key", key, cls._fields): fields[key] for key in fields}))
            except SkatError as error:
                raise SkatError(f"deals[{index}]: {error}") from None
        return parsed

    def lay_on(self, record: Structs) -> None:
        """Put these cards on a table that is about to start a round."""
        record["hands"] = [card_set(hand) for hand in self.hands]
        record["skat"] = card_set(self.skat)


def _parse_skat(skat: Any) -> list[int]:
    cards = parse_cards(skat)
    if len(cards) != SKAT_SIZE:
        raise SkatError(f"the skat has {len(cards)} cards, but it must have {SKAT_SIZE}")
    refuse_duplicates(cards)
    return cards


def refuse_duplicates(cards: Iterable[int]) -> None:
    if repeated := [card for card, times in Counter(cards).items() if times > 1]:
        raise SkatError(f"duplicate card: {', '.join(card_names(repeated))} may appear only once")
