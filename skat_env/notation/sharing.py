"""Phrases in which several cards share a word: `Herz- und Karo-Dame`, `ace and ten of hearts`."""

import re

from skat_env.notation.names import SUIT_LETTERS
from skat_env.notation.tokens import NOTHING, Token, ambiguous, has_dash
from skat_env.notation.vocabulary import SUITS, card_of

_AND = re.compile(r"\b(?:and|und|sowie)\b|[&+]", re.IGNORECASE)


def spelled_out(tokens: list[Token]) -> list[Token]:
    """Give each shared word to all of its cards, and leave out the suits that a dash marks as void."""
    return _with_later_suits(_with_later_ranks(_with_earlier_ranks(tokens)))


def _is_joined(token: Token) -> bool:
    return bool(_AND.search(token.gap))


def _at(tokens: list[Token], place: int) -> Token:
    return tokens[place] if 0 <= place < len(tokens) else NOTHING


def _with_later_ranks(tokens: list[Token]) -> list[Token]:
    """`Kreuz, Pik und Karo Bube`."""
    done: list[Token] = []
    waiting: list[Token] = []
    is_rank_first = False  # Whether the bare words since the last card began with a rank, as in `Dame Herz`.
    for place, token in enumerate(tokens):
        before, following = _at(tokens, place - 1), _at(tokens, place + 1)
        if not before.is_loose or before.lacks_ranks:
            is_rank_first = token.is_lone_rank
        if token.lacks_ranks or (token.is_lone_suit and following.suit and not is_rank_first):
            waiting.append(token)
            continue
        if waiting:
            done += _sharing(waiting, [_at(tokens, place + ahead) for ahead in range(3)])
            waiting = []
        done.append(token)
    return done + _without_voids(waiting)


def _sharing(suits: list[Token], ahead: list[Token]) -> list[Token]:
    """What suits without a rank mean before these three tokens: cards, voids, or a slip to be refused."""
    first = ahead[0]
    if first.is_lone_suit and ahead[1].is_lone_rank:
        rank, after, is_compound = ahead[1].rank, ahead[2], has_dash(first.gap)
    elif first.suit and first.rank and not first.is_rank_first and first.suit not in tuple(SUIT_LETTERS):
        rank, after, is_compound = first.rank, ahead[1], _is_word(first.suit)
    else:
        return _without_voids(suits)
    cards, is_joined = [], _is_joined(suits[-1])
    for suit in suits:
        if suit.lacks_ranks:  # One sign of a shared rank is too little to tell it from a book's void.
            signs = is_joined + is_compound + _has_hyphen(suit)
            if signs == 0:
                continue
            if signs == 1 or after.is_lone_rank:
                raise ambiguous(
                    suit.text + suit.gap.rstrip(), card_of(suit.suit, rank), "no card of that suit"
                )
        elif not (is_joined or (is_compound and "/" in suit.gap)):
            cards.append(suit)
            continue
        elif after.is_lone_rank:
            raise ambiguous(after.text, card_of(first.suit, after.rank), "that rank in each suit")
        cards.append(Token(suit.text, suit.suit, rank))
    return cards


def _without_voids(suits: list[Token]) -> list[Token]:
    """A suit that waits for a shared rank stays, and is refused for lacking one."""
    return [suit for suit in suits if not suit.lacks_ranks or _has_hyphen(suit) or _is_joined(suit)]


def _has_hyphen(suit: Token) -> bool:
    return _is_word(suit.suit) and has_dash(suit.gap[:1])


def _is_word(suit: str) -> bool:
    return len(suit) > len("Kr")


def _with_earlier_ranks(tokens: list[Token]) -> list[Token]:
    """`Jack of clubs, spades and hearts`."""
    tokens = tokens.copy()
    for place, card in enumerate(tokens):
        if not card.has_of:
            continue
        end = place + 1
        while _at(tokens, end).is_lone_suit and not tokens[end].lacks_ranks:
            end += 1
        if _at(tokens, end).is_lone_rank and not re.search("[,;\n]", tokens[end - 1].gap):
            end -= 1  # The last suit has ranks of its own.
        if end > place + 1 and _is_joined(tokens[end - 2]):
            shared = [suit._replace(rank=card.rank, is_rank_first=True) for suit in tokens[place + 1 : end]]
            tokens[place + 1 : end] = shared
    return tokens


def _with_later_suits(tokens: list[Token]) -> list[Token]:
    """`Ace, king and ten of hearts`."""
    tokens = tokens.copy()
    for place, card in enumerate(tokens):
        start = place
        while card.has_of and _at(tokens, start - 1).is_lone_rank:
            start -= 1
        before = _at(tokens, start - 1)
        start += before.is_lone_suit  # The first rank is that suit's.
        if start >= place:
            continue
        is_joined, is_set_off = _is_joined(tokens[place - 1]), bool(before.rank) and "," in before.gap
        if not before.suit or (before.is_rank_first and is_joined):
            shared = [rank._replace(suit=card.suit, is_rank_first=True) for rank in tokens[start:place]]
            tokens[start:place] = shared
        elif SUITS[before.suit] != SUITS[card.suit] and (is_joined or is_set_off):
            rank = tokens[place - 1]
            raise ambiguous(rank.text, card_of(before.suit, rank.rank), card_of(card.suit, rank.rank))
    return tokens


def refuse_ranges(tokens: list[Token]) -> None:
    """`Herz 7-10` may be two cards or four, whereas `A-10-7` is a list."""
    for place, first in enumerate(tokens):
        before, last = _at(tokens, place - 1), _at(tokens, place + 1)
        if not (first.rank.isdecimal() and last.is_lone_rank and last.rank.isdecimal()):
            continue
        is_in_list = (before.rank and has_dash(before.gap)) or has_dash(last.gap)
        skips_a_rank = int(last.rank) - int(first.rank) > 1
        if skips_a_rank and (".." in first.gap or (has_dash(first.gap) and not is_in_list)):
            raise ambiguous(first.text + first.gap + last.text, "two cards", "all from one to the other")
