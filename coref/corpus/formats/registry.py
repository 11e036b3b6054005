"""The table of corpus formats, and reading and writing in any of them."""

import logging
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, replace
from pathlib import Path

from coref.corpus.document import Document, Sentence
from coref.corpus.formats.conll import read_conll
from coref.corpus.formats.conll_writer import write_conll
from coref.corpus.formats.conllu import read_conllu
from coref.corpus.formats.conllu_writer import write_conllu
from coref.corpus.formats.directories import choose_document_path, is_documentation, list_visible_files
from coref.corpus.formats.jsonl import read_jsonl
from coref.corpus.formats.jsonl_writer import write_jsonl
from coref.corpus.formats.labels import LabelSet
from coref.corpus.formats.source import InputSource, read_text_file
from coref.corpus.formats.webanno import read_webanno
from coref.corpus.formats.webanno_writer import write_webanno
from coref.corpus.offsets import TextOffsets
from xlembed.common.errors import UserError
from xlembed.common.files import (
    PathName,
    check_output_directory,
    commit_staging_path,
    create_staging_path,
    is_stdout,
    write_atomically,
)
lazy from xlembed.common.config import make_unknown_name_error

logger = logging.getLogger(__name__)

_JSON_SUFFIX = ".json"
"""Read as JSON Lines or an array of records, but only when named explicitly: most such files are not corpora."""


@dataclass(frozen=True, slots=True)
class Format:
    """A corpus format. `write` adds the counts of the data that it omits to its second argument."""

    title: str
    suffixes: tuple[str, ...]
    read: Callable[[InputSource], Iterator[Document]]
    write: Callable[[Iterable[Document], Counter[str]], Iterator[str]]
    rank: int = 0
    """The files of a directory are read together only if their formats have the same rank."""
    is_single_document: bool = False
    """Whether a file contains one document, so that a corpus is written as a directory."""


def _write_text(documents: Iterable[Document], omitted: Counter[str]) -> Iterator[str]:
    for index, document in enumerate(documents):
        omitted["mentions"] += sum(len(entity.mentions) for entity in document.entities)
        omitted["boundaries between documents"] += index > 0
        yield ("\n\n" if index else "") + TextOffsets.from_document(document).text


FORMATS = {
    "conllu": Format("CoNLL-U", (".conllu",), read_conllu, write_conllu),
    "conll": Format("CoNLL-2012", (".conll", "_conll"), read_conll, write_conll),
    "jsonl": Format("JSON Lines", (".jsonl", ".jsonlines", ".ndjson"), read_jsonl, write_jsonl),
    "webanno": Format("WebAnno TSV", (".tsv",), read_webanno, write_webanno, rank=1, is_single_document=True),
    "text": Format(
        "raw text", (".txt", ".md", ".markdown"), read_text_file, _write_text, rank=2, is_single_document=True
    ),
}


def detect_format(path: PathName, format: str | None = None) -> str:
    """Return `format`, or else the format of the suffix of `path` (for a directory, of its corpus files).

    Raises `UserError` if `format` or the suffix is unknown.
    """
    if format is None and Path(path).is_dir():
        path = list_corpus_files(path)[0]
    if format is None and Path(path).suffix.lower() == _JSON_SUFFIX and Path(path).is_file():
        return "jsonl"
    return _resolve_format(path, format)


def get_format_by_suffix(path: PathName) -> str | None:
    """Return the name of the format that has the suffix of `path`, or None."""
    file_name = Path(path).name.lower()
    return next((name for name, format in FORMATS.items() if file_name.endswith(format.suffixes)), None)


def list_corpus_files(path: PathName, format: str | None = None, *, exclude: Iterable[PathName] = ()) -> list[Path]:
    """Return `[path]` for a file, or the sorted corpus files in the directory tree `path`, except for `exclude`.

    With `format`, these are the files with its suffixes, or all files if there are none. Raises `UserError` if there is
    no corpus file, a directory is unreadable, or `format` is None and the files have formats of different ranks.
    """
    if not Path(path).is_dir():
        return [Path(path)]
    files = list_visible_files(Path(path))
    if excluded := {Path(excluded_path).resolve() for excluded_path in exclude}:
        files = [file for file in files if file.resolve() not in excluded]
    file_formats = {file: name for file in files if (name := get_format_by_suffix(file))}
    if format is not None:
        files = [file for file, name in file_formats.items() if name == format] or files
    else:
        rank = min((FORMATS[name].rank for name in file_formats.values()), default=0)
        files = [file for file, name in file_formats.items() if FORMATS[name].rank == rank]
        for file, name in file_formats.items():
            if FORMATS[name].rank != rank and not is_documentation(file):
                raise UserError(
                    f"directory contains both {files[0].relative_to(path)} and {file.relative_to(path)}; select one "
                    f"kind with --format {file_formats[files[0]]} or --format {name}, or move the other files",
                    path,
                )
    if not files:
        raise UserError("directory contains no corpus file; pass the format of its files with --format", path)
    return files


