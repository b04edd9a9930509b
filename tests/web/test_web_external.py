"""The server as an `http:` bot, and `cmd:` bots at its tables."""

import json
import shlex
from pathlib import Path

import pytest
from browsing import running_server
from served import Seat, client_for, refusal

from skat_env import Game
from skat_env.bots.external import program
from skat_env.evaluation import BotError, evaluate_deals, evaluate_matches
from skat_env.history import history_of

PERL = f"perl {shlex.quote(str(Path(__file__).parents[2] / 'examples/engine.pl'))}"
VIEW = history_of(Game.deal(0, declarer=0).view(0))


def test_the_server_is_the_bot_that_it_serves():
    with running_server() as (address, _):
        url = f"{address}api/v1/act?bot=heuristic"
        for evaluate, options in (
            (evaluate_deals, {"deals": 2}),
            (evaluate_deals, {"deals": 2, "ruleset": "tournament"}),
            (evaluate_matches, {"matches": 1, "target": 100}),
        ):
            served, direct = (evaluate(bot, "random", **options).to_dict() for bot in (url, "heuristic"))
            assert served == direct | {"bot": url}
        with pytest.raises(BotError, match=r"status 422: .*there is no bot 'nobody'"):
            evaluate_deals(url.replace("heuristic", "nobody"), "random", deals=1)


def test_a_request_cannot_name_a_program(tmp_path):
    spec = f"cmd:touch {tmp_path / 'started'}"
    with client_for() as client:
        responses = [
            client.post("/api/v1/act", json={"view": VIEW}, params={"bot": spec}),
            client.post("/api/v1/act", json={"view": VIEW, "bot": spec}),
            client.post("/api/v1/tables", json={"opponents": [spec, spec]}),
        ]
        both = client.post("/api/v1/act?bot=random", json={"view": VIEW, "bot": "heuristic"})
    assert [*map(refusal, responses), refusal(both)] == [(422, "unknown_bot")] * 3 + [
        (422, "malformed_request")
    ]
    assert not (tmp_path / "started").exists()


def test_one_program_plays_a_whole_round_at_a_table(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(program, "_SECONDS_TO_END", 300)  # For tee to write its last line.
    with client_for(f"mine=cmd:sh -c {shlex.quote(f'tee requests | {PERL}')}", search_seconds=60) as client:
        seat = Seat(client)
        while not seat.state["results"]:
            assert not seat.step().json()["stand_in"]
        client.app.state.lobby._lineup.entry("mine").bot.close()
    requests = list(map(json.loads, Path("requests").read_text().splitlines()))
    assert (
        len({each["game"] for each in requests})
        == len({(each["game"], each["view"]["seat"]) for each in requests})
        == 2
    )


def test_a_program_that_hangs_fails_in_private():
    with client_for("cmd:/bin/sleep 999", search_seconds=0.1) as client:
        response = client.post("/api/v1/act", json={"view": VIEW}, params={"bot": "cmd:sleep 999"})
    assert refusal(response) == (502, "bot_failed")
    assert "/bin" not in response.text
