"""The client against servers on 127.0.0.1."""

import sys
import threading

import pytest
from iss_server import PASSWORD, Server, Table, dotted

from skat_env import Bot, SkatError, load_bot
from skat_env.iss import client, connection
from skat_env.iss import table as client_table
from skat_env.records import first_position, parse_iss, read_records


class Watched(Bot):
    def __init__(self, spec="random"):
        self.bot, self.views = load_bot(spec, 0), []

    def act(self, view):
        self.views.append(view)
        return self.bot.act(view)


def serving(script, **options):
    server = Server(lambda server: script(server.table))
    server.table = Table(server, **options)
    return server


def assert_agreement(visit, table):
    def facts(record):
        return record.players, record.game.dealt, record.game.actions, record.outcome

    assert list(map(facts, read_records(visit.path))) == list(map(facts, table.records))
    assert visit.sheet.points == table.points


def reach_play(table, declarer, declaration="GH"):
    """Only the client's pass is its own."""
    table.deal()
    while table.game.phase == "auction":
        seat = table.game.to_move
        assert seat != table.seat or table.clients_move() == "p"
        can_bid = table.game.view(seat).why_illegal("bid") is None
        table.step(("35" if can_bid else "y") if seat == declarer else "p")
    table.step(declaration)


class Passing(Watched):
    def act(self, view):
        return "pass" if view.phase == "auction" else super().act(view)


def test_a_list_of_36_across_dropped_connections(visit_server):
    def script(table):
        table.open()
        for number in range(1, 37):
            table.deal()
            for _ in range(number):
                if not table.game.is_over:
                    table.step()
            if number % 2 == 0 and not table.game.is_over:
                table.reconnect()
            table.play_until()
            table.end()
            table.expect("ready" if number < 36 else "leave")
            if number % 7 == 0:
                table.reconnect()
                table.say(table.last_end)
                table.expect("ready")

    with serving(script) as server:
        visit_server(server, 36)
    assert server.logins > 10
    assert len(server.table.records) == 36
    assert_agreement(visit_server, server.table)
    assert visit_server.sheet.stand_in_decisions == 0


@pytest.mark.parametrize("others", [("kermit", "zoot"), ("kermit", "zoot", "xskat")])
def test_the_bot_sees_exactly_what_the_servers_engine_would_show_it(visit_server, others):
    bot = Watched()
    with serving(lambda table: (table.open(), table.play_games(60)), others=others, seed=1) as server:
        visit_server(server, 60, bot, others)
    assert bot.views == server.table.views
    assert any(view.open_hand and view.declarer != view.seat for view in bot.views)
    assert {view.phase for view in bot.views} >= {"discard", "announcement"}
    assert len(visit_server.sheet.points) == 60 * 3 // (len(others) + 1)
    assert_agreement(visit_server, server.table)


def test_a_move_that_was_lost_is_sent_again_without_asking_the_bot(visit_server):
    def script(table):
        table.open()
        reach_play(table, 1)
        lost = table.server.read()
        table.reconnect()
        table.play_until()
        assert table.server.heard.count(lost) == 2
        table.end()
        table.expect("leave")

    bot = Passing()
    with serving(script) as server:
        visit_server(server, 1, bot)
    assert [len(view.hand) for view in bot.views] == list(range(10, 0, -1))


def test_resignations_shown_cards_and_moves_that_cross_them(visit_server):
    def at_clients_turn(table):
        reach_play(table, declarer := (table.names.index("ann") - table.number) % 3)
        table.play_until(lambda game: len(game.plays) > 3 and game.to_move == table.seat)
        return declarer, 3 - declarer - table.seat

    def script(table):
        table.open()
        declarer, partner = at_clients_turn(table)
        table.announce(declarer, "SC", f"SC.{dotted(table.game.hands[declarer])}")
        table.announce(partner, "RE")
        table.play_until()
        table.end()
        table.expect("ready")

        declarer, _ = at_clients_turn(table)
        table.announce(declarer, "RE")
        table.end("declarer")
        table.clients_move()
        table.say("error play : _game_not_started")
        table.expect("ready")

        _, partner = at_clients_turn(table)
        table.clients_move()
        table.announce("w", f"TI.{partner}")
        table.say("error play : _game_finished")
        table.end("defenders", timed_out=partner)
        table.expect("leave")

    with serving(script) as server:
        visit_server(server, 3, Passing())
    assert_agreement(visit_server, server.table)
    first, second, third = (record.info for record in read_records(visit_server.path))
    assert (first["cards_shown"] > 3, second["resigned"], "timed_out" in third) == (True, True, True)


