"""Coreference metrics. Each returns one document's counts, which are summed over a corpus."""

from collections import Counter, defaultdict
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from math import comb
from typing import NamedTuple

from coref.metrics.assignment import Pair, solve_assignment

type Entities = list[list[int]]

CONLL_METRICS = ("muc", "bcub", "ceafe")


class MetricCounts(NamedTuple):
    """The numerators and denominators of recall and precision."""

    recall_numerator: float
    recall_denominator: float
    precision_numerator: float
    precision_denominator: float


class Partition(NamedTuple):
    """An entity's size, and the number of its mentions in each entity of the other clustering."""

    size: int
    overlaps: Counter[int]


@dataclass(frozen=True)
class Clusterings:
    """A document's gold and predicted entities, as lists of mention ids."""

    gold: Entities
    predicted: Entities
    twins: Mapping[int, int] = field(default_factory=dict)
    """Maps between the ids of matched mentions, in both directions, where the ids differ."""

    @cached_property
    def gold_partitions(self) -> list[Partition]:
        """The partition of each gold entity by the predicted entities."""
        return self._compute_partitions(self.gold, self.predicted)

    @cached_property
    def predicted_partitions(self) -> list[Partition]:
        """The partition of each predicted entity by the gold entities."""
        return self._compute_partitions(self.predicted, self.gold)

    @cached_property
    def overlap_counts(self) -> Counter[Pair]:
        """The number of common mentions, by (gold entity index, predicted entity index)."""
        columns_by_mention = defaultdict(list)
        for column, entity in enumerate(self.predicted):
            for mention in entity:
                columns_by_mention[mention].append(column)
        return Counter(
            (row, column)
            for row, entity in enumerate(self.gold)
            for mention in entity
            for column in columns_by_mention.get(self.twins.get(mention, mention), ())
        )

    def _compute_partitions(self, entities: Entities, other_entities: Entities) -> list[Partition]:
        # A duplicate mention is assigned to its last entity.
        entity_by_mention = {mention: index for index, entity in enumerate(other_entities) for mention in entity}
        twins = ([self.twins.get(mention, mention) for mention in entity] for entity in entities)
        return [
            Partition(len(entity), Counter(entity_by_mention[twin] for twin in entity if twin in entity_by_mention))
            for entity in twins
        ]


type Measure = Callable[[Clusterings], MetricCounts]


def count_muc(clusterings: Clusterings) -> MetricCounts:
    """Return the MUC counts of `clusterings` (Vilain et al. 1995): the common links of each entity's spanning tree."""

    def count_side(partitions: list[Partition]) -> tuple[int, int]:
        numerator = sum(overlaps.total() - len(overlaps) for _, overlaps in partitions)
        return numerator, sum(size - 1 for size, _ in partitions)

    return MetricCounts(*count_side(clusterings.gold_partitions), *count_side(clusterings.predicted_partitions))


def count_b_cubed(clusterings: Clusterings) -> MetricCounts:
    """Return the B³ counts of `clusterings` (Bagga and Baldwin 1998): the entity overlap, averaged over mentions."""

    def count_side(partitions: list[Partition]) -> tuple[float, int]:
        numerator = sum(overlap * overlap / size for size, overlaps in partitions for overlap in overlaps.values())
        return numerator, sum(size for size, _ in partitions)

    return MetricCounts(*count_side(clusterings.gold_partitions), *count_side(clusterings.predicted_partitions))


def count_ceaf_mentions(clusterings: Clusterings) -> MetricCounts:
    """Return the CEAF-m counts of `clusterings` (Luo 2005): common mentions under the best entity alignment."""
    numerator = _compute_best_similarity(clusterings.overlap_counts, clusterings)
    return MetricCounts(numerator, sum(map(len, clusterings.gold)), numerator, sum(map(len, clusterings.predicted)))


def count_ceaf_entities(clusterings: Clusterings) -> MetricCounts:
    """Return the CEAF-e counts of `clusterings` (Luo 2005): Dice coefficients under the best entity alignment."""
    dice = {
        (row, column): 2 * overlap / (len(clusterings.gold[row]) + len(clusterings.predicted[column]))
        for (row, column), overlap in clusterings.overlap_counts.items()
    }
    numerator = _compute_best_similarity(dice, clusterings)
    return MetricCounts(numerator, len(clusterings.gold), numerator, len(clusterings.predicted))


