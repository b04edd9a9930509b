"""Cards, contracts and actions as people write them."""

from skat_env.notation.actions import action_id, parse_action, split_moves
from skat_env.notation.calls import split_calls
from skat_env.notation.cards import parse_card, parse_cards, parse_plays, sort_for_display
from skat_env.notation.contracts import parse_contract
from skat_env.notation.names import (
    ACTION_NAMES,
    ANNOUNCEMENT_NAMES,
    CARD_NAMES,
    CONTRACT_NAMES,
    PHASE_NAMES,
    RANK_LETTERS,
    SUIT_LETTERS,
    SUIT_SYMBOLS,
    TOURNAMENT_ACTION_NAMES,
    TOURNAMENT_CONTRACT_NAMES,
    TOURNAMENT_PHASE_NAMES,
    CardLike,
    Cards,
    card_names,
    card_symbol,
)

__all__ = [
    "ACTION_NAMES",
    "ANNOUNCEMENT_NAMES",
    "CARD_NAMES",
    "CONTRACT_NAMES",
    "PHASE_NAMES",
    "RANK_LETTERS",
    "SUIT_LETTERS",
    "SUIT_SYMBOLS",
    "TOURNAMENT_ACTION_NAMES",
    "TOURNAMENT_CONTRACT_NAMES",
    "TOURNAMENT_PHASE_NAMES",
    "CardLike",
    "Cards",
    "action_id",
    "card_names",
    "card_symbol",
    "parse_action",
    "parse_card",
    "parse_cards",
    "parse_contract",
    "parse_plays",
    "sort_for_display",
    "split_calls",
    "split_moves",
]
