"""`skat play`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from skat_env.cli.common import MoveTimeout, OptionalRuleset, chosen_ruleset, refuse_idle_timeout
from skat_env.errors import SkatError, one_of, whole_number

if TYPE_CHECKING:
    from skat_env.game import Match, Ruleset
    from skat_env.game.settings import MatchLength
    from skat_env.starts import Starts

# The seat of the first deal's declarer, or of its forehand, for each role of the player, who has seat 0.
_DECLARERS = {"declarer": 0, "defender": 1}
_FOREHANDS = {"forehand": 0, "middlehand": 2, "rearhand": 1}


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
    from_file: Annotated[
        Path | None, typer.Option("--from", metavar="FILE", help="Draw the deal from this record file.")
    ] = None,
    start_at: Annotated[
        str,
        typer.Option(
            metavar="PHASE", help="deal, declaration or play. The record, or heuristic, moves up to there."
        ),
    ] = "deal",
    move_timeout: MoveTimeout = None,
) -> None:
    """Play a round or a match in the terminal.

    Type cards as CJ, jc, H10, 10♥ or Kreuz Bube, and in tournament Skat calls as 18, y or p. Type help for
    the other commands. By default the bots are the strongest shipped policy for the game.
    """
    from skat_env.bots import load_bot
    from skat_env.bots.advice import bot_label, check_adviser, default_bot
    from skat_env.bots.base import check_ruleset
    from skat_env.cli.terminal import NamedBot, TerminalTable
    from skat_env.game.rulesets import DEFAULT_RULESET, TOURNAMENT
    from skat_env.game.seeds import derive_seed
    from skat_env.game.settings import match_length
    from skat_env.starts import Starts

    def load(place: int, spec: str) -> NamedBot:
        bot = load_bot(spec, derive_seed(seed, "play", place), move_timeout=move_timeout)
        return NamedBot(bot_label(spec), bot)

    if bots and len(bots) > 2:
        raise SkatError(f"there are two seats for bots, but {len(bots)} are named")
    role = one_of("role", role.lower(), ["any", *_DECLARERS, *_FOREHANDS])
    specs = [bots[0], bots[-1], hint_bot] if bots else [None, None, hint_bot]
    refuse_idle_timeout(move_timeout, specs)
    chosen = {place: load(place, spec) for place, spec in enumerate(specs) if spec is not None}
    needed = chosen_ruleset(None, (bot for _, bot in chosen.values()))
    fallback = needed or (TOURNAMENT if role in _FOREHANDS else DEFAULT_RULESET)
    starts = Starts.of(from_file, start_at.strip().lower(), ruleset, fallback)
    rules = starts.ruleset
    mode = "match" if match or target is not None or deals is not None else "round"
    length = match_length(mode, target, _most_rounds(rules, target, deals), rules)
    dealt = _deal(starts, length, role, seed)

    default = default_bot(rules, mode == "match")
    first, second, adviser = named = [
        chosen.get(place) or load(place, default) for place in range(len(specs))
    ]
    for name, bot in named:
        check_ruleset(bot, name, rules)
    check_adviser(*adviser, rules)
    table = TerminalTable(dealt, (first, second), adviser)
    if record is not None:
        table.save_to(record)
    table.play()


def _deal(starts: "Starts", length: "MatchLength", role: str, seed: int | None) -> "Match":
    from skat_env.envs.episodes import start_episode
    from skat_env.game.seeds import random_streams

    starts.check_length(length)
    rules = starts.ruleset
    roles = (_DECLARERS if starts.fixes_sides else {}) | (_FOREHANDS if rules.has_auction else {})
    options = {}
    if role in roles and starts:
        starts = starts.seated((roles[role],), declarer=role in _DECLARERS)
    elif role in roles:
        options = {"declarer" if role in _DECLARERS else "leader": roles[role]}
    elif role != "any":
        raise SkatError(f"the ruleset {rules.name} has no role {role} at first; use any, {', '.join(roles)}")
    return start_episode(random_streams(seed), length, options, starts)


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
