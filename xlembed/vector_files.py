"""Readers for vector files: text (`.vec`, GloVe), word2vec binary and fastText `.bin`."""

import logging
import re
import struct
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from itertools import chain, count
from pathlib import Path
from typing import IO, Any, NamedTuple, Protocol
lazy import gzip
lazy import zlib

import numpy as np
from numpy.typing import NDArray

from xlembed.common.errors import UserError, require_extra
from xlembed.common.files import PathName

logger = logging.getLogger(__name__)

MAX_ROW_LENGTH = 1_000_000
"""The maximum characters in a text row, or bytes in a binary row. 300 dimensions take about 2,500."""
_HEADER = re.compile(r"\s*(\d{1,18})\s+(\d{1,18})\s*")
_UNDECODED = re.compile("[\udc80-\udcff\0]")
_TRUNCATED_WORD = re.compile("[^\udc80-\udcff\0]*[\udcc2-\udcf4][\udc80-\udcbf]{0,2}")
"""A word that ends in an incomplete UTF-8 sequence: word2vec truncates long words at a byte limit."""
_DECIMAL = re.compile(r"[-+]?\d*\.\d+(?:[eE][-+]?\d+)?(?!\S)")
_FASTTEXT_MAGIC = (793712314).to_bytes(4, "little")
_FASTTEXT_HEADER = struct.Struct("<8xi24xi28x2i")  # the dimension, model type, word count and label count
_FASTTEXT_SUPERVISED = 3
_EXPECTED = "expected word vectors (.vec, GloVe text, word2vec or fastText .bin)"


class Entry(NamedTuple):
    """A word and its unparsed vector."""

    word: str
    values: Any
    line: int | None = None
    is_decodable: bool = True


class VectorFile(Protocol):
    """A reader for one vector file format."""

    def iterate_entries(self) -> Iterator[Entry]:
        """Yield the vocabulary in file order."""

    def parse_vectors(self, entries: Sequence[Entry]) -> NDArray[np.float32]:
        """Return the vectors of `entries`."""

    def compose_entries(self, words: Sequence[str]) -> list[Entry]:
        """Return entries for the out-of-vocabulary `words` whose vectors can be composed from subwords."""


