"""Digests of the bots' play.

A network's last bits differ between CPUs, which could turn a near tie. So the samples are small.
`+search` is left out, as it improves from release to release.
"""

from functools import partial

from stored.releases import digest

import skat_env
from skat_env.bots import choose_action

MATCH_LENGTHS = {"dealer-declares": {"target": 150}, "tournament": {"max_rounds": 3}}


def play_out(bot, game):
    while not game.is_over:
        game.apply(choose_action(bot, game))
    return list(game.actions)


def round_actions(bot, deals, ruleset):
    games = (skat_env.Game.deal(seed, ruleset=ruleset) for seed in range(deals))
    return [action for game in games for action in play_out(bot, game)]


def match_actions(bot, seeds, ruleset):
    actions = []
    for seed in seeds:
        match = skat_env.Match(seed=seed, ruleset=ruleset, **MATCH_LENGTHS[ruleset])
        while not match.is_over:
            actions.append(choose_action(bot, match.game))
            match.apply(actions[-1])
    return actions


def play(spec, deals=0, matches=0, ruleset="dealer-declares", sample=False):
    """One bot in all three seats, of so many single rounds and then so many short matches."""
    bot = skat_env.load_bot(spec, seed=3, sample=sample)
    return digest(round_actions(bot, deals, ruleset) + match_actions(bot, range(4, 4 + matches), ruleset))


def positions(ruleset):
    """Views of the seat to move, all through one round."""
    game, bot, views = skat_env.Game.deal(11, ruleset=ruleset), skat_env.load_bot("heuristic"), []
    while not game.is_over:
        if len(game.legal_actions()) > 1:
            views.append(game.view(game.to_move))
        game.apply(choose_action(bot, game))
    return views[::3]


def probabilities(spec, ruleset="dealer-declares"):
    bot = skat_env.load_bot(spec, seed=3)
    return [
        [float(bot.probabilities(view)[at]) for at in view.legal_actions()] for view in positions(ruleset)
    ]


FIRST_PLAY = {
    "random": partial(play, "random", 20, 1),
    "heuristic": partial(play, "heuristic", 60, 1),
    "ppo": partial(play, "ppo", 20, 1),
    "pimc:4": partial(play, "pimc:4", 2),
    "oracle": partial(play, "oracle", 1),
}
tournament = partial(play, ruleset="tournament")
PLAY = {
    "ppo-v2": partial(play, "ppo-v2", 20, 1),
    "ppo-v2, sampling": partial(play, "ppo-v2", 5, sample=True),
    "ppo-v2, probabilities": partial(probabilities, "ppo-v2"),
    "ppo-match in matches": partial(play, "ppo-match", matches=4),
    "ppo-match-v2 in matches": partial(play, "ppo-match-v2", matches=4),
    "pimc in a match": partial(play, "pimc:2", matches=1),
    "tournament random": partial(tournament, "random", 20, 1),
    "tournament heuristic": partial(tournament, "heuristic", 150, 2),
    "tournament pimc": partial(tournament, "pimc:4", 6),
    "tournament pimc in a list": partial(tournament, "pimc:2", matches=1),
    "tournament oracle": partial(tournament, "oracle", 1),
    "ppo-tournament-v1": partial(tournament, "ppo-tournament-v1", 20, 1),
    "ppo-tournament-v1, probabilities": partial(probabilities, "ppo-tournament-v1", "tournament"),
}
