"""The stateless route, the server's bots, the search limit and the `serve` command."""

import html
import json
import os
import re
import socket
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pytest
from served import Seat, client_for, refusal, wait_for_worker

from skat_env import Bot, Game, Match, SkatError, load_bot
from skat_env.bots.advice import advise, bot_label, default_bot
from skat_env.bots.loading import bot_names
from skat_env.encoding.encodings import encode_observations
from skat_env.game.rulesets import DEFAULT_RULESET, RULESETS, TOURNAMENT
from skat_env.history import history_of, view_from_history
from skat_env.notation import ACTION_NAMES
from skat_env.records import first_position, parse_record
from skat_env.web.app import STATIC
from skat_env.web.problems import STATUS_OF
from skat_env.web.registry import BotRegistry

ROOT = Path(__file__).parents[2]
EXCHANGE = json.loads((ROOT / "tests/fixtures/act-v1.json").read_text())
VIEW = EXCHANGE["request"]["view"]


@pytest.fixture(scope="module")
def client():
    with client_for("heuristic", "oracle", "served:Blabber", "served:Revoker", search_seconds=300) as client:
        yield client


def act(client, view=VIEW, **body):
    return client.post("/api/v1/act", json={"view": view, **body})


def test_version_1_keeps_its_form(client):
    assert client.post("/api/v1/act", json=EXCHANGE["request"]).json() == EXCHANGE["response"]


def test_act_gives_the_bots_own_move_throughout_a_match(client):
    match, bot = Match(seed=4, target=100), load_bot("heuristic")
    while not match.is_over:
        view = match.view(match.to_move)
        answer = act(client, history_of(view)).json()
        assert answer["action_id"] == bot.act(view)
        assert answer["action"] == ACTION_NAMES[answer["action_id"]]
        assert set(answer["probabilities"]) == {ACTION_NAMES[action] for action in view.legal_actions()}
        match.apply(answer["action"])


def test_a_policy_file_is_served_with_its_own_probabilities(tmp_path):
    onnx = pytest.importorskip("onnx")
    view, path = view_from_history(**VIEW), tmp_path / "mine.onnx"
    width = encode_observations(view.struct).shape[1]
    signature = f"(float[N, {width}] observation) => (float[N, 37] logits)"
    header = '<ir_version: 8, opset_import: ["": 17]>'
    model = onnx.parser.parse_model(f"{header} net {signature} {{ logits = MatMul(observation, weights) }}")
    weights = np.random.default_rng(0).normal(0, 0.1, (width, 37)).astype(np.float32)
    model.graph.initializer.append(onnx.numpy_helper.from_array(weights, "weights"))
    onnx.save(model, path)
    with client_for(str(path), hint_bot="mine", search_seconds=300) as client:
        answer = act(client).json()
    bot = load_bot(path)
    expected = {ACTION_NAMES[action]: bot.probabilities(view)[action] for action in view.legal_actions()}
    assert (answer["bot"], answer["action_id"]) == ("mine", bot.act(view))
    assert answer["probabilities"] == pytest.approx(expected, abs=1e-5)
    assert max(expected.values()) < 0.99


def test_advice_keeps_a_bots_own_distribution_and_choice():
    class Contrarian(Bot):
        def act(self, view):
            return view.legal_actions()[0]

        def probabilities(self, view):
            return [action / 1000 for action in range(37)]

    view = Game.deal(seed=1, declarer=0).view(0)
    advice = advise(Contrarian(), view)
    assert advice.action == view.hand[0]
    assert list(advice.probabilities.items()) == [(card, card / 1000) for card in reversed(view.hand)]


@pytest.mark.parametrize(
    ("change", "expected", "cause"),
    [
        ({"plays": ["SJ"]}, (422, "impossible_view"), "SJ"),
        ({"hand": VIEW["hand"][1:]}, (422, "impossible_view"), "9"),
        ({"contract": "null"}, (422, "impossible_view"), "null"),
        ({"seat": 2**70}, (422, "impossible_view"), "seat"),
        ({"plays": []}, (409, "out_of_turn"), "seat 0's turn"),
        ({"seat": "1"}, (422, "malformed_request"), "view.seat"),
        ({"hands": []}, (422, "malformed_request"), "view.hands"),
    ],
)
def test_act_refuses_a_bad_view_by_its_cause(client, change, expected, cause):
    response = act(client, VIEW | change)
    assert refusal(response) == expected
    assert cause in response.json()["error"]["message"]


