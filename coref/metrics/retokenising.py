"""Projecting annotations between two tokenisations of the same text."""

from collections.abc import Iterator
from dataclasses import replace

lazy from rapidfuzz.distance import Indel, Levenshtein

from coref.corpus.document import Document, Entity, Mention, Word
from coref.corpus.editing import remove_empty_nodes, replace_words
from coref.corpus.heads import find_head
from coref.corpus.plain import remove_coreference
from coref.corpus.spans import create_mention, sort_entities
from coref.corpus.zeros import find_empty_node_head, find_sentence, parse_dependencies
from xlembed.common.files import normalise_unicode

MIN_CHARACTER_OVERLAP = 0.8
"""The minimum fraction of common characters for two documents to count as the same text."""


class TextMismatchError(Exception):
    """Two documents do not contain the same text."""


def project_onto_tokens(target: Document, source: Document) -> Document:
    """Return the overt words of `target` with the entities and empty nodes of `source`, aligned by characters.

    A mention expands to the words that it overlaps. Whitespace, case and small spelling differences such as `do` for
    `de o` are ignored. Raises `TextMismatchError` if the texts differ.
    """
    base = remove_empty_nodes(remove_coreference(target))
    overt_indices = [index for index, word in enumerate(source.words) if not word.empty]
    alignment = _align_words(
        [_normalise_form(source.words[index]) for index in overt_indices],
        list(map(_normalise_form, base.words)),
        target.id,
    )
    target_indices = dict(zip(overt_indices, alignment, strict=True))
    nodes_before: dict[int, list[int]] = {}
    replacements: dict[int, list[Word]] = {}
    for index, word, node in _project_empty_nodes(source, base, target_indices):
        nodes_before.setdefault(word, []).append(index)
        replacements.setdefault(word, [base.words[word]]).insert(-1, node)
    result = replace_words(base, replacements)
    new_indices = [index for index, word in enumerate(result.words) if not word.empty]
    index_map = {index: [new_indices[offset] for offset in words] for index, words in target_indices.items()}
    for word, nodes in nodes_before.items():
        index_map |= {index: [new_indices[word] - len(nodes) + offset] for offset, index in enumerate(nodes)}
    entities = []
    for entity in source.entities:
        projected = (_project_mention(mention, source, result, index_map) for mention in entity.mentions)
        entities.append(Entity(entity.id, [mention for mention in projected if mention]))
    result.entities = sort_entities(entities)
    return result


def _normalise_form(word: Word) -> str:
    return "".join(normalise_unicode(word.form).casefold().split())


def _align_words(source: list[str], target: list[str], document_id: str) -> list[list[int]]:
    """Return the `target` indices that overlap each `source` word, aligning equal words first and then characters."""
    word_ids: dict[str, int] = {}
    source_ids, target_ids = ([word_ids.setdefault(word, len(word_ids)) for word in side] for side in (source, target))
    alignment: list[list[int]] = []
    common_length = 0
    for start, end, target_start, target_end in _iterate_blocks(source_ids, target_ids):
        source_block, target_block = source[start:end], target[target_start:target_end]
        if source_block == target_block:
            alignment += [[index] for index in range(target_start, target_end)]
            common_length += sum(map(len, source_block))
        else:
            common_length += Indel.similarity("".join(source_block), "".join(target_block)) // 2
            alignment += [
                [target_start + offset for offset in words] for words in _align_characters(source_block, target_block)
            ]
    if common_length < MIN_CHARACTER_OVERLAP * max(sum(map(len, source)), sum(map(len, target))):
        raise TextMismatchError(f"the two documents {document_id!r} are different texts")
    return alignment


def _iterate_blocks(source_ids: list[int], target_ids: list[int]) -> Iterator[tuple[int, int, int, int]]:
    """Yield alternating differing and equal ranges that cover `source_ids` and `target_ids`."""
    start = target_start = 0
    for block in Levenshtein.opcodes(source_ids, target_ids).as_matching_blocks():
        yield start, block.a, target_start, block.b
        start, target_start = block.a + block.size, block.b + block.size
        yield block.a, start, block.b, target_start


def _align_characters(source: list[str], target: list[str]) -> list[list[int]]:
    source_word_indices, target_word_indices = (
        [*[index] * len(word) for index, word in enumerate(side)] for side in (source, target)
    )
    alignment: list[set[int]] = [set() for _ in source]
    for opcode in Levenshtein.opcodes("".join(source), "".join(target)):
        if opcode.tag in ("equal", "replace"):
            for offset in range(opcode.src_end - opcode.src_start):
                alignment[source_word_indices[opcode.src_start + offset]].add(
                    target_word_indices[opcode.dest_start + offset]
                )
    return _fill_alignment_gaps([sorted(words) for words in alignment], len(target))


def _fill_alignment_gaps(alignment: list[list[int]], target_count: int) -> list[list[int]]:
    """Align each unaligned word, such as the `em` of `no`, to the next aligned target word, or else the last."""
    following = [target_count - 1] if target_count else []
    for index in reversed(range(len(alignment))):
        alignment[index] = alignment[index] or following
        following = alignment[index][:1]
    return alignment


def _project_empty_nodes(
    source: Document, base: Document, target_indices: dict[int, list[int]]
) -> Iterator[tuple[int, int, Word]]:
    """Yield, for each attached empty node of `source`: its index, the next word's index in `base`, and its copy."""
    for sentence in source.sentences:
        for index in range(sentence.start, sentence.end):
            node = source.words[index]
            verb = find_empty_node_head(source, sentence, index) if node.empty else None
            if verb is not None and target_indices[verb]:
                new_verb = target_indices[verb][0]
                target_sentence = find_sentence(base, new_verb)
                aligned_words = filter(None, map(target_indices.get, range(index, sentence.end)))
                following = next(aligned_words, [new_verb])[0]
                if not target_sentence.start <= following < target_sentence.end:
                    following = new_verb
                deps = f"{new_verb - target_sentence.start + 1}:{parse_dependencies(node)[0][1]}"
                yield index, following, replace(node, deps=deps)


def _project_mention(
    mention: Mention, source: Document, result: Document, index_map: dict[int, list[int]]
) -> Mention | None:
    overt_indices = [index for index in mention.indices if not source.words[index].empty]
    indices = sorted({*index_map.get(index, ()) for index in overt_indices or mention.indices})
    if not indices:
        return None
    span = create_mention(indices) if mention.gaps else Mention(indices[0], indices[-1] + 1)
    head = None
    if mention.head is not None or source.words[mention.start].head != "_":
        heads = [index for index in index_map.get(find_head(source, mention), ()) if index in span.indices]
        head = find_head(result, create_mention(heads)) if heads else None
    return replace(mention, start=span.start, end=span.end, gaps=span.gaps, head=head)
