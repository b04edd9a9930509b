"""The CPU time of one unforced decision by `act(view)`, for `ppo-v2` and `pimc:32` on the same deals."""

import statistics
import time

from skat_env import Bot, Game, load_bot

ROUNDS = 30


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
    policy, search = mean_milliseconds("ppo-v2"), mean_milliseconds("pimc:32")
    print(f"ppo-v2 {policy:.2f} ms, pimc:32 {search:.1f} ms: {search / policy:.0f} times as long")
