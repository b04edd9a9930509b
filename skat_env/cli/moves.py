"""A line that a player types, as legal actions."""

from itertools import takewhile

from skat_env.analysis.declarations import Declaration
from skat_env.engine.cards import NUM_CARDS
from skat_env.engine.state import HAND, JUMP, PICKUP
from skat_env.errors import IllegalActionError, SkatError
from skat_env.game import Game, Ruleset
from skat_env.game.deal import refuse_duplicates
from skat_env.notation import CARD_NAMES, split_moves
from skat_env.notation.calls import spoken_action


def typed_actions(game: Game, line: str) -> list[int]:
    """The actions of the seat to move, all legal. The discards and the game may share a line."""
    if game.phase == "auction":
        actions = _call(game, line)
    elif game.phase == "pickup" and spoken_action(line) == "pickup":
        actions = [PICKUP]
    else:
        words = split_moves(line)
        cards = list(takewhile(CARD_NAMES.__contains__, words))
        if rest := " ".join(words[len(cards) :]):
            is_declaring = types_whole_games(game.ruleset) and game.phase != "play"
            words = cards + (_declaration(game, rest) if is_declaring else [rest])
        actions = [game.ruleset.parse_action(word) for word in words]
    refuse_duplicates(action for action in actions if action < NUM_CARDS)
    _check_legal(game.copy(), actions, line)
    return actions


def types_whole_games(ruleset: Ruleset) -> bool:
    """Whether a player names several actions at once, as in `grand hand schneider`."""
    return "announcement" in ruleset.phase_names


def _call(game: Game, line: str) -> list[int]:
    actions = game.actions_for_call(line)
    if actions == [JUMP]:
        raise IllegalActionError("to jump, just say the higher number")
    return actions


def _declaration(game: Game, text: str) -> list[str]:
    """The names of the actions that are still to come."""
    contract, is_hand, announcement = Declaration.parse(text)
    if game.phase == "pickup" and not is_hand:
        raise IllegalActionError(f"say pickup first, or play without the skat: {text} hand")
    if game.phase != "pickup" and is_hand and not game.is_hand:
        raise IllegalActionError(
            "you have picked up the skat, so this is no Hand game: nothing can be announced but Null ouvert"
        )
    choice = [game.ruleset.action_names[HAND]] if game.phase == "pickup" else []
    return choice + [name for name in (contract, announcement) if name is not None]


def _check_legal(trial: Game, actions: list[int], line: str) -> None:
    seat = trial.to_move
    assert seat is not None
    for place, action in enumerate(actions):
        if place and trial.phase == "play":
            raise SkatError("that is more than one move; play one card at a time")
        if reason := trial.view(seat).why_illegal(action):
            name = trial.ruleset.action_names[action]
            if types_whole_games(trial.ruleset) and trial.phase not in ("discard", "play"):
                # The reason ends with the legal actions, by names that a player does not type.
                name, reason = line, reason.rpartition(": ")[0]
            reason = reason.replace(f"seat {seat}'s", "your")
            raise IllegalActionError(f"{name} is illegal: {reason}")
        trial.apply(action)
