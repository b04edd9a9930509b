"""What a move cost, what would have been better, and saying so."""

from skat_env.analysis.mistakes import FIRST_PLAY, Analysis, Mistake, analyze

__all__ = ["FIRST_PLAY", "Analysis", "Mistake", "analyze"]
