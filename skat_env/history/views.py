"""From a history to a view, and back."""

from collections.abc import Callable, Iterable
from typing import Any

from skat_env.engine.state import HAND_SIZE, NUM_PLAYS, NUM_SEATS, SKAT_SIZE
from skat_env.errors import IllegalActionError, SkatError, error_context, list_of, one_of, whole_number
from skat_env.game import Game
from skat_env.game.auction import spoken_calls
from skat_env.game.deal import refuse_duplicates
from skat_env.game.match import enter_match
from skat_env.game.rulesets import DEFAULT_RULESET, TOURNAMENT, Ruleset, RulesetLike, find_ruleset
from skat_env.game.settings import MAX_TARGET, SINGLE_ROUND, MatchLength, check_seat, episode_length
from skat_env.game.view import SeatView
from skat_env.history.checks import History, check_knowledge, check_order, check_shown
from skat_env.history.fitting import fitting_game
from skat_env.history.following import follow_auction
from skat_env.notation import ANNOUNCEMENT_NAMES, Cards, card_names, parse_cards, parse_plays
from skat_env.notation.contracts import is_tournament_game, parse_game


def view_from_history(
    *,
    seat: int,
    hand: Cards,
    declarer: int | None = None,
    contract: str | None = None,
    plays: Cards = (),
    discards: Cards = (),
    skat: Cards = (),
    leader: int | None = None,
    scores: Iterable[int] | None = None,
    target: int | None = None,
    max_rounds: int | None = None,
    round_index: int | None = None,
    phase: str | None = None,
    ruleset: RulesetLike | None = None,
    auction: str | Iterable[int | str] = (),
    is_hand: bool | None = None,
    announcement: str | None = None,
    open_hand: Cards = (),
) -> SeatView:
    """The view of `seat`, which now holds `hand`. A history that no deal could produce raises `SkatError`.

    `skat` and `discards` are the declarer's to give. Without a skat, two of the twelve cards stand in for it,
    which changes nothing about what is legal or best. A `target` makes the round part of a match; `scores`
    are the public scores now, and `round_index` follows from them. `phase` is needed only for a defender
    who waits for the contract, since the discards are hidden.

    In tournament Skat `leader` is forehand, and `auction` holds the calls, such as `"18 y 20 p p"`. `is_hand`
    and `announcement` are given once they are chosen, and `open_hand` once the declarer's cards are shown.
    `max_rounds` makes the deal part of a list. With an `auction`, the `ruleset` may be left out.

    >>> view = view_from_history(
    ...     seat=1, hand="CJ CA C7 SA S9 S8 HK HQ D8 D7", declarer=0, contract="grand", plays="SJ"
    ... )
    >>> card_names(view.legal_actions())
    ['CJ']
    """
    ruleset = find_ruleset((TOURNAMENT if auction else DEFAULT_RULESET) if ruleset is None else ruleset)
    if ruleset.has_auction:
        leader = 0 if leader is None else check_seat("leader", leader)
        calls, declarer = follow_auction(auction, leader, declarer)
        if isinstance(contract, str) and is_tournament_game(contract):
            contract, is_hand, announcement = _whole_game(contract, is_hand, announcement)
    elif auction or is_hand or announcement or open_hand:
        raise SkatError("an auction, Hand, an announcement and an open hand need ruleset='tournament'")
    else:
        calls, declarer, is_hand = [], check_seat("declarer", declarer), False
        leader = declarer if leader is None else check_seat("leader", leader)
    if announcement is not None:
        one_of("announcement", announcement, ANNOUNCEMENT_NAMES)
    history = History(
        ruleset=ruleset,
        seat=check_seat("seat", seat),
        declarer=declarer,
        leader=leader,
        is_hand=is_hand,
        contract=None if contract is None else ruleset.parse_contract(contract),
        announcement=announcement,
        hand=_cards("hand", hand, HAND_SIZE + SKAT_SIZE),
        plays=_cards("plays", plays, NUM_PLAYS, parse_plays),
        discards=_cards("discards", discards, SKAT_SIZE),
        skat=_cards("skat", skat, SKAT_SIZE),
        open_hand=_cards("open_hand", open_hand, HAND_SIZE),
    )
    check_order(history)
    check_knowledge(history)
    start, discards = fitting_game(history)
    has_discarded = history.seat == declarer or contract is not None or phase == "contract"
    actions = [*calls, *history.declaration(discards if has_discarded else []), *history.plays]
    game = _replay(start.copy(), actions)
    if phase is not None and one_of("phase", phase, ruleset.phase_names) != game.phase:
        raise SkatError(f"phase is {phase!r}, but this history is in the phase {game.phase!r}")
    check_shown(history, game.view(history.seat))

    length = _length(ruleset, target, max_rounds)
    enter_match(start, length, _earlier_scores(scores, game, length), round_index)
    return (game if length == SINGLE_ROUND else _replay(start, actions)).view(history.seat)


