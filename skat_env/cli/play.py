"""`skat play`."""

from pathlib import Path
from typing import Annotated

import typer

from skat_env.errors import SkatError, one_of

_DECLARER_FOR_ROLE = {"any": None, "declarer": 0, "defender": 1}


def register(app: typer.Typer) -> None:
    app.command()(play)


def play(
    bots: Annotated[
        list[str] | None,
        typer.Argument(metavar="[BOT [BOT]]", help="One bot for both other seats, or two. By default ppo."),
    ] = None,
    match: Annotated[bool, typer.Option("--match", help="Play a match to 301, not one round.")] = False,
    target: Annotated[int | None, typer.Option(metavar="N", help="Play a match to this score.")] = None,
    role: Annotated[str, typer.Option(help="In the first round: declarer, defender or any.")] = "any",
    seed: Annotated[int | None, typer.Option(help="Fixes the cards and the bots' choices.")] = None,
    hint_bot: Annotated[str | None, typer.Option(metavar="BOT", help="Gives hints. By default ppo.")] = None,
    record: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Add each round to this record file.")
    ] = None,
) -> None:
    """Play a round or a match in the terminal.

    Type cards as CJ, jc, H10 or 10♥. Type help for the other commands.
    """
    from skat_env.bots import load_bot
    from skat_env.bots.advice import bot_label, check_adviser, default_bot
    from skat_env.cli.terminal import NamedBot, TerminalTable
    from skat_env.game import Match
    from skat_env.game.seeds import derive_seed, random_streams
    from skat_env.game.settings import DEFAULT_MAX_ROUNDS, DEFAULT_TARGET, match_length

    specs = bots or [default_bot()]
    if len(specs) > 2:
        raise SkatError(f"there are two seats for bots, but {len(specs)} are named")
    mode = "match" if match or target is not None else "round"
    length = match_length(mode, DEFAULT_TARGET if target is None else target, DEFAULT_MAX_ROUNDS)
    declarer = _DECLARER_FOR_ROLE[one_of("role", role.lower(), _DECLARER_FOR_ROLE)]
    first, second, adviser = (
        NamedBot(bot_label(spec), load_bot(spec, derive_seed(seed, "play", place)))
        for place, spec in enumerate([specs[0], specs[-1], hint_bot or default_bot()])
    )
    check_adviser(*adviser)
    table = TerminalTable(Match.from_stream(random_streams(seed), length, declarer), (first, second), adviser)
    if record is not None:
        table.save_to(record)
    table.play()
