"""The inputs of `coref predict`: files, directories and standard input."""

import io
import shutil
import sys
import tempfile
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import cache
from pathlib import Path
from typing import BinaryIO, override

from coref.corpus.document import Document
from coref.corpus.formats.directories import is_documentation
from coref.corpus.formats.json_records import Record, get_id, parse_json
from coref.corpus.formats.jsonl import parse_document
from coref.corpus.formats.registry import detect_format, get_format_by_suffix, list_corpus_files, read_corpus
from coref.corpus.formats.source import InputSource
from coref.corpus.limits import FormatError
from coref.corpus.raw_text import read_raw
from coref.inference.chat import get_chat_text, parse_turns, read_chat
from coref.inference.language_selection import get_document_text
from coref.text.language import Language
from xlembed.common.errors import UserError
from xlembed.common.files import PathName, decode_text, make_nul_error

STDIN = Path("-")
_STDIN_NAME = Path("stdin")

type ErrorHandler = Callable[[UserError], None]
"""Called for each invalid record, document or file. Reading continues if it returns."""
type LanguageCallback = Callable[[str, PathName], Language]
"""Returns the language of a text, or raises a `UserError` prefixed with the text's location."""


@dataclass(frozen=True, slots=True)
class PredictionInput:
    """One file, or standard input."""

    path: Path
    format: str
    encoding: str
    text_field: str | None
    document_id: str | None = None
    """For a raw text in an input directory, its relative path, without the suffix unless that is ambiguous."""

    @property
    def is_regular_file(self) -> bool:
        """Whether it can be read twice and without blocking, unlike a pipe."""
        return self.path != STDIN and self.path.is_file()


@dataclass(frozen=True, slots=True)
class InputReader:
    """Reads the documents of inputs, and selects a language for each."""

    select_language: LanguageCallback
    handle_error: ErrorHandler
    corpus_lang: str | None
    """The language that splits the tokens of a corpus file into words, where its format needs one."""

    def read_documents(self, file: PredictionInput) -> Iterator[tuple[Document, Language]]:
        """Stream the documents of `file`, each with its language. Every `UserError` goes to `handle_error`."""
        path = _STDIN_NAME if file.path == STDIN else file.path
        source = InputSource(path, file.encoding, self.corpus_lang, file.text_field, labels="gold")
        try:
            if file.format == "text":
                yield self._read_text(file, source)
            elif file.format == "jsonl" and file.path == STDIN:
                yield from self._read_records(sys.stdin.buffer, source)
            elif file.format == "jsonl":
                with file.path.open("rb") as stream:
                    yield from self._read_records(stream, source)
            elif file.path == STDIN:
                with tempfile.TemporaryDirectory() as directory:
                    with (temporary_path := Path(directory) / _STDIN_NAME).open("wb") as temporary_file:
                        shutil.copyfileobj(sys.stdin.buffer, temporary_file)
                    yield from self._read_corpus(temporary_path, file.format, source)
            else:
                yield from self._read_corpus(file.path, file.format, source)
        except UserError as error:
            self.handle_error(error)

    def _read_text(self, file: PredictionInput, source: InputSource) -> tuple[Document, Language]:
        data = sys.stdin.buffer.read() if file.path == STDIN else file.path.read_bytes()
        text = decode_text(data, source.path, source.encoding)
        language = self.select_language(text, source.path)
        return read_raw(text, language, file.document_id or source.make_default_id(1)), language

    def _read_corpus(self, path: Path, format: str, source: InputSource) -> Iterator[tuple[Document, Language]]:
        for document in read_corpus(path, format, source.encoding, source.language, labels=source.labels):
            location = f"{source.path}: document {document.id!r}"
            try:
                yield document, self.select_language(get_document_text(document), location)
            except UserError as error:
                self.handle_error(error)

    def _read_records(self, stream: BinaryIO, source: InputSource) -> Iterator[tuple[Document, Language]]:
        """Stream the documents of JSON Lines, or of one JSON array. An invalid record does not affect the others."""
        for document_number, (line_number, value) in enumerate(_read_json_values(stream, source), 1):
            try:
                if isinstance(value, UserError):
                    raise value
                if not isinstance(value, dict):
                    raise UserError("expected a JSON object for each record", source.path, line_number)
                yield self._build_document(value, source, line_number, source.make_default_id(document_number))
            except UserError as error:
                self.handle_error(error)

    def _build_document(
        self, record: Record, source: InputSource, line_number: int, default_id: str
    ) -> tuple[Document, Language]:
        location = f"{source.path}:{line_number}"
        if source.text_field is None or not isinstance(record.get(source.text_field), list):
            get_language = cache(lambda text: self.select_language(text, location))
            document = parse_document(record, _RecordSource.extend(source, get_language), line_number, default_id)
            return document, get_language(get_document_text(document))
        try:
            turns = parse_turns(record[source.text_field])
        except UserError as error:
            raise UserError(str(error), location) from None
        language = self.select_language(get_chat_text(turns), location)
        record_id = get_id(record)
        chat = read_chat(turns, language, record_id or default_id)
        return replace(chat, record=record, has_explicit_id=bool(record_id)), language


