"""`cmd:` bots: their requests, their faults and their processes."""

import json
import os
import pickle
import shlex
import signal
import subprocess
import sys
import time
from collections import defaultdict
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import gymnasium
import psutil
import pytest
from gymnasium.utils.env_checker import data_equivalence
from typer.testing import CliRunner

from skat_env import Bot, Game, MixedBot, SkatError, load_bot
from skat_env.bots.advice import bot_label
from skat_env.bots.external import program
from skat_env.cli import app
from skat_env.evaluation import BotError, evaluate_deals, run_ladder
from skat_env.history import history_of, view_from_history
from skat_env.notation import card_names
from skat_env.records import parse_record

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="the programs are Linux's")
PERL = f"perl {shlex.quote(str(Path(__file__).parents[2] / 'examples/engine.pl'))}"
ENGINE = f"cmd:{PERL}"
RULESETS = ["dealer-declares", "tournament"]
VIEW = Game.deal(0, declarer=0).view(0)
# A child in the program's group, and an orphan in a session of its own.
FAMILY = "sleep 999 & echo $$ $! >pids; (setsid sleep 999 & echo $! >>pids); "
HANG = "read x; echo ready; wait"


class SameRule(Bot):
    def act(self, view):
        legal = [view.ruleset.action_names[action] for action in view.legal_actions()]
        is_strong = sum(card.endswith("J") for card in card_names(view.hand)) >= 3
        cards = sorted(
            (name for name in legal if len(name) == 2),
            key=lambda card: ("789QKTAJ".index(card[1]), card),
            reverse=view.phase == "play" and not view.current_trick,
        )
        wishes = [*(["bid", "hold"] if is_strong else []), "pass", "pickup", "grand", "plain", *cards]
        return next(wish for wish in wishes if wish in legal)


@pytest.fixture(autouse=True)
def _own_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(program, "_SECONDS_TO_EXIT", 300)


def shell(script):
    return f"cmd:sh -c {shlex.quote(script)}"


def wait_until(condition):
    deadline = time.monotonic() + 300
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.01)


def family():
    return Path("pids").read_text().split() if Path("pids").exists() else []


def survivors():
    assert len(family()) == 3
    return [pid for pid in family() if psutil.pid_exists(int(pid))]


@pytest.mark.parametrize("ruleset", RULESETS)
def test_the_example_plays_like_its_rule_in_python(ruleset):
    results = [
        evaluate_deals(bot, "heuristic", deals=24, ruleset=ruleset, record=f"{index}.jsonl")
        for index, bot in enumerate([ENGINE, SameRule()])
    ]
    assert results[0].to_dict() == results[1].to_dict() | {"bot": ENGINE}
    theirs, ours = (Path(f"{index}.jsonl").read_text() for index in range(2))
    assert theirs.replace(ENGINE, "SameRule") == ours


@pytest.mark.parametrize("ruleset", RULESETS)
@pytest.mark.parametrize("is_mixed", [False, True])
def test_each_seats_round_has_one_game_of_its_own(ruleset, is_mixed, monkeypatch):
    """The bot also meets itself, so that the seatings of a deal give it equal views."""
    monkeypatch.setattr(program, "_SECONDS_TO_END", 300)  # For tee to write its last line.
    bot = load_bot(shell(f"tee requests | {PERL}"))
    player = MixedBot(bot) if is_mixed else bot
    evaluate_deals(player, player, deals=6, ruleset=ruleset, record="games.jsonl")
    bot.close()
    games = defaultdict(list)
    for request in map(json.loads, Path("requests").read_text().splitlines()):
        assert list(request) == ["ruleset", "view", "legal", "game"]
        view = view_from_history(**request["view"] | {"ruleset": request["ruleset"]})
        assert request["legal"] == [view.ruleset.action_names[action] for action in view.legal_actions()]
        games[request["game"]].append(request["view"])
    expected = []
    for line in Path("games.jsonl").read_text().splitlines():
        finished, turns = parse_record(line).game, defaultdict(list)
        declarer = None if ruleset == "tournament" else finished.declarer
        game = Game(*finished.dealt, declarer, finished.leader, ruleset=ruleset)
        for action in finished.actions:
            turns[game.to_move].append(history_of(game.view(game.to_move)))
            game.apply(action)
        expected += turns.values()
    assert sorted(map(json.dumps, games.values())) == sorted(map(json.dumps, expected))


@pytest.mark.parametrize(
    ("script", "complaint"),
    [
        (HANG, "no answer within the move timeout of 0.1 s"),
        ("read x; echo oh dear >&2; exit 3", "exited with status 3 .* 'oh dear'"),
        ("kill -SEGV $$", "exited with status 139"),
        ("tr -d x </dev/zero", "over 1 MB"),
        ("cat /dev/zero >&2", "over 16 MB of messages"),
        ("yes", "more than one line"),
        ("read x; printf '%s\\n' '{\"action\": 0}' '{}' | cat; wait", "more than one line"),
        ("read x; printf '\\033[2Jhi\\377\\n'; cat", r"not JSON: '\\x1b\[2Jhi"),
        ("read x; echo '[]'; cat", 'no object with an "action"'),
        ('read x; echo \'{"action": "fly"}\'; cat', "unknown action: .*fly"),
        ("read x; echo '{\"action\": true}'; cat", "unknown action"),
        ('read x; echo \'{"action": "grand"}\'; cat', "chose grand, which is illegal"),
    ],
)
def test_a_fault_names_the_program_keeps_the_deal_and_leaves_no_process(script, complaint):
    Path("engine.sh").write_text(FAMILY + script)
    bot = load_bot("cmd:sh engine.sh", move_timeout=0.1 if script == HANG else 300)
    if script == HANG:  # The short timeout must not cover the program's start.
        bot.channel.exchange(b"", 300)
    with pytest.raises(BotError, match=f"^cmd:sh engine.sh, in seat . of deal 0, .*{complaint}") as error:
        evaluate_deals(bot, "heuristic", deals=2)
    assert parse_record(error.value.record).game.phase == "discard"
    assert survivors() == []


