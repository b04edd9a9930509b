"""The state of a table, split by who may know it."""

from typing import Annotated

from skat_env.engine.cards import NUM_CARDS, NUM_CONTRACTS
from skat_env.engine.types import Int8, Int32, Int64, struct_dtype

RULESET = "dealer-declares-1"

NUM_SEATS = 3
HAND_SIZE = NUM_TRICKS = 10
SKAT_SIZE = 2
NUM_PLAYS = NUM_SEATS * NUM_TRICKS

# Actions 0 to 31 are the cards; the contracts follow.
FIRST_CONTRACT_ACTION = NUM_CARDS
NUM_ACTIONS = NUM_CARDS + NUM_CONTRACTS
CONTRACT_ACTIONS = (1 << NUM_ACTIONS) - (1 << FIRST_CONTRACT_ACTION)
ACTIONS_PER_ROUND = SKAT_SIZE + 1 + NUM_PLAYS

NUM_PHASES = 4
DISCARDING, DECLARING, PLAYING, ROUND_OVER = range(NUM_PHASES)

NOBODY = NO_CARD = NO_CONTRACT = -1
NO_TARGET = 0
"""The target of a round that is played on its own, outside a match."""


class Public:
    """What all three seats know."""

    played: Annotated[list[int], "i8", NUM_SEATS]  # The set of cards that each seat has played.
    voids: Annotated[list[int], "i8", NUM_SEATS]  # The cards of each group that a seat has failed to follow.
    trick_points: Annotated[list[int], "i4", NUM_SEATS]  # What each seat has taken in this round's tricks.
    scores: Annotated[list[int], "i4", NUM_SEATS]  # Match scores, this round's tricks included.
    target: Int32
    max_rounds: Int32
    round_index: Int32
    first_to_target: Int8
    phase: Int8
    declarer: Int8
    contract: Int8
    first_leader: Int8  # Who leads the first trick.
    leader: Int8  # Who leads the current trick, which is who took the last one.
    to_move: Int8
    num_plays: Int8
    plays: Annotated[list[int], "i1", NUM_PLAYS]  # The cards in the order played; zeros from `num_plays` on.


class Table:
    """Everything about a round in a match."""

    public: Public
    hands: Annotated[list[int], "i8", NUM_SEATS]  # The declarer's includes the skat.
    skat: Int64  # As it was dealt.
    discards: Int64
    first_discard: Int8


class View:
    """What one seat knows."""

    public: Public
    hand: Int64
    skat: Int64  # Empty for a defender.
    discards: Int64  # Empty for a defender until the round is over.
    seat: Int8


class RoundOutcome:
    """How a finished round came out. All of it is public."""

    gains: Annotated[list[int], "i4", NUM_SEATS]  # What the round added to each seat's score.
    declarer: Int8
    contract: Int8
    declarer_points: Int8  # Discards included.
    defender_points: Int8
    declarer_won: Annotated[bool, "?"]


TABLE = struct_dtype(Table)
VIEW = struct_dtype(View)
OUTCOME = struct_dtype(RoundOutcome)
