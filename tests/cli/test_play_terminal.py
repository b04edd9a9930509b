"""`skat play`, driven through its standard input."""

import io
import os
import re
import signal
import subprocess
import sys

import pytest
from typer.testing import CliRunner

from skat_env import Bot, Game, Match, SkatError, load_bot
from skat_env.analysis.hints import ask
from skat_env.cli import app
from skat_env.cli.moves import typed_actions
from skat_env.cli.terminal import NamedBot, TerminalTable
from skat_env.notation import ACTION_NAMES, card_names, card_symbol, parse_cards, sort_for_display
from skat_env.records import read_records

SEED = 2
CARD = re.compile(r"[♣♠♥♦](?:10|[789JQKA])")


def rehearse(declarer=0, **options):
    """The match in which the player takes the first legal action against two heuristics, and its lines."""
    match, bot, lines = Match(SEED, declarer=declarer, **options), load_bot("heuristic"), []
    while not match.is_over:
        action = match.legal_actions()[0] if match.to_move == 0 else bot.act(match.view(match.to_move))
        if match.to_move == 0:
            lines.append(ACTION_NAMES[action])
        match.apply(action)
    return match, lines


def play(lines, *options, role="declarer"):
    arguments = ["play", "heuristic", "--hint-bot", "heuristic", "--seed", str(SEED), "--role", role]
    result = CliRunner().invoke(app, [*arguments, *map(str, options)], input="".join(f"{x}\n" for x in lines))
    assert result.exit_code == 0, result.exception
    return result.output


def test_a_match_is_played_to_the_end_through_standard_input(tmp_path):
    match, lines = rehearse()
    options = ["heuristic", "--match", "--seed", str(SEED), "--role", "declarer", "--record", "games.jsonl"]
    result = subprocess.run(
        [sys.executable, "-m", "skat_env", "play", *options],
        # As a Windows editor saves it, with a stray byte, for a console that has no suit symbols.
        input=("\ufeff" + "\r\n\r\n".join(lines).lower()).encode().replace(b"\r\n", b"\r\n\xff\r\n", 1),
        env=os.environ | {"PYTHONIOENCODING": "cp1252"},
        cwd=tmp_path,
        capture_output=True,
    )
    output = result.stdout.decode("cp1252")
    assert (result.returncode, result.stderr) == (0, b"")
    assert "Scores: You {}, heuristic-1 {}, heuristic-2 {}".format(*match.scores) in output
    assert f"The match goes to: {['You', 'heuristic-1', 'heuristic-2'][match.winners[0]]}." in output
    records = list(read_records(tmp_path / "games.jsonl"))
    assert [record.game.actions for record in records] == [game.actions for game in match.rounds]


def test_cards_are_taken_as_people_type_them():
    match, (first, second, contract, *cards) = rehearse(max_rounds=1)
    spellings = [
        lambda name: name[::-1].lower(),
        lambda name: card_symbol(parse_cards(name)[0]),
        lambda name: f"{name[1].replace('T', '10')} {name[0]}",
        lambda name: str(parse_cards(name)[0]),
    ]
    typed = [spellings[place % 4](card) for place, card in enumerate(cards)]
    output = play([f"{first}, {second} {contract.upper()}", *typed])
    assert f"You {match.game.declarer_points}, defenders {120 - match.game.declarer_points}." in output
    assert "illegal" not in output
    hand = sort_for_display(parse_cards(cards), contract)
    assert parse_cards(CARD.findall(re.findall("Hand: .*", output)[1])) == hand


def test_a_refused_line_is_explained_and_changes_nothing():
    match, lines = rehearse(max_rounds=1)
    foreign = card_names(match.game.dealt.hands[1])[0]
    everything = card_names(range(32))
    wrong = [f"{lines[0]} {foreign}", "grand", "hnit", "x" * 10_000, "\x1b[2J", ",", "save /no/such/folder/x"]
    output = play([*wrong, *lines[:3], " ".join(lines[3:5]), *lines[3:]])
    for cause in (
        "not in your hand",
        "discarded first",
        "did you mean 'hint'",
        "one card at a time",
        "No such",
    ):
        assert cause in output
    assert "\x1b" not in output
    assert f"You {match.game.declarer_points}, defenders" in output
    assert "were led and must be followed" in play(everything * 10, role="defender")


