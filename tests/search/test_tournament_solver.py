"""The solver in tournament Skat, against plain minimax on the referee's card rules."""

import functools
import random
import subprocess
import sys

import numpy as np
import pytest
from referee import DECK, suit_in_play, winning_card
from tournament_referee import positions

from skat_env import Game, SkatError, load_bot
from skat_env.bots.base import choose_action
from skat_env.engine.cards import card_set
from skat_env.engine.state import PLAYING, TABLE
from skat_env.game.rulesets import TOURNAMENT
from skat_env.search import Solver, action_values, best_action, makes, reaches, solve, solve_value
from skat_env.search.grades import declared_games
from skat_env.search.null import EVERY_TRICK, NO_TRICK, SOME_TRICK

FOREHAND_AT_18 = "pass pass bid"
ALL_WINNERS = [
    "CJ SJ HJ DJ CA CT CK CQ SA ST",
    "C9 C8 SK SQ S9 HA HT HK DA DT",
    "C7 S8 S7 HQ H9 H8 DK DQ D9 D8",
]


def after(game, actions):
    game = game.copy()
    for action in actions.split() if isinstance(actions, str) else actions:
        game.apply(action)
    return game


def meets(hands, contract, leader, aim):
    """Whether seat 0 can force the aim, by trying everything."""

    def suit(card):
        return card[0] if contract == "null" else suit_in_play(card, contract)

    def best(trick):
        if contract != "null":
            return winning_card(trick, contract)
        return max(
            (card for card in trick if card[0] == trick[0][0]), key=lambda card: "789TJQKA".index(card[1])
        )

    @functools.cache
    def search(hands, leader, trick):
        if len(trick) == 3:
            winner = (leader + trick.index(best(trick))) % 3
            return aim == SOME_TRICK if (winner == 0) != (aim == EVERY_TRICK) else search(hands, winner, ())
        seat = (leader + len(trick)) % 3
        if not hands[seat]:
            return aim != SOME_TRICK
        legal = [card for card in hands[seat] if trick and suit(card) == suit(trick[0])] or hands[seat]
        results = (search(tuple(hand - {card} for hand in hands), leader, (*trick, card)) for card in legal)
        return any(results) if seat == 0 else all(results)

    return search(tuple(map(frozenset, hands)), leader, ())


@pytest.mark.parametrize("aim", [NO_TRICK, SOME_TRICK, EVERY_TRICK])
def test_null_and_schwarz_match_minimax(aim):
    """One solver keeps its table, so a false match shows. The declarer's cards are tilted towards the aim."""
    chance, solver, results = random.Random(aim), Solver(), []
    for _ in range(300):
        contract = "null" if aim == NO_TRICK else chance.choice(["clubs", "spades", "grand"])
        size, suits, leader = (
            chance.choice([2, 3, 4, 5]),
            chance.choice(["CS", "CSH", "CSHD"]),
            chance.randrange(3),
        )
        cards = chance.sample([card for card in DECK if card[0] in suits], 3 * size)
        ranks = "789TJQKA" if aim == NO_TRICK else "789QKTAJ"
        cards.sort(key=lambda card: ranks.index(card[1]) + chance.gauss(0, 2), reverse=aim == EVERY_TRICK)
        hands = [cards[:size], cards[size::2], cards[size + 1 :: 2]]
        table = np.zeros(1, TABLE)
        table["hands"] = [card_set([DECK.index(card) for card in hand]) for hand in hands]
        public = table["public"]
        public["phase"], public["leader"], public["contract"] = (
            PLAYING,
            leader,
            TOURNAMENT.parse_contract(contract),
        )
        results.append(meets(hands, contract, leader, aim))
        assert solver._meets(table, aim)[0] == results[-1], (hands, contract, leader)
    assert 25 < sum(results) < 275


def minimax_value(game):
    """The score sheet's entry, by playing every line to its end."""
    if game.is_over:
        return game.value
    values = (minimax_value(after(game, [action])) for action in game.legal_actions())
    return max(values) if game.to_move == game.declarer else min(values)


def endgames():
    """Each kind of declaration, with hands so strong or weak that many last until the end."""
    for seed in range(90):
        chance = random.Random(seed)
        contract = chance.choice(["clubs", "grand", "null"])
        ranks, spread = "789TJQKA" if contract == "null" else "JATKQ987", chance.choice([1, 1, 9, -1])
        cards = sorted(
            DECK, key=lambda card: ranks.index(card[1]) * spread / abs(spread) + chance.gauss(0, abs(spread))
        )
        deal = [cards[:10], cards[10:30:2], cards[11:30:2]]
        game = after(Game(deal, ruleset=TOURNAMENT), "pass pass")
        game = after(
            game,
            [
                *game.actions_for_call(chance.choice([18, 35, 59 if contract == "null" else 168])),
                "hand",
                contract,
            ],
        )
        game.apply(chance.choice(game.legal_actions()[:1] * 2 + game.legal_actions()))
        while not game.is_over and len(game.plays) < 22 + seed % 3:
            game.apply(chance.choice(game.legal_actions()))
        yield game


