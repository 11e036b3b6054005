"""The CoNLL-U reader, with CorefUD coreference labels."""

import re
from collections.abc import Iterator
from itertools import chain
lazy import json
lazy from urllib.parse import unquote

from coref.corpus import limits
from coref.corpus.document import Document, Entity, MultiwordToken, Sentence, Word
from coref.corpus.formats.conllu_dialects import (
    DIALECTS,
    PLAIN_MISC_VALUES,
    STANZA_ATTRIBUTE,
    check_unread_attributes,
    convert_type_first_brackets,
)
from coref.corpus.formats.conllu_placeholders import PLACEHOLDERS_KEY, clear_placeholders
from coref.corpus.formats.corefud import DEFAULT_FIELDS, ID_FIELDS, BracketReader
from coref.corpus.formats.labels import select_label_field
from coref.corpus.formats.source import InputSource
from coref.corpus.limits import FormatError, truncate_repr
from coref.corpus.misc import get_attribute, pop_attribute
from xlembed.common.errors import UserError
from xlembed.common.files import read_lines

STYLE_KEY, INCOMPLETE_KEY, RAW_TEXT_KEY = "coref_style", "coref_incomplete", "raw_text"
"""Comment keys for data that CoNLL-U has no field for."""
OFFSETS_ATTRIBUTE, COLUMNS_ATTRIBUTE, EXACT_FORM_ATTRIBUTE = "TokenRange", "ConllColumns", "ExactForm"
"""MISC attributes for data that CoNLL-U has no column for."""
EMPTY_SENTENCE_ROW = "1\t_\t_\t_\t_\t_\t0\t_\t_\tEmpty=Yes"
"""The row with which udapi represents a sentence without words."""

_MAX_BLOCK_LINES = 3 * limits.MAX_SENTENCE_LENGTH
_OFFSET_RANGE = re.compile(r"(\d{1,12}):(\d{1,12})")


def read_conllu(source: InputSource) -> Iterator[Document]:
    """Yield the documents of the CoNLL-U file `source`. Raises `UserError` at the first invalid line."""
    reader = _Reader(source)
    block: list[str] = []
    in_rows = False
    for line_number, line in enumerate(chain(read_lines(source.path, source.encoding), [""]), 1):
        if len(line) > limits.MAX_LINE_LENGTH:
            raise limits.make_line_length_error(limits.MAX_LINE_LENGTH, source.path, line_number)
        line = line.strip("\ufeff \t")
        is_comment = line.startswith("#")
        if in_rows and (is_comment or not line):
            yield from reader.read_sentence(block, line_number - len(block))
            block, in_rows = [], False
        if line or block:
            block.append(line)
            in_rows = line != "" and not is_comment
            if len(block) > _MAX_BLOCK_LINES:
                yield from reader.read_sentence(block, line_number + 1 - len(block))
                block, in_rows = [], False
    if block:
        raise UserError("no words follow the last comments; the file may be truncated", source.path, line_number - 1)
    yield from reader.finish_document()