def test_act_takes_only_the_servers_honest_bots(client):
    assert refusal(act(client, bot="oracle")) == (422, "bot_cheats")
    assert refusal(act(client, bot="random")) == refusal(act(client, bot="os:getcwd")) == (422, "unknown_bot")
    assert {"name": "oracle", "cheats": True} in client.get("/api/v1/bots").json()["bots"]


@pytest.mark.parametrize("hint_bot", ["oracle", "friend"])
def test_a_cheat_cannot_give_hints(hint_bot):
    with pytest.raises(SkatError, match="sees all cards"):
        client_for("friend=oracle", hint_bot=hint_bot)


def test_the_default_bots_do_not_cheat():
    lineup = BotRegistry((), None, None, 0)
    assert next(iter(lineup.entries)) == lineup.adviser(DEFAULT_RULESET, True) == default_bot(in_match=True)
    assert {"heuristic", "pimc", "random"} <= set(lineup.entries)
    assert "oracle" not in lineup.entries


class Bidder(Bot):
    rulesets = ("tournament",)


def test_a_bot_is_offered_for_its_own_ruleset_alone(monkeypatch):
    monkeypatch.setattr("served.Bidder", Bidder, raising=False)
    client = client_for("bidder=served:Bidder", "ppo", hint_bot="ppo")
    listed = [client.get("/api/v1/bots", params=query).json() for query in ({}, {"ruleset": "tournament"})]
    assert [[bot["name"] for bot in each["bots"]] for each in listed] == [["ppo"], ["bidder"]]
    assert [each["hint_bot"] for each in listed] == ["ppo", default_bot(TOURNAMENT)]
    for response in (
        act(client, bot="bidder"),
        client.post("/api/v1/tables", json={"opponents": ["ppo", "bidder"]}),
    ):
        assert refusal(response) == (422, "unknown_bot")
        assert "bidder plays the ruleset tournament, not dealer-declares" in response.text
    assert refusal(client_for("ppo").post("/api/v1/tables", json={"ruleset": "tournament"})) == (
        422,
        "unknown_bot",
    )


def test_each_game_has_its_own_default_and_levels():
    client = client_for(*bot_names(), hint_bot=None)
    for ruleset in RULESETS:
        match = Match(seed=0, ruleset=ruleset)
        for game in (Game.deal(seed=0, ruleset=ruleset), match.game):
            answer = act(client, history_of(game.view(game.to_move))).json()
            assert answer["bot"] == default_bot(ruleset, game.in_match)
        levels = client.get("/api/v1/bots", params={"ruleset": ruleset.name}).json()["levels"]
        assert [*levels] == ["strong", "medium", "easy"]
        assert levels["medium"] == ("pimc" if ruleset.has_auction else "ppo-match")
        assert (levels["strong"], levels["easy"]) == (default_bot(ruleset, in_match=True), "heuristic")
    assert client_for("heuristic=random", hint_bot="ppo").get("/api/v1/bots").json()["levels"] == {}


def test_names_are_distinct_and_hide_folders(tmp_path):
    (tmp_path / "mine.onnx").touch()
    assert [bot_label(str(spec)) for spec in (tmp_path / "mine.onnx", tmp_path)] == ["mine", tmp_path.name]
    with pytest.raises(SkatError, match="two bots are called 'random'"):
        client_for("random", "random=heuristic")


@pytest.mark.parametrize("bot", ["served:Blabber", "served:Revoker"])
def test_a_broken_bot_is_stood_in_for_and_its_error_stays_on_the_server(client, bot, caplog):
    seat = Seat(client, opponents=[bot, bot]).until(lambda state: state["to_move"] in (1, 2))
    assert "give up" not in seat.step().text
    assert seat.state["stand_in"]
    response = act(client, bot=bot)
    assert refusal(response) == (502, "bot_failed")
    assert not re.search(r"\b[CSHD][789TJQKA]\b", response.text)
    assert f"{bot} failed" in caplog.text


def test_the_record_says_which_actions_the_stand_in_took(client):
    seat = Seat(client, opponents=["heuristic", "served:Revoker"]).until(lambda state: state["results"])
    record = parse_record(seat.get("record").text)
    game, movers = first_position(record.game), []
    for action in record.game.actions:
        movers.append(game.to_move)
        game.apply(action)
    assert record.info == {"stand_in_actions": [place for place, mover in enumerate(movers) if mover == 2]}


