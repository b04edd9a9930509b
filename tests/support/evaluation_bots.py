"""Bots and policy files for the evaluation tests. Worker processes import this module by name."""

import atexit
import contextlib
import ctypes
import multiprocessing
import os
import random
import subprocess
import time
from pathlib import Path

import numpy as np

from skat_env import Bot, Game, load_bot
from skat_env.bots import OpenCardBot
from skat_env.bots.network_file import METADATA_KEY, describe_policy
from skat_env.game.view import SeatView


def is_cursed(view):
    """About one deal in thirty, late in the round."""
    return view.phase == "play" and len(view.plays) >= 9 and view.plays[4] == 12


class Raises:
    def act(self, view):
        if is_cursed(view):
            raise KeyError("no idea")
        return view.legal_actions()[0]


class Lowest:
    def act(self, view):
        return view.legal_actions()[0]


class RaisesInBatch(Bot):
    def act_batch(self, views):
        return np.array([Raises().act(SeatView(view)) for view in views.reshape(-1, 1)])


class Revokes:
    def act(self, view):
        return view.plays[0] if is_cursed(view) else view.legal_actions()[0]


class OutOfRange(Bot):
    def act_batch(self, views):
        views = map(SeatView, views.reshape(-1, 1))
        return np.array([99 if is_cursed(view) else view.legal_actions()[0] for view in views])


class ForgetsToReturn:
    def act(self, view):
        return None if is_cursed(view) else view.legal_actions()[0]


class Exits:
    def act(self, view):
        if is_cursed(view):
            raise SystemExit(0)
        return view.legal_actions()[0]


class Chatty:
    """Random, with a generator that only its factory can seed. It prints, too."""

    def __init__(self, seed):
        print("hello from a bot")
        self.generator = random.Random(seed)

    def act(self, view):
        return self.generator.choice(view.legal_actions())


class Peeks(OpenCardBot):
    def act_on_tables(self, tables):
        return np.array([Game.from_struct(table).legal_actions()[0] for table in tables])


class InWorker(Bot):
    """Slow enough for workers to start. In a worker it signs in, in the working folder, and then hangs."""

    deals_per_batch = 1

    def __init__(self):
        self.bot = load_bot("heuristic")

    def act_batch(self, views):
        if multiprocessing.parent_process() is not None:
            self.in_worker()
        time.sleep(0.002)
        return self.bot.act_batch(views)

    def in_worker(self):
        Path(f"{os.getpid()}.pid").touch()
        time.sleep(600)


class KillsWorker(InWorker):
    def in_worker(self):
        os._exit(1)


class KillsOneWorker(InWorker):
    def __init__(self, mark):
        super().__init__()
        self.mark = mark

    def in_worker(self):
        with contextlib.suppress(FileExistsError):
            self.mark.touch(exist_ok=False)
            os._exit(1)


class HoldsTheLock(InWorker):
    """Hangs in native code, where no Python thread or signal handler can run."""

    library_type = ctypes.PyDLL

    def in_worker(self):
        library, mutex = self.library_type(None), ctypes.create_string_buffer(64)
        library.pthread_mutex_lock(mutex)
        Path(f"{os.getpid()}.pid").touch()
        library.pthread_mutex_lock(mutex)


class HangsAtOnce(HoldsTheLock):
    def act_batch(self, views):
        self.in_worker()


class HangsWithoutTheLock(HangsAtOnce):
    library_type = ctypes.CDLL


class SwallowsErrors:
    def act(self, view):
        while True:
            with contextlib.suppress(BaseException):
                Path(f"{os.getpid()}.pid").touch()
                time.sleep(600)


class PrintsNatively:
    def __init__(self):
        ctypes.CDLL(None).puts(b"from C")
        subprocess.run(["echo", "from a child"], check=True)
        atexit.register(print, "from Python at exit")
        atexit.register(ctypes.CDLL(None).puts, b"from C at exit")

    def act(self, view):
        return view.legal_actions()[0]


def write_policy(path, seed, **training):
    """A policy that ranks the actions in a fixed, random order."""
    from onnx import TensorProto, helper, numpy_helper

    mask, logits = (
        helper.make_tensor_value_info(name, TensorProto.FLOAT, ["views", 37])
        for name in ("action_mask", "logits")
    )
    ranks = numpy_helper.from_array(np.random.default_rng(seed).random(37, np.float32), "ranks")
    node = helper.make_node("Mul", ["action_mask", "ranks"], ["logits"])
    graph = helper.make_graph([node], "policy", [mask], [logits], [ranks])
    model = helper.make_model(graph, opset_imports=[helper.make_opsetid("", 18)], ir_version=10)
    helper.set_model_props(model, {METADATA_KEY: describe_policy(["action_mask"], training)})
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(model.SerializeToString())
    return path


def write_run(folder, iterations, **training):
    for at in iterations:
        for name in (f"policies/iteration-{at:06d}.onnx", "policy.onnx"):
            write_policy(folder / name, at, iteration=at, deals=512 * at, seconds=at / 2, **training)
    return folder
