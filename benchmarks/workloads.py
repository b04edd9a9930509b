"""Our side of the races. Every action is uniform among the legal ones, as it is for the peers."""

import random
from concurrent.futures import ThreadPoolExecutor
from itertools import cycle

import numpy as np

import skat_env
from benchmarks.timing import Workload
from skat_env.engine.many import play_out_randomly
from skat_env.engine.state import ACTIONS_PER_ROUND
from skat_env.game.rulesets import DEFAULT_RULESET
from skat_env.game.tables import Tables


def aec_loop(rounds: int) -> Workload:
    env, draw = skat_env.env(), random.Random(0)
    env.reset(seed=0)

    def work() -> int:
        decisions = 0
        for _ in range(rounds):
            env.reset()
            for _ in env.agent_iter():
                observation, _, terminated, truncated, _ = env.last()
                if terminated or truncated:
                    env.step(None)
                else:
                    env.step(draw.choice(observation["action_mask"].nonzero()[0].tolist()))
                    decisions += 1
        return decisions

    return work


class BatchLoop:
    """Takes the steps of so many default rounds, and keeps the newest step as a caller would."""

    def __init__(
        self,
        tables: int,
        rounds: int,
        dtype: str = "float32",
        threads: int = 1,
        ruleset: str = DEFAULT_RULESET.name,
    ) -> None:
        self.batch = skat_env.BatchEnv(tables, seed=0, dtype=dtype, threads=threads, ruleset=ruleset)
        self.step = self.batch.reset()
        self._steps = rounds * ACTIONS_PER_ROUND

    def __call__(self) -> int:
        for _ in range(self._steps):
            self.step = self.batch.step(self.batch.sample_actions())
        return self._steps * self.batch.num_envs


def side_by_side(first: Workload, second: Workload) -> Workload:
    """Two threads that never wait for each other show what the machine's second core is worth."""

    def work() -> int:
        with ThreadPoolExecutor(1) as pool:
            other = pool.submit(second)
            return first() + other.result()

    return work


def writing_alone(loop: BatchLoop, steps: int) -> Workload:
    """Only fill the arrays of a step, in two sets by turns, as the loop does."""
    sets = cycle([[np.empty(array.nbytes, np.uint8) for array in loop.step] for _ in range(2)])

    def work() -> int:
        for _ in range(steps):
            for array in next(sets):
                array.fill(1)
        return steps * loop.batch.num_envs

    return work


def playouts(rounds: int) -> Workload:
    """Like the peer, it pays for a copy of each start, and not for the deal."""
    tables = Tables(rounds, seed=0)
    played = tables.structs.view(np.uint8)
    dealt = played.copy()

    def work() -> int:
        played[:] = dealt
        play_out_randomly(tables.structs, tables.streams)
        return rounds * ACTIONS_PER_ROUND

    return work
