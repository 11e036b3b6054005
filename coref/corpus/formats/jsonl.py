"""The JSON Lines reader: one document per line, with its text, mentions and optionally words."""

import json
import logging
from collections.abc import Iterator
from dataclasses import replace
from itertools import accumulate, pairwise

from coref.corpus import limits
from coref.corpus.document import Document, Entity, Mention, MultiwordToken, Sentence, Word
from coref.corpus.formats.json_layouts import check_unread_fields, convert_record
from coref.corpus.formats.json_records import (
    DOCUMENT_KEYS,
    WORD_COLUMNS,
    Record,
    get_field,
    get_id,
    get_list,
    parse_json,
    parse_range,
    parse_record,
)
from coref.corpus.formats.source import InputSource
from coref.corpus.limits import FormatError, truncate_repr
from coref.corpus.offsets import TextOffsets, has_offsets
from coref.corpus.spans import sort_entities
from xlembed.common.errors import UserError
from xlembed.common.files import read_lines

logger = logging.getLogger(__name__)


def read_jsonl(source: InputSource) -> Iterator[Document]:
    """Yield the documents of the file `source`, which is JSON Lines or one JSON array of records.

    Raises `UserError` at the first invalid record.
    """
    document_count = 0
    lines = read_lines(source.path, source.encoding)
    for line_number, line in enumerate(lines, 1):
        if len(line) > limits.MAX_RECORD_LENGTH:
            raise limits.make_line_length_error(limits.MAX_RECORD_LENGTH, source.path, line_number)
        line = line.strip("\ufeff \t")
        if document_count == 0 and line.startswith("["):
            yield from _read_array("\n" * (line_number - 1) + "\n".join([line, *lines]), source)
        elif line:
            document_count += 1
            yield read_record(line, source, line_number, source.make_default_id(document_count))


def read_record(line: str, source: InputSource, line_number: int, default_id: str) -> Document:
    """Return `parse_document` of the JSON object in `line`. Raises `UserError` if `line` is invalid."""
    try:
        return _build_document(parse_record(line), source, default_id)
    except FormatError as error:
        raise UserError(str(error), source.path, line_number) from None


def parse_document(record: Record, source: InputSource, line_number: int, default_id: str) -> Document:
    """Return the document of `record`, from line `line_number` of `source`, with `default_id` if it has no id.

    Raises `UserError` if the record is invalid.
    """
    try:
        return _build_document(record, source, default_id)
    except FormatError as error:
        raise UserError(str(error), source.path, line_number) from None


def _read_array(text: str, source: InputSource) -> Iterator[Document]:
    context = ""
    try:
        for number, record in enumerate(parse_json(text), 1):
            context = f"array item {number}: "
            if not isinstance(record, dict):
                raise FormatError("expected a JSON object")
            yield _build_document(record, source, source.make_default_id(number))
    except FormatError as error:
        raise UserError(f"{context}{error}", source.path) from None


def _build_document(record: Record, source: InputSource, default_id: str) -> Document:
    if source.text_field is not None:
        document = source.tokenize_text(get_field(record, source.text_field, str), get_id(record) or default_id)
        return replace(document, record=record, has_explicit_id=bool(get_id(record)))
    converted = convert_record(record, source.labels)
    record, other_fields = converted or (
        record,
        {key: value for key, value in record.items() if key not in DOCUMENT_KEYS},
    )
    id = get_id(record) or default_id
    if record.get("sentences") is not None:
        document = _build_tokenized_document(record, id)
    elif "text" in record:
        document = source.tokenize_text(get_field(record, "text", str), id)
    else:
        raise FormatError(
            "record has neither 'text' nor 'sentences'; pass the name of its text field with --text-field"
        )
    if converted or record.get("sentences") is None:  # the writer's records keep any fields of a --text-field input
        check_unread_fields(other_fields)
    document.style, document.has_explicit_id = get_field(record, "style", str, "") or "jsonl", bool(get_id(record))
    document.entity_fields = tuple(get_list(record, "entity_fields", str))
    document.record = other_fields
    if "id" in record and type(record["id"]) is not str:
        document.record["id"] = record["id"]
    if entities := get_list(record, "entities", dict):
        document.entities = _build_entities(entities, document, source)
    if get_field(record, "text_from_words", bool, False):
        document.text = None
        for word in document.words:
            word.offsets = None
    return document


def _build_tokenized_document(record: Record, id: str) -> Document:
    document = Document(id, text=get_field(record, "text", str, None))
    for sentence in get_list(record, "sentences", dict):
        _add_sentence(document, sentence)
    spans = [word.offsets for word in document.words if word.offsets]
    if any(current[0] < previous[0] or current[1] < previous[1] for previous, current in pairwise(spans)):
        raise FormatError("word offsets decrease; sort the words in text order")
    if document.text is not None and not has_offsets(document):
        raise FormatError("record has 'text' but a sentence has no 'offsets'; add them or remove 'text'")
    return document


