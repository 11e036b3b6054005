"""The CoNLL-2012 reader, for any column layout that ends in the coreference label."""

import re
from bisect import bisect_left
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from coref.corpus import limits
from coref.corpus.document import Document, Entity, Mention, Sentence, Word
from coref.corpus.formats.conllu import INCOMPLETE_KEY, STYLE_KEY
from coref.corpus.formats.labels import BRACKET_LABEL, reject_unread_labels
from coref.corpus.formats.source import InputSource
from coref.corpus.limits import FormatError, truncate_repr
from coref.corpus.spans import sort_entities
from xlembed.common.errors import UserError
from xlembed.common.files import read_lines

_BOUNDARY = re.compile(r"#\s*(begin|end)\s+document(?:\s+(.*))?")
_BRACKET = re.compile(r"\(([^\s()|]+)\)|\(([^\s()|]+)|([^\s()|]+)\)|\||[-_]+(?![^(|])|([^|]+)")
_SPACES = re.compile(r" +")
_WORD_NUMBER = re.compile(r"\d+(\.0)?")
"""A word number, which a data frame may have saved as a float."""
_EMPTY_LABELS = ("_", "-")


@dataclass(frozen=True, slots=True)
class Layout:
    """The column index of each field of a row."""

    form: int
    number: int | None = None
    lemma: int | None = None
    tag: int | None = None
    speaker: int | None = None
    heads: tuple[int, ...] = ()
    """The gold and predicted parent columns, in a layout where a row with the form `_` is a dropped subject."""


ONTONOTES = Layout(form=3, number=2, tag=4, lemma=6, speaker=9)
CORREF = Layout(form=1, number=0, lemma=2, tag=3)
SEMEVAL = Layout(form=1, number=0, lemma=2, tag=4, heads=(8, 9))
CORREF_WIDTH, SEMEVAL_MIN_WIDTH = 6, 16
"""The number of columns before the label."""


def detect_layout(first_row: Sequence[str], id: str) -> Layout:
    """Return the layout of the document `id` from the cells of its `first_row`, excluding the label."""
    width, is_numbered = len(first_row), _WORD_NUMBER.fullmatch(first_row[0])
    if is_numbered and width == CORREF_WIDTH:
        return CORREF
    if (
        width >= 4
        and all(map(_WORD_NUMBER.fullmatch, first_row[1:3]))
        and (not is_numbered or f"({first_row[0]})" in id)
    ):
        return ONTONOTES
    if is_numbered and width >= SEMEVAL_MIN_WIDTH:
        return SEMEVAL
    return Layout(form=1, number=0) if is_numbered and width >= 2 else Layout(form=width - 1)


class LabelReader:
    """Builds the entities of one document from its labels, in word order."""

    def __init__(self) -> None:
        self._entities: dict[str, Entity] = {}
        self._open: defaultdict[str, list[tuple[int, int]]] = defaultdict(list)
        self._depth = 0

    def read_label(self, label: str, index: int, line_number: int) -> None:
        """Parse the `label` of word `index`, on line `line_number`. Raises `FormatError` if it is invalid."""
        brackets = _BRACKET.findall(label)
        # Entities are ordered as in the reference scorer, where the order decides which one keeps a duplicate span.
        for id in [single_word for single_word, *_ in brackets] + [opening for _, opening, *_ in brackets]:
            if id and id not in self._entities:
                self._entities[id] = Entity(id)
        for single_word, opening, closing, invalid in brackets:
            if invalid and not self._open.get(invalid):  # some files repeat the bare id inside a mention
                raise FormatError(f"invalid label {truncate_repr(label)} in the last column; expected -, (1), (1 or 1)")
            if id := single_word or opening:
                self._open[id].append((index, line_number))
                self._depth += 1
                limits.check_nesting_depth(self._depth)
            if id := single_word or closing:
                if not self._open[id]:
                    raise FormatError(f"closing bracket of {truncate_repr(id)} has no opening bracket; add one")
                self._entities[id].mentions.append(Mention(self._open[id].pop()[0], index + 1))
                self._depth -= 1

    def find_unclosed_mention(self) -> tuple[str, int] | None:
        """Return the entity id and line number of the first mention that lacks a closing bracket, or None."""
        pending = ((id, line_number) for id, starts in self._open.items() for _, line_number in starts)
        return min(pending, key=lambda pair: pair[1], default=None)

    def get_entities(self) -> list[Entity]:
        """Return the entities in order of first appearance."""
        return sort_entities(self._entities.values())


