"""`skat play`."""

from itertools import chain
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from skat_env.cli.common import OptionalRuleset, chosen_ruleset
from skat_env.errors import SkatError, one_of, whole_number

if TYPE_CHECKING:
    from skat_env.game import Ruleset

# The first deal's declarer and forehand for each role of the player, who has seat 0.
_ROLES: dict[str, dict[str, tuple[int | None, int | None]]] = {
    "dealer-declares": {"any": (None, None), "declarer": (0, None), "defender": (1, None)},
    "tournament": {
        "any": (None, None),
        "forehand": (None, 0),
        "middlehand": (None, 2),
        "rearhand": (None, 1),
    },
}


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
    ruleset: OptionalRuleset = None,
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
    from skat_env.game.settings import match_length

    def load(place: int, spec: str) -> NamedBot:
        return NamedBot(bot_label(spec), load_bot(spec, derive_seed(seed, "play", place)))

    if bots and len(bots) > 2:
        raise SkatError(f"there are two seats for bots, but {len(bots)} are named")
    role = one_of("role", role.lower(), dict.fromkeys(chain(*_ROLES.values())))
    specs = [bots[0], bots[-1], hint_bot] if bots else [None, None, hint_bot]
    chosen = {place: load(place, spec) for place, spec in enumerate(specs) if spec is not None}
    first_with_role = next(name for name, roles in _ROLES.items() if role in roles)
    rules = chosen_ruleset(ruleset, (bot for _, bot in chosen.values())) or find_ruleset(first_with_role)
    mode = "match" if match or target is not None or deals is not None else "round"
    length = match_length(mode, target, _most_rounds(rules, target, deals), rules)
    if role not in (roles := _ROLES[rules.name]):
        raise SkatError(f"the ruleset {rules.name} has no role {role} at first; use {', '.join(roles)}")
    declarer, forehand = roles[role]

    default = default_bot(rules, mode == "match")
    first, second, adviser = named = [
        chosen.get(place) or load(place, default) for place in range(len(specs))
    ]
    for name, bot in named:
        check_ruleset(bot, name, rules)
    check_adviser(*adviser, rules)
    dealt = Match.from_stream(random_streams(seed), length, declarer, leader=forehand, ruleset=rules)
    table = TerminalTable(dealt, (first, second), adviser)
    if record is not None:
        table.save_to(record)
    table.play()


def _most_rounds(rules: "Ruleset", target: int | None, deals: int | None) -> int:
    """Only `--deals` may end a match before its target."""
    from skat_env.game.settings import MAX_ROUNDS, MAX_TARGET, MatchLength

    if rules.plays_lists and target is not None:
        raise SkatError("a tournament list has no target; set its length with --deals")
    if deals is not None:
        return whole_number("--deals", deals, 1, MAX_ROUNDS)
    if target is None:
        return rules.default_max_rounds
    needed = MatchLength(whole_number("--target", target, 1, MAX_TARGET), MAX_TARGET).most_rounds
    if needed > MAX_ROUNDS:
        raise SkatError(
            f"a match has at most {MAX_ROUNDS} rounds, which may not reach {target:,}; lower --target"
        )
    return max(needed, rules.default_max_rounds)
