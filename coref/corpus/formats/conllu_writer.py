"""The CoNLL-U writer. udapi and the CorefUD scorer read its output without warnings."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator
from itertools import count, pairwise
lazy import json

from coref.corpus.document import Document, Sentence, Word
from coref.corpus.formats import conllu
from coref.corpus.formats.conllu_placeholders import PLACEHOLDERS_KEY, add_placeholders
from coref.corpus.formats.corefud import (
    DEFAULT_FIELDS,
    BracketPair,
    build_bracket_pairs,
    build_opening_values,
    format_entity_values,
    is_representable,
)
from coref.corpus.heads import find_head
from coref.corpus.misc import add_attribute, escape_value, pop_attribute
from coref.corpus.offsets import TextOffsets, get_sentence_text, has_offsets
from coref.corpus.plain import LINK_ATTRIBUTES
from coref.corpus.spans import group_overlapping_mentions, select_representable_mentions
from coref.corpus.zeros import iter_word_ids

_SEPARATORS = re.compile(r"[\t\r\n]")
_RESERVED = re.compile(r"[%,|\s]")
_RESERVED_IN_ENTITY_ID = re.compile(r"[-=|\s()\[\],<:]")
_RESERVED_IN_SENTENCE_ID = re.compile(r"[\s/]+")


def write_conllu(documents: Iterable[Document], omitted: Counter[str]) -> Iterator[str]:
    """Yield the CoNLL-U text of `documents` by sentence, counting the data that it omits in `omitted`."""
    writer = _Writer(omitted)
    for document_number, document in enumerate(documents, 1):
        yield from writer.write_document(document, document_number)


class _Writer:
    """The per-file state: a single `global.Entity` declaration and unique entity ids."""

    def __init__(self, omitted: Counter[str]) -> None:
        self.omitted = omitted
        self.fields: tuple[str, ...] = ()
        self.entity_ids: set[str] = set()
        self.last_sentence_id = ""

    def write_document(self, document: Document, document_number: int) -> Iterator[str]:
        self._declare_fields(document)
        ids = self._assign_entity_ids(document, document_number)
        labels = format_entity_values(self._iter_bracket_pairs(document, ids))
        id_mapping = {entity.id: id for entity, id in zip(document.entities, ids, strict=True) if entity.mentions}
        lines = [
            f"# newdoc id = {_join_lines(document.id)}" if document.has_explicit_id and document.id else "# newdoc"
        ]
        lines.append(f"# global.Entity = {'-'.join(self.fields)}")
        if document.style not in ("", "conllu"):
            lines.append(f"# {conllu.STYLE_KEY} = {_join_lines(document.style)}")
        sentences = [sentence for sentence in document.sentences if sentence.start < sentence.end] or [Sentence(0, 0)]
        raw_texts = _split_raw_text(document, sentences)
        for sentence_number, (sentence, raw_text) in enumerate(zip(sentences, raw_texts, strict=True), 1):
            text = _join_lines(get_sentence_text(document, sentence, empty_form="_"))
            sentence_id = self._assign_sentence_id(document, sentence, sentence_number, document_number)
            lines += _format_comments(sentence, sentence_id, text)
            if raw_text is not None and (raw_text != text + " " or sentence_number == len(sentences)):
                lines.append(f"# {conllu.RAW_TEXT_KEY} = {json.dumps(raw_text, ensure_ascii=False)}")
            rows = list(self._iter_rows(document, sentence, labels, id_mapping))
            rows, placeholder_kinds = add_placeholders(rows, document.words[sentence.start : sentence.end])
            if placeholder_kinds:
                lines.append(f"# {PLACEHOLDERS_KEY} = {' '.join(placeholder_kinds)}")
            lines.append(_format_rows(rows) or conllu.EMPTY_SENTENCE_ROW)
            yield "\n".join(lines) + "\n\n"
            lines = []
        self.omitted["fields of JSON records"] += len(document.record)

    def _declare_fields(self, document: Document) -> None:
        """Use the first document's fields, adding `head` and `other` only when a mention requires them."""
        self.fields = self.fields or document.entity_fields or DEFAULT_FIELDS
        mentions = [mention for _, mention in document.iter_mentions()]
        if "head" not in self.fields and any(mention.head is not None for mention in mentions):
            self.fields += ("head",)
        if "other" not in self.fields and any(
            mention.confidence is not None or mention.attributes.keys() - self.fields for mention in mentions
        ):
            self.fields += ("other",)

    def _assign_entity_ids(self, document: Document, document_number: int) -> list[str]:
        if "eid" not in self.fields:
            self.entity_ids.clear()
        ids = []
        for entity in document.entities:
            id = base = _RESERVED_IN_ENTITY_ID.sub("_", entity.id) or "e"
            for attempt in count():
                if id not in self.entity_ids:
                    break
                id = f"d{document_number}.{base}" + (f".{attempt}" if attempt else "")
            self.entity_ids.add(id)
            ids.append(id)
        return ids

    def _iter_bracket_pairs(self, document: Document, ids: list[str]) -> Iterator[BracketPair]:
        for entity, id in zip(document.entities, ids, strict=True):
            for group in group_overlapping_mentions(entity.mentions):
                selected = select_representable_mentions(group, is_representable)
                self.omitted["mentions that cross others of their entity"] += len(group) - len(selected)
                values = [
                    build_opening_values(mention, find_head(document, mention), self.fields) for mention in selected
                ]
                pairs = build_bracket_pairs(id, zip(selected, values, strict=True), self.fields)
                if len(pairs) > len(selected) or all(mention.head is not None for mention in selected):
                    yield from pairs  # udapi requires the head of a discontinuous mention
                    continue
                for mention, field_values in zip(selected, values, strict=True):
                    if mention.head is None and self._may_omit_head(document.words[mention.start], field_values):
                        field_values[self.fields.index("head")] = ""
                yield from build_bracket_pairs(id, zip(selected, values, strict=True), self.fields)

    def _may_omit_head(self, first_word: Word, values: list[str]) -> bool:
        """Return whether an inferred head can be omitted: it is not from a parse, and no later field has a value."""
        if "head" not in self.fields or first_word.head != "_":
            return False
        head_index = self.fields.index("head")
        return not any(values[head_index + 1 :]) and "eid" in self.fields[:head_index]

    def _assign_sentence_id(
        self, document: Document, sentence: Sentence, sentence_number: int, document_number: int
    ) -> str:
        id = _join_lines(sentence.id or "")
        if id in ("", f"{document.id}-s{sentence_number}"):  # a generated id may contain a file's path
            id = f"{_RESERVED_IN_SENTENCE_ID.sub('_', document.id)}-s{sentence_number}"
        if id == self.last_sentence_id:  # udapi would merge both sentences into one bundle
            id = f"d{document_number}.{id}"
        self.last_sentence_id = id
        return id

    def _iter_rows(
        self, document: Document, sentence: Sentence, labels: dict[int, str], id_mapping: dict[str, str]
    ) -> Iterator[tuple[str, ...]]:
        ids = list(iter_word_ids(document, sentence))
        tokens = {token.start: token for token in sentence.tokens}
        for index, id in enumerate(ids, sentence.start):
            if index in tokens:
                token = tokens[index]
                last = max(part for part in range(index, token.end) if not document.words[part].empty)
                yield f"{id}-{ids[last - sentence.start]}", token.form, *"_______", token.misc
            word = document.words[index]
            misc = self._update_entity_links(_build_misc(word, document), id_mapping)
            if index in labels:
                misc = add_attribute(misc, "Entity", labels[index])
            head = "0" if word.head == "_" and not word.empty else word.head
            deps = "0:dep" if word.empty and word.deps == "_" and index in labels else word.deps
            yield id, word.form, word.lemma, word.upos, word.xpos, word.feats, head, word.deprel, deps, misc

    def _update_entity_links(self, misc: str, id_mapping: dict[str, str]) -> str:
        """Return `misc` with its links renamed by `id_mapping`, and without links to removed entities."""
        if "<" not in misc:
            return misc
        for name in LINK_ATTRIBUTES:
            remaining_misc, value = pop_attribute(misc, name)
            if value is None:
                continue
            links = []
            for link in value.split(","):
                pair, colon, relation = link.partition(":")
                antecedent, _, anaphor = pair.partition("<")
                if antecedent in id_mapping and anaphor in id_mapping:
                    links.append(f"{id_mapping[antecedent]}<{id_mapping[anaphor]}{colon}{relation}")
                else:
                    self.omitted["links to removed entities"] += 1
            if ",".join(links) != value:
                misc = add_attribute(remaining_misc, name, ",".join(links)) if links else remaining_misc
        return misc


