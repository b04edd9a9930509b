"""The order encoding."""

import hashlib
import json

import numpy as np
import pytest
from record_samples import FIXTURES
from referee import DECK

from skat_env import Game
from skat_env.encoding import encode_options
from skat_env.encoding.canonical import ONE
from skat_env.encoding.encodings import encode_order
from skat_env.encoding.order import FRAME_ORDER
from skat_env.game import Tables
from skat_env.game.tables import action_masks

CLUES = ("led", "led low", "thrown off", "did not take", "did not save", "did not smear")
HANDS = ["CJ SJ CA CT CK SA S7 H8 HK D9", "HJ C9 ST SK S8 HA HQ H7 DQ D8", "DJ CQ C8 C7 SQ S9 HT H9 DA DT"]


def clues_after(cards):
    """What the mover reads in a game of clubs that seat 0 declares: by other seat and name."""
    game = Game([hand.split() for hand in HANDS], declarer=0, leader=0)
    for action in [*(card for card in DECK if card not in " ".join(HANDS)), "clubs", *cards.split()]:
        game.apply(action)
    clues = encode_order(game.view(game.to_move).struct).frame_order.view(FRAME_ORDER)["clues"]
    return {(seat, CLUES[clue]) for _, seat, clue in zip(*clues.reshape(5, 2, 6).nonzero(), strict=True)}


def played_at_random(ruleset):
    tables, generator, views = Tables(60, seed=0, ruleset=ruleset), np.random.default_rng(0), []
    while len(rows := np.flatnonzero(~tables.is_over)):
        views.append(tables.views(rows))
        masks = action_masks(views[-1])
        tables.apply((masks * (1 + generator.random(masks.shape))).argmax(axis=1), rows)
    return np.concatenate(views)


@pytest.mark.parametrize(
    ("cards", "expected"),
    [
        ("", set()),
        ("SA", {(0, "led")}),
        ("H8", {(0, "led"), (0, "led low")}),
        ("HK H7", {(0, "led"), (0, "led low"), (1, "did not take")}),
        ("SA SK SQ", {(0, "did not save")}),
        ("D9 DQ DT", {(0, "led"), (0, "led low")}),
    ],
)
def test_each_card_tells_what_its_seat_chose_not_to_play(cards, expected):
    assert clues_after(cards) == expected


@pytest.mark.parametrize("ruleset", ["dealer-declares", "tournament"])
def test_its_rows_are_those_of_the_options_and_keep_their_bytes(ruleset):
    views = played_at_random(ruleset)
    options, order = encode_options(views), encode_order(views)
    assert tuple(map(len, order)) == (len(options.frames), len(options.options))
    assert order.frame_order.max() <= 2 * ONE
    groups = order.frame_order[options.option_frames, :60].reshape(-1, 5, 12)
    assert (groups == order.option_order[:, None]).all(axis=2).any(axis=1).all()
    digest = hashlib.sha256(b"".join(map(np.ndarray.tobytes, order))).hexdigest()
    assert digest == json.loads((FIXTURES / "order-encoding-v1.json").read_text())[ruleset]
