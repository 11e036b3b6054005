"""Text decoding, output validation and atomic, durable writes."""

import errno
import os
import re
import stat
import sys
import unicodedata
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
lazy import hashlib
lazy import shutil
lazy import tempfile

lazy import filelock
lazy import platformdirs

from xlembed.common.errors import UserError

type PathName = str | os.PathLike[str]

_DISK_FULL_ERRNOS = (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)
_QUOTED_CELL = re.compile(r'"(?! )((?:[^"]|"")++)"')
_ENCODING_HINT = "save it as UTF-8, or name its encoding with --encoding"
_IS_POSIX = os.name == "posix"


def read_lines(path: PathName, encoding: str = "utf-8") -> Iterator[str]:
    """Yield the lines of `path` without line terminators or a byte-order mark.

    Raises `UserError` if the file is not valid in `encoding` or contains a NUL character.
    """
    try:
        with Path(path).open(encoding=encoding) as file:
            if first_line := file.readline().removeprefix("\ufeff"):
                if "\0" in first_line:
                    raise make_nul_error(path, 1)
                yield first_line.removesuffix("\n")
            for line_number, line in enumerate(file, 2):
                if "\0" in line:
                    raise make_nul_error(path, line_number)
                yield line.removesuffix("\n")
    except UnicodeError:
        read_text(path, encoding)  # raises with the line number, which a buffered reader does not report
        raise


def read_text(path: PathName, encoding: str = "utf-8") -> str:
    """Return `decode_text` of the file at `path`. Line terminators are preserved, so that offsets index the file."""
    return decode_text(Path(path).read_bytes(), path, encoding)


def decode_text(data: bytes, path: PathName, encoding: str = "utf-8", hint: str = _ENCODING_HINT) -> str:
    """Decode `data` and remove its byte-order mark.

    Raises `UserError` with `path`, the line number and `hint` if `data` is not valid in `encoding` or decodes to a
    NUL character.
    """
    try:
        text = data.decode(encoding).removeprefix("\ufeff")
    except UnicodeDecodeError as error:
        raise UserError(f"invalid {encoding} text; {hint}", path, data.count(b"\n", 0, error.start) + 1) from None
    if (index := text.find("\0")) >= 0:
        raise make_nul_error(path, text.count("\n", 0, index) + 1, hint)
    return text


def make_nul_error(path: PathName, line_number: int, hint: str = _ENCODING_HINT) -> UserError:
    """Return the error for a NUL character at `line_number` of `path`, ending in `hint`."""
    return UserError(
        f"found a NUL character, so the file may be binary or UTF-16 (utf-16-le); {hint}", path, line_number
    )


def normalise_unicode(text: str) -> str:
    """Return `text` in NFC, the form in which words are compared and looked up.

    The decoding functions do not apply it, because it changes lengths and character offsets must index the input.
    """
    return unicodedata.normalize("NFC", text)


def split_tab_cells(line: str) -> list[str]:
    """Split `line` on tabs and remove spreadsheet quoting. An unpaired quotation mark is kept as a word."""
    return [
        quoted[1].replace('""', '"') if (quoted := _QUOTED_CELL.fullmatch(cell)) else cell for cell in line.split("\t")
    ]


def is_stdout(path: PathName | None) -> bool:
    """Return whether the output `path` is `-`, which denotes standard output."""
    return path is not None and os.fspath(path) == "-"


def check_not_input(path: PathName, inputs: Iterable[PathName]) -> None:
    """Raise `UserError` if the output `path` is one of `inputs` or a directory that contains one."""
    target = Path(path).resolve()
    for input_path in inputs:
        if Path(input_path).resolve().is_relative_to(target):
            raise UserError(f"the output would replace the input {input_path}; choose another output", path)


def check_writable_directory(directory: PathName) -> None:
    """Raise `UserError` unless files can be created in `directory`, which need not exist. Creates nothing."""
    resolved = Path(directory).resolve()
    ancestor = next(candidate for candidate in (resolved, *resolved.parents) if candidate.exists())
    if not ancestor.is_dir():
        raise UserError("expected a directory for the output, but found a file; choose another output", ancestor)
    if not _has_access(ancestor, os.W_OK | os.X_OK):
        raise UserError("output directory is not writable; change its permissions or choose another output", ancestor)


def check_output(path: PathName, inputs: Iterable[PathName] = ()) -> None:
    """Check that the file or directory `path` can be written atomically. Creates nothing; `-` always passes.

    Raises `UserError` if `path` would replace one of `inputs`, is read-only or a special file, or has a parent
    directory that is not writable.
    """
    if is_stdout(path):
        return
    check_not_input(path, inputs)
    target = Path(path)
    with suppress(FileNotFoundError, NotADirectoryError):
        mode = target.stat().st_mode
        if not (stat.S_ISREG(mode) or stat.S_ISDIR(mode)):
            raise UserError("output is not a regular file; name a file, or - for standard output", path)
        # The mode is tested too, because `os.access` grants root everything.
        if not mode & stat.S_IWUSR or (not _has_access(target, os.W_OK) and target.exists()):
            raise UserError("output is read-only; make it writable or choose another output", path)
    check_writable_directory(target.resolve().parent)


