"""The result of a game as the International Skat Server states it, in R[...]."""

from skat_env.engine.cards import TOTAL_POINTS
from skat_env.engine.concession import CARDS_BEFORE_SCHNEIDER
from skat_env.engine.game_value import SCHNEIDER_POINTS
from skat_env.engine.state import NUM_SEATS, NUM_TRICKS
from skat_env.game import Game, Outcome
from skat_env.records.iss_moves import ABSENCES
from skat_env.records.record import DECLARER, DEFENDERS, Record

UNFINISHED = "unknown"
"""The result of a game that has simply not ended."""


def result_numbers(outcome: Outcome) -> dict[str, int | None]:
    """What the server states of a game, by its letters. Without an auction, all but `p` are `None`."""
    return {
        "v": outcome.value,
        "m": outcome.matadors,
        "p": outcome.declarer_points,
        "t": outcome.declarer_tricks,
    }


def absence_in(record: Record) -> tuple[str, int] | None:
    """How an imported game lost a player, and which, if that is what ended it."""
    game = record.game
    for key in ABSENCES:
        if type(seat := record.info.get(key)) is int and seat in range(NUM_SEATS) and not game.is_over:
            return (key, seat) if game.contract is None or record.conceded_by == side_of(game, seat) else None
    return None


def side_of(game: Game, seat: int) -> str:
    return DECLARER if seat == game.declarer else DEFENDERS


def result_text(record: Record, seats: list[int]) -> str:
    game, outcome, absence = record.game, record.outcome, absence_in(record)
    if outcome is not None and game.declarer is None:
        return "passed"
    if outcome is None and absence is None:
        return UNFINISHED
    declarer = -1 if game.declarer is None else seats.index(game.declarer)
    absent = {} if absence is None else {absence[0]: seats.index(absence[1])}
    ending = f"l:{absent.get('left', -1)} to:{absent.get('timed_out', -1)}"
    if outcome is None:
        penalties = " ".join(
            f"p{place}:{_is_fined(game, seat, absence):d}" for place, seat in enumerate(seats)
        )
        return f"d:{declarer} penalty v:0 m:0 bidok p:0 t:0 s:0 z:0 {penalties} {ending} r:0"
    value, matadors, points, tricks = (f"{key}:{number}" for key, number in result_numbers(outcome).items())
    verdict, bid = "win" if outcome.declarer_won else "loss", "overbid" if outcome.is_overbid else "bidok"
    schneider, schwarz = _schneider_and_schwarz(record, outcome)
    return (
        f"d:{declarer} {verdict} {value} {matadors} {bid} {points} {tricks} s:{schneider:d} z:{schwarz:d} "
        f"p0:0 p1:0 p2:0 {ending} r:{record.conceded_by is not None and absence is None:d}"
    )


def _is_fined(game: Game, seat: int, absence: tuple[str, int] | None) -> bool:
    """Whoever leaves before a game is named, and once the auction is won, that player's partner too."""
    if absence is None or game.declarer is None:
        return absence is not None and seat == absence[1]
    return side_of(game, seat) == side_of(game, absence[1])


def _schneider_and_schwarz(record: Record, outcome: Outcome) -> tuple[bool, bool]:
    """The server notes neither for a failed announcement, nor for a declarer who gives up at once."""
    game, points, tricks = record.game, outcome.declarer_points, outcome.declarer_tricks
    has_failed = points < game.goal or (game.goal == TOTAL_POINTS and tricks != NUM_TRICKS)
    cards_played = sum(game.declarer in trick.seats for trick in game.tricks)
    if (
        game.contract == "null"
        or (game.announcement != "plain" and has_failed)
        or (record.conceded_by == DECLARER and cards_played < CARDS_BEFORE_SCHNEIDER)
    ):
        return False, False
    return max(points, TOTAL_POINTS - points) >= SCHNEIDER_POINTS, tricks in (0, NUM_TRICKS)
