"""What hints and reviews say."""

from concurrent.futures import ThreadPoolExecutor

import pytest
from served import Seat, client_for, stuck_search, wait_for_worker

from skat_env import Game, load_bot
from skat_env.analysis import analyze
from skat_env.bots.advice import default_bot, legal_move
from skat_env.bots.searching import SearchBot
from skat_env.game.rulesets import find_ruleset
from skat_env.records import first_position
from skat_env.search import makes
from skat_env.web.review import review


def declaring(client):
    return Seat(client).until(lambda state: state["to_move"] == 0 and state["phase"] == "discard")


@pytest.mark.parametrize("hint_bot", [None, "random"])
def test_a_hint_weighs_whole_moves_and_keeps_a_named_bots_move_first(hint_bot):
    with client_for(hint_bot=hint_bot, search_seconds=300) as client:
        seat = declaring(client)
        for size in (3, 1, 1):
            hint = seat.get("hint").json()
            moves = [move["actions"] for move in hint["moves"]]
            points = [move["points"] for move in hint["moves"][bool(hint_bot) :]]
            assert {len(move) for move in moves} == {size}
            assert points == sorted(points, reverse=True)
            assert hint["actions"] in [move[:2] for move in (moves[:1] if hint_bot else moves)]
            assert size == 3 or sorted(move for (move,) in moves) == sorted(seat.options())
            assert seat.post("move", actions=moves[0][:2]).is_success


def test_a_tournament_hint_weighs_every_choice_in_each_phase():
    wishes, phases = {"bid", "hold", "pickup", "null"}, set()
    with client_for(hint_bot=None, search_seconds=300) as client:
        seat = Seat(client, ruleset="tournament", opponents=["heuristic"] * 2)
        while len(phases) < 6:
            phase = seat.until(lambda state: state["to_move"] == 0).state["phase"]
            options = [name for name in seat.options() if name != "jump"]
            if phase not in phases:
                moves = seat.get("hint").json()["moves"]
                assert phase == "play" or len({move["points"] for move in moves}) > 1
                assert phase == "discard" or sorted(move["actions"][0] for move in moves) == sorted(options)
                phases.add(phase)
            options.sort(key=lambda name: name not in wishes)
            assert seat.post("move", actions=options[: 1 + (phase == "discard")]).is_success


def test_a_hint_that_searches_stalls_no_other_table_and_outlives_its_search(signals, monkeypatch):
    monkeypatch.setattr("skat_env.web.coach.judged_moves", stuck_search)
    with client_for(workers=1, search_seconds=300) as client, ThreadPoolExecutor() as pool:
        request = pool.submit(declaring(client).get, "hint")
        try:
            wait_for_worker(signals, request)
            assert (
                Seat(client).until(lambda state: state["phase"] == "over").get("rounds/1/review").is_success
            )
            assert not request.done()
        finally:
            (signals / "go").touch()
        hint = request.result().json()
    assert (len(hint["actions"]), hint["moves"]) == (2, [])


def test_a_search_that_failed_is_tried_again(monkeypatch):
    with client_for(search_seconds=300) as client:
        seat = declaring(client)
        with monkeypatch.context() as patch:
            patch.setattr("skat_env.web.coach.judged_moves", divmod)
            assert seat.get("hint").json()["moves"] == []
        hint = seat.get("hint").json()
    assert (len(hint["moves"]) > 0, hint["step"]) == (True, seat.state["step"])


def played(game, at_random=None):
    """By `heuristic`, but for one phase. After a random declaration, nobody gives a won game back."""
    bots = {at_random: "random"} | ({"play": "oracle"} if at_random in ("discard", "contract") else {})
    while not game.is_over:
        game.apply(legal_move(load_bot(bots.get(game.phase, "heuristic"), seed=len(game.actions)), game))
    return game


def after(game, actions):
    position = first_position(game)
    for action in actions:
        position.apply(action)
    return position


@pytest.mark.parametrize("ruleset", ["dealer-declares", "tournament"])
def test_the_turning_point_is_that_of_the_analysis_and_its_better_moves_win(ruleset):
    phases, judge = set(), load_bot(f"{default_bot(find_ruleset(ruleset))}+search:4", seed=0)
    for seed in range(12):
        game = played(Game.deal(seed, ruleset=ruleset), at_random=("play", "contract", "discard")[seed % 3])
        shown, point = review(game, 0, judge), analyze(game).turning_point
        assert sum(moment.cost for moment in shown.moments) == sum(each.cost for each in shown.mistakes)
        assert (shown.turning_point is None) == (point is None)
        if moment := shown.turning_point:
            names = [game.ruleset.action_names[action] for action in game.actions]
            assert (moment.seat, moment.action) == (point.seat, names[point.index])
            before = names[: names.index(moment.chosen[0], max(0, point.index - len(moment.chosen) + 1))]
            assert {len(move) for move in moment.better} == {len(moment.chosen)}
            wins = [makes(after(game, before + move)) for move in (moment.chosen, *moment.better)]
            assert wins == [point.seat != game.declarer] + [point.seat == game.declarer] * len(moment.better)
            assert makes(after(game, before + shown.foresight.better.actions)) == wins[-1]
            phases.add(moment.phase)
    assert {"play"} < phases


def test_a_blunder_could_have_been_known_and_bad_luck_could_not():
    judge = SearchBot(load_bot("ppo"), 0, 256, "uniform")
    blunder = review(played(Game.deal(10), at_random="contract"), 0, judge).foresight
    assert (blunder.could_have_known, len(blunder.better.actions)) == (True, 3)
    assert blunder.better.win_chance > blunder.chosen.win_chance + 0.1
    bad_luck = review(played(Game.deal(5)), 0, judge).foresight
    assert (bad_luck.could_have_known, bad_luck.chosen.actions, bad_luck.better.actions) == (
        False,
        ["DT"],
        ["D8"],
    )
