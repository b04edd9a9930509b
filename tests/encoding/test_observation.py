"""The observation: each field means what the docs say, none is dead, and the whole view can be rebuilt."""

import itertools
import random
import re
from pathlib import Path

import numpy as np
import pytest
import referee
from referee import CONTRACTS, DECK
from scripted import AGENTS, HANDS, SCRIPT, SKAT, as_options, ids, play, positions, random_deal

import skat_env
from skat_env import Game, Match, SkatError
from skat_env.encoding.decode import decode_observation
from skat_env.encoding.encodings import encode_observations
from skat_env.encoding.observation import OBSERVATION, STATE


def flags(universe, *sets):
    return [int(item in members) for members in sets for item in universe]


def expected_fields(episode, seat, open_cards=False):
    """The uint8 form, from the referee's state."""
    plain, target = episode.round, episode.target or 0
    seats = [(seat + steps) % 3 for steps in range(3)]
    sees_skat = open_cards or seat == plain.declarer
    discards = plain.discards if sees_skat or plain.phase == "over" else []
    trick_of = {card: index // 3 + 1 for index, (_, card) in enumerate(plain.plays)}
    taken = [referee.points(cards) for cards in plain.taken]
    return {
        "hand": flags(DECK, plain.hands[seat]),
        "skat": flags(DECK, plain.skat if sees_skat else []),
        "discards": flags(DECK, discards),
        "played": flags(DECK, *([card for who, card in plain.plays if who == at] for at in seats)),
        "trick": flags(DECK, plain.trick[:1], plain.trick[1:]),
        "phase": flags(["discard", "contract", "play", "over"], [plain.phase]),
        "contract": flags(CONTRACTS, [plain.contract]),
        "declarer": flags(seats, [plain.declarer]),
        "first_leader": flags(seats, [plain.first_leader]),
        "leader": flags(seats, [plain.leader]),
        "to_move": flags(seats, [plain.to_move]),
        "voids": flags([*CONTRACTS[:4], "trumps"], *(plain.voids[at] for at in seats[1:])),
        "in_match": [int(target > 0)],
        "trick_number": [trick_of.get(card, 0) for card in DECK],
        "num_plays": [len(plain.plays)],
        "trick_points": [taken[at] for at in seats],
        "declarer_points": [taken[plain.declarer] + referee.points(discards)],
        "defender_points": [sum(taken) - taken[plain.declarer]],
        "progress": [target and min(255, 255 * episode.scores[at] // target) for at in seats],
        "scores": [byte for at in seats for byte in episode.scores[at].to_bytes(2, "little")],
        "target": list(target.to_bytes(2, "little")),
        "round_index": [episode.round_index],
        "max_rounds": [episode.max_rounds],
    }


def fields_of(array, layout):
    compact = layout.to_compact(array)
    return {name: compact[entries].tolist() for name, entries in layout.items()}


@pytest.mark.parametrize(("mode", "target", "episodes"), [("round", None, 12), ("match", 301, 2)])
def test_every_field_of_the_observation_and_the_state_agrees_with_the_referee(mode, target, episodes):
    rng, env = random.Random(0), skat_env.env(mode)
    for declarer in itertools.islice(itertools.cycle(range(3)), episodes):
        deals = [random_deal(rng) for _ in range(12 if target else 1)]
        env.reset(options={"declarer": declarer, "deals": as_options(deals)})
        episode = referee.Episode(deals, declarer, target)
        while not episode.is_over:
            episode.act(action := rng.choice(episode.round.legal()))
            env.step(*ids([action]))
            for seat, agent in enumerate(AGENTS):
                observation = env.observe(agent)["observation"]
                assert fields_of(observation, OBSERVATION) == expected_fields(episode, seat)
            other_hands = {"other_hands": flags(DECK, *episode.round.hands[1:])}
            assert fields_of(env.state(), STATE) == expected_fields(episode, 0, open_cards=True) | other_hands


def test_every_entry_varies_in_some_game():
    rng, seen = random.Random(0), []
    for mode in ("round", "match"):
        batch = skat_env.BatchEnv(100, seed=0, mode=mode, dtype="uint8")
        batch.reset()
        seen += [batch.step(batch.sample_actions()).observation for _ in range(250)]
    # A batch shows only the seat to move, and so never a finished round.
    for game in positions(Game.deal(0), rng):
        seen += [encode_observations(game.view(seat).struct, np.uint8) for seat in range(3)]
    varies = np.ptp(np.concatenate(seen), axis=0) > 0
    assert [name for name, entries in OBSERVATION.items() if not varies[entries].all()] == []


@pytest.mark.parametrize("dtype", ["float32", "uint8"])
def test_the_whole_view_is_rebuilt_in_every_phase(dtype):
    rng = random.Random(dtype)
    games = [
        Game(*random_deal(rng), declarer, leader) for declarer, leader in [(0, 0), (0, 1), (1, 0), (2, 1)]
    ]
    for game in [*games, Match(0), Match(1, target=25), Match(2, target=65_535, max_rounds=2)]:
        for position in positions(game, rng):
            for seat in range(3):
                view = position.view(seat)
                assert decode_observation(encode_observations(view.struct, dtype)[0], seat) == view


def test_a_target_that_no_match_can_reach_is_read_back_as_65535():
    view = Match(0, target=10**9).view(0)
    assert decode_observation(encode_observations(view.struct)[0], 0).target == 65_535


def test_an_observation_with_one_entry_changed_is_refused():
    observation = encode_observations(play(Game(HANDS, SKAT), SCRIPT[:20]).view(0).struct, np.uint8)[0]
    for entry, value in itertools.product(range(OBSERVATION.size), (0, 1, 255)):
        changed = observation.copy()
        changed[entry] = value
        if value != observation[entry]:
            with pytest.raises(SkatError, match="cannot decode"):
                decode_observation(changed, 0)


@pytest.mark.parametrize(
    ("observation", "cause"),
    [
        (np.zeros(OBSERVATION.size, np.float32), "cannot decode"),
        (np.zeros((1, OBSERVATION.size), np.float32), "of shape"),
        (np.zeros(OBSERVATION.size, np.int64), "not int64"),
        (np.full(OBSERVATION.size, np.nan), "between 0 and 1"),
        ({"observation": None}, "an observation is"),
    ],
)
def test_what_is_no_observation_is_refused(observation, cause):
    with pytest.raises(SkatError, match=cause):
        decode_observation(observation, 0)


def test_the_docs_list_every_field():
    page = (Path(__file__).parents[2] / "docs" / "environment.md").read_text(encoding="utf-8")
    rows = re.findall(r"^\| `(\w+)` \| (\d+) \| (\d+) \|", page, re.MULTILINE)
    assert [(name, int(size), int(high)) for name, size, high in rows] == list(OBSERVATION.fields)
