"""`skat iss`."""

import contextlib
import json
import os
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from skat_env.cli.common import AsJson, MoveTimeout, prints_to_stderr, refuse_idle_timeout
from skat_env.cli.outputs import check_outputs, file_option
from skat_env.cli.stopping import deferring_signals
from skat_env.errors import SkatError, printable

if TYPE_CHECKING:
    from skat_env.iss.table import Visit

_MAX_INVITED = 3


def register(app: typer.Typer) -> None:
    app.command()(iss)


def iss(
    bot: Annotated[str, typer.Argument(metavar="BOT", help="Any bot that plays tournament Skat.")],
    host: Annotated[str, typer.Option("--host", metavar="HOST", help="The server.")],
    name: Annotated[str, typer.Option("--name", metavar="NAME", help="Your account.")],
    port: Annotated[int, typer.Option(min=1, max=65535, help="The server's port.")] = 7000,
    invite: Annotated[
        list[str] | None,
        typer.Option(
            metavar="NAME",
            help="A player for a new table; three make a table of four. Without it, accept an invitation.",
        ),
    ] = None,
    games: Annotated[int, typer.Option(min=1, help="How many deals, with any that the bot sits out.")] = 36,
    record: Annotated[Path, file_option("Add each game to this file.")] = Path("iss-games.jsonl"),
    seed: Annotated[int | None, typer.Option(min=0, help="Fixes the bot's random choices.")] = None,
    move_timeout: MoveTimeout = None,
    as_json: AsJson = False,
) -> None:
    """Play on a server that speaks the International Skat Server's protocol.

    The password is read from SKAT_ISS_PASSWORD. The protocol sends it unencrypted.
    """
    from skat_env.bots.external.program import ISS_PASSWORD_VARIABLE
    from skat_env.bots.loading import load_bot, parse_spec, refuse_hidden_run, source_files
    from skat_env.iss.client import Client
    from skat_env.iss.connection import Account, checked_name
    from skat_env.iss.player import Player
    from skat_env.iss.scoresheet import Scoresheet
    from skat_env.iss.table import Visit

    # It leaves the environment before a Python bot's code runs, which may start processes of its own.
    if not (password := os.environ.pop(ISS_PASSWORD_VARIABLE, "").strip("\r\n")):
        raise SkatError(f"set {ISS_PASSWORD_VARIABLE} to the password of your account")
    account = Account(host, port, name, password)
    invited = [checked_name("--invite", each) for each in invite or ()]
    if len(invited) > _MAX_INVITED:
        raise SkatError(f"a table has at most four seats, so give --invite at most {_MAX_INVITED} times")
    refuse_idle_timeout(move_timeout, [bot])
    visit = None
    try:
        with prints_to_stderr():
            refuse_hidden_run(bot)
            player = Player(load_bot(bot, seed, move_timeout=move_timeout), parse_spec(bot).label)
            check_outputs(source_files(bot), jsonl=record)
            sheet = Scoresheet(record, deferring_signals)
            _say(f"Warming up {player.name}.")
            player.warm_up()
            visit = Visit(player, sheet, games, invited, _say, account.quote)
            Client(account, visit).play()
    finally:  # Neither Ctrl-C nor an error may cost the games so far.
        if visit is not None and visit.sheet.games:
            summary = _summary(visit)
            typer.echo(json.dumps(summary, indent=2) if as_json else _text(summary, record))


def _say(text: str) -> None:
    with contextlib.suppress(OSError):  # A closed pipe must not end a game.
        typer.echo(printable(text), err=True)


def _summary(visit: "Visit") -> dict[str, Any]:
    import numpy as np

    from skat_env.evaluation.statistics import estimate_points

    sheet = visit.sheet
    estimate = estimate_points(np.array(sheet.points, float)).fields("points") if sheet.points else {}
    return {
        "bot": visit.player.name,
        "games": sheet.games,
        "deals": len(sheet.points),
        "total": sum(sheet.points),
        **dict.fromkeys(("points", "points_low", "points_high")),
        **estimate,
        "stand_in_decisions": sheet.stand_in_decisions,
        "unrecorded": sheet.unrecorded,
    }


def _text(summary: dict[str, Any], record: Path) -> str:
    from skat_env.iss.player import STAND_IN

    scored = (
        "{bot}: {points:+.1f} tournament points a deal (95% interval {points_low:+.1f} to "
        "{points_high:+.1f}), {total:+} in all. Deals played: {deals}."
    )
    lines = [scored.format(**summary) if summary["deals"] else f"{summary['bot']} has played no deal."]
    lines.append(
        f"Games recorded in {record}: {summary['games'] - summary['unrecorded']} of {summary['games']}."
    )
    if decisions := summary["stand_in_decisions"]:
        lines.append(f"Decisions for which {STAND_IN} stood in: {decisions}.")
    return "\n".join(map(printable, lines))
