"""Tournament games: their text, their analysis, and positions typed for a hint."""

import re

import pytest
from tournament_referee import BASES, positions

from skat_env import Game
from skat_env.analysis import analyze
from skat_env.analysis.commentary import analysis_text, replay_text
from skat_env.analysis.declarations import Declaration, value_text
from skat_env.analysis.mistakes import first_play
from skat_env.analysis.positions import typed_view
from skat_env.engine.state import JUMP
from skat_env.records import Record
from skat_env.search import best_action

STRONG = ["CJ SJ SA ST SK SQ CA CT HA H7", "HJ S9 CK CQ HT HK H9 DA DT DK", "DJ S8 S7 C9 C8 HQ H8 DQ D9 D8"]
SAFE_NULL = [
    "C7 C9 CJ S7 S9 SJ H7 H8 D7 D9",
    "CA CK SA SK HA HK HQ DA DK DQ",
    "CQ CT SQ ST HJ HT H9 DJ DT D8",
]
ALL_WINNERS = [
    "CJ SJ HJ DJ CA CT SA ST HA HT",
    "CK CQ SK SQ HK HQ DA DT DK DQ",
    "C9 C8 S9 S8 H9 H8 H7 D9 D8 D7",
]


def played(hands, bid, actions, to_the_end=True):
    game = Game(hands, ruleset="tournament")
    for action in ["pass", "pass"]:
        game.apply(action)
    for action in [*game.actions_for_call(bid), *actions.split()]:
        game.apply(action)
    while to_the_end and not game.is_over:
        game.apply(best_action(game))
    return game


@pytest.mark.parametrize(
    ("hands", "bid", "actions", "text"),
    [
        (STRONG, 18, "hand spades plain", "with 2, game 3, Hand 4, schneider 5, times 11 = 55"),
        (
            STRONG,
            59,
            "hand spades plain",
            "with 2, overbid: the bid of 59 needs 6 times 11 = 66, lost and doubled: -132",
        ),
        (
            STRONG,
            18,
            "hand spades schwarz",
            "schwarz 7, schwarz announced 8, times 11 = 88, lost and doubled: -176",
        ),
        (
            ALL_WINNERS,
            18,
            "pickup C7 S7 grand plain",
            "with 4, game 5, schneider 6, schwarz 7, times 24 = 168",
        ),
        (
            ALL_WINNERS,
            18,
            "hand grand schneider",
            "Hand 6, schneider 7, schneider announced 8, schwarz 9, times 24 = 216",
        ),
        (ALL_WINNERS, 18, "hand grand ouvert", "schwarz announced 10, Ouvert 11, times 24 = 264"),
        (SAFE_NULL, 46, "hand null ouvert C7", "null hand ouvert is worth 59"),
        (ALL_WINNERS, 18, "hand null plain", "null hand is worth 35, lost and doubled: -70"),
    ],
)
def test_a_value_is_counted_aloud(hands, bid, actions, text):
    assert value_text(played(hands, bid, actions).outcome).endswith(text)


def test_every_position_has_a_text_whose_count_gives_the_value():
    endings = set()
    for seed in range(40):
        for step, game in enumerate(positions(seed)):
            text = replay_text(Record(game)) if game.is_over or step % 20 == seed % 20 else ""
            assert "None" not in text
        endings |= set(re.findall("passed in|overbid|breaks the Null|breaks the announcement|without", text))
        if count := re.search(r"(\d+),? times (\d+) = (\d+)", text):
            multiplier, base, value = map(int, count.groups())
            assert (base, multiplier * base) == (BASES[game.contract], value)
            assert game.value in (value, -2 * value)
    assert len(endings) == 5


def test_a_replay_shows_the_auction_and_a_resignation():
    game = Game(STRONG, ruleset="tournament")
    for action in ("bid", "hold", "jump", "bid", "hold", "pass", "pass", "hand", "spades", "plain", "CJ"):
        game.apply(action)
    text = replay_text(Record(game, ("a", "\x1b[2J", "c"), {"timed_out": 1}, 4, "defenders"))
    lines = text.splitlines()
    assert lines[0] == "Game 4: seat 0 (a) declares spades hand at a bid of 22"
    assert lines[6:9] == [
        "  seat 0, forehand        hold      hold",
        "  seat 1, middlehand  18        22        pass",
        "  seat 2, rearhand                              pass",
    ]
    assert lines[-5:] == [
        "Seat 1 ran out of time.",
        "The defenders gave up here.",
        "The declarer wins, 120:0.",
        "Value: with 2, game 3, Hand 4, schneider 5, schwarz 6, times 11 = 66.",
        "Tournament points: 116, 0, 0.",
    ]
    assert "\x1b" not in text


def test_the_card_that_loses_a_null_is_the_turning_point():
    hands = [
        "C7 C9 CJ S7 S9 SJ H7 H8 D7 D9",
        "CA C8 SA SK HA HK HQ DA DK DQ",
        "CQ CT SQ ST HJ HT H9 DJ DT D8",
    ]
    game = played(hands, 18, "hand null plain CJ C8 CT")
    analysis = analyze(game, first_play(game))
    (mistake,) = analysis.mistakes
    assert (mistake.trick, mistake.seat, mistake.before, mistake.after) == (1, 0, 35, -70)
    assert analysis.turning_point == mistake
    assert [analysis.wins(seat) for seat in range(3)] == [False, True, True]
    text = analysis_text(Record(game), analysis)
    assert ">CJ??" in text
    assert "The declarer could have won. The last chance was trick 1" in text


def test_the_declaration_is_judged_and_the_auction_is_not():
    game = played(ALL_WINNERS, 24, "pickup C7 S7 clubs plain", to_the_end=False)
    analysis = analyze(game)
    found = [(mistake.to_dict()["action"], mistake.trick, mistake.before) for mistake in analysis.mistakes]
    assert found == [("pickup", None, 264), ("clubs", None, 168)]
    assert re.search(
        "the skat .* pickup.* hand\n.*the contract .* grand\n", analysis_text(Record(game), analysis)
    )


@pytest.mark.parametrize("calls", ["", "bid hold jump", "pass pass pass"])
def test_a_deal_without_a_declarer_has_nothing_to_judge(calls):
    game = Game(STRONG, ruleset="tournament")
    for action in calls.split():
        game.apply(action)
    analysis = analyze(game)
    assert (analysis.mistakes, analysis.to_dict()["defenders_could_have_won"]) == ((), False)
    assert analysis_text(Record(game), analysis) == replay_text(Record(game))


def test_a_typed_position_gives_the_movers_view():
    phases = set()
    for seed in range(25):
        for step, game in enumerate(positions(seed)):
            is_typeable = game.phase not in ("announcement", "over") and game.actions[-1:] != (JUMP,)
            if not is_typeable or (game.phase in ("auction", "play") and step % 8 != seed % 8):
                continue
            view, declared = game.view(game.to_move), str(Declaration.of(game))
            assert view == typed_view(
                view.hand,
                played=game.plays,
                contract=declared or None,
                discards=view.discards,
                skat=view.skat,
                leader=game.leader,
                ruleset="tournament",
                auction=" ".join(map(str, game.auction)),
                open_hand=view.open_hand,
            )
            phases.add((game.phase, bool(view.open_hand)))
    assert len(phases) == 6
