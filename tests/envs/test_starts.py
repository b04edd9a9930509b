"""Given deals, from a given phase: reading them, and each environment's use of them."""

import copy
import pickle
from functools import partial

import gymnasium
import numpy as np
import pytest
from gymnasium.utils.env_checker import check_env
from pettingzoo.test import api_test, parallel_api_test, seed_test

import skat_env
from skat_env import BatchEnv, Game, Match, SkatError, load_bot, starts
from skat_env.bots import choose_action
from skat_env.bots.heuristic import HeuristicBot
from skat_env.bots.playout import play_out
from skat_env.encoding import observe
from skat_env.engine.state import PASS
from skat_env.envs import SingleSeatEnv, SkatVectorEnv
from skat_env.game import Tables
from skat_env.records import Record, first_position, iss_line, read_records, to_arrays, write_records
from skat_env.starts import START_POINTS, advance, read_starts

RULESETS = ("dealer-declares", "tournament")
PHASES = {"dealer-declares": ("discard", "discard", "play"), "tournament": ("auction", "pickup", "play")}
each_ruleset = pytest.mark.parametrize("ruleset", RULESETS)
each_start = pytest.mark.parametrize("start_at", START_POINTS)


def phase_at(ruleset, start_at):
    return PHASES[ruleset][START_POINTS.index(start_at)]


def played(ruleset):
    """Random play, which differs from `heuristic`'s, with seat 0 leading."""
    tables = Tables(6, 5, ruleset=ruleset)
    tables.deal(declarers=0)
    games = map(Game.from_struct, play_out(tables.structs, load_bot("random", 1)))
    return [game for game in games if game.declarer is not None]


def passed_in():
    game = Game.deal(9, ruleset="tournament")
    while not game.is_over:
        game.apply(PASS)
    return game


def is_start_of(start, game):
    return start.dealt == game.dealt and start.actions == game.actions[: len(start.actions)]


def games_of(structs):
    return [Game.from_struct(table) for table in structs]


@pytest.fixture
def file(tmp_path, ruleset):
    write_records(tmp_path / "games.jsonl", played(ruleset))
    return tmp_path / "games.jsonl"


@pytest.fixture
def timid(monkeypatch):
    """`heuristic` passes in the deals in which seat 0 is forehand."""
    act_batch = HeuristicBot.act_batch

    def timidly(bot, views):
        return np.where(views["public"]["first_leader"] == 0, PASS, act_batch(bot, views))

    monkeypatch.setattr(HeuristicBot, "act_batch", timidly)


@each_ruleset
@each_start
def test_a_start_has_the_records_own_moves(file, ruleset, start_at):
    for start, game in zip(games_of(read_starts(file, start_at).tables), played(ruleset), strict=True):
        assert is_start_of(start, game)
        assert (start.phase, start.plays) == (phase_at(ruleset, start_at), ())


def test_games_that_never_get_so_far_are_counted_and_repeats_only_on_request(tmp_path):
    path, game = tmp_path / "games.jsonl", played("tournament")[0]
    write_records(path, [passed_in(), Game.deal(1, ruleset="tournament"), game, game])
    assert (len(read_starts(path)), len(read_starts(path, most=2))) == (4, 2)
    late = read_starts(path, "play", distinct=True)
    assert (len(late), late.left_out) == (1, "1 passed in, 1 unfinished before the play, 1 repeated")


def test_the_scores_of_a_match_are_dropped(tmp_path):
    match = Match(0, max_rounds=2)
    while not match.is_over:
        match.apply(match.legal_actions()[0])
    write_records(tmp_path / "match.jsonl", match.rounds)
    second = games_of(read_starts(tmp_path / "match.jsonl", "play").tables)[1]
    assert (second.scores, second.in_match, second.dealt) == ((0, 0, 0), False, match.rounds[1].dealt)


def test_iss_games_take_the_named_ruleset_or_the_opponents(tmp_path):
    path = tmp_path / "games.sgf"
    path.write_text(iss_line(played("tournament")[0]))
    assert BatchEnv(1, starts=path, ruleset="tournament").ruleset.name == "tournament"
    opponent = HeuristicBot()
    opponent.rulesets = ("tournament",)
    assert SingleSeatEnv(opponent, starts=path).ruleset.name == "tournament"


