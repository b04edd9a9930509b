"""What a release offers and stores, for later releases to be tested against.

Run it with that release installed: `python tests/released/release.py tests/fixtures/release-VERSION`.
"""

import ast
import gzip
import hashlib
import importlib
import inspect
import json
import pickle
import pkgutil
import subprocess
import sys
from pathlib import Path

import gymnasium
import numpy as np
import typer.main

import skat_env
from skat_env.bots import choose_action

DEALS_BY_BOT = {"random": 20, "heuristic": 60, "ppo": 20, "ppo-match": 20, "pimc:4": 2, "oracle": 1}
DTYPES = ("float32", "uint8")
RUN_SETTINGS = ("iterations=2", "league_share=0.5", "snapshot_every=1", "snapshots=1", "final_eval_deals=0")
EVAL = ("eval", "heuristic", "random", "--deals", "6", "--seed", "5", "--json")


def parameters(function):
    """Each parameter as [name, kind, default]. Only a plain default is spelled out."""
    try:
        signature = inspect.signature(getattr(function, "py_func", function))
    except ValueError:  # A class with a built-in constructor.
        return None
    return [
        [each.name, each.kind.name, None if each.default is each.empty else plain(each.default) or "..."]
        for each in signature.parameters.values()
    ]


def plain(value):
    return repr(value) if value is None or isinstance(value, int | float | str) else None


def describe(value):
    if inspect.isfunction(getattr(value, "py_func", value)):
        return {"parameters": parameters(value)}
    if not inspect.isclass(value) or not value.__module__.startswith("skat_"):
        return {"value": plain(value)} if type(value) is not str or len(value) < 40 else {}
    ours = [base for base in value.__mro__ if base.__module__.startswith("skat_")]
    members = {name: getattr(value, name) for base in ours for name in vars(base) if name[0] != "_"}
    return {
        "parameters": parameters(value),
        "members": {
            name: parameters(member) if inspect.isroutine(member) and callable(member) else None
            for name, member in sorted(members.items())
        },
    }


def public_names(module):
    """What a module defines or lists in `__all__`, and not what it only imports."""
    names = set(getattr(module, "__all__", ()))
    for node in ast.parse(inspect.getsource(module) or "").body:
        if isinstance(node, ast.FunctionDef | ast.AsyncFunctionDef | ast.ClassDef):
            names.add(node.name)
        elif isinstance(node, ast.Assign | ast.AnnAssign):
            parts = [part for part in ast.walk(node) if isinstance(part, ast.Name)]
            names |= {
                part.id for part in parts if isinstance(part.ctx, ast.Store) and part.id in vars(module)
            }
    return sorted(name for name in names if name[0] != "_")


def modules():
    packages = [importlib.import_module(name) for name in ("skat_env", "skat_training")]
    found = [pkgutil.walk_packages(package.__path__, f"{package.__name__}.") for package in packages]
    inside = [importlib.import_module(info.name) for infos in found for info in infos]
    return {
        module.__name__: {name: describe(getattr(module, name)) for name in public_names(module)}
        for module in (*packages, *inside)
    }


def flags():
    from skat_env.cli import app

    return {
        name: {
            flag: plain(option.default)
            for option in command.params
            for flag in (*option.opts, *option.secondary_opts)
        }
        for name, command in typer.main.get_command(app).commands.items()
    }


def api():
    from skat_env.web.app import create_app

    openapi = create_app(["random"], "random", warm_up=False).openapi()
    return {
        "routes": [f"{method} {path}" for path, methods in openapi["paths"].items() for method in methods],
        "objects": {
            name: {"fields": list(schema["properties"]), "required": schema.get("required", [])}
            for name, schema in openapi["components"]["schemas"].items()
        },
    }


def digest(arrays):
    return hashlib.sha256(b"".join(np.asarray(array).tobytes() for array in arrays)).hexdigest()[:16]


def play_digest(spec):
    """The bot in all three seats: of single rounds, and of a short match if it is quick."""
    bot, actions = skat_env.load_bot(spec, seed=3), []
    for seed in range(DEALS_BY_BOT[spec]):
        game = skat_env.Game.deal(seed)
        while not game.is_over:
            game.apply(choose_action(bot, game))
        actions += game.actions
    match = skat_env.Match(seed=4, target=150)
    while DEALS_BY_BOT[spec] > 2 and not match.is_over:
        actions.append(choose_action(bot, match.game))
        match.apply(actions[-1])
    return digest(actions)


