"""Record files as people have them: other encodings, logs, indented JSON, archives and misleading names."""

import bz2
import gzip
import json
import lzma
import shutil

import pytest
from hypothesis import given
from hypothesis import strategies as st
from record_samples import FIXTURES, tournament_game
from typer.testing import CliRunner

from skat_env import Game, SkatError
from skat_env.cli import app
from skat_env.records import RecordWriter, parse_iss, read_record, read_records, record_line, write_records

ISS = FIXTURES / "iss-games.sgf"
GAME = ISS.read_text().splitlines()[0]
OURS = (FIXTURES / "records-v1.jsonl").read_text("utf-8").splitlines()


@pytest.fixture(scope="module")
def read(tmp_path_factory):
    path = tmp_path_factory.mktemp("records") / "games"

    def lines_and_complaints(content):
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        skips = []
        lines = [record.to_line() for record in read_records(path, skips.append)]
        return lines, [f"{skip.line}: {skip.detail}" for skip in skips]

    return lines_and_complaints


def skat(*arguments):
    return CliRunner().invoke(app, list(map(str, arguments)))


@pytest.mark.parametrize("pack", [bytes, gzip.compress, bz2.compress, lzma.compress])
@pytest.mark.parametrize("codec", ["utf-8", "utf-16-le", "utf-16-be", "utf-32-le", "utf-32-be"])
@pytest.mark.parametrize("mark", ["\ufeff", ""])
def test_any_unicode_encoding(read, pack, codec, mark):
    text = mark + "\r\n".join([*OURS, GAME])
    assert read(pack(text.encode(codec))) == ([*OURS, parse_iss(GAME).to_line()], [])


@given(st.text(st.characters(codec="utf-8"), max_size=6), st.text("#ü花\ufffd+/v8", max_size=4))
def test_utf8_is_never_misread_even_beside_damage(read, name, title):
    line = record_line(Game.deal(0), players=[name, "Jürgen", "\ufffd"])
    assert read(f"{title}\n{line}\n".encode() + b"\xfc\xff\n")[0] == [line]


@pytest.mark.parametrize("codec", ["cp1252", "mac-roman"])
def test_an_unknown_encoding_is_named_and_no_name_is_guessed(read, codec):
    lines, complaints = read(GAME.replace("ann", "Jürgen").encode(codec))
    assert (lines, len(complaints), "encoding" in complaints[0]) == ([], 1, True)


def test_a_title_in_another_encoding_shifts_no_games_number(tmp_path):
    (tmp_path / "games").write_text(f"Jürgens Spiele\n{GAME}", "cp1252")
    assert read_record(tmp_path / "games", 1).players == ("ann", "bob", "cy")


def test_a_file_that_begins_with_zeros_keeps_its_other_lines(read):
    lines, complaints = read(bytes(20_001) + "\n".join(["", *OURS]).encode())
    assert (lines, len(complaints)) == (OURS, 1)


def test_torn_utf16_keeps_the_whole_lines(read):
    lines, complaints = read("\n".join(OURS).encode("utf-16")[:-1])
    assert (lines, len(complaints)) == (OURS[:2], 1)


def test_a_clients_log(read, tmp_path):
    log = f"table .1 me play 0 p\n(12:00) RECV: 'table .1 me end {GAME}'\ntable .1 me end {GAME}\n"
    assert read(log) == ([parse_iss(GAME).to_line()] * 2, [])
    (tmp_path / "log").write_text(f"# {GAME}\n{log}")
    assert read_record(tmp_path / "log", -1).number == 2
    assert len(read(f"table .1 me end {GAME}{GAME[:50]}")[1]) == 1


@pytest.mark.parametrize("prefix", ["", "RECV ", "(12:00) INFO sent: "])
def test_only_finished_games_count_in_a_log(read, prefix):
    login = [
        "me",
        "password:",
        "secret",
        "Welcome me version 14.1",
        "clients + bob 0 E 3 1500 0 0 0 0",
        "time",
    ]
    talk = ["create .1 me 3 -1", "table .1 me ready", "table .1 me 34", f"yell bob {GAME}", "destroy .1 me"]
    rejoined = f"table .1 me start 1 me 240 bob 240 cy 240 ! {GAME}"
    lines = [*login, *talk, rejoined, f"table .1 me end {GAME}", *talk, "table .1 me end (;G"]
    games, complaints = read("\n".join(prefix + line for line in lines))
    assert (games, [each.split(":")[0] for each in complaints]) == ([parse_iss(GAME).to_line()], ["19"])


def test_records_from_a_chat_or_a_data_frame(read):
    floats = [json.loads(line, parse_int=float) | {"info": json.loads(line).get("info")} for line in OURS]
    assert read("\n".join(["```json", "// Mine.", *map(json.dumps, floats), "```"])) == (OURS, [])


