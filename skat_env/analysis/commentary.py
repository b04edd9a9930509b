"""A record, and its analysis, as plain text."""

from collections.abc import Iterable, Sequence

from rich.cells import cell_len, set_cell_size

from skat_env.analysis.declarations import Declaration, value_text
from skat_env.analysis.mistakes import Analysis, Mistake, first_play
from skat_env.engine.cards import NUM_CARDS
from skat_env.engine.state import FIRST_ANNOUNCEMENT_ACTION, HAND, NUM_SEATS, PICKUP
from skat_env.errors import printable
from skat_env.game import Game, Outcome
from skat_env.notation import TOURNAMENT_ACTION_NAMES as ACTION_NAMES
from skat_env.notation import sort_for_display
from skat_env.notation.names import POSITION_NAMES
from skat_env.records import Record


def replay_text(record: Record) -> str:
    """The deal, then the round trick by trick."""
    return _paragraphs(_deal(record), _auction(record), _tricks(record.game, {}), _result(record))


def analysis_text(record: Record, analysis: Analysis) -> str:
    """The replay with each costly action marked, what was better, and whether the loser could have won."""
    if record.game.declarer is None:
        return replay_text(record)
    marks = {mistake.index: "??" if mistake.decisive else "?" for mistake in analysis.mistakes}
    return _paragraphs(
        _deal(record),
        _auction(record),
        _tricks(record.game, marks),
        _mistakes(record, analysis),
        [*_result(record), _verdict(record, analysis)],
    )


def _deal(record: Record) -> list[str]:
    game = record.game
    rows = [
        (_seat(record, seat), _names(sort_for_display(hand, game.contract)))
        for seat, hand in enumerate(game.dealt.hands)
    ]
    is_hand = game.is_hand or record.first_choice > 0
    rows.append(("skat", _names(game.skat) + ("  (a Hand game: not picked up)" if is_hand else "")))
    if game.discards and not is_hand:
        rows.append(("discards", _names(game.discards)))
    return [_title(record), *_table(rows)]


def _title(record: Record) -> str:
    game = record.game
    title = "Game: " if record.number is None else f"Game {record.number}: "
    if game.declarer is None:
        title += "passed in" if game.is_over else "no declarer yet"
    else:
        declared = Declaration.of(game) if game.contract else "no contract yet"
        title += f"{_seat(record, game.declarer)} declares {declared}"
        title += f" at a bid of {game.bid}" if game.ruleset.has_auction else ""
    if game.in_match:
        number = game.round_index + 1
        title += (
            f", in deal {number} of a list of {game.max_rounds}"
            if game.target is None
            else f", in round {number} of a match to {game.target}"
        )
        title += f" that stands at {_numbers(game.scores_before)}"
    return title


def _auction(record: Record) -> list[str]:
    """A row for each seat, and a column for each call."""
    game = record.game
    if not (calls := game.auction):
        return []
    rows = []
    for at, place in enumerate(POSITION_NAMES):
        seat = (game.leader + at) % NUM_SEATS
        words = (str(call.value) if call.action == "bid" else call.action for call in calls)
        said = (word if call.seat == seat else "" for call, word in zip(calls, words, strict=True))
        rows.append((f"seat {seat}, {place}", *said))
    return _table(rows)


def _tricks(game: Game, marks: dict[int, str]) -> list[str]:
    if not game.plays or game.declarer is None:
        return []
    rows = [
        ("trick", *(f"seat {seat}" for seat in range(NUM_SEATS)), "winner", "points", "declarer:defenders")
    ]
    defenders, start = 0, first_play(game)
    declarer = game.declarer_points - game.trick_points[game.declarer]
    for number, trick in enumerate(game.tricks):
        cells = [""] * NUM_SEATS
        for place, (seat, card) in enumerate(zip(trick.seats, trick.cards, strict=True)):
            mark = marks.get(start + number * NUM_SEATS + place, "")
            cells[seat] = f"{' ' if place else '>'}{ACTION_NAMES[card]}{mark}"
        outcome = ["", "", ""]
        if trick.winner is not None:
            declarer += trick.points * (trick.winner == game.declarer)
            defenders += trick.points * (trick.winner != game.declarer)
            outcome = [f"seat {trick.winner}", f"{trick.points:6}", f"{declarer:8}:{defenders}"]
        rows.append((f"{number + 1:5}", *cells, *outcome))
    # Card points play no part in Null.
    return _table([row[:-2] for row in rows] if game.contract == "null" else rows)


