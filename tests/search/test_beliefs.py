"""Beliefs: their projection, the games that they deal, and their specs."""

import pickle
from itertools import islice

import numpy as np
import onnx
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from search.test_sampling import RULESETS, endgames, layouts_that_fit, random_positions, replayed
from tournament_referee import positions

from skat_env import Game, Match, SkatError, load_belief, load_bot
from skat_env.encoding.encodings import observation_layout
from skat_env.game import find_ruleset

UNIFORM = load_belief("uniform")
VIEW = random_positions(0, "dealer-declares")[12].view(1)


def places_in(hands, view):
    """[32, 3]: ones for where the cards lie that the view hides."""
    places = np.zeros((32, 3))
    for card in set(range(32)) - {*view.hand, *view.plays, *view.discards, *view.open_hand}:
        holders = [steps - 1 for steps in (1, 2) if card in hands[(view.seat + steps) % 3]]
        places[card, holders or 2] = 1
    return places


def noise(seed, spread=1.0, zeros=0.0):
    generator = np.random.default_rng(seed)
    weights = np.exp(spread * generator.normal(size=(32, 3))) * (generator.random((32, 3)) >= zeros)
    return lambda view: weights


def make_noise():
    return noise(0)


def prefers_clubs(view):
    return np.ones((32, 3)) + np.outer(np.arange(32) < 8, [9, 0, 0])


