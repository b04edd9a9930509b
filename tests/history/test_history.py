"""Views from typed histories: every possible history is rebuilt, and every impossible one refused."""

import itertools
import json
import random
from collections import Counter

import pytest
import referee
from referee import DECK
from scripted import HANDS, SCRIPT, SKAT, names, play, positions, random_deal, scripted_deals

from skat_env import Game, Match, SkatError
from skat_env.history import history_of, view_from_history


def scripted(seat, steps, earlier_rounds=None):
    """A seat's history in the worked round, on its own or after some rounds of a match."""
    if earlier_rounds is None:
        return history_of(play(Game(HANDS, SKAT), SCRIPT[:steps]).view(seat))
    match = Match(declarer=0, deals=scripted_deals(12))
    return history_of(play(match, SCRIPT * earlier_rounds + SCRIPT[:steps]).view(seat))


def test_every_view_survives_the_round_trip_through_json():
    rng = random.Random(0)
    games = [Game(*random_deal(rng), *seats) for seats in itertools.product(range(3), repeat=2)]
    for game in [*games, Match(0), Match(1, target=25), Match(2, target=10**9, max_rounds=2)]:
        for position in positions(game, rng):
            for seat in range(3):
                view = position.view(seat)
                assert view_from_history(**json.loads(json.dumps(history_of(view)))) == view


def test_it_knows_who_reached_the_target_first():
    view = play(Match(target=35, declarer=0, deals=scripted_deals(1)), SCRIPT).view(1)
    assert view_from_history(**history_of(view)).struct["public"]["first_to_target"] == 2


def test_cards_may_be_typed_in_any_notation():
    view = view_from_history(
        seat=1, hand="A♠ 10s ks qs 9s, c9 c8 d9 h8", declarer=0, contract="G", plays=["J♣", 9, "7d", "sj"]
    )
    assert view == play(Game(HANDS, SKAT), SCRIPT[:7]).view(1)


@pytest.mark.parametrize("steps", [0, 1, 2, 3, 20, 33])
def test_without_a_skat_two_of_the_declarers_cards_stand_in(steps):
    view = view_from_history(**scripted(0, steps) | {"skat": ()})
    assert history_of(view) == scripted(0, steps) | {"skat": ["CQ", "CK"]}


def test_what_follows_from_the_rest_may_be_left_out():
    assert names(view_from_history(**scripted(1, 33) | {"discards": ()}).discards) == ["DT", "DA"]
    view = view_from_history(**scripted(1, 10, earlier_rounds=2) | {"round_index": None, "max_rounds": None})
    assert (view.round_index, view.max_rounds) == (2, 12)
    assert view_from_history(**scripted(1, 10) | {"target": 301}).scores == (4, 0, 0)


@pytest.mark.parametrize(
    ("position", "changes", "cause"),
    [
        ((1, 4), {"seat": 3}, "seat must be"),
        ((1, 4), {"leader": "x"}, "leader must be"),
        ((1, 4), {"contract": "null"}, "'null' belongs to the ruleset tournament"),
        ((1, 4), {"contract": None}, "the contract must be given"),
        ((1, 4), {"plays": "CJ XX"}, "plays: unknown card 'XX'"),
        ((1, 4), {"plays": "CJ CJ"}, "plays: duplicate card: CJ"),
        ((1, 4), {"plays": DECK}, "at most 30"),
        ((1, 4), {"plays": "SA"}, "SA cannot be in both hand and plays"),
        ((1, 4), {"hand": "SA ST"}, "the hand has 2 cards, but seat 1 must hold 10"),
        ((1, 4), {"plays": "CJ SJ"}, "must hold 9 at this point, having played 1"),
        ((1, 4), {"skat": SKAT}, "never sees the skat"),
        ((1, 4), {"discards": SKAT}, "sees no discards until"),
        ((1, 4), {"phase": "over"}, "is in the phase 'play'"),
        ((1, 33), {"discards": "DA CJ"}, "CJ cannot be in both plays and discards"),
        ((0, 3), {"discards": ()}, "give both discards"),
        ((0, 0), {"hand": HANDS[0]}, "must hold 12"),
        ((0, 3), {"skat": "DA"}, "both cards of the skat, or neither"),
        ((0, 4), {"skat": "DA SA"}, "the skat has SA"),
        ((1, 5), {"plays": "CA S8"}, "in trick 1, seat 1's S8 .* clubs were led .* with C8 or C9"),
        ((0, 9), {"hand": "HJ CA CT CK CQ S7 H7 C9", "plays": "CJ S8 D7 SJ DJ D8"}, "seat 1's S8 .* with DJ"),
        ((0, 6), {"plays": "H7 S8 D7", "hand": "CJ SJ HJ DJ CA CT CK CQ S7"}, "seat 1 cannot hold H8 H9"),
        ((1, 7), {"scores": [5, 0, 0]}, "give its target too"),
        ((1, 7), {"max_rounds": 5}, "give its target too"),
        ((1, 7), {"round_index": 1}, "round_index is 1"),
        ((1, 7, 1), {"scores": [66, 17]}, "a list of 3 numbers"),
        ((1, 7, 1), {"scores": [66, 17, 39.0]}, "a score must be"),
        ((1, 7, 1), {"scores": [83, 0, 39]}, "must include the 2 points"),
        ((1, 7, 1), {"scores": [66, 15, 39]}, "add up to 120 for each finished round"),
        ((1, 7, 1), {"scores": [1, 82, 39]}, "no card is worth 1"),
        ((1, 7, 1), {"scores": None}, "round_index is 1, but the scores show 0"),
        ((1, 7, 1), {"target": 66}, "seat 0 had 66 points before this round"),
        ((1, 7, 1), {"max_rounds": 1}, "max_rounds is 1"),
    ],
)
def test_an_impossible_history_is_refused_with_its_cause(position, changes, cause):
    with pytest.raises(SkatError, match=cause):
        view_from_history(**scripted(*position) | changes)


