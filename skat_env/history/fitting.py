"""One deal that fits a history, on which the engine can then check its play."""

from itertools import combinations

from skat_env.engine.bits import members_of
from skat_env.engine.cards import DECK, card_set
from skat_env.engine.state import HAND_SIZE, NUM_SEATS, SKAT_SIZE
from skat_env.errors import SkatError
from skat_env.game import Game
from skat_env.history.checks import History
from skat_env.history.following import TrickFollower
from skat_env.notation import card_names


def fitting_game(history: History) -> tuple[Game, list[int]]:
    """A round, not yet begun, whose cards fit the history, and its discards."""
    played, voids = [0] * NUM_SEATS, [0] * NUM_SEATS
    if history.contract is not None:
        follower = TrickFollower(history.leader, history.contract)
        for card in history.plays:
            follower.play(card)
        played, voids = follower.card_sets("played"), follower.card_sets("voids")
    sizes = [HAND_SIZE - cards.bit_count() for cards in played]
    if history.saw_skat:
        sizes[history.seat] += SKAT_SIZE - len(history.discards)
    if len(history.hand) != sizes[history.seat]:
        raise SkatError(
            f"the hand has {len(history.hand)} cards, but seat {history.seat} must hold "
            f"{sizes[history.seat]} at this point, having played {played[history.seat].bit_count()}"
        )

    if history.open_hand and history.declarer not in (None, history.seat):
        voids[history.declarer] |= DECK & ~card_set(history.open_hand)
    held, discards = _place_unseen_cards(history, sizes, voids)
    hands = [members_of(now | before) for now, before in zip(held, played, strict=True)]
    if history.declarer is None or history.is_hand is not False:
        return Game(hands, discards, leader=history.leader, ruleset=history.ruleset), []
    twelve = sorted(hands[history.declarer] + discards)
    if strays := set(history.skat).difference(twelve):
        names = ", ".join(card_names(sorted(strays)))
        raise SkatError(f"the skat has {names}, which the declarer neither holds, discarded nor played")
    skat = history.skat or twelve[:SKAT_SIZE]
    hands[history.declarer] = [card for card in twelve if card not in skat]
    declarer = None if history.ruleset.has_auction else history.declarer
    return Game(hands, skat, declarer, history.leader, ruleset=history.ruleset), discards


def _place_unseen_cards(history: History, sizes: list[int], voids: list[int]) -> tuple[list[int], list[int]]:
    """One way to share the unseen cards out that respects the voids: the three hands, and the discards."""
    unseen = DECK & ~card_set([*history.hand, *history.plays, *history.discards])
    first, second = (seat for seat in range(NUM_SEATS) if seat != history.seat)
    unseen_discards = unseen.bit_count() - sizes[first] - sizes[second]
    for discards in combinations(members_of(unseen), unseen_discards):
        cards = unseen & ~card_set(discards)
        only_first, only_second = cards & voids[second], cards & voids[first]
        free = sizes[first] - only_first.bit_count()
        if not only_first & only_second and free >= 0 and only_second.bit_count() <= sizes[second]:
            held = [card_set(history.hand)] * NUM_SEATS
            held[first] = only_first | card_set(members_of(cards & ~only_first & ~only_second)[:free])
            held[second] = cards & ~held[first]
            return held, [*history.discards, *discards]
    shown = "; ".join(
        f"seat {seat} cannot hold {' '.join(card_names(members_of(unseen & voids[seat])))}"
        for seat in (first, second)
        if unseen & voids[seat]
    )
    raise SkatError(f"no deal fits these plays: having failed to follow suit, {shown}, and no room is left")
