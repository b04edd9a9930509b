"""The update's curves in TensorBoard. Ratios are kept as two sums, which steps and ranks can add up."""

from collections.abc import Mapping, Sequence
from typing import TypeAlias

import torch
from torch import Tensor, nn

from skat_env.encoding.phase import PHASES
from skat_env.engine.cards import NUM_CARDS
from skat_env.engine.state import NUM_SEATS, PLAYING, TABLE
from skat_env.tensors.encodings import encode_phases
from skat_env.tensors.launch import field
from skat_training.networks.outputs import NUM_PLACES

Ratios: TypeAlias = dict[str, tuple[Tensor, Tensor]]

_SCORED_ROWS = 256  # Of a step's decisions, which are in random order.
_FITTING_PASSES = 6
_DIVISOR = " divisor"


def phase_entropies(entropies: Tensor, views: Tensor, weights: Tensor) -> Ratios:
    phases = encode_phases(views).to(weights.device)
    shares = (phases == torch.arange(len(PHASES), device=phases.device)[:, None]) * weights
    sums = zip(PHASES, shares @ entropies.detach(), shares.sum(dim=1), strict=True)
    return {f"entropy/{name}": (total, count) for name, total, count in sums}


@torch.no_grad()
def belief_ratios(logits: Tensor, places: Tensor, tables: Tensor, weights: Tensor) -> Ratios:
    """The share of a uniform belief's Brier score that this one saves, in card play.

    Both are first fitted to the known voids and to the size of each place, so that these count as no skill.
    """
    logits, places, tables, weights = (each[:_SCORED_ROWS] for each in (logits, places, tables, weights))
    tables = tables.to(logits.device)
    truth = (places[:, None] == torch.arange(1, 1 + NUM_PLACES, device=places.device)[:, None]).float()
    is_possible = _without_voids(tables) * (places[:, None] > 0)
    beliefs = torch.stack([is_possible, is_possible * (logits.transpose(1, 2).softmax(dim=1) + 1e-6)])
    sizes = truth.sum(dim=2, keepdim=True)
    for _ in range(_FITTING_PASSES):
        beliefs *= sizes / beliefs.sum(dim=3, keepdim=True).clamp_(min=1e-20)
        beliefs /= beliefs.sum(dim=2, keepdim=True).clamp_(min=1e-20)
    is_playing = field(tables, TABLE, "public", "phase") == PLAYING
    uniform, own = (beliefs - truth).square().sum(dim=(2, 3)) @ (weights * is_playing)
    return {"belief/skill": (uniform - own, uniform)}


def _without_voids(tables: Tensor) -> Tensor:
    """[tables, 3, 32]: 0 where the next or the other seat has shown that it lacks a card, and else 1."""
    movers, voids = (field(tables, TABLE, "public", name) for name in ("to_move", "voids"))
    seats = (movers[:, None] + torch.arange(1, NUM_SEATS, device=tables.device)) % NUM_SEATS
    lacks = voids.gather(1, seats)[:, :, None] >> torch.arange(NUM_CARDS, device=tables.device) & 1
    return 1.0 - nn.functional.pad(lacks, (0, 0, 0, 1))


def step_figures(terms: Mapping[str, Tensor], ratios: Ratios) -> dict[str, Tensor]:
    """One step's terms and ratios, as single numbers that `update_metrics` can read."""
    figures = {name: term.detach() for name, term in terms.items()}
    for name, (part, whole) in ratios.items():
        figures |= {name: part, name + _DIVISOR: whole}
    return figures


def mean_figures(steps: Sequence[Mapping[str, Tensor]]) -> dict[str, float]:
    """All come back at once, so that a GPU is not waited for in the loop."""
    rows = torch.stack([torch.stack([*figures.values()]) for figures in steps])
    return dict(zip(steps[0], rows.mean(dim=0).tolist(), strict=True))


def update_metrics(totals: Mapping[str, float], ranks: int) -> dict[str, float]:
    """The curves, from the figures' sums over the ranks. A ratio with nothing to divide by is left out."""
    means = {f"ppo/{name}": total / ranks for name, total in totals.items() if "/" not in name}
    return means | {
        name: total / whole for name, total in totals.items() if (whole := totals.get(name + _DIVISOR))
    }
