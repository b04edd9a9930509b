"""Reading a contract, an action, or a typed line of them."""

import re
from contextlib import suppress
from typing import Any

from skat_env.engine.cards import GRAND
from skat_env.engine.state import FIRST_CONTRACT_ACTION, NUM_ACTIONS, SKAT_SIZE
from skat_env.errors import MalformedActionError, SkatError, suggestion, whole_number
from skat_env.notation.cards import parse_card, parse_cards
from skat_env.notation.names import ACTION_NAMES, CONTRACT_NAMES, TOURNAMENT_CONTRACT_NAMES, card_names
from skat_env.notation.tokens import AmbiguousCardError
from skat_env.notation.vocabulary import SUITS, SYMBOLS, plain

_CONTRACTS = {
    **{word: suit for word, suit in SUITS.items() if word != "P"},  # That is a pass.
    **{
        word.upper(): index
        for index, name in enumerate(TOURNAMENT_CONTRACT_NAMES)
        for word in (name, name[0])
    },
    "غراند": GRAND,
}
_LONGEST_DECLARATION = len(["grand", "hand", "schneider", "schwarz", "ouvert"])


def parse_contract(contract: Any, names: tuple[str, ...] = CONTRACT_NAMES) -> int:
    """The index of a contract among a ruleset's `names`, given by its name, initial or symbol."""
    found = _contract(contract) if isinstance(contract, str) else None
    if found is None or found >= len(names):
        raise SkatError(f"unknown contract {contract!r}{suggestion(contract, names)}; use {', '.join(names)}")
    return found


def _contract(text: str) -> int | None:
    word, *rest = plain(text).upper().split() or [""]
    if word == "K" and not rest:
        raise MalformedActionError(f"{text!r} is ambiguous: it could mean Kreuz or Karo")
    found = _CONTRACTS.get(word)
    # The browser table follows a suit's name with its symbol.
    return found if all(symbol in SYMBOLS and SYMBOLS[symbol] == found for symbol in rest) else None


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
    if action in names:
        return names.index(action)
    if (text := plain(action).lower()) in names:
        return names.index(text)
    if text.isdecimal() and len(text) == 2:
        return action_id(int(text), names)
    try:
        return parse_card(action)
    except AmbiguousCardError as error:
        raise MalformedActionError(str(error)) from None
    except SkatError:
        contract = _contract(action)
    if contract is not None and FIRST_CONTRACT_ACTION + contract < len(names):
        return FIRST_CONTRACT_ACTION + contract
    others = f", nor one of {', '.join(names[NUM_ACTIONS:])}" if names[NUM_ACTIONS:] else ""
    raise MalformedActionError(
        f"{action!r} is neither a card, such as CJ, nor a contract, such as grand{others}"
    )


def split_moves(line: str) -> list[str]:
    """A word for each move on a typed line: the cards that it begins with by name, and the rest as typed.

    >>> split_moves("Kreuz Bube, Pik 7, Herz")
    ['CJ', 'S7', 'Herz']
    """
    words = re.findall(r"[^\s,;]+", line)
    if words[-1:] in (["d"], ["D"]):  # After two discards, it is the contract and no Dame.
        with suppress(SkatError):
            if len(cards := parse_cards(" ".join(words[:-1]))) == SKAT_SIZE:
                return [*card_names(cards), words[-1]]
    for end in range(len(words), 0, -1)[: _LONGEST_DECLARATION + 1]:
        try:
            if cards := parse_cards(" ".join(words[:end])):
                return [*card_names(cards), *words[end:]]
        except AmbiguousCardError:
            raise
        except SkatError:
            continue
    return words
