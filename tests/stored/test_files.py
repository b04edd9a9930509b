"""Records, pairings, pickles and HTTP requests of each release open whole."""

import json
import pickle

import pytest
from stored import evaluations, pickles, sessions
from stored.releases import FIRST, RULESETS, SECOND, differences, read_json, read_lines

from skat_env import Game, load_belief
from skat_env.evaluation import evaluate_deals
from skat_env.records import read_records

RECORDS = {
    FIRST / "records.jsonl": lambda path: evaluate_deals("heuristic", "random", 6, seed=5, record=path),
    SECOND / "tournament-records.jsonl": evaluations.recorded_evaluation,
}
PICKLES = [FIRST / "games.pickle", *(SECOND / f"{ruleset}.pickle" for ruleset in RULESETS)]


def short(path):
    return f"{path.parent.name}/{path.name}"


@pytest.mark.parametrize("path", RECORDS, ids=short)
def test_records_are_read_whole_and_written_alike(path, tmp_path):
    lines = path.read_text("utf-8").splitlines()
    assert [record.to_line() for record in read_records(path)] == lines
    RECORDS[path](tmp_path / "again.jsonl")
    assert (tmp_path / "again.jsonl").read_text("utf-8").splitlines() == lines


def test_pairings_are_written_alike_and_stored_ones_are_reused(tmp_path):
    """A pairing counts only for the code that played it, so the stored figures get today's settings."""

    def by_bots(folder):
        return {json.dumps(read_json(file)["settings"]["bots"]): file for file in folder.iterdir()}

    played = evaluations.kept_ladder(tmp_path).to_dict()
    new, old = by_bots(tmp_path), by_bots(SECOND / "tournament-pairings")
    assert (new.keys(), len(old)) == (old.keys(), 2)
    for bots, file in new.items():
        today, stored = read_json(file), read_json(old[bots])
        del stored["settings"]["code"]
        assert differences(today, stored) == []
        file.write_text(json.dumps(stored | {"settings": today["settings"]}))
    texts = [file.read_text() for file in new.values()]
    assert evaluations.kept_ladder(tmp_path).to_dict() == played
    assert [file.read_text() for file in new.values()] == texts, "a pairing was played again"


@pytest.mark.parametrize("path", PICKLES, ids=short)
@pytest.mark.parametrize("name", ["game", "match"])
def test_a_pickled_game_or_match_goes_on_as_it_did(path, name):
    things, future = pickle.loads(path.read_bytes())
    assert pickles.go_on(things[name]) == future[name]


@pytest.mark.parametrize("ruleset", RULESETS)
def test_a_clients_requests_get_the_same_answers(ruleset):
    with sessions.server() as send:
        for old in read_lines(SECOND / f"{ruleset}-http.jsonl"):
            answer = send(*old["request"])
            assert differences(answer, [old["status"], old["answer"]]) == [], old["request"]


def test_a_belief_file_gives_the_same_chances():
    belief = load_belief(FIRST.parent / "belief-v1.onnx")
    chances = belief(Game.deal(seed=7).view(1))[:2].ravel()
    assert chances == pytest.approx([0.4912, 0.4679, 0.0409, 0.2487, 0.7305, 0.0207], abs=1e-3)
