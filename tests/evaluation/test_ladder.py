"""The round robin, its kept pairings and its report."""

import json
import re
import shutil
from html.parser import HTMLParser
from pathlib import Path
from xml.etree import ElementTree

import pytest
from evaluation_bots import write_policy, write_run
from hypothesis import given
from hypothesis import strategies as st

from skat_env import SkatError, load_bot
from skat_env.evaluation import BotError, curve_svg, evaluate_deals, report_html, run_ladder
from skat_env.evaluation.ladder import _PACKAGE, _code_digest
from skat_env.evaluation.measures import WinRate
from skat_env.evaluation.runs import thin_out

FIXTURES = Path(__file__).parents[1] / "fixtures"
SVG = "{http://www.w3.org/2000/svg}"


def names(ladder):
    return sorted(standing.name for standing in ladder.standings)


def test_a_pairing_is_an_evaluation_and_ratings_follow_strength():
    ladder = run_ladder(["random", "heuristic", "random"], 1500, seed=4)
    alone = evaluate_deals("random", "heuristic", 1500, seed=4)
    assert ladder.edge("random", "heuristic") == (alone.edge, alone.edge_low, alone.edge_high)
    assert ladder.edge("heuristic", "random") == (-alone.edge, -alone.edge_high, -alone.edge_low)
    best, second, third = ladder.standings
    assert (best.name, best.rating.value) == ("heuristic", 0)
    assert third.rating.low < second.rating.value < second.rating.high < -300
    assert names(ladder) == ["heuristic", "random", "random #2"]


def test_the_anchor_only_shifts_the_ratings():
    usual, shifted = (run_ladder(["random", "heuristic"], 200, anchor=name) for name in (None, "random"))
    assert shifted.standings[0].rating.value == pytest.approx(-usual.standings[1].rating.value)


def test_a_run_folder_stands_for_its_checkpoints(tmp_path):
    run = write_run(tmp_path / "run", range(10, 210, 10))
    write_policy(run / "policy.onnx", seed=0, iteration=203, deals=103_936, seconds=101.5)
    ladder = run_ladder([run], 20, checkpoints=3)
    assert names(ladder) == ["heuristic", "run@10", "run@203", "run@60"]
    checkpoints = {standing.name: standing.checkpoint for standing in ladder.standings}
    assert checkpoints["run@60"] == (str(run), 30_720, 60, 30)
    for axis, expected in (("deals", "5,120 30,720 103,936"), ("iteration", "10 60 203")):
        dots = list(ElementTree.fromstring(curve_svg(ladder, axis)).iter(f"{SVG}circle"))
        assert [dot[0].text.split(":")[0] for dot in dots] == expected.split()
        assert f"{ladder.edge('run@10', 'heuristic').value:+.1f}" in dots[0][0].text
    assert names(run_ladder([run, "random"], 5, checkpoints=1)) == ["random", "run@203"]


def test_runs_of_one_name_are_told_apart_by_their_folders(tmp_path):
    runs = [write_run(tmp_path / name, [4]) for name in ("a/run", "b/run", "x/b/run", "a/other")]
    expected = ["a/run@4", f"{tmp_path.name}/b/run@4", "x/b/run@4", "other@4"]
    assert names(run_ladder(runs, 2)) == sorted(expected)


@given(st.integers(1, 3000), st.integers(1, 64))
def test_thinning_keeps_the_newest_and_as_many_as_allowed(count, most):
    kept = thin_out(count, most)
    assert kept == sorted(set(kept))
    assert (len(kept), kept[-1], kept[0]) == (min(count, most), count - 1, 0 if most > 1 else count - 1)


def test_finished_pairings_outlive_a_ladder_that_stops(tmp_path):
    with pytest.raises(BotError):
        run_ladder(["random", "heuristic", "evaluation_bots:Raises"], 200, keep=tmp_path)
    resumed = run_ladder(["random", "heuristic", "heuristic"], 200, keep=tmp_path)
    assert resumed.reused == 2
    assert resumed.to_dict() == run_ladder(["random", "heuristic", "heuristic"], 200).to_dict()


def test_a_pairing_is_played_again_after_any_change(tmp_path):
    policy = write_policy(tmp_path / "policy.onnx", seed=0)

    def reused(**changes):
        usual = {"bots": ["random", "heuristic", policy], "deals": 21, "keep": tmp_path / "kept"}
        return run_ladder(**usual | changes).reused

    assert [reused(), reused()] == [0, 3]
    assert [reused(deals=22), reused(seed=1), reused(fresh=True), reused(sample=True)] == [0, 0, 0, 1]
    write_policy(policy, seed=1)
    assert [reused(), reused()] == [1, 3]
    assert [reused(bots=[load_bot("random"), "heuristic"]) for _ in range(2)] == [0, 0]


