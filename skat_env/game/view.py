"""`SeatView`: all that one seat may know, and nothing else."""

from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
from numpy.typing import DTypeLike, NDArray

from skat_env.engine import single
from skat_env.engine.bits import members_of
from skat_env.engine.cards import CARD_POINTS
from skat_env.engine.game_value import BIDS
from skat_env.engine.state import (
    BIDDING,
    LIST_TARGET,
    NO_CONTRACT,
    NO_TARGET,
    NOBODY,
    NUM_SEATS,
    PLAYING,
    ROUND_OVER,
    TABLE,
    VIEW,
)
from skat_env.engine.types import Structs
from skat_env.errors import SkatError
from skat_env.game.auction import Call, actions_for_call, calls_of
from skat_env.game.outcome import Outcome
from skat_env.game.reasons import reason_against
from skat_env.game.rulesets import Ruleset, ruleset_of
from skat_env.game.seeds import Seed
from skat_env.notation import (
    ANNOUNCEMENT_NAMES,
    TOURNAMENT_CONTRACT_NAMES,
    TOURNAMENT_PHASE_NAMES,
    card_names,
)

if TYPE_CHECKING:
    from skat_env.bots.beliefs import BeliefSpec
    from skat_env.game.round import Game


class Trick(NamedTuple):
    """One to three cards in the order played. `winner` is `None` until all three lie."""

    leader: int
    cards: tuple[int, ...]
    winner: int | None

    @property
    def seats(self) -> tuple[int, ...]:
        """Who played each card."""
        return tuple((self.leader + place) % NUM_SEATS for place in range(len(self.cards)))

    @property
    def points(self) -> int:
        return sum(int(CARD_POINTS[card]) for card in self.cards)


class PublicFacts:
    """What everyone at the table knows. Cards are ids, and seats are 0, 1 and 2."""

    struct: Structs
    """The engine's state, as an array of one struct."""

    def __setstate__(self, state: dict[str, Any]) -> None:
        """The first release pickled a struct with fewer fields, as `record`. The others are zeros."""
        vars(self).update(state)
        if (stored := vars(self).pop("record", None)) is not None:
            from numpy.lib import recfunctions  # It is slow to import, and seldom needed.

            self.struct = np.zeros(1, VIEW if "seat" in stored.dtype.names else TABLE)
            recfunctions.assign_fields_by_name(self.struct, stored)

    def _number(self, field: str) -> int:
        return int(self.struct["public"][field][0])

    def _numbers(self, field: str) -> tuple[int, ...]:
        return tuple(self.struct["public"][field][0].tolist())

    @property
    def ruleset(self) -> Ruleset:
        return ruleset_of(self.struct)

    @property
    def outcome(self) -> Outcome | None:
        """`None` until the round is over."""
        return Outcome.of(self.struct) if self.is_over else None

    @property
    def goal(self) -> int:
        """The card points that the declarer must reach."""
        return single.goal(self.struct)

    @property
    def scores_before(self) -> tuple[int, ...]:
        """The match scores as they were when this round was dealt."""
        so_far = (0,) * NUM_SEATS if self.ruleset.plays_lists else self.trick_points
        gains = so_far if (outcome := self.outcome) is None else outcome.gains
        return tuple(score - gain for score, gain in zip(self.scores, gains, strict=True))

    @property
    def phase(self) -> str:
        """`discard`, `contract`, `play` or `over`; or a tournament's `auction`, `pickup`, `announcement`."""
        return TOURNAMENT_PHASE_NAMES[self._number("phase")]

    @property
    def is_over(self) -> bool:
        return self._number("phase") == ROUND_OVER

    @property
    def to_move(self) -> int | None:
        """`None` once the round is over."""
        seat = self._number("to_move")
        return None if seat == NOBODY else seat

    @property
    def declarer(self) -> int | None:
        """`None` until the auction is won, and in a deal that was passed in."""
        seat = self._number("declarer")
        return None if seat == NOBODY else seat

    @property
    def leader(self) -> int:
        """Who leads the first trick: forehand, in tournament Skat."""
        return self._number("first_leader")

    @property
    def contract(self) -> str | None:
        contract = self._number("contract")
        return None if contract == NO_CONTRACT else TOURNAMENT_CONTRACT_NAMES[contract]

    @property
    def auction(self) -> tuple[Call, ...]:
        """The bids, holds and passes so far."""
        return calls_of(self.struct["public"][0]) if self.ruleset.has_auction else ()

    @property
    def bid(self) -> int:
        """The highest bid so far, or 0."""
        return int(BIDS[max(self._numbers("levels"))])

    @property
    def next_bid(self) -> int | None:
        """What the action `bid` would name; `None` if the auction is over, or can go no higher."""
        level = self._number("next_level")
        return int(BIDS[level]) if self._number("phase") == BIDDING and level < len(BIDS) else None

    def actions_for_call(self, call: int | str) -> list[int]:
        """The actions for a call as people say it, such as `24`, `y` or `p`. A high bid begins with jumps."""
        return actions_for_call(self.struct["public"][0], call)

    @property
    def is_hand(self) -> bool:
        """Whether the declarer has left the skat unseen."""
        return bool(self._number("is_hand"))

    @property
    def announcement(self) -> str | None:
        """`plain`, `schneider`, `schwarz` or `ouvert`, once a tournament game's is made."""
        is_made = (
            self.ruleset.has_auction and self.contract and self._number("phase") in (PLAYING, ROUND_OVER)
        )
        return ANNOUNCEMENT_NAMES[self._number("announcement")] if is_made else None

    @property
    def value(self) -> int | None:
        """A finished tournament game's value: doubled and negative if it was lost, and 0 if passed in."""
        return None if (outcome := self.outcome) is None else outcome.value

    @property
    def plays(self) -> tuple[int, ...]:
        """The cards played so far, in order."""
        return self._numbers("plays")[: self._number("num_plays")]

    @property
    def tricks(self) -> tuple[Trick, ...]:
        """The tricks so far, an unfinished one included."""
        plays, played = self.plays, self._numbers("played")
        starts = range(0, len(plays), NUM_SEATS)
        leaders = [next(seat for seat in range(NUM_SEATS) if played[seat] >> plays[at] & 1) for at in starts]
        last_winner = None if len(plays) % NUM_SEATS else self._number("leader")
        return tuple(
            Trick(leader, plays[at : at + NUM_SEATS], winner)
            for at, leader, winner in zip(starts, leaders, [*leaders[1:], last_winner], strict=False)
        )

    @property
    def current_trick(self) -> tuple[int, ...]:
        """The cards of the unfinished trick."""
        plays = self.plays
        return plays[len(plays) - len(plays) % NUM_SEATS :]

    @property
    def trick_points(self) -> tuple[int, ...]:
        """The card points that each seat has taken in this round's tricks."""
        return self._numbers("trick_points")

    @property
    def scores(self) -> tuple[int, ...]:
        """Card points so far, with finished rounds' discards; or the tournament points of finished deals."""
        return self._numbers("scores")

    @property
    def in_match(self) -> bool:
        """Whether the round belongs to a match or a list."""
        return self._number("target") != NO_TARGET

    @property
    def target(self) -> int | None:
        """`None` for a round that is played on its own, and in a list."""
        target = self._number("target")
        return None if target in (NO_TARGET, LIST_TARGET) else target

    @property
    def max_rounds(self) -> int:
        return self._number("max_rounds")

    @property
    def round_index(self) -> int:
        """How many rounds of the match came before this one."""
        return self._number("round_index")


