"""The WebAnno TSV 3 reader, for INCEpTION exports: one document per file."""

import logging
import re
from bisect import bisect_left, bisect_right
from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import accumulate, pairwise

from coref.corpus import limits
from coref.corpus.document import Document, Entity, Mention, MultiwordToken, Sentence, Word
from coref.corpus.editing import replace_words
from coref.corpus.formats.conllu import INCOMPLETE_KEY, STYLE_KEY
from coref.corpus.formats.source import InputSource
from coref.corpus.formats.webanno_layers import Annotation, LayerReader, unescape_text
from coref.corpus.limits import FormatError, truncate_repr
from coref.corpus.offsets import TextOffsets
from coref.corpus.spans import sort_entities
from xlembed.common.errors import UserError
from xlembed.common.files import read_lines

logger = logging.getLogger(__name__)

FORMAT_HEADER = "#FORMAT=WebAnno TSV 3"

_ROW = re.compile(r"\d+-\d+(\.\d+)?\t(\d{1,10})-(\d{1,10})\t")
_JAVA_ESCAPE_VERSIONS = re.compile(rf"{FORMAT_HEADER}(\.[01])?\s*")
_JAVA_ESCAPE = re.compile(r"(?:\\u[0-9a-fA-F]{4})+|\\.", re.DOTALL)


def compute_utf16_offsets(text: str) -> list[int]:
    """Return the offset in UTF-16 code units, the format's unit, of each character of `text` and of its end."""
    return [0, *accumulate(2 if character > "\uffff" else 1 for character in text)]


def read_webanno(source: InputSource) -> Iterator[Document]:
    """Yield the document of the WebAnno TSV file `source`. Raises `UserError` at the first invalid line."""
    reader: _Reader | None = None
    line_number = 0
    try:
        for line_number, line in enumerate(read_lines(source.path, source.encoding), 1):
            if len(line) > limits.MAX_LINE_LENGTH:
                raise limits.make_line_length_error(limits.MAX_LINE_LENGTH, source.path, line_number)
            if reader is not None:
                reader.read_line(line)
            elif line.startswith(FORMAT_HEADER):
                reader = _Reader(source, has_java_escapes=bool(_JAVA_ESCAPE_VERSIONS.fullmatch(line)))
            elif line.strip():
                raise FormatError(
                    f"expected '{FORMAT_HEADER}.3'; export as WebAnno TSV v3.3, or pass the format with --format"
                )
        if reader is not None:
            yield reader.build_document()
    except FormatError as error:
        raise UserError(str(error), source.path, line_number) from None


@dataclass(slots=True)
class _SentenceBlock:
    """The parser state for one sentence."""

    sentence: Sentence
    lines: list[str] = field(default_factory=list)
    start: int = 0
    """The character offset of the sentence in the document's text."""
    utf16_offsets: list[int] = field(default_factory=list)
    """The file's offset of each character of the sentence."""
    tokens: list[tuple[int, int]] = field(default_factory=list)
    boundaries: set[int] = field(default_factory=set)
    """The character offsets at which mentions start or end."""


