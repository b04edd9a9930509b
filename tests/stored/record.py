"""Write the second release's fixtures: `python -m stored.record`, with that release and tests/ on the path.

A file that is there is never written again. To add a case, give it a new file. The first release wrote
its `games.pickle` by `write_pickle` too, and `docs/` holds the Python blocks of the released pages.
"""

import json
import pickle
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

from stored import evaluations, pickles, play, runs, sessions, trajectories
from stored.releases import RULESETS, SECOND


def write_lines(path, values):
    path.write_text("".join(json.dumps(value) + "\n" for value in values), "utf-8")


def write_results(cases):
    return lambda path: write_lines(path, ([name, case()] for name, case in cases.items()))


def write_run(arguments):
    def write(path):
        subprocess.run(
            [sys.executable, "-m", "skat_env", *arguments, "--out", path.name], cwd=SECOND, check=True
        )
        for events in list(path.rglob("tensorboard")):
            shutil.rmtree(events)  # Its files name the machine.

    return write


def write_seeds(path):
    write_run([*runs.train_arguments("smoke", "optimizer=adam"), "--seeds=0,1"])(path)


def write_resumed(path):
    with tempfile.TemporaryDirectory() as scratch:
        copies = [shutil.copytree(SECOND / name, Path(scratch, name)) for name in runs.RUNS]
        write_lines(path, ([folder.name, runs.resumed(folder)] for folder in copies))


def write_pickle(**ruleset):
    def write(path):
        things = pickles.live_objects(**ruleset)
        future = {name: pickles.go_on(thing.copy()) for name, thing in things.items()}
        path.write_bytes(pickle.dumps((things, future)))

    return write


def write_evaluation(name):
    def write(path):
        result = evaluations.evaluate(name)
        write_lines(path, [result.to_dict()])
        path.with_suffix(".csv").write_text(result.to_csv(), "utf-8")

    return write


def write_session(ruleset):
    return lambda path: write_lines(path, sessions.record_session(ruleset))


WRITERS = {
    "play.jsonl": write_results(play.PLAY),
    "trajectories.jsonl": write_results(trajectories.TRAJECTORIES),
    **{name: write_run(arguments) for name, arguments in runs.RUNS.items()},
    "seeds": write_seeds,
    "resumed.jsonl": write_resumed,
    "tournament-records.jsonl": evaluations.recorded_evaluation,
    "tournament-pairings": evaluations.kept_ladder,
    **{f"results/{name}.json": write_evaluation(name) for name in evaluations.EVALUATIONS},
    **{f"{name}.pickle": write_pickle(ruleset=name) for name in RULESETS},
    **{f"{name}-http.jsonl": write_session(name) for name in RULESETS},
}

if __name__ == "__main__":
    for name, write in WRITERS.items():
        if not (path := SECOND / name).exists():
            path.parent.mkdir(parents=True, exist_ok=True)
            write(path)
            print(path)
