"""A little of everything that runs a kernel, so that each is compiled for its real arguments."""

import tempfile
from collections.abc import Callable
from pathlib import Path

from skat_env.analysis import analyze
from skat_env.bots import Bot, choose_action, load_bot, rollout
from skat_env.bots.advice import default_bot
from skat_env.bots.searching import SearchBot
from skat_env.encoding import observe
from skat_env.encoding.encodings import INPUT_ENCODINGS, encode_inputs
from skat_env.envs import BatchEnv, SkatVectorEnv, env
from skat_env.evaluation import evaluate_deals, evaluate_matches
from skat_env.game import Game, Ruleset
from skat_env.history import history_of, view_from_history
from skat_env.records import Record, first_position, to_arrays, write_records
from skat_env.search import makes

DTYPES = ("float32", "uint8")
_SEED = 1  # `heuristic` does not pass this deal in.
_NULL_GAME = ("bid", "pass", "pass", "hand", "null", "plain")


def _played(ruleset: Ruleset, bot: Bot) -> Game:
    game = Game.deal(_SEED, ruleset=ruleset)
    while not game.is_over:
        game.apply(choose_action(bot, game))
    return game


def _environments(ruleset: Ruleset) -> None:
    table, bot = env(mode="match", max_rounds=2, ruleset=ruleset), load_bot("random", _SEED)
    table.reset(seed=_SEED)
    table.state()
    for agent in table.agent_iter():
        table.step(None if table.last()[2] else bot.act(table.view(agent)))
    for dtype in DTYPES:
        batch = BatchEnv(2, _SEED, dtype=dtype, ruleset=ruleset, start_at="play")
        batch.reset()
        while not batch.step(batch.sample_actions()).terminated.any():
            batch.hidden_cards()
        observe(batch.views(), dtype)
    encode_inputs(batch.views(), INPUT_ENCODINGS)


def _records(ruleset: Ruleset) -> None:
    with tempfile.TemporaryDirectory() as folder:
        write_records(file := Path(folder, "games.jsonl"), [_played(ruleset, load_bot("heuristic"))])
        to_arrays(file)
        SkatVectorEnv(2, role="declarer", starts=file, start_at="play").reset(seed=_SEED)


def _bots(ruleset: Ruleset) -> None:
    searcher = SearchBot(load_bot(default_bot(ruleset)), _SEED, worlds=2)
    _played(ruleset, load_bot("pimc:2", _SEED))
    rollout([_played(ruleset, searcher)])
    evaluate_deals("heuristic", "random", 2, by_phase=True, ruleset=ruleset)
    evaluate_matches(searcher, "heuristic", 2, max_rounds=2, ruleset=ruleset)


def _analysis(ruleset: Ruleset) -> None:
    game = _played(ruleset, load_bot("heuristic"))
    analyze(game, start=len(game.actions) - 9)
    view = view_from_history(**history_of(game.view(0)))
    _ = game.declarer_points, game.goal, view.goal, view.outcome
    if ruleset.has_auction:
        null = first_position(game)
        for action in _NULL_GAME:
            null.apply(action)
        makes(null)
        _ = Record(null, conceded_by="declarer").outcome


PARTS: dict[str, Callable[[Ruleset], None]] = {
    "environments": _environments,
    "records": _records,
    "bots and evaluation": _bots,
    "analysis": _analysis,
}
