"""Samples, the per-deal file, and runs that are stopped and resumed."""

import csv
import io
import shutil
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path

import numpy as np
import pytest
from evaluation_bots import write_policy

from skat_env import Bot, FunctionBot, MixedBot, SkatError, load_bot
from skat_env.evaluation import (
    Interrupted,
    evaluate_deals,
    evaluate_matches,
    evaluate_partnership,
    evaluate_response,
    self_play,
)

FIXTURE = Path(__file__).parents[1] / "fixtures" / "per-deal-v1.csv"


class Seeded(Bot):
    """Random, in batches of eight. It stands for a Ctrl-C at the start of one of them."""

    deals_per_batch = 8

    def __init__(self, batches=np.inf):
        self.bot, self.batches_left = load_bot("random"), batches

    def seed(self, seed):
        if not self.batches_left:
            raise KeyboardInterrupt
        self.batches_left -= 1
        self.bot.seed(seed)

    def act_batch(self, views):
        return self.bot.act_batch(views)


@pytest.fixture(autouse=True)
def _folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture(params=["dealer-declares", "tournament"])
def evaluate(request):
    def run(deals=20, bot=None, name="deals", is_recorded=False, **options):
        options |= {"per_deal": f"{name}.csv", "record": f"{name}.jsonl" if is_recorded else None}
        return evaluate_deals(bot or Seeded(), "heuristic", deals, ruleset=request.param, **options)

    return run


def saved(name):
    return [path.read_bytes() for path in sorted(Path().glob(f"{name}.*"))]


def resaved(text, **dialect):
    """As a spreadsheet does it, which fills up a short row."""
    rows, out = list(csv.reader(io.StringIO(text))), io.StringIO()
    csv.writer(out, **dialect).writerows(row + [""] * (len(rows[0]) - len(row)) for row in rows)
    return out.getvalue()


@pytest.mark.parametrize(
    ("function", "options", "figure"),
    [
        (evaluate_deals, {"deals": 30}, "edge"),
        (evaluate_deals, {"deals": 30, "ruleset": "tournament"}, "edge"),
        (partial(evaluate_partnership, partner="random"), {"deals": 30}, "gain"),
        (evaluate_response, {"deals": 30}, "gain"),
        (evaluate_response, {"deals": 30, "ruleset": "tournament"}, "gain"),
        (evaluate_matches, {"matches": 30}, "match_win_rate"),
        (evaluate_matches, {"matches": 30, "max_rounds": 2, "ruleset": "tournament"}, "edge"),
    ],
)
def test_the_samples_mean_is_the_figure_and_ctrl_c_keeps_those_so_far(function, options, figure):
    whole = function(Seeded(), "random", **options)
    assert (len(whole.samples), whole.samples.mean()) == (30, pytest.approx(getattr(whole, figure)))
    with pytest.raises(Interrupted) as stop:
        function(Seeded(batches=2), "random", **options)
    count = 16 if "deals" in options else 2
    assert stop.value.result == function(Seeded(), "random", **options | {next(iter(options)): count})
    assert (stop.value.result.samples == whole.samples[:count]).all()


def test_the_file_has_a_row_for_each_deal(evaluate):
    result = evaluate()
    rows = list(csv.DictReader(io.StringIO(Path("deals.csv").read_text())))
    assert list(rows[0])[:2] == ["deal", "edge"]
    assert [(int(row["deal"]), float(row["edge"])) for row in rows] == list(enumerate(result.samples))


def test_a_run_goes_on_from_wherever_its_files_were_cut(evaluate):
    whole = evaluate(name="whole", is_recorded=True)
    text, records = saved("whole")
    generator = np.random.default_rng(0)
    cuts = [0, 7, text.index(b"{") + 9, text.index(b"\n9,") + 1, *range(len(text) - 19, len(text) + 1, 3)]
    for cut in [*cuts, *generator.integers(len(text), size=12)]:
        Path("deals.csv").write_bytes(text[:cut])
        is_begun = b"skat-per-deal-1" in text[:cut]  # No round is recorded before the first row.
        Path("deals.jsonl").write_bytes(records[: is_begun * generator.integers(2000, len(records))])
        result = evaluate(resume=True, is_recorded=True)
        assert (result, list(result.samples)) == (whole, list(whole.samples))
        assert [each.strip() for each in saved("deals")] == [text.strip(), records.strip()]


@pytest.mark.parametrize("batches", [0, 1])
def test_another_runs_records_are_not_taken_back(evaluate, batches):
    evaluate_deals(Seeded(), "heuristic", 20, start_at="play", record="deals.jsonl")
    others = Path("deals.jsonl").read_bytes()
    with pytest.raises(KeyboardInterrupt):
        evaluate(bot=Seeded(batches))
    assert evaluate(resume=True, is_recorded=True) == evaluate(name="whole", is_recorded=True)
    assert Path("deals.jsonl").read_bytes() == others + Path("whole.jsonl").read_bytes()


def test_an_object_is_told_from_another_of_its_class_by_its_play(evaluate):
    def playing(sign):
        return FunctionBot(lambda _, masks: sign * masks.cumsum(axis=1))

    whole = evaluate(bot=playing(1))
    with pytest.raises(SkatError, match="other bots"):
        evaluate(bot=playing(-1), resume=True)
    assert evaluate(bot=playing(1), resume=True) == whole


def test_a_bot_that_takes_no_seed_is_resumed_all_the_same(evaluate):
    generator = np.random.default_rng(0)
    bot = FunctionBot(lambda _, masks: generator.random(masks.shape))
    assert evaluate(bot=bot) == evaluate(bot=bot, resume=True)


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"per_deal": True}, "the name of a file"),
        ({"per_deal": "a.jsonl", "record": "./a.jsonl"}, "name one file"),
        ({"executor": ThreadPoolExecutor}, "must be a concurrent.futures.Executor"),
    ],
)
def test_a_wrong_keyword_is_named(options, cause):
    with pytest.raises(SkatError, match=cause):
        evaluate_deals("random", "random", 1, **options)


