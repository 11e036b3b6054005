"""Matching predicted mentions to gold mentions."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Set
from dataclasses import dataclass, field

from coref.corpus.document import Document, Entity, Mention
from coref.corpus.heads import find_head
from coref.corpus.zeros import find_sentence, parse_dependencies
from coref.metrics.assignment import solve_assignment
from coref.metrics.measures import Clusterings, MetricCounts
from coref.metrics.settings import Settings
lazy from coref.text.language import Language

_POSITION_STRIDE = 1 << 16
"""The gap between the positions of consecutive overt words, which leaves positions for empty nodes."""


@dataclass(frozen=True, slots=True)
class ScoredMention:
    """A mention identified by word positions, which do not depend on the document's other empty nodes."""

    positions: tuple[int, ...]
    identifying_head: int | None
    """The head position under head matching, where equal spans with different heads are distinct mentions."""
    head: int = field(compare=False)
    zero: tuple[int, frozenset[tuple[str, str]]] | None = field(compare=False)
    """If the head is an empty node: the number of overt words before its sentence, and its dependencies."""
    mention: Mention = field(compare=False)


@dataclass(frozen=True, slots=True)
class Matching:
    """A document's scored entities, and the matched (gold, predicted) mention pairs."""

    gold_document: Document
    predicted_document: Document
    gold: list[list[ScoredMention]]
    predicted: list[list[ScoredMention]]
    pairs: list[tuple[ScoredMention, ScoredMention]]

    def build_clusterings(self) -> Clusterings:
        """Return the entities with integer ids for mentions."""
        mention_ids: dict[ScoredMention, int] = {}
        gold, predicted = (
            [[mention_ids.setdefault(span, len(mention_ids)) for span in entity] for entity in side]
            for side in (self.gold, self.predicted)
        )
        differing = [
            (mention_ids[gold_span], mention_ids[predicted_span])
            for gold_span, predicted_span in self.pairs
            if gold_span != predicted_span
        ]
        twins = dict(differing) | {predicted_id: gold_id for gold_id, predicted_id in differing}
        return Clusterings(gold, predicted, twins)

    def count_detected_mentions(self) -> MetricCounts:
        """Return the mention detection counts."""
        gold, predicted = (len({*entity for entity in side}) for side in (self.gold, self.predicted))
        return MetricCounts(len(self.pairs), gold, len(self.pairs), predicted)


def match_mentions(
    gold: Document, predicted: Document, settings: Settings, language: Language | None = None
) -> Matching:
    """Return the `Matching` of the mentions of `gold` and `predicted`.

    Zeros are matched by their dependencies, then identical mentions, then the rest as `settings.match` allows.
    `language` finds the heads of mentions that have neither a head nor a dependency parse.
    """
    gold_entities, predicted_entities = (
        _build_scored_entities(document, settings, language) for document in (gold, predicted)
    )
    unmatched_gold = dict.fromkeys(span for entity in gold_entities for span in entity)
    if settings.reference == "conll":
        predicted_entities = _remove_duplicate_predictions(predicted_entities, unmatched_gold.keys())
    unmatched_predicted = {span: span for entity in reversed(predicted_entities) for span in entity}
    pairs: list[tuple[ScoredMention, ScoredMention]] = []

    def accept_pairs(matched: list[tuple[ScoredMention, ScoredMention]]) -> None:
        pairs.extend(matched)
        for gold_span, predicted_span in matched:
            del unmatched_gold[gold_span], unmatched_predicted[predicted_span]

    if settings.zeros == "dependency":
        zeros = [[span for span in side if span.zero] for side in (unmatched_gold, unmatched_predicted.values())]
        accept_pairs(_find_best_pairs(zeros[0], zeros[1], _ZERO_RULE))
    accept_pairs([(span, unmatched_predicted[span]) for span in unmatched_gold if span in unmatched_predicted])
    if settings.match != "exact":
        rule = _HEAD_RULE if settings.match == "head" else _PARTIAL_RULE
        accept_pairs(_find_best_pairs(unmatched_gold, unmatched_predicted.values(), rule))
    return Matching(gold, predicted, gold_entities, predicted_entities, pairs)


def compute_word_positions(document: Document) -> list[int]:
    """Return an increasing position for each word of `document`. Empty nodes do not shift the overt words."""
    starts = {sentence.start for sentence in document.sentences}
    positions: list[int] = []
    overt_count = position = 0
    for index, word in enumerate(document.words):
        if not word.empty:
            overt_count += 1
            position = overt_count * _POSITION_STRIDE
        else:
            position = overt_count * _POSITION_STRIDE + _POSITION_STRIDE // 2 if index in starts else position + 1
        positions.append(position)
    return positions