def _add_sentence(document: Document, record: Record) -> None:
    get_field(record, "words", list)
    words = [Word(form) for form in get_list(record, "words", str)]
    limits.check_sentence_length(len(words))
    sentence = Sentence(len(document.words), len(document.words) + len(words))
    for name in WORD_COLUMNS:
        for word, value in zip(words, get_list(record, name, str, len(words)), strict=False):
            setattr(word, name, value)
    for word, columns in zip(words, get_list(record, "columns", list, len(words)), strict=False):
        word.columns = tuple(get_list({"columns": columns}, "columns", str))
    for index in get_list(record, "empty", int):
        if not sentence.start <= index < sentence.end:
            raise FormatError(f"empty node {index} is outside its sentence; word indices are relative to the document")
        words[index - sentence.start].empty = True
    if document.text is not None:
        for word, pair in zip(words, get_list(record, "offsets", list, len(words)), strict=False):
            word.offsets = (
                None if word.empty else parse_range(pair, "a word's offsets", 0, len(document.text), min_length=0)
            )
    document.words += words
    for token in get_list(record, "tokens", dict):
        first_free_index = sentence.tokens[-1].end if sentence.tokens else sentence.start
        start, end = parse_range(token.get("words"), "a token's 'words'", first_free_index, sentence.end)
        if document.words[start].empty:
            raise FormatError("multiword token starts on an empty node; start it on an overt word")
        sentence.tokens.append(
            MultiwordToken(get_field(token, "form", str), start, end, get_field(token, "misc", str, "_"))
        )
    sentence.id, sentence.text = get_id(record), get_field(record, "text", str, None)
    sentence.speaker = get_field(record, "speaker", str, None)
    sentence.incomplete = get_field(record, "incomplete", bool, False)
    sentence.comments = get_list(record, "comments", str)
    comment_indices = get_field(record, "places", dict, {})
    sentence.comment_indices = {
        key: min(max(get_field(comment_indices, key, int), 0), len(sentence.comments) + 2) for key in comment_indices
    }
    document.sentences.append(sentence)


def _build_entities(records: list[Record], document: Document, source: InputSource) -> list[Entity]:
    text_offsets = TextOffsets.from_document(document)
    entities, widened_count = [], 0
    depth_changes = [0] * (len(document.words) + 1)
    for entity_number, record in enumerate(records, 1):
        if "mentions" not in record:
            raise FormatError("an entity has no 'mentions'; if these are not coreference labels, use --text-field text")
        entities.append(Entity(get_id(record) or f"e{entity_number}"))
        for fields in get_list(record, "mentions", dict):
            mention = _build_mention(fields, text_offsets)
            entities[-1].mentions.append(mention)
            if "words" not in fields:
                widened_count += text_offsets.get_character_range(mention) != (fields["start"], fields["end"])
            depth_changes[mention.start] += 1
            depth_changes[mention.end] -= 1
    limits.check_nesting_depth(max(accumulate(depth_changes)))
    if widened_count:
        logger.warning("%s: widened %d mentions in %s to word boundaries", source.path, widened_count, document.id)
    return sort_entities(entities)


def _build_mention(record: Record, text_offsets: TextOffsets) -> Mention:
    mention = _locate_mention(record, text_offsets)
    if len(record) == 1:  # only `words`, as in every converted layout
        return mention
    mention.gaps = tuple(sorted(set(get_list(record, "gaps", int))))
    if not all(mention.start < index < mention.end - 1 for index in mention.gaps):
        raise FormatError("a mention's 'gaps' must lie between its first word and its last")
    mention.head = get_field(record, "head", int, None)
    if mention.head is not None and mention.head not in mention.indices:
        raise FormatError(f"head {mention.head} is outside its mention; word indices are relative to the document")
    if (confidence := record.get("confidence")) is not None:
        if isinstance(confidence, bool) or not isinstance(confidence, int | float) or not 0 <= confidence <= 1:
            raise FormatError(f"a confidence must be a number from 0 to 1, not {truncate_repr(json.dumps(confidence))}")
        mention.confidence = float(confidence)
    attributes = get_field(record, "attributes", dict, {})
    mention.attributes = {key: get_field(attributes, key, str) for key in attributes}
    return mention


def _locate_mention(record: Record, text_offsets: TextOffsets) -> Mention:
    """Return the span of a mention `record`, from `words` or character offsets, which must agree if both are given."""
    offsets = [record.get("start"), record.get("end")]
    if "words" in record:
        mention = Mention(*parse_range(record["words"], "a mention's 'words'", 0, len(text_offsets.offsets)))
        if offsets != [None, None] and offsets != list(text_offsets.get_character_range(mention)):
            raise FormatError(
                f"the mention at {truncate_repr(str(offsets))} has conflicting 'words'; remove 'words' or the offsets"
            )
        return mention
    start, end = parse_range(offsets, "a mention's 'start' and 'end'", 0, len(text_offsets.text))
    if (text := get_field(record, "text", str, text_offsets.text[start:end])) != text_offsets.text[start:end]:
        raise FormatError(
            f"the mention {truncate_repr(text)} has the offsets of {truncate_repr(text_offsets.text[start:end])}; "
            "count Unicode code points from 0, not bytes or UTF-16 units"
        )
    if not (words := text_offsets.get_word_range(start, end)):
        raise FormatError(f"the mention from {start} to {end} contains no word; correct its offsets")
    return Mention(words.start, words.stop)