def test_a_penalty_and_a_bid_that_no_game_is_worth(visit_server):
    def script(table):
        table.open()
        table.deal()  # The client is forehand.
        table.step("20", shown_as="19")
        table.play_until()
        table.end()
        table.expect("ready")
        table.deal()
        table.announce("w", f"TI.{table.seat}")
        table.end(timed_out=table.seat)
        table.expect("leave")

    with serving(script) as server:
        visit_server(server, 2)
    odd, fined = read_records(visit_server.path)
    assert odd.game.actions == server.table.records[0].game.actions
    assert odd.info["server_auction"].startswith("19 ")
    assert (
        visit_server.sheet.points
        == [server.table.points[0], -100]
        == [odd.info["points"], fined.info["points"]]
    )


def test_a_game_that_ends_during_an_outage_counts_by_the_servers_sheet(visit_server, no_grace):
    def script(table):
        table.open()
        reach_play(table, 1)
        table.clients_move()
        table.end("declarer", send=False)
        table.reconnect()
        table.expect("ready")
        table.play_games(1)

    with serving(script) as server:
        visit_server(server, 2, Passing())
    assert visit_server.sheet.points == server.table.points
    assert (visit_server.sheet.points[0], visit_server.sheet.unrecorded) == (40, 1)


def test_a_record_that_our_rules_refuse_is_kept_and_counted(visit_server):
    def script(table):
        table.open()
        reach_play(table, 1)
        table.play_until()
        table.end(send=False)
        table.say(table.last_end.replace(" t:", " t:9"))
        table.expect("leave")

    with serving(script) as server:
        visit_server(server, 1, Passing())
    assert visit_server.sheet.points == server.table.points
    assert " t:9" in visit_server.sheet.unread_path.read_text()


def test_a_guest_takes_one_invitation_and_asks_for_its_seat_again(visit_server, monkeypatch):
    def script(table):
        table.server.log_in()
        table.server.send("invite zoot .7 word", "invite bernie .8 other")
        table.server.expect("join .7 word")
        table.seat_client()
        table.expect("ready")
        table.server.send("table .8 ann start 1 ann 240.0 a 240.0 b 240.0")
        table.play_games(1, then="ready")
        monkeypatch.setattr(client, "ANSWER_SECONDS", 0)
        table.server.drop()
        table.server.log_in()
        table.server.expect("join .7 word")
        table.seat_client()
        table.expect("ready")
        table.play_games(1)

    with serving(script) as server:
        visit_server(server, 2, invited=())
    assert_agreement(visit_server, server.table)


def test_a_new_run_resumes_the_game_that_the_last_one_left(visit_server, monkeypatch):
    monkeypatch.setattr(client, "RESEAT_SECONDS", 300)

    def script(table):
        send, table.server.send = table.server.send, lambda *lines: None
        table.deal()
        table.server.send = send
        table.reconnect()
        table.play_until()
        table.end()
        table.expect("leave")

    with serving(script) as server:
        visit_server(server, 1)
    assert_agreement(visit_server, server.table)


@pytest.mark.parametrize("cause", ["too slow", "ZeroDivisionError", "SystemExit", "it chose"])
def test_the_stand_in_for_a_slow_or_failing_bot_is_named_and_recorded(visit_server, cause):
    released = threading.Event()

    class Faulty(Bot):
        def act(self, view):
            return {
                "too slow": released.wait,
                "ZeroDivisionError": lambda: 1 / 0,
                "SystemExit": sys.exit,
                "it chose": view.action_mask().argmin,
            }[cause]()

    with serving(
        lambda table: (table.open(), table.play_games(1)), clock=1.0 if cause == "too slow" else 240.0
    ) as server:
        visit_server(server, 1, Faulty())
    released.set()
    [record] = read_records(visit_server.path)
    assert record.info["stand_in"]["bot"] == "heuristic"
    assert sum(record.info["stand_in"]["decisions"].values()) == len(server.table.views)
    assert any("heuristic stands in for mine" in line and cause in line for line in visit_server.said)


@pytest.mark.parametrize("refusals", [1, 2])
def test_a_refused_move_is_an_error_once_the_stand_in_has_tried_to_finish(visit_server, no_grace, refusals):
    def script(table):
        table.open()
        table.deal()
        table.step("18")
        for _ in range(refusals):
            table.clients_move()
            table.say("error play : _no_way")
        if refusals == 1:
            table.play_until()
            table.end()
        table.server.read_to_the_end()

    with serving(script) as server, pytest.raises(SkatError, match=r"refused the move .: play : _no_way"):
        visit_server(server, 2)
    assert visit_server.sheet.games == 2 - refusals


def test_a_refused_invitation_is_an_error(visit_server, no_grace):
    def script(table):
        table.open()
        table.say("error invite : _player_not_connected_colon kermit")
        table.expect("leave")

    with serving(script) as server, pytest.raises(SkatError, match="_player_not_connected_colon kermit"):
        visit_server(server, 1)


