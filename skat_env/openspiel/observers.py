"""What a player is shown, as OpenSpiel's observers: a string, and a tensor with named parts."""

import numpy as np

from skat_env.encoding.encodings import observation_layout
from skat_env.encoding.layout import Field, Layout
from skat_env.engine.cards import NUM_CARDS
from skat_env.engine.state import SKAT_SIZE
from skat_env.game.rulesets import Ruleset
from skat_env.notation import card_names
from skat_env.openspiel.state import SkatState, actions_seen
from skat_env.render.text import render_text


class ViewObserver:
    """The environments' observation and text of a player's view. During the deal, only the hand so far."""

    extra_fields: tuple[Field, ...] = ()

    def __init__(self, ruleset: Ruleset) -> None:
        layout = Layout(*observation_layout(ruleset).fields, *self.extra_fields)
        self.tensor = np.zeros(layout.size, np.float32)
        self.dict = {name: self.tensor[entries] for name, entries in layout.items()}

    def set_from(self, state: SkatState, player: int) -> None:
        self.tensor.fill(0)
        if state.round is None:
            self.dict["hand"][list(state.dealt_to(player))] = 1
        else:
            observation = state.round.view(player).observation()
            self.tensor[: len(observation)] = observation

    def string_from(self, state: SkatState, player: int) -> str:
        if state.round is None:
            return _describe(player, hand=card_names(sorted(state.dealt_to(player))))
        return render_text(state.round.view(player))


class InformationStateObserver(ViewObserver):
    """Adds the little that a view forgets: how many discards are made, and one's own first discard."""

    extra_fields = (Field("first_discard", NUM_CARDS), Field("discards_made", SKAT_SIZE))

    def set_from(self, state: SkatState, player: int) -> None:
        super().set_from(state, player)
        if (game := state.round) is not None and not game.is_hand:
            self.dict["discards_made"][: len(game.discards)] = 1
            if player == game.declarer:
                self.dict["first_discard"][list(game.discards[:1])] = 1

    def string_from(self, state: SkatState, player: int) -> str:
        if state.round is None:
            return super().string_from(state, player)
        view = state.round.view(player)
        piles = {name: card_names(getattr(view, name)) for name in ("hand", "skat", "discards", "open_hand")}
        return _describe(player, **piles, actions=actions_seen(state.round, player))


def _describe(player: int, **parts: list[str]) -> str:
    return "; ".join(
        [f"player {player}", *(f"{name}: {' '.join(words)}" for name, words in parts.items() if words)]
    )