def _result(record: Record) -> list[str]:
    game, outcome = record.game, record.outcome
    lines = [*_ending(record), *([] if outcome is None else _score(outcome))]
    if game.in_match:
        scores = (
            game.scores if outcome is None else map(sum, zip(game.scores_before, outcome.gains, strict=True))
        )
        lines.append(f"The {'list' if game.target is None else 'match'} stands at {_numbers(scores)}.")
    stated = record.info.get("result") if record.info.get("source") == "iss" else None
    if stated in ("win", "loss") and (outcome is None or (stated == "win") != outcome.declarer_won):
        cause = " (overbid)" if record.info.get("overbid") else ""
        lines.append(f"The server counted it as a {stated} for the declarer{cause}.")
    elif stated == "penalty":
        lines.append("The server gave a penalty, and counted no game.")
    return lines


def _ending(record: Record) -> list[str]:
    """Why the cards stop where they do, unless they were all played."""
    game, info = record.game, record.info
    if game.is_over:
        broken = "Null" if game.contract == "null" else "announcement"
        is_early = game.plays and any(game.hands)
        return [f"Trick {len(game.tricks)} breaks the {broken}, and ends the game."] if is_early else []
    causes = [
        f"Seat {seat} {verb}."
        for key, verb in (("left", "left the table"), ("timed_out", "ran out of time"))
        for seat in range(NUM_SEATS)
        if info.get(key) == seat
    ]
    if record.conceded_by is not None:
        return [*causes, f"The {record.conceded_by} gave up here."]
    return [*causes, "The round was resigned here." if info.get("resigned") else "The round is unfinished."]


def _score(outcome: Outcome) -> list[str]:
    if outcome.declarer is None:
        return ["All three pass, and nobody scores."]
    points = "" if outcome.contract == "null" else f", {outcome.declarer_points}:{outcome.defender_points}"
    verdict = f"The declarer {'wins' if outcome.declarer_won else 'loses'}{points}."
    if outcome.value is None:
        return [verdict]
    return [verdict, f"Value: {value_text(outcome)}.", f"Tournament points: {_numbers(outcome.gains)}."]


def _mistakes(record: Record, analysis: Analysis) -> list[str]:
    objective = analysis.objective
    result = objective.sentence.format(analysis.first_value)
    opening = f"With all cards open and best play{_scope(analysis)}, {result}."
    if not analysis.mistakes:
        return [opening, "No action cost points."]
    rows = [("when", "who", "action", "cost", objective.heading, "best")]
    rows += [
        (
            _when(record.game, mistake),
            _seat(record, mistake.seat),
            ACTION_NAMES[mistake.action] + ("??" if mistake.decisive else "?"),
            f"{mistake.cost:4}",
            f"{mistake.before:{objective.width}} -> {mistake.after}",
            _names(mistake.best),
        )
        for mistake in analysis.mistakes
    ]
    return [opening, "These actions cost points (?) or gave a won round away (??):", *_table(rows)]


def _verdict(record: Record, analysis: Analysis) -> str:
    game = record.game
    assert game.declarer is not None
    loser = "The defenders" if analysis.wins(game.declarer) else "The declarer"
    outlook = "" if game.is_over else f"Best play from here gives the declarer {analysis.last_value}. "
    if (mistake := analysis.turning_point) is None:
        return f"{outlook}{loser} could not have won at any point{_scope(analysis)} against best play."
    best = " or ".join(ACTION_NAMES[action] for action in mistake.best)
    return (
        f"{outlook}{loser} could have won. The last chance was {_when(game, mistake)}: "
        f"{best} instead of {ACTION_NAMES[mistake.action]}."
    )


def _scope(analysis: Analysis) -> str:
    """Where the analysis starts, since other choices before that may have done better."""
    game = analysis.game
    if analysis.start == first_play(game) and game.phase in ("play", "over"):
        return " after the contract"
    return " after the auction" if game.ruleset.has_auction else ""


def _when(game: Game, mistake: Mistake) -> str:
    if mistake.trick is not None:
        return f"trick {mistake.trick}"
    if mistake.action < NUM_CARDS:
        return f"discard {game.discards.index(mistake.action) + 1}"
    if mistake.action in (PICKUP, HAND):
        return "the skat"
    return "the announcement" if mistake.action >= FIRST_ANNOUNCEMENT_ACTION else "the contract"


def _seat(record: Record, seat: int) -> str:
    name = record.players[seat] if record.players else ""
    return f"seat {seat} ({printable(name)})" if name else f"seat {seat}"


def _names(actions: Iterable[int]) -> str:
    return " ".join(ACTION_NAMES[action] for action in actions)


def _numbers(numbers: Iterable[int]) -> str:
    return ", ".join(map(str, numbers))


def _table(rows: Sequence[Sequence[str]]) -> list[str]:
    widths = [max(map(cell_len, column)) for column in zip(*rows, strict=True)]
    return ["  " + "  ".join(map(set_cell_size, row, widths)).rstrip() for row in rows]


def _paragraphs(*paragraphs: list[str]) -> str:
    return "\n\n".join("\n".join(lines) for lines in paragraphs if lines)
