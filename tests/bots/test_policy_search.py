"""`POLICY+search`: its belief, its exact endgames, its matches and its specs."""

import pickle
import random
import shutil

import numpy as np
import pytest
from bots.test_search_bots import all_fitting_deals, hidden_cards
from hypothesis import given, settings
from hypothesis import strategies as st
from search.test_beliefs import constant_network, places_in, prefers_clubs
from search.test_solver import after, random_game
from tournament_deals import mover_view, play_deals
from training_runs import tiny, trainer_for

from skat_env import Game, Match, SkatError, load_belief, load_bot
from skat_env.analysis.hints import ask
from skat_env.bots import beliefs
from skat_env.bots.loading import parse_spec, source_files
from skat_env.bots.searching import DEFAULT_WORLDS, SearchBot
from skat_env.bots.searching.candidates import likeliest_openings
from skat_env.bots.searching.race import FIRST_WORLDS, Race
from skat_env.bots.searching.values import match_chances, move_values
from skat_env.bots.sources import shipped_policies
from skat_env.evaluation.players import Player
from skat_env.game.settings import MatchLength
from skat_env.game.tables import Tables
from skat_env.history import view_from_history
from skat_env.search import best_action, makes
from skat_env.search.endgames import sure_wins
from skat_env.search.worlds import all_worlds
from skat_training.export import policy_bytes

PPO = load_bot("ppo")
SEARCH = load_bot("ppo+search:16", seed=0)
SEARCH_V2 = load_bot("ppo-v2+search", seed=0)


@pytest.fixture(scope="module")
def tournament_policy(tmp_path_factory):
    path = tmp_path_factory.mktemp("policy") / "untrained.onnx"
    path.write_bytes(policy_bytes(trainer_for(tiny(ruleset="tournament")).checkpoint()))
    return path


def played_by(bot, game, plays):
    while not game.is_over and (game.phase != "play" or len(game.plays) < plays):
        game.apply(bot.act(mover_view(game)))
    return game


def cards_that_win_everywhere(game):
    """By laying out every deal that fits, apart from the search's own worlds."""
    cards, world = game.legal_actions(), game.copy()
    for *hands, discards in all_fitting_deals(game):
        world.struct["hands"], world.struct["discards"] = hands, discards
        cards = [card for card in cards if makes(after(world, card)) == (game.to_move == game.declarer)]
    return cards


@settings(max_examples=30)
@given(st.integers(0, 2**32), st.integers(22, 32))
def test_all_worlds_are_the_deals_that_fit_once_each(seed, actions):
    game = random_game(seed, actions)
    assert sorted(map(hidden_cards, all_worlds(mover_view(game).struct))) == sorted(all_fitting_deals(game))


def test_no_sure_win_is_thrown_away_though_the_policy_throws_some():
    weak, chances, thrown = load_bot(shipped_policies()["ppo-match"]), 0, 0
    search = load_bot("ppo-match+search:1", seed=0)  # One world alone would often mislead it.
    for seed in range(400):
        game = played_by(PPO, Game.deal(seed), 18 + seed % 9)
        view = mover_view(game)
        if 0 < len(sure := sure_wins(view)) < len(view.legal_actions()):
            assert sure == cards_that_win_everywhere(game)
            assert search.act(view) in sure
            chances, thrown = chances + 1, thrown + (weak.act(view) not in sure)
    assert chances > 15
    assert thrown > 0


def test_it_keeps_the_win_that_ppo_gives_up():
    plays = "DJ DQ HJ C9 CQ C8 DK D9 CJ CT CA SJ SA S9 DA H7 HK H9 HA CK H8 HQ"
    views = []
    for seat in range(3):
        try:
            view = view_from_history(seat=seat, hand="C7 SK D7", declarer=0, contract="diamonds", plays=plays)
        except SkatError:
            continue
        views += [view] * (view.to_move == seat)
    (view,) = views
    assert [ask(bot, view).to_dict()["say"] for bot in (PPO, SEARCH, SEARCH_V2)] == ["SK", "D7", "D7"]