def test_a_player_who_leaves_is_invited_again(visit_server):
    def script(table):
        table.open()
        table.play_games(1, then="ready")
        table.names[0] = "."
        table.state()
        table.expect("invite kermit")
        table.names[0] = "kermit"
        table.play_games(1)

    with serving(script) as server:
        visit_server(server, 2)
    assert_agreement(visit_server, server.table)


def test_the_invited_are_not_awaited_for_ever(visit_server, monkeypatch):
    monkeypatch.setattr(client_table, "IDLE_SECONDS", 0)

    def script(table):
        table.open()
        table.expect("leave")

    with serving(script) as server, pytest.raises(SkatError, match="no game has started"):
        visit_server(server, 2)


@pytest.mark.parametrize(
    ("answer", "message"),
    [
        (f"error _id_pw_mismatch {PASSWORD}\x1b[2J", r"refused the login of ann: .*mismatch \*\*\*\\x1b"),
        ("Welcome ann version 15.1", "version 15"),
    ],
)
def test_a_failed_login_is_not_repeated(visit_server, answer, message):
    with Server(lambda server: server.log_in(answer)) as server, pytest.raises(SkatError, match=message):
        visit_server(server, 1)


def test_the_password_is_sent_only_when_it_is_asked_for(visit_server):
    def script(server):
        server.accept()
        server.send("HTTP/1.1 400 Bad Request")
        server.read_to_the_end()

    with Server(script) as server, pytest.raises(SkatError, match="400 Bad Request"):
        visit_server(server, 1)
    assert server.heard == ["ann"]


def test_reconnecting_ends_when_the_server_drops_every_connection(visit_server):
    def script(table):
        table.open()
        table.deal()
        for _ in range(3):
            table.reconnect()

    with serving(script) as server, pytest.raises(SkatError, match="gave up after 3 attempts"):
        visit_server(server, 1)
    assert server.logins == 4


def test_a_silent_connection_is_probed_and_then_replaced(visit_server, monkeypatch):
    monkeypatch.setattr(connection, "KEEP_ALIVE_SECONDS", 0.1)

    def script(table):
        table.open()
        assert table.server.lines.readline() == "time\n"
        with monkeypatch.context() as impatient:
            impatient.setattr(connection, "SILENCE_SECONDS", 0)
            assert set(table.server.lines) <= {"time\n"}
        table.reconnect()
        table.expect("ready")
        table.play_games(1)

    with serving(script) as server:
        visit_server(server, 1)
    assert_agreement(visit_server, server.table)


def test_odd_lines_are_ignored_and_chat_stays_text(visit_server):
    def script(table):
        table.open()
        table.server.socket.sendall(b"\xff\xfe\n\r\ntable\ncreate\ntell " + b"long" * 50_000 + b"\n")
        for line in ("play", "play 9 XX", "start 1", "state 3", "end", f"tell bob \x1b[2J {PASSWORD}"):
            table.say(line)
        table.play_games(1)

    with serving(script) as server:
        visit_server(server, 1)
    assert [line for line in visit_server.said if "Chat" in line] == [r"Chat: bob \x1b[2J ***"]


def test_real_traffic_fits_at_each_of_the_clients_moves(visit_server, outside_data):
    """The bot repeats the log's moves. Its views must be those of the games in the closing records."""
    log = outside_data / "iss_table_traffic.log"
    lines = log.read_text(encoding="utf-8").splitlines()
    records = [
        parse_iss(line[line.index("(;") :], ruleset="tournament") for line in lines if " ann end " in line
    ]
    wanted, seen = [], []
    for record in records:
        game, seat = first_position(record.game), record.players.index("ann")
        for action in record.game.actions:
            if game.to_move == seat:
                wanted.append((game.view(seat), action))
            game.apply(action)

    class Repeating(Bot):
        def act(self, view):
            seen.append(view)
            return wanted[len(seen) - 1][1]

    def script(server):
        for line in lines:
            if line == "RECV password:":
                server.drop()
                server.log_in()
            elif line.startswith("SENT") and line != "SENT x":
                server.expect(line[5:])
            elif line.startswith("RECV") and "Welcome" not in line:
                server.send(line[5:])
        server.expect("table .0 ann leave")

    with Server(script) as server:
        visit_server(server, 20, Repeating(), ("bob", "cat"))
    assert seen == [view for view, _ in wanted]
    assert [record.game.actions for record in read_records(visit_server.path)] == [
        record.game.actions for record in records
    ]
    totals = [line.split(" ann . ")[-1].split()[3] for line in lines if " state " in line]
    assert sum(visit_server.sheet.points[:-1]) == int(totals[-1])