def test_a_note_in_a_record_makes_no_log_of_its_file(read):
    line = record_line(Game.deal(0), note="table 1 me ready")
    games, complaints = read(f"{line}\ntorn")
    assert (games, len(complaints)) == ([line], 1)


@pytest.mark.parametrize("indent", [0, 2, "\t"])
def test_indented_json(read, indent):
    lines = [*OURS, record_line(Game.deal(0), note='}"{', rows=[{"a": GAME}, {}])]
    objects = [json.loads(line) for line in lines]
    assert read("\n".join(json.dumps(each, indent=indent) for each in objects)) == (lines, [])
    assert read(json.dumps(objects, indent=indent)) == (lines, [])
    assert read("[\n" + ",\n".join(lines) + "\n]") == (lines, [])


def test_json_that_cannot_be_read_says_why(read):
    torn = json.dumps(json.loads(OURS[0]), indent=2)[:-1]
    lines, (complaint,) = read(f"{torn}{OURS[1]}")
    assert (lines, "does not close" in complaint) == ([OURS[1]], True)
    assert "one line" in read(json.dumps([json.loads(OURS[0])]))[1][0]


@pytest.mark.parametrize(
    ("kind", "name"), [("zip", "zip"), ("tar", "tar"), ("gztar", "tar"), ("xztar", "tar")]
)
def test_other_archives_are_named(tmp_path, kind, name):
    archive = shutil.make_archive(tmp_path / "games", kind, FIXTURES, ISS.name)
    with pytest.raises(SkatError, match=f"is a {name} archive; unpack it"):
        list(read_records(archive))


def test_a_broken_xz_stream_is_reported(read):
    archive = lzma.compress(f"{OURS[0]}\n".encode())
    lines, complaints = read(archive + archive[:8] + bytes(30))
    assert (lines, len(complaints)) == (OURS[:1], 1)


@pytest.mark.parametrize("name", ["\0" * 12_000, "\x01" * 12_000], ids=["zeros", "too long as JSON"])
def test_one_line_does_not_end_an_import(tmp_path, name):
    (tmp_path / "in.sgf").write_text("\n".join([GAME, GAME.replace("ann", name), GAME]))
    for options in ([], ["--out", tmp_path / "out.jsonl"]):
        printed = skat("import", tmp_path / "in.sgf", "--json", *options).stdout
        assert json.loads(printed) == {"imported": 2, "skipped": {"damaged": 1}}


@pytest.mark.parametrize("name", ["a.zip", "a.tar.gz", "a.CSV", "a.jsonl.zst", "a.gz.gz"])
def test_a_name_that_promises_another_format_is_refused(tmp_path, name):
    for write in (RecordWriter, lambda path: write_records(path, [Game.deal(0)])):
        with pytest.raises(SkatError, match="would not be a"):
            write(tmp_path / name)
    assert list(tmp_path.iterdir()) == []


def test_a_file_is_what_its_suffix_says(tmp_path):
    write_records(tmp_path / "a.sgf.xz", [tournament_game(0)])
    assert lzma.decompress((tmp_path / "a.sgf.xz").read_bytes()).startswith(b"(;GM[Skat]")
    with pytest.raises(SkatError, match="skat import"):
        RecordWriter(tmp_path / "b.sgf")


def test_import_converts_whole_games_there_and_back(tmp_path):
    ours, back = tmp_path / "ours.jsonl", tmp_path / "back.sgf"
    assert "--ruleset tournament also reads: passed, null" in skat("import", ISS).stderr
    assert "4  imported" in skat("import", ISS, "--ruleset=tournament", "--out", ours).stdout
    printed = skat("import", ours, FIXTURES / "records-v1.jsonl", "--out", back, "--json").stdout
    assert json.loads(printed) == {"imported": 4, "skipped": {"no auction": 3}}
    assert [
        each.to_line() for each in read_records(back, ruleset="tournament")
    ] == ours.read_text().splitlines()


def test_a_files_name_cannot_steer_the_terminal(tmp_path):
    source = tmp_path / "in\x1bc"
    source.write_text(f"{GAME}\n(\n")
    assert "\x1b" not in skat("import", source, "--out", tmp_path / "out\x1bc").output
    with pytest.warns(UserWarning, match=r"in\\x1bc, line 2"):
        list(read_records(source))


@pytest.mark.parametrize("line", [GAME, OURS[0]])
def test_files_that_were_joined_without_a_line_break(read, line):
    lines, (complaint,) = read(line * 2)
    assert not lines
    assert "one line of its own" in complaint


@pytest.mark.parametrize("name", ["games.svg", "games.JPG", "games.md.gz"])
def test_records_go_into_no_picture_or_page(tmp_path, name):
    with pytest.raises(SkatError, match="would not be"):
        write_records(tmp_path / name, [Game.deal(0)])