def test_a_defender_sees_no_card_before_it_is_played():
    match, lines = rehearse(declarer=1, max_rounds=1)
    game = match.game
    screens = play([typed for line in lines for typed in ("hint", "last", line)], role="defender").split("> ")
    turns = [place for place, card in enumerate(game.plays) if card in game.dealt.hands[0]]
    assert len(screens) > 3 * len(turns)
    output = "> ".join(screens)
    prompts = [found.end() for found in re.finditer("Your (card|lead)> ", output)]
    for turn, end in zip(turns, prompts[2::3], strict=True):
        assert set(parse_cards(CARD.findall(output[:end]))) == {*game.dealt.hands[0], *game.plays[:turn]}
    assert f"Discards: {' '.join(map(card_symbol, game.discards))}" in output


def test_a_hint_can_be_typed_back():
    hint = re.search("Hint from heuristic: (.*)", play(["?"]))[1]
    assert f"Contract: {hint.split()[-1]}." in play([hint])


def test_stopping_keeps_the_record_so_far(tmp_path):
    _, lines = rehearse()
    path = tmp_path / "my games.jsonl"
    output = play([*lines[:14], f"save {path}", f'save "{path}"', lines[14], "quit"], "--match")
    assert "Stopped before the end." in output
    assert [record.game.is_over for record in read_records(path)] == [True, False]


def test_no_round_is_saved_twice_to_one_file(tmp_path):
    match, lines = rehearse()
    first, second = tmp_path / "first.jsonl", tmp_path / "second.jsonl"
    saves = [
        f"save {name}" for name in (first, "null\0", second, tmp_path / ".." / tmp_path.name / first.name)
    ]
    assert "null character" in play([*lines[:14], *saves, *lines[14:]], "--match")
    assert [record.game.actions for record in read_records(first)] == [game.actions for game in match.rounds]
    assert len(list(read_records(second))) == 1


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        (["random", "random", "random"], "two seats"),
        (["--hint-bot", "oracle"], "sees all cards"),
        (["--role", "dealer"], "unknown role"),
        (["--target", "0"], "target"),
        (["--seed", "-1"], "seed"),
        (["--ruleset", "tournament", "ppo"], "the bot ppo plays the ruleset dealer-declares"),
        (["--ruleset", "tournament", "--hint-bot", "ppo-match"], "the bot ppo-match plays"),
        (["--ruleset", "tournament", "--role", "declarer"], "use any, forehand"),
        (["--ruleset", "tournament", "--target", "301"], "--deals"),
        (["--target", "20000"], "lower --target"),
        (["--hint-bot", ""], "bot"),
        (["--deals", "0"], "--deals"),
        (["heuristc"], "did you mean"),
    ],
)
def test_bad_options_are_refused_before_the_deal(options, cause):
    result = CliRunner().invoke(app, ["play", *options])
    assert isinstance(result.exception, SkatError)
    assert cause in str(result.exception)
    assert result.output == ""


@pytest.mark.parametrize("options", [["ppo-tournament-v1"], ["heuristic", "--role", "forehand"]])
def test_a_bot_or_a_role_settles_the_ruleset(options):
    assert "Seats: forehand" in CliRunner().invoke(app, ["play", *options, "--seed", "0"], input="").output


def test_no_default_limit_ends_a_match_before_its_target(tmp_path):
    play(rehearse()[1][:1], "--target", 2000, "--record", tmp_path / "games.jsonl")
    (record,) = read_records(tmp_path / "games.jsonl")
    assert record.game.max_rounds * 120 > 3 * 2000


