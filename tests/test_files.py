"""A file is replaced whole or not at all."""

import errno
import os

import pytest

from skat_env.files import atomic_writer, read_text, write_atomically


@pytest.mark.parametrize("name", ["report.txt", "n" * 255])
def test_a_file_is_replaced_and_keeps_its_mode(tmp_path, name):
    path = tmp_path / name
    write_atomically(path, b"old")
    path.chmod(0o600)
    write_atomically(str(path), "♣")
    assert (path.read_bytes(), path.stat().st_mode & 0o777) == ("♣".encode(), 0o600)
    assert list(tmp_path.iterdir()) == [path]


@pytest.mark.parametrize("failure", [KeyboardInterrupt(), OSError(errno.ENOSPC, "No space left on device")])
def test_a_failure_leaves_the_old_file_and_nothing_else(tmp_path, failure):
    def write_half():
        with atomic_writer(path) as file:
            file.write(b"half")
            raise failure

    path = tmp_path / "kept"
    path.write_text("old")
    with pytest.raises(type(failure)):
        write_half()
    assert [(file, file.read_text()) for file in tmp_path.iterdir()] == [(path, "old")]


@pytest.mark.parametrize("name", ["missing/file", "file/file", "folder"])
def test_an_error_names_the_callers_path(tmp_path, name):
    (tmp_path / "file").touch()
    (tmp_path / "folder").mkdir()
    with pytest.raises(OSError, match=name) as raised:
        write_atomically(tmp_path / name, "text")
    assert raised.value.filename == str(tmp_path / name)


def test_a_link_stays_a_link(tmp_path):
    (tmp_path / "link").symlink_to("real")
    write_atomically(tmp_path / "link", "text")
    assert (tmp_path / "link").is_symlink()
    assert (tmp_path / "real").read_text() == "text"


def test_a_pipe_is_written_to_and_not_replaced(tmp_path):
    os.mkfifo(pipe := tmp_path / "pipe")
    with os.fdopen(os.open(pipe, os.O_RDONLY | os.O_NONBLOCK)) as reader:
        write_atomically(pipe, "text")
        assert reader.read() == "text"
    assert pipe.is_fifo()


@pytest.mark.parametrize("codec", ["utf-8", "utf-16-le", "utf-16-be", "utf-32-le", "utf-32-be"])
@pytest.mark.parametrize("mark", ["\ufeff", ""])
@pytest.mark.parametrize("text", ["", "p", "Jürgen\n♣J 🃛\n"])
def test_text_is_read_in_each_unicode_encoding(tmp_path, codec, mark, text):
    """With the next test, this is all that we assume of the undocumented `json.detect_encoding`."""
    (tmp_path / "text").write_bytes((mark + text).encode(codec))
    assert read_text(tmp_path / "text") == text


@pytest.mark.parametrize("codec", ["cp1252", "mac-roman"])
def test_no_other_encoding_is_guessed(tmp_path, codec):
    (tmp_path / "text").write_bytes("Jürgen".encode(codec))
    assert read_text(tmp_path / "text") == "J\ufffdrgen"