def count_lea(clusterings: Clusterings) -> MetricCounts:
    """Return the LEA counts of `clusterings` (Moosavi and Strube 2016): resolved links, weighted by entity size."""

    def compute_resolution(partition: Partition, other_entities: Entities) -> float:
        if partition.size == 1:  # a singleton links to itself
            return any(len(other_entities[index]) == 1 for index in partition.overlaps)
        return _count_common_links(partition) / comb(partition.size, 2)

    def count_side(partitions: list[Partition], other_entities: Entities) -> tuple[float, int]:
        numerator = sum(partition.size * compute_resolution(partition, other_entities) for partition in partitions)
        return numerator, sum(size for size, _ in partitions)

    return MetricCounts(
        *count_side(clusterings.gold_partitions, clusterings.predicted),
        *count_side(clusterings.predicted_partitions, clusterings.gold),
    )


def count_links(clusterings: Clusterings) -> MetricCounts:
    """Return the counts of coreferent mention pairs in `clusterings`, for BLANC (Luo et al. 2014)."""
    numerator = sum(map(_count_common_links, clusterings.gold_partitions))
    return MetricCounts(numerator, _count_pairs(clusterings.gold), numerator, _count_pairs(clusterings.predicted))


def count_non_links(clusterings: Clusterings) -> MetricCounts:
    """Return the counts of non-coreferent mention pairs in `clusterings`, for BLANC."""
    predicted_overlaps: Counter[int] = Counter()
    linked_pair_count = 0
    for partition in clusterings.gold_partitions:
        predicted_overlaps.update(partition.overlaps)
        linked_pair_count += comb(partition.overlaps.total(), 2) - _count_common_links(partition)
    linked_pair_count += sum(comb(size, 2) for size in predicted_overlaps.values())
    numerator = comb(predicted_overlaps.total(), 2) - linked_pair_count
    gold, predicted = (
        comb(sum(map(len, side)), 2) - _count_pairs(side) for side in (clusterings.gold, clusterings.predicted)
    )
    return MetricCounts(numerator, gold, numerator, predicted)


def apply_cai_strube(measure: Measure) -> Measure:
    """Return `measure` with Cai and Strube's (2010) handling of twinless mentions."""

    def adjusted_measure(clusterings: Clusterings) -> MetricCounts:
        gold = {*entity for entity in clusterings.gold}
        renumbered = [
            [_get_gold_id(mention, clusterings, gold) for mention in entity] for entity in clusterings.predicted
        ]
        predicted = [entity for entity in renumbered if len(entity) > 1 or entity[0] in gold]
        predicted_mentions = {*entity for entity in predicted}
        predicted += [[mention] for mention in gold - predicted_mentions]
        without_twinless = [
            mentions for entity in predicted if (mentions := [mention for mention in entity if mention in gold])
        ]
        recall = measure(Clusterings(clusterings.gold, without_twinless))
        precision = measure(
            Clusterings(clusterings.gold + [[mention] for mention in predicted_mentions - gold], predicted)
        )
        return MetricCounts(
            recall.recall_numerator,
            recall.recall_denominator,
            precision.precision_numerator,
            precision.precision_denominator,
        )

    return adjusted_measure


MEASURES: dict[str, Measure] = {
    "muc": count_muc,
    "bcub": count_b_cubed,
    "ceafe": count_ceaf_entities,
    "ceafm": count_ceaf_mentions,
    "lea": count_lea,
    "links": count_links,
    "non_links": count_non_links,
}


def _get_gold_id(mention: int, clusterings: Clusterings, gold: set[int]) -> int:
    twin = clusterings.twins.get(mention, mention)
    return twin if twin in gold else -1 - mention


def _compute_best_similarity(weights: Mapping[Pair, float], clusterings: Clusterings) -> float:
    return sum(weights[pair] for pair in solve_assignment(weights, len(clusterings.gold), len(clusterings.predicted)))


def _count_pairs(entities: Entities) -> int:
    return sum(comb(len(entity), 2) for entity in entities)


def _count_common_links(partition: Partition) -> int:
    return sum(comb(overlap, 2) for overlap in partition.overlaps.values())
