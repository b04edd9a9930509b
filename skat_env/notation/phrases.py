"""The cards that a row of tokens means, where several may share a word.

`Herz A 10` shares a suit, and `Herz- und Karo-Dame` a rank. A phrase with two readings is refused.
"""

import re
from itertools import groupby, takewhile

from skat_env.errors import SkatError
from skat_env.notation.names import SUIT_LETTERS
from skat_env.notation.tokens import (
    CARD_IDS,
    NO_TOKEN,
    Token,
    ambiguous,
    has_dash,
    refuse_k_as_suit,
    resolve_languages,
    token_at,
    tokenize,
    unknown,
)
from skat_env.notation.vocabulary import SUITS, card_of

_AND = re.compile(r"\b(?:and|und|sowie)\b|[&+]", re.IGNORECASE)


def read_phrase(text: str, takes_ids: bool) -> list[int]:
    """The cards of a text that has no label and no trick numbers."""
    words = tokenize(text)
    _refuse_ranges(words)
    words = resolve_languages(_share_later_suits(_share_later_ranks(_share_earlier_ranks(words))))
    tokens = _pair_ranks_with_suits(words)
    if ids := [token.text for token in tokens if not token.suit]:
        if any(word.is_lone_suit or (word.is_lone_rank and word.text not in CARD_IDS) for word in words):
            raise SkatError(f"{ids[0]!r} is no rank in Skat, and card ids cannot stand among bare ranks")
        if not takes_ids:
            raise unknown(text)
        if number := next((token for token in tokens if token.suit and token.text in CARD_IDS), None):
            raise ambiguous(number.text, card_of(number.suit, number.rank), f"a card id, like {ids[0]}")
    return [card_of(token.suit, token.rank) if token.suit else CARD_IDS[token.text] for token in tokens]


def _refuse_ranges(tokens: list[Token]) -> None:
    """`Herz 7-10` may be two cards or four, whereas `A-10-7` is a list."""
    for place, first in enumerate(tokens):
        before, last = token_at(tokens, place - 1), token_at(tokens, place + 1)
        if not (first.rank.isdecimal() and last.is_lone_rank and last.rank.isdecimal()):
            continue
        is_in_list = (before.rank and has_dash(before.gap)) or has_dash(last.gap)
        skips_a_rank = int(last.rank) - int(first.rank) > 1
        if skips_a_rank and (".." in first.gap or (has_dash(first.gap) and not is_in_list)):
            raise ambiguous(first.text + first.gap + last.text, "two cards", "all from one to the other")


def _share_earlier_ranks(tokens: list[Token]) -> list[Token]:
    """`Jack of clubs, spades and hearts`."""
    tokens = tokens.copy()
    for place, card in enumerate(tokens):
        if not card.has_of:
            continue
        start = end = place + 1
        while token_at(tokens, end).is_lone_suit and not tokens[end].lacks_ranks:
            end += 1
        if token_at(tokens, end).is_lone_rank and not re.search("[,;\n]", tokens[end - 1].gap):
            end -= 1  # The last suit has ranks of its own.
        if end > start and _precedes_and(tokens[end - 2]):
            tokens[start:end] = [
                each._replace(rank=card.rank, is_rank_first=True) for each in tokens[start:end]
            ]
    return tokens


def _share_later_ranks(tokens: list[Token]) -> list[Token]:
    """`Kreuz, Pik und Karo Bube`. Suits that a dash marks as void are left out."""
    done: list[Token] = []
    waiting: list[Token] = []
    is_rank_first = False  # Whether the lone words since the last card began with a rank, as in `Dame Herz`.
    for place, token in enumerate(tokens):
        before, following = token_at(tokens, place - 1), token_at(tokens, place + 1)
        if not before.is_lone or before.lacks_ranks:
            is_rank_first = token.is_lone_rank
        if token.lacks_ranks or (token.is_lone_suit and following.suit and not is_rank_first):
            waiting.append(token)
            continue
        if waiting:
            done += _waiting_suits(waiting, token, following, token_at(tokens, place + 2))
            waiting = []
        done.append(token)
    return done + _without_voids(waiting)


def _waiting_suits(suits: list[Token], first: Token, second: Token, third: Token) -> list[Token]:
    """Suits without a rank take that of the card which these three tokens begin with, or else are voids."""
    if first.is_lone_suit and second.is_lone_rank:
        rank, after, is_compound = second.rank, third, has_dash(first.gap)
    elif first.suit and first.rank and not first.is_rank_first and first.suit not in tuple(SUIT_LETTERS):
        rank, after, is_compound = first.rank, second, _is_full_word(first.suit)
    else:
        return _without_voids(suits)
    cards, has_and = [], _precedes_and(suits[-1])
    for suit in suits:
        if suit.lacks_ranks:
            # `Herz- und Karo-Dame` has three signs of a shared rank. Books print voids with one of them too.
            signs = has_and + is_compound + _has_hyphen(suit)
            if signs == 0:
                continue
            if signs == 1 or after.is_lone_rank:
                typed = suit.text + suit.gap.rstrip()
                raise ambiguous(typed, card_of(suit.suit, rank), "no card of that suit")
        elif not (has_and or (is_compound and "/" in suit.gap)):
            cards.append(suit)
            continue
        elif after.is_lone_rank:
            raise ambiguous(after.text, card_of(first.suit, after.rank), "that rank in each suit")
        cards.append(Token(suit.text, suit.suit, rank))
    return cards


def _without_voids(suits: list[Token]) -> list[Token]:
    """A suit that is written as if a shared rank followed is no void. It stays, and is refused later."""
    return [suit for suit in suits if not suit.lacks_ranks or _has_hyphen(suit) or _precedes_and(suit)]


def _share_later_suits(tokens: list[Token]) -> list[Token]:
    """`Ace, king and ten of hearts`."""
    tokens = tokens.copy()
    for end, card in enumerate(tokens):
        start = end
        while card.has_of and token_at(tokens, start - 1).is_lone_rank:
            start -= 1
        before = token_at(tokens, start - 1)
        start += before.is_lone_suit  # The first rank is that suit's.
        if start >= end:
            continue
        has_and = _precedes_and(tokens[end - 1])
        if not before.suit or (before.is_rank_first and has_and):
            tokens[start:end] = [
                each._replace(suit=card.suit, is_rank_first=True) for each in tokens[start:end]
            ]
        elif has_and or (before.rank and "," in before.gap):
            _refuse_two_suits(tokens[end - 1], before, card)
    return tokens


def _pair_ranks_with_suits(tokens: list[Token]) -> list[Token]:
    """Give each lone rank its suit, which leaves only cards and ids."""
    paired: list[Token] = []
    last_card, end = NO_TOKEN, 0
    for is_lone, group in groupby(tokens, lambda token: token.is_lone):
        run = list(group)
        end += len(run)
        if is_lone and run[-1].suit:
            run = _rank_first(run, last_card)
        elif is_lone:
            run = _suit_first(run, last_card, token_at(tokens, end))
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
    for place, token in enumerate(run):
        if not token.suit:
            cards.append(token._replace(suit=suit))
        elif token_at(run, place + 1).suit:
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


def _precedes_and(token: Token) -> bool:
    return bool(_AND.search(token.gap))


def _has_hyphen(suit: Token) -> bool:
    return _is_full_word(suit.suit) and has_dash(suit.gap[:1])


def _is_full_word(suit: str) -> bool:
    return len(suit) > len("Kr")
