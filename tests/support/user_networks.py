"""Networks as users write them: one with every awkward part, and some with one fault each."""

import sys

import torch
from torch import nn


class Awkward(nn.Module):
    def __init__(self, observation_size, num_actions, width=16, dropout=0.3):
        super().__init__()
        self.first = nn.Sequential(nn.LazyLinear(width), nn.BatchNorm1d(width), nn.Dropout(dropout))
        self.tied, self.also_tied = nn.Linear(width, width), nn.Linear(width, width)
        self.also_tied.weight = self.tied.weight
        self.head = nn.Linear(width, num_actions)
        self.frozen = nn.Parameter(torch.randn(width), requires_grad=False)
        self.unused = nn.Parameter(torch.randn(8, 8))
        self.scale = nn.Parameter(torch.tensor(1.0))
        self.seldom = nn.Parameter(torch.zeros(1, 1, width))
        self.register_buffer("noise", torch.rand(observation_size), persistent=False)

    def forward(self, observation, temperature=1.0):
        hidden = self.first(observation * self.noise).view(len(observation), -1) + self.frozen
        if self.training and torch.rand(()) < 0.5:  # So at times only one process has its gradient.
            hidden = hidden + self.seldom[0]
        self.hidden = self.also_tied(self.tied(hidden).relu())  # A module that keeps this cannot be copied.
        return self.scale * self.head(self.hidden) / temperature


class StateCritic(nn.Module):
    def __init__(self, state_size):
        super().__init__()
        self.layers = nn.Sequential(
            nn.Linear(state_size, 8), nn.BatchNorm1d(8), nn.Dropout(), nn.Linear(8, 3)
        )

    def forward(self, state):
        return self.layers(state)


class Linear(nn.Linear):
    """`fault` names what is wrong with it, if anything."""

    def __init__(self, observation_size, num_actions, fault=None, outputs=None):
        super().__init__(observation_size, outputs or num_actions)
        self.fault = FAULTS.get(fault, lambda logits: logits)

    def forward(self, observation):
        return self.fault(super().forward(observation))


FAULTS = {
    "nan": lambda logits: logits * torch.nan,
    "pair": lambda logits: (logits, logits),
    "exit": lambda logits: sys.exit(3),
    "dropout": nn.functional.dropout,
    "batch": lambda logits: logits - logits.mean(dim=0),
    "detached": torch.Tensor.detach,
    "steep": lambda logits: (0 * logits).sqrt(),
    "branch": lambda logits: logits if logits.isfinite().all() else -logits,
}


class Misspelt(Linear):
    def forward(self, observations):
        return observations


class Peeking(Linear):
    def forward(self, observation, state=None):
        return state


class Centred(Linear):
    """Its running mean is no buffer."""

    mean = 0.0

    def forward(self, observation):
        if self.training:
            self.mean = observation.mean(dim=0)
        return super().forward(observation - self.mean)


TRUNK = nn.Linear(339, 8)


class SharedActor(nn.Module):
    def __init__(self, outputs=37):
        super().__init__()
        self.trunk, self.head = TRUNK, nn.Linear(8, outputs)

    def forward(self, observation):
        return self.head(self.trunk(observation).tanh())


class SharedCritic(SharedActor):
    def __init__(self):
        super().__init__(3)


class GlobalTrunk(SharedActor):
    def forward(self, observation):
        return self.head(TRUNK(observation))


class Heads(nn.Module):
    """One trunk over the history and the observation. `change` names what it does to its outputs."""

    def __init__(self, observation_size, num_actions, change=None):
        super().__init__()
        self.moves, self.view = nn.Embedding(num_actions + 2, 16), nn.Linear(observation_size, 16)
        sizes = {"logits": num_actions, "values": 3, "hidden_cards": 96, "points": 1}
        self.heads = nn.ModuleList(nn.Linear(16, size) for size in sizes.values())
        self.names, self.change = [*sizes], CHANGES.get(change, lambda outputs: {})

    def forward(self, observation, history):
        trunk = (self.view(observation) + self.moves(history[..., 1] + 1).mean(dim=1)).relu()
        outputs = {name: head(trunk) for name, head in zip(self.names, self.heads, strict=True)}
        outputs |= {"hidden_cards": outputs["hidden_cards"].unflatten(1, (32, 3)), "note": "no tensor"}
        outputs |= self.change(outputs)
        return {name: each for name, each in reversed(outputs.items()) if each is not None}


CHANGES = {
    "no logits": lambda outputs: {"logits": None},
    "no values": lambda outputs: {"values": None},
    "belief": lambda outputs: {"logits": None, "values": None},
    "value": lambda outputs: {"values": None, "value": outputs["values"]},
    "flat": lambda outputs: {"hidden_cards": outputs["hidden_cards"].flatten(1)},
    "whole": lambda outputs: {"values": outputs["values"].long()},
    "nan": lambda outputs: {"hidden_cards": outputs["hidden_cards"] * torch.nan},
    "batch": lambda outputs: {"values": outputs["values"] - outputs["values"].mean(dim=0)},
    "detached": lambda outputs: {"hidden_cards": outputs["hidden_cards"].detach()},
    "fused": lambda outputs: {"values": outputs["logits"][:, :3]},
}


def hidden_count_loss(batch):
    """Teaches `points` to count the hidden cards."""
    return (batch.outputs["points"][:, 0] - (batch.hidden_cards > 0).float().mean(dim=1)).square().mean()


def brier_loss(batch):
    truth = nn.functional.one_hot(batch.hidden_cards, 4)[..., 1:]
    errors = (batch.outputs["hidden_cards"].softmax(dim=2) - truth).square().sum(dim=2)
    return errors[batch.hidden_cards > 0].mean()
