"""A recorded playthrough pins the deals of a seed, the rewards, and version 1 of the observation.

Policies and published results depend on all three. A deliberate change needs a new version, and a new
recording: `PYTHONPATH=tests/support python tests/encoding/test_playthrough.py`.
"""

import hashlib
from pathlib import Path

import numpy as np
from scripted import AGENTS, legal_in, names

import skat_env
from skat_env.encoding.observation import OBSERVATION, OBSERVATION_VERSION
from skat_env.engine.state import RULESET

RECORDING = (
    Path(__file__).parents[1] / "fixtures" / f"playthrough-{RULESET}-observation-{OBSERVATION_VERSION}.txt"
)


def digest(arrays):
    return hashlib.sha256(b"".join(array.tobytes() for array in arrays)).hexdigest()[:12]


def episode_lines(env):
    for step, agent in enumerate(env.agent_iter()):
        if env.terminations[agent]:
            return
        if step % 33 == 0:
            hands, skat = env.match.game.dealt
            yield "deal " + " | ".join(" ".join(names(cards)) for cards in (*hands, skat))
        legal = legal_in(env)
        action = legal[step * 5 % len(legal)]
        env.step(action)
        shown = digest([*(array for seat in AGENTS for array in env.observe(seat).values()), env.state()])
        rewards = " ".join(f"{reward:+.4f}" for reward in env.rewards.values() if any(env.rewards.values()))
        yield f"{agent} {names([action])[0]} {shown} {rewards}".strip()


def playthrough():
    lines = [f"field {field.name} {field.size} {field.high}" for field in OBSERVATION.fields]
    for mode, seed in (("round", 7), ("match", 8)):
        env = skat_env.env(mode, {"win": 1, "points": 1, "score": 1}, target=70 if mode == "match" else None)
        env.reset(seed)
        lines += [f"{mode} with seed {seed}", *episode_lines(env)]
    batch = skat_env.BatchEnv(16, seed=9, dtype="uint8")
    steps = [batch.reset(), *(batch.step(batch.sample_actions()) for _ in range(70))]
    return [*lines, f"batch with seed 9 {digest(np.concatenate([step.observation for step in steps]))}"]


def test_play_is_as_it_was_recorded():
    assert playthrough() == RECORDING.read_text().splitlines()


if __name__ == "__main__":
    RECORDING.write_text("\n".join(playthrough()) + "\n")