class _Reader:
    """The parser state for one file."""

    def __init__(self, source: InputSource, has_java_escapes: bool) -> None:
        self.source = source
        self.unescape_sentence = _unescape_java if has_java_escapes else unescape_text
        self.document = Document(source.make_default_id(1), style="webanno", has_explicit_id=False)
        self.layers = LayerReader()
        self.text_chunks: list[str] = []
        self.character_count = self.utf16_length = 0
        self.block = _SentenceBlock(Sentence(0, 0))

    def read_line(self, line: str) -> None:
        if line.startswith("#"):
            self._end_sentence()
            self._read_comment(line)
        elif row := _ROW.match(line):
            self._read_row(line.split("\t"), int(row[2]), int(row[3]), is_subtoken=bool(row[1]))
        elif line.strip():
            raise FormatError(f"expected a row of a token's number, offsets and text, not {truncate_repr(line)}")

    def build_document(self) -> Document:
        self._end_sentence()
        if self.block.lines:
            raise FormatError("the last sentence has no tokens; the file may be truncated")
        self.document.text = "".join(self.text_chunks)
        document = _add_entities(self.document, self.layers.build_entities())
        if self.layers.skipped:
            logger.warning("%s: read only coreference, not %s", self.source.path, ", ".join(self.layers.skipped))
        return document

    def _read_comment(self, line: str) -> None:
        key, _, value = line[1:].partition("=")
        if key in ("T_SP", "T_RL", "T_CH"):
            self.layers.declare_layer(key, value)
        elif key == "Text":
            self.block.lines.append(self.unescape_sentence(value))
        elif key == "Sentence.id":
            self.block.sentence.id = unescape_text(value.strip())
        elif key == STYLE_KEY and value.strip():
            self.document.style = unescape_text(value.strip())
        elif key == INCOMPLETE_KEY:
            self.block.sentence.incomplete = value.strip() == "yes"
        elif key == "FORMAT":
            raise FormatError("second #FORMAT header; save each WebAnno TSV document in a separate file")

    def _read_row(self, cells: list[str], utf16_start: int, utf16_end: int, is_subtoken: bool) -> None:
        block = self.block
        if len(cells) < self.layers.column_count:
            raise FormatError(f"the header declares {self.layers.column_count} columns, but the row has {len(cells)}")
        if not block.tokens:
            self._begin_sentence(utf16_start)
        start, end = bisect_left(block.utf16_offsets, utf16_start), bisect_left(block.utf16_offsets, utf16_end)
        form = self.text_chunks[-1][start:end]
        if form not in (unescape_text(cells[2]), cells[2]) or not (form or is_subtoken):
            raise FormatError(
                f"the token {truncate_repr(cells[2])} has the offsets of {truncate_repr(form)} in #Text; "
                "they must count UTF-16 units from the start of the document"
            )
        span = block.start + start, block.start + end
        if not is_subtoken:
            if block.tokens and span[0] < block.tokens[-1][1]:
                raise FormatError("token overlaps the previous token; number it as a sub-token, such as 1-3.1")
            block.tokens.append(span)
            limits.check_sentence_length(len(block.tokens))
        if self.layers.read_row(cells, span, len(self.document.sentences)) and form:
            block.boundaries.update(span)

    def _begin_sentence(self, utf16_start: int) -> None:
        """Append the sentence's text. The format stores only the length of the whitespace between sentences."""
        gap = utf16_start - self.utf16_length
        if not self.block.lines:
            raise FormatError("sentence has no #Text= line before its tokens; add one")
        if not 0 <= gap <= limits.MAX_LINE_LENGTH:
            if gap > 0 or self.text_chunks[-1][gap:].strip() or -gap > len(self.text_chunks[-1]):
                raise FormatError(
                    f"sentence starts at {utf16_start}, but the previous one ends at {self.utf16_length}; "
                    "correct the offsets"
                )
            self.text_chunks[-1] = self.text_chunks[-1][:gap]  # trailing spaces of the previous #Text line
        text = "\n".join(self.block.lines)
        self.text_chunks += "\n"[: max(gap, 0)].ljust(gap), text
        self.block.start = self.character_count + gap
        self.block.utf16_offsets = [utf16_start + offset for offset in compute_utf16_offsets(text)]
        self.character_count, self.utf16_length = self.block.start + len(text), self.block.utf16_offsets[-1]

    def _end_sentence(self) -> None:
        block, words = self.block, self.document.words
        if not block.tokens:
            return
        text, boundaries = self.text_chunks[-1], sorted(block.boundaries)
        for (start, end), (next_start, _) in pairwise([*block.tokens, (-1, -1)]):
            form = text[start - block.start : end - block.start]
            misc = "SpaceAfter=No" if next_start == end else "_"
            if inner_boundaries := boundaries[bisect_right(boundaries, start) : bisect_left(boundaries, end)]:
                parts = self._split_token(form, [boundary - start for boundary in inner_boundaries])
                block.sentence.tokens.append(MultiwordToken(form, len(words), len(words) + len(parts), misc))
                words += [Word(part, offsets=(start + first, start + last)) for part, first, last in parts]
            else:
                words.append(Word(form, misc=misc, offsets=(start, end)))
        block.sentence.end, block.sentence.text = len(words), " ".join(text.split())
        self.document.sentences.append(block.sentence)
        self.block = _SentenceBlock(Sentence(len(words), len(words)))

    def _split_token(self, form: str, boundaries: list[int]) -> list[tuple[str, int, int]]:
        """Split `form` at `boundaries`: into the language's words (`de`, `ele`) if they align, else substrings."""
        if self.source.language is not None:
            parts = [(word.form, *word.offsets) for word in self.source.tokenize_text(form, "").words if word.offsets]
            if set(boundaries) <= {*edges for _, *edges in parts}:
                return parts
        return [(form[start:end], start, end) for start, end in pairwise([0, *boundaries, len(form)])]


def _add_entities(document: Document, entities: dict[str, list[Annotation]]) -> Document:
    """Return `document` with `entities`, and with an empty node for each zero-width annotation."""
    text_offsets = TextOffsets.from_document(document)
    replacements: dict[int, list[Word]] = {}
    zeros = [
        annotation
        for annotations in entities.values()
        for annotation in annotations
        if annotation.start == annotation.end
    ]
    zeros.sort(key=lambda zero: (zero.sentence_index, zero.start))
    for zero in zeros:
        sentence = document.sentences[zero.sentence_index]
        next_index = max(text_offsets.get_word_range(zero.start, zero.start).start, sentence.start)
        verb_index = min(next_index, sentence.end - 1)
        group = replacements.setdefault(verb_index, [document.words[verb_index]])
        node = Word("_", deps=f"{verb_index - sentence.start + 1}:nsubj", empty=True)
        group.insert(len(group) if next_index > verb_index else 0, node)
    if zeros:
        document = replace_words(document, replacements)
        text_offsets = TextOffsets.from_document(document)
    node_indices = dict(zip(zeros, (index for index, word in enumerate(document.words) if word.empty), strict=False))
    for id, annotations in entities.items():
        document.entities.append(entity := Entity(id))
        for annotation in annotations:
            if annotation in node_indices:
                indices = range(node_indices[annotation], node_indices[annotation] + 1)
            elif not (indices := text_offsets.get_word_range(annotation.start, annotation.end)):
                raise FormatError(f"the mention at characters {annotation.start}-{annotation.end} contains no token")
            entity.mentions.append(Mention(indices.start, indices.stop, attributes=annotation.attributes))
    document.entities = sort_entities(document.entities)
    return document


def _unescape_java(text: str) -> str:
    """Decode the escapes of versions 3.0 and 3.1, which write each non-ASCII UTF-16 code unit as `\\uXXXX`."""

    def decode_escape(match: re.Match[str]) -> str:
        if len(match[0]) == 2:
            return unescape_text(match[0])
        return bytes.fromhex(match[0].replace("\\u", "")).decode("utf-16-be", errors="replace")

    return _JAVA_ESCAPE.sub(decode_escape, text)