def batch_digest(mode, dtype):
    from skat_env.encoding.options import encode_options

    batch = skat_env.BatchEnv(32, 6, mode, {"win": 1, "points": 1, "score": 1}, dtype=dtype, target=150)
    arrays = list(batch.reset())
    for _ in range(150):
        arrays += [*batch.step(batch.sample_actions()), batch.state(), *encode_options(batch.views())]
    return digest(arrays)


def digests():
    hands = (np.concatenate(skat_env.Game.deal(seed).dealt.hands) for seed in range(200))
    return {
        "deals": digest(hands),
        **{f"{mode} {dtype}": batch_digest(mode, dtype) for mode in ("round", "match") for dtype in DTYPES},
    }


def go_on(thing, steps):
    """Take the last legal action so many times, and return a digest of what is seen on the way."""
    seen = []
    for _ in range(steps):
        if isinstance(thing, skat_env.Match):
            thing.apply(thing.legal_actions()[-1])
            seen += [*thing.game.hands, thing.scores, len(thing.rounds)]
        elif isinstance(thing, skat_env.BatchEnv):
            seen += thing.step(thing.sample_actions())
        elif isinstance(thing, gymnasium.vector.VectorEnv):
            seen += thing.step(thing.action_masks().cumsum(axis=1).argmax(axis=1))[:3]
        elif isinstance(thing, gymnasium.Env):
            seen += thing.step(thing.action_masks().cumsum().argmax())[:3]
        else:
            observation, reward, *_ = thing.last()
            thing.step(observation["action_mask"].cumsum().argmax())
            seen += [*observation.values(), reward]
    return digest(seen)


def live_objects():
    """Things that users pickle, each in the middle of a match's second round."""
    envs = {
        "env": skat_env.env(mode="match", reward={"win": 1, "score": 1}),
        "batch": skat_env.BatchEnv(3, mode="match"),
        "single_seat": gymnasium.make("skat_env:Skat-v0", mode="match", opponents="random").unwrapped,
        "vector": gymnasium.make_vec("skat_env:Skat-v0", 3, mode="match", opponents="heuristic"),
    }
    for env in envs.values():
        env.reset(seed=2)
    things = {"match": skat_env.Match(seed=2), **envs}
    for name, thing in things.items():
        go_on(thing, 15 if name in ("single_seat", "vector") else 40)
    return things


def record(folder):
    from skat_env.evaluation import evaluate_deals, run_ladder

    def skat(*arguments):
        return subprocess.check_output([sys.executable, "-m", "skat_env", *arguments], cwd=folder)

    folder.mkdir()
    things = live_objects()
    match = things["match"]
    values = {
        "view": match.view(match.to_move),
        "deal": match.game.dealt,
        "tables": things["batch"].tables,
        "bots": [skat_env.load_bot(spec, seed=1) for spec in ("random", "heuristic", "pimc:2")],
        "result": evaluate_deals("heuristic", "random", 6, seed=5),
        "ladder": run_ladder(["heuristic", "random"], 6),
    }
    (folder / "objects.pickle.gz").write_bytes(gzip.compress(pickle.dumps(things | values), mtime=0))
    behaviour = {
        "digests": digests(),
        "play": {spec: play_digest(spec) for spec in DEALS_BY_BOT},
        "continued": {name: go_on(thing, 25) for name, thing in things.items()},
    }
    (folder / "behaviour.json").write_text(json.dumps(behaviour, indent=1) + "\n")
    (folder / "interface.json").write_text(json.dumps({"flags": flags(), **api()}) + "\n")
    lines = (json.dumps([name, names]) + "\n" for name, names in modules().items())
    (folder / "modules.jsonl").write_text("".join(lines))
    (folder / "eval.json").write_bytes(skat(*EVAL, "--record", "records.jsonl"))
    layers = [f"{network}_layers=[8]" for network in ("frame", "option", "critic")]
    changes = [f"--set={change}" for change in (*RUN_SETTINGS, *layers, "optimizer=adam")]
    skat("train", "smoke", "--out", "run", *changes)


if __name__ == "__main__":
    record(Path(sys.argv[1]).absolute())
