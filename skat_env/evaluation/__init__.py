"""Measuring bots: duplicate deals, matches, partnerships, ladders and groups of runs, with 95% intervals."""

from skat_env.errors import BotError
from skat_env.evaluation.comparison import Comparison, compare_runs
from skat_env.evaluation.deals import read_deals
from skat_env.evaluation.evaluate import (
    evaluate_deals,
    evaluate_matches,
    evaluate_partnership,
    evaluate_response,
    self_play,
)
from skat_env.evaluation.ladder import Ladder, run_ladder
from skat_env.evaluation.report import curve_svg, report_html
from skat_env.evaluation.results import (
    DealResult,
    Interrupted,
    ListResult,
    MatchResult,
    PartnerResult,
    ResponseResult,
    TournamentResponseResult,
    TournamentResult,
)

__all__ = [
    "BotError",
    "Comparison",
    "DealResult",
    "Interrupted",
    "Ladder",
    "ListResult",
    "MatchResult",
    "PartnerResult",
    "ResponseResult",
    "TournamentResponseResult",
    "TournamentResult",
    "compare_runs",
    "curve_svg",
    "evaluate_deals",
    "evaluate_matches",
    "evaluate_partnership",
    "evaluate_response",
    "read_deals",
    "report_html",
    "run_ladder",
    "self_play",
]
