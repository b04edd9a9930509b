"""A text as tokens: whole cards, card ids, and suits and ranks that stand alone."""

import re
from typing import NamedTuple

from skat_env.engine.cards import NUM_CARDS
from skat_env.errors import SkatError
from skat_env.notation.names import SUIT_SYMBOLS, card_symbol
from skat_env.notation.vocabulary import (
    ENGLISH_SUITS,
    GERMAN_DECK_SUITS,
    GERMAN_RANKS,
    GERMAN_SUITS,
    ONE_WORD_CARDS,
    RANKS,
    SUITS,
    card_of,
)

CARD_IDS = {str(card): card for card in range(NUM_CARDS)}

_DASHES = "-‐‑–—−"
_WORD = re.compile(rf"""([^{_DASHES}\s,;.:|/_+&·•،()\[\]{{}}'"‘’„“”]+)""")
_SYMBOL = re.compile(f"([{SUIT_SYMBOLS}])")
_SHORT_RANK = re.compile("10|[789TJQKABDOUZ]")
_FILLERS = ("AND", "UND", "SOWIE", "THE", "DER", "DIE", "DAS")
_SHORT_UND = re.compile(r"(?<=\s)u\.(?=\s)")
_OF = ("OF", "IN", "VON")


class AmbiguousCardError(SkatError):
    """A text that could mean two cards."""


class Token(NamedTuple):
    """`suit` and `rank` are words of the vocabulary. A card has both, and an id has neither."""

    text: str
    suit: str = ""
    rank: str = ""
    is_rank_first: bool = False
    gap: str = ""
    """The marks and fillers before the next token."""
    has_of: bool = False
    """As in `ten of hearts`."""
    lacks_ranks: bool = False
    """A suit with a dash in place of ranks: a void, or the start of `Herz- und Karo-Dame`."""

    @property
    def is_lone(self) -> bool:
        return self.is_lone_suit or self.is_lone_rank

    @property
    def is_lone_suit(self) -> bool:
        return bool(self.suit) and not self.rank

    @property
    def is_lone_rank(self) -> bool:
        return bool(self.rank) and not self.suit


NO_TOKEN = Token("")


def token_at(tokens: list[Token], place: int) -> Token:
    return tokens[place] if 0 <= place < len(tokens) else NO_TOKEN


def unknown(text: str) -> SkatError:
    return SkatError(f"unknown card {text!r}; write a suit (C S H D) and a rank (7 8 9 10 J Q K A), as in CJ")


def ambiguous(text: str, *meanings: int | str) -> AmbiguousCardError:
    spelled = " or ".join(each if isinstance(each, str) else card_symbol(each) for each in meanings)
    return AmbiguousCardError(
        f"{text!r} is ambiguous: it could mean {spelled}; write each card in full, as in CJ or Kreuz Bube"
    )


def refuse_k_as_suit(word: str) -> None:
    """Kreuz and Karo have one initial."""
    initial, rank = word[:1].upper(), word[1:].upper().strip(_DASHES + " ")
    if initial == "K" and rank in RANKS:
        raise ambiguous(word, card_of("KREUZ", rank), card_of("KARO", rank))


def has_dash(text: str) -> bool:
    return any(dash in text for dash in _DASHES)


def tokenize(text: str) -> list[Token]:
    words = _words(text)
    tokens: list[Token] = []
    last_suit = ""
    for (word, gap), (following, _) in zip(words, [*words[1:], ("", "")], strict=False):
        last, capitals = token_at(tokens, len(tokens) - 1), word.upper()
        is_german_ace = capitals == "AS" and last_suit in GERMAN_SUITS  # Elsewhere it is the ace of spades.
        if is_german_ace or (_is_suit(last, last_suit) and _are_ranks(word)):
            ranks = [capitals] if capitals in RANKS else _SHORT_RANK.findall(capitals)
            tokens += [Token(rank, rank=rank) for rank in ranks]
        elif capitals in _OF and last.is_lone_rank and following.upper() in SUITS:
            tokens[-1] = last._replace(is_rank_first=True, has_of=True)
        elif last.is_lone_rank and last.has_of:
            tokens[-1], last_suit = last._replace(suit=capitals), capitals
        else:
            tokens.append(_token(word))
            last_suit = tokens[-1].suit or last_suit
        last = tokens[-1] = tokens[-1]._replace(gap=gap)
        if has_dash(gap) and _is_suit(last, last_suit) and _lacks_ranks(last, following):
            tokens[-1] = last._replace(suit=last.suit or "D", rank="", lacks_ranks=True)
    return tokens