def each_kind_of_position(ruleset):
    found = {}
    for seed in range(40 if ruleset == "tournament" else 1):
        for real in random_positions(seed, ruleset):
            kind = (real.phase, real.is_hand, real.announcement == "ouvert", real.declarer is None)
            found.setdefault((*kind, len(real.discards), len(real.plays) // 10), real)
    return list(found.values())


def constant_network(path, logits, ruleset="dealer-declares", outputs=("hidden_cards",)):
    """A file whose `hidden_cards` are the same for each view. Any `logits` are zeros."""
    rules, helper = find_ruleset(ruleset), onnx.helper
    size, rows = (
        observation_layout(rules).size,
        {"hidden_cards": logits, "logits": np.zeros(rules.num_actions)},
    )
    nodes, constants, results = [], [], []
    for name in outputs:
        row = np.float32(rows[name])
        arrays = {
            "weight": np.zeros((size, row.size), "f"),
            "bias": row.ravel(),
            "shape": np.int64([-1, *row.shape]),
        }
        constants += [onnx.numpy_helper.from_array(array, name + key) for key, array in arrays.items()]
        nodes.append(
            helper.make_node("Gemm", ["observation", name + "weight", name + "bias"], [name + "flat"])
        )
        nodes.append(helper.make_node("Reshape", [name + "flat", name + "shape"], [name]))
        results.append(helper.make_tensor_value_info(name, onnx.TensorProto.FLOAT, ["N", *row.shape]))
    observation = helper.make_tensor_value_info("observation", onnx.TensorProto.FLOAT, ["N", size])
    graph = helper.make_graph(nodes, "constant", [observation], results, constants)
    onnx.save(helper.make_model(graph, ir_version=8, opset_imports=[helper.make_opsetid("", 17)]), path)
    return path


@pytest.mark.parametrize("ruleset", RULESETS)
def test_uniform_is_the_mean_of_a_full_enumeration(ruleset):
    for real in endgames(ruleset)[-2:]:
        for view in map(real.view, range(3)):
            mean = np.mean([places_in(hands, view) for hands in layouts_that_fit(real, view.seat)], axis=0)
            assert UNIFORM(view) == pytest.approx(mean, abs=1e-12)


@pytest.mark.parametrize("ruleset", RULESETS)
@pytest.mark.parametrize("spec", ["uniform", "default", noise(1, spread=30, zeros=0.5)])
def test_each_seat_has_a_belief_in_each_phase_and_its_games_fit(spec, ruleset):
    belief, reals = load_belief(spec), each_kind_of_position(ruleset)
    assert {real.phase for real in reals} == set(reals[0].ruleset.phase_names)
    for real in reals:
        views = [real.view(seat) for seat in range(3)]
        for view, chances in zip(views, belief.batch(views), strict=True):
            truth = places_in(real.hands, view)
            assert chances == pytest.approx(belief(view), abs=1e-4)
            assert chances.sum(axis=1) == pytest.approx(truth.sum(axis=1))
            assert (chances[truth == 1] > 0).all()
            if real.phase != "discard":  # There a defender cannot tell how many cards the declarer holds.
                assert chances.sum(axis=0) == pytest.approx(truth.sum(axis=0))
            for game in view.sample_games(2, 0, belief):
                assert game.view(view.seat) == view
                assert replayed(game, *game.dealt, game.actions).struct[0] == game.struct[0]


@pytest.mark.parametrize("ruleset", RULESETS)
def test_a_round_of_a_match_has_a_belief(ruleset):
    match = Match(3, ruleset=ruleset, max_rounds=2)
    for _ in islice(positions(3, match), 0, None, 7):
        view = match.view(1)
        assert view.sample_games(1, 0, "default")[0].view(1) == view
    assert len(match.rounds) == 2


@pytest.mark.parametrize(
    ("ruleset", "step"), [*(("dealer-declares", step) for step in (0, 5, 17, 26)), ("tournament", 1)]
)
@pytest.mark.parametrize("spec", ["default", noise(2, spread=2)])
def test_the_games_have_the_beliefs_marginals(spec, ruleset, step):
    real, count = random_positions(1, ruleset)[step], 4000
    view = real.view(((real.declarer or 0) + 1) % 3)
    chances = load_belief(spec)(view)
    hands = np.concatenate([game.struct["hands"] for game in view.sample_games(count, 0, spec)])
    held = (hands[:, [(view.seat + 1) % 3, (view.seat + 2) % 3], None] >> np.arange(32) & 1).mean(axis=0).T
    errors = np.sqrt(chances * (1 - chances) / count)[:, :2]
    assert (abs(held - chances[:, :2]) <= 4.5 * errors + 2 / count).all()
    assert abs(chances - UNIFORM(view)).max() > 0.2 or spec == "default"


@settings(max_examples=60)
@given(st.integers(0, 2**32), st.integers(0, 33), st.sampled_from([0, 1, 10, 100]), st.floats(0, 1))
def test_any_weights_are_projected_once_and_for_all(seed, step, spread, zeros):
    view = random_positions(seed, "dealer-declares")[step].view(seed % 3)
    belief, uniform = load_belief(noise(seed, spread, zeros)), UNIFORM(view)
    chances = belief(view)
    assert (chances[(uniform == 0) | (uniform == 1)] == uniform[(uniform == 0) | (uniform == 1)]).all()
    assert chances.sum(axis=1) == pytest.approx(uniform.sum(axis=1))
    assert load_belief(lambda view: chances)(view) == pytest.approx(chances, abs=1e-5)
    assert all(game.view(view.seat) == view for game in view.sample_games(3, seed, belief))


def test_the_projection_is_sinkhorns():
    uniform, weights = UNIFORM(VIEW), noise(3)(VIEW)
    hidden = uniform.any(axis=1)
    scaled = (weights * (uniform > 0))[hidden]
    for _ in range(2000):
        scaled *= uniform.sum(axis=0) / scaled.sum(axis=0)
        scaled /= scaled.sum(axis=1, keepdims=True)
    assert load_belief(noise(3))(VIEW)[hidden] == pytest.approx(scaled, abs=1e-5)


def test_a_belief_that_knows_the_cards_deals_them():
    for real in random_positions(4, "dealer-declares")[2::5]:
        view = real.view(2)
        truth = places_in(real.hands, view).astype(bool)
        assert {game.hands for game in view.sample_games(50, 0, lambda view: truth)} == {real.hands}  # noqa: B023


def test_a_seed_repeats_the_games():
    first, again, other = (
        [game.hands for game in VIEW.sample_games(5, seed, noise(0))] for seed in (1, 1, 2)
    )
    assert first == again != other
    assert VIEW.sample_games(0, belief="uniform") == []
    assert load_belief().batch([]).shape == (0, 32, 3)


@pytest.mark.parametrize(
    ("function", "words"),
    [
        (lambda view: np.ones((3, 32)), r"the shape \[3, 32\], not \[32, 3\]"),
        (lambda view: np.full((32, 3), np.nan), "NaN"),
        (lambda view: np.full((32, 3), np.inf), "infinite"),
        (lambda view: -np.ones((32, 3)), "negative"),
        (lambda view: None, "a NoneType that is no array"),
        (lambda view: 1 / 0, "<lambda> failed: ZeroDivisionError"),
    ],
)
def test_a_functions_fault_is_named(function, words):
    with pytest.raises(SkatError, match=words):
        VIEW.sample_games(1, belief=function)


def test_a_file_a_run_a_policy_and_a_factory_are_beliefs(tmp_path):
    logits, expected = np.log(noise(0)(VIEW)), load_belief(noise(0))(VIEW)
    policy = constant_network(tmp_path / "policy.onnx", logits, outputs=("logits", "hidden_cards"))
    file = constant_network(tmp_path / "belief.onnx", logits)
    for spec in (file, str(tmp_path), load_bot(policy), f"{__name__}:make_noise"):
        belief = load_belief(spec)
        assert load_belief(belief) is belief
        assert pickle.loads(pickle.dumps(belief))(VIEW) == pytest.approx(expected, abs=1e-5)
    assert (load_belief(f"{__name__}:prefers_clubs")(VIEW) == load_belief(prefers_clubs)(VIEW)).all()
    assert load_belief(" Uniform ").identity == UNIFORM.identity != load_belief(file).identity


@pytest.mark.parametrize(
    ("ruleset", "name"), [("dealer-declares", "ppo-v2"), ("tournament", "ppo-tournament-v1")]
)
def test_a_policy_that_reads_options_has_a_belief_for_a_seat_without_any(tmp_path, ruleset, name):
    model, helper = onnx.load_from_string(load_bot(name).content), onnx.helper
    weight = np.random.default_rng(0).normal(size=(find_ruleset(ruleset).num_actions, 96)).astype("f")
    model.graph.initializer.append(onnx.numpy_helper.from_array(weight, "head"))
    model.graph.initializer.append(onnx.numpy_helper.from_array(np.int64([-1, 32, 3]), "places"))
    model.graph.node.append(helper.make_node("Tanh", ["logits"], ["bounded"]))
    model.graph.node.append(helper.make_node("MatMul", ["bounded", "head"], ["flat"]))
    model.graph.node.append(helper.make_node("Reshape", ["flat", "places"], ["hidden_cards"]))
    model.graph.output.append(helper.make_tensor_value_info("hidden_cards", onnx.TensorProto.FLOAT, None))
    onnx.save(model, tmp_path / "policy.onnx")
    belief = load_belief(tmp_path)
    views = [real.view(seat) for real in each_kind_of_position(ruleset) for seat in range(3)]
    together = belief.batch(views)
    assert together == pytest.approx(np.array([belief(view) for view in views]), abs=1e-4)
    assert together.sum(axis=1) == pytest.approx(UNIFORM.batch(views).sum(axis=1))
    assert belief.batch([]).shape == (0, 32, 3)


def test_a_files_fault_is_named(tmp_path):
    path, logits = tmp_path / "belief.onnx", np.zeros((32, 3))
    with pytest.raises(SkatError, match="for the ruleset tournament, not dealer-declares"):
        load_belief(constant_network(path, logits, "tournament"))(VIEW)
    with pytest.raises(SkatError, match=r"hidden_cards has shape \[1, 3, 32\]"):
        load_belief(constant_network(path, logits.T))
    with pytest.raises(SkatError, match="NaN"):
        load_belief(constant_network(path, logits + np.nan))(VIEW)
    logits[[*VIEW.hand]] = -np.inf
    assert load_belief(constant_network(path, logits))(VIEW).sum() == pytest.approx(UNIFORM(VIEW).sum())


@pytest.mark.parametrize(
    ("spec", "words"),
    [
        ("defualt", "did you mean 'default'"),
        ("", "unknown belief"),
        ("runs/none.onnx", "no belief file or run folder"),
        ("ppo", "no output hidden_cards"),
        (load_bot("ppo"), "no output hidden_cards"),
        (load_bot("heuristic"), "not HeuristicBot"),
        ("no_such_module:belief", "cannot load the belief"),
        ("os:getpid", "cannot load the belief 'os:getpid'.*not int"),
        (np.ones((32, 3)), "not ndarray"),
    ],
)
def test_a_bad_spec_names_its_fault(spec, words):
    with pytest.raises(SkatError, match=words):
        load_belief(spec)


def test_a_belief_takes_a_view_and_no_game():
    with pytest.raises(SkatError, match="takes a view"):
        UNIFORM(Game.deal(0))
