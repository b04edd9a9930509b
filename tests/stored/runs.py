"""Tiny training runs, and what each has learned after one more iteration."""

from stored.play import probabilities

TINY = ("tables=16", "processes=1", "frame_layers=[4]", "option_layers=[4]", "critic_layers=[4]")
REPEATABLE = ("iterations=2", "schedule=iterations", "max_minutes=0", "mixed_precision=false")
NO_EVALUATION = ("eval_every=0", "final_eval_deals=0")
LEAGUE = ("league_share=0.5", "snapshot_every=1", "snapshots=1")


def train_arguments(config, *changes):
    return ["train", config, *(f"--set={each}" for each in (*TINY, *REPEATABLE, *NO_EVALUATION, *changes))]


RUNS = {
    "default-run": train_arguments("default"),
    "tournament-run": train_arguments("tournament", "optimizer=adam", "order_features=true", *LEAGUE),
}


def resumed(folder):
    import skat_training

    checkpoint = skat_training.resume(folder, {"iterations": 4}, device="cpu").checkpoint
    return {
        "iteration": checkpoint.iteration,
        "deals": checkpoint.deals,
        "probabilities": probabilities(folder, checkpoint.config.ruleset),
    }