def expand_input_paths(inputs: Iterable[PathName]) -> list[Path]:
    """Return `inputs` and the corpus files in those that are directories: the paths that no output may replace."""
    paths = list(map(Path, inputs))
    return paths + [*filter(get_format_by_suffix, list_visible_files(path)) for path in paths if path.is_dir()]


def read_corpus(
    path: PathName,
    format: str | None = None,
    encoding: str = "utf-8",
    language: str | None = None,
    text_field: str | None = None,
    *,
    labels: LabelSet | None = None,
) -> Iterator[Document]:
    """Return an iterator over the documents of the file or directory `path`.

    `format` overrides the format of each file's suffix, and `encoding` is the files' text encoding. `language` (a code
    or the path of a rule file) is required only for raw text. With `text_field`, each JSON Lines record is read as the
    raw text in that field, and all its fields are preserved. `labels` selects the gold or the predicted labels of a
    record that has both.

    Raises `UserError`, possibly during iteration, if `path` is missing or a file is invalid.
    """
    if not Path(path).exists():
        raise UserError("no such file or directory; check the path", path)
    readers = [(FORMATS[detect_format(file, format)], file) for file in list_corpus_files(path, format)]
    return _read_files(readers, InputSource(Path(path), encoding, language, text_field, labels))


def write_corpus(
    documents: Iterable[Document], path: PathName, format: str | None = None, inputs: Iterable[PathName] = ()
) -> Counter[str]:
    """Write `documents` atomically to `path` in `format`, which defaults to the format of the suffix.

    For a single-document format, a `path` without a corpus suffix becomes a new directory with one file per document.
    `-` is standard output.

    Returns the counts of the data that the format omits, and logs them in one warning. Raises `UserError` if the format
    is unknown or `path` would replace one of `inputs`.
    """
    output_format = FORMATS[_resolve_format(path, format)]
    omitted: Counter[str] = Counter()
    protected_paths = expand_input_paths(inputs)
    if output_format.is_single_document and get_format_by_suffix(path) is None and not is_stdout(path):
        check_output_directory(path, protected_paths)
        _write_directory(documents, Path(path), output_format, omitted)
    else:
        with write_atomically(path, protected_paths) as temporary_path:
            _write_file(documents, temporary_path, output_format, omitted)
    _log_omissions(omitted, output_format, path)
    return +omitted


def serialize_corpus(documents: Iterable[Document], format: str, name: PathName) -> Iterator[str]:
    """Yield the text of `documents` in `format` in chunks, then log the omitted data under the output `name`."""
    output_format, omitted = FORMATS[_resolve_format(name, format)], Counter[str]()
    yield from output_format.write(map(_add_trailing_sentence, documents), omitted)
    _log_omissions(omitted, output_format, name)


def _resolve_format(path: PathName, format: str | None) -> str:
    if format is not None and format not in FORMATS:
        raise make_unknown_name_error("format", format, FORMATS)
    if name := format or get_format_by_suffix(path):
        return name
    suffixes = ", ".join(format.suffixes[0] for format in FORMATS.values())
    raise UserError(f"cannot infer the format from the file name; use one of {suffixes}, or pass --format", path)


def _log_omissions(omitted: Counter[str], format: Format, name: PathName) -> None:
    if counts := ", ".join(f"{kind} ({count:,})" for kind, count in omitted.items() if count):
        logger.warning(
            "%s: omitted data that %s cannot store: %s. JSON Lines stores all of it.", name, format.title, counts
        )


def _write_file(documents: Iterable[Document], path: Path, format: Format, omitted: Counter[str]) -> None:
    with path.open("w", encoding="utf-8", newline="") as file:
        file.writelines(format.write(map(_add_trailing_sentence, documents), omitted))


def _write_directory(documents: Iterable[Document], path: Path, format: Format, omitted: Counter[str]) -> None:
    if path.exists() and (not path.is_dir() or any(path.iterdir())):
        raise UserError("output exists and is not an empty directory; pass a new or empty directory to --output", path)
    with create_staging_path(path.resolve()) as temporary_path:
        temporary_path.mkdir()
        for number, document in enumerate(documents, 1):
            file = choose_document_path(temporary_path, document.id, number, format.suffixes[0])
            _write_file([document], file, format, omitted)
        commit_staging_path(temporary_path, path.resolve())


def _read_files(readers: list[tuple[Format, Path]], source: InputSource) -> Iterator[Document]:
    for format, file in readers:
        document_count = 0
        for document in format.read(replace(source, path=file)):
            document_count += 1
            document.has_explicit_id |= file != source.path  # in a directory, the file name identifies the document
            yield document
        if document_count == 0:
            raise UserError(f"expected {format.title}, but found no document; check the file and --format", file)


def _add_trailing_sentence(document: Document) -> Document:
    """Return `document` with any words after its last sentence in an additional sentence."""
    end = document.sentences[-1].end if document.sentences else 0
    if end == len(document.words):
        return document
    return replace(document, sentences=[*document.sentences, Sentence(end, len(document.words))])
