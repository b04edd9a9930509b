"""A determinised search bot. From the project's folder: skat eval examples.search_bot:SearchBot heuristic"""

import numpy as np

from skat_env import Bot, load_bot, rollout


class SearchBot(Bot):
    """Tries each legal card in the same sampled games, lets a quick bot play them out, and takes the best."""

    searches = True

    def __init__(self, seed=None, games=32, player="heuristic"):
        self.games, self.player = games, load_bot(player, seed)
        self.rulesets = self.player.rulesets
        self.seed(seed)

    def seed(self, seed):
        self.chance = np.random.default_rng(seed)

    def act(self, view):
        legal = view.legal_actions()
        # Sampled hands ignore what the bids say, which misleads most before the play.
        if view.phase != "play" or len(legal) == 1:
            return self.player.act(view)
        games = view.sample_games(self.games, seed=int(self.chance.integers(2**63)))
        trials = [after(game, action) for action in legal for game in games]
        rewards = rollout(trials, self.player, reward={"win": 1, "points": 0.5})
        return legal[rewards[:, view.seat].reshape(len(legal), -1).mean(axis=1).argmax()]


def after(game, action):
    game = game.copy()
    game.apply(action)
    return game