def test_it_names_the_grand_that_ppo_misses():
    view = view_from_history(seat=0, hand="CJ SJ HJ DJ CA CT SA ST HA HT D7 D8", declarer=0)
    searches = [load_bot(f"{name}+search:256", seed=0) for name in ("ppo", "ppo-v2")]  # Diamonds seldom lose.
    assert [ask(bot, view).words for bot in (PPO, *searches)] == ["diamonds", "grand", "grand"]


@pytest.mark.parametrize("actions", range(3))
def test_the_openings_are_distinct_and_offer_every_contract(actions):
    game = random_game(5, actions)
    lines = likeliest_openings(PPO, mover_view(game)).tolist()
    assert {after(game, *line).contract for line in lines} == set(game.ruleset.contract_names)
    assert len(set(map(frozenset, lines))) == len(lines)


def test_with_a_belief_that_knows_the_cards_its_prospects_come_true():
    for seed in range(8):
        game = played_by(PPO, Game.deal(seed), 3 + seed)
        view, seat = mover_view(game), game.to_move
        truth = places_in(game.hands, view)
        own, *_ = SearchBot(PPO, 0, 4, lambda view: truth).prospects(view, [[PPO.act(view)]])  # noqa: B023
        assert own.points == played_by(PPO, game, 30).outcome.gains[seat]


def test_it_takes_the_policys_own_belief_or_else_the_default(tmp_path):
    path = constant_network(tmp_path / "own.onnx", np.zeros((32, 3)), outputs=("logits", "hidden_cards"))
    assert load_bot(f"{path}+search").belief.identity == load_belief(path).identity
    assert SearchBot(load_bot(path), belief="default").belief.name == SEARCH.belief.name == "default"
    with pytest.raises(SkatError, match="different rulesets"):
        SearchBot(load_bot("ppo-tournament-v1"), belief=path)


def test_bots_with_different_beliefs_are_told_apart(tmp_path, monkeypatch):
    path = constant_network(tmp_path / "belief.onnx", np.zeros((32, 3)))
    specs = ("default", "uniform", path, prefers_clubs, "search.test_beliefs:make_noise")
    players, view = [Player(SearchBot(PPO, 0, 2, spec)) for spec in specs], mover_view(random_game(0, 9))
    assert len({each.fingerprint() for each in players}) == len({each.likeness for each in players}) == 5
    for player in players:
        assert pickle.loads(pickle.dumps(player)).bot.prospects(view) == player.bot.prospects(view)
    before = Player("ppo+search").identity()
    monkeypatch.setattr(beliefs, "_shipped_belief", lambda ruleset: load_belief(path))
    assert Player("ppo+search").identity() != before


def test_a_choice_depends_on_the_view_and_the_seed_and_not_on_the_batch():
    views = np.concatenate([mover_view(random_game(seed, seed % 20)).struct for seed in range(40)])
    together = SEARCH.act_batch(views)
    assert together.tolist() == [SEARCH.act_batch(view)[0] for view in views[:, None]]
    assert together.tolist() == pickle.loads(pickle.dumps(SEARCH)).act_batch(views).tolist()
    assert together.tolist() != load_bot("ppo+search:16", seed=1).act_batch(views).tolist()
    assert SEARCH.act_batch(views[:0]).shape == (0,)


def test_an_opening_is_searched_once_and_does_not_depend_on_what_was_asked_before(monkeypatch):
    raced_views, begin = [], Race.__init__
    monkeypatch.setattr(Race, "__init__", lambda *args: raced_views.append(args[1]) or begin(*args))
    for seed in range(6):
        game, bot = Game.deal(seed), SearchBot(PPO, 0, 16)
        views = [mover_view(game)]
        raced_views.clear()
        while game.phase != "play":
            game.apply(bot.act(views[-1]))
            views.append(mover_view(game))
        assert raced_views == views[:1]
        assert [SearchBot(PPO, 0, 16).act(view) for view in views[:3]] == [*map(bot.act, views[:3])]


def test_after_another_discard_than_its_own_it_searches_again():
    view = view_from_history(seat=0, hand="CJ SJ HJ DJ CA CT SA ST HA HT D7 D8", declarer=0)
    game = after(view.sample_games(1, seed=0)[0], "HA")
    assert played_by(SEARCH, played_by(SEARCH, game, 0), 30).outcome.declarer_won


