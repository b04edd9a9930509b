"""A bot's move for a position that a person has typed."""

from typing import Any, NamedTuple

from skat_env.bots import Bot
from skat_env.engine.bits import members_of
from skat_env.engine.state import HAND_SIZE, NUM_PLAYS, NUM_SEATS, SKAT_SIZE
from skat_env.errors import SkatError
from skat_env.game.deal import refuse_duplicates
from skat_env.game.settings import check_seat
from skat_env.game.view import SeatView
from skat_env.history import TrickFollower, history_of, view_from_history
from skat_env.notation import ACTION_NAMES, Cards, card_names, parse_action, parse_cards, parse_contract


class Hint(NamedTuple):
    view: SeatView
    actions: tuple[int, ...]
    """The next action. Before the contract, all the actions up to it: a discard alone would mean little."""

    def to_dict(self) -> dict[str, Any]:
        return {
            "seat": self.view.seat,
            "phase": self.view.phase,
            "action": ACTION_NAMES[self.actions[0]],
            "action_id": self.actions[0],
            "plan": [ACTION_NAMES[action] for action in self.actions],
            "legal": [ACTION_NAMES[action] for action in self.view.legal_actions()],
        }

    def __str__(self) -> str:
        view = self.view
        *discards, last = (ACTION_NAMES[action] for action in self.actions)
        if discards:
            return f"Discard {' and '.join(discards)}, then declare {last}."
        if view.phase == "contract":
            return f"Declare {last}."
        role = "the declarer" if view.seat == view.declarer else "a defender"
        duty = f"follow {' '.join(card_names(view.current_trick))} in" if view.current_trick else "lead"
        return (
            f"Play {last}.\nYou are seat {view.seat}, {role}, and {duty} trick "
            f"{len(view.plays) // NUM_SEATS + 1}. Legal: {' '.join(card_names(view.legal_actions()))}"
        )


def typed_view(
    hand: Cards,
    *,
    played: Cards = (),
    contract: str | None = None,
    discards: Cards = (),
    skat: Cards = (),
    declarer: int = 0,
    leader: int | None = None,
    seat: int | None = None,
    target: int | None = None,
    scores: list[int] | None = None,
) -> SeatView:
    """The view of whoever is to move. The hand may list cards that are gone, and may leave out the skat."""
    hand, played, discards, skat = lists = [parse_cards(cards) for cards in (hand, played, discards, skat)]
    for cards in lists:
        refuse_duplicates(cards)
    declarer = check_seat("declarer", declarer)
    leader = declarer if leader is None else check_seat("leader", leader)
    if contract is None:
        _check_before_contract({*hand, *skat, *discards}, played)
        mover = declarer
    else:
        mover = _mover(hand, played, leader, parse_contract(contract))
    if seat is not None and check_seat("seat", seat) != mover:
        raise SkatError(f"it is seat {mover}'s turn, not seat {seat}'s; list every card played so far")
    if contract is not None and mover == declarer and len(discards) != SKAT_SIZE:
        raise SkatError(
            "it is the declarer's turn, and the discards count: give both with --discards, "
            "or ask for them with twelve cards and no --contract"
        )
    return view_from_history(
        seat=mover,
        hand={*hand, *skat}.difference(played, discards),
        declarer=declarer,
        leader=leader,
        contract=contract,
        plays=played,
        discards=discards,
        skat=skat,
        target=target,
        scores=scores,
    )


def ask(bot: Bot, view: SeatView) -> Hint:
    if bot.cheats:
        raise SkatError("this bot needs to see all cards, and a hint knows one hand; choose another --bot")
    actions = [_legal_action(bot, view)]
    later = view
    while later.phase == "discard":
        history = history_of(later)
        history["hand"] = set(later.hand) - {actions[-1]}
        history["discards"] = [*later.discards, actions[-1]]
        later = view_from_history(**history)
        actions.append(_legal_action(bot, later))
    return Hint(view, tuple(actions))


def _legal_action(bot: Bot, view: SeatView) -> int:
    action = parse_action(bot.act(view))
    if reason := view.why_illegal(action):
        raise SkatError(f"the bot chose {ACTION_NAMES[action]}, which is illegal: {reason}")
    return action


def _check_before_contract(cards: set[int], plays: list[int]) -> None:
    if plays:
        raise SkatError("cards have been played, so name the contract, as in --contract grand")
    if len(cards) != HAND_SIZE + SKAT_SIZE:
        raise SkatError(
            f"before the contract the declarer has twelve cards, not {len(cards)}: add the skat or the "
            "--discards, or give --contract to get a card to play"
        )


def _mover(hand: list[int], plays: list[int], leader: int, contract: int) -> int:
    if len(plays) >= NUM_PLAYS:
        raise SkatError(f"{len(plays)} cards have been played, so the round is over")
    follower = TrickFollower(leader, contract)
    for card in plays:
        follower.play(card)
    for seat, played in enumerate(follower.card_sets("played")):
        if seat != follower.to_move and (shared := sorted(set(members_of(played)) & set(hand))):
            raise SkatError(
                f"it is seat {follower.to_move}'s turn, but the hand lists {ACTION_NAMES[shared[0]]}, which "
                f"seat {seat} played; give every card so far, in order, from seat {leader}'s lead"
            )
    return follower.to_move
