"""The API in tournament Skat."""

import json
import random
import re

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from served import Seat, client_for, refusal

from skat_env import Match, load_bot
from skat_env.history import history_of
from skat_env.notation import card_names
from skat_env.web.schemas import RoundResult, TableState
from skat_env.web.table import BrowserTable

CARD = re.compile(r"\b[CSHD][789TJQKA]\b")


@pytest.fixture(scope="module")
def client():
    with client_for(search_seconds=300) as client:
        yield client


def test_act_gives_the_bots_own_move_throughout_a_list(client):
    match, bot = Match(seed=4, max_rounds=3, ruleset="tournament"), load_bot("heuristic")
    while not match.is_over:
        view = match.view(match.to_move)
        body = {"view": history_of(view)}
        if len(view.plays) % 2:
            body["ruleset"] = body["view"].pop("ruleset")
        answer = client.post("/api/v1/act", json=body).json()
        assert answer["action_id"] == bot.act(view)
        match.apply(answer["action"])


@pytest.mark.parametrize(
    ("route", "body", "cause"),
    [
        ("tables", {"ruleset": "turnament"}, "tournament"),
        ("tables", {"ruleset": "tournament", "target": 100}, "has no target"),
        ("tables", {"ruleset": "tournament", "max_rounds": 256}, "max_rounds"),
        ("act", {"view": {"seat": 0, "hand": []}}, "view.declarer"),
        (
            "act",
            {"view": {"seat": 0, "hand": [], "ruleset": "tournament"}, "ruleset": "dealer-declares"},
            "differ",
        ),
    ],
)
def test_a_bad_request_names_its_cause(client, route, body, cause):
    response = client.post(f"/api/v1/{route}", json=body)
    assert refusal(response) == (422, "malformed_request")
    assert cause in response.text


def test_a_match_to_301_gets_no_field_of_a_list(client):
    state = Seat(client).until(lambda state: state["results"]).state
    assert (state.keys(), state["results"][0].keys()) == (
        TableState.model_fields.keys(),
        RoundResult.model_fields.keys(),
    )
    assert Seat(client, ruleset="tournament").state.keys() > state.keys()


def test_no_response_of_a_list_holds_a_hidden_card(client, judge):
    judge(4)
    seat, chance = (
        Seat(client, ruleset="tournament", max_rounds=12, opponents=["heuristic"] * 2),
        random.Random(0),
    )
    match, phases = seat.match, set()
    assert (seat.state["declarer"], seat.state["target"], seat.state["max_rounds"]) == (None, None, 12)
    while not (state := seat.state)["winners"]:
        game = [*match.rounds, match.game][state["round"] - 1]
        known = {*game.hands[0], *game.plays}
        if game.is_over or (game.declarer == 0 and not game.is_hand):
            known |= {*game.discards}
        if game.declarer is not None and (game.is_over or game.announcement == "ouvert"):
            known |= {*game.hands[game.declarer]}
        bodies = [{**state, "results": None}, seat.post("move", actions=["null", "CJ"]).json()]
        bodies += [seat.get("hint").json()] if len(game.plays) < 3 and state["round"] < 5 else []
        assert set(CARD.findall(json.dumps(bodies))) <= set(card_names(known))
        assert [result["value"] for result in state["results"]] == [each.value for each in match.rounds]
        if state["to_move"] == 0:
            phases.add(state["phase"])
            actions = chance.sample(seat.options(), 1 + (state["phase"] == "discard"))
            assert seat.post("move", actions=actions).is_success
        else:
            seat.step()
    assert len(phases) == 6
    assert [sum(result["gains"][at] for result in state["results"]) for at in range(3)] == state["scores"]


@given(
    st.permutations(range(32)), st.randoms(use_true_random=False), st.sampled_from(["null", "clubs", "grand"])
)
@settings(max_examples=40)
def test_a_hand_game_shows_nothing_that_depends_on_the_skat(deck, chance, contract):
    """Such as its matadors, or its value."""
    states = []
    for hidden in (deck[10:], chance.sample(deck[10:], 22)):
        match = Match(
            0, leader=0, ruleset="tournament", deals=[{"hands": [deck[:10], hidden[:10], hidden[10:20]]}]
        )
        states.append([])
        for action in ("pass", "pass", "bid", "hand", contract, "ouvert", deck[0]):
            match.apply(action)
            states[-1].append(BrowserTable("id", match, ["a", "b"], None).state())
    assert states[0] == states[1]


def test_a_deal_that_is_passed_in_has_a_result_and_a_review_of_the_players_pass(client, monkeypatch):
    seat = Seat(client, ruleset="tournament")
    monkeypatch.setattr(client.app.state.lobby._lineup.entry("heuristic").bot, "act", lambda view: 38)
    (result,) = seat.until(lambda state: state["phase"] == "over").state["results"]
    assert (result["declarer"], result["discards"], result["value"], result["gains"]) == (
        None,
        [],
        0,
        [0, 0, 0],
    )
    review = seat.get("rounds/1/review").json()
    assert (review["turning_point"], review["mistakes"]) == (None, [])
    assert [verdict["chosen"]["actions"] for verdict in review["verdicts"]] == [["pass"]]
    shown = set(CARD.findall(json.dumps([review, seat.state])))
    assert shown == set(card_names(seat.match.rounds[0].hands[0]))


def at_pickup(client, deal):
    """The others pass."""
    deal(0, leader=2)
    seat = Seat(client, ruleset="tournament")
    for call in ("bid", "pass", "pass"):
        seat.match.apply(call)
    seat.state = seat.get().json()
    assert (seat.state["phase"], seat.state["to_move"]) == ("pickup", 0)
    return seat


def test_a_hand_game_is_named_in_one_move_or_not_at_all(client, deal, judge):
    judge(4)
    seat = at_pickup(client, deal)
    before, (hidden, _) = seat.state, card_names(seat.match.game.skat)
    hint = seat.get("hint?after=hand").json()
    assert sorted(move["actions"][0] for move in hint["moves"]) == sorted(before["hand_game"]["choices"])
    assert seat.get("hint").json()["actions"] in (["pickup"], ["hand"])
    for actions in (["hand", "pass"], ["hand", hidden], ["pickup", hidden]):
        assert refusal(seat.post("move", actions=actions)) == (422, "illegal_move")
    assert refusal(seat.get("hint?after=pickup")) == (422, "malformed_request")
    assert seat.get().json() == before
    state = seat.post("move", actions=["hand", "grand"]).json()
    assert (state["is_hand"], state["contract"], state["hand_game"]) == (True, "grand", None)
    assert refusal(seat.get("hint?after=hand")) == (422, "illegal_move")
