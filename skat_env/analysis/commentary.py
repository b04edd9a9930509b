"""A record, and its analysis, as plain text."""

from collections.abc import Iterable, Sequence

from rich.cells import cell_len, set_cell_size

from skat_env.analysis.mistakes import FIRST_PLAY, Analysis, Mistake
from skat_env.engine.state import NUM_SEATS, SKAT_SIZE
from skat_env.errors import printable
from skat_env.game import Game
from skat_env.notation import ACTION_NAMES, sort_for_display
from skat_env.records import Record


def replay_text(record: Record) -> str:
    """The deal, then the round trick by trick."""
    return _paragraphs(_deal(record), _tricks(record.game, {}), _result(record))


def analysis_text(record: Record, analysis: Analysis) -> str:
    """The replay with each costly action marked, what was better, and whether the loser could have won."""
    marks = {mistake.index: "??" if mistake.decisive else "?" for mistake in analysis.mistakes}
    return _paragraphs(
        _deal(record),
        _tricks(record.game, marks),
        _mistakes(record, analysis),
        [*_result(record), _verdict(record, analysis)],
    )


def _deal(record: Record) -> list[str]:
    game = record.game
    title = "Game" if record.number is None else f"Game {record.number}"
    title += f": {_seat(record, game.declarer)} declares {game.contract or 'no contract yet'}"
    if game.target is not None:
        scores = _numbers(game.scores_before)
        title += f", in round {game.round_index + 1} of a match to {game.target} that stands at {scores}"
    rows = [
        (_seat(record, seat), _names(sort_for_display(hand, game.contract)))
        for seat, hand in enumerate(game.dealt.hands)
    ]
    rows.append(
        ("skat", _names(game.skat) + ("  (a Hand game: not picked up)" if record.first_choice else ""))
    )
    if game.discards and not record.first_choice:
        rows.append(("discards", _names(game.discards)))
    return [title, *_table(rows)]


def _tricks(game: Game, marks: dict[int, str]) -> list[str]:
    if not game.plays:
        return []
    rows = [
        ("trick", *(f"seat {seat}" for seat in range(NUM_SEATS)), "winner", "points", "declarer:defenders")
    ]
    defenders = 0
    declarer = game.declarer_points - game.trick_points[game.declarer]
    for number, trick in enumerate(game.tricks):
        cells = [""] * NUM_SEATS
        for place, (seat, card) in enumerate(zip(trick.seats, trick.cards, strict=True)):
            mark = marks.get(FIRST_PLAY + number * NUM_SEATS + place, "")
            cells[seat] = f"{' ' if place else '>'}{ACTION_NAMES[card]}{mark}"
        outcome = ["", "", ""]
        if trick.winner is not None:
            declarer += trick.points * (trick.winner == game.declarer)
            defenders += trick.points * (trick.winner != game.declarer)
            outcome = [f"seat {trick.winner}", f"{trick.points:6}", f"{declarer:8}:{defenders}"]
        rows.append((f"{number + 1:5}", *cells, *outcome))
    return _table(rows)


def _result(record: Record) -> list[str]:
    game = record.game
    if (outcome := game.outcome) is not None:
        points = f"{outcome.declarer_points}:{outcome.defender_points}"
        lines = [f"The declarer {'wins' if outcome.declarer_won else 'loses'}, {points}."]
    else:
        lines = [
            "The round was resigned here." if record.info.get("resigned") else "The round is unfinished."
        ]
    if game.target is not None:
        lines.append(f"The match stands at {_numbers(game.scores)}.")
    stated = record.info.get("result") if record.info.get("source") == "iss" else None
    if stated in ("win", "loss") and (stated == "win") != game.declarer_won:
        cause = " (overbid)" if record.info.get("overbid") else ""
        lines.append(f"The server counted it as a {stated} for the declarer{cause}.")
    return lines


def _mistakes(record: Record, analysis: Analysis) -> list[str]:
    opening = (
        f"With all cards open and best play{_scope(analysis)}, "
        f"the declarer takes {analysis.first_value} points."
    )
    if not analysis.mistakes:
        return [opening, "No action cost points."]
    rows = [("when", "who", "action", "cost", "declarer's points", "best")]
    rows += [
        (
            _when(mistake),
            _seat(record, mistake.seat),
            ACTION_NAMES[mistake.action] + ("??" if mistake.decisive else "?"),
            f"{mistake.cost:4}",
            f"{mistake.before:3} -> {mistake.after}",
            _names(mistake.best),
        )
        for mistake in analysis.mistakes
    ]
    return [opening, "These actions cost points (?) or gave a won round away (??):", *_table(rows)]


def _verdict(record: Record, analysis: Analysis) -> str:
    loser = "The defenders" if analysis.wins(record.game.declarer) else "The declarer"
    outlook = "" if record.game.is_over else f"Best play from here gives the declarer {analysis.last_value}. "
    if (mistake := analysis.turning_point) is None:
        return f"{outlook}{loser} could not have won at any point{_scope(analysis)} against best play."
    best = " or ".join(ACTION_NAMES[action] for action in mistake.best)
    return (
        f"{outlook}{loser} could have won. The last chance was {_when(mistake)}: "
        f"{best} instead of {ACTION_NAMES[mistake.action]}."
    )


def _scope(analysis: Analysis) -> str:
    """Other discards or another contract may have done better, if those were not judged."""
    return " after the contract" if analysis.start == FIRST_PLAY else ""


def _when(mistake: Mistake) -> str:
    if mistake.trick is not None:
        return f"trick {mistake.trick}"
    return f"discard {mistake.index + 1}" if mistake.index < SKAT_SIZE else "the contract"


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
