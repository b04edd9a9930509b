"""Duplicate deals, matches and partnerships, checked against their own records."""

import csv
import io
import itertools
import json
import multiprocessing
import pickle
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest
from evaluation_bots import Raises, is_cursed, write_policy

from skat_env import Bot, SkatError, load_bot
from skat_env.evaluation import BotError, evaluate_deals, evaluate_matches, evaluate_partnership, runner
from skat_env.evaluation.deals import Deals
from skat_env.evaluation.players import Player
from skat_env.game.rulesets import RULESETS
from skat_env.game.tables import Tables
from skat_env.records import parse_record, read_records


@pytest.fixture
def eager_workers(monkeypatch):
    monkeypatch.setattr(runner, "WORTH_WORKERS", 0)


def seated(record):
    """The players' names from the declarer on."""
    return tuple(np.roll(record.players, -record.game.declarer))


def test_deals_agree_with_their_records(tmp_path):
    result = evaluate_deals("heuristic", "random", 300, seed=3, record=tmp_path / "games.jsonl")
    records = list(read_records(tmp_path / "games.jsonl"))
    assert [record.info["deal"] for record in records] == [row // 2 for row in range(600)]
    assert {seated(record) for record in records[::2]} == {("heuristic", "random", "random")}
    assert {seated(record) for record in records[1::2]} == {("random", "heuristic", "heuristic")}
    declared, defended = ([record.game for record in records[start::2]] for start in (0, 1))
    assert [(game.dealt, game.declarer) for game in declared] == [
        (game.dealt, game.declarer) for game in defended
    ]
    assert len({game.dealt for game in declared}) == 300

    won, lost = (np.mean([game.declarer_won for game in games]) for games in (declared, defended))
    assert (result.declarer_win_rate, result.defender_win_rate) == pytest.approx((won, 1 - lost))
    assert result.edge == pytest.approx(100 * (won - lost))
    for role, games in (("declarer", declared), ("defender", defended)):
        for contract, part in result.roles[role].items():
            points = np.array([game.declarer_points for game in games if contract in ("all", game.contract)])
            assert (part.rounds, part.share) == (len(points), len(points) / 300)
            assert part.mean_points == pytest.approx(points.mean())
            rates = [np.mean(points >= mark) for mark in (61, 90, 120)]
            assert [part.rate_61, part.rate_90, part.rate_120] == pytest.approx(rates)
    means = [result.roles[role]["all"].mean_points for role in ("declarer", "defender")]
    assert result.points_edge == pytest.approx(means[0] - means[1])
    assert result.contract_shares["clubs"] == np.mean([game.contract == "clubs" for game in declared])


def test_matches_agree_with_their_records_and_a_shared_win_counts_as_its_share(tmp_path):
    path = tmp_path / "games.jsonl"
    result = evaluate_matches("heuristic", "random", 200, target=10_000, max_rounds=3, record=path)
    records = np.array(list(read_records(path))).reshape(200, 3, 3)
    shares, scores = [], []
    for seatings in records:
        assert len({tuple(record.game.dealt for record in rounds) for rounds in seatings}) == 1
        assert [seated(rounds[0]).index("heuristic") for rounds in seatings] == [0, 1, 2]
        for last in seatings[:, -1]:
            final = last.game.scores
            scores.append(final[last.players.index("heuristic")])
            shares.append((scores[-1] == max(final)) / final.count(max(final)))
    assert 0.5 in shares
    assert result.match_win_rate == pytest.approx(np.mean(shares))
    assert result.win_rate_by_seat["second"] == pytest.approx(np.mean(shares[1::3]))
    assert result.mean_score == pytest.approx(np.mean(scores))
    assert result.mean_score + 2 * result.opponent_mean_score == pytest.approx(360)
    assert result.roles["declarer"]["all"].rate_61_low is None


def test_a_partnership_agrees_with_its_records(tmp_path):
    result = evaluate_partnership(
        load_bot("heuristic"), "heuristic", "random", 200, record=tmp_path / "games.jsonl"
    )
    records = list(read_records(tmp_path / "games.jsonl"))
    seatings = [seated(record)[1:] for record in records[:3]]
    assert seatings == [("HeuristicBot", "random"), ("random", "HeuristicBot"), ("random", "random")]
    first, second, without = np.reshape([not record.game.declarer_won for record in records], (200, 3)).mean(
        0
    )
    assert result.gain == pytest.approx(100 * ((first + second) / 2 - without))
    assert (result.defender_win_rate, result.partners_win_rate) == pytest.approx(
        ((first + second) / 2, without)
    )
    assert 0 < result.gain_low < result.gain < result.gain_high


def test_a_deterministic_bot_is_level_with_itself_yet_the_intervals_have_width():
    deals = evaluate_deals("heuristic", "heuristic", 50)
    assert deals.edge_low < deals.edge == 0 < deals.edge_high
    assert evaluate_partnership("heuristic", "heuristic", "heuristic", 50).gain == 0
    matches = evaluate_matches("heuristic", "heuristic", 50)
    assert matches.match_win_rate == pytest.approx(1 / 3)
    assert matches.match_win_low < 0.33 < 0.34 < matches.match_win_high
    assert 3 <= matches.mean_rounds <= 8


def test_a_deals_cards_depend_on_the_seed_and_its_number_alone(tmp_path):
    def cards(bot, deals, seed):
        path = tmp_path / f"{deals}-{seed}.jsonl"
        evaluate_deals(bot, "random", deals, seed, record=path)
        return [record.game.dealt for record in read_records(path)]

    many = cards("heuristic", 30, seed=0)
    assert cards("evaluation_bots:Chatty", 20, seed=0) == many[:40]
    assert not set(cards("heuristic", 30, seed=1)) & set(many)
    assert not {Tables(30, seed=0).game(row).dealt for row in range(30)} & set(many)


def test_a_bot_objects_past_does_not_matter():
    bot = load_bot("random")
    assert evaluate_deals(bot, "random", 100) == evaluate_deals(bot, "random", 100)


@pytest.mark.usefixtures("eager_workers")
def test_workers_change_no_result(tmp_path):
    bots = (write_policy(tmp_path / "policy.onnx", seed=0), "random", "evaluation_bots:Chatty")
    results = [
        evaluate_partnership(*bots, 60, workers=count, sample=True, record=tmp_path / f"{count}.jsonl")
        for count in (1, 2)
    ]
    assert results[0] == results[1]
    assert (tmp_path / "1.jsonl").read_bytes() == (tmp_path / "2.jsonl").read_bytes()
    assert not multiprocessing.active_children()


@pytest.mark.usefixtures("eager_workers")
def test_one_object_in_two_roles_stays_one_in_a_worker():
    bot = load_bot("random")
    bot.deals_per_batch = 10
    assert evaluate_deals(bot, bot, 60, workers=1) == evaluate_deals(bot, bot, 60, workers=2)


def test_a_worker_gets_the_policy_that_was_loaded_though_its_file_has_changed(tmp_path):
    path = write_policy(tmp_path / "policy.onnx", seed=0)
    player, views = Player(tmp_path), Tables(50, seed=0).views()
    write_policy(path, seed=1)
    loaded = player.bot.act_batch(views)
    assert (pickle.loads(pickle.dumps(player)).bot.act_batch(views) == loaded).all()
    assert (load_bot(path).act_batch(views) != loaded).any()


@pytest.mark.parametrize("ruleset", RULESETS, ids=lambda ruleset: ruleset.name)
def test_the_runner_streams_each_deals_sample_in_order(ruleset):
    bots = ["evaluation_bots:Lowest", "heuristic"]
    streaming = runner.Runner([*map(Player, bots)], seed=2, ruleset=ruleset)
    measure = streaming.measure
    results = list(streaming.stream([(0, 1)], measure.seatings, Deals.of(20, seed=2)))
    assert [(played.rounds["deal"][0], played.deals) for played in results] == [(0, 8), (8, 8), (16, 4)]
    samples = np.concatenate([measure.samples(measure.outcomes(played.by_seating)) for played in results])
    for deals in (8, 20):
        assert samples[:deals].mean() == pytest.approx(evaluate_deals(*bots, deals, 2, ruleset=ruleset).edge)


def test_a_small_job_starts_no_workers(monkeypatch):
    clock = itertools.chain([0, 60], itertools.count(60, 0.1))  # The first batch compiles the kernels.
    monkeypatch.setattr(runner, "time", SimpleNamespace(perf_counter=clock.__next__))
    monkeypatch.setattr(runner, "PoolExecutor", None)
    assert evaluate_deals("heuristic", "random", 5_000, workers=2).deals == 5_000


def test_search_bots_get_small_batches_and_fast_bots_large_ones():
    bots = ("heuristic", Raises(), "pimc:2", "oracle")
    runners = [runner.Runner([Player("random"), Player(bot)]) for bot in bots]
    assert [len(each.split((0, 1), Deals.of(2048, seed=0))) for each in runners] == [2, 256, 2048, 2048]


@pytest.mark.parametrize(
    ("bot", "fault"),
    [
        ("Raises", "raised KeyError: 'no idea'"),
        ("RaisesInBatch", "raised KeyError: 'no idea'"),
        ("Exits", "raised SystemExit"),
        ("Revokes", "took an illegal action"),
        ("OutOfRange", "not 99"),
        ("ForgetsToReturn", "not None"),
    ],
)
@pytest.mark.parametrize("evaluate", [evaluate_deals, evaluate_matches])
def test_a_bots_fault_comes_with_the_record_of_that_very_position(evaluate, bot, fault):
    with pytest.raises(BotError, match=fault) as caught:
        evaluate("heuristic", f"evaluation_bots:{bot}", 100)
    record = parse_record(caught.value.record)
    seat = record.game.to_move
    assert is_cursed(record.game.view(seat))
    assert record.players[seat] == f"evaluation_bots:{bot}"
    message, line = str(caught.value).splitlines()
    assert message.startswith(f"evaluation_bots:{bot}, in seat {seat} of deal {record.info['deal']},")
    assert line == caught.value.record


def test_a_fault_of_a_whole_batch_is_not_pinned_on_a_deal():
    class OnlyOne(Bot):
        def act_batch(self, views):
            return load_bot("heuristic").act_batch(views[:1])

    with pytest.raises(BotError, match="at once and on none alone"):
        evaluate_deals(OnlyOne(), "random", 10)


@pytest.mark.usefixtures("eager_workers")
def test_workers_report_the_same_fault_as_one_process():
    messages = []
    for count in (1, 2):
        with pytest.raises(BotError) as caught:
            evaluate_deals("evaluation_bots:Raises", "random", 500, seed=1, workers=count)
        messages.append(str(caught.value))
    assert parse_record(caught.value.record).info["deal"] >= 16, "the fault must arise in a worker"
    assert messages[0] == messages[1]
    assert not multiprocessing.active_children()


@pytest.mark.usefixtures("eager_workers")
def test_a_bot_that_kills_every_worker_is_an_error_and_no_hang():
    with pytest.raises(BotError, match=r"died each time it played deals 2 to 2: .*KillsWorker") as caught:
        evaluate_deals("evaluation_bots:KillsWorker", "random", 10, workers=2)
    assert parse_record(caught.value.record).info["deal"] == 2
    assert not multiprocessing.active_children()


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"deals": 0}, "deals must be"),
        ({"deals": 10**12}, "deals must be"),
        ({"seed": -1}, "seed must be"),
        ({"seed": None}, "seed must be"),
        ({"workers": 0}, "workers must be"),
        ({"executor": 2}, "executor must be"),
        ({"resume": True}, "resume needs"),
        ({"sprt": "0,5"}, "sprt must be a list"),
        ({"sprt": (0, float("nan"))}, "a lower edge and then a higher"),
        ({"start_at": "plays"}, "did you mean 'play'"),
        ({"bot": "heurstic"}, "did you mean 'heuristic'"),
        ({"bot": type("Local", (Bot,), {})(), "workers": 2}, "cannot be sent to other processes"),
    ],
)
def test_bad_input_names_its_cause(options, cause):
    with pytest.raises(SkatError, match=cause):
        evaluate_deals(**{"bot": "random", "opponent": "random", **options})


