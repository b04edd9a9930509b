"""The order in which people hold their cards."""

from collections.abc import Iterable

from skat_env.engine.cards import GRAND, ranked_groups
from skat_env.notation.actions import parse_contract
from skat_env.notation.names import TOURNAMENT_CONTRACT_NAMES


def sort_for_display(cards: Iterable[int], contract: str | None) -> list[int]:
    """Trumps first, then each suit, strongest card first. With no contract yet, as for Grand."""
    *suits, trumps = ranked_groups(
        GRAND if contract is None else parse_contract(contract, TOURNAMENT_CONTRACT_NAMES)
    )
    held = set(cards)
    return [card for group in (trumps, *suits) for card in group if card in held]
