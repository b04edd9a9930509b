"""A round from the deal to the last trick: what is legal, and what each action does."""

from skat_env.engine.auction import apply_call, auction_actions, start_auction
from skat_env.engine.bits import contains, count, only_if, unsigned
from skat_env.engine.cards import following_cards, points_of
from skat_env.engine.jit import inlined, inner
from skat_env.engine.scoring import add_to_score
from skat_env.engine.state import (
    ANNOUNCING,
    BIDDING,
    CONTRACT_ACTIONS,
    DECLARING,
    DISCARDING,
    FIRST_ANNOUNCEMENT_ACTION,
    FIRST_CONTRACT_ACTION,
    HAND,
    NO_CARD,
    NO_CONTRACT,
    NOBODY,
    NUM_PLAYS,
    NUM_SEATS,
    NUM_TOURNAMENT_ACTIONS,
    PICKING_UP,
    PICKUP,
    PLAYING,
    ROUND_OVER,
    SKAT_SIZE,
    TOURNAMENT_RULES,
    Public,
    Table,
)
from skat_env.engine.tournament import (
    after_tournament_trick,
    announcement_actions,
    clear_declaration,
    contract_actions,
    pick_up_or_play_hand,
)
from skat_env.engine.tricks import cards_in_trick, lay_card, next_seat, take_trick, trick_card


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
    """Begin a round with the hands and the skat that lie on the table. An auction ignores `declarer`."""
    table.discards = 0
    table.first_discard = NO_CARD
    public = table.public
    public.contract = NO_CONTRACT
    public.first_leader = public.leader = leader
    public.num_plays = 0
    for index in range(NUM_PLAYS):
        public.plays[index] = 0
    for seat in range(NUM_SEATS):
        public.played[seat] = public.voids[seat] = public.trick_points[seat] = 0
    if public.ruleset == TOURNAMENT_RULES:
        clear_declaration(public)
        start_auction(public)
    else:
        public.phase = DISCARDING
        public.declarer = public.to_move = declarer
        table.hands[declarer] |= table.skat


@inner
def start_next_round(table: Table) -> None:
    """Pass the deal on, with the hands and the skat that lie on the table."""
    public = table.public
    public.round_index += 1
    first = next_seat(public.first_leader if public.ruleset == TOURNAMENT_RULES else public.declarer)
    start_round(table, first, first)


@inlined
def actions_for(public: Public, hand: int) -> int:
    """The set of legal actions of the seat to move, which holds `hand`."""
    if public.phase != PLAYING:
        return _actions_outside_play(public, hand)
    following = following_cards(hand, trick_card(public, 0), unsigned(public.contract))
    return following | only_if(cards_in_trick(public) == 0, hand)


@inner
def _actions_outside_play(public: Public, hand: int) -> int:
    if public.phase == DISCARDING:
        return hand
    if public.phase == DECLARING:
        return contract_actions(public) if public.ruleset == TOURNAMENT_RULES else CONTRACT_ACTIONS
    if public.phase == BIDDING:
        return auction_actions(public)
    if public.phase == PICKING_UP:
        return 1 << PICKUP | 1 << HAND
    return announcement_actions(public) if public.phase == ANNOUNCING else 0


@inlined
def legal_actions(table: Table) -> int:
    if table.public.phase == ROUND_OVER:
        return 0
    return actions_for(table.public, table.hands[table.public.to_move])


@inner
def is_legal(table: Table, action: int) -> bool:
    return 0 <= action < NUM_TOURNAMENT_ACTIONS and contains(legal_actions(table), action)


@inlined
def apply_action(table: Table, action: int) -> None:
    """Take a legal action for the seat to move."""
    if table.public.phase != PLAYING:
        _apply_before_play(table, action)
    elif lay_card(table, action):
        _finish_trick(table)


@inner
def _apply_before_play(table: Table, action: int) -> None:
    public = table.public
    if public.phase == DISCARDING:
        _discard(table, action)
    elif public.phase == DECLARING:
        public.contract, public.phase = action - FIRST_CONTRACT_ACTION, ANNOUNCING
        if public.ruleset != TOURNAMENT_RULES:
            public.phase, public.to_move = PLAYING, public.leader
    elif public.phase == BIDDING:
        apply_call(public, action)
    elif public.phase == PICKING_UP:
        pick_up_or_play_hand(table, action)
    elif public.phase == ANNOUNCING:
        public.announcement = action - FIRST_ANNOUNCEMENT_ACTION
        public.phase, public.to_move = PLAYING, public.leader


@inner
def _discard(table: Table, card: int) -> None:
    table.hands[table.public.declarer] ^= 1 << card
    table.discards |= 1 << card
    if count(table.discards) == SKAT_SIZE:
        table.public.phase = DECLARING
    else:
        table.first_discard = card


@inlined
def _finish_trick(table: Table) -> None:
    public = table.public
    points = take_trick(public)
    if public.ruleset == TOURNAMENT_RULES:
        after_tournament_trick(table)
        return
    add_to_score(public, unsigned(public.leader), points)
    if public.num_plays == NUM_PLAYS:
        # The discards count only now, or the public scores would give them away.
        add_to_score(public, public.declarer, points_of(table.discards))
        public.phase, public.to_move = ROUND_OVER, NOBODY
