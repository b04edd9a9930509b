"""The order in which people hold their cards."""

from skat_env.engine.cards import GRAND, ranked_groups
from skat_env.notation.cards import parse_cards
from skat_env.notation.contracts import parse_contract
from skat_env.notation.names import TOURNAMENT_CONTRACT_NAMES, Cards


def sort_for_display(cards: Cards, contract: str | None) -> list[int]:
    """Trumps first, then each suit, strongest card first. With no contract yet, as for Grand."""
    *suits, trumps = ranked_groups(
        GRAND if contract is None else parse_contract(contract, TOURNAMENT_CONTRACT_NAMES)
    )
    held = set(parse_cards(cards))
    return [card for group in (trumps, *suits) for card in group if card in held]
