"""An edge by phase, and from a start after the deal."""

import shlex
import sys

import numpy as np
import pytest

from skat_env import MixedBot
from skat_env.evaluation import BotError, evaluate_deals, evaluate_response, read_deals, self_play
from skat_env.records import read_records


@pytest.mark.parametrize(
    ("options", "phases"),
    [
        ({}, "declaration declarer defender"),
        ({"ruleset": "tournament"}, "auction declaration declarer defender"),
        ({"ruleset": "tournament", "start_at": "declaration"}, "declaration declarer defender"),
        ({"start_at": "play"}, "declarer defender"),
    ],
)
def test_a_phases_edge_is_that_of_a_mixed_bot(options, phases):
    result = evaluate_deals("random", "heuristic", 40, by_phase=True, **options)
    assert list(result.to_dict()["phases"]) == phases.split()
    for phase, found in result.phases.items():
        mixed = evaluate_deals(MixedBot("heuristic", **{phase: "random"}), "heuristic", 40, **options)
        assert found == {"edge": mixed.edge, "edge_low": mixed.edge_low, "edge_high": mixed.edge_high}


@pytest.mark.parametrize("start_at", ["declaration", "play"])
def test_after_the_auction_each_bot_declares_each_deal(tmp_path, start_at):
    options = {"start_at": start_at, "ruleset": "tournament"}
    result = evaluate_deals("heuristic", "random", 200, record=tmp_path / "games.jsonl", **options)
    records = list(read_records(tmp_path / "games.jsonl"))
    leads = []
    for record, names in zip(records, [("heuristic", "random"), ("random", "heuristic")] * 200, strict=True):
        assert tuple(np.roll(record.players, -record.game.declarer)) == (*names, names[1])
        own, *others = np.roll(record.game.scores, -record.game.declarer)
        leads.append(own - np.mean(others))
    assert list(result.samples) == list(np.subtract(leads[::2], leads[1::2]))
    assert result.points - result.opponent_points == pytest.approx(result.edge)
    assert len({(record.game.dealt, record.game.declarer) for record in records}) == 200
    level = evaluate_deals("heuristic", "heuristic", 50, record=tmp_path / "few.jsonl", **options)
    assert not level.samples.any()
    few = [record.game.dealt for record in read_records(tmp_path / "few.jsonl")]
    assert few == [record.game.dealt for record in records[:100]]


@pytest.mark.parametrize("ruleset", ["dealer-declares", "tournament"])
def test_a_records_own_moves_are_made_up_to_the_start(tmp_path, ruleset):
    def declared(path):
        games = (record.game for record in read_records(path))
        return [game.actions[: -len(game.plays)] for game in games if game.plays]

    own, again = tmp_path / "own.jsonl", tmp_path / "again.jsonl"
    self_play(MixedBot("heuristic", declaration="random"), own, 30, ruleset=ruleset)
    result = evaluate_deals("heuristic", "random", starts=own, start_at="play", record=again)
    assert (result.deals, result.to_dict()["start_at"]) == (len(declared(own)), "play")
    assert declared(again)[::2] == declared(again)[1::2] == declared(own)
    response = evaluate_response("heuristic", "random", read_deals(own, start_at="play"))
    assert response.declarer_gain + response.defender_gain == pytest.approx(response.gain)


def test_a_record_from_a_start_says_how_many_actions_were_given(tmp_path):
    evaluate_deals("random", "heuristic", 2, start_at="play", record=tmp_path / "games.jsonl")
    assert [record.info["given_actions"] for record in read_records(tmp_path / "games.jsonl")] == [3] * 4


def test_a_program_that_fails_in_a_mix_is_blamed_in_its_own_deal():
    answer = "print(json.dumps({'action': json.loads(input())['legal'][0]}), flush=True)"
    program = shlex.join([sys.executable, "-c", f"import json\nfor _ in range(3): {answer}"])
    with pytest.raises(BotError, match="of deal 3"):
        evaluate_deals(MixedBot("heuristic", declaration=f"cmd:{program}"), "heuristic", 8)