def test_a_command_passes_no_word_over():
    assert "last takes nothing after it" in play(["last 3"])


def test_save_replaces_no_other_file(tmp_path):
    (path := tmp_path / "moves.jsonl").write_text("# Mine.")
    assert "not a record file" in play([f"save {path}"])
    assert path.read_text() == "# Mine."


@pytest.mark.parametrize("name", ["SIGTERM", "SIGHUP"])
def test_a_signal_saves_the_round_first(tmp_path, name):
    _, lines = rehearse()
    options = ["heuristic", "--hint-bot", "heuristic", "--seed", str(SEED), "--role", "declarer"]
    command = [sys.executable, "-m", "skat_env", "play", *options, "--record", tmp_path / "games.jsonl"]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as process:
        process.stdin.write(f"{' '.join(lines[:3])}\n".encode())
        process.stdin.flush()
        assert any(b"Scores" in line for line in process.stdout)
        process.send_signal(getattr(signal, name))
        assert process.wait(60) == 128 + getattr(signal, name)
    (record,) = read_records(tmp_path / "games.jsonl")
    assert len(record.game.actions) == 3


HANDS = ["CJ SJ CA CT CK C9 SA S7 D9 D7", "HJ CQ C7 ST S8 HA HK H7 DA D8", "DJ C8 SK SQ S9 HQ H9 DT DK DQ"]
WON_AT_18, WON_AT_30 = "p/p/18", "p/p/30"


def typed(lines):
    game = Game(HANDS, ruleset="tournament")
    for line in filter(None, lines.split("/")):
        for action in typed_actions(game, line):
            game.apply(action)
    return game


@pytest.mark.parametrize(
    ("before", "line", "actions"),
    [
        ("", "18", "bid"),
        ("", "Bid 23", "jump jump jump bid"),
        ("18", "Y", "hold"),
        ("18", "passe", "pass"),
        (WON_AT_18, "Pick up", "pickup"),
        ("", "18?", "bid"),
        ("18", "Hab ich!", "hold"),
        (WON_AT_18, "Skat aufnehmen", "pickup"),
        (WON_AT_18, "hand", "hand"),
        (WON_AT_18, "Ich spiele Pik aus der Hand", "hand spades plain"),
        (f"{WON_AT_18}/pickup", "Herz-10 und -8, Nullouvert", "HT H8 null ouvert"),
        (f"{WON_AT_18}/pickup", "Kreuz- und Pik-Bube, Kreuzspiel", "CJ SJ clubs plain"),
        (WON_AT_18, "Grand Hand Schneider", "hand grand schneider"),
        (WON_AT_18, "Kreuz Hand, schneider schwarz angesagt", "hand clubs schwarz"),
        (WON_AT_18, "grand ouvert", "hand grand ouvert"),
        (WON_AT_18, "null ouvert hand", "hand null ouvert"),
        (f"{WON_AT_18}/hand", "♣", "clubs plain"),
        (f"{WON_AT_18}/pickup", "Herz 10, Herz Acht, Pik", "HT H8 spades plain"),
        (f"{WON_AT_30}/pickup", "♥10 8 null ouvert", "HT H8 null ouvert"),
        (f"{WON_AT_18}/grand hand", "Kreuz Bube", "CJ"),
    ],
)
def test_a_line_as_people_say_it(before, line, actions):
    game = typed(before)
    assert [game.ruleset.action_names[action] for action in typed_actions(game, line)] == actions.split()


