"""Tournament Skat after the auction: what may be declared, when a game ends, and its score."""

from skat_env.engine.cards import NULL, TOTAL_POINTS
from skat_env.engine.game_value import (
    SCHNEIDER_POINTS,
    count_matadors,
    game_value,
    highest_bid,
    is_made,
    null_value,
    signed_value,
    tournament_points,
)
from skat_env.engine.jit import inner
from skat_env.engine.scoring import declarer_points, defender_points
from skat_env.engine.state import (
    CONTRACT_ACTIONS,
    DECLARING,
    DISCARDING,
    FIRST_ANNOUNCEMENT_ACTION,
    HAND,
    NOBODY,
    NULL_ACTION,
    NUM_ANNOUNCEMENTS,
    NUM_PLAYS,
    NUM_SEATS,
    NUM_TRICKS,
    OUVERT,
    PLAIN,
    ROUND_OVER,
    SCHNEIDER,
    Public,
    Table,
)


@inner
def clear_declaration(public: Public) -> None:
    public.is_hand = public.is_overbid = False
    public.announcement = public.declarer_tricks = public.matadors = public.value = 0


@inner
def pick_up_or_play_hand(table: Table, action: int) -> None:
    public = table.public
    if action == HAND:
        public.is_hand, public.phase, table.discards = True, DECLARING, table.skat
    else:
        table.hands[public.declarer] |= table.skat
        public.phase = DISCARDING


@inner
def contract_actions(public: Public) -> int:
    """A suit or Grand is legal at any bid: its value depends on the play, and perhaps on an unseen skat."""
    return CONTRACT_ACTIONS | (null_value(public.is_hand, OUVERT) >= highest_bid(public)) << NULL_ACTION


@inner
def announcement_actions(public: Public) -> int:
    if public.contract == NULL:
        allowed = (null_value(public.is_hand, PLAIN) >= highest_bid(public)) << PLAIN | 1 << OUVERT
    else:
        allowed = (1 << NUM_ANNOUNCEMENTS) - 1 if public.is_hand else 1 << PLAIN
    return allowed << FIRST_ANNOUNCEMENT_ACTION


@inner
def after_tournament_trick(table: Table) -> None:
    public = table.public
    public.declarer_tricks += public.leader == public.declarer
    if public.num_plays == NUM_PLAYS or _has_failed(public):
        points, tricks = declarer_points(public, table.discards), public.declarer_tricks
        value = game_value(public, declarer_matadors(table), points, tricks)
        score_game(table, value, is_made(public, points, tricks))


@inner
def is_score_settled(table: Table) -> bool:
    """In card play: whether the declarer scores the same by taking all remaining tricks as by taking none."""
    public = table.public
    tricks_left = NUM_TRICKS - public.num_plays // NUM_SEATS
    least = _score_with(table, declarer_points(public, table.discards), public.declarer_tricks)
    most = _score_with(table, TOTAL_POINTS - defender_points(public), public.declarer_tricks + tricks_left)
    return least == most


@inner
def _score_with(table: Table, points: int, tricks: int) -> int:
    value = game_value(table.public, declarer_matadors(table), points, tricks)
    return signed_value(table.public, value, is_made(table.public, points, tricks))


@inner
def declarer_matadors(table: Table) -> int:
    """They count among the declarer's twelve cards, in a Hand game too."""
    public = table.public
    twelve = table.hands[public.declarer] | public.played[public.declarer] | table.discards
    return 0 if public.contract == NULL else count_matadors(twelve, public.contract)


@inner
def score_game(table: Table, value: int, was_made: bool) -> None:
    public = table.public
    public.matadors, public.is_overbid = declarer_matadors(table), value < highest_bid(public)
    public.value = signed_value(public, value, was_made)
    for seat in range(NUM_SEATS):
        public.scores[seat] += tournament_points(public, seat)
    public.phase, public.to_move = ROUND_OVER, NOBODY


@inner
def _has_failed(public: Public) -> bool:
    """Whether the trick just taken has broken a Null or an announcement."""
    if public.contract == NULL:
        return public.leader == public.declarer
    if public.announcement == SCHNEIDER:
        return defender_points(public) > TOTAL_POINTS - SCHNEIDER_POINTS
    return public.announcement != PLAIN and public.leader != public.declarer
