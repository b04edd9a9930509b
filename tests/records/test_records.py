"""Our record format: writing it, and reading it back."""

import bz2
import copy
import errno
import gzip
import json
import pickle
from concurrent.futures import ThreadPoolExecutor
from io import FileIO

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from record_samples import FIXTURES, match_round, play_randomly, random_game, same_position

from skat_env import Game, Match, SkatError
from skat_env.records import (
    DamagedRecordWarning,
    RecordWriter,
    first_position,
    parse_record,
    read_record,
    read_records,
    record_line,
    write_records,
    writer,
)
from skat_env.records.textfile import MAX_LINE_LENGTH

VERSION_1 = FIXTURES / "records-v1.jsonl"
LINES = VERSION_1.read_text(encoding="utf-8").splitlines()
seeds = st.integers(0, 2**32)
json_values = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | st.text(max_size=4),
    lambda values: st.lists(values, max_size=3) | st.dictionaries(st.text(max_size=3), values, max_size=2),
    max_leaves=4,
)


def lines_in(path, on_skip=None):
    return [record.to_line() for record in read_records(path, on_skip)]


def test_version_1_still_reads_and_is_what_we_write():
    first, in_match, unfinished = read_records(VERSION_1)
    assert (first.players, first.info, first.game.declarer_points) == (("ann", "bob", "Zoë"), {"seed": 3}, 83)
    assert (in_match.game.scores, in_match.game.round_index, in_match.number) == ((94, 44, 102), 1, 2)
    assert (unfinished.game.to_move, len(unfinished.game.plays)) == (0, 5)
    assert lines_in(VERSION_1) == LINES


@given(seeds, st.integers(0, 33), st.sampled_from([None, 0, 1, 2]))
def test_any_position_comes_back(seed, actions, leader):
    game = random_game(seed, actions, leader)
    assert same_position(parse_record(record_line(game)).game, game)


@given(seeds, st.integers(0, 170))
def test_any_position_of_a_match_comes_back(seed, actions):
    game = match_round(seed, actions)
    assert same_position(parse_record(record_line(game)).game, game)


def test_a_match_replays_to_the_same_views():
    match, seen, replayed = Match(seed=4), [], []
    while not match.is_over:
        seen.append([match.view(seat) for seat in range(3)])
        play_randomly(match, len(seen), 1)
    for played in match.rounds:
        game = first_position(parse_record(record_line(played)).game)
        for action in played.actions:
            replayed.append([game.view(seat) for seat in range(3)])
            game.apply(action)
    assert replayed == seen


@given(st.text(st.characters(), max_size=20))
def test_any_name_stays_on_one_line(name):
    players = (name, "\u2028\x85\n", "\udcff")
    line = record_line(Game.deal(0), players=players)
    assert line.splitlines() == [line]
    assert parse_record(line.encode().decode()).players == players


def test_info_takes_numpy_values_and_the_names_of_our_own_keys():
    line = record_line(Game.deal(0), seed=np.int64(3), odds=np.zeros(2), declarer="me")
    assert parse_record(line).info == {"seed": 3, "odds": [0, 0], "declarer": "me"}


@pytest.mark.parametrize(
    ("info", "message"),
    [
        ({"players": "abc"}, "3 names"),
        ({"players": ["a", "b"]}, "3 names"),
        ({"bot": object()}, "JSON data"),
        ({"edge": float("nan")}, "JSON data"),
        ({"note": "x" * MAX_LINE_LENGTH}, "the limit is 65,536"),
    ],
)
def test_what_could_not_be_read_back_is_not_written(tmp_path, info, message):
    with pytest.raises(SkatError, match=message):
        RecordWriter(tmp_path / "games.jsonl").write(Game.deal(0), **info)
    assert (tmp_path / "games.jsonl").read_bytes() == b""


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ('"version": 1', '"version": 2', "has version 2, but this skat-env reads version 1"),
        ("dealer-declares-1", "tournament-2", "unknown ruleset"),
        ('"tricks"', '"trick"', "did you mean 'tricks'"),
        ('"skat": "CA HA", ', "", "lacks skat"),
        ('"skat": "CA HA"', '"skat": "CA DJ"', "duplicate card: DJ"),
        ("HA HQ H9", "HA SK H9", "trick 2: SK .* must be followed"),
        ("HA HQ H9", "HA HQ", "trick 2: it has 2 cards"),
        ('"contract": "diamonds", ', "", "no contract"),
        ('"declarer_points": 60', '"declarer_points": 61', "tricks give 60"),
        (', "S9 SA HT"', "", "stop before"),
        ("[34, 21, 65]", "[34, 21, 66]", "must add up to 120"),
        ('"target": 301', '"target": 65', "the match was over"),
        ('"max_rounds": 12', '"max_rounds": 1', "but max_rounds is 1"),
        ("}}", '}, "info": {"odds": 1e999}}', "no finite number"),
        ("}}", "}", "not valid JSON"),
    ],
)
def test_damage_is_named(old, new, message):
    assert old in LINES[1]
    with pytest.raises(SkatError, match=message):
        parse_record(LINES[1].replace(old, new))


@given(st.data(), json_values)
def test_any_value_under_any_key_is_read_or_refused(data, value):
    fields = json.loads(LINES[1]) | {"players": None, "info": None}
    holder = data.draw(st.sampled_from([fields, fields["match"], fields["hands"], fields["tricks"]]))
    holder[data.draw(st.sampled_from(list(holder) if isinstance(holder, dict) else range(3)))] = value
    try:
        record = parse_record(json.dumps(fields))
    except SkatError:
        return
    assert same_position(parse_record(record.to_line()).game, record.game)