def test_deals_that_heuristic_passes_in_are_skipped(timid):
    tables = Tables(30, 0, ruleset="tournament")
    advanced, kept = advance(tables.structs, "play")
    assert kept.tolist() == (tables.leader != 0).tolist()
    assert [game.dealt for game in games_of(advanced)] == [
        game.dealt for game in games_of(tables.structs[kept])
    ]

    batch = BatchEnv(30, 0, ruleset="tournament", start_at="play")
    batch.reset()
    assert {(game.phase, game.leader) for game in games_of(batch.tables.structs)} == {
        ("play", 1),
        ("play", 2),
    }

    env, twin = (skat_env.env(ruleset="tournament", start_at="play") for _ in range(2))
    env.reset(seed=1), twin.reset(seed=1)
    with pytest.raises(SkatError, match="passes these hands in"):
        env.reset(options={"hands": Game.deal(0).dealt.hands, "leader": 0})
    env.reset(), twin.reset()
    assert env.match.game.dealt == twin.match.game.dealt


@each_ruleset
@each_start
@pytest.mark.parametrize("has_file", [True, False])
def test_a_batch_shows_a_start_after_each_episode(file, ruleset, start_at, has_file):
    settings = {"starts": file} if has_file else {"ruleset": ruleset}
    batch = BatchEnv(24, 3, dtype="uint8", start_at=start_at, **settings)
    step, seen = batch.reset(), []
    assert not step.rewards.any()
    env = skat_env.env(start_at=start_at, **settings)
    env.reset(seed=3)
    assert env.match.game.struct == batch.tables.structs[:1]
    for _ in range(110):
        step = batch.step(batch.sample_actions())
        views = batch.views()
        np.testing.assert_equal(step[:3], (*observe(views, "uint8"), views["seat"]))
        seen += games_of(batch.tables.structs[step.terminated])
    assert {(start.phase, start.plays) for start in seen} == {(phase_at(ruleset, start_at), ())}
    if has_file:
        games = played(ruleset)
        assert all(any(is_start_of(start, game) for game in games) for start in seen)
        assert len({start.dealt for start in seen}) == len(games)
    else:
        assert len({start.dealt for start in seen}) == len(seen)


@each_ruleset
def test_without_a_file_heuristic_moves_on_the_seeds_cards_or_the_given_ones(ruleset):
    env, given = skat_env.env(ruleset=ruleset, start_at="play"), Game.deal(8, leader=1, ruleset=ruleset)
    options = {"hands": given.dealt.hands, "leader": 1, "declarer": given.declarer}
    for game, chosen in ((Game.deal(4, ruleset=ruleset), None), (given, options)):
        env.reset(seed=4, options=chosen)
        while game.phase != "play":
            game.apply(choose_action(HeuristicBot(), game))
        assert env.match.game.struct == game.struct


@each_ruleset
@pytest.mark.parametrize("has_file", [True, False])
@pytest.mark.parametrize("other", [{"threads": 3}, {"device": "cpu"}, {"reuse_buffers": True}])
def test_threads_devices_and_copies_draw_the_same_starts(file, ruleset, has_file, other):
    if "device" in other:
        pytest.importorskip("torch")
    settings = {"starts": file if has_file else None, "ruleset": ruleset, "start_at": "play"}
    plain, batch = BatchEnv(7, 2, **settings), BatchEnv(7, 2, **settings, **other)
    expected, found = plain.reset(), batch.reset()
    for turn in range(70):
        np.testing.assert_equal([np.asarray(each) for each in found], list(expected))
        if turn in (20, 40):
            batch = pickle.loads(pickle.dumps(batch)) if turn == 20 else copy.deepcopy(batch)
        actions = plain.sample_actions()
        expected, found = plain.step(actions), batch.step(actions)


@each_ruleset
@each_start
def test_a_turned_start_is_the_same_game_from_other_seats(file, ruleset, start_at):
    recorded = starts.Starts.of(file, start_at, None)
    tables = Tables(60, 0, ruleset=ruleset)
    recorded.seated((0, 1, 2), declarer=False).begin(tables.structs, tables.streams, np.ones(60, bool))
    by_skat = {start.skat: start for start in games_of(recorded.recorded)}
    for turned in games_of(tables.structs):
        start, replayed = by_skat[turned.skat], first_position(turned)
        for action in start.actions:
            replayed.apply(action)
        assert turned.struct == replayed.struct
        assert turned.hands[turned.leader] == start.hands[0]
    assert set(tables.leader.tolist()) == {0, 1, 2}


@each_ruleset
@pytest.mark.parametrize("has_file", [True, False])
@pytest.mark.parametrize(("role", "declarers"), [("any", {0, 1, 2}), ("declarer", {0}), ("defender", {1, 2})])
def test_the_learner_gets_its_role_in_every_episode(file, ruleset, has_file, role, declarers):
    settings = {"starts": file} if has_file else {"ruleset": ruleset}
    settings |= {"role": role, "start_at": "play", "illegal_action": "raise"}
    envs, env = SkatVectorEnv(30, **settings), SingleSeatEnv(**settings)
    _, infos = envs.reset(seed=0)
    for _ in range(25):
        assert set(infos["declarer"].tolist()) == declarers
        assert {game.phase for game in games_of(envs.tables.structs)} <= {"play", "over"}
        *_, infos = envs.step(infos["action_mask"].argmax(1))
    assert {env.reset(seed=seed)[1]["declarer"] for seed in range(20)} == declarers
    view = env.view()
    assert (view.phase, len(view.hand), view.to_move) == ("play", 10, 0)
    assert view.declarer == 0 or view.skat == view.discards == ()


