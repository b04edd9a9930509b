"""Deals and ways to play them that the tests of the rules and the environments share."""

import random

import numpy as np
import referee
from referee import ACTIONS, DECK

AGENTS = ["player_0", "player_1", "player_2"]

# A Grand that was worked out on paper, with the seats counted from the declarer's.
HANDS = ["CJ SJ HJ DJ CA CT CK CQ S7 H7", "SA ST SK SQ S9 S8 C9 C8 D9 H8", "HA HT HK HQ H9 C7 DK DQ D8 D7"]
SKAT = "DA DT"  # Both are discarded again, for 21 points.
TRICKS = [  # Cards, winner, points.
    ("CJ S8 D7", 0, 2),
    ("SJ S9 D8", 0, 2),
    ("HJ D9 H9", 0, 2),
    ("CA C8 C7", 0, 11),
    ("CT C9 DQ", 0, 13),
    ("S7 SA DK", 1, 15),
    ("H8 HA H7", 2, 11),
    ("HT CQ SQ", 2, 16),
    ("HK CK SK", 2, 12),
    ("HQ DJ ST", 0, 15),
]
SCRIPT = ["DA", "DT", "grand", *(card for cards, _, _ in TRICKS for card in cards.split())]
SCRIPT_IDS = [ACTIONS.index(action) for action in SCRIPT]
FINAL_SCORES = (66, 15, 39)


def scripted_deals(rounds, first_declarer=0):
    """The worked deal again and again, moving round the table with the declarer."""
    declarers = range(first_declarer, first_declarer + rounds)
    return [{"hands": [HANDS[(seat - at) % 3] for seat in range(3)], "skat": SKAT} for at in declarers]


def ids(actions):
    return [ACTIONS.index(action) for action in (actions.split() if isinstance(actions, str) else actions)]


def names(actions):
    return [ACTIONS[action] for action in actions]


def play(game, actions):
    for action in actions:
        game.apply(action)
    return game


def random_deal(rng):
    cards = rng.sample(DECK, 32)
    return [cards[:10], cards[10:20], cards[20:30]], cards[30:]


def as_options(deals):
    return [{"hands": hands, "skat": skat} for hands, skat in deals]


def find_round(is_wanted):
    """The first seeded random round whose final scores are wanted: its hands, skat and actions."""
    rng = random.Random(0)
    while True:
        deal = random_deal(rng)
        episode, actions = referee.Episode([deal]), []
        while not episode.is_over:
            actions.append(rng.choice(episode.round.legal()))
            episode.act(actions[-1])
        if is_wanted(episode.scores):
            return *deal, actions


def positions(game, rng):
    """Play a `Game` or a `Match` at random, and yield it at each position, the last included."""
    yield game
    while not game.is_over:
        game.apply(rng.choice(game.legal_actions()))
        yield game


def legal_in(env):
    return np.flatnonzero(env.observe(env.agent_selection)["action_mask"]).tolist()


def snapshot(env):
    """Everything that an AEC environment shows, in a form that compares with ==."""
    return {
        "observations": [{key: value.tolist() for key, value in env.observe(a).items()} for a in AGENTS],
        "infos": {a: {k: np.asarray(v).tolist() for k, v in info.items()} for a, info in env.infos.items()},
        "state": env.state().tolist(),
        "turn": (env.agent_selection, list(env.agents)),
        "rewards": (dict(env.rewards), env.last(observe=False)[1] if env.agents else None),
        "ends": (dict(env.terminations), dict(env.truncations)),
    }


def finish(env, rng):
    """Play an AEC episode out at random, and return what `last` paid each agent in all."""
    returns = dict.fromkeys(AGENTS, 0.0)
    for agent in env.agent_iter():
        _, reward, terminated, _, _ = env.last(observe=False)
        returns[agent] += reward
        env.step(None if terminated else rng.choice(legal_in(env)))
    return list(returns.values())
