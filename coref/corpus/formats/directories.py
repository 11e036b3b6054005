"""Traversal of input directories, and file names for the documents of an output directory."""

import re
from collections.abc import Iterator
from itertools import count
from pathlib import Path

from xlembed.common.errors import UserError

_DOCUMENTATION_STEM = re.compile(
    r"(readme|leia-?me|l[eé]eme|licen[cs]e|copying|notice|changelog|changes|contributing|citation|authors)(?![a-z])",
    re.IGNORECASE,
)
_UNSAFE_FILE_NAME_CHARACTER = re.compile(r'^\.|[\x00-\x1f%/\\:*?"<>|]')
_MAX_STEM_CHARACTERS, _MAX_STEM_BYTES = 120, 230


def list_visible_files(directory: Path) -> list[Path]:
    """Return the sorted non-hidden files under `directory`, following symbolic links and visiting each directory once.

    A dangling link is listed, so that reading it fails. Raises `UserError` if a directory cannot be listed.
    """
    return sorted(_iter_files(directory, set()))


def is_documentation(file: Path) -> bool:
    """Return whether `file` has a conventional name such as `README.md` or `LICENSE.txt`."""
    return bool(_DOCUMENTATION_STEM.match(file.name))


def choose_document_path(directory: Path, id: str, number: int, suffix: str) -> Path:
    """Return an unused path in `directory` with `suffix`, for the document `id` at the 1-based position `number`."""
    stem = _UNSAFE_FILE_NAME_CHARACTER.sub(lambda match: f"%{ord(match[0]):02X}", id)[:_MAX_STEM_CHARACTERS]
    stem = stem.encode()[:_MAX_STEM_BYTES].decode(errors="ignore") or str(number)
    path, discriminators = directory / f"{stem}{suffix}", count(number)
    while path.exists():
        path = directory / f"{stem}-{next(discriminators)}{suffix}"
    return path


def _iter_files(directory: Path, visited: set[Path]) -> Iterator[Path]:
    if (resolved := directory.resolve()) in visited:
        return
    visited.add(resolved)
    try:
        # Links come last, so that a directory that is also linked from a sibling is read under its own name.
        children = sorted(directory.iterdir(), key=lambda child: (child.info.is_symlink(), child.name))
    except OSError as error:
        raise UserError(f"cannot list the directory ({error.strerror}); check its permissions", directory) from None
    for child in children:
        if child.name.startswith("."):
            continue
        if child.info.is_dir():
            yield from _iter_files(child, visited)
        elif child.info.is_file() or not child.info.exists():
            yield child
