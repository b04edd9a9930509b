"""What a bot would do in a person's place."""

from typing import NamedTuple

from skat_env.bots.base import Bot, OpenCardBot
from skat_env.bots.loading import bot_names
from skat_env.errors import SkatError
from skat_env.notation import ACTION_NAMES, parse_action
from skat_env.seat_view import SeatView


class Advice(NamedTuple):
    action: int
    probabilities: dict[int, float]
    """For each legal action, the likeliest first."""

    def named_probabilities(self) -> dict[str, float]:
        return {ACTION_NAMES[action]: round(share, 6) for action, share in self.probabilities.items()}


def default_bot() -> str:
    """The strongest shipped bot that answers at once."""
    return "ppo" if "ppo" in bot_names() else "heuristic"


def check_adviser(name: str, bot: Bot) -> Bot:
    if isinstance(bot, OpenCardBot):
        raise SkatError(f"{name} sees all cards, so it cannot give hints; use {default_bot()}")
    return bot


def advise(bot: Bot, view: SeatView) -> Advice:
    """The bot's action for the seat to move, and its probabilities."""
    shares = bot.probabilities(view)
    # A bot without a distribution has just made its choice. Asking again would search twice, and may differ.
    has_chosen = type(bot).probabilities is Bot.probabilities
    action = int(shares.argmax()) if has_chosen else parse_action(bot.act(view))
    if reason := view.why_illegal(action):
        raise SkatError(f"the bot chose {ACTION_NAMES[action]}, which is illegal: {reason}")
    ranked = sorted(view.legal_actions(), key=lambda legal: -shares[legal])
    return Advice(action, {legal: float(shares[legal]) for legal in ranked})
