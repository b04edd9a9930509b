"""Why a run stops short."""

from skat_env.errors import SkatError


class TrainingError(SkatError):
    """A run cannot go on. Its last checkpoint is as it was."""


class DivergedError(TrainingError):
    def __init__(self, what: str) -> None:
        super().__init__(f"{what} is non-finite (NaN or infinity); a lower learning_rate usually helps")


def causes(error: BaseException) -> list[BaseException]:
    """The error, then what it was raised from, down to the first."""
    return [error, *(causes(error.__cause__) if error.__cause__ else [])]
