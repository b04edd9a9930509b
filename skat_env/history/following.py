"""Following an auction or the play without knowing the hands."""

from typing import Any

import numpy as np

from skat_env.engine import single
from skat_env.engine.state import PLAYING, TABLE
from skat_env.errors import SkatError, error_context, list_of, whole_number
from skat_env.game import Game
from skat_env.game.settings import SINGLE_ROUND, check_seat
from skat_env.notation import TOURNAMENT_CONTRACT_NAMES, CardLike, parse_card, parse_contract, split_calls


def follow_auction(auction: Any, forehand: int, declarer: int | None = None) -> tuple[list[int], int | None]:
    """The actions of these calls, and who has won with them, which must be `declarer` if that is given."""
    calls = split_calls(auction) if isinstance(auction, str) else list_of("auction", "calls", auction)
    game = Game.deal(0, leader=forehand, ruleset="tournament")
    for number, call in enumerate(calls, 1):
        with error_context(f"auction, call {number}"):
            for action in game.actions_for_call(call):
                game.apply(action)
    if declarer is not None and check_seat("declarer", declarer) != game.declarer:
        winner = "nobody has won it" if game.declarer is None else f"seat {game.declarer} has won it"
        raise SkatError(f"declarer is {declarer}, but by the auction's calls {winner}")
    return list(game.actions), game.declarer


class TrickFollower:
    """Follows the play without knowing the hands, and so tells who plays next and who has shown a void."""

    def __init__(self, leader: int, contract: int | str) -> None:
        leader = check_seat("leader", leader)
        if isinstance(contract, str):
            contract = parse_contract(contract, TOURNAMENT_CONTRACT_NAMES)
        contract = whole_number("contract", contract, 0, len(TOURNAMENT_CONTRACT_NAMES) - 1)
        self._table = np.zeros(1, TABLE)
        single.start_first_round(self._table, leader, leader, *SINGLE_ROUND)
        self._table["public"]["phase"], self._table["public"]["contract"] = PLAYING, contract
        self.to_move = leader
        self._hands = self._table["hands"][0]

    def play(self, card: CardLike) -> None:
        card = parse_card(card)
        self._hands[self.to_move] = 1 << card  # A seat's only card is always legal.
        self.to_move = single.try_action(self._table, card)

    def card_sets(self, field: str) -> list[int]:
        """Each seat's `played` or `voids`."""
        return [int(cards) for cards in self._table["public"][field][0]]
