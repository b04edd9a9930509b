"""`skat analyze`, `skat hint` and `skat belief`."""

import json
import re
from typing import Annotated

import typer

from skat_env.cli.common import (
    AsJson,
    MoveTimeout,
    OptionalRuleset,
    chosen_ruleset,
    prints_to_stderr,
    refuse_idle_timeout,
)
from skat_env.cli.records import GameNumber, RecordFile, chosen_records
from skat_env.errors import SkatError

Texts = list[str] | None
"""An option whose texts are joined if it is given again."""


def register(app: typer.Typer) -> None:
    app.command()(analyze)
    app.command()(hint)
    app.command("belief")(score_belief)


def analyze(
    file: RecordFile,
    game: GameNumber = None,
    play_only: Annotated[
        bool, typer.Option("--play-only", help="Take the discards and the contract as given; much faster.")
    ] = False,
    as_json: AsJson = False,
    ruleset: OptionalRuleset = None,
) -> None:
    """Mark each card that cost points, and say whether the round could have been won."""
    from skat_env import analysis
    from skat_env.analysis.commentary import analysis_text
    from skat_env.analysis.mistakes import first_play

    for record in chosen_records(file, game, ruleset):
        found = analysis.analyze(record, first_play(record.game) if play_only else 0)
        if as_json:
            typer.echo(json.dumps({"game": record.number, "players": record.players, **found.to_dict()}))
        else:
            typer.echo(analysis_text(record, found) + "\n")


def score_belief(
    spec: Annotated[
        str,
        typer.Argument(
            metavar="BELIEF",
            help="default, uniform, a file or a run with a hidden_cards output, or module:factory.",
        ),
    ],
    file: RecordFile,
    as_json: AsJson = False,
    ruleset: OptionalRuleset = None,
) -> None:
    """Score how well a belief places the hidden cards of recorded games."""
    from skat_env.analysis import belief_scores
    from skat_env.bots.beliefs import load_belief

    with prints_to_stderr():
        belief = load_belief(spec)
        iss_ruleset = belief.rulesets[0] if belief.rulesets else "tournament"
        score = belief_scores.score_belief(belief, chosen_records(file, None, ruleset, iss_ruleset))
    typer.echo(json.dumps(score.to_dict()) if as_json else str(score))


