import os
import stat
import tempfile
from pathlib import Path

import pytest

from xlembed.common.errors import UserError
from xlembed.common.files import check_output, read_lines, read_text, write_atomically
from xlembed.common.manifest import DirectoryFormat

FORMAT = DirectoryFormat("test", 1, "make test")
NOBODY_UID = 65534
posix_only = pytest.mark.skipif(os.name != "posix", reason="requires POSIX permissions")


def write_file(path, text="new"):
    with write_atomically(path) as temporary_path:
        temporary_path.write_text(text)


def write_directory(path, text="new"):
    with FORMAT.write(path, {}) as directory:
        (directory / "data").write_text(text)


def get_mode(path):
    return stat.S_IMODE(path.stat().st_mode)


@pytest.fixture
def read_only_directory():
    """A directory that the effective user cannot write to. Root drops its privileges for the test."""
    with tempfile.TemporaryDirectory() as directory:
        Path(directory).chmod(0o555)
        uid = os.geteuid()
        os.seteuid(uid or NOBODY_UID)
        yield Path(directory)
        os.seteuid(uid)


@pytest.mark.parametrize("read", [read_text, lambda *arguments: "\n".join(read_lines(*arguments))])
@pytest.mark.parametrize("encoding", ["utf-16-le", "utf-16-be"])
def test_utf16_without_bom_requires_encoding_option(tmp_path, read, encoding):
    path = tmp_path / "a.txt"
    path.write_bytes("Ana saiu.\nEla voltou.".encode(encoding))
    with pytest.raises(UserError, match=r"a.txt:1: found a NUL .* --encoding"):
        read(path)
    assert read(path, encoding) == "Ana saiu.\nEla voltou."
    path.write_bytes(b"a\nb\nc\0")
    with pytest.raises(UserError, match=r"a.txt:3: found a NUL"):
        read(path)


def test_decoding_preserves_decomposed_accents(tmp_path):
    (tmp_path / "a.txt").write_text("Joa\u0303o", encoding="utf-8")
    assert read_text(tmp_path / "a.txt") == "Joa\u0303o"


@posix_only
@pytest.mark.parametrize("mode", [0o600, 0o640, 0o700, 0o666])
def test_replaced_file_keeps_its_mode(tmp_path, mode):
    path = tmp_path / "out"
    path.touch()
    path.chmod(mode)
    with write_atomically(path) as temporary_path:
        assert get_mode(temporary_path.parent) == 0o700
        temporary_path.write_text("new")
    assert (path.read_text(), get_mode(path)) == ("new", mode)


@posix_only
def test_new_outputs_follow_the_umask(tmp_path):
    (tmp_path / "reference").mkdir()
    (tmp_path / "reference" / "data").touch()
    write_file(tmp_path / "file")
    write_directory(tmp_path / "directory")
    assert get_mode(tmp_path / "file") == get_mode(tmp_path / "reference" / "data")
    assert get_mode(tmp_path / "directory") == get_mode(tmp_path / "reference")


@posix_only
def test_replaced_directory_keeps_its_modes(tmp_path):
    path = tmp_path / "out"
    write_directory(path, "old")
    path.chmod(0o700)
    (path / "data").chmod(0o600)
    write_directory(path)
    assert ((path / "data").read_text(), get_mode(path), get_mode(path / "data")) == ("new", 0o700, 0o600)


@posix_only
@pytest.mark.parametrize(
    ("write", "output", "protected", "mode"),
    [
        (write_file, "out/data", "out/data", 0o444),
        (write_directory, "out", "out/data", 0o444),
        (write_directory, "out", "out", 0o555),
    ],
)
def test_read_only_output_is_rejected(tmp_path, write, output, protected, mode):
    write_directory(tmp_path / "out", "old")
    (tmp_path / protected).chmod(mode)
    with pytest.raises(UserError, match="read-only"):
        write(tmp_path / output)
    assert (tmp_path / "out" / "data").read_text() == "old"


@posix_only
@pytest.mark.parametrize("check", [check_output, FORMAT.check_replaceable])
def test_unwritable_parent_is_rejected(read_only_directory, check):
    with pytest.raises(UserError, match=f"{read_only_directory.name}: output directory is not writable"):
        check(read_only_directory / "runs" / "out")


@pytest.mark.parametrize("check", [check_output, FORMAT.check_replaceable])
def test_output_check_creates_nothing(tmp_path, check):
    check(tmp_path / "runs" / "out")
    assert not list(tmp_path.iterdir())
    (tmp_path / "runs").touch()
    with pytest.raises(UserError, match="runs: expected a directory"):
        check(tmp_path / "runs" / "out")


@posix_only
@pytest.mark.parametrize("write", [write_file, write_directory])
def test_output_is_synced_before_the_rename_and_its_parent_after(tmp_path, monkeypatch, write):
    path, calls = tmp_path / "out", set()
    monkeypatch.setattr(os, "fsync", lambda descriptor: calls.add((os.fstat(descriptor).st_ino, path.exists())))
    write(path)
    before_rename = {(written.stat().st_ino, False) for written in tmp_path.rglob("*")}
    assert calls == before_rename | {(tmp_path.stat().st_ino, True)}


def test_dash_writes_to_stdout_only_on_success(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    with pytest.raises(ValueError), write_atomically("-") as temporary_path:
        temporary_path.write_text("partial")
        raise ValueError
    write_file(Path("-"))
    assert capsys.readouterr().out == "new"
    with pytest.raises(UserError, match="cannot go to standard output"):
        write_directory("-")
    assert not list(tmp_path.iterdir())
