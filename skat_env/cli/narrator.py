"""What the terminal table tells its player. All of it comes from the player's view."""

import sys
from collections.abc import Iterable
from itertools import groupby

import typer

from skat_env.analysis.declarations import Declaration, value_text
from skat_env.engine.cards import GRAND, GROUP_OF, NUM_CARDS
from skat_env.engine.state import BID, HAND, HOLD, NUM_SEATS, PASS, PICKUP
from skat_env.game import SeatView
from skat_env.notation import card_symbol, sort_for_display
from skat_env.notation.names import POSITION_NAMES, suits_for_stdout


def say(text: str) -> None:
    encoding = sys.stdout.encoding or "utf-8"
    typer.echo(suits_for_stdout(text).encode(encoding, "replace").decode(encoding))


def spell(cards: Iterable[int]) -> str:
    return " ".join(
        typer.style(text, fg="red") if text[0] in "♥♦" else text for text in map(card_symbol, cards)
    )


class Narrator:
    def __init__(self, names: list[str]) -> None:
        self.names = names

    def open_round(self, view: SeatView) -> None:
        number = view.round_index + 1
        if view.declarer is not None:
            heading = f"Round {number}, match to {view.target}. " if view.in_match else ""
            say(f"\n{heading}Declarer: {self.names[view.declarer]}.")
            return
        heading = f"Deal {number} of {view.max_rounds}. " if view.in_match else ""
        seats = (
            f"{place}: {self.names[(view.leader + at) % NUM_SEATS]}"
            for at, place in enumerate(POSITION_NAMES)
        )
        say(f"\n{heading}Seats: {', '.join(seats)}.")

    def announce(self, view: SeatView, action: int) -> None:
        """Tell what everyone has seen of the action that led to this view."""
        if action in (BID, HOLD, PASS):
            call = view.auction[-1]
            say(f"{self.names[call.seat]}: {call.value if action == BID else call.action}")
            if view.declarer is not None:
                say(f"Declarer: {self.names[view.declarer]}, at {view.bid}.")
        elif action in (PICKUP, HAND):
            say("The skat is picked up." if action == PICKUP else "The skat stays on the table.")
        elif action >= NUM_CARDS and view.phase == "play":
            say(f"Contract: {Declaration.of(view)}.")
        elif view.plays and not view.current_trick:
            self.show_trick(view, len(view.tricks))

    def recall_skat(self, view: SeatView) -> None:
        """For a player who joins the round after the discards. Only a declarer's view has them."""
        if view.skat and view.discards:
            say(f"Skat: {spell(view.skat)}\nDiscards: {spell(view.discards)}")

    def show_position(self, view: SeatView) -> str:
        """Print what the player needs for a move, and return the prompt."""
        say("")
        if view.phase == "play":
            self._show_table(view)
        elif view.skat and not view.discards:
            say(f"Skat: {spell(view.skat)}")
        say(f"Hand: {_grouped(view, view.hand)}")
        if view.phase == "play" and len(legal := view.legal_actions()) < len(view.hand):
            say(f"Legal: {spell(sort_for_display(legal, view.contract))}")
        return _prompt(view)

    def show_trick(self, view: SeatView, number: int) -> None:
        trick = view.tricks[number - 1]
        plays = zip(trick.seats, trick.cards, strict=True)
        line = f"Trick {number}: " + ", ".join(f"{self.names[seat]} {spell([card])}" for seat, card in plays)
        say(line if trick.winner is None else f"{line} -> {self.names[trick.winner]} +{trick.points}")

    def close_round(self, view: SeatView, discards: tuple[int, ...]) -> None:
        outcome = view.outcome
        assert outcome is not None
        if outcome.declarer is None:
            say("\nAll three pass, and nobody scores.")
        else:
            winner = "declarer wins" if outcome.declarer_won else "defenders win"
            name = self.names[outcome.declarer]
            tally = f": {name} {outcome.declarer_points}, defenders {outcome.defender_points}"
            say(f"\n{'Skat' if view.is_hand else 'Discards'}: {spell(discards)}")
            say(f"The {winner} the round{'' if view.contract == 'null' else tally}.")
            if outcome.value is not None:
                say(f"Value: {value_text(outcome)}.")
        say(f"Scores: {self._by_seat(view.scores)}")

    def _show_table(self, view: SeatView) -> None:
        assert view.declarer is not None
        is_declarer, declarer = view.declarer == view.seat, self.names[view.declarer]
        game = f"{'you declare' if is_declarer else f'{declarer} declares'} {Declaration.of(view)}"
        if view.bid:
            say(f"Card points: {self._by_seat(view.trick_points)} ({game}, bid {view.bid})")
        else:
            say(f"Scores: {self._by_seat(view.scores)} ({game})")
        if view.open_hand and not is_declarer:
            say(f"Open hand of {declarer}: {_grouped(view, view.open_hand)}")
        if view.current_trick:
            self.show_trick(view, len(view.tricks))

    def _by_seat(self, numbers: tuple[int, ...]) -> str:
        return ", ".join(f"{name} {number}" for name, number in zip(self.names, numbers, strict=True))


def _prompt(view: SeatView) -> str:
    legal = view.legal_actions()
    if view.phase == "auction":
        if HOLD in legal:
            return f"Hold {view.bid} (y or p)"
        return f"Your bid ({view.next_bid} or more, or p)" if BID in legal else "There is no higher bid (p)"
    if view.phase == "pickup":
        return "Type pickup, or a Hand game such as grand hand"
    if view.phase == "discard":
        return "Discard one more card" if view.discards else "Discard two cards"
    if view.phase == "contract":
        return f"Contract ({', '.join(view.ruleset.action_names[action] for action in legal)})"
    return "Your card" if view.current_trick else "Your lead"


def _grouped(view: SeatView, cards: tuple[int, ...]) -> str:
    group_of = GROUP_OF[GRAND if view.contract is None else view.ruleset.parse_contract(view.contract)]
    groups = groupby(sort_for_display(cards, view.contract), group_of.__getitem__)
    return " | ".join(spell(group) for _, group in groups)
