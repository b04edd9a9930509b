"""Each example runs briefly against the real library. They all raise on an illegal action."""

import importlib.util
import json
import os
import runpy
import subprocess
import sys
from pathlib import Path
from types import SimpleNamespace

import pytest

from skat_env.evaluation import evaluate_deals
from skat_env.records import read_records

ROOT = Path(__file__).parents[2]
LIBRARIES = {"sb3": "sb3_contrib", "tianshou": "tianshou", "torchrl": "torchrl", "rllib": "ray"}

pytestmark = pytest.mark.filterwarnings(
    "ignore:PettingZoo in TorchRL is tested",
    "ignore::DeprecationWarning",
    "ignore:.*Overriding environment rllib",
)


def example(name):
    # No importorskip: Ray must not be imported before the example has told it to start no cluster.
    if importlib.util.find_spec(LIBRARIES[name]) is None:
        pytest.skip(f"{LIBRARIES[name]} is not installed; it comes with the examples extra")
    return SimpleNamespace(**runpy.run_path(str(ROOT / "examples" / f"train_{name}.py")))


def payoff(game, seat):
    return (game.declarer_points - 60) / 60 * (1 if seat == game.declarer else -0.5)


@pytest.mark.parametrize("name", ["tianshou", "torchrl", "rllib"])
def test_a_short_run_ends_with_a_bot(name, tmp_path):
    example(name).main(steps=1, out=tmp_path / "new" / "bot.onnx")
    assert evaluate_deals(tmp_path / "new" / "bot.onnx", "random", deals=50).to_dict()["deals"] == 50
    if name == "rllib":
        assert os.environ["RAY_ENABLE_AUTO_CONNECT"] == "0"
        assert not sys.modules["ray"].is_initialized()


def test_maskable_ppo_learns_to_beat_random(tmp_path):
    example("sb3").main(steps=50_000, out=tmp_path / "bot.onnx")
    assert evaluate_deals(tmp_path / "bot.onnx", "random", deals=2000).edge_low > 0


def test_torchrl_credits_each_seats_payoff_to_all_its_moves():
    module = example("torchrl")
    import torch
    from tensordict.nn import TensorDictModule

    env = module.make_env(seed=0)
    knows_nothing = TensorDictModule(lambda seen: 0 * seen[..., :1], [module.SEEN], [module.VALUE])
    rollout = env.rollout(100)
    module.make_advantage(knows_nothing)(rollout)
    payoffs = torch.tensor([payoff(env.match.game, seat) for seat in range(3)])
    fading = 0.98 ** torch.arange(32, -1, -1)
    assert payoffs.all()
    assert torch.allclose(rollout["advantage"].squeeze(-1), fading[:, None] * payoffs, atol=1e-5)
    assert sorted(rollout[module.IS_TO_MOVE].sum(0).tolist()) == [10, 10, 13]


def test_rllib_credits_each_seat_its_own_payoff_once(tmp_path):
    module = example("rllib")
    config = module.make_config(seed=0).env_runners(num_envs_per_env_runner=1)
    config.env_config["record"] = tmp_path / "games.jsonl"
    episodes = module.MultiAgentEnvRunner(config).sample(num_episodes=6)
    for episode, record in zip(episodes, read_records(tmp_path / "games.jsonl"), strict=True):
        for seat in range(3):
            own = episode.agent_episodes[f"player_{seat}"]
            assert len(own) == (13 if seat == record.game.declarer else 10)
            assert own.get_rewards()[-1] == own.get_return() == pytest.approx(payoff(record.game, seat))


def test_the_custom_bot_has_ten_lines_and_beats_random_by_the_command_that_it_gives():
    lines = (ROOT / "examples" / "custom_bot.py").read_text().splitlines()
    assert len([line for line in lines if line]) <= 10
    arguments = lines[0].strip('"').partition(": skat ")[2].split()
    command = [sys.executable, "-m", "skat_env", *arguments, "--deals", "300", "--json"]
    assert json.loads(subprocess.check_output(command, cwd=ROOT))["edge_low"] > 0