def check_output_file(path: PathName, inputs: Iterable[PathName] = ()) -> None:
    """Run `check_output` on `path` and `inputs`, and raise `UserError` if `path` is a directory."""
    check_output(path, inputs)
    if not is_stdout(path) and Path(path).is_dir():
        raise UserError("output is a directory, not a regular file; name a file to write", path)


def check_output_directory(path: PathName, inputs: Iterable[PathName] = ()) -> None:
    """Run `check_output` on `path` and `inputs`, and raise `UserError` if `path` is a file or `-`."""
    if is_stdout(path):
        raise UserError("the output is a directory and cannot go to standard output (-); name a directory")
    check_output(path, inputs)
    if Path(path).is_file():
        raise UserError("output is a file; name a directory to write", path)


@contextmanager
def create_staging_path(target: Path) -> Iterator[Path]:
    """Yield an unused path in a hidden directory beside `target`, which is removed when the block exits.

    A lock serialises the writers of `target`, so an existing staging directory was left by a killed process and is
    removed. Raises `UserError` if the disk fills up.
    """
    directory, lock_path = (target.with_name(f".{target.name}.{suffix}") for suffix in ("part", "part-lock"))
    try:
        target.parent.mkdir(parents=True, exist_ok=True)
        tempfile.TemporaryFile(dir=target.parent).close()  # filelock blocks indefinitely in some read-only directories
        with filelock.FileLock(lock_path):
            try:
                shutil.rmtree(directory, ignore_errors=True)
                directory.mkdir(0o700 if _IS_POSIX else 0o777)  # on Windows the output would inherit a private ACL
                yield directory / "output"
            finally:
                shutil.rmtree(directory, ignore_errors=True)
                with suppress(OSError):  # Windows cannot delete an open file; filelock removes it there
                    lock_path.unlink()
    except OSError as error:
        if error.errno not in _DISK_FULL_ERRNOS:
            raise
        raise UserError(f"not enough disk space ({error.strerror}); free some and run again", target) from None


def commit_staging_path(staging_path: Path, target: Path, backup_path: Path | None = None) -> None:
    """Rename the file or directory `staging_path` to `target`, with `fsync` before and after.

    An existing `target` passes on its mode and group. It is first moved to `backup_path` if that is set, which is
    required to replace a non-empty directory.
    """
    for path in (*staging_path.rglob("*"), staging_path):
        _copy_permissions(target / path.relative_to(staging_path), path)
        _sync_to_disk(path)
    if backup_path and target.exists():
        target.rename(backup_path)
    staging_path.replace(target)
    _sync_to_disk(target.parent)


@contextmanager
def write_atomically(path: PathName, inputs: Iterable[PathName] = ()) -> Iterator[Path]:
    """Yield a temporary file that replaces `path` if the block exits without an exception.

    If `path` is `-`, the file is copied to standard output instead. Raises `UserError` as `check_output_file` does
    for `path` and `inputs`, or if the disk fills up.
    """
    check_output_file(path, inputs)
    if is_stdout(path):
        with tempfile.TemporaryDirectory() as directory:
            temporary_path = Path(directory, "output")
            temporary_path.touch()
            yield temporary_path
            sys.stdout.flush()
            with temporary_path.open("rb") as file:
                shutil.copyfileobj(file, sys.stdout.buffer)
            sys.stdout.buffer.flush()
        return
    target = Path(path).resolve()
    with create_staging_path(target) as temporary_path:
        temporary_path.touch()
        yield temporary_path
        commit_staging_path(temporary_path, target)


def compute_sha256(path: PathName) -> str:
    """Return the SHA-256 of the file `path`, or of the names and contents of a directory's non-hidden files."""
    path = Path(path)
    if path.is_dir():
        entries = [
            f"{child.name}:{compute_sha256(child)}"
            for child in sorted(path.iterdir())
            if not child.name.startswith(".")
        ]
        return hashlib.sha256("\n".join(entries).encode()).hexdigest()
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def get_cache_directory() -> Path:
    """Return the cache directory, `XLCOREF_CACHE` or the platform's default, creating it if necessary."""
    directory = Path(os.environ.get("XLCOREF_CACHE") or platformdirs.user_cache_path("xlcoref"))
    directory.mkdir(mode=0o700, parents=True, exist_ok=True)
    return directory


def _has_access(path: Path, mode: int) -> bool:
    return os.access(path, mode, effective_ids=os.access in os.supports_effective_ids)


def _copy_permissions(source: Path, destination: Path) -> None:
    if not _IS_POSIX or not source.exists():
        return
    status = source.stat()
    mode = stat.S_IMODE(status.st_mode)
    if status.st_gid != destination.stat().st_gid:
        try:
            os.chown(destination, -1, status.st_gid)
        except OSError:  # another group must not gain the access that the original group had
            mode &= ~stat.S_IRWXG | (mode & stat.S_IRWXO) << 3
    if mode != stat.S_IMODE(destination.stat().st_mode):  # some mounts reject every chmod
        destination.chmod(mode)


def _sync_to_disk(path: Path) -> None:
    # Windows cannot open a directory, and flushes only a descriptor that is open for writing.
    try:
        descriptor = os.open(path, os.O_RDONLY if _IS_POSIX else os.O_RDWR)
    except PermissionError:
        return
    try:
        os.fsync(descriptor)
    except OSError as error:
        if error.errno not in (errno.EINVAL, errno.ENOTSUP):  # the file system does not support fsync for `path`
            raise
    finally:
        os.close(descriptor)
