"""Writing a tournament game as the server does: its moves, and its result in R[...]."""

from collections.abc import Iterable, Iterator

from skat_env.engine.cards import TOTAL_POINTS
from skat_env.engine.concession import CARDS_BEFORE_SCHNEIDER
from skat_env.engine.game_value import SCHNEIDER_POINTS
from skat_env.engine.state import JUMP, NUM_SEATS, NUM_TRICKS
from skat_env.game import Game, Outcome
from skat_env.game.rulesets import TOURNAMENT
from skat_env.notation import CARD_NAMES, card_names
from skat_env.records.iss.games import UNFINISHED, UnsupportedGameError, result_numbers
from skat_env.records.iss.moves import ABSENCES, ANNOUNCEMENT_LETTERS
from skat_env.records.iss.sgf import INFO_PROPERTIES, escape
from skat_env.records.record import DECLARER, DEFENDERS, Record, as_record, checked_length, checked_players


def iss_line(record: Record | Game) -> str:
    """One line, without a line break. The seats are turned so that forehand is seat 0.

    The format has no place for a list's scores, nor for `info` other than an import's.
    """
    record = as_record(record)
    game = record.game
    if game.ruleset is not TOURNAMENT:
        raise UnsupportedGameError("no auction")
    is_declaring = game.phase in ("contract", "announcement") or (game.phase == "discard" and game.discards)
    if is_declaring or game.actions[-1:] == (JUMP,):
        raise UnsupportedGameError("half a move")

    seats = [(game.leader + place) % NUM_SEATS for place in range(NUM_SEATS)]
    players = checked_players(record.players) or ("",) * NUM_SEATS
    ratings = ["" if rating is None else rating for rating in record.ratings]
    properties = {
        "GM": "Skat",
        **{name: _info_text(record, key) for key, name in INFO_PROPERTIES.items()},
        **{f"P{place}": escape(players[seat]) for place, seat in enumerate(seats)},
        **{f"R{place}": ratings[seat] for place, seat in enumerate(seats)},
        "MV": "".join(f"{move} " for move in _moves(record, seats)),
        "R": _result(record, seats),
    }
    return checked_length(f"(;{''.join(f'{name}[{text}]' for name, text in properties.items())} ;)")


def _info_text(record: Record, key: str) -> str:
    return "" if (value := record.info.get(key)) is None else escape(str(value))


def _moves(record: Record, seats: list[int]) -> Iterator[str]:
    game, dealt = record.game, record.game.dealt
    yield f"w {_dotted([*(card for seat in seats for card in dealt.hands[seat]), *dealt.skat])}"
    yield from (f"{seats.index(call.seat)} {call}" for call in game.auction)
    if game.declarer is not None and game.phase != "pickup":
        yield from _after_auction(record, seats, seats.index(game.declarer))
    if absence := _absence(record):
        yield f"w {ABSENCES[absence[0]]}.{seats.index(absence[1])}"
    elif record.conceded_by is not None:
        yield from (
            f"{place} RE" for place, seat in enumerate(seats) if _side_of(game, seat) == record.conceded_by
        )


def _after_auction(record: Record, seats: list[int], declarer: int) -> Iterator[str]:
    game = record.game
    if not game.is_hand:
        yield f"{declarer} s w {_dotted(game.skat)}"
    if game.contract is None:
        return
    announcement = ANNOUNCEMENT_LETTERS.get(game.announcement or "", "")
    if announcement == "O":  # It implies Hand, except in Null.
        modifiers = "OH" if game.is_hand and game.contract == "null" else "O"
    else:
        modifiers = "H" * game.is_hand + announcement
    has_discarded = not game.is_hand and not (
        record.info.get("never_discarded") is True and record.conceded_by
    )
    yield f"{declarer} {game.contract[0].upper()}{modifiers}" + f".{_dotted(game.discards)}" * has_discarded
    plays = [
        f"{seats.index(seat)} {CARD_NAMES[card]}"
        for trick in game.tricks
        for seat, card in zip(trick.seats, trick.cards, strict=True)
    ]
    if type(shown_at := record.info.get("cards_shown")) is int:
        plays.insert(shown_at, f"{declarer} SC")
    yield from plays


def _dotted(cards: Iterable[int]) -> str:
    return ".".join(card_names(cards))


def _result(record: Record, seats: list[int]) -> str:
    game, outcome, absence = record.game, record.outcome, _absence(record)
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
    """Whoever leaves before a game is named is fined. Once the auction is won, so is the partner."""
    if absence is None or game.declarer is None:
        return absence is not None and seat == absence[1]
    return _side_of(game, seat) == _side_of(game, absence[1])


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


def _absence(record: Record) -> tuple[str, int] | None:
    """How an imported game lost a player, and which, if that is what ended it."""
    game = record.game
    for key in ABSENCES:
        if type(seat := record.info.get(key)) is int and seat in range(NUM_SEATS) and not game.is_over:
            return (
                (key, seat) if game.contract is None or record.conceded_by == _side_of(game, seat) else None
            )
    return None


def _side_of(game: Game, seat: int) -> str:
    return DECLARER if seat == game.declarer else DEFENDERS