def test_a_slow_bot_stalls_no_other_table(signals):
    client = client_for("heuristic", "slow=served:Waiter", "pimc:1", workers=1, search_seconds=300)
    with client, ThreadPoolExecutor() as pool:
        stuck = Seat(client, opponents=["slow", "slow"]).until(lambda state: state["to_move"] in (1, 2))
        step = stuck.state["step"]
        requests = [pool.submit(stuck.post, "bot-move", step=step) for _ in range(2)]
        try:
            wait_for_worker(signals, requests[0])
            other = Seat(client, opponents=["heuristic", "pimc:1"])
            other.until(lambda state: state["phase"] == "over" or state["stand_in"])
            assert not other.state["stand_in"]
            assert stuck.get().json()["step"] == step
            assert not any(request.done() for request in requests)
        finally:
            (signals / "go").touch()
        assert sorted(request.result().status_code for request in requests) == [200, 409]
        assert stuck.get().json()["step"] == step + 1


def test_a_search_past_the_limit_is_killed(signals):
    with client_for("slow=served:Waiter", search_seconds=300) as client:
        (signals / "go").touch()
        assert act(client, bot="slow").is_success  # The worker is now loaded, however busy the machine is.
        worker = wait_for_worker(signals, None)
        (signals / "go").unlink()
        client.app.state.workers.seconds = 0.2
        assert refusal(act(client, bot="slow")) == (503, "search_timeout")
        with pytest.raises(ProcessLookupError):
            os.kill(worker, 0)
        seat = Seat(client).until(lambda state: state["to_move"] in (1, 2))
        assert seat.step().json()["stand_in"]


def test_compiling_counts_neither_against_a_search_nor_against_those_in_its_queue(signals):
    with (
        client_for("slow=served:Compiler", search_seconds=300, workers=1) as client,
        ThreadPoolExecutor() as pool,
    ):
        (signals / "go").touch()
        assert act(client, bot="slow").is_success  # The worker is now loaded, however busy the machine is.
        (signals / "go").unlink()
        limit = client.app.state.workers.seconds = 1
        requests = [pool.submit(act, client, bot="slow") for _ in range(2)]
        time.sleep(2 * limit)
        (signals / "go").touch()
        assert [request.result().status_code for request in requests] == [200, 200]


def test_a_queue_waits_for_a_compile_after_another_workers_has_ended(signals):
    bots = "slow=served:Compiler", "quick=served:QuickCompiler"
    with client_for(*bots, search_seconds=300, workers=1) as client, ThreadPoolExecutor() as pool:
        first = pool.submit(act, client, bot="slow")
        wait_for_worker(signals, first)
        assert act(client, bot="quick").is_success
        limit = client.app.state.workers.seconds = 1
        queued = pool.submit(act, client, bot="slow")
        time.sleep(2 * limit)
        (signals / "go").touch()
        assert [first.result().status_code, queued.result().status_code] == [200, 200]


def test_the_docs_cover_every_route_and_nothing_points_outside(client):
    docs, openapi = client.get("/docs"), client.get("/openapi.json").json()
    assert "/api/v1/act" in openapi["paths"]
    assert all(html.escape(path) in docs.text for path in openapi["paths"])
    assert act(client, **openapi["components"]["schemas"]["ActRequest"]["examples"][0]).is_success
    for text in (docs.text, *(file.read_text("utf-8") for file in STATIC.rglob("*.*"))):
        assert not re.search(r"https?://(?!www\.w3\.org/2000/svg)", text)
    for path in ("/", "/docs", "/static/main.js", "/api/v1/bots", "/nothing"):
        policy = client.get(path).headers["content-security-policy"]
        assert policy.startswith("default-src 'none'")
        assert "unsafe" not in policy


def test_the_manual_lists_every_route_and_error(client):
    manual = (ROOT / "docs/http.md").read_text("utf-8")
    for path in client.get("/openapi.json").json()["paths"]:
        assert path.removeprefix("/api/v1").replace("{table_id}", "ID").replace("{number}", "N") in manual
    assert [code for code in STATUS_OF if f"`{code}`" not in manual] == []


def test_serve_reports_a_taken_port_in_one_line():
    with socket.create_server(("127.0.0.1", 0)) as taken:
        command = [sys.executable, "-m", "skat_env", "serve", "--port", str(taken.getsockname()[1])]
        result = subprocess.run(command, capture_output=True, text=True)
    assert result.returncode == 2
    assert re.fullmatch(r"error: cannot listen on 127.0.0.1 port \d+: .*--port.*\n", result.stderr)


@pytest.mark.parametrize("more", [["--hinting", "1", "--search-seconds", "100"], ["--ruleset", "tournament"]])
def test_the_benchmark_runs(more):
    options = ["--bot", "heuristic", "--tables", "5", "--seconds", "1", "--pause", "0", "--json", *more]
    result = json.loads(subprocess.check_output([sys.executable, ROOT / "benchmarks/serve.py", *options]))
    assert result["errors"] == {}
    assert result["milliseconds"]["open"]["count"] >= 5
