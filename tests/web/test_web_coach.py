"""What hints and reviews say."""

import random
from concurrent.futures import ThreadPoolExecutor

import anyio
import numpy as np
import pytest
from served import Seat, client_for, stuck_search, wait_for_worker

from skat_env import Game, load_belief, load_bot
from skat_env.analysis import analyze
from skat_env.analysis.hints import ask
from skat_env.analysis.positions import typed_view
from skat_env.bots.advice import legal_move
from skat_env.bots.searching import SearchBot
from skat_env.game.rulesets import TOURNAMENT
from skat_env.notation import card_names
from skat_env.records import first_position
from skat_env.search import makes
from skat_env.web.review import judged_review, verdicts


def declaring(client):
    return Seat(client).until(lambda state: state["to_move"] == 0 and state["phase"] == "discard")


@pytest.mark.parametrize("hint_bot", [None, "random"])
def test_a_hint_recommends_the_searchs_own_move_or_a_named_bots(hint_bot, judge):
    """With so few worlds, the highest estimate is often another move's."""
    searches, outscored = judge(8), 0
    with client_for(hint_bot=hint_bot) as client:
        seat = declaring(client)
        for size in (3, 1, 1, 1, 1, 1):
            hint = seat.until(lambda state: state["to_move"] == 0).get("hint").json()
            view = seat.match.view(0)
            own = [view.ruleset.action_names[each] for each in searches(view.ruleset, True).whole_move(view)]
            moves, points = zip(*((move["actions"], move["points"]) for move in hint["moves"]), strict=True)
            assert {len(move) for move in moves} == {size}
            assert [*points[1:]] == sorted(points[1:], reverse=True)
            assert {*hint["actions"]} == {*moves[0][:2]}
            assert hint_bot or moves[0] == own
            assert size == 3 or sorted(move for (move,) in moves) == sorted(seat.options())
            outscored += max(points) > points[0]
            assert seat.post("move", actions=hint["actions"]).is_success
    assert outscored


@pytest.mark.parametrize("hand", ["CT C9 ST SQ HT HQ DT DK D9 D7", "C7 C8 C9 S7 S8 H7 H8 H9 D7 D8"])
def test_the_table_and_the_terminal_give_the_same_call_and_outlook(deal, judge, hand):
    searches = judge(64)
    others = [card for card in card_names(range(32)) if card not in hand]
    deal(0, leader=2, deals=[{"hands": [hand, others[:10], others[10:20]]}])
    with client_for(hint_bot=None, search_seconds=300) as client:
        hint = Seat(client, ruleset="tournament").get("hint").json()
    typed = ask(searches(TOURNAMENT, False), typed_view(hand, ruleset="tournament")).to_dict()
    assert hint["actions"] == typed["plan"][-1:]
    assert hint["outlook"] == pytest.approx(typed["outlook"], abs=1e-4)


def test_a_hint_and_its_belief_do_not_depend_on_the_hidden_cards(deal, judge):
    judge(8)
    hints = []
    with client_for(hint_bot=None) as client:
        for hidden in ([*range(10, 32)], [*range(31, 9, -1)]):
            deal(0, leader=2, deals=[{"hands": [[*range(10)], hidden[:10], hidden[10:20]]}])
            seat = Seat(client, ruleset="tournament")
            hints.append(seat.get("hint").json())
        belief = load_belief("default")(seat.match.view(0))
    assert hints[0] == hints[1]
    assert np.sum(hints[0]["belief"], axis=0) == pytest.approx(belief.sum(axis=0), abs=0.01)
    assert [any(chances) for chances in hints[0]["belief"]] == [False] * 10 + [True] * 22


def hinted_and_reviewed(seat, chance):
    """Play a round at random. Yield each estimate of its review, with the hint's for the same move."""
    hinted = {}
    while (state := seat.until(lambda state: state["to_move"] in (0, None)).state)["phase"] != "over":
        hint, place = seat.get("hint").json(), (state["phase"], len(state["hand"]), state.get("bid", 0))
        hinted |= {(*place, *move["actions"]): move for move in hint["moves"]}
        hinted[(*place, "outlook")] = hint["outlook"]
        actions = chance.choice(hint["moves"])["actions"]
        for part in filter(None, (actions[:2], actions[2:])):
            assert seat.post("move", actions=part).is_success
    review = seat.get(f"rounds/{state['round']}/review").json()
    found = [(each, each["chosen"], each["advised"]) for each in review["verdicts"]]
    if (point := review["turning_point"]) and point["seat"] == 0:
        found.append((point, review["foresight"]["chosen"], review["foresight"]["better"]))
    for position, *moves in found:
        place = position["phase"], len(position["hand"]), position["bid"]
        assert position.get("outlook") == hinted[(*place, "outlook")]
        yield from ((hinted[key], move) for move in moves if (key := (*place, *move["actions"])) in hinted)


@pytest.mark.parametrize("ruleset", ["dealer-declares", "tournament"])
def test_a_review_repeats_the_estimates_of_the_hints(ruleset, judge):
    """In later rounds too, where the scores are part of a view."""
    judge(8)
    pairs, chance = [], random.Random(0)
    with client_for(hint_bot=None) as client:
        seat = Seat(client, ruleset=ruleset, opponents=["heuristic"] * 2)
        for _ in range(3):
            pairs += hinted_and_reviewed(seat, chance)
            seat.step()
    assert len(pairs) >= 2
    assert [hinted for hinted, _ in pairs] == [reviewed for _, reviewed in pairs]


