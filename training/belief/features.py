"""From a view's observation and history to features of each suit, and of the whole deal.

They are torch operations, so they are part of the exported file. A seat is known by its role: the viewer,
the declarer, or the first or second defender after the declarer. Match scores are left out.
"""

from itertools import product
from typing import Any, NamedTuple

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor, nn

from skat_env.encoding.encodings import observation_layout
from skat_env.encoding.history import PADDING
from skat_env.engine import cards as deck
from skat_env.engine.cards import GRAND, JACK, NUM_CARDS, NUM_GROUPS, NUM_RANKS, NUM_SUITS, TRUMP_GROUP
from skat_env.engine.game_value import BASE_VALUES, BIDS, TOP_LEVEL
from skat_env.engine.state import DISCARDING, HAND_SIZE, NUM_PLAYS, NUM_SEATS, NUM_TRICKS, SKAT_SIZE
from skat_env.game import Ruleset

_ROLES = np.eye(4)[[[0, 2, 3], [0, 1, 2], [0, 3, 1]]]
"""[declarer, seat, role]. Until there is a declarer, the other two count as defenders."""
_PLAY_AXES = (3, 3, 2, 2, 2, 3, 3)
"""How many values each argument of `_play` has."""
_LEVEL_STEPS = (*range(1, 12), 13, 15, 18, 22)
_DEAL_FIELDS = ("phase", "announcement", "is_hand", "declarer", "declarer_points", "defender_points")


class Features(NamedTuple):
    suits: Tensor
    """[N, suits, F]"""
    deal: Tensor
    """[N, F]: the jacks, the seats and the kind of game."""
    is_trump: Tensor
    """[N, suits]"""
    in_suit: Tensor
    """[N, 32]: 0 for a jack that is a trump, and so no part of its suit."""
    roles: Tensor
    """[N, seats, roles]"""
    possible: Tensor
    """[N, places, 32]: 1 where a hidden card may lie."""
    sizes: Tensor
    """[N, places]: how many hidden cards each place has."""


class FeatureReader(nn.Module):
    def __init__(self, ruleset: Ruleset) -> None:
        super().__init__()
        self.layout = observation_layout(ruleset)
        for name, table in _tables().items():
            self.register_buffer(name, torch.tensor(table, dtype=torch.float32))

    def forward(self, observation: Tensor, history: Tensor) -> Features:
        seen = {name: observation[:, entries] for name, entries in self.layout.items()}
        contract = GRAND + _index(seen["contract"], -GRAND)  # Before the declaration, jacks are trumps.
        declarer = _index(seen["declarer"])
        roles, groups = self._at("roles", declarer), self._at("groups", contract)
        in_suit, is_trump = self._at("suit_members", contract), groups[:, TRUMP_GROUP, ::NUM_RANKS]
        played = seen["played"].view(-1, NUM_SEATS, NUM_CARDS)
        known = [seen[name] for name in ("hand", "discards", "open_hand") if name in seen]
        hidden = (1 - sum(known, played.sum(1))).relu()
        voids = seen["voids"].view(-1, 2, NUM_GROUPS)
        possible = torch.cat([(1 - voids @ groups) * hidden[:, None], hidden[:, None]], 1)
        voids = voids.mT @ roles[:, 1:]

        found = self._plays(history, (seen["num_plays"] * NUM_PLAYS).round().long(), contract, declarer)
        flags = torch.unflatten(torch.cat([*known, seen["skat"], hidden], 1), 1, (-1, NUM_CARDS))
        plays, cards = found[:, 0], torch.cat([flags, found[:, 1:]], 1)
        suit_plays = self._at("plays", (plays * in_suit).long().view(-1, NUM_SUITS, NUM_RANKS))
        suits = [_by_suit(cards * in_suit[:, None]), suit_plays, is_trump[:, :, None], voids[:, :NUM_SUITS]]

        seats = [seen[name][:, :, None] for name in ("first_leader", "leader")]
        if "levels" in seen:
            levels = (seen["levels"] * TOP_LEVEL).round().long()
            passes = (seen["passed_at"] * (TOP_LEVEL + 1)).round().long()
            seats += [self._at("steps", levels), self._at("steps", passes)]
            suits += [_by_suit(roles.mT @ self._at("bids", levels))]

        deal = [cards[:, :, JACK::NUM_RANKS], self._at("plays", plays[:, JACK::NUM_RANKS].long())]
        deal += [roles.mT @ torch.cat(seats, 2), voids[:, TRUMP_GROUP], seen["contract"][:, GRAND:]]
        deal += [seen[name] for name in ("num_plays", *_DEAL_FIELDS) if name in seen]
        return Features(
            torch.cat([each.flatten(2) for each in suits], 2),
            torch.cat([each.flatten(1) for each in deal], 1),
            is_trump,
            in_suit,
            roles,
            possible,
            _sizes(seen, played, hidden),
        )

    def _plays(self, history: Tensor, num_plays: Tensor, contract: Tensor, declarer: Tensor) -> Tensor:
        """[N, F, 32]: each card's row in the table of plays, then numbers about its trick. 0 if unplayed."""
        seats, actions = history[:, :, 0], history[:, :, 1]
        # The plays are the last actions of a history.
        steps = (seats != PADDING).sum(1, keepdim=True) - num_plays + torch.arange(NUM_PLAYS)
        # [N, tricks, 3]. Cards count from 1 here, and 0 is none.
        cards = (actions.gather(1, steps) - PADDING).view(-1, NUM_TRICKS, NUM_SEATS)
        pairs = (contract[:, None, None] * (NUM_CARDS + 1) + cards[:, :, :1]) * (NUM_CARDS + 1) + cards
        strengths, follows = self._at("strengths", pairs), self._at("follows", pairs).long()
        best, winner = strengths.max(2, keepdim=True)
        best_of_two = strengths[:, :, :2].max(2, keepdim=True).indices
        leader = seats.gather(1, steps[:, ::NUM_SEATS])[:, :, None]
        arguments = (
            leader,
            follows[:, :, 1:2],
            follows[:, :, 2:],
            best_of_two,
            winner,
            torch.arange(NUM_SEATS),
        )
        row = declarer[:, None, None]
        for size, argument in zip(_PLAY_AXES[1:], arguments, strict=True):
            row = row * size + argument
        points = self._at("points", cards).sum(2, keepdim=True)
        numbers = row.float() + 1, points / 20, best / 10, *map(self.get_buffer, ("lateness", "earliness"))
        plays = torch.stack([each.expand_as(cards) for each in numbers], 1).flatten(2)
        blank = plays.new_zeros(*plays.shape[:2], NUM_CARDS + 1)
        return blank.scatter(2, cards.view(-1, 1, NUM_PLAYS).expand_as(plays), plays)[:, :, 1:]

    def _at(self, table: str, index: Tensor) -> Tensor:
        """`table[index]`, which would export as six operations in place of one."""
        rows = self.get_buffer(table)
        found = nn.functional.embedding(index, rows.view(len(rows), -1))
        return found if rows.ndim == 2 else found.view(*index.shape, *rows.shape[1:])


