"""The JSON Lines writer."""

from collections import Counter
from collections.abc import Iterable, Iterator

from coref.corpus.document import Document, Mention, Sentence
from coref.corpus.formats.json_records import (
    DOCUMENT_KEYS,
    WORD_COLUMNS,
    Record,
    serialize_record,
)
from coref.corpus.offsets import TextOffsets, has_offsets


def write_jsonl(documents: Iterable[Document], omitted: Counter[str]) -> Iterator[str]:
    """Yield one JSON line per item of `documents`. The format stores everything, so `omitted` is unchanged."""
    for document in documents:
        yield serialize_record(build_record(document)) + "\n"


def build_record(document: Document) -> Record:
    """Return `document` as a JSON object. An input field whose name conflicts is prefixed with `input_`."""
    text_offsets = TextOffsets.from_document(document)
    document_fields: Record = {"id": document.id, "style": document.style or "jsonl", "text": text_offsets.text}
    if not has_offsets(document):
        document_fields["text_from_words"] = True
    document_fields["entities"] = [
        {"id": entity.id, "mentions": [_build_mention_record(mention, text_offsets) for mention in entity.mentions]}
        for entity in document.entities
    ]
    document_fields["sentences"] = [
        _build_sentence_record(document, sentence, text_offsets) for sentence in document.sentences
    ]
    if document.entity_fields:
        document_fields["entity_fields"] = list(document.entity_fields)
    if type(document.record.get("id")) is int and str(document.record["id"]) == document.id:
        document_fields["id"] = document.record["id"]
    other_fields = {}
    for key, value in document.record.items():
        name = key
        if key in DOCUMENT_KEYS and (key not in document_fields or value != document_fields[key]):
            while name in document.record:
                name = f"input_{name}"
        other_fields[name] = value
    return {"id": None} | other_fields | document_fields


def _build_mention_record(mention: Mention, text_offsets: TextOffsets) -> Record:
    start, end = text_offsets.get_character_range(mention)
    record = {"start": start, "end": end, "text": text_offsets.text[start:end], "words": [mention.start, mention.end]}
    optional = {
        "head": mention.head,
        "gaps": list(mention.gaps) or None,
        "confidence": mention.confidence,
        "attributes": mention.attributes or None,
    }
    return record | {key: value for key, value in optional.items() if value is not None}


def _build_sentence_record(document: Document, sentence: Sentence, text_offsets: TextOffsets) -> Record:
    words = document.words[sentence.start : sentence.end]
    metadata = {"id": sentence.id, "text": sentence.text, "speaker": sentence.speaker}
    record: Record = {key: value for key, value in metadata.items() if value is not None}
    record["words"] = [word.form for word in words]
    record["offsets"] = text_offsets.offsets[sentence.start : sentence.end]
    for name in WORD_COLUMNS:
        column = [getattr(word, name) for word in words]
        if column.count("_") < len(column):
            record[name] = column
    optional = {
        "empty": [index for index, word in enumerate(words, sentence.start) if word.empty],
        "tokens": [
            {"form": token.form, "words": [token.start, token.end]}
            | ({"misc": token.misc} if token.misc != "_" else {})
            for token in sentence.tokens
        ],
        "columns": any(word.columns for word in words) and [word.columns for word in words],
        "comments": sentence.comments,
        "places": sentence.comment_indices,
        "incomplete": sentence.incomplete,
    }
    return record | {key: value for key, value in optional.items() if value}