def test_a_tournament_hint_weighs_every_choice_in_each_phase(judge):
    judge(64)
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


def test_hints_wait_for_their_turn(judge, monkeypatch):
    judge(4)
    running, most = [], []

    async def run_slowly(self, seconds, job, *arguments):
        running.append(job)
        await anyio.sleep(0.05)
        most.append(len(running))
        running.pop()
        return job(*arguments)

    monkeypatch.setattr("skat_env.web.workers.Workers.run_at_once", run_slowly)
    with client_for(workers=1, search_seconds=300) as client, ThreadPoolExecutor(4) as pool:
        hints = [*pool.map(lambda seat: seat.get("hint").json(), [declaring(client) for _ in range(4)])]
    assert (most, all(hint["moves"] for hint in hints)) == ([1] * 4, True)


def test_a_search_that_failed_is_tried_again(monkeypatch, judge):
    judge(4)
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
def test_the_turning_point_is_that_of_the_analysis_and_its_better_moves_win(ruleset, judge):
    judge(4)
    phases = set()
    for seed in range(12):
        game = played(Game.deal(seed, ruleset=ruleset), at_random=("play", "contract", "discard")[seed % 3])
        shown, point = judged_review(game, 0), analyze(game).turning_point
        assert sum(moment.cost for moment in shown.moments) == sum(each.cost for each in shown.mistakes)
        assert (shown.turning_point is None) == (point is None)
        if moment := shown.turning_point:
            names = [game.ruleset.action_names[action] for action in game.actions]
            assert (moment.seat, moment.action) == (point.seat, names[point.index])
            before = names[: names.index(moment.chosen[0], max(0, point.index - len(moment.chosen) + 1))]
            position = after(game, before)
            assert (moment.contract, moment.lying) == (position.contract, card_names(position.current_trick))
            assert sorted(moment.hand) == sorted(card_names(position.hands[point.seat]))
            assert {len(move) for move in moment.better} == {len(moment.chosen)}
            wins = [makes(after(game, before + move)) for move in (moment.chosen, *moment.better)]
            assert wins == [point.seat != game.declarer] + [point.seat == game.declarer] * len(moment.better)
            assert makes(after(game, before + shown.foresight.better.actions)) == wins[-1]
            phases.add(moment.phase)
    assert {"play"} < phases


def test_a_blunder_could_have_been_known_and_bad_luck_could_not(monkeypatch):
    search = SearchBot(load_bot("ppo"), 0, 256, "uniform")
    monkeypatch.setattr("skat_env.web.estimates.default_judge", lambda *_: search)
    blunder = judged_review(played(Game.deal(10), at_random="contract"), 0).foresight
    assert (blunder.could_have_known, len(blunder.better.actions)) == (True, 3)
    assert blunder.better.win_chance > blunder.chosen.win_chance + 0.1
    bad_luck = judged_review(played(Game.deal(5)), 0).foresight
    assert (bad_luck.could_have_known, bad_luck.chosen.actions, bad_luck.better.actions) == (
        False,
        ["DT"],
        ["D8"],
    )


@pytest.mark.parametrize(
    ("moves", "expected"),
    [
        ("pass", [("pass", True)]),
        ("bid pass pass hand null plain", [("bid", False), ("hand", False), ("null", True)]),
        (
            "bid hold bid hold jump bid pass pass hand grand plain",
            [("jump", False), ("hand", False), ("grand", False)],
        ),
    ],
)
def test_a_review_faults_only_what_is_clearly_worse(judge, moves, expected):
    """Middlehand has a Grand that cannot lose."""
    judge(64)
    hands = [
        "CJ SJ HJ DJ CA CT SA ST HA HT",
        "CK CQ C9 SK SQ S9 HK HQ DA DT",
        "C8 C7 S8 S7 H9 H8 H7 DK DQ D9",
    ]
    game = Game(hands, leader=2, ruleset="tournament")
    for action in moves.split():
        game.apply(action)
    found = verdicts(played(game), 0)
    assert [(each.chosen.actions[0], each.is_fault) for each in found[:3]] == expected


@pytest.mark.parametrize(("jumps", "is_fault"), [(1, False), (25, True)])
def test_a_jump_is_judged_by_the_value_that_it_reaches(judge, jumps, is_fault):
    """The hand is a Null that cannot lose, and so is worth 59."""
    judge(64)
    hand = "C7 C8 C9 S7 S8 H7 H8 H9 D7 D8"
    others = [card for card in card_names(range(32)) if card not in hand]
    game, move = Game([hand, others[:20:2], others[1:20:2]], leader=2, ruleset="tournament"), ["jump"] * jumps
    for action in (*move, "bid", "pass", "pass"):
        game.apply(action)
    verdict = verdicts(played(game), 0)[0]
    assert (verdict.chosen.actions, verdict.is_fault) == ([*move, "bid"], is_fault)


def test_a_gap_within_the_noise_is_no_fault(judge):
    judge(8)
    games = [played(Game.deal(seed, ruleset="tournament"), at_random="auction") for seed in range(6)]
    found = [each for game in games for seat in range(3) for each in verdicts(game, seat)]
    gaps = [(each.advised.points - each.chosen.points, each) for each in found]
    noisy = [
        each for gap, each in gaps if 10 < gap < each.advised.points_error + each.chosen.points_error - 1
    ]
    assert {each.is_fault for each in noisy} == {False}
