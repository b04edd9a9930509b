"""Measuring bots: duplicate deals, matches, partnerships and ladders, each with 95% intervals."""

from skat_env.evaluation.batches import BotError
from skat_env.evaluation.duels import (
    evaluate_deals,
    evaluate_matches,
    evaluate_partnership,
    evaluate_response,
)
from skat_env.evaluation.ladder import run_ladder
from skat_env.evaluation.report import curve_svg, report_html
from skat_env.evaluation.results import DealResult, MatchResult, PartnerResult, ResponseResult
from skat_env.evaluation.standings import Ladder

__all__ = [
    "BotError",
    "DealResult",
    "Ladder",
    "MatchResult",
    "PartnerResult",
    "ResponseResult",
    "curve_svg",
    "evaluate_deals",
    "evaluate_matches",
    "evaluate_partnership",
    "evaluate_response",
    "report_html",
    "run_ladder",
]
