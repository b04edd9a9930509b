"""How `skat serve` holds many tables at once: errors and latency, on loopback.

    python benchmarks/serve.py                  # 200 tables against ppo, each request 0.75 s after the last
    python benchmarks/serve.py --pause 0        # the same tables, as fast as the server answers
    python benchmarks/serve.py --hinting 20     # 20 of them ask for a hint, which searches, before each move

It starts its own server and stops it. Each table has one connection, and plays random legal moves.
Options that are not listed here go to `skat serve`.
"""

import argparse
import json
import random
import re
import statistics
import subprocess
import sys
import time
from collections import Counter, defaultdict
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, contextmanager
from dataclasses import dataclass, field
from http.client import HTTPConnection, HTTPException
from typing import Any

HOST = "127.0.0.1"
JSON_HEADERS = {"content-type": "application/json"}
START_SECONDS = 300
SETTLING_SECONDS = 3  # The server loads the solver in the background when it starts.
TIMEOUT_SECONDS = 120
PERCENTILES = (50, 95, 99)


@dataclass
class Tally:
    samples: list[tuple[str, float]] = field(default_factory=list)
    """Each request's kind and milliseconds."""
    error: str | None = None
    rounds: int = 0


@contextmanager
def running_server(bot: str, tables: int, *more: str) -> Iterator[int]:
    options = ["--port", "0", "--bot", f"bot={bot}", "--hint-bot", "heuristic", "--max-tables", str(tables)]
    command = [sys.executable, "-m", "skat_env", "serve", *options, *more]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as server:
        try:
            assert server.stdout is not None
            if not (address := re.search(r":(\d+)/", server.stdout.readline())):
                sys.exit("the server did not start")
            yield int(address[1])
        finally:
            server.terminate()


def next_request(table: dict[str, Any], chance: random.Random) -> tuple[str, dict[str, Any]]:
    step = {"step": table["step"]}
    if table["to_move"] != 0:
        return "next-round" if table["to_move"] is None else "bot-move", step
    cards = [held["card"] for held in table["hand"] if held["legal"]]
    options = table.get("choices") or table["contracts"] or cards
    return "move", step | {"actions": chance.sample(options, 2 if table["phase"] == "discard" else 1)}


def play(port: int, seed: int, pause: float, end: float, ruleset: str, is_hinting: bool) -> Tally:
    """Keep one table going until `end`, or until its first error."""
    chance, tally = random.Random(seed), Tally()
    connection = HTTPConnection(HOST, port, timeout=TIMEOUT_SECONDS)

    def send(kind: str, method: str, path: str, body: dict[str, Any]) -> Any:
        start = time.perf_counter()
        connection.request(method, f"/api/v1/tables{path}", json.dumps(body).encode(), JSON_HEADERS)
        response = connection.getresponse()
        content = response.read()
        tally.samples.append((kind, 1000 * (time.perf_counter() - start)))
        if response.status >= 300:
            raise HTTPException(f"status {response.status}")
        return json.loads(content or "null")

    time.sleep(chance.uniform(0, pause))
    try:
        table = send("open", "POST", "", {"ruleset": ruleset})
        while time.perf_counter() < end:
            time.sleep(pause)
            if table["winners"]:
                send("close", "DELETE", f"/{table['id']}", {})
                table = send("open", "POST", "", {"ruleset": ruleset})
            route, body = next_request(table, chance)
            if is_hinting and route == "move":
                hint = send("hint", "GET", f"/{table['id']}/hint", {})
                if not hint["moves"]:
                    raise HTTPException("the hint's search did not answer")
            table = send(route, "POST", f"/{table['id']}/{route}", body)
            tally.rounds += table["phase"] == "over"
            if table["stand_in"]:
                raise HTTPException("the bot did not answer")
    except (OSError, HTTPException) as error:
        tally.error = str(error)
    finally:
        connection.close()
    return tally


def measure(
    port: int, tables: int, seconds: float, pause: float, ruleset: str = "dealer-declares", hinting: int = 0
) -> dict[str, Any]:
    with closing(HTTPConnection(HOST, port, timeout=START_SECONDS)) as probe:
        probe.request("GET", "/api/v1/bots")
        probe.getresponse().read()  # Answered once the server has loaded its kernels.
    time.sleep(min(seconds, SETTLING_SECONDS))
    start = time.perf_counter()
    with ThreadPoolExecutor(tables) as pool:
        end = start + seconds
        tallies = [
            *pool.map(lambda seed: play(port, seed, pause, end, ruleset, seed < hinting), range(tables))
        ]
    elapsed = time.perf_counter() - start
    by_kind = defaultdict(list)
    for tally in tallies:
        for kind, milliseconds in tally.samples:
            by_kind[kind].append(milliseconds)
    everything = [sample for samples in by_kind.values() for sample in samples]
    return {
        "tables": tables,
        "rounds": sum(tally.rounds for tally in tallies),
        "requests_per_second": round(len(everything) / elapsed),
        "errors": dict(Counter(tally.error for tally in tallies if tally.error is not None)),
        "milliseconds": {
            kind: summary(samples)
            for kind, samples in {**by_kind, "all": everything}.items()
            if len(samples) > 1
        },
    }


def summary(samples: list[float]) -> dict[str, float]:
    cuts = statistics.quantiles(samples, n=100, method="inclusive")
    percentiles = {f"p{rank}": round(cuts[rank - 1], 1) for rank in PERCENTILES}
    return {"count": len(samples), **percentiles, "max": round(max(samples), 1)}


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("--bot", default="ppo")
    parser.add_argument("--tables", type=int, default=200)
    parser.add_argument("--seconds", type=float, default=60)
    parser.add_argument("--pause", type=float, default=0.75, help="seconds between a table's requests")
    parser.add_argument("--ruleset", default="dealer-declares")
    parser.add_argument("--hinting", type=int, default=0, help="how many of the tables ask for hints")
    parser.add_argument("--json", action="store_true")
    options, for_server = parser.parse_known_args()
    with running_server(options.bot, options.tables, *for_server) as port:
        result = measure(
            port, options.tables, options.seconds, options.pause, options.ruleset, options.hinting
        )
    if options.json:
        print(json.dumps(result))
    else:
        print(f"{options.tables} tables against {options.bot}: {result['rounds']:,} rounds, ", end="")
        print(f"{result['requests_per_second']:,} requests a second, errors: {result['errors'] or 'none'}")
        for kind, figures in result["milliseconds"].items():
            count = figures.pop("count")
            print(
                f"{kind:11}{count:8,}", *(f"{name} {ms:7.1f} ms" for name, ms in figures.items()), sep="   "
            )
    sys.exit(1 if result["errors"] else 0)


if __name__ == "__main__":
    main()
