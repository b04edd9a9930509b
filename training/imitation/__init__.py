"""Cloning a policy from game records."""

from skat_training.imitation.cloning import Accuracy, Imitation, imitate

__all__ = ["Accuracy", "Imitation", "imitate"]
