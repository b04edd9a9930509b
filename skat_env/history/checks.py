"""`History`: what a seat says that it knows, and whether it can know that."""

from itertools import combinations, pairwise
from typing import NamedTuple

from skat_env.engine.cards import NULL
from skat_env.engine.state import FIRST_ANNOUNCEMENT_ACTION, FIRST_CONTRACT_ACTION, HAND, PICKUP, SKAT_SIZE
from skat_env.errors import SkatError
from skat_env.game.rulesets import Ruleset
from skat_env.game.view import SeatView
from skat_env.notation import ANNOUNCEMENT_NAMES, card_names


class GameOverError(SkatError):
    """The history's game has ended early, and it lacks the declarer's cards, which are then shown."""


class History(NamedTuple):
    ruleset: Ruleset
    seat: int
    declarer: int | None
    leader: int
    is_hand: bool | None
    """`None` until the declarer has chosen."""
    contract: int | None
    announcement: str | None
    hand: list[int]
    plays: list[int]
    discards: list[int]
    skat: list[int]
    open_hand: list[int]

    @property
    def saw_skat(self) -> bool:
        return self.seat == self.declarer and self.is_hand is False

    def declaration(self, discards: list[int]) -> list[int]:
        """The actions between the auction and the first card."""
        if self.is_hand is None:
            return []
        pickup = [PICKUP] if "pickup" in self.ruleset.phase_names else []
        actions = [HAND] if self.is_hand else [*pickup, *discards]
        if self.contract is not None:
            actions.append(FIRST_CONTRACT_ACTION + self.contract)
        if self.announcement is not None:
            actions.append(FIRST_ANNOUNCEMENT_ACTION + ANNOUNCEMENT_NAMES.index(self.announcement))
        return actions


def check_order(history: History) -> None:
    """Refuse a step of the round that is given without those before it."""
    steps = {
        "the auction's end": history.declarer is not None,
        "is_hand": history.is_hand is not None,
        "the contract": history.contract is not None,
        "the announcement": history.announcement is not None,
        "a card played": bool(history.plays),
    }
    if "announcement" not in history.ruleset.phase_names:
        del steps["the announcement"]
    is_announced = history.announcement not in (None, "plain") and history.contract != NULL
    if is_announced and (history.is_hand is False or history.skat):
        raise SkatError(f"{history.announcement} can be announced only in a Hand game, with the skat unseen")
    if history.plays and history.contract is None:
        raise SkatError("cards have been played, so the contract must be given")
    for (earlier, has_earlier), (later, has_later) in pairwise(steps.items()):
        if has_later and not has_earlier:
            raise SkatError(f"{later} is given, so {earlier} must be given too")


def check_shown(history: History, view: SeatView) -> None:
    """Refuse cards that are given though this seat cannot see them now, or left out though it can."""
    if history.discards and not view.discards:
        raise SkatError(f"{_why_no_skat(history)} and sees no discards until the round is over")
    if history.open_hand and not view.open_hand:
        raise SkatError("the declarer's cards are shown only in an Ouvert; leave open_hand out")
    if history.seat != history.declarer and len(history.open_hand) != len(view.open_hand):
        if view.is_over:
            raise GameOverError(
                f"the game is over, and its last view shows the declarer's {len(view.open_hand)} cards; "
                "give them as open_hand"
            )
        raise SkatError(f"the declarer's {len(view.open_hand)} cards are shown, so give them as open_hand")
    if history.open_hand and set(history.open_hand) != set(view.open_hand):
        raise SkatError("open_hand is not the declarer's hand")


def _why_no_skat(history: History) -> str:
    if history.declarer not in (None, history.seat):
        return f"seat {history.seat} is a defender"
    return f"seat {history.seat} {'plays a Hand game' if history.is_hand else 'has not picked up'}"


def check_knowledge(history: History) -> None:
    """Refuse cards that are in two places, that this seat cannot know, or that it knows and leaves out."""
    places = {"hand": history.hand, "plays": history.plays, "discards": history.discards}
    for (first, cards), (second, others) in combinations(places.items(), 2):
        if shared := sorted(set(cards) & set(others)):
            raise SkatError(
                f"duplicate card: {', '.join(card_names(shared))} cannot be in both {first} and {second}; "
                "the hand is the cards that are held now"
            )
    if history.saw_skat:
        if history.contract is not None and len(history.discards) != SKAT_SIZE:
            raise SkatError("the declarer discards before naming the contract, so give both discards")
        if len(history.skat) not in (0, SKAT_SIZE):
            raise SkatError("give both cards of the skat, or neither")
    elif history.skat:
        raise SkatError(f"{_why_no_skat(history)} and never sees the skat; leave it out")
    elif len(history.discards) == 1 or (history.discards and not history.plays):
        raise SkatError(
            f"{_why_no_skat(history)} and sees no discards until the round is over, and then both"
        )
