"""Projection through a word alignment. Nested mentions stay nested, and no two cross or share a span."""

from collections.abc import Iterator, Sequence
from itertools import chain

from augment.projection.links import WordAlignment, compute_similarity
from augment.projection.rules import Category, get_categories, has_word_classes, is_unsplittable_clitic
from augment.projection.source import SourceMention, SourceSentence
from augment.projection.target import Placement, TargetSentence

NO_COUNTERPART = "has no counterpart in the translation"
COLLISION = "would cross or collide with another mention"

_INVALID_FIRST: frozenset[Category] = frozenset({"preposition", "conjunction", "punctuation"})
_INVALID_LAST: frozenset[Category] = _INVALID_FIRST | {"pronoun"}


def preserves_nesting(target: TargetSentence, mention: SourceMention, start: int, end: int) -> bool:
    """Whether `target.words[start:end]` nests with each placed mention as `mention` does in the source."""
    for other, placement in target.placements.items():
        if other is mention or not placement.is_overt:
            continue
        if (placement.start, placement.end) == (start, end):
            return False
        if other.contains(mention):
            is_consistent = placement.start <= start and end <= placement.end
        elif mention.contains(other):
            is_consistent = start <= placement.start and placement.end <= end
        else:
            is_consistent = end <= placement.start or placement.end <= start
        if not is_consistent:
            return False
    return True


def project_by_alignment(target: TargetSentence, alignment: WordAlignment, mention: SourceMention) -> None:
    """Place `mention` on the span of `target` with most of its words in `alignment` and fewest others, or drop it."""
    mention_indices = set(range(mention.start, mention.end)).difference(mention.gaps)
    anchors = _iter_anchors(target, alignment, mention)
    if (first_anchor := next(anchors, None)) is None:
        target.drop_mention(mention, NO_COUNTERPART)
        return
    for anchor in chain([first_anchor], anchors):
        if not (bounds := _find_bounds(target, mention, anchor)):
            continue
        start, end = anchor, anchor + 1
        spans = [(start, end)]
        if not is_single_pronoun(target.source, mention):
            start -= _measure_extension(alignment, mention, mention_indices, range(anchor - 1, bounds.start - 1, -1))
            end += _measure_extension(alignment, mention, mention_indices, range(end, bounds.stop))
            start, end = _trim_span(target, mention, start, end, anchor)
            spans = [_widen_span(target, alignment, mention, start, end, bounds), (start, end)]
        for span in spans:
            if preserves_nesting(target, mention, *span):
                placement = _build_placement(target, alignment, mention, mention_indices, range(*span), anchor)
                target.place_mention(mention, placement)
                return
    target.drop_mention(mention, COLLISION)


def is_single_pronoun(source: SourceSentence, mention: SourceMention) -> bool:
    """Whether `mention` of `source` is a one-word pronoun, which projects only onto one pronoun."""
    if mention.end - mention.start != 1 or source.tagged_words[mention.head].upos in ("NOUN", "PROPN"):  # `el Este`
        return False
    if not has_word_classes(source.language):
        return source.tagged_words[mention.head].upos == "PRON"
    return "pronoun" in get_categories(source.words[mention.head], source.language)


def _iter_anchors(target: TargetSentence, alignment: WordAlignment, mention: SourceMention) -> Iterator[int]:
    """Yield the target indices to grow a span from: the head's translations, best first, then the other words'."""
    source, heads = target.source, alignment.targets[mention.head]
    head_word, languages = source.words[mention.head], (source.language, target.language)

    def has_category(index: int, category: Category) -> bool:
        return category in get_categories(target.words[index], target.language)

    if len(heads) > 1:
        heads = sorted(heads, key=lambda index: -compute_similarity(head_word, target.words[index], *languages))
    if is_single_pronoun(source, mention):
        accepts_any = not has_word_classes(target.language) or is_unsplittable_clitic(head_word, *languages)
        yield from (index for index in heads if accepts_any or has_category(index, "pronoun"))
        return
    yield from heads
    for source_index in range(mention.start, mention.end):
        if source_index != mention.head and source_index not in mention.gaps:
            yield from (index for index in alignment.targets[source_index] if has_category(index, "content"))