def test_game_values_match_minimax():
    games, solver = list(endgames()), Solver()
    values = [minimax_value(game) for game in games]
    tables = np.concatenate([game.struct for game in games])
    assert [solve_value(game) for game in games] == solver.game_values(tables).tolist() == values
    assert (
        [makes(game) for game in games] == solver.are_made(tables).tolist() == [value > 0 for value in values]
    )
    assert solver.game_values(tables, -100, 100).tolist() == np.clip(values, -100, 100).tolist()
    running = [(game, value) for game, value in zip(games, values, strict=True) if not game.is_over]
    for game, value in running:
        assert minimax_value(after(game, [best_action(game)])) == value
    assert {game.announcement for game, _ in running} == {"plain", "schneider", "schwarz", "ouvert"}
    assert {(game.contract == "null", value > 0) for game, value in running} >= {
        (True, True),
        (False, True),
        (False, False),
    }


def test_a_trick_without_points_breaks_schwarz():
    hands = [
        "CJ SJ HJ DJ CA CT CK SA ST H7",
        "CQ C9 SK S9 S8 H8 DA DT DK DQ",
        "C8 C7 SQ S7 H9 D9 D8 D7 HQ HK",
    ]
    game = after(Game(hands, ruleset=TOURNAMENT), f"{FOREHAND_AT_18} hand clubs")
    blank = after(game, "plain H7 H8 H9")
    assert blank.trick_points == (0, 0, 0)
    assert (solve(blank), solve_value(blank)) == (120, 12 * (7 + 3))
    assert solve_value(after(game, "schwarz")) == -2 * 12 * (7 + 6)


@pytest.mark.parametrize(("bid", "value"), [(18, 12 * 11), (132, 12 * 11), (135, -2 * 144)])
def test_a_bid_that_needs_schwarz(bid, value):
    game = after(Game(ALL_WINNERS, ruleset=TOURNAMENT), "pass pass")
    game = after(game, [*game.actions_for_call(bid), "pickup", "H7", "D7", "clubs", "plain"])
    assert (solve_value(game), makes(game)) == (value, value > 0)


def test_before_the_declaration_every_choice_counts():
    game = after(Game(ALL_WINNERS, ruleset=TOURNAMENT), FOREHAND_AT_18)
    assert len({declared.actions for declared in declared_games(game)}) == 22 + 66 * 7
    assert solve_value(game) == 264
    for action in ("hand", "grand", "ouvert"):
        assert TOURNAMENT.action_names[best_action(game)] == action
        game.apply(action)
    game = after(Game.deal(3, leader=0, ruleset=TOURNAMENT), f"{FOREHAND_AT_18} hand")
    assert Solver().solve_value(game) == max(map(solve_value, declared_games(game)))


def test_each_position_gets_its_card_points_or_a_reason():
    refusals = set()
    for seed in range(25):
        for game in positions(seed):
            is_plain = game.announcement == "plain" and game.contract != "null"
            if game.is_over and game.declarer is not None:
                assert (solve(game), action_values(game)) == (game.declarer_points, {})
                assert reaches(game, game.declarer_points) != reaches(game, game.declarer_points + 1)
            elif not is_plain:
                for question in (solve, action_values, lambda game: reaches(game, 61)):
                    with pytest.raises(SkatError) as refusal:
                        question(game)
                refusals.add(str(refusal.value).split()[1])
            elif len(game.plays) == 17:
                values = action_values(game)
                assert (
                    values[best_action(game)]
                    == solve(game)
                    == (max if game.to_move == game.declarer else min)(values.values())
                )
    assert refusals >= {"auction", "best", "points", "schneider"}


@pytest.mark.parametrize(
    ("question", "actions", "cause"),
    [
        (solve_value, "bid", "finish the auction"),
        (makes, "", "finish the auction"),
        (best_action, "pass", "finish the auction"),
        (solve, "pass pass pass", "passed in"),
        (lambda game: Solver().are_made(game.struct), f"{FOREHAND_AT_18} hand null", "must be declared"),
        (
            lambda game: Solver().clipped_values(game.struct, 0, 1),
            f"{FOREHAND_AT_18} hand null plain",
            "suit or Grand",
        ),
        (lambda game: solve_value(Game.deal(0)), "", "only tournament Skat"),
    ],
)
def test_a_question_without_an_answer_is_refused(question, actions, cause):
    with pytest.raises(SkatError, match=cause):
        question(after(Game.deal(0, ruleset=TOURNAMENT), actions))


@pytest.mark.parametrize("seed", range(2))
def test_the_oracle_wins_the_game_that_it_bids_for(seed):
    game, oracle, value = Game.deal(seed, ruleset=TOURNAMENT), load_bot("oracle"), None
    while not game.is_over:
        value = solve_value(game) if game.phase == "pickup" else value
        game.apply(choose_action(oracle, game))
    assert game.value == value >= game.bid >= 18


def test_the_first_ruleset_needs_no_other_search():
    script = """
from skat_env import Game
from skat_env.search import best_action, grades, makes, null
game = Game.deal(0)
for _ in range(20):
    game.apply(game.legal_actions()[0])
best_action(game), makes(game)
assert not null.solve_aims.signatures and not grades._write_grade_values.signatures
"""
    subprocess.run([sys.executable, "-c", script], check=True)
