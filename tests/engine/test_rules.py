"""A round: examples, and agreement with the referee, with OpenSpiel and with games that people played."""

import itertools
import json
import random

import pytest
import referee
from hypothesis import given
from hypothesis import strategies as st
from referee import ACTIONS, CONTRACTS, DECK
from scripted import FINAL_SCORES, HANDS, SCRIPT, SKAT, TRICKS, find_round, ids, names, play, random_deal

from skat_env import Game, IllegalActionError
from skat_env.engine.cards import BEATEN_BY, CARD_POINTS, SAME_GROUP

seats = st.integers(0, 2)


def test_the_worked_round():
    game = play(Game(HANDS, SKAT), SCRIPT)
    assert [(" ".join(names(trick.cards)), trick.winner, trick.points) for trick in game.tricks] == TRICKS
    assert game.scores == FINAL_SCORES
    assert game.trick_points == (45, 15, 39)
    assert (game.declarer_points, game.declarer_won, game.is_over) == (66, True, True)
    assert (game.to_move, game.legal_actions()) == (None, [])
    assert names(game.actions) == SCRIPT


def test_the_declarer_may_discard_any_two_of_twelve_cards():
    twelve = sorted(ids(f"{HANDS[0]} {SKAT}"))
    assert Game(HANDS, SKAT).legal_actions() == twelve
    for discards in itertools.permutations(twelve, 2):
        game = play(Game(HANDS, SKAT), discards)
        assert game.discards == discards
        assert game.declarer_points == referee.points(names(discards))
        assert (game.to_move, names(game.legal_actions())) == (0, CONTRACTS)


@pytest.mark.parametrize(("leader", "first_to_play"), [(None, 1), (0, 0), (1, 1), (2, 2)])
def test_the_declarer_leads_unless_a_leader_is_named(leader, first_to_play):
    game = Game(HANDS, SKAT, declarer=1, leader=leader)
    for action in SCRIPT[:3]:
        assert game.to_move == 1
        game.apply(action)
    assert game.to_move == game.leader == first_to_play


def test_a_jack_never_belongs_to_its_printed_suit():
    game = play(Game(HANDS, SKAT, leader=2), ["DA", "DT", "grand", "HA"])
    assert names(game.legal_actions()) == ["H7"]
    game = play(Game(HANDS, SKAT, leader=2), ["DA", "DT", "grand", "DK"])
    assert game.legal_actions() == list(game.hands[0])


def test_jacks_and_the_trump_suit_follow_each_other():
    game = play(Game(HANDS, SKAT), ["DA", "DT", "hearts", "DJ"])
    assert names(game.legal_actions()) == ["H8"]
    play(game, ["H8", "HA"])
    assert game.tricks[0].winner == 0


@pytest.mark.parametrize(("points", "won"), [(59, False), (60, False), (61, True)])
def test_the_declarer_needs_61(points, won):
    hands, skat, actions = find_round(lambda scores: scores[0] == points)
    game = play(Game(hands, skat), actions[:-1])
    assert game.declarer_won is None
    game.apply(actions[-1])
    assert (game.declarer_points, game.declarer_won) == (points, won)


def test_the_card_tables_agree_with_the_referee_on_every_pair():
    assert CARD_POINTS.tolist() == [referee.points([card]) for card in DECK]
    for index, contract in enumerate(CONTRACTS):
        for first, second in itertools.permutations(range(32), 2):
            pair = names([first, second])
            follows = len({referee.suit_in_play(card, contract) for card in pair}) == 1
            assert SAME_GROUP[index, first] >> second & 1 == follows
            assert BEATEN_BY[index, first] >> second & 1 == (referee.winning_card(pair, contract) == pair[1])


def test_turns_legal_actions_and_points_agree_with_the_referee():
    rng = random.Random(1)
    for _ in range(2000):
        deal = (*random_deal(rng), rng.randrange(3), rng.choice([None, 0, 1, 2]))
        game, plain = Game(*deal), referee.Round(*deal)
        while legal := plain.legal():
            assert (game.to_move, names(game.legal_actions())) == (plain.to_move, legal)
            action = rng.choice(legal)
            game.apply(action)
            plain.act(action)
            assert game.declarer_points == plain.declarer_points
        assert game.declarer_won == plain.declarer_won


