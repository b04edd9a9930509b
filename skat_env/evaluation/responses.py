"""Responses to a frozen bot. The best one's gain is a lower bound on the bot's exploitability."""

from pathlib import Path

from skat_env.bots.loading import parse_spec
from skat_env.evaluation.duels import evaluate_response
from skat_env.evaluation.results import ResponseResult
from skat_env.evaluation.tournament import TournamentResponseResult


def ranked_responses(
    trained: Path, bot: str, deals: int, search_deals: int, ruleset: str
) -> list[ResponseResult | TournamentResponseResult]:
    """The trained response and a search, by their intervals' lower ends, so that luck cannot win."""
    trials = {str(trained): deals, f"{_searched_policy(trained, bot)}+search": search_deals}
    results = [
        evaluate_response(response, bot, count, workers=None, progress=True, ruleset=ruleset)
        for response, count in trials.items()
        if count
    ]
    return sorted(results, key=lambda result: -result.gain_low)


def _searched_policy(trained: Path, bot: str) -> str | Path:
    """Search on the frozen policy itself foresees its every move."""
    return bot if parse_spec(bot).path else trained
