"""The README's commands from end to end. `.ci/oldest` also runs this on the oldest admitted versions."""

import json
import re
import subprocess
import sys
import urllib.request


def skat(line, folder):
    command = [sys.executable, "-m", "skat_env", *line.split()]
    done = subprocess.run(command, cwd=folder, capture_output=True, text=True, check=False)
    assert done.returncode == 0, done.stderr
    return done.stdout


def post(address, body):
    request = urllib.request.Request(address, json.dumps(body).encode(), {"content-type": "application/json"})
    with urllib.request.build_opener(urllib.request.ProxyHandler({})).open(request, timeout=300) as response:
        return json.load(response)


def test_train_evaluate_and_serve(tmp_path):
    assert "Usage: skat train" in skat("train --help", tmp_path)
    assert "Edge over heuristic" in skat("train smoke", tmp_path)
    result = json.loads(skat("eval runs/smoke ppo --deals 50 --json --record games.jsonl", tmp_path))
    assert result["edge_high"] < 0
    assert json.loads(skat("import games.jsonl --json", tmp_path))["imported"] == 100
    assert "smoke@4" in skat("ladder runs/smoke --deals 10", tmp_path)

    command = [sys.executable, "-m", "skat_env", "serve", "--port", "0", "--bot", "mine=runs/smoke"]
    with subprocess.Popen(command, cwd=tmp_path, stdout=subprocess.PIPE, text=True) as server:
        try:
            address = re.search(r"http://127\.0\.0\.1:\d+/", server.stdout.readline())[0]
            hand = ["SJ", "HA", "H9", "CA", "CT", "C7", "SK", "S8", "DQ", "D7"]
            view = {"seat": 1, "hand": hand, "declarer": 0, "contract": "grand", "plays": ["CJ"]}
            assert post(f"{address}api/v1/act", {"bot": "mine", "view": view})["action"] == "SJ"
            assert post(f"{address}api/v1/tables", {})["opponents"] == ["mine", "mine"]
        finally:
            server.terminate()
