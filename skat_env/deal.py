"""Where a pickle of the first release finds `Deal`, if its match was given `deals`."""

from skat_env.game.deal import Deal

__all__ = ["Deal"]
