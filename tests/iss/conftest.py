import pytest
from iss_server import PASSWORD

from skat_env import load_bot
from skat_env.iss import client, table
from skat_env.iss.connection import Account
from skat_env.iss.player import Player
from skat_env.iss.scoresheet import Scoresheet


@pytest.fixture
def visit_server(tmp_path, monkeypatch):
    """Runs the client. What it says is in `.said`, its sheet is `.sheet`, and its file `.path`."""
    monkeypatch.setattr(client, "RETRY_SECONDS", (0, 0, 0))
    monkeypatch.setattr(client, "RESEAT_SECONDS", 0.01)
    monkeypatch.setattr(table, "GRACE_SECONDS", 0.5)

    def run(server, games, bot="heuristic", invited=("kermit", "kermit")):
        account = Account("127.0.0.1", server.port, "ann", PASSWORD)
        run.sheet = Scoresheet(run.path)
        player = Player(load_bot(bot, 0), "mine")
        client.Client(
            account, table.Visit(player, run.sheet, games, invited, run.said.append, account.quote)
        ).play()

    run.said, run.path = [], tmp_path / "games.jsonl"
    return run
