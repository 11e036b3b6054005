"""Assembly of the translated document from its projected sentences."""

import re
from bisect import bisect_right
from collections.abc import Sequence

from augment.projection.source import SourceMention
from augment.projection.target import Placement, TargetSentence
from coref.corpus.document import Document, Entity, Mention, Sentence, Word
from coref.corpus.misc import add_attribute, get_attribute, pop_attribute
from coref.corpus.plain import LINK_ATTRIBUTES
from coref.corpus.raw_text import append_sentence

type _MentionPair = tuple[SourceMention, Mention]
"""A source mention and its projection in the translated document."""

SOURCE_ID_KEY = "source_sent_id"
_WORD_INDEX_ATTRIBUTES = ("minspan",)
"""Mention attributes that index the source's words, and would be wrong in the translation."""
_STRUCTURE_COMMENTS = ("# newpar",)


def assemble_document(source: Document, targets: Sequence[TargetSentence]) -> Document:
    """Return the translation of `source`, built from the non-empty `targets`. No source tag or parse is copied."""
    document = Document(
        source.id, style=source.style, entity_fields=source.entity_fields, has_explicit_id=source.has_explicit_id
    )
    entities = {id(entity): Entity(entity.id) for entity in source.entities}
    mention_pairs: list[_MentionPair] = []
    for number, target in enumerate(targets, 1):
        if target.tokens:
            sentence = _add_sentence(document, target, target.source.sentence.id or f"{source.id}-s{number}")
            mention_pairs += _add_mentions(document, sentence, target)
    for source_mention, mention in mention_pairs:
        entities[id(source_mention.entity)].mentions.append(mention)
    for word in document.words:
        word.offsets = None  # they index one sentence, not the document
    document.entities = [entity for entity in entities.values() if entity.mentions]
    for entity in document.entities:
        entity.mentions.sort(key=lambda mention: (mention.start, -mention.end))
    _add_relations(source, document, mention_pairs)
    return document


def _add_relations(source: Document, document: Document, mention_pairs: Sequence[_MentionPair]) -> None:
    """Copy bridging and split antecedents (`e1<e2`), which are stored on the first word of a mention of `e2`."""
    entity_ids = {entity.id for entity in document.entities}
    for source_mention, mention in mention_pairs:
        for name in LINK_ATTRIBUTES:
            if not (value := get_attribute(source.words[source_mention.original.start].misc, name)):
                continue
            relations = [item for item in value.split(",") if re.split("[<:]", item)[1:2] == [source_mention.entity.id]]
            kept = [relation for relation in relations if relation.partition("<")[0] in entity_ids]
            if kept and (name != "SplitAnte" or kept == relations):  # a partial split antecedent is a different group
                word = document.words[mention.start]
                misc, existing = pop_attribute(word.misc, name)
                merged = dict.fromkeys([*(existing.split(",") if existing else ()), *kept])
                word.misc = add_attribute(misc, name, ",".join(merged))


def _add_sentence(document: Document, target: TargetSentence, sentence_id: str) -> Sentence:
    original = target.source.sentence
    sentence = append_sentence(document, target.text, target.tokens, sentence_id)
    sentence.comments = [line for line in original.comments if line.startswith(_STRUCTURE_COMMENTS)]
    sentence.comments.append(f"# {SOURCE_ID_KEY} = {sentence_id}")
    sentence.speaker = original.speaker
    sentence.incomplete = original.incomplete or bool(target.drop_reasons)
    return sentence


def _add_mentions(document: Document, sentence: Sentence, target: TargetSentence) -> list[_MentionPair]:
    """Insert an empty node for each zero of `target`, and convert every placement to document indices."""
    placements = target.list_placements()
    overt = [(source_mention, placement) for source_mention, placement in placements if placement.is_overt]
    zeros = [(source_mention, placement) for source_mention, placement in placements if not placement.is_overt]
    zeros.sort(key=lambda zero: (zero[1].start, _rank_zero(zero[0], zero[1].start, overt), zero[0].original.start))
    zero_positions = [placement.start for _, placement in zeros]

    def get_document_index(word_index: int) -> int:
        return sentence.start + word_index + bisect_right(zero_positions, word_index)

    for token in sentence.tokens if zeros else ():
        token.start = get_document_index(token.start - sentence.start)
        token.end = get_document_index(token.end - 1 - sentence.start) + 1
    node_indices: dict[SourceMention, int] = {}
    pairs = []
    for inserted_count, (zero, placement) in enumerate(zeros):
        node_indices[zero] = index = sentence.start + placement.start + inserted_count
        document.words.insert(index, Word("_", upos="PRON", deps=f"{placement.head + 1}:{zero.relation}", empty=True))
        pairs.append((zero, _build_mention(zero, placement, index, index, index)))
    sentence.end += len(zeros)
    for source_mention, placement in overt:
        nested_nodes = [index for zero, index in node_indices.items() if source_mention.contains(zero)]
        first = min([get_document_index(placement.start), *nested_nodes])
        last = max([get_document_index(placement.end - 1), *nested_nodes])
        mention = _build_mention(source_mention, placement, first, last, get_document_index(placement.head))
        mention.gaps = tuple(map(get_document_index, placement.gaps))
        pairs.append((source_mention, mention))
    return pairs


def _rank_zero(zero: SourceMention, position: int, overt: Sequence[tuple[SourceMention, Placement]]) -> int:
    """Return a sort key for the zeros at `position`: -1 if `zero` ends an `overt` mention, 1 if it starts one."""
    outer = [placement for mention, placement in overt if mention.contains(zero)]
    return any(span.start == position for span in outer) - any(span.end == position for span in outer)


def _build_mention(source_mention: SourceMention, placement: Placement, first: int, last: int, head: int) -> Mention:
    original = source_mention.original
    confidence = placement.confidence * (1 if original.confidence is None else original.confidence)
    attributes = {name: value for name, value in original.attributes.items() if name not in _WORD_INDEX_ATTRIBUTES}
    return Mention(first, last + 1, head, attributes=attributes, confidence=round(confidence, 2))