def read_conll(source: InputSource) -> Iterator[Document]:
    """Yield the documents of the CoNLL-2012 file `source`, one per part. Raises `UserError` at an invalid line."""
    document: Document | None = None
    metadata: dict[str, str] = {}
    lines: list[tuple[int, str]] = []
    document_count = begin_line_number = 0
    for line_number, line in enumerate(read_lines(source.path, source.encoding), 1):
        if len(line) > limits.MAX_LINE_LENGTH:
            raise limits.make_line_length_error(limits.MAX_LINE_LENGTH, source.path, line_number)
        line = line.strip("\ufeff \t")
        boundary = _BOUNDARY.fullmatch(line) if line.startswith("#") else None
        if document is not None and boundary is None:
            lines.append((line_number, line))
        elif document is not None and boundary is not None:
            if boundary[1] == "begin":
                break
            _parse_rows(document, lines, source)
            yield _apply_metadata(document, metadata)
            document, metadata, lines = None, {}, []
        elif boundary is not None and boundary[1] == "begin":
            document_count, begin_line_number = document_count + 1, line_number
            document = Document(
                boundary[2] or source.make_default_id(document_count), style="conll", has_explicit_id=bool(boundary[2])
            )
        elif line.startswith("#") and boundary is None:
            key, _, value = line[1:].partition("=")
            metadata[key.strip()] = value.strip()
        elif line:
            raise UserError(
                "expected CoNLL-2012's '#begin document NAME' before this line; "
                "add it, or pass the file's format with --format",
                source.path,
                line_number,
            )
    if document is not None:
        raise UserError(
            "document has no '#end document'; add it unless the file is truncated", source.path, begin_line_number
        )


def _apply_metadata(document: Document, metadata: dict[str, str]) -> Document:
    document.style = metadata.get(STYLE_KEY) or document.style
    incomplete = set(metadata.get(INCOMPLETE_KEY, "").split())
    for sentence_number, sentence in enumerate(document.sentences, 1):
        sentence.incomplete = str(sentence_number) in incomplete
    return document


def _parse_rows(document: Document, lines: list[tuple[int, str]], source: InputSource) -> None:
    rows = {line_number: _split_cells(line) for line_number, line in lines if line and not _is_comment(line)}
    if not rows:
        return
    if len(widths := set(map(len, rows.values()))) > 1 and not _restore_empty_labels(rows, widths):
        _restore_empty_cells(rows, dict(lines), widths)
    first_row = next(iter(rows.values()))
    layout = detect_layout(first_row[:-1] or [""], document.id)
    words, labels = document.words, LabelReader()
    sentence, width = Sentence(0, 0), 0
    for line_number, line in lines:
        if not line and sentence.start < sentence.end:
            sentence = Sentence(len(words), len(words))
        if line_number not in rows:
            sentence.comments += [line] if line else []
            continue
        *cells, label = rows[line_number]
        try:
            if sentence.start == sentence.end:
                width = CORREF_WIDTH if layout is CORREF else max(len(cells), layout.form + 1)
                sentence.speaker = _get_cell(cells, layout.speaker, None)
                document.sentences.append(sentence)
            if len(cells) != width:
                raise FormatError(f"expected {width + 1} columns, not {len(cells) + 1}; separate them with tabs")
            word = Word(cells[layout.form], columns=tuple(cells), label=label if "|" in label else "")
            word.lemma, word.xpos = _get_cell(cells, layout.lemma, "_"), _get_cell(cells, layout.tag, "_")
            if label not in _EMPTY_LABELS:
                labels.read_label(label, len(words), line_number)
            words.append(word)
            sentence.end += 1
            limits.check_sentence_length(sentence.end - sentence.start)
        except FormatError as error:
            raise UserError(str(error), source.path, line_number) from None
    if unclosed := labels.find_unclosed_mention():
        id, line_number = unclosed
        raise UserError(
            f"mention of {truncate_repr(id)} is never closed; add its closing bracket", source.path, line_number
        )
    document.entities = labels.get_entities()
    if not document.entities or source.labels != "predicted":
        _check_unread_columns(rows, layout, bool(document.entities), source)
    for sentence in document.sentences if layout.heads else ():
        _mark_dropped_subjects(words[sentence.start : sentence.end], layout)


