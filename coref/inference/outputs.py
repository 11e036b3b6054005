"""The output formats of `coref predict`."""

import os
import sys
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import Any

from coref.corpus.document import Document
from coref.corpus.formats.registry import FORMATS, serialize_corpus, write_corpus
from coref.inference.html_report import render_prediction_report
from coref.inference.result import Result
from coref.inference.terminal import escape_control_characters, render_brackets
from coref.rewrite.edits import Edit, Options, apply_edits
from xlembed.common.config import make_unknown_name_error
from xlembed.common.errors import UserError
from xlembed.common.files import PathName, write_atomically

OUTPUT_SUFFIXES = frozendict({name: format.suffixes for name, format in FORMATS.items()}, html=(".html", ".htm"))
"""The file suffixes of each output format. The first is the default."""
_RESOLVED_TEXT_FORMATS = ("text", "jsonl", "html")


@dataclass(frozen=True, slots=True)
class OutputWriter:
    """Writes results in one format. The constructor raises `UserError` if the format is unknown or unsuitable."""

    format: str
    rewriting: Options | None = None
    """The options for the resolved text; None to write only the entities."""

    def __post_init__(self) -> None:
        if self.format not in OUTPUT_SUFFIXES:
            raise make_unknown_name_error("output format", self.format, OUTPUT_SUFFIXES)
        if self.rewriting and self.format not in _RESOLVED_TEXT_FORMATS:
            title = FORMATS[self.format].title
            raise UserError(f"{title} cannot store a resolved text; pass text, jsonl or html to --to")

    def save(self, results: Iterable[Result], path: PathName, inputs: Sequence[PathName]) -> None:
        """Write `results` atomically to the file or directory `path`, which must not replace any of `inputs`."""
        if self.format == "html":
            with write_atomically(path, inputs) as temporary_path, temporary_path.open("w", encoding="utf-8") as file:
                file.writelines(self._render_html(results))
        else:
            write_corpus(map(self._build_document, results), path, self.format, inputs)

    def stream(self, results: Iterable[Result]) -> None:
        """Write each of `results` to standard output as soon as it is ready."""
        for chunk in self._serialize_results(results):
            sys.stdout.write(chunk)
            sys.stdout.flush()

    def _serialize_results(self, results: Iterable[Result]) -> Iterator[str]:
        if self.format == "html":
            yield from self._render_html(results)
        elif self.format == "text":
            for index, result in enumerate(results):
                yield ("\n" if index else "") + self._render_stdout_text(result).removesuffix("\n") + "\n"
        else:
            yield from serialize_corpus(map(self._build_document, results), self.format, "stdout")

    def _render_html(self, results: Iterable[Result]) -> Iterator[str]:
        return render_prediction_report((result, self._get_edits(result)) for result in results)

    def _get_edits(self, result: Result) -> list[Edit] | None:
        return result.edits(**asdict(self.rewriting)) if self.rewriting else None

    def _render_text(self, result: Result) -> str:
        return result.resolved(**asdict(self.rewriting)) if self.rewriting else render_brackets(result)

    def _render_stdout_text(self, result: Result) -> str:
        if not sys.stdout.isatty():
            return self._render_text(result)
        if self.rewriting or os.environ.get("NO_COLOR"):
            return escape_control_characters(self._render_text(result))
        return render_brackets(result, colour=True)

    def _build_document(self, result: Result) -> Document:
        if self.format == "text":
            return Document(result.document.id, text=self._render_text(result))
        edits = self._get_edits(result)
        if edits is None:
            return result.document
        new_fields = {"resolved": apply_edits(result.text, edits), "edits": list(map(asdict, edits))}
        return replace(result.document, record=_rename_conflicts(result.document.record, new_fields) | new_fields)


def _rename_conflicts(record: dict[str, Any], reserved_keys: Iterable[str]) -> dict[str, Any]:
    """Return a copy of `record` with `input_` prefixed to each field that is among `reserved_keys`."""
    record = dict(record)
    for key in filter(record.__contains__, reserved_keys):
        new_key = key
        while new_key in record:
            new_key = f"input_{new_key}"
        record[new_key] = record.pop(key)
    return record


def detect_output_format(path: PathName) -> str:
    """Return the output format for the suffix of `path`. Raises `UserError` for an unknown suffix."""
    file_name = Path(path).name.lower()
    for format, suffixes in OUTPUT_SUFFIXES.items():
        if file_name.endswith(suffixes):
            return format
    default_suffixes = ", ".join(suffixes[0] for suffixes in OUTPUT_SUFFIXES.values())
    raise UserError(f"unknown output suffix; use one of {default_suffixes}, or use --to", path)
