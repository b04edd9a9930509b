"""`self_play`: a bot's rounds against itself, as records to learn from."""

import contextlib

from skat_env.bots import BotSpec
from skat_env.errors import SkatError, whole_number
from skat_env.evaluation.batches import Batch
from skat_env.evaluation.duels import MAX_DEALS
from skat_env.evaluation.playing import Duel
from skat_env.evaluation.schedule import BOT, File, progress_bar, split
from skat_env.evaluation.workers import play_batches
from skat_env.files import user_path
from skat_env.game.rulesets import RulesetLike
from skat_env.game.seeds import derive_seed, random_streams
from skat_env.game.settings import SINGLE_ROUND
from skat_env.records import RecordWriter


def self_play(
    bot: BotSpec,
    out: File,
    deals: int = 1_000,
    seed: int = 0,
    workers: int | None = 1,
    *,
    sample: bool = False,
    progress: bool = False,
    ruleset: RulesetLike | None = None,
) -> None:
    """Write a round for each deal to a new file, with the bot in all seats. Each batch is saved as it ends.

    No evaluation deals these cards, whatever its seed, so a bot that learns from them has not seen its test.
    """
    deals = whole_number("deals", deals, 1, MAX_DEALS)
    if (path := user_path(out)).is_file() and path.stat().st_size:
        raise SkatError(f"{out} exists; choose another name, or delete it first")
    duel = Duel([bot], seed, workers, sample, None, progress, ruleset)
    writer, streams = RecordWriter(out), random_streams(derive_seed(duel.seed, "self-play"), deals)
    whole = Batch((BOT,), ((BOT, BOT, BOT),), SINGLE_ROUND, duel.seed, 0, streams, True, duel.ruleset)
    with (
        progress_bar(progress, "deals", deals) as advance,
        contextlib.closing(play_batches(duel.players, split(duel.players, whole), duel.workers)) as played,
    ):
        for batch in played:
            writer.write_lines(batch.records)
            advance(len(batch.records))
