"""Pictures of the table, in text and in pixels."""

import io
import os
import re
import subprocess
import sys

import gymnasium
import numpy as np
import pytest
from scripted import HANDS, SCRIPT, SKAT, play, scripted_deals

import skat_env
from skat_env import Game, SkatError
from skat_env.notation import card_symbol, sort_for_display
from skat_env.render import render_image, render_text
from skat_env.render.cards import card_picture

CARD = re.compile(r"[♣♠♥♦](?:10|[789JQKA])")


def scripted(steps, hands=HANDS, skat=SKAT):
    return play(Game(hands, skat), SCRIPT[:steps])


def test_the_text_of_a_defenders_view():
    assert render_text(scripted(3 + 16).view(1), names=["Left", "Me", "Right"]).splitlines() == [
        "Single round. Contract: grand",
        "                   score  taken  hand",
        "  Left   declarer     30     30  ## ## ## ##",
        "> Me     defender      0      0  ♠A ♠10 ♠K ♠Q ♥8",
        "  Right  defender      0      0  ## ## ## ## ##",
        "Discards: ## ##",
        "Last trick: Left ♣10, Me ♣9, Right ♦Q (13 to Left)",
        "Trick: Left ♠7",
        "Trick 6 of 10: Me plays",
    ]


@pytest.mark.parametrize(
    ("steps", "status"),
    [
        (0, "player_0 discards two cards"),
        (2, "player_0 names the contract"),
        (3, "Trick 1 of 10: player_0 leads"),
        (33, "player_0 wins the round, 66 to 54"),
    ],
)
def test_each_phase_says_what_happens(steps, status):
    game = scripted(steps)
    assert {render_text(table).splitlines()[-1] for table in (game, *map(game.view, range(3)))} == {status}


@pytest.mark.parametrize(
    ("settings", "rounds", "ending"),
    [
        ({"target": 60}, 1, "66 to 54; player_0 wins the match"),
        ({"max_rounds": 3}, 3, "66 to 54; player_0 and player_1 and player_2 share the match"),
        ({}, 1, "66 to 54"),
    ],
)
def test_the_last_round_of_a_match_names_its_winners(settings, rounds, ending):
    match = play(skat_env.Match(declarer=0, deals=scripted_deals(rounds), **settings), SCRIPT * rounds)
    assert render_text(match.rounds[-1].view(1)).endswith(ending)


def test_the_result_agrees_with_the_engine_even_at_sixty_all():
    close = 0
    for seed in range(300):
        game = Game.deal(seed)
        while not game.is_over:
            game.apply(game.legal_actions()[0])
        points, verb = game.declarer_points, "wins" if game.declarer_won else "loses"
        assert render_text(game).endswith(f"{verb} the round, {points} to {120 - points}")
        close += points == 60
    assert close


@pytest.mark.parametrize("seed", range(3))
def test_a_game_shows_every_held_card_and_a_view_only_those_that_it_knows(seed):
    game = Game.deal(seed)
    for _ in range(33):
        game.apply(game.legal_actions()[-1])
        held = {card_symbol(card) for pile in (*game.hands, game.discards) for card in pile}
        assert held <= set(CARD.findall(render_text(game)))
        for seat in range(3):
            view = game.view(seat)
            text, own = render_text(view), set(map(card_symbol, view.hand + view.discards))
            assert own <= set(CARD.findall(text)) <= own | set(map(card_symbol, view.plays))
            assert text.count("##") == len(held - own)


@pytest.mark.parametrize("steps", [0, 1, 2, 3, 7, 12])
def test_moving_unseen_cards_changes_no_pixel_of_a_view_but_does_change_the_open_table(steps):
    moved = [HANDS[0].replace("CK", "HK"), HANDS[1], HANDS[2].replace("HK", "CK")]
    games = scripted(steps), scripted(steps, moved)
    assert len({render_image(game.view(1)).tobytes() for game in games}) == 1
    assert len({render_image(game).tobytes() for game in games}) == 2


def test_every_action_changes_the_picture():
    assert len({render_image(scripted(steps)).tobytes() for steps in range(34)}) == 34


def test_every_card_can_be_told_from_the_others_by_the_strip_that_a_fan_leaves_visible():
    assert len({card_picture(card).crop((0, 0, 27, 50)).tobytes() for card in (*range(32), None)}) == 33


@pytest.mark.parametrize(("seat", "hidden"), [(None, 0), (1, 22)])
def test_the_aec_env_shows_all_cards_or_one_seats(seat, hidden):
    env = skat_env.env(render_mode="ansi", render_seat=seat)
    env.reset(options={"declarer": 0})
    assert env.render().count("##") == hidden


def test_the_gymnasium_envs_show_the_learners_view_unless_told_otherwise():
    for settings, hidden in (({}, 20), ({"render_seat": None}, 0)):
        env = gymnasium.make("skat_env:Skat-v0", role="declarer", render_mode="ansi", **settings)
        envs = gymnasium.make_vec("skat_env:Skat-v0", 2, role="declarer", render_mode="ansi", **settings)
        env.reset(seed=0)
        envs.reset(seed=0)
        assert env.render().count("##") == hidden
        assert [frame == env.render() for frame in envs.render()] == [True, False]


def test_human_mode_prints_each_position_and_each_rounds_result(capsys):
    env = skat_env.env(mode="match", render_mode="human")
    env.reset(seed=0)
    for _ in range(33):
        env.step(env.match.legal_actions()[0])
    frames = capsys.readouterr().out.strip().split("\n\n")
    assert len(frames) == 35
    assert frames[-2:] == [render_text(env.match.rounds[0]), render_text(env.match.game)]
    assert env.render() is None


