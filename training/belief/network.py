"""The belief network. One set of weights reads every suit, so what it learns of one holds for all."""

import torch
from torch import Tensor, nn

from skat_env.encoding.encodings import encode_inputs
from skat_env.engine.cards import NUM_CARDS, NUM_RANKS, NUM_SUITS
from skat_env.engine.types import Structs
from skat_env.game import Ruleset, Tables
from skat_training.belief.features import FeatureReader

_PLACES = 4  # The three roles of another seat, and the skat.
_IMPOSSIBLE = -30.0
_FITTING_PASSES = 2


def network_inputs(views: Structs) -> dict[str, Tensor]:
    inputs = encode_inputs(views, ("observation", "history"))
    return {name: torch.from_numpy(array) for name, array in inputs.items()}


class BeliefNetwork(nn.Module):
    def __init__(self, ruleset: Ruleset, suit_width: int, deal_width: int, blocks: int) -> None:
        super().__init__()
        self.reader = FeatureReader(ruleset)
        sample = self.reader(**network_inputs(Tables(1, seed=0, ruleset=ruleset).views()))
        self.suits_in = nn.Linear(sample.suits.shape[2], suit_width)
        self.deal_in = nn.Linear(sample.deal.shape[1], deal_width)
        self.blocks = nn.ModuleList(_Block(suit_width, deal_width) for _ in range(blocks))
        self.suits_out = nn.Linear(suit_width, NUM_RANKS * _PLACES)
        self.jacks_out = nn.Linear(deal_width, NUM_SUITS * _PLACES)

    def forward(self, observation: Tensor, history: Tensor) -> dict[str, Tensor]:
        seen = self.reader(observation, history)
        suits, deal = self.suits_in(seen.suits), self.deal_in(seen.deal)
        pools = torch.stack([seen.is_trump, 0.5 - 0.5 * seen.is_trump], 1)
        for block in self.blocks:
            suits, deal = block(suits, deal, pools)
        in_suit = seen.in_suit.view(-1, NUM_SUITS, NUM_RANKS, 1)
        of_suits = self.suits_out(suits).view(-1, NUM_SUITS, NUM_RANKS, _PLACES)
        of_jacks = self.jacks_out(deal).view(-1, NUM_SUITS, 1, _PLACES)
        by_role = (in_suit * of_suits + (1 - in_suit) * of_jacks).view(-1, NUM_CARDS, _PLACES).mT
        # The viewer's role needs no output, so it stands for the skat, which comes after the two seats.
        logits = torch.cat([seen.roles[:, 1:], seen.roles[:, :1]], 1) @ by_role
        return {"hidden_cards": _fitted(logits, seen.possible, seen.sizes).mT}


class _Block(nn.Module):
    """The deal hears from the trump suit and the plain suits, and then each suit hears from the deal."""

    def __init__(self, suit_width: int, deal_width: int) -> None:
        super().__init__()
        self.deal_hidden = nn.Linear(deal_width + 2 * suit_width, deal_width)
        self.deal_out = nn.Linear(deal_width, deal_width)
        self.to_suits = nn.Linear(deal_width, suit_width)
        self.suit_hidden = nn.Linear(suit_width, suit_width)
        self.suit_out = nn.Linear(suit_width, suit_width)

    def forward(self, suits: Tensor, deal: Tensor, pools: Tensor) -> tuple[Tensor, Tensor]:
        hidden = self.deal_hidden(torch.cat([deal, (pools @ suits.relu()).flatten(1)], 1)).relu()
        hidden_suits = (self.suit_hidden(suits) + self.to_suits(hidden)[:, None]).relu()
        return suits + self.suit_out(hidden_suits), deal + self.deal_out(hidden)


def _fitted(logits: Tensor, possible: Tensor, sizes: Tensor) -> Tensor:
    """Shift each place's logits towards its number of cards, so that the layers need not learn to count."""
    hidden, sizes = possible[:, 2:], sizes[:, :, None]
    logits = logits + _IMPOSSIBLE * (1 - possible * (sizes > 0)) + sizes.clamp(min=1).log()
    for _ in range(_FITTING_PASSES):
        totals = (logits.softmax(1) * hidden).sum(2, keepdim=True)
        logits = logits + ((sizes + 1e-3) / (totals + 1e-3)).log()
    return logits
