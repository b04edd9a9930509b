"""The state of a table, split by who may know it."""

from typing import Annotated, TypeAlias

from skat_env.engine.cards import NUM_CARDS, NUM_CONTRACTS
from skat_env.engine.types import Flag, Int8, Int16, Int32, Int64, Structs, struct_dtype

RULESET = "dealer-declares-1"
DEALER_DECLARES_RULES, TOURNAMENT_RULES = range(2)

NUM_SEATS = 3
HAND_SIZE = NUM_TRICKS = 10
SKAT_SIZE = 2
NUM_PLAYS = NUM_SEATS * NUM_TRICKS

# Actions 0 to 31 are the cards; the contracts follow.
FIRST_CONTRACT_ACTION = NUM_CARDS
NUM_ACTIONS = NUM_CARDS + NUM_CONTRACTS
CONTRACT_ACTIONS = (1 << NUM_ACTIONS) - (1 << FIRST_CONTRACT_ACTION)
ACTIONS_PER_ROUND = SKAT_SIZE + 1 + NUM_PLAYS

# Tournament Skat adds these actions, and then one for each announcement.
NULL_ACTION, PASS, BID, HOLD, JUMP, PICKUP, HAND, FIRST_ANNOUNCEMENT_ACTION = range(
    NUM_ACTIONS, NUM_ACTIONS + 8
)
NUM_ANNOUNCEMENTS = 4
PLAIN, SCHNEIDER, SCHWARZ, OUVERT = range(NUM_ANNOUNCEMENTS)
NUM_TOURNAMENT_ACTIONS = FIRST_ANNOUNCEMENT_ACTION + NUM_ANNOUNCEMENTS

NUM_PHASES, NUM_TOURNAMENT_PHASES = 4, 7
DISCARDING, DECLARING, PLAYING, ROUND_OVER, BIDDING, PICKING_UP, ANNOUNCING = range(NUM_TOURNAMENT_PHASES)

NOBODY = NO_CARD = NO_CONTRACT = STILL_BIDDING = -1
NO_TARGET = 0
"""The target of a round that is played on its own, outside a match."""
LIST_TARGET = 2**31 - 1
"""The target of a tournament list, which nobody reaches: a list ends at its round limit."""


class Public:
    """What all three seats know."""

    played: Annotated[list[int], "i8", NUM_SEATS]  # The set of cards that each seat has played.
    voids: Annotated[list[int], "i8", NUM_SEATS]  # The cards of each group that a seat has failed to follow.
    trick_points: Annotated[list[int], "i4", NUM_SEATS]  # What each seat has taken in this round's tricks.
    scores: Annotated[list[int], "i4", NUM_SEATS]  # Match scores, this round's tricks included.
    target: Int32
    max_rounds: Int16
    round_index: Int16
    first_to_target: Int8
    phase: Int8
    declarer: Int8  # `NOBODY` until the auction is won, and in a deal that is passed in.
    contract: Int8
    first_leader: Int8  # Who leads the first trick: forehand, in tournament Skat.
    leader: Int8  # Who leads the current trick, which is who took the last one.
    to_move: Int8
    num_plays: Int8
    plays: Annotated[list[int], "i1", NUM_PLAYS]  # The cards in the order played; zeros from `num_plays` on.
    ruleset: Int8

    # The rest stays zero without an auction. A level is a bid's rank: 0 is none, 1 is 18 and 63 is 264.
    speaker: Int8
    listener: Int8  # `NOBODY` once forehand is left alone.
    next_level: Int8  # What the speaker would bid now. Each jump adds one.
    levels: Annotated[list[int], "i1", NUM_SEATS]  # The highest that each seat has bid or held.
    passed_at: Annotated[list[int], "i1", NUM_SEATS]  # The auction's level at a pass, or `STILL_BIDDING`.
    is_hand: Flag
    announcement: Int8
    declarer_tricks: Int8
    matadors: Int8  # This and the next two would give the skat away, so they are set only at the end.
    is_overbid: Flag
    value: Int16  # As the score sheet has it: a lost game's is doubled and negative.
    bids: Int64  # The set of the levels that were named.


class Table:
    """Everything about a round in a match."""

    public: Public
    hands: Annotated[list[int], "i8", NUM_SEATS]  # The declarer's includes the skat, once picked up.
    skat: Int64  # As it was dealt.
    discards: Int64  # In a Hand game, the skat.
    first_discard: Int8


class View:
    """What one seat knows."""

    public: Public
    hand: Int64
    skat: Int64  # Only for a declarer who picked it up.
    discards: Int64  # Likewise, until the round is over.
    open_hand: Int64  # The declarer's cards in an Ouvert, or after a tournament game that ended early.
    seat: Int8


class RoundOutcome:
    """How a finished round came out. All of it is public."""

    gains: Annotated[list[int], "i4", NUM_SEATS]  # What the round added to each seat's score.
    declarer: Int8
    contract: Int8
    declarer_points: Int8  # Discards included.
    defender_points: Int8
    declarer_won: Flag
    # Zero without an auction.
    bid: Int16
    is_hand: Flag
    announcement: Int8
    declarer_tricks: Int8
    matadors: Int8
    is_overbid: Flag
    value: Int16


TABLE = struct_dtype(Table)
VIEW = struct_dtype(View)
OUTCOME = struct_dtype(RoundOutcome)

# A tensor holds structs as plain bytes, so a kernel that takes tensors names their types.
TableArray: TypeAlias = Annotated[Structs, TABLE]
ViewArray: TypeAlias = Annotated[Structs, VIEW]