class SeatView(PublicFacts):
    """A snapshot of what one seat knows. It holds no other seat's cards and no link to the game."""

    def __init__(self, record: Structs) -> None:
        if not isinstance(record, np.ndarray) or record.shape != (1,) or record.dtype != VIEW:
            raise SkatError("a SeatView wraps an array of one of the engine's views; use game.view(seat)")
        self.struct = record

    @property
    def seat(self) -> int:
        return int(self.struct["seat"][0])

    @property
    def hand(self) -> tuple[int, ...]:
        return tuple(members_of(self.struct["hand"][0]))

    @property
    def skat(self) -> tuple[int, ...]:
        """The two cards that the declarer picked up; empty for a defender, and in a Hand game."""
        return tuple(members_of(self.struct["skat"][0]))

    @property
    def discards(self) -> tuple[int, ...]:
        """The discards, or a Hand game's skat. Until the end, only a declarer who picked up sees them."""
        return tuple(members_of(self.struct["discards"][0]))

    @property
    def open_hand(self) -> tuple[int, ...]:
        """The declarer's cards in an Ouvert, or those left when a tournament game has ended early."""
        return tuple(members_of(self.struct["open_hand"][0]))

    def legal_actions(self) -> list[int]:
        """Sorted action ids; none unless it is this seat's turn."""
        return members_of(single.viewer_actions(self.struct))

    def observation(self, dtype: DTypeLike = np.float32) -> NDArray[Any]:
        """The array that the environments give this seat."""
        from skat_env.encoding.encodings import encode_observations

        return np.asarray(encode_observations(self.struct, dtype)[0])

    def history(self) -> NDArray[np.int64]:
        """[ruleset.max_actions, 2]: the round's actions, oldest first, as (seat, action); then rows of -1.

        Seats are counted from this one. Another seat's discard is `ruleset.num_actions`.
        """
        from skat_env.encoding.encodings import encode_histories

        return np.asarray(encode_histories(self.struct)[0])

    def action_mask(self) -> NDArray[np.int8]:
        """Ones for the legal actions; all zeros unless it is this seat's turn."""
        mask = np.zeros(self.ruleset.num_actions, np.int8)
        mask[self.legal_actions()] = 1
        return mask

    def sample_games(self, count: int, seed: Seed = None, belief: "BeliefSpec | None" = None) -> "list[Game]":
        """Whole games with a legal past that give this view, drawn by a belief or else with equal chance."""
        from skat_env.search.sampling import sample_games

        if belief is not None:
            from skat_env.bots.beliefs import load_belief

            belief = load_belief(belief)
        return sample_games(self, count, seed, belief)

    def why_illegal(self, action: int | str) -> str | None:
        """The reason why this seat may not take an action; `None` if it may."""
        action, legal = self.ruleset.parse_action(action), self.legal_actions()
        return None if action in legal else reason_against(self, action, legal)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, SeatView) and bool(self.struct[0] == other.struct[0])

    def __hash__(self) -> int:
        return hash((self.seat, self.hand, self.plays))

    def __repr__(self) -> str:
        hand, plays = (" ".join(card_names(cards)) for cards in (self.hand, self.plays))
        return f"<SeatView seat={self.seat} phase={self.phase} contract={self.contract} {hand=} {plays=}>"