def raced(means, noise, seed=0):
    """The index of the winner among moves with these values, and the playouts that it took."""
    view, generator = mover_view(random_game(0, 3)), np.random.default_rng(seed)
    cards = view.legal_actions()[: len(means)]
    worlds = np.concatenate([game.struct for game in view.sample_games(256, seed=0)])
    race, playouts = Race(view, np.array(cards)[:, None], worlds), 0
    while not race.is_over:
        played = race.next_starts()["public"]["plays"][..., 0]
        luck = 100 * generator.normal(size=(len(played), 1))  # A world's luck is the same for all moves.
        values = np.array(means)[np.searchsorted(cards, played)]
        race.add(values + luck + noise * generator.normal(size=played.shape))
        playouts += played.size
    return cards.index(race.leader[0]), playouts


@pytest.mark.parametrize(("means", "winner"), [([0, 0, 0], 0), ([0, 1, 1], 1), ([0, -1, 2], 2), ([1, 0], 0)])
def test_a_clear_race_ends_after_its_first_stage(means, winner):
    assert raced(means, noise=0) == (winner, FIRST_WORLDS * len(means))


def test_a_close_race_goes_on_without_the_hopeless_moves():
    winners, playouts = np.transpose([raced([0, 0.2, -5, -5], noise=1, seed=seed) for seed in range(100)])
    assert (winners == 1).mean() > 0.85
    assert np.median(playouts) > 2 * 4 * FIRST_WORLDS
    assert playouts.max() == 2 * 256 + 2 * FIRST_WORLDS


def test_the_policys_move_stays_unless_there_is_evidence():
    assert np.mean([raced([0, 0], noise=1, seed=seed)[0] for seed in range(200)]) < 0.35


def test_it_changes_cards_for_the_value_of_a_tournament_game_too():
    policy = load_bot("ppo-tournament-v1")
    search = SearchBot(policy, 0, 32, "uniform")
    games = [played_by(policy, Game.deal(seed, ruleset="tournament"), 15 + seed % 9) for seed in range(150)]
    views = [mover_view(game) for game in games if not game.is_over]
    cards = search.act_batch(np.concatenate([view.struct for view in views])).tolist()
    pairs = [
        search.prospects(view, [[card], [own]])[:2]
        for view, card in zip(views, cards, strict=True)
        if card != (own := policy.act(view))
    ]
    assert any(searched.win_chance == plain.win_chance for searched, plain in pairs)


def test_a_late_tournament_card_is_valued_by_its_playout_and_by_best_play():
    policy, differences = load_bot("ppo-tournament-v1"), 0
    for seed in range(120):
        game = played_by(policy, Game.deal(seed, ruleset="tournament"), 12 + seed % 9)
        if game.is_over:
            continue
        view = mover_view(game)
        start = after(game, view.legal_actions()[0])
        played, solved = played_by(policy, start.copy(), 30), start.copy()
        while not solved.is_over:
            solved.apply(best_action(solved))
        leads = [1.5 * end.outcome.gains[view.seat] - sum(end.outcome.gains) / 2 for end in (played, solved)]
        value = move_values(view, start.struct[None], played.struct[None])
        is_late = len(view.hand) <= 5
        assert value == pytest.approx(leads[0] + is_late * leads[1] / 3, abs=1e-3)
        differences += is_late and leads[0] != leads[1]
    assert differences > 3


def test_it_plays_tournament_deals_through_every_phase(tournament_policy):
    bot, heuristic, phases = load_bot(f"{tournament_policy}+search:2", seed=0), load_bot("heuristic"), set()
    chance = random.Random(0)

    def choose(views):
        phases.update(views["public"]["phase"].tolist())
        actions = bot.act_batch(views)
        return (
            actions
            if chance.random() < 0.5 and views["public"]["levels"].any()
            else heuristic.act_batch(views)
        )

    play_deals(choose, 12, seed=0)  # An illegal action would be refused.
    assert len(phases) == 6
    with pytest.raises(SkatError, match="plays the ruleset tournament"):
        bot.act(mover_view(Game.deal(seed=0)))