class _Reader:
    """The parser state for one file."""

    def __init__(self, source: InputSource) -> None:
        self.source = source
        self.line_number = self.document_line_number = 0
        self.document_count = 0
        self.fields: tuple[str, ...] = DEFAULT_FIELDS
        self.document: Document | None = None
        self.brackets = BracketReader(self.fields)
        self.declares_fields = False
        self.predicted_brackets = BracketReader(DEFAULT_FIELDS)
        self.predicted_attribute: str | None = None
        self.placeholder_kinds: list[str] = []
        self.text_chunks: list[str] = []
        self.has_raw_text = False

    def read_sentence(self, block: list[str], first_line_number: int) -> Iterator[Document]:
        """Parse the lines `block` of one sentence. If it starts a document, yield the previous document first."""
        first_row = next((index for index, line in enumerate(block) if line and line[0] != "#"), len(block))
        comments = [
            (line_number, line) for line_number, line in enumerate(block[:first_row], first_line_number) if line
        ]
        document_ids = [value for _, line in comments if (value := _parse_document_id(line)) is not None]
        # Stanza writes no `newdoc`, but restarts its sentence ids and chain ids in each document.
        restarts = self.predicted_attribute is not None and "# sent_id = 0" in block[:first_row]
        for id in document_ids or ([""] if self.document is None or restarts else []):
            yield from self.finish_document()
            self.document_count, self.document_line_number = self.document_count + 1, first_line_number
            self.document = Document(
                id or self.source.make_default_id(self.document_count), style="conllu", has_explicit_id=bool(id)
            )
        assert self.document is not None
        sentence = Sentence(len(self.document.words), len(self.document.words))
        try:
            self._read_comments(self.document, sentence, comments)
            if block[first_row:] != [EMPTY_SENTENCE_ROW]:
                misc_values = self._read_rows(
                    self.document.words, sentence, block[first_row:], first_line_number + first_row
                )
                self.document.sentences.append(sentence)
                self._read_dialects(self.document, sentence, misc_values)
        except FormatError as error:
            raise UserError(str(error), self.source.path, self.line_number) from None

    def finish_document(self) -> Iterator[Document]:
        """Yield the current document, if any, and reset the per-document state."""
        if (document := self.document) is None:
            return
        try:
            document.entities = self._select_entities(document)
        except FormatError as error:
            raise UserError(str(error), self.source.path, self.line_number) from None
        document.entity_fields = () if self.fields == DEFAULT_FIELDS else self.fields
        if self.has_raw_text:
            _restore_offsets(document, "".join(self.text_chunks))
        self.document, self.text_chunks, self.has_raw_text = None, [], False
        self.brackets, self.predicted_brackets = BracketReader(self.fields), BracketReader(DEFAULT_FIELDS)
        yield document

    def _select_entities(self, document: Document) -> list[Entity]:
        if unclosed := self.brackets.find_unclosed_mention() or self.predicted_brackets.find_unclosed_mention():
            id, self.line_number = unclosed
            raise FormatError(f"mention of {truncate_repr(id)} is never closed; add its closing bracket")
        self.line_number = self.document_line_number
        entities = self.brackets.get_entities()
        if self.predicted_attribute is not None:
            candidates = {self.predicted_attribute: self.predicted_brackets.get_entities()}
            if entities or self.declares_fields:
                candidates["Entity"] = entities
            has_labels = {name: bool(candidate) for name, candidate in candidates.items()}
            return candidates[select_label_field(has_labels, "Entity", self.predicted_attribute, self.source.labels)]
        if not entities and not self.declares_fields:
            check_unread_attributes(document)
        return entities

    def _read_comments(self, document: Document, sentence: Sentence, comments: list[tuple[int, str]]) -> None:
        raw_text, metadata, self.placeholder_kinds = None, dict[str, str](), []
        for self.line_number, line in comments:
            key, equals, value = line[1:].partition("=")
            key, value = key.strip(" \t"), value.strip(" \t")
            if equals and key in ("sent_id", "text", "speaker") and key not in metadata:
                sentence.comment_indices[key] = len(sentence.comments) + len(metadata)
                metadata[key] = value
            elif key == "global.Entity":
                self.brackets.fields = self.fields = tuple(value.split("-"))
                self.declares_fields = True
                if set(ID_FIELDS).isdisjoint(self.fields):
                    raise FormatError(
                        f"global.Entity has no eid field; expected fields such as {'-'.join(DEFAULT_FIELDS)}"
                    )
            elif key == STYLE_KEY and value:
                document.style = value
            elif key == PLACEHOLDERS_KEY:
                self.placeholder_kinds = value.split()
            elif key == INCOMPLETE_KEY:
                sentence.incomplete = value == "yes"
            elif key == RAW_TEXT_KEY and (raw_text := _parse_json_string(value)) is not None:
                self.has_raw_text = True
            elif _parse_document_id(line) is None:
                sentence.comments.append(line)
        sentence.id, sentence.text, sentence.speaker = map(metadata.get, ("sent_id", "text", "speaker"))
        self.text_chunks.append(f"{sentence.text} " if raw_text is None else raw_text)
        if not sentence.comments:
            sentence.comment_indices.clear()

    def _read_rows(self, words: list[Word], sentence: Sentence, rows: list[str], first_line_number: int) -> list[str]:
        """Append the words of `rows` to `words` and `sentence`, and return their MISC values other than plain ones."""
        self.line_number, misc_values = first_line_number, []
        word_count = node_count = token_end = 0
        for line_number, row in enumerate(rows, first_line_number):
            cells = row.split("\t")
            self.line_number = line_number
            if len(cells) != 10:
                raise FormatError(_describe_invalid_row(row, len(cells)))
            id, form, lemma, upos, xpos, feats, head, deprel, deps, misc = cells
            word = Word(form, lemma, upos, xpos, feats, head, deprel, deps, misc)
            if id == f"{word_count + 1}":
                word_count, node_count = word_count + 1, 0
                if word_count <= token_end:
                    sentence.tokens[-1].end = len(words) + 1
                    if sentence.tokens[-1].start < 0:
                        sentence.tokens[-1].start = len(words)
            # Stanza numbers the empty nodes of a sentence consecutively, whichever word they follow.
            elif id == f"{word_count}.{node_count + 1}" or (
                id.startswith(f"{word_count}.") and STANZA_ATTRIBUTE in misc
            ):
                word.empty, node_count = True, node_count + 1
            else:
                token_end = _parse_range_end(id, word_count, token_end)
                sentence.tokens.append(MultiwordToken(form, -1, -1, misc))
                if "Entity=" in misc:
                    raise FormatError("multiword token has an Entity attribute; move it to the token's words")
                continue
            if misc not in PLAIN_MISC_VALUES:
                self._read_misc(word, len(words))
                misc_values.append(misc)
            words.append(word)
        sentence.end = len(words)
        if word_count < token_end:
            raise FormatError(f"sentence ends before word {token_end} of a multiword token; add the missing words")
        self.line_number = first_line_number
        limits.check_sentence_length(sentence.end - sentence.start)
        clear_placeholders(words[sentence.start :], self.placeholder_kinds)
        return misc_values

    def _read_dialects(self, document: Document, sentence: Sentence, misc_values: list[str]) -> None:
        misc_text = "|".join(misc_values)
        for dialect in DIALECTS.values():
            if dialect.attribute in misc_text and re.search(rf"(^|\|){dialect.attribute}[=\[]", misc_text):
                if dialect.is_predicted:
                    self.predicted_attribute = dialect.attribute
                reader = self.predicted_brackets if dialect.is_predicted else self.brackets
                dialect.read_sentence(document, sentence, reader, self.line_number)

    def _read_misc(self, word: Word, index: int) -> None:
        if "Entity=" in word.misc:
            word.misc, value = pop_attribute(word.misc, "Entity")
            if "Entity=" in word.misc and get_attribute(word.misc, "Entity") is not None:
                raise FormatError("duplicate Entity attribute; merge the brackets into one")
            if value is not None:
                value = value if self.declares_fields else convert_type_first_brackets(value)
                self.brackets.read_brackets(value, index, self.line_number)
        if COLUMNS_ATTRIBUTE in word.misc:
            word.misc, value = pop_attribute(word.misc, COLUMNS_ATTRIBUTE)
            word.columns = () if value is None else tuple(map(unquote, value.split(",")))
        if EXACT_FORM_ATTRIBUTE in word.misc:
            word.misc, value = pop_attribute(word.misc, EXACT_FORM_ATTRIBUTE)
            word.form = word.form if value is None else unquote(value[1:-1])