@pytest.mark.parametrize("pack", [bytes, gzip.compress, bz2.compress])
@pytest.mark.parametrize("separator", ["\n", "\r\n", "\r", " \n\n", "\n\ufeff"])
def test_files_as_people_save_them(tmp_path, pack, separator):
    path = tmp_path / "any name"
    path.write_bytes(pack(separator.join(LINES).encode("utf-8-sig")))
    assert lines_in(path) == LINES
    assert read_record(path, 2).to_line() == LINES[1]


@pytest.mark.parametrize(
    "damaged",
    [LINES[0][:99].encode(), b"{\xff\x00", b"x" * (3 * MAX_LINE_LENGTH + 3), b'{"a":' * 9999],
    ids=["torn", "binary", "overlong", "nested"],
)
def test_a_damaged_line_is_reported_and_the_rest_load(tmp_path, damaged):
    path = tmp_path / "games.jsonl"
    path.write_bytes(b"\n".join([LINES[0].encode(), b"", damaged, LINES[1].encode()]))
    records = read_records(path)
    with pytest.warns(DamagedRecordWarning, match="games.jsonl, line 3: damaged"):
        assert [record.number for record in records] == [1, 3]
    assert (records.loaded, records.skipped) == (2, {"damaged": 1})


def test_a_comment_shifts_no_games_number(tmp_path):
    path, skips = tmp_path / "games.jsonl", []
    path.write_text("\n".join(["# my games", *LINES, "the end"]), encoding="utf-8")
    assert [record.number for record in read_records(path, skips.append)] == [1, 2, 3]
    assert [skip.line for skip in skips] == [5]
    assert [read_record(path, number).to_line() for number in (1, -1)] == [LINES[0], LINES[-1]]


def test_a_line_of_just_the_limit_loads(tmp_path):
    game = Game.deal(0)
    line = record_line(game, note="x" * (MAX_LINE_LENGTH - len(record_line(game, note=""))))
    (tmp_path / "long.jsonl").write_text(f"{line}\r\n{line}")
    assert lines_in(tmp_path / "long.jsonl") == [line, line]


@pytest.mark.parametrize("pack", [gzip.compress, bz2.compress])
@pytest.mark.parametrize("harm", [lambda data: data[:20], lambda data: data[:12] + bytes(50) + data[62:]])
def test_a_broken_archive_keeps_what_comes_before(tmp_path, pack, harm):
    archive, skips = pack(VERSION_1.read_bytes()), []
    (tmp_path / "games").write_bytes(archive + harm(archive))
    assert lines_in(tmp_path / "games", skips.append) == LINES
    assert [(skip.line, skip.reason) for skip in skips] == [(4, "damaged")]


@pytest.mark.parametrize("pack", [gzip.compress, bz2.compress])
def test_an_archive_of_many_streams(tmp_path, pack):
    (tmp_path / "games").write_bytes(pack(VERSION_1.read_bytes() * 9) * 20)
    assert lines_in(tmp_path / "games") == LINES * 180


def test_one_game_is_picked_by_number(tmp_path):
    assert read_record(VERSION_1, -1).number == 3
    for number, message in ((4, "no game 4: .* holds 3"), (0, "at least 1")):
        with pytest.raises(SkatError, match=message):
            read_record(VERSION_1, number)
    with pytest.raises(FileNotFoundError):
        read_records(tmp_path / "absent")


def test_a_writer_adds_to_a_file_and_needs_no_closing(tmp_path):
    path, game = tmp_path / "games.jsonl", random_game(1)
    path.write_text(LINES[0], encoding="utf-8-sig")
    RecordWriter(path).write(game, seed=1)
    assert lines_in(path) == [LINES[0], record_line(game, seed=1)]


def test_copies_of_a_writer_share_its_file_from_any_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    with RecordWriter("games.jsonl") as original:
        writers = [original, copy.deepcopy(original), pickle.loads(pickle.dumps(original))]
        monkeypatch.chdir(tmp_path.parent)
        with ThreadPoolExecutor(3) as pool:
            list(pool.map(lambda index: writers[index % 3].write(Game.deal(0), index=index), range(90)))
    assert sorted(record.info["index"] for record in read_records(original.path)) == list(range(90))
    with pytest.raises(SkatError, match="closed"):
        original.write(Game.deal(0))


@pytest.mark.parametrize("name", ["notes.txt", "games.jsonl.gz"])
def test_a_writer_leaves_other_files_alone(tmp_path, name):
    (tmp_path / name).write_text("my notes")
    with pytest.raises(SkatError, match=name):
        RecordWriter(tmp_path / name)
    assert (tmp_path / name).read_text() == "my notes"


def test_a_full_disk_leaves_no_torn_line(tmp_path, monkeypatch):
    class FillingFile(FileIO):
        is_full = False

        def write(self, data):
            if self.is_full:
                raise OSError(errno.ENOSPC, "No space left on device")
            self.is_full = True
            return super().write(data[:40])

    records = RecordWriter(tmp_path / "games.jsonl")
    records.write_lines(LINES)
    monkeypatch.setattr(writer, "FileIO", FillingFile)
    with pytest.raises(OSError, match=r"games\.jsonl"):
        records.write(Game.deal(0))
    assert records.path.read_bytes() == VERSION_1.read_bytes()


@pytest.mark.parametrize(
    ("name", "unpack"), [("a", bytes), ("a.gz", gzip.decompress), ("a.BZ2", bz2.decompress)]
)
def test_a_whole_file_is_written_or_none_of_it(tmp_path, name, unpack):
    write_records(tmp_path / name, read_records(VERSION_1))
    with pytest.raises(SkatError, match="not str"):
        write_records(tmp_path / name, [Game.deal(0), "no game"])
    assert unpack((tmp_path / name).read_bytes()) == VERSION_1.read_bytes()
    assert [path.name for path in tmp_path.iterdir()] == [name]
