"""A bot in ten lines. From the project's folder: skat eval examples.custom_bot:Greedy random"""

from skat_env import Bot


class Greedy(Bot):
    """Names its longest suit, discards its lowest cards and always plays its highest."""

    def act(self, view):
        if view.phase == "contract":
            return 32 + max(range(4), key=lambda suit: sum(card // 8 == suit for card in view.hand))
        pick = min if view.phase == "discard" else max
        return pick(view.legal_actions(), key=lambda card: card % 8)  # A card is 8 * suit + rank.
