"""Word vectors: the in-memory type and the file loader."""

import logging
from collections.abc import Collection, Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import batched, compress
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from xlembed.common.errors import UserError
from xlembed.common.files import PathName, normalise_unicode
from xlembed.presets import MAX_WORDS
lazy from xlembed.vector_files import Entry, VectorFile, detect_vector_format

logger = logging.getLogger(__name__)

type Floats = NDArray[np.float32]
type Rows = NDArray[np.integer]
"""Row indices into a vocabulary."""

_BLOCK_SIZE = 2048


def normalise_case(word: str) -> str:
    """Return `word` in NFC and lowercase, the key for case-insensitive lookup."""
    return normalise_unicode(word).lower()


@dataclass(frozen=True, eq=False, repr=False)
class Vectors:
    """Words in descending frequency order, with one row of `matrix` per word."""

    words: list[str]
    matrix: Floats

    def __len__(self) -> int:
        return len(self.words)

    def __repr__(self) -> str:
        return f"Vectors({len(self)} words, {self.dimension} dimensions)"

    @property
    def dimension(self) -> int:
        return int(self.matrix.shape[1])

    def find(self, word: str) -> int | None:
        """Return the row index of `word`, its NFC form or its most frequent case variant, in that order, or None."""
        row = self._row_by_word.get(word)
        if row is None:
            row = self._row_by_word.get(normalise_unicode(word))
        return self._row_by_lowercase_word.get(normalise_case(word)) if row is None else row

    def validate(self) -> Vectors:
        """Return these vectors with NFC words and a contiguous float32 matrix, as `read_vectors` does.

        Raises `UserError` for a wrong shape, a duplicate word, or a zero or non-finite vector.
        """
        matrix = np.ascontiguousarray(self.matrix, dtype=np.float32)
        if matrix.ndim != 2 or len(matrix) != len(set(self.words)) or len(matrix) != len(self):
            raise UserError(f"expected one row for each of {len(self)} distinct words, not the shape {matrix.shape}")
        for word in compress(self.words, ~np.isfinite(matrix).all(axis=1) | ~matrix.any(axis=1)):
            raise UserError(f"the vector of {word!r} is zero, or contains NaN or an infinite value; remove this word")
        row_by_word: dict[str, int] = {}
        for row, word in enumerate(self.words):
            row_by_word.setdefault(normalise_unicode(word), row)
        return Vectors(
            list(row_by_word), matrix if len(row_by_word) == len(self) else matrix[list(row_by_word.values())]
        )

    @cached_property
    def _row_by_word(self) -> dict[str, int]:
        return {word: row for row, word in enumerate(self.words)}

    @cached_property
    def _row_by_lowercase_word(self) -> dict[str, int]:
        return {normalise_case(self.words[row]): row for row in reversed(range(len(self)))}


def read_vectors(
    path: PathName, max_words: int = MAX_WORDS, extra_words: Collection[str] = (), encoding: str = "utf-8"
) -> Vectors:
    """Return the first `max_words` vectors of the file `path`, followed by those available for `extra_words`.

    The rest of the file is read only if some of `extra_words` are still missing. Words are converted to NFC. Duplicate
    words, truncated words and zero vectors are skipped with a warning. Raises `UserError` if the file is invalid or not
    in `encoding`.
    """
    file: VectorFile = detect_vector_format(path)(Path(path), encoding)
    words: list[str] = []
    blocks: list[Floats] = []
    zero_entries: list[Entry] = []
    for entries in batched(_select_entries(file, max_words, extra_words, path), _BLOCK_SIZE, strict=False):
        block = file.parse_vectors(entries)
        squared_norms = np.einsum("ij,ij->i", block, block)
        for invalid_entry in compress(entries, ~np.isfinite(squared_norms)):
            message = f"the vector of {invalid_entry.word!r} contains NaN or an infinite value; remove this word"
            raise UserError(message, path, invalid_entry.line)
        zero_entries += compress(entries, squared_norms == 0)
        words += (entry.word for entry in compress(entries, squared_norms > 0))
        blocks.append(block[squared_norms > 0])
    _warn_about_skipped(zero_entries, "words with a zero vector", path)
    if not words:
        raise UserError("the file contains no word vectors; name a .vec or .bin file that does", path)
    return Vectors(words, np.concatenate(blocks))


def _select_entries(file: VectorFile, max_words: int, extra_words: Collection[str], path: PathName) -> Iterator[Entry]:
    undecodable: list[Entry] = []
    entries = _iterate_normalised_entries(file, undecodable)
    seen: set[str] = set()
    duplicates = []
    for entry in entries:
        if entry.word in seen:
            duplicates.append(entry)
            continue
        seen.add(entry.word)
        yield entry
        if len(seen) == max_words:
            break
    _warn_about_skipped(undecodable, "words that are truncated inside a character or need another --encoding", path)
    _warn_about_skipped(duplicates, "duplicate words", path)
    if missing := {normalise_unicode(word) for word in extra_words if word.strip()} - seen:
        yield from _select_extra_entries(file, entries, missing, {normalise_case(word) for word in seen})


def _iterate_normalised_entries(file: VectorFile, undecodable: list[Entry]) -> Iterator[Entry]:
    """Yield the entries of `file` with their words in NFC, diverting those that cannot be decoded to `undecodable`."""
    for entry in file.iterate_entries():
        if not entry.is_decodable:
            undecodable.append(entry)
        else:
            word = normalise_unicode(entry.word)
            yield entry if word == entry.word else entry._replace(word=word)


def _select_extra_entries(
    file: VectorFile, remaining_entries: Iterator[Entry], missing: set[str], known_lowercase: set[str]
) -> Iterator[Entry]:
    """Yield entries for the `missing` words, or for a case variant if none is in `known_lowercase`."""
    unmatched = {normalise_case(word) for word in missing} - known_lowercase
    for entry in remaining_entries:
        if entry.word in missing or normalise_case(entry.word) in unmatched:
            missing.discard(entry.word)
            unmatched.discard(normalise_case(entry.word))
            yield entry
            if not missing:
                return
    yield from file.compose_entries(sorted(missing))


def _warn_about_skipped(skipped: list[Entry], description: str, path: PathName) -> None:
    if skipped:
        first = skipped[0]
        logger.warning(UserError(f"skipped {description}: {len(skipped):,}, such as {first.word!r}", path, first.line))