@pytest.mark.parametrize(
    ("before", "line", "cause"),
    [
        ("", "19", "no game is worth 19"),
        ("", "y", "only the listener holds$"),
        ("", "jump", "say the higher number"),
        ("", "grand", "is no call"),
        ("20", "22", "never raises$"),
        ("20/y", "18", "too low"),
        (WON_AT_18, "null ouvert", "say pickup first"),
        (WON_AT_18, "null hand schneider ouvert", "Null has no schneider"),
        (WON_AT_18, "grand hnad", "did you mean 'hand'"),
        (WON_AT_18, "schneider", "is no game"),
        (WON_AT_18, "CJ", "the declarer must choose"),
        ("p/p/36", "null hand", "Null Hand is worth 35, less than the bid of 36$"),
        (f"{WON_AT_30}/pickup", "HT H8 null", "Null is worth 23, less than the bid of 30$"),
        (f"{WON_AT_18}/pickup", "HT H8 grand schneider", "no Hand game"),
        (f"{WON_AT_18}/pickup", "HT grand", "discarded first"),
        (f"{WON_AT_18}/grand hand", "CJ SJ", "one card at a time"),
    ],
)
def test_an_illegal_call_or_game_has_its_reason_and_changes_nothing(before, line, cause):
    game = typed(before)
    with pytest.raises(SkatError, match=cause):
        typed_actions(game, line)
    assert game.actions == typed(before).actions


def test_a_list_is_played_by_typing_the_hints_back(tmp_path):
    match, bot, lines = Match(SEED, max_rounds=6, leader=0, ruleset="tournament"), load_bot("heuristic"), []
    while not match.is_over:
        hint = ask(bot, match.view(match.to_move))
        lines += [hint.to_dict()["say"]] * (match.to_move == 0)
        for action in hint.actions:
            match.apply(action)
    options = ["--ruleset", "tournament", "--deals", 6, "--record", tmp_path / "list.jsonl"]
    output = play(["?", *lines], *options, role="forehand")
    assert [record.game.actions for record in read_records(tmp_path / "list.jsonl")] == [
        game.actions for game in match.rounds
    ]
    assert "Deal 1 of 6. Seats: forehand: You, middlehand: heuristic-1" in output
    assert "Scores: You {}, heuristic-1 {}, heuristic-2 {}\nThe list goes to".format(*match.scores) in output
    assert f"Hint from heuristic: {lines[0]}" in output
    assert not re.search("jump|plain|illegal", output)


class OpenNull(Bot):
    def act(self, view):
        wishes = map(view.ruleset.parse_action, ["hand", "null", "ouvert", "pass" if view.bid else "bid"])
        return next((wish for wish in wishes if wish in view.legal_actions()), view.legal_actions()[0])


def test_a_defender_hears_the_auction_and_sees_an_open_hand_but_no_skat(capsys, monkeypatch):
    match = Match(deals=[{"hands": HANDS}], max_rounds=1, leader=0, ruleset="tournament")
    monkeypatch.setattr(sys, "stdin", io.StringIO("p\n"))
    bot = NamedBot("bot", OpenNull())
    TerminalTable(match, (bot, bot), bot).play()
    output = capsys.readouterr().out
    assert "bot-1: 18" in output
    assert "You: pass\nbot-2: pass\nDeclarer: bot-1, at 18.\n" in output
    assert "Contract: null hand ouvert." in output
    assert "Open hand of bot-1: ♣Q ♣7 | ♠10 ♠8 | ♥A ♥K ♥J ♥7 | ♦A ♦8" in output
    assert set(parse_cards(CARD.findall(output))) == set(parse_cards(" ".join(HANDS[:2])))


@pytest.mark.parametrize("codec", ["utf-8-sig", "utf-16", "utf-32"])
def test_piped_input_is_decoded_like_a_file(capsys, monkeypatch, tmp_path, codec):
    (tmp_path / "moves").write_text("help\r\nnö\r\n", codec)
    match = Match(deals=[{"hands": HANDS}], max_rounds=1, leader=0, ruleset="tournament")
    bot = NamedBot("bot", OpenNull())
    with (tmp_path / "moves").open(encoding="cp1252") as piped:
        monkeypatch.setattr(sys, "stdin", piped)
        TerminalTable(match, (bot, bot), bot).play()
    output = capsys.readouterr().out
    assert "stop playing" in output
    assert "You: pass" in output
