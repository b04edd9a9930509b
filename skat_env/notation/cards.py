"""Reading a card, or a hand as people write it."""

import re
from itertools import groupby, takewhile
from typing import Any

from skat_env.engine.cards import NUM_CARDS
from skat_env.engine.state import NUM_SEATS
from skat_env.errors import SkatError, list_of, whole_number
from skat_env.notation.names import CARD_NAMES
from skat_env.notation.numbering import Row, numbered_rows
from skat_env.notation.sharing import refuse_ranges, spelled_out
from skat_env.notation.tokens import (
    CARD_IDS,
    NOTHING,
    AmbiguousCardError,
    Token,
    ambiguous,
    has_dash,
    refuse_k_as_suit,
    settled,
    tokenize,
    unknown,
)
from skat_env.notation.vocabulary import SUITS, card_of, plain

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


def parse_card(card: Any) -> int:
    """The id of a card, given as an id or as text: `CJ`, `jc`, `H10`, `10♥`, `Kreuz Bube`, `Kr B`."""
    if not isinstance(card, str):
        return whole_number("a card id", card, 0, NUM_CARDS - 1)
    if card in _BY_NAME:
        return _BY_NAME[card]
    if (text := plain(card)) in CARD_IDS:
        return CARD_IDS[text]
    try:
        found = _read(text, takes_ids=False)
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


def _rows(cards: str) -> list[Row]:
    text = _LABEL.sub("", plain(cards.replace("\ufeff", " ")))
    takes_ids = not has_dash(text)  # After a dash, a number may be negative or end a range.
    return numbered_rows(text, lambda row: _read(row, takes_ids))


def _read(text: str, takes_ids: bool) -> list[int]:
    refuse_ranges(words := tokenize(text))
    tokens = _paired(words := settled(spelled_out(words)))
    ids = [token.text for token in tokens if not token.suit]
    if ids and any(word.is_lone_suit or (word.is_lone_rank and word.text not in CARD_IDS) for word in words):
        raise SkatError(f"{ids[0]!r} is no rank in Skat, and card ids cannot stand among bare ranks")
    if ids and not takes_ids:
        raise unknown(text)
    if ids and (numbers := [token for token in tokens if token.suit and token.text in CARD_IDS]):
        raise ambiguous(
            numbers[0].text, card_of(numbers[0].suit, numbers[0].rank), f"a card id, like {ids[0]}"
        )
    return [card_of(token.suit, token.rank) if token.suit else CARD_IDS[token.text] for token in tokens]


def _paired(tokens: list[Token]) -> list[Token]:
    """Give each lone rank its suit. What is left are cards and ids."""
    runs = [(is_loose, list(run)) for is_loose, run in groupby(tokens, lambda token: token.is_loose)]
    paired: list[Token] = []
    last_card = NOTHING
    for (is_loose, run), (_, following) in zip(runs, [*runs[1:], (False, [NOTHING])], strict=False):
        if is_loose:
            run = _rank_first(run, last_card) if run[-1].suit else _suit_first(run, last_card, following[0])
        paired += run
        last_card = next((token for token in reversed(run) if token.suit), last_card)
    return paired


def _suit_first(run: list[Token], last_card: Token, next_card: Token) -> list[Token]:
    """`Herz A 10 Pik K`. Ranks before the first suit go on from the last card; without one, they are ids."""
    has_suits = any(token.suit for token in run)
    if not has_suits and next_card.is_rank_first:
        if not last_card.suit and run[-1].text in CARD_IDS:
            raise ambiguous(run[-1].text, card_of(next_card.suit, run[-1].rank), "a card id")
        if last_card.is_rank_first:
            _refuse_two_suits(run[0], last_card, next_card)
    if not last_card.suit and not run[0].suit:
        if has_suits or any(token.text not in CARD_IDS for token in run):
            refuse_k_as_suit(" ".join(token.text for token in run[:2]))
            raise SkatError(f"the rank {run[0].text!r} is no card: it needs a suit, as in CJ or ♥A 10 9")
        return [Token(token.text) for token in run]
    suit, cards = last_card.suit, []
    for token, following in zip(run, [*run[1:], NOTHING], strict=True):
        if not token.suit:
            cards.append(token._replace(suit=suit))
        elif following.suit:
            raise _lacks_rank(token)
        else:
            suit = token.suit
    return cards


def _rank_first(run: list[Token], last_card: Token) -> list[Token]:
    """`A 10 ♥ K ♠`."""
    first_ranks = list(takewhile(lambda token: not token.suit, run))
    if not first_ranks:
        raise _lacks_rank(run[-1])
    if last_card.suit and (len(first_ranks) > 1 or not last_card.is_rank_first):
        _refuse_two_suits(run[0], last_card, run[len(first_ranks)])
    cards: list[Token] = []
    ranks: list[Token] = []
    for token in run:
        if not token.suit:
            ranks.append(token)
        elif not ranks:
            raise _lacks_rank(token)
        else:
            cards += [rank._replace(suit=token.suit, is_rank_first=True) for rank in ranks]
            ranks = []
    return cards


def _refuse_two_suits(rank: Token, before: Token, after: Token) -> None:
    if SUITS[before.suit] != SUITS[after.suit]:
        raise ambiguous(rank.text, card_of(before.suit, rank.rank), card_of(after.suit, rank.rank))


def _lacks_rank(suit: Token) -> SkatError:
    refuse_k_as_suit(suit.text)
    return SkatError(f"the suit {suit.text!r} is no card: it needs a rank, as in CJ or Kreuz Bube")
