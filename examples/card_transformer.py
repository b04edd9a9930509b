"""A transformer with a token for each card. In this folder: skat train card_transformer.toml"""

import torch
from torch import nn

from skat_env.encoding import observation_layout

CARDS = 32


class CardTransformer(nn.Module):
    def __init__(self, ruleset, observation_size, num_actions, width=32, layers=1, heads=2, dropout=0.1):
        super().__init__()
        # Each field of 32 entries says one thing about every card: in my hand, played, and so on.
        layout = observation_layout(ruleset)
        starts = [layout.start(field.name) for field in layout.fields if field.size == CARDS]
        self.register_buffer("columns", torch.arange(CARDS)[:, None] + torch.tensor(starts))
        self.card_facts = nn.Linear(len(starts), width)
        self.card_names = nn.Parameter(0.3 * torch.randn(CARDS, width))
        self.whole_view = nn.Linear(observation_size, width)
        layer = nn.TransformerEncoderLayer(
            width, heads, 2 * width, dropout, batch_first=True, norm_first=True
        )
        self.encoder = nn.TransformerEncoder(layer, layers, nn.LayerNorm(width), enable_nested_tensor=False)
        self.card_logit = nn.Linear(width, 1)
        self.other_logits = nn.Linear(width, num_actions - CARDS)

    def forward(self, observation):
        """Raw logits. The trainer masks them."""
        view = self.whole_view(observation)[:, None]
        cards = self.card_facts(observation[:, self.columns]) + self.card_names + view
        tokens = self.encoder(torch.cat([cards, view], dim=1))
        return torch.cat(
            [self.card_logit(tokens[:, :CARDS])[..., 0], self.other_logits(tokens[:, CARDS])], dim=1
        )