def _by_suit(rows: Tensor) -> Tensor:
    """From [N, rows, suits * F] to [N, suits, rows, F]."""
    return torch.unflatten(rows, 2, (NUM_SUITS, -1)).transpose(1, 2)


def _index(flags: Tensor, first: int = 0) -> Tensor:
    """Which of the flags is set, counting from `first`; 0 if none is."""
    return (flags @ torch.tensor(range(first, first + flags.shape[1]), dtype=torch.float32)).long()


def _sizes(seen: dict[str, Tensor], played: Tensor, hidden: Tensor) -> Tensor:
    # A defender cannot tell whether the first of the two discards is gone.
    extra = (SKAT_SIZE - 0.5) * seen["phase"][:, DISCARDING, None]
    hands = HAND_SIZE - played.sum(2) + seen["declarer"] * extra
    if "open_hand" in seen:
        hands = hands - seen["declarer"] * seen["open_hand"].sum(1, keepdim=True)
    hands = hands[:, 1:]
    return torch.cat([hands, hidden.sum(1, keepdim=True) - hands.sum(1, keepdim=True)], 1)


def _play(
    declarer: int,
    leader: int,
    second_follows: int,
    third_follows: int,
    best_of_two: int,
    best: int,
    place: int,
) -> list[float]:
    """Flags for a card in a trick. The last three arguments count from the leader."""
    seat, declarers_place = (leader + place) % NUM_SEATS, (declarer - leader) % NUM_SEATS
    follows, takes_over = (1, second_follows, third_follows)[place], (0, best_of_two, best)[place] == place
    kind = np.eye(5)[2 * follows + takes_over if place else 4]
    is_against_declarer = (None, 0, best_of_two)[place] == declarers_place
    flags = [place == 2, is_against_declarer, best == declarers_place, second_follows and third_follows]
    return [*np.outer(_ROLES[declarer, seat], kind).flat, *flags]


def _tables() -> dict[str, NDArray[Any]]:
    group = deck.GROUP_OF
    follows, is_trump = group[:, :, None] == group[:, None], group == TRUMP_GROUP
    higher_cards = np.bitwise_count(deck.BEATEN_BY)
    strengths = higher_cards.max(1, keepdims=True) + 1 - higher_cards
    bids, values = BIDS[:, None], np.array(BASE_VALUES[:NUM_SUITS])
    for_suit = [bids % values == 0, np.roll(bids, -1) % values == 0, bids > 2 * values, bids > 3 * values]
    tricks, with_no_card = np.arange(NUM_TRICKS)[:, None], ((0, 0), (1, 0), (1, 0))
    return {
        "roles": _ROLES,
        "lateness": (tricks + 1) / NUM_TRICKS,
        "earliness": 0.5**tricks,
        "groups": group[:, None] == np.arange(NUM_GROUPS)[:, None],
        "suit_members": ~is_trump | (np.arange(NUM_CARDS) % NUM_RANKS != JACK),
        # These two are [contract, led card, card], flattened.
        "follows": np.pad(follows, with_no_card, constant_values=True).ravel(),
        "strengths": np.pad(strengths[:, None] * (follows | is_trump[:, None]), with_no_card).ravel(),
        "points": np.pad(deck.CARD_POINTS, (1, 0)),
        # Row 0 is for a card that is not played.
        "plays": np.pad([_play(*each) for each in product(*map(range, _PLAY_AXES))], ((1, 0), (0, 0))),
        "steps": np.arange(TOP_LEVEL + 2)[:, None] >= np.array(_LEVEL_STEPS),
        # For each level and suit: whether that suit's value may be why a seat bid so far, and no further.
        "bids": np.stack(for_suit, 2).reshape(len(BIDS), -1) * (bids > 0),
    }
