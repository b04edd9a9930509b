"""Measuring bots: duplicate deals, matches, partnerships and ladders, each with 95% intervals."""

from skat_env.evaluation.batches import BotError
from skat_env.evaluation.duels import evaluate_deals, evaluate_matches, evaluate_partnership
from skat_env.evaluation.results import DealResult, MatchResult, PartnerResult

__all__ = [
    "BotError",
    "DealResult",
    "MatchResult",
    "PartnerResult",
    "evaluate_deals",
    "evaluate_matches",
    "evaluate_partnership",
]
