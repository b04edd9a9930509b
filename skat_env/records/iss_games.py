"""Playing an ISS record's moves under either ruleset."""

from collections.abc import Iterable

from skat_env.engine.state import NUM_PLAYS, NUM_SEATS, SKAT_SIZE
from skat_env.errors import SkatError
from skat_env.game import Game, Ruleset
from skat_env.game.auction import BID_VALUES
from skat_env.notation import parse_card
from skat_env.records.iss_moves import FOREHAND, UNSEEN, Move, Moves
from skat_env.records.record import DECLARER, DEFENDERS
from skat_env.records.rounds import make_call, naming

_CALLS = {"Y", "P", *map(str, BID_VALUES)}


def skip_reason(moves: Moves, ruleset: Ruleset) -> str | None:
    """Why this ruleset cannot hold the game, if it cannot."""
    if ruleset.has_auction:
        applies = {
            "hidden cards": UNSEEN in (*moves.deal, *moves.discards),
            "odd bid": any(call.text not in _CALLS for call in moves.calls),
        }
    else:
        applies = {
            "passed": [call.text for call in moves.calls].count("P") == NUM_SEATS and moves.declarer is None,
            "null": moves.contract == "N",
            "abandoned": bool(moves.absent) and len(moves.plays) < NUM_PLAYS,
            "ouvert": moves.announcement == "ouvert",
            "hidden cards": UNSEEN in (*moves.deal, *moves.discards, *(move.text for move in moves.plays)),
        }
    return next((reason for reason, is_so in applies.items() if is_so), None)


def play_without_auction(moves: Moves) -> Game:
    """The auction's winner declares, and a Hand game's skat becomes the discards."""
    if moves.declarer is None:
        raise SkatError("the moves stop before a contract is named")
    game = Game(moves.hands, moves.skat, moves.declarer, leader=FOREHAND)
    _declare(game, moves, _checked_discards(moves) or moves.skat)
    _play_cards(game, moves.plays)
    return game


def play_whole(moves: Moves, ruleset: Ruleset) -> Game:
    """As far as the moves go. A declarer who never discarded lays the skat back, as the server counts it."""
    game = Game(moves.hands, moves.skat, leader=FOREHAND, ruleset=ruleset)
    with naming("the auction"):
        for seat, call in moves.calls:
            if game.phase == "auction":
                _check_turn(game, seat, f"says {call.lower()}")
            make_call(game, call)
    if moves.asked_for_skat is not None:
        _check_turn(game, moves.asked_for_skat, "picks up the skat")
    if moves.picked_up_skat:
        game.apply("pickup")
    if moves.declarer is not None:
        _check_turn(game, moves.declarer, "declares")
        if "H" in moves.modifiers or not moves.picked_up_skat:
            game.apply("hand")
        _declare(game, moves, game.skat if moves.never_discarded else _checked_discards(moves))
        game.apply(moves.announcement)
    # The server has been seen to write a card that it did not know, and never played.
    _play_cards(game, [move for move in moves.plays if move.text != UNSEEN])
    return game


def conceding_side(game: Game, moves: Moves) -> str | None:
    """One defender's resignation does nothing, but either one's absence gives the game up."""
    if game.phase != "play" or not game.ruleset.has_auction:
        return None
    if game.declarer in (*moves.resigned, *moves.absent.values()):
        return DECLARER
    return DEFENDERS if moves.absent or len(moves.resigned) == NUM_SEATS - 1 else None


def _checked_discards(moves: Moves) -> list[str]:
    if len(moves.discards) != (due := SKAT_SIZE * moves.picked_up_skat):
        raise SkatError(f"the declarer discards {len(moves.discards)} cards, having picked up {due}")
    return moves.discards


def _declare(game: Game, moves: Moves, discards: Iterable[int | str]) -> None:
    for card in discards:
        game.apply(parse_card(card))
    ruleset = game.ruleset
    game.apply(ruleset.contract_names[ruleset.parse_contract(moves.contract)])


def _play_cards(game: Game, plays: list[Move]) -> None:
    for index, (seat, card) in enumerate(plays):
        try:
            _check_turn(game, seat, f"plays {card}")
            game.apply(parse_card(card))
        except SkatError as error:
            raise SkatError(f"trick {index // NUM_SEATS + 1}: {error}") from None


def _check_turn(game: Game, seat: int, deed: str) -> None:
    if seat != game.to_move:
        raise SkatError(f"seat {seat} {deed} {'after the end' if game.is_over else 'out of turn'}")