def test_csv_holds_what_json_holds_and_no_formula(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    result = evaluate_deals(write_policy(Path('=SUM(1,"2").onnx'), seed=0), "heuristic", 20)
    (row,) = csv.DictReader(io.StringIO(result.to_csv()))
    assert row["bot"] == '\'=SUM(1,"2").onnx'
    assert float(row["edge"]) == result.edge < 0
    assert float(row["roles.defender.all.mean_points"]) == result.roles["defender"]["all"].mean_points


@pytest.mark.parametrize("kind", ["deals", "matches", "partner"])
def test_the_format_keeps_its_fixtures_keys_and_figures(kind):
    result = {
        "deals": lambda: evaluate_deals("random", "random", 20),
        "matches": lambda: evaluate_matches("random", "random", 5),
        "partner": lambda: evaluate_partnership("random", "random", "random", 20),
    }[kind]()
    with (Path(__file__).parents[1] / "fixtures" / f"eval-{kind}-v1.csv").open() as file:
        (stored,) = csv.DictReader(file)
    (found,) = csv.DictReader(io.StringIO(result.to_csv()))
    del stored["skat_env"]
    for key, text in stored.items():
        assert found[key] == text or float(found[key]) == pytest.approx(float(text)), key
    json.dumps(result.to_dict(), allow_nan=False)