def _check_unread_columns(rows: dict[int, list[str]], layout: Layout, has_mentions: bool, source: InputSource) -> None:
    """Raise `UserError` for brackets in the second-to-last column or, unless `has_mentions`, in any earlier one."""
    for line_number, cells in rows.items():
        unread_cells = cells[-2] if has_mentions else "".join(cells[:-1])
        if "(" in unread_cells:
            numbers = (
                str(index + 1)
                for index in range(len(cells) - 2 if has_mentions else 0, len(cells) - 1)
                if BRACKET_LABEL.fullmatch(cells[index]) and cells[index] != cells[layout.form]
            )
            try:
                reject_unread_labels("column", numbers, "keep one column of labels, and make it the last")
            except FormatError as error:
                raise UserError(str(error), source.path, line_number) from None


def _mark_dropped_subjects(words: list[Word], layout: Layout) -> None:
    """Make each `_` in the sentence `words` an empty node that depends on its parent, else on the next word."""
    overt_rows = [number for number, word in enumerate(words, 1) if word.form != "_"]
    word_ids = {str(number): word_id for word_id, number in enumerate(overt_rows, 1)}
    for number, word in enumerate(words, 1):
        if word.form == "_" and overt_rows:
            parents = (word_ids.get(_get_cell(word.columns, column, "")) for column in layout.heads)
            next_word_id = min(bisect_left(overt_rows, number) + 1, len(overt_rows))
            word.empty, word.deps = True, f"{next(filter(None, parents), next_word_id)}:nsubj"


def _is_comment(line: str) -> bool:
    """Return whether `line` is a comment, as opposed to a row that starts with the word `#`."""
    return line[0] == "#" and "\t" not in line and not re.search(r" (-|_|[()|\d]*[()][()|\d]*)$", line[-200:])


def _split_cells(line: str) -> list[str]:
    return [cell.strip(" ") for cell in line.split("\t")] if "\t" in line else _SPACES.split(line)


def _restore_empty_labels(rows: dict[int, list[str]], widths: set[int]) -> bool:
    """Append `_` to the unlabelled `rows` if their last column is empty, as in LitBank, and return whether it is."""
    width = max(widths)
    if widths != {width - 1, width} or any(
        cells[-1] in _EMPTY_LABELS if len(cells) == width else BRACKET_LABEL.fullmatch(cells[-1])
        for cells in rows.values()
    ):
        return False
    for cells in rows.values():
        if len(cells) < width:
            cells.append("_")
    return True


def _restore_empty_cells(rows: dict[int, list[str]], lines: dict[int, str], widths: set[int]) -> None:
    """Insert the empty lemma and form cells of Corref-PT `rows`, which are lost when spaces separate the columns."""
    if max(widths) != CORREF_WIDTH + 1:
        return
    for line_number, cells in rows.items():
        missing_count = CORREF_WIDTH + 1 - len(cells)
        if missing_count in (1, 2) and "\t" not in lines[line_number] and _WORD_NUMBER.fullmatch(cells[0]):
            cells[3 - missing_count : 3 - missing_count] = [""] * missing_count


def _get_cell[T](cells: Sequence[str], column: int | None, default: T) -> str | T:
    if column is None or column >= len(cells) or cells[column] in ("", "-", "_"):
        return default
    return cells[column]
