"""The behaviour of the CoNLL reference scorer (Pradhan et al. 2014) when a span is a mention more than once.

Without duplicate mentions these measures equal those in `measures`.
"""

from collections import defaultdict
from collections.abc import Callable

from coref.metrics import measures
from coref.metrics.measures import Clusterings, Entities, Measure, MetricCounts

type EntityIndices = dict[int, list[int]]
"""The indices of the entities that contain each mention."""


def has_duplicates(clusterings: Clusterings) -> bool:
    """Return whether either side of `clusterings` contains a mention twice."""
    return any(
        len({*entity for entity in side}) < sum(map(len, side)) for side in (clusterings.gold, clusterings.predicted)
    )


def count_muc(clusterings: Clusterings) -> MetricCounts:
    """Return the MUC counts of `clusterings`, with correct links counted on the predicted side only."""
    counts = measures.count_muc(clusterings)
    return counts._replace(recall_numerator=counts.precision_numerator)


def count_b_cubed(clusterings: Clusterings) -> MetricCounts:
    """Return the B³ counts of `clusterings`, comparing each predicted mention with its last gold entity."""
    gold = list(map(set, clusterings.gold))
    recall_numerator = precision_numerator = 0.0
    for entity, (size, overlaps) in zip(clusterings.predicted, clusterings.predicted_partitions, strict=True):
        for gold_index, mention_count in overlaps.items():
            overlap = sum(clusterings.twins.get(mention, mention) in gold[gold_index] for mention in entity)
            recall_numerator += mention_count * overlap / len(clusterings.gold[gold_index])
            precision_numerator += mention_count * overlap / size
    return MetricCounts(
        recall_numerator, sum(map(len, clusterings.gold)), precision_numerator, sum(map(len, clusterings.predicted))
    )


def _make_pair_measure(base_measure: Measure, is_pair: Callable[[list[int], list[int], bool], bool]) -> Measure:
    """Return a BLANC measure that uses `base_measure` for unique mentions and enumerates `is_pair` for duplicates."""

    def measure(clusterings: Clusterings) -> MetricCounts:
        renumbered = [
            [clusterings.twins.get(mention, mention) for mention in entity] for entity in clusterings.predicted
        ]
        gold, predicted = _index_entities(clusterings.gold), _index_entities(renumbered)
        duplicates = {
            mention
            for entity_indices in (gold, predicted)
            for mention, entities in entity_indices.items()
            if len(entities) > 1
        }
        unique_counts = base_measure(
            Clusterings(_remove_mentions(clusterings.gold, duplicates), _remove_mentions(renumbered, duplicates))
        )

        def collect_pairs(entity_indices: EntityIndices) -> set[tuple[int, int]]:
            return {
                (min(first, second), max(first, second))
                for first in duplicates & entity_indices.keys()
                for second in entity_indices
                if is_pair(entity_indices[first], entity_indices[second], first == second)
            }

        gold_pairs, predicted_pairs = collect_pairs(gold), collect_pairs(predicted)
        common_count = unique_counts.recall_numerator + len(gold_pairs & predicted_pairs)
        return MetricCounts(
            common_count,
            unique_counts.recall_denominator + len(gold_pairs),
            common_count,
            unique_counts.precision_denominator + len(predicted_pairs),
        )

    return measure


def _is_link(first: list[int], second: list[int], same_mention: bool) -> bool:
    return len(set(first)) < len(first) if same_mention else not set(first).isdisjoint(second)


def _is_non_link(first: list[int], second: list[int], same_mention: bool) -> bool:
    return len({*first, *second}) > 1


def _index_entities(entities: Entities) -> EntityIndices:
    entity_indices = defaultdict(list)
    for index, entity in enumerate(entities):
        for mention in entity:
            entity_indices[mention].append(index)
    return entity_indices


def _remove_mentions(entities: Entities, mentions: set[int]) -> Entities:
    return [
        remaining for entity in entities if (remaining := [mention for mention in entity if mention not in mentions])
    ]


MEASURES: dict[str, Measure] = {
    "muc": count_muc,
    "bcub": count_b_cubed,
    "links": _make_pair_measure(measures.count_links, _is_link),
    "non_links": _make_pair_measure(measures.count_non_links, _is_non_link),
}
