"""`skat learn-belief`, and the beliefs that it made for the package."""

import json
from pathlib import Path

import numpy as np
import pytest

from skat_env import Game, load_belief
from skat_env.analysis.belief_scores import score_belief
from skat_env.bots.loading import shipped_policies
from skat_env.engine.state import DISCARDING, PLAYING
from skat_env.evaluation import self_play
from skat_env.records import read_records
from skat_training.belief.features import FeatureReader
from skat_training.belief.games import Players, examples
from skat_training.belief.network import network_inputs
from skat_training.belief.settings import BeliefConfig, load_belief_config

RULESETS = ["dealer-declares", "tournament"]
SHIPPED = Path(__file__).parents[2] / "checkpoints/beliefs"
TINY = """\
ruleset = "tournament"
players = [{ bot = "heuristic" }]
deals = 1500
batch_size = 128
learning_rate = 0.01
suit_width = 16
deal_width = 16
blocks = 1
"""


def skills(belief, records):
    return {role: figures["skill"] for role, figures in score_belief(belief, records).to_dict().items()}


def own_games(folder, bot, ruleset, deals):
    self_play(bot, folder / "games.jsonl", deals=deals, seed=5, ruleset=ruleset)
    return read_records(folder / "games.jsonl")


def positions_of(ruleset, deals, *players, **settings):
    config = BeliefConfig(ruleset=ruleset, players=[*players], **settings)
    return Players(config, np.random.default_rng(0)).positions(deals)


def test_a_tiny_run_learns_a_belief(skat, tmp_path):
    Path("tiny.toml").write_text(TINY)
    learned = skat("learn-belief", tmp_path / "tiny.toml", "--out", "new/mine.onnx", "--set", "seed=3")
    assert learned.status == 0, learned.errors
    assert skills("new/mine.onnx", own_games(tmp_path, "heuristic", "tournament", 60))["defender"] > 0.08
    metadata = load_belief("new/mine.onnx").network.metadata
    assert metadata["training"]["belief_config"]["seed"] == 3
    assert str(tmp_path) not in json.dumps(metadata)
    assert "new/mine.onnx exists" in skat("learn-belief", "tiny.toml", "--out", "new/mine.onnx").errors


@pytest.mark.parametrize(
    ("change", "words"),
    [
        ("deal=5", "unknown key 'deal' (did you mean 'deals'"),
        ("deals=0", "deals = 0: it should be greater"),
        ("version=2", "version = 2"),
        ("ruleset=ramsch", "unknown ruleset 'ramsch'"),
        ("defender_leads=0.5", "defender_leads would have no effect"),
        ("biases.gran=1", "did you mean 'grand'"),
        ("players=[]", "at least 1 item"),
        ("players=[{share=1}]", "the key players.0.bot is missing"),
        ("players=[{bot='heuristic', shares=1}]", "did you mean 'share'"),
        ("players=[{bot='heuristic', temperature=1}]", "heuristic is no policy"),
        ("players=[{bot='heuristic'}]", "biases would have no effect"),
        ("players=[{bot='ppo-v2'}]", "ppo-v2 plays the ruleset dealer-declares"),
    ],
)
def test_a_bad_setting_is_named_before_any_training(skat, change, words):
    refused = skat("learn-belief", "tournament", "--out", "mine.onnx", "--set", change)
    assert (refused.status, len(refused.errors.splitlines())) == (2, 1)
    assert words in refused.errors
    assert not Path("mine.onnx").exists()


def test_a_bad_config_or_output_is_named(skat):
    assert "did you mean 'tournament'" in skat("learn-belief", "turnament", "--out", "mine.onnx").errors
    assert "ends in .onnx" in skat("learn-belief", "tournament", "--out", "mine").errors


