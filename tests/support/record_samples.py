"""Games, and ISS lines for them, that the tests of records share."""

from pathlib import Path

import numpy as np

from skat_env import Game, Match
from skat_env.engine.state import PASS
from skat_env.notation import ACTION_NAMES

FIXTURES = Path(__file__).parents[1] / "fixtures"


def play_randomly(table, seed, actions=33):
    chance = np.random.default_rng(seed)
    for _ in range(actions):
        if table.is_over:
            break
        table.apply(chance.choice(table.legal_actions()))
    return table


def random_game(seed, actions=33, leader=None):
    dealt = Game.deal(seed)
    return play_randomly(Game(*dealt.dealt, dealt.declarer, leader), seed, actions)


def match_round(seed, actions):
    """The latest round of a match that has gone on for so many actions."""
    return play_randomly(Match(seed, target=250, max_rounds=5), seed, actions).game


def same_position(game, other):
    return bool(game.struct[0] == other.struct[0])


def dotted(cards):
    return ".".join(ACTION_NAMES[card] for card in cards)


def iss_line(game, name="ann"):
    """A finished game that seat 0 leads, as the server would write it."""
    seat, (hands, skat) = game.declarer, game.dealt
    auction = {0: "1 p 2 p 0 18", 1: "1 18 0 p 2 p", 2: "1 p 2 18 0 p"}[seat]
    plays = " ".join(
        f"{player} {ACTION_NAMES[card]}"
        for trick in game.tricks
        for player, card in zip(trick.seats, trick.cards, strict=True)
    )
    moves = (
        f"w {dotted([*hands[0], *hands[1], *hands[2], *skat])} {auction} {seat} s w {dotted(skat)} "
        f"{seat} {game.contract[0].upper()}.{dotted(game.discards)} {plays}"
    )
    result = f"d:{seat} {'win' if game.declarer_won else 'loss'} bidok p:{game.declarer_points}"
    return f"(;GM[Skat]ID[1]P0[{name}]P1[bob]P2[cy]MV[{moves} ]R[{result}] ;)"


def tournament_game(seed, actions=200, leader=None):
    """Random play, with auctions that mostly end low enough for a Null."""
    game, chance = Game.deal(seed, leader=leader, ruleset="tournament"), np.random.default_rng(seed)
    for _ in range(actions):
        if legal := game.legal_actions():
            game.apply(PASS if PASS in legal and chance.random() < 0.3 else chance.choice(legal))
    return game
