"""What the tests of the server share: a client for one table, and bots that misbehave."""

import os
import time
from pathlib import Path

from fastapi.testclient import TestClient
from numba.core.event import trigger_event

from skat_env.engine.cache import COMPILE_EVENT
from skat_env.web.app import create_app
from skat_env.web.limits import Limits


def client_for(*bots, seed=0, hint_bot="heuristic", **limits):
    app = create_app(bots or ["heuristic", "random"], hint_bot, Limits(**limits), seed, warm_up=False)
    return TestClient(app)


class Seat:
    """The player's side of one table."""

    def __init__(self, client, route="/api/v1/tables", **options):
        self.client = client
        self.opening = client.post(route, json=options)
        assert self.opening.status_code == 201, self.opening.text
        self.state = self.opening.json()
        self.path = f"/api/v1/tables/{self.state['id']}"

    @property
    def match(self):
        """The server's own match, with all cards."""
        return self.client.app.state.lobby.find(self.state["id"]).match

    def get(self, route=""):
        return self.client.get(f"{self.path}/{route}".rstrip("/"))

    def post(self, route, **body):
        response = self.client.post(f"{self.path}/{route}", json={"step": self.state["step"], **body})
        if response.is_success:
            self.state = response.json()
        return response

    def options(self):
        cards = [held["card"] for held in self.state["hand"] if held["legal"]]
        return self.state.get("choices") or self.state["contracts"] or cards

    def step(self):
        """Whatever comes next. The player takes the first options."""
        if self.state["to_move"] == 0:
            response = self.post(
                "move", actions=self.options()[: 2 if self.state["phase"] == "discard" else 1]
            )
        else:
            response = self.post("next-round" if self.state["to_move"] is None else "bot-move")
        assert response.status_code == 200, response.text
        return response

    def until(self, condition):
        while not condition(self.state):
            self.step()
        return self


def refusal(response):
    return response.status_code, response.json()["error"]["code"]


class Waiter:
    """Says that it has begun, and then waits until a file named `go` lets it move."""

    def act(self, view):
        folder = Path(os.environ["SKAT_TEST_SIGNALS"])
        (folder / f"began-{os.getpid()}").touch()
        while not (folder / "go").exists():
            time.sleep(0.02)
        return view.legal_actions()[0]


class Compiler(Waiter):
    """Waits as if for a kernel."""

    def act(self, view):
        with trigger_event(COMPILE_EVENT):
            return super().act(view)


class QuickCompiler:
    def act(self, view):
        with trigger_event(COMPILE_EVENT):
            return view.legal_actions()[0]


def stuck_search(view, advised):
    Waiter().act(view)
    raise RuntimeError("no answer")


def wait_for_worker(signals, request):
    while not (began := list(signals.glob("began-*"))):
        assert not request.done(), "the request ended before the bot began"
        time.sleep(0.02)
    return int(began[0].name.removeprefix("began-"))


class Blabber:
    def act(self, view):
        raise RuntimeError(f"I give up, holding {view}")


class Revoker:
    def act(self, view):
        return next(action for action in range(37) if action not in view.legal_actions())
