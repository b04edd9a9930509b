"""A tournament game as the International Skat Server writes it."""

from collections.abc import Iterable, Iterator

from skat_env.engine.state import JUMP, NUM_SEATS
from skat_env.game import Game
from skat_env.notation import CARD_NAMES, card_names
from skat_env.records.iss import INFO_PROPERTIES, UnsupportedGameError
from skat_env.records.iss_moves import ABSENCES, ANNOUNCEMENT_LETTERS
from skat_env.records.iss_results import absence_in, result_text, side_of
from skat_env.records.iss_text import to_iss
from skat_env.records.record import Record, as_record, checked_length, checked_players


def iss_line(record: Record | Game) -> str:
    """One line, without a line break. The seats are turned so that forehand is seat 0.

    The format has no place for a list's scores, nor for `info` other than an import's.
    """
    record = as_record(record)
    game = record.game
    if not game.ruleset.has_auction:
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
        **{f"P{place}": to_iss(players[seat]) for place, seat in enumerate(seats)},
        **{f"R{place}": ratings[seat] for place, seat in enumerate(seats)},
        "MV": "".join(f"{move} " for move in _moves(record, seats)),
        "R": result_text(record, seats),
    }
    return checked_length(f"(;{''.join(f'{name}[{text}]' for name, text in properties.items())} ;)")


def _info_text(record: Record, key: str) -> str:
    return "" if (value := record.info.get(key)) is None else to_iss(str(value))


def _moves(record: Record, seats: list[int]) -> Iterator[str]:
    game, dealt = record.game, record.game.dealt
    yield f"w {_dotted([*(card for seat in seats for card in dealt.hands[seat]), *dealt.skat])}"
    yield from (f"{seats.index(call.seat)} {call}" for call in game.auction)
    if game.declarer is not None and game.phase != "pickup":
        yield from _after_auction(record, seats, seats.index(game.declarer))
    if absence := absence_in(record):
        yield f"w {ABSENCES[absence[0]]}.{seats.index(absence[1])}"
    elif record.conceded_by is not None:
        yield from (
            f"{place} RE" for place, seat in enumerate(seats) if side_of(game, seat) == record.conceded_by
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
