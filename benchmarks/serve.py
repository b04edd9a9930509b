"""How `skat serve` holds many tables at once: errors and latency, on loopback.

    python benchmarks/serve.py                  # 200 tables against ppo, each request 0.75 s after the last
    python benchmarks/serve.py --pause 0        # the same tables, as fast as the server answers

It starts its own server and stops it. Each table has one connection, and plays random legal moves.
"""

import argparse
import asyncio
import json
import random
import re
import statistics
import subprocess
import sys
import time
from collections import Counter, defaultdict
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import Any

import httpx

TIMEOUT_SECONDS = 30
PERCENTILES = (50, 95, 99)


@dataclass
class Tally:
    milliseconds: dict[str, list[float]] = field(default_factory=lambda: defaultdict(list))
    errors: Counter[str] = field(default_factory=Counter)
    rounds: int = 0


@contextmanager
def running_server(bot: str, tables: int) -> Iterator[str]:
    options = ["--port", "0", "--bot", f"bot={bot}", "--hint-bot", "heuristic", "--max-tables", str(tables)]
    command = [sys.executable, "-m", "skat_env", "serve", *options]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as server:
        try:
            assert server.stdout is not None
            if not (address := re.search(r"http://\S+/", server.stdout.readline())):
                sys.exit("the server did not start")
            yield address[0]
        finally:
            server.terminate()


def next_request(table: dict[str, Any], chance: random.Random) -> tuple[str, dict[str, Any]]:
    step = {"step": table["step"]}
    if table["to_move"] != 0:
        return "next-round" if table["to_move"] is None else "bot-move", step
    options = table["contracts"] or [held["card"] for held in table["hand"] if held["legal"]]
    return "move", step | {"actions": chance.sample(options, 2 if table["phase"] == "discard" else 1)}


async def play(client: httpx.AsyncClient, seed: int, pause: float, end: float, tally: Tally) -> None:
    """Keep one table going until `end`, or until its first error."""
    chance = random.Random(seed)

    async def post(kind: str, path: str, body: dict[str, Any]) -> dict[str, Any]:
        start = time.perf_counter()
        response = await client.post(path, json=body)
        tally.milliseconds[kind].append(1000 * (time.perf_counter() - start))
        answer: dict[str, Any] = response.raise_for_status().json()
        return answer

    await asyncio.sleep(chance.uniform(0, pause))
    try:
        table = await post("new table", "tables", {})
        while time.perf_counter() < end:
            await asyncio.sleep(pause)
            if table["winners"]:
                (await client.delete(f"tables/{table['id']}")).raise_for_status()
                table = await post("new table", "tables", {})
            route, body = next_request(table, chance)
            table = await post(route, f"tables/{table['id']}/{route}", body)
            tally.rounds += table["phase"] == "over"
            if table["stand_in"]:
                tally.errors["the bot did not answer"] += 1
    except httpx.HTTPStatusError as error:
        tally.errors[f"status {error.response.status_code}"] += 1
    except httpx.HTTPError as error:
        tally.errors[type(error).__name__] += 1


async def measure(address: str, tables: int, seconds: float, pause: float) -> dict[str, Any]:
    # One pool of 200 connections costs httpx more time than the server needs, so each table has its own.
    clients = [
        httpx.AsyncClient(
            base_url=f"{address}api/v1/", timeout=TIMEOUT_SECONDS, trust_env=False, verify=False
        )
        for _ in range(tables)
    ]
    await clients[0].get("bots", timeout=300)  # Answered once the server has loaded its kernels.
    tally, start = Tally(), time.perf_counter()
    await asyncio.gather(
        *(play(each, seed, pause, start + seconds, tally) for seed, each in enumerate(clients))
    )
    elapsed = time.perf_counter() - start
    await asyncio.gather(*(client.aclose() for client in clients))
    everything = [sample for samples in tally.milliseconds.values() for sample in samples]
    return {
        "tables": tables,
        "rounds": tally.rounds,
        "requests_per_second": round(len(everything) / elapsed),
        "errors": dict(tally.errors),
        "milliseconds": {
            kind: summary(samples)
            for kind, samples in {**tally.milliseconds, "all": everything}.items()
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
    parser.add_argument("--json", action="store_true")
    options = parser.parse_args()
    with running_server(options.bot, options.tables) as address:
        result = asyncio.run(measure(address, options.tables, options.seconds, options.pause))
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