def test_a_users_code_plays_again_since_anything_that_it_reads_may_have_changed(tmp_path, monkeypatch):
    monkeypatch.syspath_prepend(tmp_path)
    (tmp_path / "reading_bot.py").write_text(
        "import pathlib\n"
        "class Mine:\n"
        "    def act(self, view):\n"
        "        return view.legal_actions()[int(pathlib.Path(__file__).with_name('weights').read_text())]\n"
    )
    bots, kept = ["reading_bot:Mine", "random", "heuristic"], []
    for index in ("0", "-1"):
        (tmp_path / "weights").write_text(index)
        kept.append(run_ladder(bots, 30, keep=tmp_path / "kept"))
    assert [ladder.reused for ladder in kept] == [0, 1]
    assert kept[0].to_dict() != kept[1].to_dict() == run_ladder(bots, 30).to_dict()


@pytest.mark.parametrize("ruleset", ["dealer-declares", "tournament"])
def test_copies_of_a_bot_change_no_rating(ruleset):
    def ratings(*bots):
        return {each.name: each.rating for each in run_ladder(bots, 40, ruleset=ruleset).standings}

    mine = "evaluation_bots:Lowest"
    once, twice = ratings("heuristic", mine), ratings("heuristic", mine, "Heuristic", mine)
    assert twice == once | {"Heuristic": once["heuristic"], f"{mine} #2": once[mine]}


@pytest.mark.parametrize(
    "damage", [lambda text: text[:-9], lambda _: "[]", lambda text: re.sub(r'..(?="]})', "", text)]
)
def test_a_damaged_pairing_is_played_again(tmp_path, damage):
    whole = run_ladder(["random", "heuristic"], 30, keep=tmp_path)
    (file,) = tmp_path.iterdir()
    file.write_text(damage(file.read_text()))
    assert run_ladder(["random", "heuristic"], 30, keep=tmp_path) == whole


def test_the_formats_still_fit_their_fixtures():
    pairing = json.loads((FIXTURES / "pairing-v1.json").read_text())
    first, second = WinRate().decode(pairing, pairing["settings"]["deals"]).sum(axis=0)
    stored = json.loads((FIXTURES / "ladder-v1.json").read_text())
    assert 100 * (first - second) / stored["deals"] == pytest.approx(stored["pairings"][0]["edge"])
    found = run_ladder(["random", "random"], stored["deals"]).to_dict()
    assert found.keys() >= stored.keys()
    for part in ("bots", "pairings"):
        assert {key: found[part][-1][key] for key in stored[part][-1]} == pytest.approx(stored[part][-1])


class Page(HTMLParser):
    def __init__(self, html):
        super().__init__()
        self.tags, self.attributes, self.text = [], [], []
        self.feed(html)

    def handle_starttag(self, tag, attributes):
        self.tags.append(tag)
        self.attributes += attributes

    def handle_data(self, data):
        self.text.append(data)


def test_the_report_is_self_contained_and_names_stay_text(tmp_path):
    name = "<script>$x\" onclick='y'&"
    runs = [write_run(tmp_path / folder, [1, 2]) for folder in (name, "plain")]
    ladder = run_ladder(runs, 10)
    page = Page(report_html(ladder))
    assert "script" not in page.tags
    assert [value for key, value in page.attributes if key in ("src", "href", "onclick")] == ["data:,"]
    assert page.text.count(f"{name}@2") == 2
    assert (page.tags.count("svg"), page.tags.count("circle"), page.tags.count("small")) == (2, 8, 12)
    assert ladder.edge("plain@1", "plain@2").interval(1) in page.text
    assert name in "".join(ElementTree.fromstring(curve_svg(ladder)).itertext())


def test_without_checkpoints_there_is_no_curve():
    ladder = run_ladder(["random", "heuristic"], 10)
    assert "<svg" not in report_html(ladder)
    with pytest.raises(SkatError, match="name a run folder"):
        curve_svg(ladder)


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"bots": ["random"]}, "two bots or more"),
        ({"bots": ["random"] * 65}, "at most 64 bots"),
        ({"bots": ["random"] * 20, "deals": 10**6}, "deals in all"),
        ({"bots": [FIXTURES]}, "holds no policy.onnx"),
        ({"anchor": "pimc"}, "unknown anchor"),
        ({"checkpoints": 0}, "checkpoints must be"),
        ({"fresh": True}, "fresh has no effect"),
        ({"bots": [load_bot("ppo"), "ppo-v2"], "sample": True}, "load it with sample=True"),
    ],
)
def test_bad_input_names_its_cause(options, cause):
    with pytest.raises(SkatError, match=cause):
        run_ladder(**{"bots": ["random", "heuristic"], **options})


def test_an_edit_to_any_source_file_changes_the_key_of_kept_pairings(tmp_path, monkeypatch):
    package = shutil.copytree(_PACKAGE, tmp_path / "copy", ignore=shutil.ignore_patterns("__pycache__"))
    monkeypatch.setattr("skat_env.evaluation.ladder._PACKAGE", package)
    digests, files = set(), sorted(package.rglob("*.py"))
    for file in files:
        file.write_bytes(file.read_bytes() + b"\n")
        digests.add(_code_digest.__wrapped__())
    assert len(digests) == len(files) > 100