@pytest.mark.parametrize("ruleset", RULESETS)
@pytest.mark.parametrize("seat", range(3))
def test_labels_and_features_fit_the_uniform_belief_in_every_phase(ruleset, seat):
    positions = positions_of(ruleset, 300, {"bot": "heuristic", "random_moves": 0.3})
    views, places = examples(positions, np.full(len(positions), seat))
    uniform = load_belief("uniform").batch(views)
    truth = places[:, :, None] == np.arange(3)
    assert (truth.any(axis=2) == uniform.any(axis=2)).all()
    assert (uniform[truth] > 0).all()
    seen = FeatureReader(load_belief_config(ruleset, {}).rules)(**network_inputs(views))
    assert (seen.possible.mT.numpy()[uniform > 0] == 1).all()
    is_sure = views["public"]["phase"] != DISCARDING
    assert (seen.sizes.numpy() == truth.sum(axis=1))[is_sure].all()


def test_the_features_tell_how_each_card_was_played():
    hands = [
        "CJ CA CT CK CQ C9 C8 C7 SA S7",
        "SJ ST SK SQ S9 S8 HA HT HK HQ",
        "HJ DJ H9 H8 H7 DA DT DK DQ D9",
    ]
    game = Game(hands, "D8 D7", declarer=0)
    for action in ("D8", "D7", "clubs", "S7", "SK", "DJ", "H7"):
        game.apply(action)
    seen = FeatureReader(game.ruleset)(**network_inputs(game.view(1).struct))
    # A card's flags: for the viewer, the declarer and the two defenders, five kinds of play each.
    first = seen.suits.shape[2] - 5 - 8 * 24
    flags = seen.suits[0, :, first : first + 8 * 24].reshape(32, 24)[:, :20].reshape(32, 4, 5)
    found = {game.ruleset.action_names[card]: (role, kind) for card, role, kind in flags.nonzero().tolist()}
    assert found == {"S7": (1, 4), "SK": (0, 3), "H7": (3, 4)}  # The jack is a trump, and so in no suit.


def test_biases_and_leads_vary_the_deals():
    def grand_share(**settings):
        public = positions_of("dealer-declares", 400, {"bot": "ppo-v2"}, **settings)["public"]
        public = public[public["phase"] == PLAYING]
        return np.array(
            [(public["contract"] == 4).mean(), (public["first_leader"] != public["declarer"]).mean()]
        )

    plain, varied = grand_share(), grand_share(biases={"grand": 1000}, defender_leads=0.5)
    assert plain[0] < 0.3
    assert plain[1] == 0
    assert varied == pytest.approx([0.5, 0.5], abs=0.1)


@pytest.mark.parametrize("ruleset", RULESETS)
def test_a_shipped_belief_is_what_its_config_makes_and_no_policy(ruleset):
    training = load_belief(SHIPPED / f"{ruleset}.onnx").network.metadata["training"]
    assert training["belief_config"] == load_belief_config(ruleset, {}).model_dump()
    assert ruleset not in shipped_policies()


@pytest.mark.parametrize(("ruleset", "bot"), [("dealer-declares", "ppo-match"), ("tournament", "heuristic")])
def test_a_shipped_belief_has_skill_in_both_roles(ruleset, bot, tmp_path):
    found = skills("default", own_games(tmp_path, bot, ruleset, 100))
    assert found["defender"] > 0.1
    assert found["declarer"] > 0


@pytest.mark.parametrize("ruleset", RULESETS)
def test_a_shipped_belief_ignores_the_match(ruleset):
    positions = positions_of(ruleset, 10, {"bot": "heuristic"})
    views, _ = examples(positions, np.zeros(len(positions), np.int64))
    in_match = views.copy()
    for field, value in {"scores": [250, 40, 130], "target": 301, "round_index": 4, "max_rounds": 12}.items():
        in_match["public"][field] = value
    assert (load_belief("default").batch(views) == load_belief("default").batch(in_match)).all()


def test_the_default_belief_holds_for_xskat(outside_data):
    found = skills("default", read_records(outside_data / "xskat_selfplay.sgf", ruleset="tournament"))
    assert found["defender"] >= 0.18
    assert found["declarer"] >= 0.04
