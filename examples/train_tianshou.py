"""Tianshou's PPO in one seat against two bots.

Tianshou's multi-agent returns are wrong for turn-based games, so this uses the single-seat environment.
"""

from pathlib import Path

import gymnasium
import numpy as np
import torch
import typer
from tianshou.algorithm import PPO
from tianshou.algorithm.modelfree.reinforce import DiscreteActorPolicy
from tianshou.algorithm.optim import AdamOptimizerFactory
from tianshou.data import Collector, VectorReplayBuffer
from tianshou.env import DummyVectorEnv
from tianshou.trainer import OnPolicyTrainerParams
from tianshou.utils.net.common import MLP

from skat_env.encoding.observation import OBSERVATION
from skat_training.export import export_module

NUM_ENVS, STEPS_PER_UPDATE = 128, 4096


class MaskInObservation(gymnasium.ObservationWrapper):
    """Tianshou stores the info that follows an action, so a mask kept there is one step late in training."""

    def __init__(self, env):
        super().__init__(env)
        mask_space = gymnasium.spaces.MultiBinary(int(env.action_space.n))
        self.observation_space = gymnasium.spaces.Dict(obs=env.observation_space, mask=mask_space)

    def observation(self, observation):
        return {"obs": observation, "mask": self.unwrapped.action_masks()}


class Logits(torch.nn.Module):
    def __init__(self):
        super().__init__()
        self.layers = MLP(input_dim=OBSERVATION.size, output_dim=37, hidden_sizes=[128, 128])

    def forward(self, observation, action_mask):
        return self.layers(observation).masked_fill(action_mask == 0, -1e9)


class Actor(torch.nn.Module):
    def __init__(self):
        super().__init__()
        self.logits = Logits()

    def forward(self, batch, state=None, info=None):
        return self.logits(torch.as_tensor(batch.obs), torch.as_tensor(batch.mask)), state


class Critic(MLP):
    def __init__(self):
        super().__init__(input_dim=OBSERVATION.size, output_dim=1, hidden_sizes=[128, 128])

    def forward(self, batch):
        return super().forward(batch.obs)


def make_env():
    env = gymnasium.make("skat_env:Skat-v0", opponents="random", reward="points", illegal_action="raise")
    return MaskInObservation(env)


def main(steps: int = 160_000, out: Path = Path("runs/tianshou.onnx"), seed: int = 0):
    torch.set_num_threads(1)
    torch.manual_seed(seed)
    np.random.seed(seed)  # Tianshou shuffles minibatches with NumPy's global generator.
    envs = DummyVectorEnv([make_env] * NUM_ENVS)
    envs.seed(seed * NUM_ENVS)

    actor = Actor()
    policy = DiscreteActorPolicy(actor=actor, action_space=envs.action_space[0])
    ppo = PPO(policy=policy, critic=Critic(), optim=AdamOptimizerFactory(lr=1e-3), gamma=1.0)
    ppo.run_training(
        OnPolicyTrainerParams(
            training_collector=Collector(ppo, envs, VectorReplayBuffer(STEPS_PER_UPDATE, NUM_ENVS)),
            max_epochs=1,
            epoch_num_steps=steps,
            collection_step_num_env_steps=STEPS_PER_UPDATE,
            batch_size=512,
            update_step_num_repetitions=2,
        )
    )
    export_module(actor.logits, out, trainer="Tianshou PPO", steps=steps)
    print(f"Now try: skat eval {out} random")


if __name__ == "__main__":
    typer.run(main)
