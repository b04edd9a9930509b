"""A client's session with the HTTP API, in both rulesets."""

from contextlib import contextmanager

from fastapi.testclient import TestClient
from stored.play import positions

from skat_env.history import history_of
from skat_env.web.app import create_app


@contextmanager
def server():
    """Gives a function from a request to its status and answer. A path says `ID` for the table's id."""
    app, table_id = create_app(["heuristic"], "heuristic", seed=1, warm_up=False), "ID"

    def send(method, path, body=None):
        nonlocal table_id
        response = client.request(method, f"/api/v1{path}".replace("ID", table_id), json=body)
        answer = response.json() if response.content else {}
        table_id = answer.pop("id", table_id)
        answer.get("error", {}).pop("message", None)
        return response.status_code, answer

    with TestClient(app, base_url="http://127.0.0.1") as client:
        yield send


def record_session(ruleset):
    """Each exchange of one round at a table, and of asking for single actions."""
    exchanges = []

    def ask(method, path, body=None):
        status, answer = send(method, path, body)
        exchanges.append({"request": [method, path, body], "status": status, "answer": answer})
        return answer

    with server() as send:
        ask("GET", f"/bots?ruleset={ruleset}")
        for view in positions(ruleset):
            ask("POST", "/act", {"bot": "heuristic", "ruleset": ruleset, "view": history_of(view)})
        table = ask("POST", "/tables", {"ruleset": ruleset})
        while not table["results"]:
            if table["to_move"] == 0:
                table = ask("POST", "/tables/ID/move", {"step": table["step"], "actions": _move(table)})
            else:
                table = ask("POST", "/tables/ID/bot-move", {"step": table["step"]})
        ask("POST", "/tables/ID/bot-move", {"step": 0})
        ask("POST", "/tables/ID/next-round", {"step": table["step"]})
        for method in ("GET", "DELETE", "GET"):
            ask(method, "/tables/ID")
    return exchanges


def _move(table):
    cards = [held["card"] for held in table["hand"] if held["legal"]]
    if table["phase"] == "discard":
        return cards[-2:]
    return (cards or table.get("choices") or table["contracts"])[:1]
