"""`skat play`."""

from pathlib import Path
from typing import Annotated

import typer

from skat_env.cli.common import DEFAULT_RULESET_NAME, RulesetName
from skat_env.errors import SkatError, one_of, whole_number

_DECLARER_FOR_ROLE = {"any": None, "declarer": 0, "defender": 1}
_FOREHAND_FOR_ROLE = {"any": None, "forehand": 0, "middlehand": 2, "rearhand": 1}


def register(app: typer.Typer) -> None:
    app.command()(play)


def play(
    bots: Annotated[
        list[str] | None,
        typer.Argument(metavar="[BOT [BOT]]", help="One bot for both other seats, or two."),
    ] = None,
    match: Annotated[
        bool, typer.Option("--match", help="Play a match to 301, or a tournament list of 36 deals.")
    ] = False,
    target: Annotated[int | None, typer.Option(metavar="N", help="Play a match to this score.")] = None,
    role: Annotated[
        str,
        typer.Option(
            help="At first: declarer or defender; with an auction, forehand, middlehand or rearhand."
        ),
    ] = "any",
    seed: Annotated[int | None, typer.Option(help="Fixes the cards and the bots' choices.")] = None,
    hint_bot: Annotated[str | None, typer.Option(metavar="BOT", help="Gives hints.")] = None,
    record: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Add each round to this record file.")
    ] = None,
    ruleset: RulesetName = DEFAULT_RULESET_NAME,
    deals: Annotated[
        int | None, typer.Option(metavar="N", help="Play a list of N deals, or a match of at most N.")
    ] = None,
) -> None:
    """Play a round or a match in the terminal.

    Type cards as CJ, jc, H10, 10♥ or Kreuz Bube, and in tournament Skat calls as 18, y or p. Type help for
    the other commands. By default the bots are the strongest shipped policy for the game.
    """
    from skat_env.bots import load_bot
    from skat_env.bots.advice import bot_label, check_adviser, default_bot
    from skat_env.bots.base import check_ruleset
    from skat_env.cli.terminal import NamedBot, TerminalTable
    from skat_env.game import Match, find_ruleset
    from skat_env.game.seeds import derive_seed, random_streams
    from skat_env.game.settings import DEFAULT_MAX_ROUNDS, DEFAULT_TARGET, MAX_ROUNDS, match_length

    rules = find_ruleset(ruleset)
    mode = "match" if match or target is not None or deals is not None else "round"
    default = default_bot(rules, mode == "match")
    specs = bots or [default]
    if len(specs) > 2:
        raise SkatError(f"there are two seats for bots, but {len(specs)} are named")
    if rules.has_auction and target is not None:
        raise SkatError("a tournament list has no target; set its length with --deals")
    rounds = DEFAULT_MAX_ROUNDS if deals is None else whole_number("--deals", deals, 1, MAX_ROUNDS)
    length = match_length(mode, DEFAULT_TARGET if target is None else target, rounds, rules)
    roles = _FOREHAND_FOR_ROLE if rules.has_auction else _DECLARER_FOR_ROLE
    seat = roles[one_of("role", role.lower(), roles)]
    declarer, forehand = (None, seat) if rules.has_auction else (seat, None)

    first, second, adviser = named = [
        NamedBot(bot_label(spec), load_bot(spec, derive_seed(seed, "play", place)))
        for place, spec in enumerate([specs[0], specs[-1], hint_bot or default])
    ]
    for name, bot in named:
        check_ruleset(bot, name, rules)
    check_adviser(*adviser, rules)
    dealt = Match.from_stream(random_streams(seed), length, declarer, leader=forehand, ruleset=rules)
    table = TerminalTable(dealt, (first, second), adviser)
    if record is not None:
        table.save_to(record)
    table.play()
