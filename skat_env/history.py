"""A seat's view from its history: the hand and the cards played, as a person or a program would list them."""

from collections.abc import Iterable, Sequence
from itertools import combinations
from typing import Any, NamedTuple

import numpy as np

from skat_env.engine import single
from skat_env.engine.bits import members_of
from skat_env.engine.cards import DECK, card_set
from skat_env.engine.state import (
    FIRST_CONTRACT_ACTION,
    HAND_SIZE,
    NUM_PLAYS,
    NUM_SEATS,
    SKAT_SIZE,
    TABLE,
)
from skat_env.errors import IllegalActionError, SkatError, list_of, one_of, whole_number
from skat_env.game import Game
from skat_env.game.deal import refuse_duplicates
from skat_env.game.match import enter_match
from skat_env.game.settings import DEFAULT_MAX_ROUNDS, SINGLE_ROUND, MatchLength, check_seat, match_length
from skat_env.game.view import SeatView
from skat_env.notation import PHASE_NAMES, Cards, card_names, parse_cards, parse_contract


def view_from_history(
    *,
    seat: int,
    hand: Cards,
    declarer: int,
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
) -> SeatView:
    """The view of `seat`, which now holds `hand`. A history that no deal could produce raises `SkatError`.

    `skat` and `discards` are the declarer's to give. Without a skat, two of the twelve cards stand in for it,
    which changes nothing about what is legal or best. A `target` makes the round part of a match; `scores`
    are the public scores now, and `round_index` follows from them. `phase` is needed only for a defender
    who waits for the contract, since the discards are hidden.

    >>> view = view_from_history(
    ...     seat=1, hand="CJ CA C7 SA S9 S8 HK HQ D8 D7", declarer=0, contract="grand", plays="SJ"
    ... )
    >>> card_names(view.legal_actions())
    ['CJ']
    """
    declarer = check_seat("declarer", declarer)
    history = _History(
        seat=check_seat("seat", seat),
        declarer=declarer,
        leader=declarer if leader is None else check_seat("leader", leader),
        contract=None if contract is None else parse_contract(contract),
        hand=_cards("hand", hand, HAND_SIZE + SKAT_SIZE),
        plays=_cards("plays", plays, NUM_PLAYS),
        discards=_cards("discards", discards, SKAT_SIZE),
        skat=_cards("skat", skat, SKAT_SIZE),
    )
    _check_knowledge(history)
    start, discards = _fitting_game(history)
    has_discarded = history.seat == declarer or contract is not None or phase == "contract"
    actions = [*(discards if has_discarded else ()), *history.declaration, *history.plays]
    game = _replay(start.copy(), actions)
    if phase is not None and one_of("phase", phase, PHASE_NAMES) != game.phase:
        raise SkatError(f"phase is {phase!r}, but this history is in the phase {game.phase!r}")

    length = _length(target, max_rounds)
    enter_match(start, length, _earlier_scores(scores, game.scores, length), round_index)
    return (game if length == SINGLE_ROUND else _replay(start, actions)).view(history.seat)


def history_of(view: SeatView) -> dict[str, Any]:
    """The arguments from which `view_from_history` rebuilds this view, ready for JSON."""
    in_match = view.target is not None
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
    return history


class TrickFollower:
    """Follows the play without knowing the hands, and so tells who plays next and who has shown a void."""

    def __init__(self, leader: int, contract: int) -> None:
        self._table = np.zeros(1, TABLE)
        self._table["skat"] = card_set(tuple(range(SKAT_SIZE)))
        single.start_first_round(self._table, leader, leader, *SINGLE_ROUND)
        for action in (*range(SKAT_SIZE), FIRST_CONTRACT_ACTION + contract):
            self.to_move = single.try_action(self._table, action)
        self._hands = self._table["hands"][0]

    def play(self, card: int) -> None:
        self._hands[self.to_move] = 1 << card  # A seat's only card is always legal.
        self.to_move = single.try_action(self._table, card)

    def card_sets(self, field: str) -> list[int]:
        """Each seat's `played` or `voids`."""
        return [int(cards) for cards in self._table["public"][field][0]]


class _History(NamedTuple):
    seat: int
    declarer: int
    leader: int
    contract: int | None
    hand: list[int]
    plays: list[int]
    discards: list[int]
    skat: list[int]

    @property
    def declaration(self) -> list[int]:
        return [] if self.contract is None else [FIRST_CONTRACT_ACTION + self.contract]


def _cards(name: str, cards: Cards | None, most: int) -> list[int]:
    try:
        parsed = parse_cards(() if cards is None else cards)
        refuse_duplicates(parsed)
    except SkatError as error:
        raise SkatError(f"{name}: {error}") from None
    if len(parsed) > most:
        raise SkatError(f"{name}: {len(parsed)} cards are given, but there are at most {most}")
    return parsed