def test_a_missing_program_fails_with_its_request():
    with pytest.raises(BotError, match=r"^cmd:\./absent 1 .*cannot run \./absent: No such file") as error:
        load_bot("cmd:./absent 1").act(VIEW)
    assert json.loads(error.value.record)["view"] == history_of(VIEW)


def test_a_fault_in_the_terminal_keeps_the_deal():
    options = ["--role", "defender", "--move-timeout", "0.1"]
    error = CliRunner().invoke(app, ["play", "cmd:sleep 999", *options]).exception
    assert "move timeout of 0.1 s" in str(error)
    assert parse_record(error.record).game.declarer == 1
    assert "has no effect" in str(CliRunner().invoke(app, ["play", "heuristic", *options]).exception)


def test_a_program_that_never_reads_times_out_even_when_the_pipe_is_full():
    with pytest.raises(SkatError, match="no answer within"):
        load_bot("cmd:sleep 999").channel.exchange(b" " * 2**20, 0.1)


def test_a_late_second_line_is_not_taken_for_the_next_answer():
    answer = f"echo '{{\"action\": {VIEW.hand[0]}}}'"
    bot = load_bot(shell(f"read x; {answer}; until [ -e go ]; do sleep .01; done; {answer}; touch sent; cat"))
    assert bot.act(VIEW) == VIEW.hand[0]
    Path("go").touch()
    wait_until(Path("sent").exists)
    with pytest.raises(BotError, match="more than one line"):
        bot.act(VIEW)


@pytest.mark.parametrize("ending", [None, signal.SIGINT, signal.SIGTERM, signal.SIGKILL])
def test_no_process_outlives_ours(ending):
    script = FAMILY + ("wait" if ending else f"read x; echo '{{\"action\": {VIEW.hand[0]}}}'; wait")
    code = "import sys, skat_env as s; b = s.load_bot(sys.argv[1]); b.act(s.Game.deal(0, declarer=0).view(0))"
    with subprocess.Popen([sys.executable, "-c", code, shell(script)], process_group=0) as ours:
        wait_until(lambda: len(family()) == 3)
        if ending:
            os.killpg(ours.pid, ending)
    assert ours.returncode == (-ending if ending else 0)
    wait_until(lambda: not survivors())


def test_it_starts_late_and_each_copy_has_a_process_that_ends_with_it():
    bot = load_bot(shell(f"echo $$ >>pids; exec {PERL}"), move_timeout=77)
    assert family() == []
    action, copy = bot.act(VIEW), pickle.loads(pickle.dumps(bot))
    assert (copy.act(VIEW), bot.act(VIEW), copy.move_timeout) == (action, action, 77)
    del copy
    assert [psutil.pid_exists(int(pid)) for pid in family()] == [True, False]


def test_threads_get_their_own_answers():
    views = [Game.deal(seed, declarer=0).view(0) for seed in range(100)]
    with ThreadPoolExecutor(4) as threads:
        actions = list(threads.map(load_bot(ENGINE).act, views))
    assert card_names(actions) == [SameRule().act(view) for view in views]


def test_no_shell_reads_the_command():
    with pytest.raises(BotError, match=r"not JSON: 'a b \$HOME ; touch x'"):
        load_bot("cmd:echo 'a b' $HOME ; touch x").act(VIEW)


def test_a_program_inherits_the_environment_without_the_iss_password(monkeypatch):
    monkeypatch.setenv("SKAT_ISS_PASSWORD", "secret")
    monkeypatch.setenv("ENGINE_DEPTH", "3")
    with pytest.raises(BotError, match="not JSON: 'depth 3, password unset'"):
        load_bot(shell('echo "depth $ENGINE_DEPTH, password ${SKAT_ISS_PASSWORD-unset}"')).act(VIEW)


def test_a_path_never_starts_a_program():
    with pytest.raises(SkatError, match="unknown bot"):
        load_bot(Path("cmd:true"))


@pytest.mark.parametrize("spec", ["cmd:", "cmd:  ", "cmd:'open", "cmd:a\0"])
def test_a_bad_command_is_refused(spec):
    with pytest.raises(SkatError, match="command"):
        load_bot(spec)


@pytest.mark.parametrize("seconds", [0, -1, float("nan"), float("inf"), "3", True])
def test_a_bad_timeout_is_refused(seconds):
    with pytest.raises(SkatError, match="move timeout must be"):
        load_bot(ENGINE, move_timeout=seconds)


def test_a_label_has_no_folder_and_no_option():
    assert bot_label("cmd:/usr/bin/perl /home/me/engine.pl --key 7") == "cmd:perl engine.pl"


def test_a_ladder_tells_two_programs_apart():
    other = shell(PERL)
    assert {each.name for each in run_ladder([ENGINE, other], deals=2).standings} == {ENGINE, other}


def test_it_is_an_environments_opponent():
    envs = [
        gymnasium.make("skat_env:Skat-v0", opponents=bot, role="defender") for bot in (ENGINE, SameRule())
    ]
    theirs, ours = (env.reset(seed=1)[0] for env in envs)
    assert data_equivalence(theirs, ours)
