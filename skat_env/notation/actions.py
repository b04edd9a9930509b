"""Reading an action, or a typed line of them."""

import re
from contextlib import suppress
from typing import Any

from skat_env.engine.cards import NUM_CARDS
from skat_env.engine.state import NUM_ACTIONS, SKAT_SIZE
from skat_env.errors import MalformedActionError, SkatError, whole_number
from skat_env.notation.calls import spoken_action
from skat_env.notation.cards import parse_card, parse_cards
from skat_env.notation.contracts import game_words, is_tournament_game
from skat_env.notation.names import ACTION_NAMES, TOURNAMENT_ACTION_NAMES, card_names
from skat_env.notation.tokens import AmbiguousCardError
from skat_env.notation.vocabulary import normalize

_LONGEST_DECLARATION = 12
"""In words, as in `ich spiele Grand aus der Hand mit Schneider und Schwarz angesagt, offen`."""


def action_id(action: Any, names: tuple[str, ...] = ACTION_NAMES) -> int:
    """Check that `action` is the id of one of a ruleset's actions."""
    try:
        return whole_number("an action", action, 0, len(names) - 1)
    except SkatError as error:
        is_foreign = type(action) is int and len(names) <= action < len(TOURNAMENT_ACTION_NAMES)
        owner = ", which belongs to the ruleset tournament" if is_foreign else ""
        raise MalformedActionError(f"{error}{owner}") from None


def parse_action(action: Any, names: tuple[str, ...] = ACTION_NAMES) -> int:
    """The id of one of a ruleset's actions, given as an id, a card, a contract or a name."""
    if not isinstance(action, str):
        return action_id(action, names)
    if action in names:
        return names.index(action)
    if (text := normalize(action).lower()) in names:
        return names.index(text)
    if text.isdecimal() and len(text) == 2:
        return action_id(int(text), names)
    try:
        return parse_card(action)
    except AmbiguousCardError as error:
        raise MalformedActionError(str(error)) from None
    except SkatError:
        words = game_words(action)
    name = words[0] if len(words) == 1 and words[0] in TOURNAMENT_ACTION_NAMES[NUM_CARDS:] else None
    if (name := name or spoken_action(action)) in names:
        return names.index(name)
    if (name and len(text) > 1) or is_tournament_game(action):
        if names == ACTION_NAMES:
            raise MalformedActionError(f"{action!r} belongs to the ruleset tournament, and not to this one")
        raise MalformedActionError(f"{action!r} is several actions: Hand, the contract and the announcement")
    others = f", nor one of {', '.join(names[NUM_ACTIONS:])}" if names[NUM_ACTIONS:] else ""
    raise MalformedActionError(
        f"{action!r} is neither a card, such as CJ, nor a contract, such as grand{others}"
    )


def split_moves(line: str) -> list[str]:
    """A word for each move on a typed line: the cards that it begins with by name, and the rest as typed.

    >>> split_moves("Kreuz Bube, Pik 7, Herz")
    ['CJ', 'S7', 'Herz']
    """
    found = list(re.finditer(r"[^\s,;]+", line))
    words = [word[0] for word in found]
    if words[-1:] in (["d"], ["D"]):  # After two discards, it is the contract and no Dame.
        with suppress(SkatError):
            if len(cards := parse_cards(line[: found[-1].start()])) == SKAT_SIZE:
                return [*card_names(cards), words[-1]]
    for end in range(len(words), 0, -1)[: _LONGEST_DECLARATION + 1]:  # The longest start that is all cards.
        try:
            if cards := parse_cards(line[: found[end - 1].end()]):
                return [*card_names(cards), *words[end:]]
        except AmbiguousCardError:
            raise
        except SkatError:
            continue
    return words
