"""Bots at a table with a person: their names, their moves and their hints."""

from contextlib import suppress
from functools import cache
from typing import TYPE_CHECKING, NamedTuple

from skat_env.bots.base import Bot, ask, choose_action
from skat_env.bots.loading import load_bot, parse_spec
from skat_env.errors import SkatError
from skat_env.game import Game
from skat_env.game.rulesets import DEALER_DECLARES, DEFAULT_RULESET, TOURNAMENT, Ruleset
from skat_env.game.view import SeatView
from skat_env.notation import TOURNAMENT_ACTION_NAMES

if TYPE_CHECKING:
    from skat_env.bots.searching import SearchBot

_JUDGES_WORLDS = 512
_DEFAULT_BOTS = {
    DEALER_DECLARES.name: ("ppo-v2", "ppo-match-v2"),
    TOURNAMENT.name: ("ppo-tournament-v2", "ppo-tournament-v2"),
}


class Advice(NamedTuple):
    action: int
    probabilities: dict[int, float]
    """For each legal action, the likeliest first."""

    def named_probabilities(self) -> dict[str, float]:
        return {
            TOURNAMENT_ACTION_NAMES[action]: round(share, 6) for action, share in self.probabilities.items()
        }


def default_bot(ruleset: Ruleset = DEFAULT_RULESET, in_match: bool = False) -> str:
    """The strongest shipped bot for this game that needs no search."""
    for_rounds, for_matches = _DEFAULT_BOTS[ruleset.name]
    return for_matches if in_match else for_rounds


@cache
def default_judge(ruleset: Ruleset, in_match: bool) -> "SearchBot":
    """The search behind all advice, in the terminal and the browser. So one view gets one estimate."""
    from skat_env.bots.searching import SearchBot

    return SearchBot(load_bot(default_bot(ruleset, in_match)), 0, _JUDGES_WORLDS)


def bot_label(spec: str) -> str:
    """A name to show, which never gives away a folder."""
    with suppress(SkatError):  # `load_bot` reports it.
        return parse_spec(spec).label
    return spec


def legal_move(bot: Bot, game: Game) -> int:
    action = choose_action(bot, game)
    if action not in game.legal_actions():
        try:
            game.refuse(action)
        except SkatError as error:
            raise SkatError(f"the bot in seat {game.to_move} chose badly: {error}") from None
    return action


def has_distribution(bot: Bot) -> bool:
    return type(bot).probabilities is not Bot.probabilities


def check_adviser(name: str, bot: Bot, ruleset: Ruleset = DEFAULT_RULESET) -> None:
    if bot.cheats:
        raise SkatError(f"{name} sees all cards, so it cannot give hints; use {default_bot(ruleset)}")


def checked_choice(view: SeatView, choice: int | str) -> int:
    action = view.ruleset.parse_action(choice)
    if reason := view.why_illegal(action):
        raise SkatError(f"the bot chose {view.ruleset.action_names[action]}, which is illegal: {reason}")
    return action


def advise(bot: Bot, view: SeatView) -> Advice:
    """The bot's action for the seat to move, and its probabilities."""
    shares = ask(bot.probabilities, view)
    # A bot without a distribution has just made its choice. Asking again would search twice, and may differ.
    action = checked_choice(view, ask(bot.act, view) if has_distribution(bot) else int(shares.argmax()))
    ranked = sorted(view.legal_actions(), key=lambda legal: -shares[legal])
    return Advice(action, {legal: float(shares[legal]) for legal in ranked})