@dataclass
class TextFile:
    """One word and its vector per line, after an optional header with the word count and dimension."""

    path: Path
    encoding: str
    dimension: int = 0

    def iterate_entries(self) -> Iterator[Entry]:
        lines = self._iterate_lines()
        line_number, first_line = next(lines, (1, ""))
        if header := _HEADER.fullmatch(first_line):
            declared_count, self.dimension = map(int, header.groups())
        else:
            declared_count, self.dimension = None, len(first_line.partition(" ")[2].split())
            lines = chain([(line_number, first_line)], lines)
        if self.dimension < 2 or not (header or _is_number(first_line.split()[-1])):
            raise UserError(f"{_EXPECTED}, with a word and then its numbers on each line", self.path, line_number)
        row_count = 0
        for line_number, line in lines:
            row_count += 1
            yield self._parse_entry(line, line_number, is_first=row_count == 1)
        _check_count(declared_count, row_count, self.path)

    def parse_vectors(self, entries: Sequence[Entry]) -> NDArray[np.float32]:
        try:
            matrix = np.loadtxt([entry.values for entry in entries], dtype=np.float32, comments=None, ndmin=2)
            if matrix.shape == (len(entries), self.dimension):
                return matrix
        except ValueError:
            pass
        return np.array([self._parse_row(entry) for entry in entries], dtype=np.float32)

    def compose_entries(self, words: Sequence[str]) -> list[Entry]:
        return []

    def _iterate_lines(self) -> Iterator[tuple[int, str]]:
        with _open_file(self.path, "rt", encoding=self.encoding, errors="surrogateescape") as file:
            for line_number, line in enumerate(iter(lambda: file.readline(MAX_ROW_LENGTH), ""), 1):
                if line_number == 1:
                    line = line.removeprefix("\ufeff")
                    self._check_decoded(line, line_number)
                if len(line) >= MAX_ROW_LENGTH:
                    raise UserError(
                        f"{_EXPECTED}, but the line is over {MAX_ROW_LENGTH:,} characters", self.path, line_number
                    )
                if not line.isspace():
                    yield line_number, line.replace("\t", " ").lstrip(" ")

    def _parse_entry(self, line: str, line_number: int, is_first: bool) -> Entry:
        word, _, values = line.partition(" ")  # only the ASCII space: a word may contain a no-break space
        # A decimal is assumed to start the vector, so that most rows are not split. The first row's length is what
        # verifies the header's dimension, so no number in it is taken for part of the word.
        starts_vector = _DECIMAL.match(values) or (is_first and _is_number(values.partition(" ")[0]))
        if not starts_vector and (not values.strip() or values.strip(" \n").count(" ") >= self.dimension):
            word, values = self._split_phrase(line, line_number)
        if not _UNDECODED.search(word):
            return Entry(word, values, line_number)
        if not _TRUNCATED_WORD.fullmatch(word):
            self._check_decoded(word, line_number)
        return Entry(word, values, line_number, is_decodable=False)

    def _split_phrase(self, line: str, line_number: int) -> tuple[str, str]:
        """Split `line` into a word that may contain spaces and its values, or raise the error for an invalid row."""
        fields = [field for field in line.removesuffix("\n").split(" ") if field]
        word_fields, value_fields = fields[: -self.dimension], fields[-self.dimension :]
        if not word_fields or (
            len(word_fields) > 1 and _is_number(fields[1]) and any(map(_DECIMAL.match, word_fields[1:]))
        ):
            self._check_decoded(line, line_number)
            raise self._make_length_error(len(fields) - 1, line_number)
        return " ".join(word_fields), " ".join(value_fields)

    def _parse_row(self, entry: Entry) -> list[float]:
        self._check_decoded(entry.values, entry.line)
        fields = entry.values.split()
        if len(fields) != self.dimension:
            raise self._make_length_error(len(fields), entry.line)
        for field in fields:
            if not _is_number(field):
                raise UserError(f"{field[:20]!r} is not a number; write numbers like -0.25", self.path, entry.line)
        return list(map(float, fields))

    def _make_length_error(self, actual_count: int, line: int | None) -> UserError:
        return UserError(
            f"the row has {actual_count} numbers, but the first line gives a dimension of {self.dimension}; "
            "correct the row or the header, or copy the file again if it is truncated",
            self.path,
            line,
        )

    def _check_decoded(self, text: str, line: int | None) -> None:
        if _UNDECODED.search(text):
            raise UserError(
                f"invalid {self.encoding} text; name the encoding with --encoding, or give a binary file the "
                "suffix .bin",
                self.path,
                line,
            )


@dataclass
class Word2vecFile:
    """A header with the word count and dimension, then each word, a space and its little-endian floats."""

    path: Path
    encoding: str

    def iterate_entries(self) -> Iterator[Entry]:
        with _open_file(self.path, "rb") as file:
            header = _HEADER.fullmatch(file.readline(100).decode("latin-1"))
            if not header or not 0 < (row_size := 4 * int(header[2])) < MAX_ROW_LENGTH:
                raise UserError(f"{_EXPECTED}; give a text file the suffix .vec", self.path)
            for row_count in count():
                word = self._read_word(file)
                if not word and not file.peek(1):  # type: ignore[attr-defined]
                    return _check_count(int(header[1]), row_count, self.path)
                if len(values := file.read(row_size)) < row_size:
                    raise UserError(f"the file is truncated at word {row_count + 1:,}; copy it again", self.path)
                yield self._parse_entry(word, values, row_count + 1)

    def parse_vectors(self, entries: Sequence[Entry]) -> NDArray[np.float32]:
        return np.frombuffer(b"".join(entry.values for entry in entries), dtype="<f4").reshape(len(entries), -1)

    def compose_entries(self, words: Sequence[str]) -> list[Entry]:
        return []

    def _read_word(self, file: IO[bytes]) -> bytes:
        word = bytearray()
        while (byte := file.read(1)) not in (b" ", b"") and len(word) < MAX_ROW_LENGTH:
            word += byte
        return bytes(word.lstrip(b"\n"))

    def _parse_entry(self, word: bytes, values: bytes, word_number: int) -> Entry:
        text = word.decode(self.encoding, errors="surrogateescape")
        is_decodable = not _UNDECODED.search(text)
        if not is_decodable and not _TRUNCATED_WORD.fullmatch(text):
            raise UserError(
                f"word {word_number:,} is not valid {self.encoding}; check the header's dimension, or name the "
                "encoding with --encoding",
                self.path,
            )
        return Entry(text, values, is_decodable=is_decodable)


