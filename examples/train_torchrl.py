"""TorchRL's PPO in self-play on the PettingZoo environment, with one network for all three seats.

TorchRL keeps a row for every seat at every step, and a seat's payoff mostly lands on a row where it was
waiting. So advantages are computed over all rows, and only then is the actor's loss masked.
"""

from pathlib import Path

import torch
import typer
from tensordict.nn import TensorDictModule
from torchrl.collectors import Collector
from torchrl.envs import PettingZooWrapper
from torchrl.modules import MLP, MaskedCategorical, ProbabilisticActor
from torchrl.objectives import ClipPPOLoss
from torchrl.objectives.value import GAE

import skat_env
from skat_env.encoding.observation import OBSERVATION
from skat_training.export import export_module

STEPS_PER_UPDATE = 32 * 33  # Whole rounds.
SEEN, LEGAL = ("seats", "observation", "observation"), ("seats", "action_mask")
IS_TO_MOVE, LOGITS, VALUE = ("seats", "mask"), ("seats", "logits"), ("seats", "state_value")


class Logits(torch.nn.Module):
    def __init__(self):
        super().__init__()
        self.layers = MLP(OBSERVATION.size, 37, num_cells=[128], activation_class=torch.nn.ReLU)

    def forward(self, observation, action_mask):
        return self.layers(observation)


def make_env(seed):
    table = skat_env.env(reward="points", illegal_action="raise")
    return PettingZooWrapper(table, group_map={"seats": table.possible_agents}, use_mask=True, seed=seed)


def make_advantage(critic):
    advantage = GAE(gamma=1.0, lmbda=0.98, value_network=critic)
    advantage.set_keys(value=VALUE, **{key: ("seats", key) for key in ("reward", "done", "terminated")})
    return advantage


def main(steps: int = 30_000, out: Path = Path("runs/torchrl.onnx"), seed: int = 0):
    torch.set_num_threads(1)
    torch.manual_seed(seed)
    logits = Logits()
    actor = ProbabilisticActor(
        TensorDictModule(logits, [SEEN, LEGAL], [LOGITS]),
        in_keys={"logits": LOGITS, "mask": LEGAL},
        out_keys=[("seats", "action")],
        distribution_class=MaskedCategorical,
        return_log_prob=True,
    )
    critic = TensorDictModule(MLP(OBSERVATION.size, 1, num_cells=[128]), [SEEN], [VALUE])
    advantage = make_advantage(critic)
    ppo = ClipPPOLoss(actor, critic, entropy_coeff=0.003, reduction="none")
    ppo.set_keys(action=("seats", "action"), sample_log_prob=("seats", "action_log_prob"), value=VALUE)
    optimizer = torch.optim.Adam(ppo.parameters(), lr=2e-3)

    collector = Collector(
        make_env(seed), actor, frames_per_batch=STEPS_PER_UPDATE, auto_register_policy_transforms=True
    )
    for done, batch in zip(range(0, steps, STEPS_PER_UPDATE), collector, strict=False):
        with torch.no_grad():
            advantage(batch)
        for _ in range(3):
            for rows in torch.randperm(len(batch)).chunk(4):
                losses = ppo(batch[rows])
                actor_loss = (losses["loss_objective"] + losses["loss_entropy"])[batch[IS_TO_MOVE][rows]]
                optimizer.zero_grad()
                (actor_loss.mean() + losses["loss_critic"].mean()).backward()
                optimizer.step()
        print(f"steps {done + len(batch):,}: critic loss {losses['loss_critic'].mean():.4f}")
    collector.shutdown()
    export_module(logits, out, trainer="TorchRL PPO", steps=steps)
    print(f"Now try: skat eval {out} random")


if __name__ == "__main__":
    typer.run(main)