def test_only_the_first_batch_and_the_missing_ones_are_played(evaluate):
    with pytest.raises(Interrupted):
        evaluate(bot=Seeded(batches=2))
    assert evaluate(bot=Seeded(batches=2), resume=True) == evaluate(bot=Seeded(batches=1), resume=True)


@pytest.mark.parametrize(
    "resave",
    [
        lambda text: resaved(text).encode("utf-8-sig"),
        lambda text: resaved(text, delimiter=";", quoting=csv.QUOTE_ALL).replace(".", ",").encode(),
        lambda text: resaved(text, delimiter="\t").encode("utf-16"),
        lambda text: f"{text}\n\n".replace("\n3,", "\n  \n3,").encode(),
    ],
)
def test_a_cut_file_may_be_saved_again_by_another_program(evaluate, resave):
    whole = evaluate(name="whole")
    text = Path("whole.csv").read_text()
    Path("deals.csv").write_bytes(resave(text[: text.index("\n18,") - 18]))
    assert evaluate(bot=Seeded(batches=2), resume=True) == whole
    assert saved("deals") == saved("whole")


@pytest.mark.parametrize(("before", "after"), [(13, 30), (16, 30), (13, 14)])
def test_a_run_can_be_made_longer(evaluate, before, after):
    evaluate(before, is_recorded=True)
    assert evaluate(after, resume=True, is_recorded=True) == evaluate(after, name="whole", is_recorded=True)
    assert saved("deals") == saved("whole")


def test_a_run_is_not_made_shorter_than_its_file(evaluate):
    with pytest.raises(Interrupted):
        evaluate(bot=Seeded(batches=2))
    with pytest.raises(SkatError, match="it holds 16 deals, and this run has only 15"):
        evaluate(15, resume=True)
    assert evaluate(17, resume=True) == evaluate(17, name="whole")


def test_a_sequential_test_stops_at_the_same_deal_after_a_resume(evaluate):
    whole = evaluate(500, name="whole", sprt=(0, 3), is_recorded=True)
    text, records = saved("whole")
    assert whole.sprt["verdict"] == "low"
    assert 8 < whole.deals == text.count(b"\n") - 1 < 500
    for cut in (text.index(b"\n7,"), len(text)):
        Path("deals.csv").write_bytes(text[:cut])
        assert evaluate(500, sprt=(0, 3), resume=True, is_recorded=True) == whole
        assert saved("deals") == [text, records]


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"resume": False}, "deals.csv exists"),
        ({"per_deal": "typo.csv"}, "no file typo.csv to resume"),
        ({"per_deal": "one.jsonl"}, "not a per-deal file"),
        ({"bot": "other.onnx"}, "another bot"),
        ({"opponent": "random"}, "another opponent"),
        ({"opponent": MixedBot("heuristic", declarer="random")}, "another opponent"),
        ({"seed": 1}, "another seed"),
        ({"sample": True}, "another setting of sample"),
        ({"start_at": "play"}, "another start_at"),
        ({"starts": "other.jsonl"}, "other recorded deals"),
        ({"starts": None}, "other recorded deals"),
        ({"deals": 4}, "or more of them"),
        ({"bot": "random", "starts": None, "ruleset": "tournament"}, "another ruleset"),
    ],
)
def test_another_runs_file_is_refused_and_left_as_it_is(change, cause):
    for seed, name in enumerate(("one", "other")):
        self_play(write_policy(Path(f"{name}.onnx"), seed), f"{name}.jsonl", 9, seed)
    run = {
        "bot": "one.onnx",
        "opponent": "heuristic",
        "deals": 5,
        "starts": "one.jsonl",
        "per_deal": "deals.csv",
    }
    evaluate_deals(**run)
    before = saved("*")
    with pytest.raises(SkatError, match=cause):
        evaluate_deals(**run | {"resume": True} | change)
    assert saved("*") == before
    assert evaluate_deals(**run | {"resume": True, "deals": 9}).deals == 9


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [
        ("\n3,", "\n4,", "deal 3 is missing, out of order or changed"),
        ("\n3,", "\n3,7", "deal 3 is"),
        ("\n3,", "\n3,,", "deal 3 is damaged"),
        ("per-deal-1", "per-deal-2", "its format is"),
        ("format", "format,notes", "its columns"),
    ],
)
def test_a_changed_file_is_refused(evaluate, old, new, cause):
    evaluate(5)
    Path("deals.csv").write_text(Path("deals.csv").read_text().replace(old, new))
    with pytest.raises(SkatError, match=cause):
        evaluate(resume=True)


def test_a_program_is_known_by_its_code_and_not_by_its_log():
    shutil.copy(Path(__file__).parents[2] / "examples" / "engine.pl", "engine.pl")
    evaluate = partial(evaluate_deals, "cmd:perl engine.pl log.txt", "random", 1, per_deal="deals.csv")
    first = evaluate()
    Path("log.txt").write_text("one deal")
    assert evaluate(resume=True) == first
    Path("engine.pl").write_text("")
    with pytest.raises(SkatError, match="another bot"):
        evaluate(resume=True)


def test_a_stored_file_is_still_resumed():
    shutil.copy(FIXTURE, "deals.csv")
    evaluate = partial(evaluate_deals, "heuristic", "random", 6, seed=5, ruleset="tournament")
    assert evaluate(per_deal="deals.csv", resume=True) == evaluate(per_deal="new.csv")
    assert Path("new.csv").read_text() == FIXTURE.read_text()
