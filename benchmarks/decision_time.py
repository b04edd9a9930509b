"""The CPU time of one unforced decision by `act(view)`, for policies and searches on the same deals."""

import statistics
import time

from skat_env import Bot, Game, load_bot

ROUNDS = 30
BOTS = ("ppo-v2", "ppo-v2+search")


def decision_seconds(bot: Bot, seed: int) -> list[float]:
    game, seconds = Game.deal(seed=seed), []
    while not game.is_over:
        view, start = game.view(game.to_move), time.process_time()
        action = bot.act(view)
        elapsed = time.process_time() - start
        if len(game.legal_actions()) > 1:
            seconds.append(elapsed)
        game.apply(action)
    return seconds


def mean_milliseconds(name: str) -> float:
    bot = load_bot(name, seed=0)
    decision_seconds(bot, seed=ROUNDS)  # Loads the kernels.
    return 1e3 * statistics.mean(each for seed in range(ROUNDS) for each in decision_seconds(bot, seed))


if __name__ == "__main__":
    pimc = mean_milliseconds("pimc:32")
    print(f"pimc:32 {pimc:.1f} ms")
    for name in BOTS:
        own = mean_milliseconds(name)
        print(f"{name} {own:.2f} ms, which is {own / pimc:.1%} of that")
