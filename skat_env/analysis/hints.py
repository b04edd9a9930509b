"""A bot's move for a position, in the words in which a person would make it."""

from typing import Any, NamedTuple

from skat_env.analysis.declarations import Declaration
from skat_env.bots import Bot, base, searching
from skat_env.bots.advice import checked_choice
from skat_env.bots.searching.prospects import Outlook
from skat_env.engine.cards import NUM_CARDS
from skat_env.engine.state import HAND, JUMP, NUM_SEATS, PICKUP
from skat_env.errors import SkatError
from skat_env.game.view import SeatView
from skat_env.notation import card_names
from skat_env.notation.names import POSITION_NAMES

_FINE_ERROR = 0.02


class Hint(NamedTuple):
    view: SeatView
    actions: tuple[int, ...]
    """The next action, followed by the rest of its bid or declaration."""
    outlook: Outlook | None = None
    """Only in the auction, and only from a search on a policy."""

    @property
    def cards(self) -> list[int]:
        """The card to play, or those to discard."""
        return [action for action in self.actions if action < NUM_CARDS]

    @property
    def words(self) -> str:
        """What to say besides the cards, such as `24`, `pickup` or `grand hand`."""
        if self.view.phase == "play":
            return ""
        if self.actions[0] == PICKUP:
            return "pickup"
        later = _after(self.view, *self.actions)
        if self.view.phase != "auction":
            return str(Declaration.of(later))
        call = later.auction[-1]
        return str(call.value) if call.action == "bid" else call.action

    def to_dict(self) -> dict[str, Any]:
        names = self.view.ruleset.action_names
        return {
            "seat": self.view.seat,
            "phase": self.view.phase,
            "action": names[self.actions[0]],
            "action_id": self.actions[0],
            "plan": [names[action] for action in self.actions],
            "legal": [names[action] for action in self.view.legal_actions()],
            "say": " ".join([*card_names(self.cards), *self.words.split()]),
            **({"outlook": self.outlook._asdict()} if self.outlook else {}),
        }

    def __str__(self) -> str:
        view, cards, words = self.view, " and ".join(card_names(self.cards)), self.words
        if view.phase == "auction":
            call = {"hold": f"Hold {view.bid}", "pass": "Pass"}.get(words, f"Bid {words}")
            position = POSITION_NAMES[(view.seat - view.leader) % NUM_SEATS]
            return f"{call}.\nYou are seat {view.seat}, {position}.{_outlook_text(self.outlook)}"
        if words == "pickup":
            return "Pick up the skat."
        if words:
            return f"Discard {cards}, then declare {words}." if cards else f"Declare {words}."
        role = "the declarer" if view.seat == view.declarer else "a defender"
        duty = f"follow {' '.join(card_names(view.current_trick))} in" if view.current_trick else "lead"
        return (
            f"Play {cards}.\nYou are seat {view.seat}, {role}, and {duty} trick "
            f"{len(view.plays) // NUM_SEATS + 1}. Legal: {' '.join(card_names(view.legal_actions()))}"
        )


def ask(bot: Bot, view: SeatView) -> Hint:
    if bot.cheats:
        raise SkatError("this bot needs to see all cards, and a hint knows one hand; choose another --bot")
    actions, later = [_legal_action(bot, view)], view
    while actions[-1] in (JUMP, HAND) or later.phase in ("discard", "contract"):
        later = _after(later, actions[-1])
        if later.phase == "play":
            break
        actions.append(_legal_action(bot, later))
    if view.phase == "auction" and isinstance(bot, searching.SearchBot):
        return Hint(view, tuple(actions), bot.outlook(view))
    return Hint(view, tuple(actions))


def _outlook_text(outlook: Outlook | None) -> str:
    if outlook is None:
        return ""
    step = 5 if outlook.win_error > _FINE_ERROR else 1
    chance = f"about {step * round(100 * outlook.win_chance / step)}%"
    if not outlook.limit:
        return f"\nIts best game is {outlook.contract}, which would win {chance} of the time."
    return f"\nThe hand is for {outlook.contract}, up to {outlook.limit}, and wins {chance} of the time."


def _after(view: SeatView, *actions: int) -> SeatView:
    """The view after the seat's own actions. None of them may show it a card."""
    (game,) = view.sample_games(1, seed=0)
    for action in actions:
        game.apply(action)
    return game.view(view.seat)


def _legal_action(bot: Bot, view: SeatView) -> int:
    return checked_choice(view, base.ask(bot.act, view))
