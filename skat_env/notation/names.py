"""The names of cards, contracts and actions."""

import sys
from collections.abc import Iterable
from typing import TypeAlias

from skat_env.engine.cards import NUM_RANKS

SUIT_LETTERS = "CSHD"
SUIT_SYMBOLS = "♣♠♥♦"
RANK_LETTERS = "789QKTAJ"
CONTRACT_NAMES = ("clubs", "spades", "hearts", "diamonds", "grand")
PHASE_NAMES = ("discard", "contract", "play", "over")
CARD_NAMES = tuple(suit + rank for suit in SUIT_LETTERS for rank in RANK_LETTERS)
ACTION_NAMES = CARD_NAMES + CONTRACT_NAMES

# Tournament Skat keeps each of those numbers, and adds its own.
TOURNAMENT_CONTRACT_NAMES = (*CONTRACT_NAMES, "null")
TOURNAMENT_PHASE_NAMES = (*PHASE_NAMES, "auction", "pickup", "announcement")
POSITION_NAMES = ("forehand", "middlehand", "rearhand")
ANNOUNCEMENT_NAMES = ("plain", "schneider", "schwarz", "ouvert")
TOURNAMENT_ACTION_NAMES = (
    *CARD_NAMES,
    *TOURNAMENT_CONTRACT_NAMES,
    *("pass", "bid", "hold", "jump", "pickup", "hand"),
    *ANNOUNCEMENT_NAMES,
)

CardLike: TypeAlias = int | str
Cards: TypeAlias = str | Iterable[CardLike]


def card_names(cards: Iterable[int]) -> list[str]:
    return [CARD_NAMES[card] for card in cards]


def card_symbol(card: int) -> str:
    """A card for people to read: `♥10`."""
    suit, rank = divmod(card, NUM_RANKS)
    return SUIT_SYMBOLS[suit] + RANK_LETTERS[rank].replace("T", "10")


def suits_for_stdout(text: str) -> str:
    """The text with letters for the suit symbols, if the output's encoding lacks them."""
    has_symbols = SUIT_SYMBOLS.encode(getattr(sys.stdout, "encoding", None) or "utf-8", "ignore")
    return text if has_symbols else text.translate(str.maketrans(SUIT_SYMBOLS, SUIT_LETTERS))
