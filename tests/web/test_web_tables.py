"""The table routes: whole matches, hidden cards, refusals and limits."""

import json
import re

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from served import Seat, client_for, refusal

from skat_env import Match, SkatError
from skat_env.analysis import analyze
from skat_env.notation import ACTION_NAMES, card_names, parse_cards, sort_for_display
from skat_env.records import parse_record
from skat_env.web.limits import Limits
from skat_env.web.table import BrowserTable

CARD = re.compile(r"\b[CSHD][789TJQKA]\b")


@pytest.fixture(scope="module")
def client():
    with client_for(search_seconds=300) as client:
        yield client


def declaring(client):
    return Seat(client).until(lambda state: state["to_move"] == 0 and state["phase"] == "discard")


def following(client):
    return Seat(client).until(lambda state: state["must_follow"])


def cards_in(text):
    return set(parse_cards(CARD.findall(text)))


def test_no_response_of_a_match_holds_a_hidden_card(client, judge):
    judge(4)
    seat = Seat(client, opponents=["heuristic", "random"])
    match, responses = seat.match, [seat.opening]
    while True:
        state = seat.state
        game = [*match.rounds, match.game][state["round"] - 1]
        known = {*game.hands[0], *game.plays, *(game.discards if game.declarer == 0 or game.is_over else ())}
        responses += [seat.get(), seat.get("hint"), seat.post("move", actions=["grand", "clubs"])]
        responses += [seat.post("bot-move", step=-1), seat.get(f"rounds/{len(match.rounds) + 1}/review")]
        for response in responses:
            body = response.json()
            # A result names the discards of an earlier deal, which says nothing about this one.
            shown = [result.pop("discards") for result in body.get("results", ())]
            assert shown in ([], [card_names(finished.discards) for finished in match.rounds])
            assert cards_in(json.dumps(body) + str(response.headers)) <= known
        if state["phase"] in ("discard", "over"):
            lines = (record := seat.get("record")).text.splitlines() if match.rounds else []
            assert record.is_success if lines else not cards_in(seat.get("record").text)
            assert [parse_record(line).game.actions for line in lines] == [
                each.actions for each in match.rounds
            ]
        if state["winners"]:
            break
        responses = [seat.step()]
    assert len(match.rounds) >= 3
    assert state["winners"] == list(match.winners)
    assert state["scores"][state["winners"][0]] >= 301
    assert [sum(result["gains"][at] for result in state["results"]) for at in range(3)] == state["scores"]
    assert refusal(seat.post("next-round")) == refusal(seat.post("bot-move")) == (409, "match_over")


@given(st.permutations(range(32)), st.randoms(use_true_random=False), st.integers(0, 2), st.integers(0, 3))
@settings(max_examples=40)
def test_moving_hidden_cards_changes_nothing_that_is_sent(deck, chance, declarer, actions):
    """This also catches a leak that does not spell a card's name, such as a count of points."""
    own = 12 if declarer == 0 else 10
    states = []
    for hidden in (deck[own:], chance.sample(deck[own:], 32 - own)):
        cards = [*deck[:own], *hidden]
        match = Match(0, declarer=declarer, deals=[{"hands": [cards[:10], cards[12:22], cards[22:]]}])
        for _ in range(actions):
            match.apply(match.legal_actions()[-1])
        states.append(BrowserTable("id", match, ["a", "b"], None).state())
    assert states[0] == states[1]


def test_the_hand_is_sorted_and_marked_for_the_contract(client):
    seat = declaring(client)
    assert {held["card"] for held in seat.state["hand"] if held["from_skat"]} == set(
        card_names(seat.match.game.skat)
    )
    seat.post("move", actions=seat.options()[-2:])
    assert seat.state["contracts"] == ["clubs", "spades", "hearts", "diamonds", "grand"]
    seat.post("move", actions=["diamonds"])
    cards = card_names(sort_for_display(seat.match.game.hands[0], "diamonds"))
    assert [(held["card"], held["trump"]) for held in seat.state["hand"]] == [
        (card, card[0] == "D" or card[1] == "J") for card in cards
    ]
    seat.step()
    assert seat.state["hand_sizes"] == [9, 10, 10]