def _build_scored_entities(
    document: Document, settings: Settings, language: Language | None
) -> list[list[ScoredMention]]:
    positions = compute_word_positions(document)

    def build_scored_mention(mention: Mention) -> ScoredMention:
        words = (
            [positions[index] for index in mention.indices] if mention.gaps else positions[mention.start : mention.end]
        )
        if settings.align == "characters":  # an empty node has no characters to align
            words = [position for position in words if position % _POSITION_STRIDE == 0] or words
        needs_head = settings.match != "exact" or mention.head is not None
        head = find_head(document, mention, language) if needs_head else _find_first_overt_index(document, mention)
        zero = None
        if (word := document.words[head]).empty:
            preceding_overt_count = (positions[find_sentence(document, head).start] - 1) // _POSITION_STRIDE
            zero = preceding_overt_count, frozenset(parse_dependencies(word))
        return ScoredMention(
            tuple(words), positions[head] if settings.match == "head" else None, positions[head], zero, mention
        )

    entities = [entity for entity in document.entities if entity.mentions]
    if settings.reference == "conll":
        spans = [list(map(build_scored_mention, _reparse_brackets(entity.mentions))) for entity in entities]
    else:
        spans = [
            list(dict.fromkeys(map(build_scored_mention, entity.mentions)))
            for entity in sorted(entities, key=_get_udapi_sort_key)
        ]
    return [entity for entity in spans if settings.singletons or len(entity) > 1]


def _find_first_overt_index(document: Document, mention: Mention) -> int:
    return next((index for index in mention.indices if not document.words[index].empty), mention.start)


def _get_udapi_sort_key(entity: Entity) -> tuple[tuple[int, int, int], str]:
    return min((mention.start, -len(mention.indices), mention.end) for mention in entity.mentions), entity.id


def _reparse_brackets(mentions: list[Mention]) -> list[Mention]:
    """Return `mentions` as the CoNLL scorer parses them: if one ends where another starts, they swap ends."""
    multiword = [mention for mention in mentions if mention.end - mention.start > 1]
    if {mention.start for mention in multiword}.isdisjoint(mention.end - 1 for mention in multiword):
        return mentions
    reparsed = [mention for mention in mentions if mention.end - mention.start == 1]
    mention_by_span = {(mention.start, mention.end): mention for mention in multiword}
    starts: list[int] = []
    for index, closes in sorted([*((mention.start, False), (mention.end - 1, True)) for mention in multiword]):
        if closes:
            span = starts.pop(), index + 1
            reparsed.append(mention_by_span.get(span) or Mention(*span))
        else:
            starts.append(index)
    return reparsed


def _remove_duplicate_predictions(
    entities: list[list[ScoredMention]], gold: Set[ScoredMention]
) -> list[list[ScoredMention]]:
    """Return `entities` with only the first prediction of each `gold` mention, as the CoNLL scorer does."""
    seen = set()
    deduplicated: list[list[ScoredMention]] = []
    for entity in entities:
        deduplicated.append([])
        for span in entity:
            if span not in seen or span not in gold:
                deduplicated[-1].append(span)
            seen.add(span)
    return [entity for entity in deduplicated if entity]


@dataclass(frozen=True, slots=True)
class _MatchRule:
    """`weight` compares a gold mention with the predictions whose `candidate_keys` contain its `key`."""

    key: Callable[[ScoredMention], int]
    candidate_keys: Callable[[ScoredMention], Iterable[int]]
    weight: Callable[[ScoredMention, ScoredMention], float]


def _find_best_pairs(
    gold: Iterable[ScoredMention], predicted: Iterable[ScoredMention], rule: _MatchRule
) -> list[tuple[ScoredMention, ScoredMention]]:
    rows, columns = (
        sorted(side, key=lambda span: (span.positions[0], span.positions[-1], len(span.positions)))
        for side in (gold, predicted)
    )
    columns_by_key = defaultdict(list)
    for column, span in enumerate(columns):
        for key in rule.candidate_keys(span):
            columns_by_key[key].append(column)
    weights = {
        (row, column): weight
        for row, span in enumerate(rows)
        for column in columns_by_key.get(rule.key(span), ())
        if (weight := rule.weight(span, columns[column])) > 0
    }
    return [(rows[row], columns[column]) for row, column in solve_assignment(weights, len(rows), len(columns))]


def _compute_coverage(gold: ScoredMention, predicted: ScoredMention) -> float:
    return len(set(gold.positions).intersection(predicted.positions)) / len(gold.positions)


def _compute_partial_coverage(gold: ScoredMention, predicted: ScoredMention) -> float:
    return _compute_coverage(gold, predicted) if set(gold.positions).issuperset(predicted.positions) else 0


def _compute_zero_similarity(gold: ScoredMention, predicted: ScoredMention) -> float:
    """Return the similarity of two zeros: common dependencies weigh ten times common parents (Novák et al. 2024)."""
    assert gold.zero and predicted.zero
    dependencies = gold.zero[1], predicted.zero[1]
    parents = [{parent for parent, _ in side} for side in dependencies]
    return 10 * _compute_dice(*dependencies) + _compute_dice(*parents)


def _compute_dice[T](first: Set[T], second: Set[T]) -> float:
    return 2 * len(first & second) / (len(first) + len(second)) if first and second else 0


def _get_sentence_key(span: ScoredMention) -> int:
    assert span.zero
    return span.zero[0]


_HEAD_RULE = _MatchRule(lambda span: span.head, lambda span: [span.head], _compute_coverage)
_PARTIAL_RULE = _MatchRule(lambda span: span.head, lambda span: span.positions, _compute_partial_coverage)
_ZERO_RULE = _MatchRule(_get_sentence_key, lambda span: [_get_sentence_key(span)], _compute_zero_similarity)