def _parse_document_id(comment: str) -> str | None:
    """Return the id (possibly empty) in a `newdoc` comment, or None for any other `comment`."""
    if "newdoc" not in comment:
        return None
    key, _, value = comment[1:].partition("=")
    return value.strip() if key.split() in (["newdoc"], ["newdoc", "id"], ["newdoc_id"]) else None


def _parse_json_string(value: str) -> str | None:
    try:
        return str(json.loads(value)) if value.startswith('"') else None
    except ValueError:
        return None


def _parse_range_end(id: str, word_count: int, token_end: int) -> int:
    first, _, last = id.partition("-")
    if (
        first != str(word_count + 1)
        or not last.isdecimal()
        or len(last) > 9
        or int(last) <= word_count
        or word_count < token_end
    ):
        raise FormatError(
            f"expected the ID {word_count + 1}, not {truncate_repr(id)}; "
            "number the words in order, and end each sentence with a blank line"
        )
    return int(last)


def _describe_invalid_row(row: str, column_count: int) -> str:
    if row.startswith("{"):
        return "expected CoNLL-U, found JSON Lines; pass --format jsonl"
    if column_count == 1 and len(row.split()) >= 10 and row[0].isdigit():
        return "expected tab-separated CoNLL-U columns, found spaces; restore the tabs"
    return f"expected CoNLL-U's 10 columns, not {column_count}; fix the line, or pass the file's format with --format"


def _restore_offsets(document: Document, text: str) -> None:
    document.text = text
    for word in document.words:
        misc, value = pop_attribute(word.misc, OFFSETS_ATTRIBUTE)
        if (match := _OFFSET_RANGE.fullmatch(value or "")) and int(match[1]) <= int(match[2]) <= len(text):
            word.misc, word.offsets = misc, (int(match[1]), int(match[2]))
