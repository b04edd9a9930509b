import pytest
from iss_server import PASSWORD

from skat_env import load_bot
from skat_env.iss import client, connection, table
from skat_env.iss.connection import Account
from skat_env.iss.player import Player
from skat_env.iss.scoresheet import Scoresheet


@pytest.fixture(autouse=True)
def _no_races(monkeypatch):
    """A busy machine must not look like a silent server. A test shortens the wait that it wants to end."""
    monkeypatch.setattr(client, "RETRY_SECONDS", (0, 0, 0))
    monkeypatch.setattr(client, "RESEAT_SECONDS", 0.01)
    monkeypatch.setattr(client, "ANSWER_SECONDS", 300)
    monkeypatch.setattr(connection, "LOGIN_SECONDS", 300)
    monkeypatch.setattr(table, "GRACE_SECONDS", 300)


@pytest.fixture
def no_grace(monkeypatch):
    monkeypatch.setattr(table, "GRACE_SECONDS", 0)


@pytest.fixture
def visit_server(tmp_path):
    """Runs the client. What it says is in `.said`, its sheet is `.sheet`, and its file `.path`."""

    def run(server, games, bot="heuristic", invited=("kermit", "kermit")):
        account = Account("127.0.0.1", server.port, "ann", PASSWORD)
        run.sheet = Scoresheet(run.path)
        player = Player(load_bot(bot, 0), "mine")
        client.Client(
            account, table.Visit(player, run.sheet, games, invited, run.said.append, account.quote)
        ).play()

    run.said, run.path = [], tmp_path / "games.jsonl"
    return run
