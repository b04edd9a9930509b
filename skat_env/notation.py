"""Cards, contracts and actions as people write them."""

import re
from collections.abc import Iterable
from typing import Any, TypeAlias

from skat_env.engine.cards import GRAND, NUM_CARDS, NUM_RANKS, ranked_groups
from skat_env.engine.state import FIRST_CONTRACT_ACTION, NUM_ACTIONS
from skat_env.errors import MalformedActionError, SkatError, list_of, suggestion, whole_number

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
ANNOUNCEMENT_NAMES = ("plain", "schneider", "schwarz", "ouvert")
TOURNAMENT_ACTION_NAMES = (
    *CARD_NAMES,
    *TOURNAMENT_CONTRACT_NAMES,
    *("pass", "bid", "hold", "jump", "pickup", "hand"),
    *ANNOUNCEMENT_NAMES,
)

CardLike: TypeAlias = int | str
Cards: TypeAlias = str | Iterable[CardLike]

# The invisible marks that phones add to a suit symbol, and editors to the start of a file, are dropped.
_SYMBOLS_TO_LETTERS = str.maketrans(SUIT_SYMBOLS + "♧♤♡♢", SUIT_LETTERS * 2, "\ufe0f\ufe0e\ufeff")
_CARDS = {
    spelling: card for card, name in enumerate(CARD_NAMES) for spelling in (name, name[::-1], str(card))
}
_CONTRACTS = {
    spelling.upper(): contract
    for contract, name in enumerate(TOURNAMENT_CONTRACT_NAMES)
    for spelling in (name, name[0], name.removesuffix("s"))
}


def _normalise(text: str) -> str:
    text = text.translate(_SYMBOLS_TO_LETTERS).strip().upper()
    return text if text.isdigit() else text.replace("10", "T")


def parse_card(card: Any) -> int:
    """The id of a card, given as an id or as text: `CJ`, `jc`, `H10`, `10♥`."""
    if not isinstance(card, str):
        return whole_number("a card id", card, 0, NUM_CARDS - 1)
    if (found := _CARDS.get(_normalise(card))) is None:
        raise SkatError(
            f"unknown card {card!r}; write a suit (C S H D) and a rank (7 8 9 10 J Q K A), as in CJ"
        )
    return found


def parse_cards(cards: Any) -> list[int]:
    """The ids of a list of cards, or of one text with spaces, commas or dots between them."""
    if isinstance(cards, str):
        cards = re.findall(r"[^\s,;.\ufeff]+", cards)
    return [parse_card(card) for card in list_of("cards", "names or ids", cards)]


def parse_contract(contract: Any, names: tuple[str, ...] = CONTRACT_NAMES) -> int:
    """The index of a contract among a ruleset's `names`, given by its name, initial or symbol."""
    found = _CONTRACTS.get(_normalise(contract)) if isinstance(contract, str) else None
    if found is None or found >= len(names):
        raise SkatError(f"unknown contract {contract!r}{suggestion(contract, names)}; use {', '.join(names)}")
    return found


def action_id(action: Any, names: tuple[str, ...] = ACTION_NAMES) -> int:
    """Check that `action` is the id of one of a ruleset's actions."""
    try:
        return whole_number("an action", action, 0, len(names) - 1)
    except SkatError as error:
        raise MalformedActionError(str(error)) from None


def parse_action(action: Any, names: tuple[str, ...] = ACTION_NAMES) -> int:
    """The id of one of a ruleset's actions, given as an id, a card, a contract or a name."""
    if not isinstance(action, str):
        return action_id(action, names)
    text = _normalise(action)
    if text in _CARDS:
        return _CARDS[text]
    if text in _CONTRACTS and (found := FIRST_CONTRACT_ACTION + _CONTRACTS[text]) < len(names):
        return found
    if text.lower() in names:
        return names.index(text.lower())
    if text.isdecimal() and len(text) == 2:
        return action_id(int(text), names)
    others = f", nor one of {', '.join(names[NUM_ACTIONS:])}" if names[NUM_ACTIONS:] else ""
    raise MalformedActionError(
        f"{action!r} is neither a card, such as CJ, nor a contract, such as grand{others}"
    )


def card_names(cards: Iterable[int]) -> list[str]:
    return [CARD_NAMES[card] for card in cards]


def card_symbol(card: int) -> str:
    """A card for people to read: `♥10`."""
    suit, rank = divmod(card, NUM_RANKS)
    return SUIT_SYMBOLS[suit] + RANK_LETTERS[rank].replace("T", "10")


def sort_for_display(cards: Iterable[int], contract: str | None) -> list[int]:
    """Trumps first, then each suit, strongest card first. With no contract yet, as for Grand."""
    *suits, trumps = ranked_groups(
        GRAND if contract is None else parse_contract(contract, TOURNAMENT_CONTRACT_NAMES)
    )
    held = set(cards)
    return [card for group in (trumps, *suits) for card in group if card in held]