def test_refused_requests_name_the_cause_and_change_nothing(client):
    seat = declaring(client)
    before, (first, second, *_) = seat.get().json(), seat.options()
    foreign = ACTION_NAMES[seat.match.game.hands[1][0]]
    for response, expected, cause in [
        (seat.post("move", actions=[first]), (422, "illegal_move"), "two cards together"),
        (seat.post("move", actions=[first, first]), (422, "illegal_move"), "not in seat 0's hand"),
        (seat.post("move", actions=[first, foreign]), (422, "illegal_move"), "not in seat 0's hand"),
        (seat.post("move", actions=[first, "grand"]), (422, "illegal_move"), "discarded first"),
        (seat.post("move", actions=[first, "XX"]), (422, "malformed_request"), "'XX'"),
        (seat.post("move", actions=[first, 37]), (422, "malformed_request"), "from 0 to 36"),
        (seat.post("move", actions=[first, True]), (422, "malformed_request"), "actions.1: "),
        (seat.post("move", actions=[first, second], seat=1), (422, "malformed_request"), "seat: "),
        (seat.post("move", actions=[first, second], step=999), (409, "stale_step"), "not 999"),
        (seat.post("bot-move"), (409, "out_of_turn"), "seat 0's turn"),
        (seat.post("next-round"), (409, "round_not_over"), "still being played"),
        (seat.get("rounds/0/review"), (409, "round_not_over"), "round 0"),
        (seat.get("rounds/-1/review"), (409, "round_not_over"), "round -1"),
        (seat.get("move"), (405, "method_not_allowed"), "GET"),
        (seat.get("cards"), (404, "not_found"), "/cards"),
    ]:
        assert refusal(response) == expected
        assert cause in response.json()["error"]["message"]
    assert seat.get().json() == before


def test_a_card_that_does_not_follow_is_refused_with_the_reason(client):
    seat = following(client)
    barred = next(held["card"] for held in seat.state["hand"] if not held["legal"])
    response = seat.post("move", actions=[barred])
    assert refusal(response) == (422, "illegal_move")
    assert f"{seat.state['must_follow']} were led" in response.text


def test_a_repeated_or_out_of_turn_request_is_refused(client):
    seat = Seat(client).until(lambda state: state["to_move"] == 1 and state["phase"] == "play")
    assert refusal(seat.post("move", actions=[seat.state["hand"][0]["card"]])) == (409, "out_of_turn")
    assert refusal(seat.get("hint")) == (409, "out_of_turn")
    step = seat.state["step"]
    seat.step()
    assert refusal(seat.post("bot-move", step=step)) == (409, "stale_step")
    assert seat.get().json() == seat.state


JSON = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | st.text(st.characters(), max_size=4),
    lambda inner: (
        st.lists(inner, max_size=3)
        | st.dictionaries(st.sampled_from(["step", "actions", "opponents", "view", "bot", "\ud800"]), inner)
    ),
    max_leaves=6,
)


@given(body=JSON.map(json.dumps) | st.binary(max_size=12) | st.just("[" * 5000) | st.just("9" * 5000))
@settings(max_examples=60)
def test_junk_gets_a_4xx_in_the_usual_form(client, body):
    seat = Seat(client)
    for path in (f"{seat.path}/move", "/api/v1/act"):
        status, code = refusal(client.post(path, content=body, headers={"content-type": "application/json"}))
        assert 400 <= status < 500
        assert code in ("malformed_request", "stale_step")
    assert seat.get().json() == seat.state


def test_a_hint_is_a_whole_legal_move(client):
    seat = declaring(client)
    for size in (2, 1, 1):
        hint = seat.get("hint").json()
        assert len(hint["actions"]) == size
        assert set(hint["probabilities"]) == set(seat.options())
        assert next(iter(hint["probabilities"])) == hint["actions"][0]
        assert seat.post("move", actions=hint["actions"]).is_success