def test_prospects_are_the_seats_own_and_refuse_an_illegal_move(tournament_policy):
    view = view_from_history(seat=0, hand="CJ SJ HJ DJ CA CT SA ST HA HT D7 D8", declarer=0)
    grand = [*map(view.ruleset.parse_action, ("D8", "D7", "grand"))]
    first, *others = SEARCH.prospects(view, [grand])
    assert first[:3] == (tuple(grand), 1, 120)
    assert set(grand) not in [set(other.actions) for other in others]
    with pytest.raises(SkatError, match="discarded first"):
        SEARCH.prospects(view, [grand[::-1]])

    game = played_by(PPO, Game.deal(seed=1, declarer=1), 29)
    (last,), seat = SEARCH.prospects(mover_view(game)), game.to_move
    game.apply(*last.actions)
    assert (last.win_chance, last.points) == (game.outcome.won_by(seat), game.outcome.gains[seat])

    opening = mover_view(Game.deal(seed=0, ruleset="tournament"))
    calls = load_bot(f"{tournament_policy}+search:2").prospects(opening)
    assert sorted(opening.ruleset.action_names[call.actions[0]] for call in calls) == ["bid", "pass"]


def finished_with(scores, round_index=3, first_to_target=-1, ruleset="dealer-declares"):
    tables = Match(seed=0, ruleset=ruleset).game.struct.copy()
    public = tables["public"]
    public["scores"], public["round_index"], public["first_to_target"] = scores, round_index, first_to_target
    public["declarer"] = public["first_leader"] = 0
    finished = np.repeat(tables, 16).reshape(-1, 1)
    return [match_chances(finished, seat).mean() for seat in range(3)]


def test_a_match_is_valued_by_its_scores_and_by_who_declares_next():
    assert finished_with([310, 320, 0], first_to_target=0) == [1, 0, 0]
    assert finished_with([250, 250, 100], round_index=11) == [0.5, 0.5, 0]
    level = finished_with([250, 250, 250])
    assert sum(level) == pytest.approx(1)
    assert level[1] > 0.7  # Seat 1 declares next.
    assert finished_with([295, 250, 250])[0] > 0.7
    assert finished_with([0, 900, 0], round_index=34, ruleset="tournament")[1] > 0.99
    assert 0.4 < finished_with([0, 300, 0], round_index=0, ruleset="tournament")[1] < 0.7


def test_in_a_match_it_searches_a_round_that_is_decided():
    """There every card point counts, so `ppo`, which has never seen a score, can be bettered."""
    tables = Tables(600, seed=0, length=MatchLength(301, 12))
    for _ in range(24):
        tables.apply(PPO.act_batch(tables.views()))
    views = tables.views()
    decided = views[(views["public"]["trick_points"] > 60).any(axis=1)]
    assert (SEARCH.act_batch(decided) != PPO.act_batch(decided)).any()
    decided["public"]["target"] = 0
    assert (SEARCH.act_batch(decided) == PPO.act_batch(decided)).all()


@pytest.mark.parametrize(
    ("spec", "words"),
    [
        ("ppo+search:0", "worlds"),
        ("ppo+search:1025", "1,?024"),
        ("ppo+search:many", "many"),
        ("ppo+search:", "worlds"),
        ("heuristic+search", "needs a policy"),
        ("ppo+search+search", "unknown bot"),
        ("pop+search", "unknown bot 'pop'"),
        ("+search", "unknown bot"),
    ],
)
def test_a_bad_spec_names_its_fault(spec, words):
    with pytest.raises(SkatError, match=words):
        load_bot(spec)


def test_specs_and_identities(tmp_path):
    path = tmp_path / "mine.onnx"
    shutil.copy(shipped_policies()["ppo"], path)
    assert load_bot(" PPO-v1+Search:128 ").worlds == 128
    assert (parse_spec(f"{path}+search:8").label, source_files(f"{path}+search")) == ("mine+search:8", [path])
    player = Player(f"{path}+search")
    assert player.identity() == Player(f"ppo+search:{DEFAULT_WORLDS}").identity()
    shutil.copy(shipped_policies()["ppo-match"], path)
    others = (f"{path}+search", "ppo+search:47", "ppo")
    assert player.identity() not in [Player(spec).identity() for spec in others]
    assert pickle.loads(pickle.dumps(player)).bot.policy.content == PPO.content

    shutil.copy(path, tmp_path / "mine.onnx+search")
    assert not load_bot(f"{path}+search").searches