def _find_bounds(target: TargetSentence, mention: SourceMention, anchor: int) -> range:
    """Return the indices around `anchor` that are inside every mention that contains `mention`, and in no other."""
    start, end = 0, len(target.words)
    for other, placement in target.placements.items():
        if other.contains(mention):
            start, end = max(start, placement.start), min(end, placement.end)
        elif placement.end <= anchor:
            start = max(start, placement.end)
        else:
            end = min(end, placement.start)
    return range(start, end) if start <= anchor < end else range(0)


def _measure_extension(
    alignment: WordAlignment, mention: SourceMention, mention_indices: set[int], target_indices: Sequence[int]
) -> int:
    """Return the length of the best prefix of `target_indices`.

    A word linked to `mention_indices` adds its strength to the score, and a word linked elsewhere subtracts it.
    """
    best_score = score = 0.0
    best_length = 0
    for length, index in enumerate(target_indices, 1):
        source_indices = alignment.sources[index]
        if not mention_indices.isdisjoint(source_indices):
            score += alignment.strengths[index]
            if score > best_score:
                best_score, best_length = score, length
        elif source_indices and source_indices[0] not in mention.gaps:
            score -= alignment.strengths[index]
            if best_score - score > len(mention_indices):
                break
    return best_length


def _trim_span(target: TargetSentence, mention: SourceMention, start: int, end: int, anchor: int) -> tuple[int, int]:
    """Return `start` and `end` without the function words at the boundaries that `mention` does not have there."""
    source = target.source

    def is_extraneous(index: int, invalid: frozenset[Category], source_index: int) -> bool:
        categories = get_categories(target.words[index], target.language)
        return (
            index != anchor
            and categories <= invalid
            and categories.isdisjoint(get_categories(source.words[source_index], source.language))
        )

    while is_extraneous(start, _INVALID_FIRST, mention.start):
        start += 1
    while is_extraneous(end - 1, _INVALID_LAST, mention.end - 1) and not target.is_enclitic(end - 1):
        end -= 1
    return start, end


def _widen_span(
    target: TargetSentence, alignment: WordAlignment, mention: SourceMention, start: int, end: int, bounds: range
) -> tuple[int, int]:
    """Extend the span within `bounds` over unlinked words that match those of `mention`, and over an added article."""
    source = target.source

    def is_unlinked_match(index: int, source_index: int) -> bool:
        if index not in bounds or alignment.sources[index] or alignment.targets[source_index]:
            return False
        categories = get_categories(target.words[index], target.language)
        return not categories.isdisjoint(get_categories(source.words[source_index], source.language))

    for source_index in range(mention.start, mention.head):
        if not is_unlinked_match(start - 1, source_index):
            break
        start -= 1
    for source_index in range(mention.end - 1, mention.head, -1):
        if not is_unlinked_match(end, source_index):
            break
        end += 1
    if start - 1 in bounds and not alignment.sources[start - 1] and _is_leading_article(target, start - 1, end):
        start -= 1
    return start, end


def _is_leading_article(target: TargetSentence, index: int, end: int) -> bool:
    """Whether the word at `index` is the article of `target.words[index + 1 : end]`."""
    if target.get_word_class(index) != "determiner" or target.get_word_class(index + 1) in ("determiner", "indefinite"):
        return False
    if "preposition" not in get_categories(target.words[index], target.language):
        return not target.is_enclitic(index)
    is_contracted = target.find_token(index)[1].start < index
    gender = target.language.get_gender(target.words[index])
    return is_contracted or gender in map(target.language.get_gender, target.words[index + 1 : min(index + 3, end)])


def _build_placement(
    target: TargetSentence,
    alignment: WordAlignment,
    mention: SourceMention,
    mention_indices: set[int],
    span: range,
    anchor: int,
) -> Placement:
    """The confidence is the mean strength of the links in `span`, reduced by each link that crosses its boundary."""
    sources = alignment.sources
    interior = span[1:-1] if mention.gaps else ()
    gaps = tuple(index for index in interior if index != anchor and {*sources[index]} & {*mention.gaps})
    linked = [index for index in span if sources[index] and index not in gaps]
    strengths = [alignment.strengths[index] for index in linked if not mention_indices.isdisjoint(sources[index])]
    uncovered_count = len(mention_indices.difference(*sources[span.start : span.stop]))
    confidence = sum(strengths) / (len(linked) + uncovered_count / 2)
    head = anchor
    if anchor not in alignment.targets[mention.head]:
        indices = [index for index in span if index not in gaps]
        head = indices[target.language.find_head_index([target.words[index] for index in indices])]
    return Placement(span.start, span.stop, head, confidence, "links", gaps)
