"""The limits on an answer, and the words for them, which programs and servers share."""

from skat_env.errors import printable

MAX_ANSWER_BYTES = 2**20
TOO_LONG = f"gave an answer of over {MAX_ANSWER_BYTES >> 20} MB"
QUOTED_BYTES = 200


def too_late(seconds: float) -> str:
    return f"gave no answer within the move timeout of {seconds:g} s"


def excerpt(text: bytes) -> str:
    """The end of a message that quotes a bot."""
    return f": '{printable(text.strip()[:QUOTED_BYTES].decode(errors='replace'))}'"
