"""`skat compile` reaches every kernel, with every signature that later uses need."""

import importlib
import json
import os
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]
FOR_TESTS_AND_BENCHMARKS = {
    "skat_env.engine.many.play_out_randomly",
    "skat_env.engine.many.write_declarer_points",
}
COMMANDS = """
selfplay heuristic --deals 4 --out games.jsonl --workers 1 --ruleset {rules}
eval {policy}+search:2 pimc:2 --deals 2 --workers 1 --ruleset {rules}
eval {policy} oracle --deals 2 --workers 1 --from games.jsonl --start-at play
eval heuristic random --matches 2 --workers 1 --ruleset {rules}
replay games.jsonl
analyze games.jsonl --game 1 --play-only
belief default games.jsonl
hint HJ CQ C7 ST S8 HA HK H7 DA D8 --contract clubs --played CJ,C7,C8,SA --bot {policy}+search:2
"""


def kernels():
    """Each kernel in the sources, with the signatures that this process has compiled or loaded."""
    found = {}
    for folder, package in (("skat_env", "skat_env"), ("training", "skat_training")):
        for path in (ROOT / folder).rglob("*.py"):
            if "kernel\ndef " in path.read_text("utf-8"):
                module = ".".join((package, *path.relative_to(ROOT / folder).with_suffix("").parts))
                for name, value in vars(importlib.import_module(module)).items():
                    if type(value).__name__ == "_Kernel" and value.__module__ == module:
                        found[f"{module}.{name}"] = [*map(str, value.signatures)]
    return found


def use_typically(rules, policy):
    import gymnasium

    import skat_env
    import skat_training
    from skat_env.cli import app
    from skat_env.web.coach import judged_moves, judged_review

    for line in COMMANDS.format(rules=rules, policy=policy).strip().splitlines():
        app(line.split(), standalone_mode=False)
    skat_training.train(
        "smoke",
        "run",
        changes={"ruleset": rules, "iterations": 2, "league_bots": ["heuristic"], "league_share": 0.5},
    )

    env = gymnasium.make("Skat-v0" if rules == "dealer-declares" else "SkatTournament-v0", render_mode="ansi")
    env.step(env.reset(seed=0)[1]["action_mask"].argmax())
    env.render()
    batch = skat_env.BatchEnv(8, seed=0, mode="match", threads=2, ruleset=rules)
    batch.reset()
    batch.step(skat_env.load_bot(policy).act_batch(batch.views()))
    batch.state(), batch.history()

    match, bot = skat_env.Match(seed=2, ruleset=rules), skat_env.load_bot("heuristic")
    game = match.game
    while not game.is_over:
        view = game.view(game.to_move)
        view.observation(), view.action_mask(), view.sample_games(2, 0, "default")
        if len(game.plays) == 20:
            judged_moves(view, [bot.act(view)])
        game.apply(bot.act(view))
    judged_review(game, 0)


def test_after_it_typical_uses_compile_nothing(tmp_path):
    """In a new process, where no other test has loaded a kernel."""
    pytest.importorskip("torch")
    pytest.importorskip("fastapi")
    environment = os.environ | {"PYTHONPATH": os.pathsep.join(sys.path)}
    subprocess.run([sys.executable, __file__], cwd=tmp_path, env=environment, check=True)
    compiled, used = json.loads((tmp_path / "kernels.json").read_text())
    assert {name for name, signatures in compiled.items() if not signatures} == FOR_TESTS_AND_BENCHMARKS
    assert used == compiled


def test_a_folder_that_cannot_be_written_is_refused(tmp_path):
    (tmp_path / "file").touch()
    environment = os.environ | {"NUMBA_CACHE_DIR": str(tmp_path / "file/cache")}
    command = [sys.executable, "-m", "skat_env", "compile"]
    result = subprocess.run(command, env=environment, capture_output=True, text=True, check=False)
    assert (result.returncode, result.stdout) == (2, "")
    assert result.stderr.startswith(f"error: cannot write to {tmp_path / 'file/cache'}")


if __name__ == "__main__":
    from skat_env.cli import app

    app(["compile"], standalone_mode=False)
    compiled = kernels()
    for rules, policy in (("dealer-declares", "ppo-v2"), ("tournament", "ppo-tournament-v2")):
        Path(rules).mkdir()
        os.chdir(rules)
        use_typically(rules, policy)
        os.chdir("..")
    Path("kernels.json").write_text(json.dumps([compiled, kernels()]))
