"""A run's evaluations against `eval_against`: now and then for the curves, and once more at the end."""

from pathlib import Path
from typing import Any, NamedTuple

from skat_env.bots import BotSpec
from skat_env.bots.loading import spec_name
from skat_env.evaluation import evaluate_deals, evaluate_matches
from skat_env.evaluation.results import AnyDealResult, AnyMatchResult
from skat_training.config import Config

_CURVE_SEED = 2**32  # The curves' deals, apart from any that a user is likely to evaluate on.
_FEWEST_DEALS_A_MATCH = 10


class Strength(NamedTuple):
    """Results by opponent. There are matches only in a run that learns from matches."""

    deals: dict[str, AnyDealResult]
    matches: dict[str, AnyMatchResult]

    @property
    def metrics(self) -> dict[str, float]:
        edges = {f"edge/{spec_name(name)}": each.edge for name, each in self.deals.items()}
        wins = {
            f"match_win_rate/{spec_name(name)}": each.match_win_rate for name, each in self.matches.items()
        }
        return edges | wins


def periodic_strength(bot: BotSpec, config: Config) -> Strength:
    return _strength(bot, config, config.eval_deals, seed=_CURVE_SEED)


def closing_strength(run: Path, config: Config) -> Strength:
    return _strength(run, config, config.final_eval_deals, progress=True)


def _strength(bot: BotSpec, config: Config, deals: int, **options: Any) -> Strength:
    """Rounds begin at the run's `start_at`, but on new deals, never on those of its `starts`."""
    opponents, options["ruleset"] = dict.fromkeys(config.eval_against), config.ruleset
    found = {
        name: evaluate_deals(bot, name, deals, start_at=config.start_at, **options) for name in opponents
    }
    if config.mode != "match":
        return Strength(found, {})
    matches = 1 + deals // max(_FEWEST_DEALS_A_MATCH, config.rounds_per_episode)
    options |= {"max_rounds": config.max_rounds} | (
        {} if config.rules.has_auction else {"target": config.target}
    )
    return Strength(found, {name: evaluate_matches(bot, name, matches, **options) for name in opponents})