WON = {"seat": 0, "hand": HANDS[0], "auction": "18? Hab ich. Weg! Passe."}


def test_an_auction_settles_the_ruleset_and_a_game_may_be_named_whole():
    view = view_from_history(**WON, contract="Kreuz aus der Hand, Schneider angesagt")
    assert (view.ruleset.name, view.bid, view.phase) == ("tournament", 18, "play")
    assert (view.contract, view.is_hand, view.announcement) == ("clubs", True, "schneider")


@pytest.mark.parametrize(
    ("changes", "cause"),
    [
        ({"contract": "grand", "is_hand": False, "announcement": "schneider"}, "only in a Hand game"),
        ({"contract": "grand hand", "is_hand": False}, "needs a Hand game"),
        ({"contract": "grand schwarz", "announcement": "plain"}, "announces schwarz"),
        ({"is_hand": True, "discards": SKAT}, "plays a Hand game"),
        ({"target": 301}, "has no target"),
    ],
)
def test_a_tournament_history_is_refused_with_its_cause(changes, cause):
    with pytest.raises(SkatError, match=cause):
        view_from_history(**WON | changes)


def some_deal_fits(history):
    """Try every way to share out the unseen cards, and let the referee judge each."""
    seat, declarer, plays, contract = (history[key] for key in ("seat", "declarer", "plays", "contract"))
    played, leader = [[], [], []], history["leader"]
    for start in range(0, len(plays), 3):
        trick = plays[start : start + 3]
        for place, card in enumerate(trick):
            played[(leader + place) % 3].append(card)
        leader = (leader + trick.index(referee.winning_card(trick, contract))) % 3
    if len(history["hand"]) + len(played[seat]) != 10:
        return False
    unseen = set(DECK).difference(history["hand"], plays, history["discards"])
    first, second = (other for other in range(3) if other != seat)
    for first_holds in itertools.combinations(unseen, 10 - len(played[first])):
        for second_holds in itertools.combinations(unseen.difference(first_holds), 10 - len(played[second])):
            held = {seat: history["hand"], first: first_holds, second: second_holds}
            discards = [*history["discards"], *unseen.difference(first_holds, second_holds)]
            plain = referee.Round([[*held[at], *played[at]] for at in range(3)], discards, declarer)
            plain.leader = history["leader"]
            for action in [*discards, contract, *plays]:
                if action not in plain.legal():
                    break
                plain.act(action)
            else:
                return True
    return False


def test_a_garbled_history_is_accepted_exactly_when_some_deal_fits_it():
    rng, verdicts = random.Random(0), Counter()
    for seed in range(500):
        game = next(itertools.islice(positions(Game.deal(seed), rng), rng.randrange(26, 33), None))
        history = history_of(game.view(rng.randrange(3))) | {"skat": []}
        first = rng.choice(history["hand"] + history["plays"][-6:])
        second = rng.choice(names(sorted({*game.discards, *itertools.chain(*game.hands)})))
        for key in ("hand", "plays", "discards"):
            history[key] = [{first: second, second: first}.get(card, card) for card in history[key]]
        try:
            view_from_history(**history)
            verdict = "possible"
        except SkatError as error:
            verdict = "no room" if "no deal fits" in str(error) else "other"
        assert (verdict == "possible") == some_deal_fits(history)
        verdicts[verdict] += 1
    assert min(verdicts[verdict] for verdict in ("possible", "no room", "other")) >= 20