@each_ruleset
@pytest.mark.filterwarnings("ignore:.*forfeits", "ignore::UserWarning:pettingzoo.test.api_test")
def test_the_libraries_checkers_pass(file, ruleset):
    name = {"dealer-declares": "Skat-v0", "tournament": "SkatTournament-v0"}[ruleset]
    for settings in ({"starts": file, "start_at": "declaration"}, {"ruleset": ruleset, "start_at": "play"}):
        api_test(skat_env.env(**settings), num_cycles=50)
        seed_test(partial(skat_env.env, **settings), num_cycles=20)
        parallel_api_test(skat_env.parallel_env(**settings), num_cycles=50)
        check_env(gymnasium.make(name, **settings).unwrapped, skip_render_check=True)
        assert gymnasium.make_vec(name, 2, **settings).reset(seed=0)[1]["declarer"].min() >= 0


@pytest.mark.parametrize("ruleset", ["tournament"])
@pytest.mark.parametrize("make", [skat_env.env, partial(BatchEnv, 2), SingleSeatEnv, SkatVectorEnv])
def test_bad_starts_are_refused_with_their_cause(file, tmp_path, make, monkeypatch):
    write_records(tmp_path / "passed.jsonl", [passed_in()])
    (tmp_path / "empty.jsonl").touch()
    for settings, cause in [
        ({"start_at": "plya"}, "did you mean 'play'"),
        ({"starts": 3}, "name of a record file"),
        ({"starts": file, "ruleset": "dealer-declares"}, "holds games of the ruleset tournament"),
        ({"starts": file, "mode": "match"}, "single rounds"),
        ({"start_at": "play", "mode": "match"}, "single rounds"),
        ({"starts": tmp_path / "empty.jsonl"}, "holds no deal"),
        ({"starts": tmp_path / "passed.jsonl", "start_at": "declaration"}, "1 passed in"),
    ]:
        with pytest.raises(SkatError, match=cause):
            make(**settings)
    monkeypatch.setattr(starts, "MAX_RECORDED_DEALS", 2)
    monkeypatch.setattr(starts, "read_records", None)  # No game is parsed.
    with pytest.raises(SkatError, match="over 2 deals"):
        make(starts=file)


@each_ruleset
@pytest.mark.parametrize("make", [skat_env.env, SingleSeatEnv])
def test_a_file_leaves_no_room_for_reset_options(file, make):
    with pytest.raises(SkatError, match="starts gives the deals, so reset takes no leader"):
        make(starts=file).reset(options={"leader": 1})


@each_ruleset
@each_start
def test_a_record_says_how_many_actions_came_with_the_start(tmp_path, ruleset, start_at):
    path = tmp_path / "out.jsonl"
    settings = {"ruleset": ruleset, "start_at": start_at, "record": path}
    batch, table = BatchEnv(num_envs=1, seed=0, **settings), skat_env.env(**settings)
    step = batch.reset()
    while not (step := batch.step(step.action_mask.argmax(1))).terminated[0]:
        pass
    table.reset(seed=0)
    while not (last := table.last())[2]:
        table.step(int(last[0]["action_mask"].argmax()))
    for env in (SingleSeatEnv(**settings), SkatVectorEnv(1, **settings)):
        info, is_over = env.reset(seed=0)[1], False
        while not is_over:
            _, _, is_over, _, info = env.step(info["action_mask"].argmax(-1))
    records = list(read_records(path))
    assert len(records) >= 4
    for record in records:
        game, given = first_position(record.game), 0
        while game.phase != phase_at(ruleset, start_at):
            game.apply(record.game.actions[given])
            given += 1
        assert record.info.get("given_actions", 0) == given
    assert list(to_arrays(record, players=record.players).action) == list(record.game.actions[given:])


def test_discards_that_an_import_made_up_give_no_start_at_the_play(tmp_path):
    path = tmp_path / "games.jsonl"
    game = Game.deal(0, ruleset="tournament")
    for action in ("bid", "pass", "pass", "pickup", *game.skat, "grand", "plain"):
        game.apply(action)
    write_records(path, [Record(game, info={"never_discarded": True}, conceded_by="declarer")])
    assert len(read_starts(path, "declaration")) == 1
    with pytest.raises(SkatError, match="1 unfinished before the play"):
        read_starts(path, "play")
