"""The game format of the International Skat Server (ISS)."""

from skat_env.records.iss.games import UnsupportedGameError, parse_iss
from skat_env.records.iss.writing import iss_line

__all__ = ["UnsupportedGameError", "iss_line", "parse_iss"]
