"""Actors and critics, the built-in ones and users' alike: making, calling and checking them."""

from skat_training.networks.builtin import Actor, Critic, options_actor, position_critic, widened
from skat_training.networks.factories import new_actor, new_networks
from skat_training.networks.inputs import actor_logits, critic_values

__all__ = [
    "Actor",
    "Critic",
    "actor_logits",
    "critic_values",
    "new_actor",
    "new_networks",
    "options_actor",
    "position_critic",
    "widened",
]
