"""The CPU time of one unforced decision by `act(view)`, for policies and searches on the same deals."""

import statistics
import time

from skat_env import Bot, Game, load_bot

ROUNDS = 40
POLICIES = {"dealer-declares": "ppo-v2", "tournament": "ppo-tournament-v2"}


def decision_seconds(bot: Bot, ruleset: str, seed: int) -> list[float]:
    game, seconds = Game.deal(seed=seed, ruleset=ruleset), []
    while not game.is_over:
        view, start = game.view(game.to_move), time.process_time()
        action = bot.act(view)
        elapsed = time.process_time() - start
        if len(game.legal_actions()) > 1:
            seconds.append(elapsed)
        game.apply(action)
    return seconds


def mean_milliseconds(name: str, ruleset: str) -> float:
    bot = load_bot(name, seed=0)
    decision_seconds(bot, ruleset, seed=ROUNDS)  # Loads the kernels.
    seconds = [each for seed in range(ROUNDS) for each in decision_seconds(bot, ruleset, seed)]
    return 1e3 * statistics.mean(seconds)


if __name__ == "__main__":
    for ruleset, policy in POLICIES.items():
        pimc = mean_milliseconds("pimc:32", ruleset)
        print(f"pimc:32 {pimc:.1f} ms in {ruleset}")
        for name in (policy, f"{policy}+search"):
            own = mean_milliseconds(name, ruleset)
            print(f"{name} {own:.2f} ms, which is {own / pimc:.1%} of that")
