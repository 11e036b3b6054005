"""Conversion of decoded entities into a document's annotation."""

from collections.abc import Sequence
from dataclasses import replace

from coref.corpus.document import Document, Entity, Mention, Word
from coref.corpus.editing import replace_words
from coref.corpus.spans import sort_entities
from coref.corpus.view import Span, View
from coref.corpus.zeros import get_overt_indices
from coref.models.decoder import Member

CONFIDENCE_DECIMALS = 3
"""Later digits vary with the number of threads, and can take a confidence above 1."""


def annotate_provided_mentions(
    view: View, entities: list[list[Member]], mentions: Sequence[Mention], spans: list[Span]
) -> Document:
    """Return the document of `view` with `entities`, whose rows index the provided `mentions` and their `spans`."""

    def build_mention(row: int) -> Mention:
        mention, span = mentions[row], spans[row]
        empty_nodes = (index for index in mention.indices if view.empty_node_heads.get(index) == span.head)
        return replace(mention, head=next(empty_nodes) if span.zero else view.token_to_word[span.head])

    built = {member.row: build_mention(member.row) for members in entities for member in members}
    heads = {row: view.token_to_word[span.head] for row, span in enumerate(spans) if not span.zero}
    return _replace_entities(view.document, entities, built, heads)


def annotate_detected_mentions(view: View, entities: list[list[Member]], spans: list[Span]) -> Document:
    """Return the document of `view` with `entities`, whose rows index the detected `spans`.

    Each new zero mention gets an empty node. No two mentions cross or cover the same words: the one with the lower
    confidence is reduced to its head, or else dropped.
    """
    by_confidence = sorted((member for members in entities for member in members), key=lambda item: -item.confidence)
    zero_verbs = {spans[member.row].head for member in by_confidence if spans[member.row].zero}
    document, new_indices, empty_nodes = _insert_empty_nodes(view, zero_verbs)
    mentions: dict[int, Mention] = {}
    bounds_by_sentence: dict[int, set[tuple[int, int]]] = {}
    for member in by_confidence:
        span = spans[member.row]
        if span.zero:
            head = empty_nodes[span.head]
            candidates = [(head, head + 1)]
        else:
            first, last, head = (
                new_indices[view.token_to_word[index]] for index in (span.start, span.end - 1, span.head)
            )
            candidates = [(first, last + 1), (head, head + 1)]
        used_bounds = bounds_by_sentence.setdefault(view.sentence[span.head], set())
        for start, end in candidates:
            if not any(_crosses_or_equals(start, end, *bounds) for bounds in used_bounds):
                used_bounds.add((start, end))
                mentions[member.row] = Mention(start, end, head)
                break
    heads = {row: new_indices[view.token_to_word[span.head]] for row, span in enumerate(spans) if not span.zero}
    return _replace_entities(document, entities, mentions, heads)


def _crosses_or_equals(start: int, end: int, other_start: int, other_end: int) -> bool:
    is_equal = (start, end) == (other_start, other_end)
    return is_equal or other_start < start < other_end < end or start < other_start < end < other_end


def _insert_empty_nodes(view: View, verbs: set[int]) -> tuple[Document, Sequence[int], dict[int, int]]:
    """Return a document with an empty node for each of `verbs`, its old words' new indices, and each verb's node."""
    document = view.document
    if view.empty_node_heads or not verbs:
        return (
            document,
            range(len(document.words)),
            {verb: node for node, verb in reversed(view.empty_node_heads.items())},
        )
    replacements: dict[int, list[Word]] = {}
    empty_nodes: dict[int, int] = {}
    for verb in sorted(verbs):
        sentence, index = document.sentences[view.sentence[verb]], view.token_to_word[verb]
        token_start = next((token.start for token in sentence.tokens if token.start <= index < token.end), index)
        verb_number = get_overt_indices(document, sentence).index(index) + 1
        node = Word("_", upos="PRON", deps=f"{verb_number}:nsubj", empty=True)
        empty_nodes[verb] = token_start + len(empty_nodes)
        replacements.setdefault(token_start, [document.words[token_start]]).insert(-1, node)
    document = replace_words(document, replacements)
    node_indices = set(empty_nodes.values())
    return document, [index for index in range(len(document.words)) if index not in node_indices], empty_nodes


def _replace_entities(
    document: Document, entities: list[list[Member]], mentions: dict[int, Mention], candidate_heads: dict[int, int]
) -> Document:
    """Return `document` with the members of `entities` that are in `mentions`, which gain their probabilities.

    `candidate_heads` has the head of every overt candidate, since an antecedent need not be in any entity.
    """
    heads = candidate_heads | {row: mention.head for row, mention in mentions.items() if mention.head is not None}
    annotated = []
    for members in entities:
        remaining = [member for member in members if member.row in mentions]
        for row, confidence, antecedents in remaining:
            mentions[row].confidence = round(confidence, CONFIDENCE_DECIMALS)
            mentions[row].antecedents = tuple((heads[other], value) for other, value in antecedents if other in heads)
        if len(remaining) >= min(2, len(members)):
            annotated.append(Entity("", [mentions[member.row] for member in remaining]))
    numbered = [Entity(f"e{number}", entity.mentions) for number, entity in enumerate(sort_entities(annotated), 1)]
    return replace(document, entities=numbered)
