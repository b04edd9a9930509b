"""`skat train`, `skat export` and `skat exploit`."""

import json
import shutil
from pathlib import Path

import pytest
from training_runs import same_weights, set_flags, tiny

from skat_env import __version__, load_bot
from skat_training import train
from skat_training.run.folder import RunFolder, read_checkpoint


def test_the_command_trains_then_prints_the_edges_and_exports(skat):
    trained = skat("train", "smoke")
    assert trained.status == 0, trained.errors
    assert [line.split(":")[0] for line in trained.output.splitlines()[-2:]] == [
        "Edge over random",
        "Edge over heuristic",
    ]
    assert __version__ in Path("runs/smoke/config.toml").read_text()
    assert skat("export", "runs/smoke", "--out", "bots/mine.onnx").status == 0
    assert Path("bots/mine.onnx").read_bytes() == Path("runs/smoke/policy.onnx").read_bytes()
    shutil.copy("runs/smoke/checkpoint.pt", "saved.onnx")
    assert "is also an input" in skat("export", "saved.onnx", "--out", "./saved.onnx").errors


@pytest.mark.parametrize(
    "arguments",
    [
        ("train", "--set", "sede=1"),
        ("train", "--resume", "--overwrite"),
        ("export", "x", "--out", "x.pt"),
        ("train", "--x"),
        ("train", "--seeds", "0,x"),
        ("train", "--seeds", "1,1"),
        ("train", "--seeds", "1,2", "--set", "seed=1"),
        ("train", "--ruleset", "ramsch"),
        ("train", "ppo-match", "--ruleset", "tournament"),
        ("exploit", "ppo", "--ruleset", "tournament"),
        ("exploit", "ppo", "--minutes", "1", "--set", "max_minutes=2"),
        ("train", "smoke.toml"),
        ("train", ""),
        ("train", "--trust-code"),
        ("exploit", "random", "--set", "league_bots=heuristic"),
        ("exploit", "ppo", "--search-deals", "-1"),
    ],
)
def test_bad_input_ends_with_one_line_and_status_2(skat, tmp_path, arguments):
    result = skat(*arguments)
    assert (result.status, len(result.errors.splitlines()), list(tmp_path.iterdir())) == (2, 1, [])


def test_a_resume_takes_a_configs_edits_as_it_takes_set(skat):
    def resumed(*arguments):
        return skat("train", *arguments, "--resume", "--out", "run")

    Path("mine.toml").write_text('base = "smoke"\nepochs = 2')
    assert resumed("mine.toml", *set_flags(tables=16)).status == 0
    Path("mine.toml").write_text('base = "smoke"\nepochs = 2\niterations = 5')
    assert (resumed("mine.toml").status, resumed().status) == (0, 0)
    assert read_checkpoint(Path("run")).deals == 5 * 16
    assert "has epochs = 2, not 1" in resumed("smoke").errors
    assert "keeps its settings" in resumed("default").errors
    assert "has ruleset = 'dealer-declares'" in resumed("--ruleset", "tournament").errors


def test_each_seed_gets_its_own_run_and_a_resume_completes_the_group(skat, tmp_path):
    assert skat("train", "smoke", "--seeds", "0, 2", "--out", "group", *set_flags(tables=16)).status == 0
    shutil.rmtree("group/seed-0")
    assert "seed-2 already holds a run" in skat("train", "smoke", "--seeds", "0,2", "--out", "group").errors
    assert "add --seeds" in skat("train", "--out", "group", "--resume").errors
    assert "name a config" in skat("train", "--seeds", "0", "--out", "group", "--resume").errors
    assert not Path("group/seed-0").exists()
    assert skat("train", "--seeds", "0,2", "--out", "group", "--resume").status == 0
    for seed in (0, 2):
        alone = train(tiny(seed=seed, tables=16), tmp_path / str(seed)).checkpoint
        assert same_weights(read_checkpoint(Path(f"group/seed-{seed}")), alone)


def test_tournament_lists_train_resume_and_are_measured_in_points(skat):
    flags = set_flags(mode="match", max_rounds=3, league_share=0.5, eval_every=4, final_eval_deals=20)
    trained = skat("train", "smoke", "--ruleset", "tournament", "--out", "run", *flags)
    assert trained.status == 0, trained.errors
    assert "null" in trained.output
    assert "tournament points a deal" in trained.output
    assert (load_bot("run").rulesets, RunFolder(Path("run")).stored_config().ruleset) == (
        ("tournament",),
        "tournament",
    )
    assert skat("train", "--out", "run", "--resume", *set_flags(iterations=5)).status == 0
    assert read_checkpoint(Path("run")).deals == 5 * 32 * 3


def test_exploit_finds_that_random_play_can_be_beaten_in_both_roles(skat):
    flags = set_flags(iterations=3, tables=32, critic_warmup=1, processes=1)
    exploited = skat("exploit", "random", "--deals", 300, "--search-deals", 0, "--json", *flags)
    assert exploited.status == 0, exploited.errors
    result = json.loads(exploited.output)
    assert min(result["declarer_gain_low"], result["defender_gain_low"]) > 10
    assert result["gain"] == pytest.approx(result["declarer_gain"] + result["defender_gain"])
    assert read_checkpoint(Path("runs/exploit-random")).config.league_bots == ["random"]
    assert result["others"] == []


@pytest.mark.parametrize(("bot", "searched"), [("ppo", "ppo"), ("random", "runs/exploit-random")])
def test_exploit_also_tries_a_search_and_leads_with_the_surest_gain(skat, bot, searched):
    flags = ("--deals", 60, "--search-deals", 4, *set_flags(iterations=1, tables=16, processes=1))
    best = json.loads(skat("exploit", bot, "--json", *flags).output)
    (other,) = best["others"]
    assert best["gain_low"] >= other["gain_low"]
    assert {each["bot"]: each["deals"] for each in (best, other)} == {
        f"runs/exploit-{bot}": 60,
        f"{searched}+search": 4,
    }
    assert f"Also tried: {other['bot']} as a response" in skat("exploit", bot, "--resume", *flags).output


def test_exploit_takes_the_ruleset_from_the_bot_and_trains_for_its_points(skat):
    flags = (
        "--deals",
        20,
        "--search-deals",
        0,
        "--out",
        "run",
        *set_flags(iterations=1, tables=16, processes=1),
    )
    assert skat("exploit", "ppo-tournament-v1", *flags).status == 0
    config = read_checkpoint(Path("run")).config
    assert (config.ruleset, config.reward_weights) == ("tournament", (0, 1, 0))
