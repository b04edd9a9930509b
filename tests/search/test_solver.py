"""The solver against plain minimax on the referee's rules, and against other people's solved positions."""

import functools
import json
import random
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from itertools import combinations
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from referee import CONTRACTS, DECK, points, suit_in_play, winning_card

import skat_env
from skat_env import Game, SkatError
from skat_env.search import Solver, action_values, best_action, reaches, solve, solve_position

BENCHMARK = Path(__file__).parents[2] / "benchmarks" / "solver.py"


def minimax(hands, contract, declarer, leader, trick=()):
    """The declarer's points from the hands and the trick, by trying everything."""

    @functools.cache
    def value(hands, leader, trick):
        if len(trick) == 3:
            winner = (leader + trick.index(winning_card(trick, contract))) % 3
            return points(trick) * (winner == declarer) + value(hands, winner, ())
        seat = (leader + len(trick)) % 3
        led = trick and suit_in_play(trick[0], contract)
        legal = [card for card in hands[seat] if suit_in_play(card, contract) == led] or hands[seat]
        values = (value(tuple(hand - {card} for hand in hands), leader, (*trick, card)) for card in legal)
        return (max if seat == declarer else min)(values, default=0)

    return value(tuple(map(frozenset, hands)), leader, tuple(trick))


def minimax_of(game):
    hands = [[DECK[card] for card in hand] for hand in game.hands]
    trick = [DECK[card] for card in game.current_trick]
    leader = ((game.to_move or 0) - len(trick)) % 3
    return game.declarer_points + minimax(hands, game.contract, game.declarer, leader, trick)


def random_game(seed, actions):
    chance = random.Random(seed)
    game = Game(*Game.deal(seed).dealt, declarer=chance.randrange(3), leader=chance.randrange(3))
    for _ in range(actions):
        game.apply(chance.choice(game.legal_actions()))
    return game


def after(game, *actions):
    game = game.copy()
    for action in actions:
        game.apply(action)
    return game


@settings(max_examples=80)
@given(st.integers(0, 2**32), st.integers(19, 33))
def test_endgames_match_minimax_in_mid_trick_too(seed, actions):
    game = random_game(seed, actions)
    value = minimax_of(game)
    assert Solver().solve(game) == skat_env.solve(game) == value
    assert Solver().reaches(game, value)
    assert not Solver().reaches(game, value + 1)


@pytest.mark.parametrize("suits", ["CS", "HDC", "CSHD"])
def test_bare_positions_match_minimax(suits):
    """Few suits make for long runs and many trumps. One solver keeps its table, so a false match shows."""
    chance, solver = random.Random(suits), Solver()
    deck = [card for card in DECK if card[0] in suits or card[1] == "J"]
    for _ in range(200):
        cards = chance.sample(deck, 3 * chance.choice([2, 3, 3, 3, 4]))
        hands, contract = [cards[seat::3] for seat in range(3)], chance.choice(CONTRACTS)
        seats = {"declarer": chance.randrange(3), "leader": chance.randrange(3)}
        assert solver.solve_position(hands, contract, **seats) == minimax(hands, contract, **seats)


def same_shape(hands, chance):
    """Other hands in which each suit's cards, and the jacks, lie with the same seats in the same order."""
    rows = [[suit + rank for rank in "789QKTA"] for suit in "CSHD"] + [[suit + "J" for suit in "CSHD"]]
    counterpart = {}
    for row in rows:
        held = [card for card in row if any(card in hand for hand in hands)]
        counterpart.update(zip(held, sorted(chance.sample(row, len(held)), key=row.index), strict=True))
    return [[counterpart[card] for card in hand] for hand in hands]


def test_positions_of_one_shape_share_their_search_and_keep_their_own_values():
    chance, shared, nodes_apart = random.Random(0), Solver(), 0
    for _ in range(20):
        cards, contract, leader = chance.sample(DECK, 9), chance.choice(CONTRACTS), chance.randrange(3)
        for _ in range(20):
            hands, fresh = same_shape([cards[seat::3] for seat in range(3)], chance), Solver()
            value = minimax(hands, contract, 0, leader)
            assert shared.solve_position(hands, contract, leader=leader) == value
            assert fresh.solve_position(hands, contract, leader=leader) == value
            nodes_apart += fresh.nodes
    assert shared.nodes < 0.9 * nodes_apart


@settings(max_examples=40)
@given(st.integers(0, 2**32), st.integers(21, 32))
def test_action_values_match_minimax(seed, actions):
    game = random_game(seed, actions)
    values = {action: minimax_of(after(game, action)) for action in game.legal_actions()}
    assert action_values(game) == values
    assert best_action(game) == (max if game.to_move == game.declarer else min)(values, key=values.get)


