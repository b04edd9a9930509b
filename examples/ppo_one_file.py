"""PPO in self-play on `BatchEnv`, in one file. Copy it, and change what your idea needs.

One actor plays all three seats. The critic sees all cards and values each seat, because most of a seat's
reward arrives with another seat's card.
"""

from pathlib import Path

import torch
import typer
from torch import nn
from torch.distributions import Categorical

from skat_env import BatchEnv
from skat_training.export import export_module

TABLES, STEPS = 256, 33
EPOCHS, MINIBATCH, LEARNING_RATE = 2, 512, 1e-3
GAE_LAMBDA, CLIP, ENTROPY_BONUS = 0.9, 0.2, 0.01


def mlp(inputs, outputs, width=128):
    return nn.Sequential(
        nn.Linear(inputs, width), nn.ReLU(), nn.Linear(width, width), nn.ReLU(), nn.Linear(width, outputs)
    )


class Actor(nn.Module):
    def __init__(self, inputs, actions):
        super().__init__()
        self.layers = mlp(inputs, actions)

    def forward(self, observation, action_mask):
        return self.layers(observation).masked_fill(action_mask == 0, -1e9)


@torch.no_grad()
def collect(env, step, actor, critic):
    """Play on from `step`. Return the last step, and tensors of shape [STEPS, TABLES, ...] by name."""
    rows = []
    for _ in range(STEPS):
        row = {name: torch.from_numpy(getattr(step, name)) for name in ("observation", "action_mask", "seat")}
        policy = Categorical(logits=actor(row["observation"], row["action_mask"]))
        state, action = torch.from_numpy(env.state()), policy.sample()
        step = env.step(action.numpy())
        row |= {
            "state": state,
            "values": critic(state),
            "action": action,
            "log_prob": policy.log_prob(action),
        }
        row |= {"rewards": torch.from_numpy(step.rewards), "terminated": torch.from_numpy(step.terminated)}
        rows.append(row)
    return step, {name: torch.stack([row[name] for row in rows]) for name in rows[0]}


def lambda_returns(rewards, values, terminated, last_values):
    """Each seat's return, undiscounted. Subtracting `values` gives GAE's advantages."""
    returns, future = torch.empty_like(values), last_values
    for time in reversed(range(len(values))):
        returns[time] = rewards[time] + future * ~terminated[time, :, None]
        future = GAE_LAMBDA * returns[time] + (1 - GAE_LAMBDA) * values[time]
    return returns


def loss(batch, actor, critic):
    policy = Categorical(logits=actor(batch["observation"], batch["action_mask"]))
    advantage = (batch["returns"] - batch["values"]).gather(1, batch["seat"][:, None])[:, 0]  # The mover's.
    advantage = (advantage - advantage.mean()) / (advantage.std() + 1e-8)
    ratio = (policy.log_prob(batch["action"]) - batch["log_prob"]).exp()
    objective = torch.min(ratio * advantage, ratio.clamp(1 - CLIP, 1 + CLIP) * advantage)
    value_error = nn.functional.mse_loss(critic(batch["state"]), batch["returns"])
    return value_error - (objective + ENTROPY_BONUS * policy.entropy()).mean()


def main(steps: int = 2_000_000, out: Path = Path("runs/ppo_one_file.onnx"), seed: int = 0):
    torch.set_num_threads(1)
    torch.manual_seed(seed)
    env = BatchEnv(TABLES, seed, reward="points")
    step = env.reset()
    actor, critic = Actor(step.observation.shape[1], step.action_mask.shape[1]), mlp(env.state().shape[1], 3)
    optimizer = torch.optim.Adam([*actor.parameters(), *critic.parameters()], LEARNING_RATE)

    for played in range(0, steps, TABLES * STEPS):
        step, rollout = collect(env, step, actor, critic)
        last_values = critic(torch.from_numpy(env.state())).detach()
        rollout["returns"] = lambda_returns(
            rollout["rewards"], rollout["values"], rollout["terminated"], last_values
        )
        rollout = {name: tensor.flatten(0, 1) for name, tensor in rollout.items()}
        for _ in range(EPOCHS):
            for rows in torch.randperm(TABLES * STEPS).split(MINIBATCH):
                optimizer.zero_grad()
                loss({name: tensor[rows] for name, tensor in rollout.items()}, actor, critic).backward()
                optimizer.step()
        print(f"\r{played + TABLES * STEPS:,} steps", end="", flush=True)

    export_module(actor, out, trainer="ppo_one_file", steps=steps)
    print(f"\nNow try: skat eval {out} random")


if __name__ == "__main__":
    typer.run(main)
