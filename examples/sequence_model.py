"""A GRU reads the moves in order. One trunk gives the policy, the values and a belief about the hidden cards.

It trains, exports, and then searches with its own belief: python sequence_model.py --out runs/sequence
Run it again to go on after a stop.
"""

from pathlib import Path

import torch
import typer
from torch import nn

import skat_env
import skat_training
from skat_env.bots.searching import SearchBot
from skat_env.encoding.canonical import ONE
from skat_env.encoding.encodings import encodings_of
from skat_env.evaluation import evaluate_deals
from skat_training.networks import Actor


class SequenceModel(nn.Module):
    def __init__(self, ruleset, observation_size, num_actions, memory=24, width=128, hints=16):
        super().__init__()
        self.num_actions = num_actions
        # A move is a seat and an action. Either is -1 in the padding, and an unseen action is num_actions.
        self.seats, self.actions = nn.Embedding(4, memory), nn.Embedding(num_actions + 2, memory)
        self.gru = nn.GRU(memory, memory, batch_first=True)
        self.trunk = nn.Sequential(
            nn.Linear(observation_size + memory, width), nn.ReLU(), nn.Linear(width, width), nn.ReLU()
        )
        self.heads = nn.ModuleList(nn.Linear(width, size) for size in (hints, 3, 32 * 3))
        # The built-in actor scores each legal action from its features, to which the trunk adds hints.
        sizes = encodings_of(ruleset)
        self.scorer = Actor([96, 64], [48, 32], sizes.frame.itemsize, sizes.option.itemsize + hints)

    def forward(self, history, observation, frames, options, option_frames, option_actions, action_mask):
        seats, actions = history.unbind(dim=2)
        states, _ = self.gru(self.seats(seats + 1) + self.actions(actions + 1))
        last = ((seats >= 0).sum(dim=1) - 1).clamp(min=0)
        memory = states[torch.arange(states.shape[0], device=last.device), last]
        trunk = self.trunk(torch.cat([observation, memory], dim=1))
        hints, values, hidden_cards = (head(trunk) for head in self.heads)
        # An option belongs to the view option_actions // num_actions, and its features count 1 as ONE.
        options = torch.cat([options, ONE * hints[option_actions // self.num_actions]], dim=1)
        return {
            "logits": self.scorer(frames, options, option_frames, option_actions, action_mask),
            "values": values,
            "hidden_cards": hidden_cards.unflatten(1, (32, 3)),
        }


def main(out: Path = Path("runs/sequence"), iterations: int = 500, tables: int = 512, deals: int = 500):
    settings = {
        "actor": "sequence_model:SequenceModel",  # By its module, so that the second process finds it.
        "critic": "actor",
        "update_share": 0.5,  # As much as the critic's share, so that one pass serves both.
        "iterations": iterations,
        "tables": tables,
        "schedule": "iterations",
        "max_minutes": 0,
        "checkpoint_every": max(1, iterations // 5),
        "final_eval_deals": 0,
    }
    if not skat_training.train("default", out, changes=settings, resume=True).is_finished:
        raise typer.Exit(1)

    policy = skat_env.load_bot(out / "policy.onnx")  # This file needs neither torch nor the class above.
    searcher = SearchBot(policy)  # It deals its worlds by the policy's own hidden_cards.
    for name, bot in {"The policy": policy, "With search": searcher}.items():
        result = evaluate_deals(bot, "heuristic", deals)
        print(f"{name}: {result.edge:+.1f} ({result.edge_low:.1f} to {result.edge_high:.1f}) over heuristic")


if __name__ == "__main__":
    typer.run(main)
