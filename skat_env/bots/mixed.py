"""`MixedBot`: a different bot for each phase of a round."""

from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from skat_env.bots.base import Bot, check_views, choose_actions, plays, struct_of
from skat_env.bots.loading import BotSpec, factory_of, load_bot, reseeded, unwrapped
from skat_env.encoding.phase import phases_of
from skat_env.engine.many import Ints
from skat_env.engine.types import Structs
from skat_env.errors import SkatError
from skat_env.game.rulesets import RULESETS
from skat_env.game.seeds import Seed, seed_sequence
from skat_env.game.tables import Tables, action_array
from skat_env.game.view import SeatView


class MixedBot(Bot):
    """Plays as `base` does, except in the phases for which another bot is named.

    The declaration is every decision between the auction and the first card. `declarer` and `defender` play
    the cards of that side.

    >>> MixedBot("heuristic", declarer="oracle").cheats
    True
    """

    def __init__(
        self,
        base: BotSpec,
        auction: BotSpec | None = None,
        declaration: BotSpec | None = None,
        declarer: BotSpec | None = None,
        defender: BotSpec | None = None,
    ) -> None:
        named = [base if spec is None else spec for spec in (auction, declaration, declarer, defender)]
        specs = [spec for index, spec in enumerate([base, *named]) if spec not in [base, *named][:index]]
        self.parts = [load_bot(spec) for spec in specs]
        """Each bot once, with `base` first."""
        self.part_of_phase = np.array([specs.index(spec) for spec in named])
        """For each of `PHASES`, the index of its bot in `parts`."""
        self._factories = [spec if isinstance(spec, str) and factory_of(spec) else None for spec in specs]
        self.cheats = any(part.cheats for part in self.parts)
        self.searches = any(part.searches for part in self.parts)
        if any(part.rulesets is not None for part in self.parts):
            shared = [ruleset for ruleset in RULESETS if all(plays(part, ruleset) for part in self.parts)]
            self.rulesets = tuple(ruleset.name for ruleset in shared)
            if not shared:
                raise SkatError("the bots of a MixedBot must play one ruleset, and these have none in common")

    @property
    def deals_per_batch(self) -> int | None:
        """The least that a part asks for. A search has evaluation's smallest batches anyway."""
        wishes = [getattr(unwrapped(part), "deals_per_batch", None) for part in self.parts]
        return None if self.searches else min((wish for wish in wishes if wish is not None), default=None)

    def seed(self, seed: Seed) -> None:
        """Each part gets the seed that it would get alone."""
        number = seed if isinstance(seed, int) else int(seed_sequence(seed).generate_state(1)[0])
        self.parts = [reseeded(*each, number) for each in zip(self.parts, self._factories, strict=True)]

    def act(self, view: SeatView) -> int:
        return view.ruleset.parse_action(self._part_for(view).act(view))

    def probabilities(self, view: SeatView) -> NDArray[np.float32]:
        return self._part_for(view).probabilities(view)

    def act_batch(self, views: Structs) -> Ints:
        checked = check_views(views)
        return self._share_out(checked, lambda part, rows: part.act_batch(checked.take(rows)))

    def act_on_tables(self, tables: Structs) -> Ints:
        """For a mix that cheats. Its honest parts still get only their views."""
        held = Tables.from_structs(tables)
        return self._share_out(tables, lambda part, rows: choose_actions(part, held, rows))

    def _part_for(self, view: SeatView) -> Bot:
        return self.parts[int(self.part_of_phase[phases_of(check_views(struct_of(view)))[0]])]

    def _share_out(self, structs: Structs, ask: Callable[[Bot, Ints], Ints]) -> Ints:
        owners, actions = self.part_of_phase[phases_of(structs)], np.empty(len(structs), np.int64)
        for index, part in enumerate(self.parts):
            if len(rows := np.flatnonzero(owners == index)):
                actions[rows] = action_array(ask(part, rows), len(rows))
        return actions

    def __getstate__(self) -> dict[str, Any]:
        """What a factory made may not be picklable, so a copy calls the factory again."""
        parts = [factory or part for part, factory in zip(self.parts, self._factories, strict=True)]
        return {**vars(self), "parts": parts}

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state, parts=[load_bot(part) for part in state["parts"]])
