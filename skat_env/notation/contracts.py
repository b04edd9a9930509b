"""Reading a game's name: its contract, and in tournament Skat also Hand and the announcement."""

import re
from typing import Any

from skat_env.engine.cards import GRAND
from skat_env.errors import MalformedActionError, SkatError, suggestion
from skat_env.notation.names import ANNOUNCEMENT_NAMES, CONTRACT_NAMES, TOURNAMENT_CONTRACT_NAMES
from skat_env.notation.vocabulary import SUITS, SYMBOLS, normalize

_MODIFIERS = ("hand", *ANNOUNCEMENT_NAMES)
_FILLERS = (
    "SPIEL SPIELE SPIELEN SOLO FARBSPIEL ICH EIN EINEN IST TRUMPF AUS DER MIT UND ANGESAGT ANSAGE EINFACH "
    "GAME PLAY I IN IS ARE TRUMP TRUMPS FROM THE WITH AND ANNOUNCED"
)
_MEANINGS = {
    **{word: CONTRACT_NAMES[suit] for word, suit in SUITS.items() if word != "P"},  # That is a pass.
    **{word.upper(): name for name in TOURNAMENT_CONTRACT_NAMES for word in (name, name[0])},
    **dict.fromkeys(("GRANG", "GROSSSPIEL", "غراند"), CONTRACT_NAMES[GRAND]),
    **{name.upper(): name for name in _MODIFIERS},
    **dict.fromkeys(("OPEN", "OFFEN", "OFFENER", "OFFENEN", "OVERT", "OUVER", "AUFGEDECKT"), "ouvert"),
    **dict.fromkeys(_FILLERS.split(), ""),
}
_PART = re.compile(
    "|".join(sorted((word for word in _MEANINGS if len(word) > 2 or word in SYMBOLS), key=len, reverse=True))
)
_WORD = re.compile(r"""[^\s,;.:!+/()"'„“”‐‑–—-]+""")
_WITHOUT_SKAT = re.compile(r"\b(?:OHNE|WITHOUT)\s+(?:DEN\s+|THE\s+)?SKAT\b")


def game_words(text: str) -> list[str]:
    """The contract, `hand` and the announcements that a text names, each once. Other words stay, in capitals.

    >>> game_words("Pik aus der Hand"), game_words("Nullouvert")
    (['spades', 'hand'], ['null', 'ouvert'])
    """
    words = _WORD.findall(_WITHOUT_SKAT.sub("HAND", normalize(text).upper()))
    meanings = [_MEANINGS.get(part, part) for word in words for part in _parts(word)]
    if "K" in meanings and set(meanings) <= {"K", "", *_MODIFIERS}:
        raise MalformedActionError(f"{text!r} is ambiguous: it could mean Kreuz or Karo")
    return list(dict.fromkeys(filter(None, meanings)))


def _parts(word: str) -> list[str]:
    """German writes `Kreuzhandspiel` as one word."""
    parts = _PART.findall(word)
    return parts if word not in _MEANINGS and "".join(parts) == word else [word]


def is_tournament_game(text: str) -> bool:
    """Whether this is a Null, or a game with Hand or an announcement."""
    words = set(game_words(text))
    return bool(words - {*CONTRACT_NAMES}) and words <= {*TOURNAMENT_CONTRACT_NAMES, *_MODIFIERS}


def parse_contract(contract: Any, names: tuple[str, ...] = CONTRACT_NAMES) -> int:
    """The index of a contract among a ruleset's `names`, given by its name, initial or symbol."""
    if isinstance(contract, str) and contract in names:
        return names.index(contract)
    words = game_words(contract) if isinstance(contract, str) else []
    if len(words) == 1 and words[0] in names:
        return names.index(words[0])
    if words and is_tournament_game(contract):
        if names == CONTRACT_NAMES:
            raise SkatError(
                f"the contract {contract!r} belongs to the ruleset tournament; here use {', '.join(names)}"
            )
        raise SkatError(f"{contract!r} is not a contract alone: give Hand and the announcement on their own")
    raise SkatError(f"unknown contract {contract!r}{suggestion(contract, names)}; use {', '.join(names)}")


def parse_game(text: str) -> tuple[str | None, bool, str | None]:
    """A tournament game's contract, whether it is Hand, and its announcement; or just the choice of Hand.

    The words may come in any order. Outside Null, an announcement implies Hand.
    """
    words = game_words(text)
    if words == ["hand"]:
        return None, True, None
    announced = [name for name in ANNOUNCEMENT_NAMES[1:] if name in words]
    named = [word for word in words if word not in _MODIFIERS]
    if len(named) != 1 or named[0] not in TOURNAMENT_CONTRACT_NAMES:
        guess = suggestion(named[-1], (*TOURNAMENT_CONTRACT_NAMES, *_MODIFIERS, "pickup")) if named else ""
        raise SkatError(
            f"{text!r} is no game{guess}; name one of {', '.join(TOURNAMENT_CONTRACT_NAMES)}, "
            "as in hearts, null ouvert or grand hand schneider"
        )
    if named == ["null"]:  # The first is kept, so that a Null with schneider is refused.
        return "null", "hand" in words, [*announced, "plain"][0]
    return named[0], "hand" in words or bool(announced), ["plain", *announced][-1]
