"""A round from the deal to the last trick: what is legal, and what each action does."""

from skat_env.engine.bits import contains, count
from skat_env.engine.cards import following_cards, points_of
from skat_env.engine.jit import inlined, inner
from skat_env.engine.scoring import add_to_score
from skat_env.engine.state import (
    CONTRACT_ACTIONS,
    DECLARING,
    DISCARDING,
    FIRST_CONTRACT_ACTION,
    NO_CARD,
    NO_CONTRACT,
    NOBODY,
    NUM_ACTIONS,
    NUM_PLAYS,
    NUM_SEATS,
    PLAYING,
    ROUND_OVER,
    SKAT_SIZE,
    Public,
    Table,
)
from skat_env.engine.tricks import cards_in_trick, next_seat, play_to_trick, trick_card


@inner
def start_match(public: Public, target: int, max_rounds: int) -> None:
    public.target = target
    public.max_rounds = max_rounds
    public.round_index = 0
    public.first_to_target = NOBODY
    for seat in range(NUM_SEATS):
        public.scores[seat] = 0


@inner
def start_round(table: Table, declarer: int, leader: int) -> None:
    """Begin a round with the hands and the skat that lie on the table."""
    table.hands[declarer] |= table.skat
    table.discards = 0
    table.first_discard = NO_CARD
    public = table.public
    public.phase = DISCARDING
    public.contract = NO_CONTRACT
    public.declarer = public.to_move = declarer
    public.first_leader = public.leader = leader
    public.num_plays = 0
    for index in range(NUM_PLAYS):
        public.plays[index] = 0
    for seat in range(NUM_SEATS):
        public.played[seat] = public.voids[seat] = public.trick_points[seat] = 0


@inner
def start_next_round(table: Table) -> None:
    """Pass the deal on, with the hands and the skat that lie on the table."""
    table.public.round_index += 1
    declarer = next_seat(table.public.declarer)
    start_round(table, declarer, declarer)


@inlined
def actions_for(public: Public, hand: int) -> int:
    """The set of legal actions of the seat to move, which holds `hand`."""
    if public.phase == DECLARING:
        return CONTRACT_ACTIONS
    if cards_in_trick(public) == 0:
        return hand
    return following_cards(hand, trick_card(public, 0), public.contract)


@inlined
def legal_actions(table: Table) -> int:
    if table.public.phase == ROUND_OVER:
        return 0
    return actions_for(table.public, table.hands[table.public.to_move])


@inner
def is_legal(table: Table, action: int) -> bool:
    return 0 <= action < NUM_ACTIONS and contains(legal_actions(table), action)


@inlined
def apply_action(table: Table, action: int) -> None:
    """Take a legal action for the seat to move."""
    public = table.public
    if public.phase == PLAYING:
        play_to_trick(table, action)
        if public.num_plays == NUM_PLAYS:
            _end_round(table)
    elif public.phase == DISCARDING:
        _discard(table, action)
    else:
        public.contract = action - FIRST_CONTRACT_ACTION
        public.phase = PLAYING
        public.to_move = public.leader


@inner
def _discard(table: Table, card: int) -> None:
    table.hands[table.public.declarer] ^= 1 << card
    table.discards |= 1 << card
    if count(table.discards) == SKAT_SIZE:
        table.public.phase = DECLARING
    else:
        table.first_discard = card


@inner
def _end_round(table: Table) -> None:
    public = table.public
    # The discards count only now, or the public scores would give them away.
    add_to_score(public, public.declarer, points_of(table.discards))
    public.phase = ROUND_OVER
    public.to_move = NOBODY
