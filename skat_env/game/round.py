"""`Game`: one round, with checked actions and readable fields."""

from collections.abc import Iterable
from typing import NoReturn, Self

import numpy as np

from skat_env.engine import many, single
from skat_env.engine.bits import members_of
from skat_env.engine.cards import NUM_CARDS
from skat_env.engine.chance import Streams
from skat_env.engine.state import (
    FIRST_ANNOUNCEMENT_ACTION,
    FIRST_CONTRACT_ACTION,
    HAND,
    NO_CONTRACT,
    NOBODY,
    NUM_SEATS,
    PICKUP,
    TABLE,
    VIEW,
)
from skat_env.engine.types import Structs
from skat_env.errors import IllegalActionError, SkatError
from skat_env.game.auction import auction_actions
from skat_env.game.deal import Deal
from skat_env.game.rulesets import DEFAULT_RULESET, Ruleset, RulesetLike, find_ruleset
from skat_env.game.seeds import Seed, random_streams
from skat_env.game.settings import SINGLE_ROUND, MatchLength, check_seat, first_seat
from skat_env.game.view import PublicFacts, SeatView
from skat_env.notation import Cards

_ONLY_ROW = np.zeros(1, np.int64)
_ONLY_SEAT = {None: np.array([NOBODY])} | {seat: np.array([seat]) for seat in range(NUM_SEATS)}


