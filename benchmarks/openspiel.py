"""OpenSpiel's `skat`, driven the fastest way that each route allows. Each workload returns its decisions.

Its rounds are made to match ours: the first seat names one of our five contracts and never passes, so a round
has 33 decisions. Cards come from a shuffled list, which is far quicker than sampling `chance_outcomes()`.
"""

import random
from collections.abc import Iterator
from itertools import cycle

import pyspiel
from open_spiel.python import rl_environment
from open_spiel.python.observation import make_observation

from benchmarks.timing import Workload
from skat_env.engine.cards import NUM_CARDS
from skat_env.engine.state import ACTIONS_PER_ROUND

CONTRACTS = [33, 34, 35, 36, 37]
"""Between passing and Null."""


def _decks(draw: random.Random) -> Iterator[list[int]]:
    """Shuffled in advance, so that the peer does not pay for it."""
    return cycle([draw.sample(range(NUM_CARDS), NUM_CARDS) for _ in range(1000)])


def rl_environment_loop(rounds: int) -> Workload:
    draw = random.Random(0)
    decks = _decks(draw)
    cards = (card for deck in decks for card in deck)
    env = rl_environment.Environment("skat", chance_event_sampler=lambda state: next(cards))

    def work() -> int:
        decisions = 0
        for _ in range(rounds):
            env.reset()
            step = env.step([draw.choice(CONTRACTS)])
            decisions += 1
            while not step.last():
                seen = step.observations
                step = env.step([draw.choice(seen["legal_actions"][seen["current_player"]])])
                decisions += 1
        return decisions

    return work


def observation_loop(rounds: int) -> Workload:
    """`make_observation().set_from` and the mask at each decision."""
    game, draw = pyspiel.load_game("skat"), random.Random(0)
    decks, observe, uniform = _decks(draw), make_observation(game).set_from, draw.random

    def work() -> int:
        for _ in range(rounds):
            state = game.new_initial_state()
            apply, to_move = state.apply_action, state.current_player
            mask, legal_actions = state.legal_actions_mask, state.legal_actions
            for card in next(decks):
                apply(card)
            for decision in range(ACTIONS_PER_ROUND):
                observe(state, to_move())
                mask()
                legal = legal_actions() if decision else CONTRACTS
                apply(legal[int(uniform() * len(legal))])
        assert state.is_terminal()
        return rounds * ACTIONS_PER_ROUND

    return work


def rollouts(rounds: int) -> Workload:
    """The C++ `RandomRolloutEvaluator`, from a deal with its contract named."""
    game = pyspiel.load_game("skat")
    state = game.new_initial_state()
    for action in [*next(_decks(random.Random(0))), CONTRACTS[0]]:
        state.apply_action(action)
    # Python cannot call the evaluator, but a search of one simulation calls it once, on the root.
    search = pyspiel.MCTSBot(
        game,
        pyspiel.RandomRolloutEvaluator(rounds, 0),
        uct_c=1.0,
        max_simulations=1,
        max_memory_mb=100,
        solve=False,
        seed=0,
        verbose=False,
    )

    def work() -> int:
        search.mcts_search(state)
        return rounds * (ACTIONS_PER_ROUND - 1)

    return work
