"""Tournament Skat against the referee, and each ruling on which programs differ."""

import random

import numpy as np
import pytest
import tournament_referee as referee
from referee import DECK

from skat_env import Game, IllegalActionError, Match, SkatError
from skat_env.engine.scoring import RewardWeights
from skat_env.game import Tables, find_ruleset
from skat_env.game.auction import BID_VALUES
from skat_env.game.settings import match_length

TOURNAMENT = find_ruleset("tournament")
STRONG = "CJ SJ HJ DJ CA CT SA ST HA HT"


def cards(seed):
    """Every fourth deal gives forehand most of the top cards, so that announcements succeed too."""
    chance = random.Random(seed)
    deck = chance.sample(DECK, 32)
    if seed % 4 == 0:
        deck.sort(key=lambda card: (card not in STRONG) + chance.random() * 1.2)
    return [deck[:10], deck[10:20], deck[20:30]], deck[30:]


def test_the_engine_agrees_with_the_referee_on_every_declaration():
    declarations, endings = set(), set()
    for seed in range(4000):
        (hands, skat), chance, forehand = cards(seed), random.Random(seed), seed % 3
        game, deal = (
            Game(hands, skat, leader=forehand, ruleset="tournament"),
            referee.Deal(hands, skat, forehand),
        )
        taken = []
        while deal.legal:
            assert (game.to_move, [referee.ACTIONS[each] for each in game.legal_actions()]) == (
                deal.to_move,
                deal.legal,
            )
            if seed < 300:
                assert (game.auction, game.bid, game.actions) == (tuple(deal.calls), deal.bid, tuple(taken))
                assert (game.declarer, game.value, game.scores) == (deal.declarer, None, (0, 0, 0))
            deal.act(action := referee.likely_action(deal.legal, chance))
            game.apply(action)
            taken.append(referee.ACTIONS.index(action))
        outcome = game.outcome
        assert (game.value, list(game.scores), game.actions) == (deal.value, deal.scores, tuple(taken))
        assert (outcome.declarer, outcome.matadors, outcome.is_overbid) == (
            deal.declarer,
            deal.matadors,
            deal.is_overbid,
        )
        assert game.dealt == Game(hands, skat).dealt
        if deal.declarer is not None:
            assert (outcome.declarer_points, outcome.declarer_tricks) == (
                deal.declarer_points,
                len(deal.declarer_tricks),
            )
            declarations.add((outcome.contract, outcome.is_hand, outcome.announcement))
        endings.add((outcome.announcement, outcome.declarer_won))
    assert (len(declarations), len(endings)) == (29, 9)


def game_after(calls, declaration="", hand=STRONG, skat="D7 D8", others=""):
    """Forehand, seat 0, holds `hand`. The other seats hold `others`, and then the rest in order."""
    rest = others.split() + [card for card in DECK if card not in f"{hand} {skat} {others}"]
    game = Game([hand, rest[:10], rest[10:]], skat, ruleset="tournament")
    for call in calls.split():
        for action in game.actions_for_call(call):
            game.apply(action)
    for action in declaration.split():
        game.apply(action)
    return game


def ended_with(points, tricks, declaration, bid=18, **cards):
    """The outcome of a game whose last trick is about to bring the declarer to these points and tricks."""
    game = game_after(f"p p {bid}", declaration, **cards)
    table, public = game.struct[0], game.struct[0]["public"]
    # The last trick is three cards without points, which seat 1 takes, or seat 0 if it is to have all ten.
    last = [DECK.index(card) for card in (["H9", "H8", "H7"] if tricks == 10 else ["H7", "H9", "H8"])]
    public["played"][0], table["hands"] = table["hands"][0], [1 << card for card in last]
    public["num_plays"], public["declarer_tricks"] = 27, min(tricks, 9)
    public["trick_points"] = [points - game.declarer_points, 120 - points, 0]
    for card in last:
        game.apply(card)
    return game.outcome


@pytest.mark.parametrize(
    ("points", "tricks", "declaration", "bid", "value"),
    [
        (61, 5, "pickup D7 D8 grand plain", 18, 120),
        (60, 5, "pickup D7 D8 grand plain", 18, -240),
        (89, 8, "hand grand plain", 18, 144),  # Not schneider.
        (90, 8, "hand grand plain", 18, 168),
        (31, 2, "hand grand plain", 18, -288),
        (30, 2, "hand grand plain", 18, -336),
        (120, 9, "hand grand plain", 18, 168),  # A trick without points prevents schwarz.
        (120, 10, "hand grand plain", 18, 192),
        (0, 1, "hand grand plain", 18, -336),
        (0, 0, "hand grand plain", 18, -384),
        (89, 8, "hand grand schneider", 18, -384),  # A failed announcement is lost at its full level,
        (0, 0, "hand grand schneider", 18, -384),  # and the declarer's own schwarz adds nothing.
        (120, 10, "hand grand schneider", 18, 216),
        (120, 9, "hand grand schwarz", 18, -480),
        (120, 10, "hand grand ouvert", 264, 264),  # The base is 24.
        (83, 7, "pickup D7 D8 diamonds plain", 46, -108),  # Worth 45, so lost at the next multiple.
        (90, 8, "pickup D7 D8 diamonds plain", 46, 54),  # Schneider reaches the bid.
    ],
)
def test_game_values(points, tricks, declaration, bid, value):
    assert ended_with(points, tricks, declaration, bid).value == value


def test_a_hand_games_skat_counts_for_the_matadors():
    outcome = ended_with(70, 6, "hand spades plain", 33, hand="DJ SA ST SK SQ S9 CA CT HA HT", skat="SJ D7")
    assert (outcome.matadors, outcome.value) == (-1, 33)
    outcome = ended_with(70, 6, "hand spades plain", 55, hand="DJ SA ST SK SQ S9 CA CT HA HT", skat="SJ D7")
    assert (outcome.is_overbid, outcome.gains) == (True, (-160, 40, 40))