def _check_knowledge(history: _History) -> None:
    """Refuse cards that are in two places, that this seat cannot know, or that it knows and leaves out."""
    places = {"hand": history.hand, "plays": history.plays, "discards": history.discards}
    for (first, cards), (second, others) in combinations(places.items(), 2):
        if shared := sorted(set(cards) & set(others)):
            raise SkatError(
                f"duplicate card: {', '.join(card_names(shared))} cannot be in both {first} and {second}; "
                "the hand is the cards that are held now"
            )
    if history.plays and history.contract is None:
        raise SkatError("cards have been played, so the contract must be given")
    if history.seat == history.declarer:
        if history.contract is not None and len(history.discards) != SKAT_SIZE:
            raise SkatError("the declarer discards before naming the contract, so give both discards")
        if len(history.skat) not in (0, SKAT_SIZE):
            raise SkatError("give both cards of the skat, or neither")
    elif history.skat:
        raise SkatError(f"seat {history.seat} is a defender and never sees the skat; leave it out")
    elif history.discards and len(history.plays) < NUM_PLAYS:
        raise SkatError(f"seat {history.seat} is a defender and sees no discards until the round is over")


def _fitting_game(history: _History) -> tuple[Game, list[int]]:
    """A round, not yet begun, whose cards fit the history, and its discards."""
    played, voids = [0] * NUM_SEATS, [0] * NUM_SEATS
    if history.contract is not None:
        follower = TrickFollower(history.leader, history.contract)
        for card in history.plays:
            follower.play(card)
        played, voids = follower.card_sets("played"), follower.card_sets("voids")
    sizes = [HAND_SIZE - cards.bit_count() for cards in played]
    if history.seat == history.declarer:
        sizes[history.seat] += SKAT_SIZE - len(history.discards)
    if len(history.hand) != sizes[history.seat]:
        raise SkatError(
            f"the hand has {len(history.hand)} cards, but seat {history.seat} must hold "
            f"{sizes[history.seat]} at this point, having played {played[history.seat].bit_count()}"
        )

    held, discards = _place_unseen_cards(history, sizes, voids)
    hands = [members_of(now | before) for now, before in zip(held, played, strict=True)]
    twelve = sorted(hands[history.declarer] + discards)
    if strays := set(history.skat).difference(twelve):
        names = ", ".join(card_names(sorted(strays)))
        raise SkatError(f"the skat has {names}, which the declarer neither holds, discarded nor played")
    skat = history.skat or twelve[:SKAT_SIZE]
    hands[history.declarer] = [card for card in twelve if card not in skat]
    return Game(hands, skat, history.declarer, history.leader), discards


def _place_unseen_cards(history: _History, sizes: list[int], voids: list[int]) -> tuple[list[int], list[int]]:
    """One way to share the unseen cards out that respects the voids: the three hands, and the discards."""
    unseen = DECK & ~card_set([*history.hand, *history.plays, *history.discards])
    first, second = (seat for seat in range(NUM_SEATS) if seat != history.seat)
    unseen_discards = unseen.bit_count() - sizes[first] - sizes[second]
    for discards in combinations(members_of(unseen), unseen_discards):
        cards = unseen & ~card_set(discards)
        only_first, only_second = cards & voids[second], cards & voids[first]
        room = sizes[first] - only_first.bit_count()
        if not only_first & only_second and room >= 0 and only_second.bit_count() <= sizes[second]:
            held = [card_set(history.hand)] * NUM_SEATS
            held[first] = only_first | card_set(members_of(cards & ~only_first & ~only_second)[:room])
            held[second] = cards & ~held[first]
            return held, [*history.discards, *discards]
    shown = "; ".join(
        f"seat {seat} cannot hold {' '.join(card_names(members_of(unseen & voids[seat])))}"
        for seat in (first, second)
        if unseen & voids[seat]
    )
    raise SkatError(f"no deal fits these plays: having failed to follow suit, {shown}, and no room is left")


def _replay(game: Game, actions: list[int]) -> Game:
    for action in actions:
        try:
            game.apply(action)
        except IllegalActionError as error:
            trick = len(game.plays) // NUM_SEATS + 1
            raise SkatError(f"in trick {trick}, seat {game.to_move}'s {error}") from None
    return game


def _length(target: int | None, max_rounds: int | None) -> MatchLength:
    if target is not None:
        return match_length("match", target, DEFAULT_MAX_ROUNDS if max_rounds is None else max_rounds)
    if max_rounds not in (None, SINGLE_ROUND.max_rounds):
        raise SkatError("max_rounds belongs to a match, so give its target too")
    return SINGLE_ROUND


def _earlier_scores(scores: Any, earned: Sequence[int], length: MatchLength) -> list[int]:
    """The scores before this round, in which the seats have `earned` these points so far."""
    if scores is None:
        return [0] * NUM_SEATS
    scores = list_of("scores", "numbers", scores, NUM_SEATS)
    earlier = [whole_number("a score", now, 0) - points for now, points in zip(scores, earned, strict=True)]
    for seat, score in enumerate(earlier):
        if score < 0:
            raise SkatError(f"seat {seat}'s score must include the {earned[seat]} points taken in this round")
    if length == SINGLE_ROUND and any(earlier):
        raise SkatError("scores from earlier rounds belong to a match, so give its target too")
    return earlier
