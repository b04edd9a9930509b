"""Reading a card, a hand or a round's tricks, as people write them."""

import re
from typing import Any, NamedTuple

from skat_env.engine.cards import GRAND, NUM_CARDS, ranked_groups
from skat_env.engine.state import NUM_SEATS
from skat_env.errors import SkatError, list_of, whole_number
from skat_env.notation.contracts import parse_contract
from skat_env.notation.names import CARD_NAMES, TOURNAMENT_CONTRACT_NAMES, Cards
from skat_env.notation.phrases import read_phrase
from skat_env.notation.tokens import CARD_IDS, AmbiguousCardError, ambiguous, has_dash, unknown
from skat_env.notation.vocabulary import RANKS, normalize

_BY_NAME = {name: card for card, name in enumerate(CARD_NAMES)}
# What is printed before a row of cards.
_LABEL = re.compile(
    r"""\A(?:
        (?:hand|skat|discards|legal|player\ \d|open\ hand\ of\ [^♣♠♥♦]*?(?=:\s))\s*:  # skat play, OpenSpiel
      | (?:fore|middle|rear|vor|mittel|hinter)hand\s*:                  # books
      | (?:seat\ \d(?:\ \(.*?\))?|skat|discards)\ {2}                    # skat replay
      | (?:>\ )?player_\d\ +[a-z]*\ +-?\d+\ +\d+\ \                  # the text render
    )""",
    re.IGNORECASE | re.VERBOSE,
)
# What people put before a trick: `1.`, `1)`, `Stich 1:`, `Trick 1`.
_TRICK_NUMBER = re.compile(
    r"""(?<![^\s,;|/])(?:
        (?:trick|stich)\s{0,3}(?:\#|n[or]\.?)?\s{0,3}(?P<after_word>\d\d?)(?!\d)[.):]*
      | (?P<before_word>\d\d?)(?:\.|st|nd|rd|th)\s{0,3}(?:trick|stich)\b:?
      | \#(?P<after_sign>\d\d?)(?!\d)[.):]*
      | [(\[](?P<bracketed>\d\d?)[)\]]
      | (?P<bare>\d\d?)(?:\.?\)|:|\.(?![^\s.]{0,20}\.|\d+(?![\w♣♠♥♦])))  # Dots also join cards and ids.
    )""",
    re.IGNORECASE | re.VERBOSE,
)
_LONGEST_TRICK = 200


class _Row(NamedTuple):
    trick_number: int | None
    cards: list[int]


def parse_card(card: Any) -> int:
    """The id of a card, given as an id or as text: `CJ`, `jc`, `H10`, `10♥`, `Kreuz Bube`, `Kr B`."""
    if not isinstance(card, str):
        return whole_number("a card id", card, 0, NUM_CARDS - 1)
    if card in _BY_NAME:
        return _BY_NAME[card]
    if (text := normalize(card)) in CARD_IDS:
        return CARD_IDS[text]
    try:
        found = read_phrase(text, takes_ids=False)
    except AmbiguousCardError as error:
        raise error if repr(card) in str(error) else AmbiguousCardError(f"in {card!r}, {error}") from None
    except SkatError:
        found = []
    if len(found) != 1:
        raise unknown(card)
    return found[0]


def parse_cards(cards: Any) -> list[int]:
    """The ids of a list of cards, or of the cards in one text. There, `♥A 10 9` is three hearts."""
    if not isinstance(cards, str):
        return [parse_card(card) for card in list_of("cards", "names or ids", cards)]
    if all(word in _BY_NAME for word in cards.split()):  # As our records have them.
        return [_BY_NAME[word] for word in cards.split()]
    return [card for row in _rows(cards) for card in row.cards]


def parse_plays(plays: Any) -> list[int]:
    """Like `parse_cards`, for all of a round's cards in the order played. Trick numbers must fit them."""
    if not isinstance(plays, str):
        return parse_cards(plays)
    cards: list[int] = []
    for number, row in _rows(plays):
        if number is not None and len(cards) != (due := (number - 1) * NUM_SEATS):
            raise SkatError(f"trick {number} follows {len(cards)} cards, not {due}; give every card so far")
        cards += row
    words = re.findall(r"\w+", plays)
    if words[:1] == ["1"] and cards[:1] == [1] and not all(map(str.isdecimal, words)) and number is None:
        raise ambiguous("1", "a trick's number, which is written '1.'", "a card id")
    return cards


def sort_for_display(cards: Cards, contract: str | None) -> list[int]:
    """Trumps first, then each suit, strongest card first. With no contract yet, as for Grand."""
    *suits, trumps = ranked_groups(
        GRAND if contract is None else parse_contract(contract, TOURNAMENT_CONTRACT_NAMES)
    )
    held = set(parse_cards(cards))
    return [card for group in (trumps, *suits) for card in group if card in held]


def _rows(typed: str) -> list[_Row]:
    """The cards before the first trick number, and those after each."""
    text = _LABEL.sub("", normalize(typed.replace("\ufeff", " ")))
    takes_ids = not has_dash(text)  # After a dash, a number may be negative or end a range.
    rows: list[_Row] = []
    number, start = None, 0
    for mark in _TRICK_NUMBER.finditer(text):
        before = text[start : mark.start()]
        if mark["bare"] and not _is_trick_number(mark, before, number, rows, takes_ids):
            continue
        rows.append(_Row(number, read_phrase(before, takes_ids)))
        number, start = int(mark[mark.lastindex or 0]), mark.end()
    rows.append(_Row(number, read_phrase(text[start:], takes_ids)))
    if number is not None and not all(row.cards for row in rows[1:-1] or rows[-1:]):
        empty = next(row.trick_number for row in rows[1:] if not row.cards)
        raise SkatError(f"no card follows the number '{empty}'; write a card id without a mark after it")
    return rows


def _is_trick_number(
    mark: re.Match[str], before: str, last_number: int | None, rows: list[_Row], takes_ids: bool
) -> bool:
    """A bracket may also close a list of ids, and a dot end a sentence such as `Herz 7.`"""
    if mark[0].endswith(")") and before.count("(") > before.count(")"):
        return False
    if not before.strip():
        return True
    if mark["bare"] not in RANKS:
        return mark.end() < len(mark.string) or not before.split()[-1].strip(",;").isdecimal()
    is_next = last_number == int(mark["bare"]) - 1
    if len(before) > _LONGEST_TRICK or not (is_next or before.rstrip(" \t").endswith("\n")):
        return False
    try:
        count = len(read_phrase(before, takes_ids))
    except SkatError:
        return False
    if count != (len(rows[-1].cards) if len(rows) > 1 else NUM_SEATS):
        raise ambiguous(mark[0], "a card's rank", "a trick's number")
    return True