@given(st.permutations(DECK), seats, seats, st.lists(st.integers(0, 11), min_size=33, max_size=33))
def test_all_that_a_game_reports_agrees_with_the_referee(cards, declarer, leader, choices):
    hands, skat = [cards[:10], cards[10:20], cards[20:30]], cards[30:]
    game, plain, actions = (
        Game(hands, skat, declarer, leader),
        referee.Round(hands, skat, declarer, leader),
        [],
    )
    for choice in choices:
        legal = plain.legal()
        actions.append(legal[choice % len(legal)])
        game.apply(actions[-1])
        plain.act(actions[-1])
        assert (game.phase, game.contract, game.to_move) == (plain.phase, plain.contract, plain.to_move)
        assert [set(names(hand)) for hand in game.hands] == [set(hand) for hand in plain.hands]
        assert (names(game.discards), names(game.current_trick)) == (plain.discards, plain.trick)
        assert list(game.trick_points) == [referee.points(taken) for taken in plain.taken]
        tricks = game.tricks
        assert [pair for t in tricks for pair in zip(t.seats, names(t.cards), strict=True)] == plain.plays
        assert [trick.winner for trick in tricks] == plain.trick_winners + [None] * bool(plain.trick)
        assert names(game.actions) == actions
        assert game.dealt == (tuple(tuple(sorted(ids(hand))) for hand in hands), tuple(sorted(ids(skat))))


def test_exactly_the_legal_actions_are_accepted():
    rng = random.Random(2)
    for _ in range(10):
        deal = random_deal(rng)
        game, plain = Game(*deal), referee.Round(*deal)
        while legal := plain.legal():
            before = game.struct.tobytes()
            for action in set(ACTIONS).difference(legal):
                with pytest.raises(IllegalActionError):
                    game.apply(action)
            assert game.struct.tobytes() == before
            for action in legal:
                game.copy().apply(action)
            game.apply(action := rng.choice(legal))
            plain.act(action)


def test_turns_legal_actions_and_points_agree_with_open_spiel():
    pyspiel = pytest.importorskip("pyspiel")
    their_game, rng = pyspiel.load_game("skat"), random.Random(3)
    their_names = [their_game.new_initial_state().action_to_string(0, action) for action in range(38)]
    ours = {theirs: ACTIONS.index(name) for theirs, name in enumerate(their_names) if name in ACTIONS}
    their_ids = {action: theirs for theirs, action in ours.items()}
    # OpenSpiel deals three cards each, the skat (3), four each, and three each.
    places = [*sorted([0, 1, 2] * 3), 3, 3, *sorted([0, 1, 2] * 4), *sorted([0, 1, 2] * 3)]
    for _ in range(3000):
        state, piles = their_game.new_initial_state(), [[], [], [], []]
        for place, card in zip(places, rng.sample(range(32), 32), strict=True):
            state.apply_action_with_legality_check(their_ids[card])
            piles[place].append(card)
        game, contract = Game(piles[:3], piles[3]), rng.randrange(32, 37)
        state.apply_action_with_legality_check(their_ids[contract])  # There, it comes before the discards.
        for step in range(32):
            if step == 2:
                game.apply(contract)
            legal = game.legal_actions()
            assert game.to_move == state.current_player()
            assert legal == sorted(ours[action] for action in state.legal_actions())
            game.apply(action := rng.choice(legal))
            state.apply_action_with_legality_check(their_ids[action])
        assert state.is_terminal()
        assert game.is_over
        assert game.declarer_points == round(state.returns()[0] * 120 + 60)


def test_all_games_from_the_international_skat_server_replay_to_the_servers_count(outside_data):
    records = [json.loads(line) for line in (outside_data / "iss_games.jsonl").read_text().splitlines()]
    assert len(records) == 128
    for record in records:
        game = Game(record["hands"], record["skat"], record["declarer"], leader=0)
        play(game, [*record["discards"], record["contract"], *record["plays"]])
        assert game.is_over
        assert game.declarer_points == record["declarer_points"]
