"""A policy's playouts, as a search and the trainer make them: many, and with few calls of the network."""

from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from skat_env.bots.base import Bot
from skat_env.bots.policy import PolicyBot
from skat_env.bots.sparse import SparseActor
from skat_env.engine.bits import lowest, without_lowest
from skat_env.engine.jit import inner, kernel
from skat_env.engine.many import Ints
from skat_env.engine.rules import apply_action, legal_actions
from skat_env.engine.scoring import is_decided
from skat_env.engine.state import NO_TARGET, PLAYING, TOURNAMENT_RULES, VIEW, Table
from skat_env.engine.tournament import is_score_settled
from skat_env.engine.types import Structs
from skat_env.engine.view import write_view
from skat_env.game import Tables
from skat_env.game.round import copied

_TABLES_PER_BATCH = 512  # Small enough for the activations to stay in the processor's cache.
_NO_ACTION = -1
_TRIAL_DEALS, _TOLERANCE = 4, 1e-3


class PlayoutPolicy(Bot):
    """Plays as the policy does, but for near ties: the built-in actor runs as a `SparseActor`."""

    def __init__(self, policy: PolicyBot) -> None:
        self._policy, self._actor = policy, _sparse_actor(policy)

    def act_batch(self, views: Structs) -> Ints:
        if self._actor is None:
            return self._policy.act_batch(views)
        return np.asarray(self.odds(views).argmax(axis=1))

    def odds(self, views: Structs) -> NDArray[np.float64]:
        """[views, actions]: in proportion to the policy's probabilities."""
        if self._actor is None:
            return self._policy.probabilities_batch(views).astype(np.float64)
        return self._actor.odds(self._policy.inputs(views))

    def __reduce__(self) -> tuple[Any, ...]:
        return PlayoutPolicy, (self._policy,)


def _sparse_actor(policy: PolicyBot) -> SparseActor | None:
    """The twin of a file with the built-in actor's weights, if it plays alike: the graph may be edited."""
    import onnx  # Only now, so that other bots do not wait for it.

    arrays = onnx.load_from_string(policy.content).graph.initializer
    if "option_score.weight" not in {each.name for each in arrays}:
        return None
    views = _trial_views(policy)
    try:
        actor = SparseActor({each.name: onnx.numpy_helper.to_array(each) for each in arrays})
        odds = actor.odds(policy.inputs(views))
    except (LookupError, ValueError):
        return None
    chances = odds / odds.sum(axis=1, keepdims=True)
    return actor if np.allclose(chances, policy.probabilities_batch(views), atol=_TOLERANCE) else None


def _trial_views(policy: PolicyBot) -> Structs:
    seen = []

    def choose(views: Structs) -> Ints:
        seen.append(copied(views))
        return policy.act_batch(views)

    play_choices(Tables(_TRIAL_DEALS, seed=0, ruleset=policy.file.ruleset).structs, choose)
    return np.concatenate(seen)


def play_choices(structs: Structs, choose: Callable[[Structs], Ints], only_wins: bool = False) -> Structs:
    """Like `play_out`, but `choose` gets only the views with a choice, and must answer with legal actions.

    Once all scores are settled, a round ends with arbitrary cards. Without an auction, each card point is a
    score, unless `only_wins` count.
    """
    return play_rows(structs, lambda views, _: choose(views), only_wins)


def play_rows(structs: Structs, choose: Callable[[Structs, Ints], Ints], only_wins: bool) -> Structs:
    """Likewise, for a `choose` that must know which table each view is of."""
    tables, views = copied(structs), np.zeros(min(len(structs), _TABLES_PER_BATCH), VIEW)
    for start in range(0, len(tables), _TABLES_PER_BATCH):
        rows = np.arange(start, min(start + _TABLES_PER_BATCH, len(tables)))
        actions = np.full(len(rows), _NO_ACTION)
        while waiting := _play_to_choices(tables, rows, actions, only_wins, views):
            actions = choose(views[:waiting], rows[:waiting])
    return tables


@kernel
def _play_to_choices(tables: Structs, rows: Ints, actions: Ints, only_wins: bool, views: Structs) -> int:
    """Take the actions. List the rows that then wait for a choice, with their views, and return how many."""
    waiting = 0
    for index in range(len(actions)):
        table, action = tables[rows[index]], actions[index]
        while True:
            if action != _NO_ACTION:
                apply_action(table, action)
            legal = legal_actions(table)
            if legal == 0 or (without_lowest(legal) and not _is_settled(table, only_wins)):
                break
            action = lowest(legal)
        if legal:
            write_view(table, table.public.to_move, views[waiting])
            rows[waiting] = rows[index]
            waiting += 1
    return waiting


@inner
def _is_settled(table: Table, only_wins: bool) -> bool:
    public = table.public
    if public.ruleset == TOURNAMENT_RULES:
        return public.phase == PLAYING and is_score_settled(table)
    return only_wins and public.target == NO_TARGET and is_decided(public, table.discards)
