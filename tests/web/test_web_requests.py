"""What a request may leave out or write as text, and what it may not add."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from served import Seat, client_for, refusal

from skat_env import Game, load_bot
from skat_env.history import history_of

HAND = "CJ SJ CA CT CK C9 SA S7 D9 D7"
BIDDER = "ppo-tournament-v2"


@pytest.fixture(scope="module")
def client():
    return client_for("heuristic", "ppo", BIDDER)


def act(client, view, **body):
    return client.post("/api/v1/act", json={"view": view, **body})


@given(st.integers(0, 1000), st.sampled_from(["dealer-declares", "tournament"]), st.integers(0, 30))
@settings(max_examples=40)
def test_a_view_in_texts_without_its_ruleset_gets_the_same_answer(client, seed, ruleset, length):
    game, bot = Game.deal(seed, ruleset=ruleset), load_bot("heuristic")
    while not game.is_over and len(game.actions) <= length:
        view = history_of(game.view(game.to_move))
        game.apply(bot.act(game.view(game.to_move)))
    texts = {key: " ".join(map(str, view[key])) for key in view if isinstance(view[key], list)}
    answer = act(client, view | texts | {"ruleset": None})
    assert answer.json() == act(client, view).json()
    assert answer.json()["action_id"] == game.actions[-1]


def test_null_stands_for_a_key_that_is_left_out(client):
    view = {"seat": 0, "hand": HAND, "auction": "18 y 20"}
    nulls = dict.fromkeys(["plays", "discards", "skat", "open_hand"])
    assert act(client, view | nulls).json()["action"] == "hold"
    assert Seat(client, target=None, max_rounds=None).state["target"] == 301


def test_the_bots_settle_the_ruleset(client):
    assert act(client, {"seat": 1, "hand": HAND}, bot=BIDDER).json()["action"] == "bid"
    assert Seat(client, opponents=["heuristic", BIDDER]).state["ruleset"] == "tournament"
    assert Seat(client_for(BIDDER)).state["ruleset"] == "tournament"
    assert Seat(client_for(BIDDER, "ppo")).state["target"] == 301


def test_a_list_takes_the_target_that_the_schema_fills_in(client):
    assert Seat(client, ruleset="tournament", target=301).state["target"] is None


@pytest.mark.parametrize(
    ("view", "bot", "causes"),
    [
        (
            {"seat": 1, "hands": HAND},
            None,
            ["view.hand: this key is missing", "view.hands: there is no such"],
        ),
        ({"seat": 1, "hand": HAND}, None, ["view.declarer: this key is missing", "tournament"]),
        ({"seat": 1, "hand": [True]}, None, ["view.hand: Input should be one text, or a list"]),
        (
            {"seat": 1, "hand": HAND, "auction": ""},
            "ppo",
            ["plays the ruleset dealer-declares, not tournament"],
        ),
        ({"seat": 1, "hand": HAND, "auction": ""}, "pop", ["no bot 'pop'"]),
    ],
)
def test_a_refusal_names_the_cause(client, view, bot, causes):
    response = act(client, view, bot=bot)
    assert response.status_code == 422
    assert [cause for cause in causes if cause not in response.text] == []


@pytest.mark.parametrize(
    ("method", "route", "body", "cause"),
    [
        ("POST", "act?ruleset=tournament", {"view": {"seat": 1, "hand": HAND, "auction": ""}}, "'ruleset'"),
        ("POST", "tables?ruleset=tournament", {}, "JSON body"),
        ("GET", "bots?rulset=tournament", None, "takes ruleset"),
        ("GET", "bots?ruleset=tournament&ruleset=dealer-declares", None, "more than one"),
        ("GET", "bots", {"ruleset": "tournament"}, "no body"),
        ("GET", "tables/ID/hint?bot=ppo", None, "'bot'"),
        ("DELETE", "tables/ID", {"step": 7}, "no body"),
    ],
)
def test_what_would_have_no_effect_is_refused(client, method, route, body, cause):
    seat = Seat(client)
    response = client.request(method, f"/api/v1/{route}".replace("ID", seat.state["id"]), json=body)
    assert refusal(response) == (422, "malformed_request")
    assert cause in response.text
    assert seat.get().json() == seat.state