class FastTextFile:
    """A fastText model, which composes a vector for any word from its character n-grams."""

    def __init__(self, path: Path, encoding: str) -> None:
        require_extra("fasttext", "fasttext")
        import fasttext

        if path.suffix == ".gz":
            raise UserError("fastText cannot read a compressed model; decompress it with gunzip", path)
        if not self._is_complete(path):
            raise UserError("the fastText model is truncated or quantised; copy the full .bin file again", path)
        try:
            self.model = fasttext.load_model(str(path))
        except (ValueError, MemoryError) as error:
            raise UserError(f"fastText cannot load this model ({error}); use its .vec file", path) from None

    @staticmethod
    def _is_complete(path: Path) -> bool:
        """Return whether the output matrix is at its expected offset; fasttext can hang on a truncated file."""
        with path.open("rb") as file:
            if len(header := file.read(_FASTTEXT_HEADER.size)) < _FASTTEXT_HEADER.size:
                return False
            dimension, model_type, word_count, label_count = _FASTTEXT_HEADER.unpack(header)
            row_count = label_count if model_type == _FASTTEXT_SUPERVISED else word_count
            shape = struct.pack("<2q", row_count, dimension)
            file.seek(max(0, path.stat().st_size - 4 * row_count * dimension - len(shape)))
            return file.read(len(shape)) == shape

    def iterate_entries(self) -> Iterator[Entry]:
        # `values` keeps the model's spelling, which is the lookup key even after `word` is converted to NFC.
        words = self.model.get_words(on_unicode_error="surrogateescape")
        return (Entry(word, word, is_decodable=not _UNDECODED.search(word)) for word in words)

    def parse_vectors(self, entries: Sequence[Entry]) -> NDArray[np.float32]:
        return np.array([self.model.get_word_vector(entry.values) for entry in entries], dtype=np.float32)

    def compose_entries(self, words: Sequence[str]) -> list[Entry]:
        return [Entry(word, word) for word in words if self.model.get_subwords(word)[0]]


def detect_vector_format(path: PathName) -> type[TextFile | Word2vecFile | FastTextFile]:
    """Return the reader for `path`: fastText by magic number, word2vec for `.bin` or `.bin.gz`, and otherwise text."""
    path = Path(path)
    with _open_file(path, "rb") as file:
        if file.read(4) == _FASTTEXT_MAGIC:
            return FastTextFile
    return Word2vecFile if path.name.lower().removesuffix(".gz").endswith(".bin") else TextFile


@contextmanager
def _open_file(path: Path, mode: str, **options: Any) -> Iterator[IO[Any]]:
    opener: Any = gzip.open if path.suffix.lower() == ".gz" else open
    try:
        with opener(path, mode, **options) as file:
            yield file
    except (EOFError, gzip.BadGzipFile, zlib.error) as error:
        raise UserError(f"invalid or truncated gzip file ({error}); copy it again", path) from None
    except UnicodeError:
        raise UserError(f"invalid {options['encoding']} text; name the encoding with --encoding", path) from None


def _check_count(declared_count: int | None, actual_count: int, path: Path) -> None:
    if declared_count not in (None, actual_count):
        logger.warning(
            f"{path}:1: the header declares {declared_count:,} words; using the {actual_count:,} in the file"
        )


def _is_number(text: str) -> bool:
    try:
        float(text)
    except ValueError:
        return False
    return True