@dataclass(frozen=True, slots=True)
class _RecordSource(InputSource):
    """A source whose raw text is tokenised by the rules that `get_language` returns for it."""

    get_language: Callable[[str], Language] = field(kw_only=True)

    @classmethod
    def extend(cls, source: InputSource, get_language: Callable[[str], Language]) -> _RecordSource:
        return cls(
            source.path, source.encoding, text_field=source.text_field, labels=source.labels, get_language=get_language
        )

    @override
    def tokenize_text(self, text: str, id: str) -> Document:
        return read_raw(text, self.get_language(text), id)


def find_inputs(
    paths: Iterable[PathName], format: str | None, encoding: str, text_field: str | None, output: PathName | None = None
) -> list[PredictionInput]:
    """Expand the files and directories in `paths` into inputs, detecting each one's format unless `format` is set.

    Standard input, `-`, is raw text by default; `text_field` implies JSON Lines. An earlier `output` in a directory of
    raw texts is ignored. Raises `UserError` for a missing path, an unknown format or a directory of mixed formats.
    """
    if text_field is not None and format not in (None, "jsonl"):
        raise UserError(f"--text-field requires JSON Lines, not --format {format}; remove --format")
    requested_format = format if text_field is None else "jsonl"
    inputs = []
    for path in map(Path, paths):
        if path == STDIN:
            inputs.append(PredictionInput(path, detect_format(path, requested_format or "text"), encoding, text_field))
            continue
        if not path.exists():
            raise UserError("no such file or directory; check the path, or pass the text on standard input", path)
        files = _list_files(path, requested_format, output)
        stem_counts = Counter(file.with_suffix("") for file in files)
        for file in files:
            file_format, document_id = detect_format(file, requested_format), None
            if file_format == "text" and file != path:
                stem = file.with_suffix("")
                document_id = (stem if stem_counts[stem] == 1 else file).relative_to(path).as_posix()
            inputs.append(PredictionInput(file, file_format, encoding, text_field, document_id))
    return inputs


def _list_files(path: Path, format: str | None, output: PathName | None) -> list[Path]:
    """List the input files of `path`. `output` is excluded only where it cannot be one of them."""
    if output is not None and get_format_by_suffix(output) != "text":
        with suppress(UserError):
            files = list_corpus_files(path, format, exclude=[output])
            if all(get_format_by_suffix(file) == "text" for file in files) and not all(map(is_documentation, files)):
                return files
    return list_corpus_files(path, format)


def _read_json_values(stream: BinaryIO, source: InputSource) -> Iterator[tuple[int, object]]:
    """Yield the number and the value of each non-blank line; for an invalid line, the value is its `UserError`.

    If the whole input is a JSON array, yield its items, each with the number of the array's first line.
    """
    text_stream = io.TextIOWrapper(stream, source.encoding, errors="surrogateescape")
    lines = (line.strip("\ufeff \t\n") for line in text_stream)
    try:
        non_blank_lines = ((line_number, line) for line_number, line in enumerate(lines, 1) if line)
        for index, (line_number, line) in enumerate(non_blank_lines):
            if index == 0 and line.startswith("["):
                value = _parse_value("\n".join([line, *lines]), source, line_number)
                yield from ((line_number, item) for item in (value if isinstance(value, list) else [value]))
            else:
                yield line_number, _parse_value(line, source, line_number)
    except UnicodeError:
        raise _make_encoding_error(source) from None
    finally:
        text_stream.detach()


def _parse_value(text: str, source: InputSource, line_number: int) -> object:
    if "\0" in text:
        return make_nul_error(source.path, line_number)
    try:
        text.encode()  # fails on the surrogates that stand for undecodable bytes
        return parse_json(text)
    except UnicodeError:
        return _make_encoding_error(source, line_number)
    except FormatError as error:
        return UserError(str(error), source.path, line_number)


def _make_encoding_error(source: InputSource, line_number: int | None = None) -> UserError:
    hint = "save it as UTF-8, or pass its encoding to --encoding"
    return UserError(f"invalid {source.encoding} text; {hint}", source.path, line_number)