class Game(PublicFacts):
    """One round, with all cards known.

    >>> game = Game.deal(seed=7)
    >>> while not game.is_over:
    ...     game.apply(game.legal_actions()[0])
    >>> len(game.actions)
    33
    """

    def __init__(
        self,
        hands: Iterable[Cards],
        skat: Cards | None = None,
        declarer: int | None = None,
        leader: int | None = None,
        *,
        ruleset: RulesetLike = DEFAULT_RULESET.name,
    ) -> None:
        """Start a round on these cards. The declarer, by default seat 0, leads unless `leader` is given.

        In tournament Skat the auction finds the declarer, and `leader` is forehand.
        """
        ruleset = find_ruleset(ruleset)
        first = first_seat(ruleset, declarer, leader) or 0
        leader = first if leader is None else check_seat("leader", leader)
        self.struct = blank_tables(1, ruleset)
        Deal.parse(hands, skat).lay_on(self.struct)
        single.start_first_round(self.struct, first, leader, *SINGLE_ROUND)

    @classmethod
    def deal(
        cls,
        seed: Seed = None,
        declarer: int | None = None,
        *,
        leader: int | None = None,
        ruleset: RulesetLike = DEFAULT_RULESET.name,
    ) -> Self:
        """Start a round on random cards. The seed picks the declarer or forehand, unless one is named."""
        return cls.from_struct(
            deal_table(random_streams(seed), SINGLE_ROUND, find_ruleset(ruleset), declarer, leader)
        )

    @classmethod
    def from_struct(cls, record: Structs | np.void) -> Self:
        """Wrap a copy of one of the engine's tables."""
        if not isinstance(record, np.ndarray | np.void) or record.size != 1 or record.dtype != TABLE:
            raise SkatError("from_struct takes one of the engine's tables, such as tables.structs[row]")
        game = cls.__new__(cls)
        game.struct = zeroed(1, TABLE)  # Not `empty`: the padding would carry stray memory into views.
        game.struct[:] = record
        return game

    def copy(self) -> Self:
        game = type(self).__new__(type(self))
        game.struct = copied(self.struct)
        return game

    __copy__ = copy

    def legal_actions(self) -> list[int]:
        """Sorted action ids; none once the round is over."""
        return members_of(single.legal_actions(self.struct))

    def apply(self, action: int | str) -> None:
        """Take an action for the seat to move, or raise `IllegalActionError` and change nothing."""
        if type(action) is not int or not 0 <= action < NUM_CARDS:
            action = self.ruleset.parse_action(action)
        if single.try_action(self.struct, action) == single.REFUSED:
            self.refuse(action)

    def refuse(self, action: int) -> NoReturn:
        """Raise the error that explains why an action is illegal here."""
        reason = self.view(self.to_move or 0).why_illegal(action)
        raise IllegalActionError(
            f"{self.ruleset.action_names[action]} (action {action}) is illegal: {reason}"
        )

    def view(self, seat: int) -> SeatView:
        """All that this seat may know, and nothing else."""
        view = np.zeros(1, VIEW)
        single.write_seat_view(self.struct, check_seat("seat", seat), view)
        return SeatView(view)

    @property
    def hands(self) -> tuple[tuple[int, ...], ...]:
        """The cards that each seat holds now. The declarer's include the skat, once picked up."""
        return tuple(tuple(members_of(hand)) for hand in self.struct["hands"][0])

    @property
    def skat(self) -> tuple[int, ...]:
        """The skat as it was dealt."""
        return tuple(members_of(self.struct["skat"][0]))

    @property
    def discards(self) -> tuple[int, ...]:
        """The discards so far, in the order made. In a Hand game, the skat."""
        first = self.struct["first_discard"][0]
        return tuple(sorted(members_of(self.struct["discards"][0]), key=lambda card: card != first))

    @property
    def dealt(self) -> Deal:
        """The cards as they were dealt."""
        hands = self.struct["hands"][0] | self.struct["public"]["played"][0]
        if (declarer := self.declarer) is not None:
            hands[declarer] = (hands[declarer] | self.struct["discards"][0]) & ~self.struct["skat"][0]
        return Deal(tuple(tuple(members_of(hand)) for hand in hands), self.skat)

    @property
    def actions(self) -> tuple[int, ...]:
        """Every action so far, in order."""
        contract = self._number("contract")
        declared = () if contract == NO_CONTRACT else (FIRST_CONTRACT_ACTION + contract,)
        if not self.ruleset.has_auction:
            return (*self.discards, *declared, *self.plays)
        calls = auction_actions(self.struct["public"][0])
        if self.declarer is None or self.phase == "pickup":
            return tuple(calls)
        choice = (HAND,) if self.is_hand else (PICKUP, *self.discards)
        announced = (FIRST_ANNOUNCEMENT_ACTION + self._number("announcement"),) if self.announcement else ()
        return (*calls, *choice, *declared, *announced, *self.plays)

    @property
    def declarer_points(self) -> int:
        """The declarer's card points so far, discards included."""
        return single.declarer_points(self.struct)

    @property
    def declarer_won(self) -> bool | None:
        """`None` until the round is over, and if it was passed in."""
        return None if (outcome := self.outcome) is None else outcome.declarer_won

    def __repr__(self) -> str:
        return f"<Game declarer={self.declarer} phase={self.phase} actions={len(self.actions)}>"


def deal_table(
    stream: Streams, length: MatchLength, ruleset: Ruleset, declarer: int | None, leader: int | None
) -> Structs:
    """The first table of a match. Bad seats leave the stream as it was."""
    first = first_seat(ruleset, declarer, leader)
    leader = None if leader is None else check_seat("leader", leader)
    table = blank_tables(1, ruleset)
    many.deal_matches(table, stream, _ONLY_ROW, _ONLY_SEAT[first], *length)
    if leader is not None:
        table["public"]["first_leader"] = table["public"]["leader"] = leader
    return table


def zeroed(count: int, struct: np.dtype[np.void]) -> Structs:
    """As `np.zeros`, which spends four times as long on a few structs, since it visits each field."""
    return np.frombuffer(np.zeros(count * struct.itemsize, np.uint8), struct)


def copied(structs: Structs) -> Structs:
    """As `structs.copy()`, which is slow for the same reason."""
    return np.frombuffer(bytearray(structs.tobytes()), structs.dtype)


def blank_tables(count: int, ruleset: Ruleset) -> Structs:
    tables = zeroed(count, TABLE)
    if ruleset.code:  # Writing a field is slow, and 0 is there already.
        tables["public"]["ruleset"] = ruleset.code
    return tables