def test_human_mode_writes_letters_where_the_output_cannot_take_suit_symbols(monkeypatch):
    monkeypatch.setattr(sys, "stdout", io.TextIOWrapper(io.BytesIO(), "cp1252", write_through=True))
    skat_env.env(render_mode="human").reset(options={"hands": HANDS, "declarer": 0})
    assert b"CJ SJ HJ DJ" in sys.stdout.buffer.getvalue()


def test_rendering_needs_no_display_and_no_system_font():
    script = """
import sys, skat_env
opened = []
sys.addaudithook(lambda event, arguments: event == "open" and opened.append(str(arguments[0])))
for mode in ("ansi", "rgb_array"):
    env = skat_env.env(render_mode=mode)
    env.reset(seed=0)
    frame = env.render()
assert (frame.shape, frame.dtype, frame.flags.writeable) == ((688, 960, 3), "uint8", True)
assert not [path for path in opened if path.endswith((".ttf", ".otf"))] and "pygame" not in sys.modules
"""
    headless = {name: value for name, value in os.environ.items() if "DISPLAY" not in name}
    subprocess.run([sys.executable, "-c", script], env=headless, check=True)


def test_without_a_mode_render_warns():
    env = skat_env.env()
    env.reset()
    with pytest.warns(UserWarning, match="no render_mode"):
        assert env.render() is None


def test_a_long_name_stays_on_its_plate():
    plain, long = (np.array(render_image(scripted(5), ["a", name, "c"])) for name in ("b", "W\n" * 500))
    rows, columns, _ = np.nonzero(plain != long)
    assert np.ptp(rows) < 36
    assert columns.max() < 280


@pytest.mark.parametrize("render", [render_text, render_image])
def test_bad_input_names_its_cause(render):
    with pytest.raises(SkatError, match="Game or a SeatView"):
        render(skat_env.Match())
    with pytest.raises(SkatError, match="3 names"):
        render(scripted(0), "abc")


def tournament(words, match=None):
    game = match or Game(HANDS, SKAT, ruleset="tournament", leader=0)
    return play(game, words.split())


def test_the_text_of_an_auction():
    assert render_text(
        tournament("bid hold jump bid").view(0), names=["Me", "Left", "Right"]
    ).splitlines() == [
        "Single deal, bid 22. Contract: not yet named",
        "                     score  taken  hand",
        "> Me     forehand        0      0  "
        + " ".join(map(card_symbol, sort_for_display(scripted(0).dealt.hands[0], None))),
        "  Left   middlehand      0      0  " + " ".join(["##"] * 10),
        "  Right  rearhand        0      0  " + " ".join(["##"] * 10),
        "Auction: Left bids 18, Me holds 18, Left bids 22",
        "Skat: ## ##",
        "Me may hold 22",
    ]


@pytest.mark.parametrize(
    ("words", "header", "status"),
    [
        ("jump", "not yet named", "player_1 may bid 20 or more"),
        ("jump " * 62 + "bid hold", "not yet named", "player_1 must pass"),
        ("pass pass pass", "passed in", "Passed in: nobody scores"),
        ("pass pass bid", "not yet named", "player_0 picks up the skat or plays Hand"),
        ("pass pass bid hand clubs", "clubs hand", "player_0 makes the announcement"),
        ("pass pass bid hand grand schwarz", "grand hand schwarz", "Trick 1 of 10: player_0 leads"),
        (
            "pass pass bid hand null ouvert CA C8 C7",
            "null hand ouvert",
            "player_0 loses the Null: value -118",
        ),
    ],
)
def test_each_tournament_phase_says_what_happens(words, header, status):
    game = tournament(words)
    for table in (game, *map(game.view, range(3))):
        first, *_, last = render_text(table).splitlines()
        assert (first.partition("Contract: ")[2], last) == (header, status)


def test_a_tournament_result_gives_its_value_and_the_winner_of_the_list():
    match = skat_env.Match(max_rounds=1, deals=scripted_deals(1), leader=0, ruleset="tournament")
    tournament(
        "pass pass " + "jump " * 62 + "bid pickup " + " ".join([*SCRIPT[:3], "plain", *SCRIPT[3:]]), match
    )
    assert render_text(match.game.view(1)).splitlines()[-1] == (
        "player_0 loses the game, 66 to 54, with 4, overbid: value -528; player_1 and player_2 share the list"
    )


def test_a_tournament_view_shows_just_the_cards_that_it_knows_and_a_game_all():
    met = set()
    for seed in range(40):
        game, rng = Game.deal(seed, ruleset="tournament"), np.random.default_rng(seed)
        while len(game.plays) < 4 and not game.is_over:
            game.apply(rng.choice(game.legal_actions()))
            assert len(set(CARD.findall(render_text(game)))) == 32
            view = game.view(seed % 3)
            text, known = render_text(view), {*view.hand, *view.discards, *view.open_hand, *view.plays}
            assert set(CARD.findall(text)) == set(map(card_symbol, known))
            assert text.count("##") == 32 - len(known)
            met.add((view.phase, view.is_hand, bool(view.open_hand)))
    assert met >= {
        ("play", True, True),
        ("play", True, False),
        ("play", False, False),
        ("pickup", False, False),
    }


def test_every_tournament_action_changes_the_picture():
    words = "bid hold jump bid pass pass hand null ouvert CA C8 C7"
    pictures = {
        render_image(tournament(" ".join(words.split()[:steps])).view(2)).tobytes() for steps in range(13)
    }
    assert len(pictures) == 13


def test_a_name_cannot_command_the_terminal():
    text = render_text(Game.deal(0), ["\x1b[2JAnn", "Ben", "Cem"])
    assert "\x1b" not in text
    assert r"\x1b[2JAnn" in text