def hint(
    cards: Annotated[
        list[str] | None,
        typer.Argument(metavar="HAND", help="Your cards, with or without those that you have played."),
    ] = None,
    hand: Annotated[Texts, typer.Option(metavar="CARDS", help="The same as HAND.")] = None,
    contract: Annotated[
        str | None,
        typer.Option(
            "--contract",
            "-c",
            metavar="NAME",
            help="A suit or grand; in tournament Skat the whole game, such as null ouvert.",
        ),
    ] = None,
    played: Annotated[
        Texts,
        typer.Option("--played", "--plays", "-p", metavar="CARDS", help="Everyone's cards so far, in order."),
    ] = None,
    discards: Annotated[
        Texts,
        typer.Option("--discards", "-d", metavar="CARDS", help="The discards, if you are the declarer."),
    ] = None,
    skat: Annotated[
        Texts, typer.Option(metavar="CARDS", help="The skat that you picked up; optional.")
    ] = None,
    bot: Annotated[
        str | None,
        typer.Option(metavar="NAME", help="Any bot. By default the strongest shipped policy for the game."),
    ] = None,
    seed: Annotated[int | None, typer.Option(help="For bots that sample; by default 0.")] = None,
    declarer: Annotated[
        int | None, typer.Option(metavar="SEAT", help="The declarer's seat; by default 0.")
    ] = None,
    leader: Annotated[
        int | None,
        typer.Option(metavar="SEAT", help="Who leads first: by default the declarer, or seat 0 as forehand."),
    ] = None,
    seat: Annotated[
        int | None, typer.Option("--seat", metavar="SEAT", help="Your seat, to check that it is your turn.")
    ] = None,
    target: Annotated[int | None, typer.Option(metavar="N", help="In a match: the score that wins.")] = None,
    scores: Annotated[
        str | None,
        typer.Option(metavar="A,B,C", help="In a match: the scores now, this round's tricks included."),
    ] = None,
    as_json: AsJson = False,
    ruleset: OptionalRuleset = None,
    auction: Annotated[
        Texts, typer.Option(metavar="CALLS", help='All calls so far, as in "18 y 20 p".')
    ] = None,
    bid: Annotated[
        int | None, typer.Option(metavar="N", help="Instead of the calls: the bid at which the declarer won.")
    ] = None,
    open_hand: Annotated[
        Texts, typer.Option(metavar="CARDS", help="The declarer's cards in an Ouvert.")
    ] = None,
    move_timeout: MoveTimeout = None,
) -> None:
    """Give a bot's move for a hand that you type.

    Your seat follows from whose turn it is. Write cards as CJ, jc, H10, 10h, Kreuz Bube or ♥A 10 9.

    \b
    Discards and contract:
      skat hint CJ SJ CA CT CK C9 SA S7 HT H8 D9 D7
    A card, as the declarer:
      skat hint CJ SJ CA CT CK C9 SA S7 D9 D7 --contract clubs --discards "HT H8"
    A card, as a defender:
      skat hint HJ CQ C7 ST S8 HA HK H7 DA D8 --contract clubs --played "CJ C7 C8 SA"
    A call; then, with the auction won, Hand or pickup:
      skat hint CJ SJ CA CT CK C9 SA S7 D9 D7 --auction "18 y 20"
      skat hint CJ SJ CA CT CK C9 SA S7 D9 D7 --bid 20
    """
    from skat_env.analysis.hints import ask
    from skat_env.analysis.positions import typed_view
    from skat_env.bots.advice import default_bot, default_judge
    from skat_env.bots.base import check_ruleset
    from skat_env.bots.loading import load_bot, spec_name
    from skat_env.game.rulesets import DEFAULT_RULESET
    from skat_env.game.settings import DEFAULT_TARGET
    from skat_env.notation.contracts import is_tournament_game

    typed_hand = _joined([*(hand or ()), *(cards or ())])
    if not typed_hand.strip():
        raise SkatError("type your hand, as in: skat hint CJ SJ CA CT CK C9 SA S7 HT H8 D9 D7")
    if scores is not None and target is None:
        target = DEFAULT_TARGET
    refuse_idle_timeout(move_timeout, [bot])
    with prints_to_stderr():
        adviser = None if bot is None else load_bot(bot, seed or 0, move_timeout=move_timeout)
    if ruleset is None and (auction or bid is not None or open_hand or is_tournament_game(contract or "")):
        ruleset = "tournament"
    rules = chosen_ruleset(ruleset, [] if adviser is None else [adviser])
    try:
        view = typed_view(
            typed_hand,
            played=_joined(played),
            contract=contract,
            discards=_joined(discards),
            skat=_joined(skat),
            declarer=declarer,
            leader=leader,
            seat=seat,
            target=target,
            scores=_numbers(scores),
            ruleset=rules or DEFAULT_RULESET,
            auction=_joined(auction),
            bid=bid,
            open_hand=_joined(open_hand),
        )
    except SkatError as error:
        # Without quotes, all but the first card after an option end up in the hand.
        if cards and any(_joined(texts).isalnum() for texts in (played, discards, skat, auction, open_hand)):
            raise SkatError(
                f'{error}. Several cards or calls after an option need quotes: --played "CJ C7"'
            ) from None
        raise
    is_judged = bot is None and view.phase == "auction"
    if bot is None:
        bot = default_bot(view.ruleset, view.in_match)
    name = spec_name(bot)
    if seed is not None and _takes_no_seed(bot):
        raise SkatError(f"--seed has no effect, since {name} does not sample; leave it out")
    with prints_to_stderr():
        if is_judged:
            adviser = judge = default_judge(view.ruleset, view.in_match)
            name += f"+search:{judge.worlds}"
        adviser = load_bot(bot, 0) if adviser is None else adviser
        check_ruleset(adviser, name, view.ruleset)
        answer = ask(adviser, view)
    typer.echo(json.dumps({"bot": name, **answer.to_dict()}) if as_json else str(answer))


def _joined(texts: Texts) -> str:
    return " ".join(texts or ())


def _takes_no_seed(bot: str) -> bool:
    from skat_env.bots.loading import is_external, parse_spec

    spec = parse_spec(bot)
    return spec.path is not None or spec.text == "heuristic" or is_external(bot)


def _numbers(text: str | None) -> list[int] | None:
    try:
        return None if text is None else [int(word) for word in re.findall(r"[^\s,;:]+", text)]
    except ValueError:
        raise SkatError(f"scores must be three whole numbers, as in 120,45,75, not {text!r}") from None
