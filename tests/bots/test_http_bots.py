"""`http:` bots, against servers on loopback that answer well and badly."""

import base64
import json
import pickle
import socket
import threading
import traceback
from contextlib import suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import pytest

from skat_env import Game, SkatError, load_bot
from skat_env.bots.advice import bot_label
from skat_env.bots.loading import spec_name, spells_out_secrets
from skat_env.evaluation import BotError, evaluate_deals

VIEW = Game.deal(0, declarer=0).view(0)


class Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        request = json.loads(self.rfile.read(int(self.headers["content-length"])))
        self.server.seen.append((self.path, self.headers["authorization"]))
        route = self.path.partition("?")[0]
        self.send_response({"/moved": 307, "/broken": 500}.get(route, 200))
        self.send_header("location", "/act")
        self.end_headers()
        with suppress(OSError):
            while route in ("/drip", "/flood") and not self.server.is_done.wait(0.01 * (route == "/drip")):
                self.wfile.write(b" " * (1 if route == "/drip" else 2**16))
            answer = json.dumps({"action": request["legal"][0]}) if route == "/act" else f"no {self.path}"
            self.wfile.write(answer.encode())

    def log_message(self, *_):
        pass


@pytest.fixture
def server():
    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        server.seen, server.is_done = [], threading.Event()
        server.host = f"127.0.0.1:{server.server_port}"
        threading.Thread(target=server.serve_forever, args=(0.01,)).start()
        yield server
        server.is_done.set()
        server.shutdown()


@pytest.mark.parametrize(
    ("route", "complaint"),
    [
        ("drip", "no answer within the move timeout of 0.3 s"),
        ("flood", "over 1 MB"),
        ("moved", "status 307, a redirect, which is not followed"),
        ("broken", "status 500: 'no /broken'"),
        ("text", "not JSON: 'no /text'"),
    ],
)
def test_a_fault_names_the_url(server, route, complaint):
    url = f"http://{server.host}/{route}"
    with pytest.raises(BotError, match=f"^{url} .*{complaint}"):
        load_bot(url, move_timeout=0.3 if route == "drip" else 60).act(VIEW)
    assert server.seen[1:] == []  # No second request.


def test_https_does_not_fall_back_to_plain_text(server):
    with pytest.raises(BotError, match="gave no answer"):
        load_bot(f"https://{server.host}/act", move_timeout=1).act(VIEW)
    assert server.seen == []


def test_a_proxy_in_the_environment_is_not_used(server, monkeypatch):
    monkeypatch.setenv("http_proxy", f"http://{server.host}")
    monkeypatch.setenv("no_proxy", "")
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        with pytest.raises(BotError, match="refused"):
            load_bot(f"http://127.0.0.1:{deaf.getsockname()[1]}/act").act(VIEW)
    assert server.seen == []


def test_secrets_are_sent_and_never_shown(server, tmp_path):
    url, name = (f"http://me:SECRET%2F@{server.host}/act?bot=a&key=SECRET", f"http://{server.host}/act?bot=a")
    result = evaluate_deals(url, "heuristic", deals=1, record=tmp_path / "games.jsonl")
    assert set(server.seen) == {
        ("/act?bot=a&key=SECRET", f"Basic {base64.b64encode(b'me:SECRET/').decode()}")
    }
    assert (result.bot, bot_label(url), spec_name(load_bot(url))) == (name, name, name)
    assert b"SECRET" not in pickle.dumps(result) + Path(tmp_path / "games.jsonl").read_bytes()
    for route in ("/broken", "/text"):
        with pytest.raises(BotError) as error:
            evaluate_deals(url.replace("/act", route), "heuristic", deals=1)
        assert "SECRET" not in "".join(traceback.format_exception(error.value))


def test_a_secret_may_come_from_the_environment(server, monkeypatch):
    url = f"http://{server.host}/act?key=${{SKAT_TEST_KEY}}"
    assert (spells_out_secrets(url), spells_out_secrets(f"{url}&other=1")) == (False, True)
    with pytest.raises(BotError, match="variable SKAT_TEST_KEY"):
        load_bot(url).act(VIEW)
    monkeypatch.setenv("SKAT_TEST_KEY", "a&b")
    assert pickle.loads(pickle.dumps(load_bot(url))).act(VIEW) == VIEW.legal_actions()[0]
    assert server.seen == [("/act?key=a%26b", None)]


@pytest.mark.parametrize(
    "url",
    [
        "http:SECRET",
        "http://",
        "http://me:SECRET/x@127.0.0.1",
        "http://me:1/SECRET@127.0.0.1",
        "http://[SECRET",
    ],
)
def test_a_bad_url_is_refused_without_being_quoted(url):
    with pytest.raises(SkatError, match="must look like") as error:
        load_bot(url)
    assert "SECRET" not in str(error.value)