def _words(text: str) -> list[tuple[str, str]]:
    """Each word, with what stands between it and the next. `♥AK♠7` is four words."""
    words: list[tuple[str, str]] = []
    pieces = _WORD.split(spelled := _SHORT_UND.sub("und", text))
    if spelled != text and any(piece.upper() in GERMAN_DECK_SUITS for piece in pieces):
        raise ambiguous("u.", "und", "Unter")
    for word, gap in zip(pieces[1::2], pieces[2::2], strict=True):
        if word.upper() not in _FILLERS:
            *parts, end = [word] if word.upper() in ONE_WORD_CARDS else filter(None, _SYMBOL.split(word))
            words += [*((part, "") for part in parts), (end, gap)]
        elif words:
            words[-1] = (words[-1][0], words[-1][1] + word + gap)
    return words


def _is_suit(token: Token, last_suit: str) -> bool:
    """A lone D counts as diamonds at the start and after an English suit."""
    return token.is_lone_suit or (token.text.upper() == "D" and last_suit in ("", *ENGLISH_SUITS))


def _are_ranks(word: str) -> bool:
    return word.upper() in RANKS or (bool(word) and not _SHORT_RANK.sub("", word.upper()))


def _lacks_ranks(suit: Token, after_dash: str) -> bool:
    return not _are_ranks(after_dash) or (after_dash.upper() == "D" and suit.suit in ENGLISH_SUITS)


def _token(word: str) -> Token:
    capitals = word.upper()
    if capitals in RANKS and capitals != "AS":  # That is the ace of spades.
        return Token(word, rank=capitals)
    if capitals in SUITS and word != "PiK":  # That is Pi and a king.
        return Token(word, suit=capitals)
    if capitals in ONE_WORD_CARDS:
        return Token(word, *ONE_WORD_CARDS[capitals])
    if word in CARD_IDS:
        return Token(word)
    refuse_k_as_suit(word)
    raise unknown(word)


def resolve_languages(tokens: list[Token]) -> list[Token]:
    """Decide the words that English and German read differently, or refuse them.

    A lone D is a Dame beside a suit symbol or a German suit, and otherwise stands for diamonds.
    """
    is_german = any(
        token.suit in GERMAN_SUITS or (token.rank in GERMAN_RANKS and token.text.upper() != "D")
        for token in tokens
    )
    is_english = any(token.suit in ("C", "S", "D") or token.rank in ("J", "Q", "T") for token in tokens)
    done, suit = [], ""
    for place, token in enumerate(tokens):
        following = token_at(tokens, place + 1)
        if token.text.upper() == "KD" and is_german:
            raise ambiguous(token.text, card_of("D", "K"), card_of("KREUZ", "D"), card_of("KARO", "D"))
        if token.text.upper() == "AS" and token.suit and suit and is_german:
            raise ambiguous(token.text, card_of("S", "A"), card_of(suit, "AS"))
        if token.is_lone_rank and token.rank == "D":
            beside = suit or (following.suit if following.is_lone_suit else "D")
            if beside in GERMAN_DECK_SUITS:
                raise ambiguous(token.text, card_of(beside, "DAME"), card_of(beside, "DAUS"))
            if beside == "H" and tokens[0].suit and not is_english:  # Herz has the same initial.
                if len(tokens) > 2 or not tokens[0].is_lone_suit:
                    raise ambiguous(token.text, card_of("H", "DAME"), "diamonds")
            elif beside in ENGLISH_SUITS:
                token = token._replace(suit="D", rank="")
        suit = token.suit or suit
        done.append(token)
    return done
