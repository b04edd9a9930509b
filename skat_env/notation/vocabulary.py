"""The words for suits and ranks, in capitals: English, German, and the browser table's Arabic."""

import re
import unicodedata

from skat_env.engine.cards import NUM_RANKS
from skat_env.notation.names import RANK_LETTERS, SUIT_LETTERS, SUIT_SYMBOLS


def _numbered(*rows: str) -> dict[str, int]:
    return {word: number for number, row in enumerate(rows) for word in row.split()}


SYMBOLS = _numbered(*SUIT_SYMBOLS)
ENGLISH_SUITS = _numbered("C CLUB CLUBS", "S SPADE SPADES", "H HEART HEARTS", "D DIAMOND DIAMONDS")
GERMAN_DECK_SUITS = _numbered(
    "EICHEL EICHELN ECKERN", "GRÜN GRUEN BLATT LAUB GRAS", "ROT", "SCHELLE SCHELLEN SCHELL"
)
GERMAN_SUITS = GERMAN_DECK_SUITS | _numbered(
    "KREUZ KR TREFF", "PIK PI P SCHIPPE SCHIPPEN", "HERZ HE HZ", "KARO KA CARO"
)
SUITS = SYMBOLS | ENGLISH_SUITS | GERMAN_SUITS | _numbered("سباتي", "بستوني", "كبة", "ديناري")

GERMAN_RANKS = _numbered(
    "SIEBEN",
    "ACHT",
    "NEUN",
    "D DAME DAMEN O OBER",
    "KÖNIG KÖNIGE KOENIG KONIG KÖ",
    "Z ZEHN ZEHNEN",
    "ASS ASSE AS DAUS SAU",
    "B BU BUB BUBE BUBEN BAUER BAUERN JUNGE JUNGEN U UNTER WENZEL",
)
RANKS = (
    GERMAN_RANKS
    | _numbered("7 SEVEN", "8 EIGHT", "9 NINE", "Q QUEEN", "K KING", "T 10 TEN", "A ACE", "J JACK")
    | _numbered("SEVENS", "EIGHTS", "NINES", "QUEENS", "KINGS", "TENS", "ACES", "JACKS")
    | _numbered("السبعة", "الثمانية", "التسعة", "البنت", "الشايب", "العشرة", "الآص", "الولد")
)

# Unicode's playing cards, which OpenSpiel prints, have a row for each suit, and a knight below the queen.
_GLYPH_ROWS = dict(zip("♠♥♦♣", range(0x1F0A0, 0x1F0E0, 16), strict=True))
_GLYPH_PLACES = {"A": 1, "7": 7, "8": 8, "9": 9, "T": 10, "J": 11, "Q": 13, "K": 14}
_PLAIN_FORMS: dict[int, str] = {
    **{
        row + place: f" {symbol}{rank} "
        for symbol, row in _GLYPH_ROWS.items()
        for rank, place in _GLYPH_PLACES.items()
    },
    **dict(zip(map(ord, "♧♤♡♢❤"), SUIT_SYMBOLS + "♥", strict=True)),
}
# What phones add to a suit symbol, editors to the start of a file, and browsers to right-to-left text.
_INVISIBLE = re.compile("[\ufe0e\ufe0f\ufeff\u061c\u200b-\u200f\u202a-\u202e\u2066-\u2069]")


def normalize(text: str) -> str:
    """The text with one form of each symbol and umlaut, and no invisible marks."""
    return unicodedata.normalize("NFC", _INVISIBLE.sub("", text)).translate(_PLAIN_FORMS).strip()


def card_of(suit: str, rank: str) -> int:
    return SUITS[suit] * NUM_RANKS + RANKS[rank]


def _may_be_one_word(suit: str, rank: str) -> bool:
    """A suit's initial takes few ranks, or `pass` would be the ace of Pik, and typos would be cards."""
    if suit in ("H", "P"):
        return len(rank) == 1 or rank == "10"
    if suit in tuple(SUIT_LETTERS):
        return rank in (*_LETTER_RANKS, "B")
    return rank != "D" or suit not in GERMAN_DECK_SUITS


_LETTER_RANKS = (*RANK_LETTERS, "10")
ONE_WORD_CARDS = {
    **{suit + rank: (suit, rank, False) for suit in SUITS for rank in RANKS if _may_be_one_word(suit, rank)},
    **{rank + suit: (suit, rank, True) for suit in SUIT_LETTERS for rank in _LETTER_RANKS},
    **{rank + suit: (suit, rank, True) for suit in SYMBOLS for rank in RANKS},
}
"""For each: its suit, its rank, and whether the rank comes first."""
