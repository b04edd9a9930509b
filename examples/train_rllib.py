"""RLlib's PPO in self-play on the PettingZoo environment, with one module for all three seats.

The runner and the learner work in this process, so no Ray cluster starts.
"""

import os
from pathlib import Path

os.environ["RAY_ENABLE_AUTO_CONNECT"] = "0"  # Ray reads this when it is imported.

import torch
import typer
from ray.rllib.algorithms.ppo import PPOConfig
from ray.rllib.core.columns import Columns
from ray.rllib.core.rl_module.apis import ValueFunctionAPI
from ray.rllib.core.rl_module.rl_module import RLModuleSpec
from ray.rllib.core.rl_module.torch import TorchRLModule
from ray.rllib.env.multi_agent_env_runner import MultiAgentEnvRunner
from ray.rllib.env.wrappers.pettingzoo_env import PettingZooEnv
from ray.rllib.utils.metrics import NUM_ENV_STEPS_SAMPLED_LIFETIME

import skat_env
from skat_env.encoding.observation import OBSERVATION
from skat_training.export import export_module

NUM_ENVS, ROUNDS_PER_UPDATE = 32, 64


class Skat(PettingZooEnv):
    def __init__(self, env_config):
        super().__init__(skat_env.env(**env_config))


def network(outputs):
    return torch.nn.Sequential(
        torch.nn.Linear(OBSERVATION.size, 128), torch.nn.ReLU(), torch.nn.Linear(128, outputs)
    )


class Logits(torch.nn.Module):
    def __init__(self):
        super().__init__()
        self.layers = network(37)

    def forward(self, observation, action_mask):
        return self.layers(observation).masked_fill(action_mask == 0, -1e9)


class MaskedModule(TorchRLModule, ValueFunctionAPI):
    """RLlib's default module knows nothing of masks."""

    def setup(self):
        self.actor, self.critic = Logits(), network(1)

    def _forward(self, batch, **kwargs):
        return {Columns.ACTION_DIST_INPUTS: self.actor(**batch[Columns.OBS])}

    def compute_values(self, batch, embeddings=None):
        return self.critic(batch[Columns.OBS]["observation"]).squeeze(-1)


def make_config(seed):
    return (
        PPOConfig()
        # The check would play without the mask.
        .environment(
            Skat, env_config={"reward": "points", "illegal_action": "raise"}, disable_env_checking=True
        )
        .multi_agent(policies={"shared"}, policy_mapping_fn=lambda *_, **__: "shared")
        .rl_module(rl_module_spec=RLModuleSpec(module_class=MaskedModule))
        .env_runners(num_env_runners=0, num_envs_per_env_runner=NUM_ENVS)
        .training(lr=2e-3, gamma=1.0, lambda_=0.95, entropy_coeff=0.01, clip_param=0.2, use_kl_loss=False)
        .debugging(seed=seed)
    )


def main(steps: int = 120_000, out: Path = Path("runs/rllib.onnx"), seed: int = 0):
    torch.set_num_threads(1)
    config = make_config(seed)
    runner = MultiAgentEnvRunner(config)
    learner = config.build_learner(spaces=runner.get_spaces())
    done = 0
    while done < steps:
        runner.module.set_state(learner.module.get_state())
        episodes = runner.sample(num_timesteps=33 * ROUNDS_PER_UPDATE)
        runner.get_metrics()  # The runner keeps finished episodes until this is called.
        done += sum(map(len, episodes))
        results = learner.update(
            episodes=episodes,
            timesteps={NUM_ENV_STEPS_SAMPLED_LIFETIME: done},
            num_epochs=2,
            minibatch_size=512,
            shuffle_batch_per_epoch=True,
        )
        print(f"steps {done:,}: entropy {results['shared']['entropy'].peek():.2f}")
    export_module(learner.module["shared"].actor, out, trainer="RLlib PPO", steps=steps)
    print(f"Now try: skat eval {out} random")


if __name__ == "__main__":
    typer.run(main)