def history_of(view: SeatView) -> dict[str, Any]:
    """The arguments from which `view_from_history` rebuilds this view, ready for JSON."""
    if not isinstance(view, SeatView):
        raise SkatError(f"history_of takes a view, such as game.view(0), not {type(view).__name__}")
    in_match = view.in_match
    history = {
        "seat": view.seat,
        "hand": card_names(view.hand),
        "declarer": view.declarer,
        "contract": view.contract,
        "plays": card_names(view.plays),
        "discards": card_names(view.discards),
        "skat": card_names(view.skat),
        "leader": view.leader,
        "scores": list(view.scores) if in_match else None,
        "target": view.target,
        "max_rounds": view.max_rounds if in_match else None,
        "round_index": view.round_index,
    }
    if view.phase == "contract" and view.seat != view.declarer:
        history["phase"] = view.phase
    if view.ruleset.has_auction:
        history |= {
            "ruleset": view.ruleset.name,
            "auction": spoken_calls(view.struct["public"][0]),
            "is_hand": None if view.declarer is None or view.phase == "pickup" else view.is_hand,
            "announcement": view.announcement,
            "open_hand": card_names(view.open_hand),
        }
    return history


def _whole_game(
    text: str, is_hand: bool | None, announcement: str | None
) -> tuple[str | None, bool | None, str | None]:
    """A contract such as `null ouvert` or `Pik Hand` also says what the other two arguments would."""
    contract, says_hand, named = parse_game(text)
    named = None if named == "plain" else named
    if says_hand and is_hand is False:
        raise SkatError(f"{text!r} needs a Hand game, but is_hand is false")
    if named and announcement not in (None, named):
        raise SkatError(f"{text!r} announces {named}, but announcement is {announcement!r}")
    return contract, says_hand or is_hand, named or announcement


def _cards(
    name: str, cards: Cards | None, most: int, parse: Callable[[Cards], list[int]] = parse_cards
) -> list[int]:
    with error_context(name):
        parsed = parse(() if cards is None else cards)
        refuse_duplicates(parsed)
        if len(parsed) > most:
            raise SkatError(f"{len(parsed)} cards are given, but there are at most {most}")
    return parsed


def _replay(game: Game, actions: list[int]) -> Game:
    for action in actions:
        try:
            game.apply(action)
        except IllegalActionError as error:
            turn = f"in trick {len(game.plays) // NUM_SEATS + 1}, seat {game.to_move}'s "
            raise SkatError(f"{turn if game.phase == 'play' else ''}{error}") from None
    return game


def _length(ruleset: Ruleset, target: int | None, max_rounds: int | None) -> MatchLength:
    if target is not None or (ruleset.plays_lists and max_rounds is not None):
        return episode_length("match", target, max_rounds, ruleset)
    if max_rounds not in (None, SINGLE_ROUND.max_rounds):
        raise SkatError("max_rounds belongs to a match, so give its target too")
    return SINGLE_ROUND


def _earlier_scores(scores: Any, game: Game, length: MatchLength) -> list[int]:
    """The scores before this round. `game` is the round played alone, so its scores are what it added."""
    if scores is None:
        return [0] * NUM_SEATS
    may_be_negative = game.ruleset.score_range[0] < 0
    scores = list_of("scores", "numbers", scores, NUM_SEATS)
    earlier = []
    for seat, (score, earned) in enumerate(zip(scores, game.scores, strict=True)):
        earlier.append(whole_number("a score", score, -MAX_TARGET if may_be_negative else 0) - earned)
        if earlier[seat] < 0 and not may_be_negative:
            raise SkatError(f"seat {seat}'s score must include the {earned} points taken in this round")
    if length == SINGLE_ROUND and any(earlier):
        argument = "max_rounds" if game.ruleset.plays_lists else "target"
        raise SkatError(f"scores from earlier rounds belong to a match, so give its {argument} too")
    return earlier
