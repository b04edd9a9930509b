"""MaskablePPO in one seat against two bots, on the native vector environment."""

from pathlib import Path

import torch
import typer
from sb3_contrib import MaskablePPO
from stable_baselines3.common.vec_env import VecMonitor

from skat_env.envs.sb3 import SB3VecEnv
from skat_training.export import export_module


class Logits(torch.nn.Module):
    """The actor's half of an SB3 policy. The bot that loads it applies the mask."""

    def __init__(self, policy):
        super().__init__()
        self.layers = torch.nn.Sequential(policy.mlp_extractor.policy_net, policy.action_net)

    def forward(self, observation, action_mask):
        return self.layers(observation)


def main(steps: int = 1_000_000, out: Path = Path("runs/sb3.onnx"), seed: int = 0):
    torch.set_num_threads(1)
    envs = VecMonitor(SB3VecEnv(512, opponents="random", reward="points", illegal_action="raise"))
    model = MaskablePPO(
        "MlpPolicy",
        envs,
        policy_kwargs={"net_arch": [128, 128], "activation_fn": torch.nn.ReLU},
        learning_rate=1e-3,
        n_steps=16,
        batch_size=1024,
        n_epochs=2,
        gamma=1.0,
        ent_coef=0.01,
        seed=seed,
        verbose=1,
    )
    model.learn(steps, log_interval=25)
    export_module(Logits(model.policy), out, trainer="sb3-contrib MaskablePPO", steps=steps)
    print(f"Now try: skat eval {out} random")


if __name__ == "__main__":
    typer.run(main)