def _split_raw_text(document: Document, sentences: list[Sentence]) -> list[str | None]:
    """Return the raw text of `document` split at the start of each of `sentences`, or None for each without one."""
    if not has_offsets(document):
        return [None] * len(sentences)
    text_offsets = TextOffsets.from_document(document)
    boundaries = [0, *(text_offsets.offsets[sentence.start][0] for sentence in sentences[1:]), len(text_offsets.text)]
    return [text_offsets.text[start:end] for start, end in pairwise(sorted(boundaries))]


def _format_comments(sentence: Sentence, id: str, text: str) -> list[str]:
    lines = [_join_lines(line if line.startswith("#") else f"# {line}") for line in sentence.comments]
    metadata = {"sent_id": id, "speaker": sentence.speaker, "text": text}
    for key in sorted(metadata, key=lambda key: sentence.comment_indices.get(key, len(lines) + len(metadata))):
        if (value := metadata[key]) is not None:
            lines.insert(sentence.comment_indices.get(key, len(lines)), f"# {key} = {_join_lines(value)}")
    if sentence.incomplete:
        lines.append(f"# {conllu.INCOMPLETE_KEY} = yes")
    return lines


def _build_misc(word: Word, document: Document) -> str:
    misc = word.misc
    if word.offsets and document.text is not None:
        misc = add_attribute(misc, conllu.OFFSETS_ATTRIBUTE, f"{word.offsets[0]}:{word.offsets[1]}")
    if word.columns:
        misc = add_attribute(
            misc, conllu.COLUMNS_ATTRIBUTE, ",".join(escape_value(cell, _RESERVED) for cell in word.columns)
        )
    if not word.form or _SEPARATORS.search(word.form):
        misc = add_attribute(misc, conllu.EXACT_FORM_ATTRIBUTE, f'"{escape_value(word.form, _RESERVED)}"')
    return misc


def _format_rows(rows: list[tuple[str, ...]]) -> str:
    """Return `rows` as tab-separated lines, with `_` for empty cells and spaces for tabs and line breaks."""
    text = "\n".join(map("\t".join, rows))
    if text.count("\t") + text.count("\n") == 10 * len(rows) - 1 and "\r" not in text and all(map(all, rows)):
        return text
    return "\n".join("\t".join(_SEPARATORS.sub(" ", cell) or "_" for cell in row) for row in rows)


def _join_lines(text: str) -> str:
    return text.replace("\r\n", " ").replace("\n", " ").replace("\r", " ").strip(" \t")