@pytest.mark.parametrize("seed", range(6))
def test_best_play_from_the_deal_ends_on_the_solved_value(seed):
    game = random_game(seed, 0)
    value = solve(game)
    while not game.is_over:
        game.apply(best_action(game))
    assert game.declarer_points == solve(game) == value
    assert action_values(game) == {}


def test_before_the_contract_every_discard_and_contract_counts():
    game = Game.deal(seed=7)
    values = {
        (*pair, contract): solve(after(game, *pair, contract))
        for pair in combinations(game.legal_actions(), 2)
        for contract in range(32, 37)
    }
    best = max(values.values())
    assert Solver().solve(game) == best
    assert (reaches(game, best), reaches(game, best + 1)) == (True, False)
    for made in ((), game.legal_actions()[:1], game.legal_actions()[:2]):
        position = after(game, *made)
        assert Solver().action_values(position) == {
            action: max(value for line, value in values.items() if {action, *made} <= set(line))
            for action in position.legal_actions()
        }


def test_all_outside_values_match_within_the_node_limit(outside_data):
    lines = (outside_data / "open_card_positions.jsonl").read_text().splitlines()
    full_deal_nodes = []
    for position in map(json.loads, lines):
        solver, value = Solver(), position.pop("value")
        assert solver.solve_position(**position) == value, position
        full_deal_nodes += [solver.nodes] * (len(position["hands"][0]) == 10)
    assert (len(lines), len(full_deal_nodes)) == (1200, 300)
    assert sum(full_deal_nodes) / 300 <= 200_000


def test_the_node_count_is_pinned():
    """Any change to the search shows here. Pin the new count if the change is meant."""
    solver = Solver()
    for seed in range(20):
        solver.solve(random_game(seed, 3))
    assert solver.nodes == 626_722


def test_each_card_played_is_a_node():
    solver = Solver()
    assert solver.solve_position(["CA", "C7", "CK"], "grand") == 15
    assert solver.nodes == 3


def test_threads_get_the_same_values_from_their_own_solvers_or_a_shared_one():
    games = [random_game(seed, 6) for seed in range(24)]
    expected = [Solver().solve(game) for game in games]
    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(solve, games)) == expected
        assert list(pool.map(Solver().solve, games)) == expected


def test_python_runs_on_while_a_search_does():
    game = random_game(0, 3)
    solver, tables = Solver(), game.struct.repeat(40)
    tables[:] = [random_game(seed, 3).struct[0] for seed in range(40)]
    search = threading.Thread(target=solver.clipped_values, args=(tables, 0, 120))
    search.start()
    stacks = set()
    while search.is_alive():
        stacks.add(solver._stack[:8]["card"].tobytes())
    # With the GIL held, only the stacks before and after the one kernel call could be seen.
    assert len(stacks) > 2


def test_solving_changes_nothing():
    game = random_game(1, 1)
    before = game.struct.tobytes()
    action_values(game)
    assert game.struct.tobytes() == before


@pytest.mark.parametrize(
    ("call", "cause"),
    [
        (lambda: solve(Game.deal(0).view(0)), "takes a Game, not SeatView"),
        (lambda: action_values(None), "takes a Game"),
        (lambda: reaches(Game.deal(0), 60.5), "points must be a whole number"),
        (lambda: best_action(random_game(0, 33)), "the round is over"),
        (lambda: solve_position(["CA", "CK"], "grand"), "list of 3 hands"),
        (lambda: solve_position(["CA", "CK", "C7 C8"], "grand"), "one size"),
        (lambda: solve_position(["CA", "CK", "ac"], "grand"), "duplicate card: CA"),
        (lambda: solve_position(["CA", "CK", "C7"], "null"), "belongs to the ruleset tournament"),
        (lambda: solve_position(["CA", "CK", "C7"], "ramsch"), "unknown contract"),
        (lambda: solve_position(["CA", "CK", "C7"], "grand", leader=3), "leader must be"),
    ],
)
def test_bad_input_names_the_cause(call, cause):
    with pytest.raises(SkatError, match=cause):
        call()


def test_the_benchmark_fails_on_a_wrong_value(tmp_path):
    position = {"hands": [["CA"], ["C7"], ["CK"]], "contract": "grand", "declarer": 0, "leader": 0}
    path = tmp_path / "positions.jsonl"
    path.write_text("".join(json.dumps({**position, "value": value}) + "\n\n" for value in (15, 14)))
    run = subprocess.run([sys.executable, BENCHMARK, path], capture_output=True, text=True, check=False)
    assert (run.returncode, run.stdout.splitlines()[-1]) == (1, "1 of 2 values match the file")