def test_the_review_is_the_analysis_of_that_round(client):
    seat = declaring(client).until(lambda state: state["phase"] == "over")
    number, game = seat.state["round"], seat.match.rounds[-1]
    review, expected = seat.get(f"rounds/{number}/review").json(), analyze(game)
    assert review["could_have_won"] == expected.could_have_won(0)
    assert [(found["seat"], found["action"], found["cost"]) for found in review["mistakes"]] == [
        (found.seat, ACTION_NAMES[found.action], found.cost) for found in expected.mistakes
    ]
    in_play = [found for found in review["mistakes"] if found["phase"] == "play"]
    assert in_play
    for found in in_play:
        cards = card_names(game.tricks[found["trick"] - 1].cards)
        assert found["lying"] == cards[: cards.index(found["action"])]


@pytest.mark.parametrize("ruleset", ["dealer-declares", "tournament"])
def test_a_replay_is_the_same_round_on_a_table_of_its_own(client, ruleset):
    seat = Seat(client, ruleset=ruleset, opponents=["heuristic"] * 2).until(lambda state: state["round"] == 2)
    first = seat.state
    assert refusal(client.post(f"{seat.path}/rounds/2/replay")) == (409, "round_not_over")
    match = seat.until(lambda state: state["round"] == 3).state
    replay = Seat(client, f"{seat.path}/rounds/2/replay")
    own = {"id": replay.state["id"], "replay_of": first["id"], "step": 0, "scores": [0] * 3, "results": []}
    assert replay.state == first | own

    (result,) = replay.until(lambda state: state["phase"] == "over").state["results"]
    assert result == match["results"][1]
    assert (replay.state["scores"], replay.state["winners"]) == (result["gains"], [])
    assert refusal(replay.post("next-round")) == (409, "match_over")
    assert refusal(client.post(f"{replay.path}/rounds/1/replay")) == (409, "round_not_over")
    assert Seat(client, f"{replay.path}/rounds/2/replay").state["replay_of"] == first["id"]
    assert seat.get().json() == match


@pytest.mark.parametrize("name", ["pimc", "oracle", "os:getcwd", "checkpoints/ppo.onnx", "HEURISTIC", ""])
def test_a_client_can_name_only_the_servers_bots(client, name):
    response = client.post("/api/v1/tables", json={"opponents": ["random", name]})
    assert refusal(response) == (422, "unknown_bot")


def test_table_ids_are_random_even_when_the_deals_are_seeded():
    first, second = (Seat(client_for(seed=5)).state for _ in range(2))
    assert first["hand"] == second["hand"]
    assert first["id"] != second["id"]
    assert re.fullmatch("[0-9a-f]{32}", first["id"])


def test_tables_are_limited_and_idle_ones_expire():
    client, now = client_for(max_tables=2, idle_minutes=10), [0]
    client.app.state.lobby.clock = lambda: now[0]
    active, idle = Seat(client), Seat(client)
    assert refusal(client.post("/api/v1/tables", json={})) == (429, "too_many_tables")
    active.until(lambda state: state["results"])
    assert refusal(client.post(f"{active.path}/rounds/1/replay")) == (429, "too_many_tables")
    now[0] = 599
    assert active.get().is_success
    now[0] = 601
    Seat(client)
    assert refusal(idle.get()) == (404, "unknown_table")
    assert client.delete(active.path).status_code == 204
    assert refusal(active.get()) == (404, "unknown_table")


def test_request_size_is_limited_with_or_without_a_stated_length(client):
    def post(content):
        return client.post("/api/v1/tables", content=content, headers={"content-type": "application/json"})

    largest = b"{}".ljust(Limits.request_bytes)
    assert post(largest).status_code == 201
    assert refusal(post(largest + b" ")) == refusal(post(iter([largest, b" "]))) == (413, "request_too_large")


@pytest.mark.parametrize(
    "limits", [{"max_tables": 0}, {"workers": 1.5}, {"search_seconds": float("nan")}, {"idle_minutes": -1}]
)
def test_senseless_limits_are_refused(limits):
    with pytest.raises(SkatError, match="above 0"):
        Limits(**limits)
