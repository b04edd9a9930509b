"""Why an action is illegal, in words that give away nothing beyond the view."""

from typing import TYPE_CHECKING

from skat_env.engine.cards import GROUP_OF, NUM_CARDS, TRUMP_GROUP
from skat_env.engine.game_value import NULL_VALUES
from skat_env.engine.state import BID, FIRST_ANNOUNCEMENT_ACTION, HOLD, JUMP, NULL_ACTION, PASS, PLAIN
from skat_env.notation import CARD_NAMES, CONTRACT_NAMES, card_names

if TYPE_CHECKING:
    from skat_env.game.view import SeatView

GROUP_NAMES = (*CONTRACT_NAMES[:TRUMP_GROUP], "trumps")


def reason_against(view: "SeatView", action: int, legal: list[int]) -> str:
    choices = ", ".join(view.ruleset.action_names[each] for each in legal)
    if view.is_over:
        return "the round is over"
    if not legal:
        return f"it is seat {view.to_move}'s turn"
    if view.phase == "auction":
        return f"{_in_auction(view, action, legal)}: {choices}"
    if view.phase == "pickup":
        return f"the auction is won, and the declarer must choose: {choices}"
    if view.phase == "contract":
        if action == NULL_ACTION:
            return f"{_null_is_too_low(view, is_ouvert=True)}: {choices}"
        return f"a contract must be named now: {choices}"
    if view.phase == "announcement":
        return f"{_in_announcement(view, action)}: {choices}"
    if action in (PASS, BID, HOLD, JUMP):
        return "the auction is over"
    if action >= NUM_CARDS:
        return (
            "two cards must be discarded first"
            if view.phase == "discard"
            else "the contract is already named"
        )
    if action not in view.hand:
        return f"{CARD_NAMES[action]} is not in seat {view.seat}'s hand"
    led = GROUP_NAMES[GROUP_OF[view.ruleset.parse_contract(view.contract), view.current_trick[0]]]
    return f"{led} were led and must be followed, with {' or '.join(card_names(legal))}"


def _in_auction(view: "SeatView", action: int, legal: list[int]) -> str:
    if action not in (PASS, BID, HOLD, JUMP):
        return "the auction is not over"
    if HOLD in legal:
        return f"the listener answers the bid of {view.bid}, and never raises"
    if action == HOLD:
        return "only the listener holds"
    return "a jump must end in a bid" if action == PASS else "there is no higher bid"


def _in_announcement(view: "SeatView", action: int) -> str:
    if action < FIRST_ANNOUNCEMENT_ACTION:
        return "the contract needs its announcement"
    if view.contract != "null":
        return "only a Hand game can have schneider, schwarz or ouvert announced"
    if action == FIRST_ANNOUNCEMENT_ACTION + PLAIN:
        return _null_is_too_low(view, is_ouvert=False)
    return "Null has no schneider or schwarz"


def _null_is_too_low(view: "SeatView", is_ouvert: bool) -> str:
    name = "Null" + " Ouvert" * is_ouvert + " Hand" * view.is_hand
    return f"{name} is worth {NULL_VALUES[view.is_hand][is_ouvert]}, less than the bid of {view.bid}"
