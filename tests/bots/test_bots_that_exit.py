"""A bot's `sys.exit` is an error, wherever the bot is asked."""

import sys

import gymnasium
import pytest

from skat_env import Game, SkatError, load_bot, rollout
from skat_env.bots.advice import advise, legal_move
from skat_env.evaluation import evaluate_deals


class Exits:
    def act(self, view):
        sys.exit()


@pytest.mark.parametrize(
    "use",
    [
        lambda bot: legal_move(bot, Game.deal(0)),
        lambda bot: advise(bot, Game.deal(0, declarer=0).view(0)),
        lambda bot: rollout([Game.deal(0)], bot),
        lambda bot: gymnasium.make("skat_env:Skat-v0", opponents=bot, role="defender").reset(seed=0),
    ],
)
def test_in_play(use):
    with pytest.raises(SkatError, match=r"called sys\.exit"):
        use(load_bot(Exits()))


def test_when_it_is_seeded():
    bot = Exits()
    bot.seed = sys.exit
    with pytest.raises(SkatError, match=r"cannot seed the bot.*SystemExit"):
        evaluate_deals(bot, "random", 1)


def test_on_import(tmp_path, monkeypatch):
    monkeypatch.syspath_prepend(tmp_path)
    (tmp_path / "unguarded_script.py").write_text("raise SystemExit")
    with pytest.raises(SkatError, match=r"cannot load the bot.*SystemExit"):
        load_bot("unguarded_script:Bot")
