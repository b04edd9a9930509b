"""Digests of the deals, the environments under legal play, and the networks' inputs."""

from functools import partial

import gymnasium
import numpy as np
from stored.play import MATCH_LENGTHS
from stored.releases import RULESETS, digest

import skat_env
from skat_env.encoding import encode_options

# No public name gives these two encodings, though stored networks read them. Follow them if they move.
from skat_env.encoding.encodings import encode_order, encode_positions

MODES = ("round", "match")
EVERY_REWARD = {"win": 1, "points": 1, "score": 1}


def settings(ruleset, mode):
    length = MATCH_LENGTHS[ruleset] if mode == "match" else {}
    return {"ruleset": ruleset, "mode": mode, "reward": EVERY_REWARD, **length}


def deals():
    return digest(np.concatenate(skat_env.Game.deal(seed).dealt.hands) for seed in range(200))


def random_batch(ruleset, mode, dtype):
    batch = skat_env.BatchEnv(32, seed=6, dtype=dtype, **settings(ruleset, mode))
    arrays = list(batch.reset())
    for _ in range(150):
        arrays += [*batch.step(batch.sample_actions()), batch.state(), *encode_options(batch.views())]
    return digest(arrays)


def inputs(ruleset, mode):
    """Half the rows are played by `heuristic`, since chance alone bids too high for an ordinary game."""
    batch, bot = skat_env.BatchEnv(32, seed=7, **settings(ruleset, mode)), skat_env.load_bot("heuristic")
    players = np.random.default_rng(0).integers(3, size=(32, 3)).astype(np.int8)
    batch.reset()
    seen = {name: [] for name in ("steps", "observation", "state", "hidden", "options", "order", "critic")}
    for _ in range(150):
        views = batch.views()
        seen["observation"] += skat_env.observe(views)
        seen["state"].append(batch.state())
        seen["hidden"].append(batch.hidden_cards())
        seen["options"] += encode_options(views)
        seen["order"] += encode_order(views)
        seen["critic"].append(encode_positions(batch.tables.structs, players))
        actions = np.where(np.arange(32) % 2, batch.sample_actions(), bot.act_batch(views))
        seen["steps"] += [*batch.step(actions), batch.round_ended.copy()]
    return {name: digest(arrays) for name, arrays in seen.items()}


def pettingzoo(ruleset, mode):
    env, bot, seen = skat_env.env(**settings(ruleset, mode)), skat_env.load_bot("heuristic"), []
    for seed in (2, None, None):
        env.reset(seed=seed)
        for agent in env.agent_iter():
            observation, reward, terminated, _, info = env.last()
            seen += [int(agent[-1]), observation["observation"], observation["action_mask"], terminated]
            seen += [np.float32(reward), np.int64(info["scores"])]
            env.step(None if terminated else bot.act(env.view(agent)))
    return digest(seen)


def one_seat(ruleset, mode):
    env = gymnasium.make("skat_env:Skat-v0", opponents=("heuristic", "random"), **settings(ruleset, mode))
    observation, info = env.reset(seed=2)
    seen = [observation]
    for _ in range(60):
        observation, reward, terminated, _, info = env.step(info["action_mask"].argmax())
        seen += [observation, np.float32(reward), terminated, np.int64(info["scores"])]
        if terminated:
            _, info = env.reset()
    return digest(seen)


def vector(ruleset, mode):
    pool = {"heuristic": 3, "random": 1}
    envs = gymnasium.make_vec("skat_env:Skat-v0", 8, opponents=pool, **settings(ruleset, mode))
    observations, infos = envs.reset(seed=2)
    seen = [observations]
    for _ in range(60):
        observations, rewards, terminated, _, infos = envs.step(infos["action_mask"].argmax(axis=1))
        seen += [observations, np.float32(rewards), terminated, np.int64(infos["scores"])]
    return digest(seen)


def random_batches(ruleset, prefix=""):
    return {
        f"{prefix}{mode} {dtype}": partial(random_batch, ruleset, mode, dtype)
        for mode in MODES
        for dtype in ("float32", "uint8")
    }


FIRST_TRAJECTORIES = {"deals": deals, **random_batches("dealer-declares")}
TRAJECTORIES = random_batches("tournament", "tournament ") | {
    f"{ruleset} {mode} {trajectory.__name__}": partial(trajectory, ruleset, mode)
    for ruleset in RULESETS
    for mode in MODES
    for trajectory in (inputs, pettingzoo, one_seat, vector)
}
