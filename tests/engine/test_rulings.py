"""A match, and each of the rulings in docs/rules.md."""

import random
from collections import Counter

import pytest
import referee
from scripted import (
    FINAL_SCORES,
    SCRIPT,
    TRICKS,
    as_options,
    find_round,
    names,
    play,
    positions,
    random_deal,
    scripted_deals,
)

from skat_env import Game, IllegalActionError, Match, SkatError


def scripted_match(target=301, max_rounds=12):
    return Match(target=target, max_rounds=max_rounds, declarer=0, deals=scripted_deals(max_rounds))


def test_a_trick_counts_when_it_is_taken_and_the_discards_when_the_round_ends():
    match, scores = play(scripted_match(), SCRIPT[:3]), [0, 0, 0]
    for cards, winner, points in TRICKS:
        for card in cards.split():
            assert list(match.scores) == scores
            assert match.view(1).discards == ()
            match.apply(card)
        scores[winner] += points
    assert scores == [45, 15, 39]
    assert match.scores == (45 + 21, 15, 39)
    assert [sorted(names(match.rounds[0].view(seat).discards)) for seat in range(3)] == [["DA", "DT"]] * 3


def test_each_seat_keeps_its_own_points_and_the_deal_moves_on():
    match = scripted_match()
    expected = [(66, 15, 39), (105, 81, 54), (120, 120, 120), (186, 135, 159)]
    for index, scores in enumerate(expected):
        assert (match.game.round_index, match.game.declarer, match.to_move) == (index, index % 3, index % 3)
        assert play(match, SCRIPT).scores == scores
    assert [game.scores for game in match.rounds] == expected


def test_the_first_seat_to_301_wins_even_by_its_discards():
    match = play(scripted_match(), (SCRIPT * 7)[:-1])
    assert (match.is_over, match.winners) == (False, ())
    match.apply(SCRIPT[-1])
    assert (match.scores, match.winners) == ((306, 255, 279), (0,))


@pytest.mark.parametrize(("target", "is_over"), [(66, True), (67, False)])
def test_the_target_need_only_be_reached(target, is_over):
    assert play(scripted_match(target), SCRIPT).is_over == is_over


def test_the_round_is_played_out_when_a_seat_reaches_the_target():
    match = play(scripted_match(target=2), SCRIPT[:-1])
    assert not match.is_over
    match.apply(SCRIPT[-1])
    assert (match.scores, match.winners, len(match.rounds)) == (FINAL_SCORES, (0,), 1)


def test_of_two_seats_past_the_target_the_earlier_wins_even_with_the_lower_score():
    match = play(scripted_match(target=35), SCRIPT)
    assert (match.scores, match.winners) == ((66, 15, 39), (2,))


def test_the_last_trick_counts_before_the_discards():
    def both_pass_50_at_the_very_end(game):
        last = game.tricks[-1]
        before_last = game.trick_points[last.winner] - last.points
        return max(before_last, game.trick_points[0]) < 50 <= min(game.scores[last.winner], game.scores[0])

    rng = random.Random(0)
    games = ([*positions(Game.deal(seed, declarer=0), rng)][-1] for seed in range(2000))
    game = next(game for game in games if game.tricks[-1].winner and both_pass_50_at_the_very_end(game))
    match = play(Match(target=50, declarer=0, deals=[game.dealt]), game.actions)
    assert match.winners == (game.tricks[-1].winner,)


def test_the_highest_score_wins_at_the_round_limit():
    match = play(scripted_match(target=10_000, max_rounds=2), SCRIPT * 2)
    assert (match.scores, match.winners) == ((105, 81, 54), (0,))


def test_two_tied_leaders_share_the_win():
    hands, skat, actions = find_round(lambda scores: scores[0] < scores[1] == scores[2])
    match = play(Match(max_rounds=1, declarer=0, deals=as_options([(hands, skat)])), actions)
    assert match.winners == (1, 2)


def test_the_limit_is_12_rounds_and_three_tied_seats_share_the_win():
    match = play(Match(target=10_000, declarer=0, deals=scripted_deals(12)), SCRIPT * 12)
    assert (match.scores, match.winners) == ((480, 480, 480), (0, 1, 2))


def test_a_match_to_301_never_needs_more_than_eight_rounds():
    rng = random.Random(0)
    for seed in range(40):
        *_, match = positions(Match(seed), rng)
        assert max(match.scores) >= 301
        assert sum(match.scores) == 120 * len(match.rounds) <= 120 * 8


@pytest.mark.parametrize("start", [Game.deal, Match])
def test_the_seed_draws_the_first_dealer_unless_the_caller_names_one(start):
    drawn = Counter(start(seed).to_move for seed in range(600))
    assert all(160 <= drawn[seat] <= 240 for seat in range(3))
    assert [start(5, declarer=seat).to_move for seat in range(3)] == [0, 1, 2]


def test_play_goes_round_the_seats_in_rising_order():
    *_, game = positions(Game.deal(1), random.Random(0))
    assert {trick.seats for trick in game.tricks} <= {(0, 1, 2), (1, 2, 0), (2, 0, 1)}


@pytest.mark.parametrize(("target", "max_rounds"), [(301, 12), (40, 12), (130, 2), (10_000, 3)])
def test_matches_agree_with_the_referee(target, max_rounds):
    rng = random.Random(target)
    for _ in range(40):
        deals, declarer = [random_deal(rng) for _ in range(max_rounds)], rng.randrange(3)
        match = Match(None, target, max_rounds, declarer, as_options(deals))
        plain = referee.Episode(deals, declarer, target, max_rounds)
        while not plain.is_over:
            assert (match.to_move, names(match.legal_actions())) == (plain.round.to_move, plain.round.legal())
            match.apply(action := rng.choice(plain.round.legal()))
            plain.act(action)
            assert (list(match.scores), list(match.winners)) == (plain.scores, plain.winners)
        assert len(match.rounds) == plain.round_index + 1


def test_a_finished_match_takes_no_action():
    match = play(scripted_match(target=2), SCRIPT)
    assert (match.to_move, match.legal_actions()) == (None, [])
    with pytest.raises(IllegalActionError, match="the match is over"):
        match.apply(0)


@pytest.mark.parametrize("actions", [0, 20, 33])
def test_a_round_cannot_be_filed_early_or_twice(actions):
    match = play(scripted_match(target=2), SCRIPT[:actions])
    with pytest.raises(SkatError, match="no round has just ended"):
        match.finish_round()
    assert len(match.rounds) == actions // 33