def test_the_bids_are_the_63_values_and_the_longest_round_fits_the_ruleset():
    assert list(BID_VALUES) == referee.BIDS
    game = game_after(" ".join(f"{bid} y" for bid in BID_VALUES))
    assert (game.legal_actions(), game.next_bid) == ([38], None)
    for action in ("pass", "pass", "pickup"):
        game.apply(action)
    while not game.is_over:
        game.apply(game.legal_actions()[0])
    assert (game.bid, len(game.actions)) == (264, TOURNAMENT.max_actions)


def test_forehand_may_play_or_pass_after_two_passes():
    assert (game_after("p p 20").declarer, game_after("p p 20").bid) == (0, 20)
    passed = game_after("p p p")
    assert (passed.is_over, passed.declarer, passed.value, passed.scores) == (True, None, 0, (0, 0, 0))
    assert not any(map(passed.outcome.won_by, range(3)))


def test_in_null_a_jack_is_of_its_suit_and_the_losing_trick_is_played_out():
    game = game_after(
        "p p 18",
        "hand null plain HQ",
        hand="HQ C7 C8 C9 CT CQ CK CA CJ SJ",
        others="HJ S7 S8 S9 SQ SK ST SA D9 DQ",
    )
    assert game.legal_actions() == [DECK.index("HJ")]
    game.apply("HJ")
    game.apply("HT")
    assert (game.is_over, game.value) == (True, -70)


@pytest.mark.parametrize(
    ("calls", "before", "action", "reason"),
    [
        ("", "", "hold", "only the listener holds"),
        ("", "", "CJ", "the auction is not over"),
        ("", "jump", "pass", "a jump must end in a bid"),
        ("18", "", "bid", "never raises"),
        ("240 y", "", "jump", "no higher bid"),
        ("p p 18", "", "grand", "must choose: pickup, hand"),
        ("p p 48", "pickup D7 D8", "null", "Null Ouvert is worth 46, less than the bid of 48"),
        ("p p 60", "hand", "null", "Null Ouvert Hand is worth 59"),
        ("p p 24", "pickup D7 D8 null", "plain", "Null is worth 23, less than the bid of 24"),
        ("p p 36", "hand null", "plain", "Null Hand is worth 35"),
        ("p p 18", "hand null", "schneider", "Null has no schneider"),
        ("p p 18", "pickup D7 D8 grand", "ouvert", "only a Hand game"),
        ("p p 18", "hand grand", "CJ", "needs its announcement"),
    ],
)
def test_an_illegal_call_or_declaration_is_refused_with_its_reason(calls, before, action, reason):
    game = game_after(calls, before)
    state = game.struct.tobytes()
    with pytest.raises(IllegalActionError, match=reason):
        game.apply(action)
    assert game.struct.tobytes() == state


@pytest.mark.parametrize(
    ("call", "reason"), [("18", "must be above 20"), ("19", "no game is worth 19"), ("x", "no call")]
)
def test_a_bad_call_is_refused(call, reason):
    with pytest.raises(IllegalActionError, match=reason):
        game_after("20 y").actions_for_call(call)


def test_a_seed_deals_the_same_cards_under_both_rulesets():
    first, second = Game.deal(5), Game.deal(5, ruleset="tournament")
    assert (first.dealt, first.declarer) == (second.dealt, second.leader)


def test_a_list_has_36_deals_that_go_round_and_the_highest_total_wins():
    *_, match = referee.positions(1, Match(1, ruleset="tournament"))
    assert [game.leader for game in match.rounds] == [(match.rounds[0].leader + at) % 3 for at in range(36)]
    assert np.sum([game.outcome.gains for game in match.rounds], axis=0).tolist() == list(match.scores)
    assert match.winners == (np.argmax(match.scores),)
    assert Match(max_rounds=12, ruleset="tournament").game.max_rounds == 12


@pytest.mark.parametrize("settings", [{"target": 500}, {"declarer": 1}, {"ruleset": "turnament"}])
def test_settings_that_do_not_fit_are_refused(settings):
    with pytest.raises(SkatError, match=r"no target|auction finds the declarer|did you mean 'tournament'"):
        Match(**{"ruleset": "tournament", **settings})


@pytest.mark.parametrize("mode", ["round", "match"])
@pytest.mark.parametrize("scheme", RewardWeights._fields)
def test_rewards_come_only_at_a_deals_end(scheme, mode):
    tables = Tables(1, 3, match_length(mode, 301, None, TOURNAMENT), TOURNAMENT)
    chance, passed = random.Random(0), 0
    for _ in range(1500):
        legal = [referee.ACTIONS[each] for each in tables.game(0).legal_actions()]
        action = referee.ACTIONS.index(referee.likely_action(legal, chance))
        rewards, wanted = tables.apply([action], weights=RewardWeights(**{scheme: 1.0}))[0], np.zeros(3)
        if tables.round_ended[0]:
            outcome = Game.from_struct(tables.last_rounds[0]).outcome
            gains, passed = np.array(outcome.gains), passed + (outcome.declarer is None)
            if scheme != "win":
                wanted = (gains - (scheme == "points") * (gains.sum() - gains) / 2) / 100
            elif mode == "round" and outcome.declarer is not None:
                wanted = np.where(np.arange(3) == outcome.declarer, 1, -0.5) * np.sign(outcome.value)
            elif mode == "match" and tables.is_over[0]:
                wanted = np.where(np.arange(3) == np.argmax(tables.game(0).scores), 1, -0.5)
        assert rewards == pytest.approx(wanted)
        tables.deal(np.flatnonzero(tables.is_over))
    assert passed
