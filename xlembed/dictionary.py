"""Bilingual dictionaries: parsing, and lookup in word vectors."""

import csv
import hashlib
import logging
import re
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from typing import Any

import numpy as np

from xlembed.common.errors import UserError
from xlembed.common.files import PathName, normalise_unicode, read_lines, split_tab_cells
from xlembed.common.language_codes import find_language_code
from xlembed.vectors import Rows, Vectors

logger = logging.getLogger(__name__)

type Pair = tuple[str, str]
type DictionarySource = PathName | Iterable[Pair]

_SCORE = re.compile(r"[-+]?(\d+[.,]?\d*|\.\d+)([eE][-+]?\d+)?")
_HEADERS = (("source", "target"), ("src", "tgt"), ("src", "trg"), ("word", "translation"))
_MAX_HEADER_ROW = 5
"""A spreadsheet may have title rows above its header."""
_SUFFICIENT_PAIR_COUNT = 100
_MIN_COVERAGE = 0.05
_MAX_SWAPPED_RATIO = 1.2


@dataclass(frozen=True)
class Dictionary:
    """Unique (source word, translation) pairs, and the file that they were read from."""

    pairs: Sequence[Pair]
    path: PathName | None = None

    def find_rows(self, source: Vectors, target: Vectors) -> Rows:
        """Return the row indices [pairs, 2] of the pairs that `source` and `target` cover, ignoring case."""
        row_pairs = [(source.find(word), target.find(translation)) for word, translation in self.pairs]
        return np.array([pair for pair in row_pairs if None not in pair], dtype=np.intp).reshape(-1, 2)

    def build_record(self) -> dict[str, Any]:
        """Return the file name, pair count and hash that a manifest stores."""
        digest = hashlib.sha256("\n".join(map("\t".join, self.pairs)).encode())
        return {"name": self.path and Path(self.path).name, "pairs": len(self.pairs), "sha256": digest.hexdigest()}

    def check_coverage(self, source: Vectors, target: Vectors) -> None:
        """Raise `UserError` if `source` and `target` cover too few pairs, or many more with the columns swapped."""
        covered_count, swapped_count = len(self.find_rows(source, target)), len(self.find_rows(target, source))
        coverage = f"the vectors cover only {covered_count:,} of the dictionary's {len(self.pairs):,} pairs"
        if swapped_count > _MAX_SWAPPED_RATIO * covered_count:
            raise UserError(
                f"{coverage}, but {swapped_count:,} with the columns swapped; put the source language first",
                self.path,
            )
        if covered_count < min(_SUFFICIENT_PAIR_COUNT, _MIN_COVERAGE * len(self.pairs)):
            raise UserError(f"{coverage}; check its languages, and whether its columns are swapped", self.path)


def read_dictionary(source: DictionarySource, languages: Sequence[str] = (), encoding: str = "utf-8") -> Dictionary:
    """Return the `Dictionary` of `source`, which is a file in `encoding` or an iterable of pairs.

    A header row may name its columns after `languages`, by code or English name. Words are converted to NFC.
    Raises `UserError` if a line is invalid or there are no pairs.
    """
    if isinstance(source, Iterable) and not isinstance(source, str):
        path, pairs = None, list(source)
    else:
        path, pairs = source, _read_pairs(source, languages, encoding)
    if not pairs:
        raise UserError("the dictionary has no word pairs; write a word and its translation on each line", path)
    normalised = ((normalise_unicode(word), normalise_unicode(translation)) for word, translation in pairs)
    return Dictionary(list(dict.fromkeys(normalised)), path)


def _read_pairs(path: PathName, languages: Sequence[str], encoding: str) -> list[Pair]:
    lines = {
        line_number: line.strip(" ") for line_number, line in enumerate(read_lines(path, encoding), 1) if line.strip()
    }
    delimiter = _detect_delimiter(lines.values())
    rows = _select_header_columns(
        {line_number: _split_cells(line, delimiter) for line_number, line in lines.items()}, languages
    )
    pairs, skipped_lines = [], []
    for line_number, cells in rows.items():
        match [cell for cell in cells if cell]:
            case []:
                continue
            case [word, translation, *rest] if " " not in word + translation and _is_optional_score(rest):
                pairs.append((word, translation))
            case [word]:
                raise UserError(
                    f"expected a word and its translation, not {word[:40]!r} alone; complete or remove this line",
                    path,
                    line_number,
                )
            case _:
                skipped_lines.append(line_number)
    if skipped_lines:
        hint = "write one word, one translation and at most a score on a line"
        error = UserError(
            f"skipped {len(skipped_lines):,} lines with phrases or extra columns; {hint}", path, skipped_lines[0]
        )
        if not pairs:
            raise error
        logger.warning(error)
    return pairs


def _select_header_columns(rows: dict[int, list[str]], languages: Sequence[str]) -> dict[int, list[str]]:
    """Return the two columns that the header row names, from the rows below it, or `rows` if there is no header."""
    for header_line_number, header_cells in islice(rows.items(), _MAX_HEADER_ROW):
        if columns := _find_header_columns([cell.lower() for cell in header_cells], languages):
            return {
                line_number: [cells[column] for column in columns if column < len(cells)]
                for line_number, cells in rows.items()
                if line_number > header_line_number
            }
    return rows


def _find_header_columns(names: list[str], languages: Sequence[str]) -> list[int] | None:
    """Return the indices of the source and target columns if the lowercase cells `names` are a header, or None."""
    for header in (*_HEADERS, languages):
        if header and set(header) <= set(names):
            return [names.index(name) for name in header]
    if len({name for name in names if name[:1].isalpha()}) < 2:  # avoids loading the ISO 639 tables
        return None
    codes = [find_language_code(name) or "" for name in names]
    if languages and set(languages) <= set(codes):
        return [codes.index(code) for code in languages]
    # Many ordinary words are three-letter codes or names of small languages, so only ISO 639-1 names count here.
    columns = [
        column for column, name in enumerate(names) if name.isalpha() and len(name) > 3 and len(codes[column]) == 2
    ]
    return columns if len(columns) == 2 and codes[columns[0]] != codes[columns[1]] else None


def _is_optional_score(fields: Sequence[str]) -> bool:
    return not fields or _SCORE.fullmatch(" ".join(fields)) is not None


def _detect_delimiter(lines: Collection[str]) -> str | None:
    """Return the comma or semicolon that delimits most of `lines`, or None for tabs and spaces."""
    for delimiter in "\t;,":
        delimited_lines = [line for line in lines if delimiter in line and not _is_spaced_with_score(line)]
        if 2 * len(delimited_lines) > len(lines):
            return None if delimiter == "\t" else delimiter
    return None


def _is_spaced_with_score(line: str) -> bool:
    """Return whether `line` is like `perro cão 0,93`, where the comma is a decimal separator."""
    *words, last = line.split(" ")
    return len(words) == 2 and _SCORE.fullmatch(last) is not None and not words[0].endswith((",", ";"))


def _split_cells(line: str, delimiter: str | None) -> list[str]:
    if delimiter:
        cells = next(csv.reader([line[: csv.field_size_limit()]], delimiter=delimiter, skipinitialspace=True))
    elif "\t" in line.strip("\t"):
        cells = split_tab_cells(line)
    else:
        cells = [cell for cell in line.split(" ") if cell]
    return [cell.strip(" \t") for cell in cells]
