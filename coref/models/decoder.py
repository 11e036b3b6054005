"""Decoding of antecedent scores into entities."""

import math
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

from coref.corpus.view import Span
from coref.models.base import DUMMY_COUNT, AntecedentScores
from coref.text.proper_names import ProperName

MAX_ANTECEDENTS = 8
"""The number of a mention's top-scoring antecedents that the decoder considers."""
MAX_REPORTED_ANTECEDENTS = 32
"""The number that it reports. In a long document, the probability of an entity is spread over many mentions."""
MIN_REPORTED_PROBABILITY = 0.002
MIN_PROBABILITY = 1e-30
ACRONYM_CONFIDENCE = 0.99
"""The fraction of pairs of an acronym and its expansion, within a document of AnCora train, that corefer."""


@dataclass(frozen=True)
class Thresholds:
    """Decoding biases and thresholds, tuned on the dev set per annotation style and mention source."""

    link: float = 0.0
    """A log-odds bias added to every link."""
    lone: float = 0.0
    """A further log-odds bias for the best link, in either direction, of a provided mention that is a singleton."""
    exact: float = 0.0
    """The minimum probability that a detected mention corefers and has the correct boundaries."""


class Member(NamedTuple):
    """A mention of a decoded entity."""

    row: int
    """Its row in `AntecedentScores.spans`."""
    confidence: float
    """The probability that it corefers with its entity's earlier mentions or, for the first, that it has none."""
    antecedents: Sequence[tuple[int, float]] = ()
    """Its antecedent distribution: the rows of its likely antecedents, in any entity, with their probabilities."""


class Decoder:
    """Greedy left-to-right clustering, constrained by proper names.

    With `pooled`, a mention's link probabilities are summed per entity. `names` has the proper name of each row of
    `scores`, or None: conflicting names never share an entity, and an acronym joins the entity of its expansion.
    """

    def __init__(self, scores: AntecedentScores, pooled: bool, names: Sequence[ProperName | None] = ()) -> None:
        probabilities = scores.scores.double().softmax(1)
        link_probabilities = probabilities[:, DUMMY_COUNT:]
        top_count = min(MAX_REPORTED_ANTECEDENTS, scores.antecedents.shape[1])
        top_probabilities, columns = link_probabilities.topk(top_count, dim=1)
        top_rows = scores.antecedents.gather(1, columns)
        reported_counts = ((top_probabilities >= MIN_REPORTED_PROBABILITY) & (top_rows >= 0)).sum(1).tolist()
        self.antecedents: list[list[tuple[int, float]]] = []
        self.distributions: list[list[tuple[int, float]]] = []
        for rows, values, count in zip(top_rows.tolist(), top_probabilities.tolist(), reported_counts, strict=True):
            links = list(zip(rows[: max(count, MAX_ANTECEDENTS)], values, strict=False))
            self.antecedents.append([link for link in links[:MAX_ANTECEDENTS] if link[0] >= 0])
            self.distributions.append(links[:count])
        self.new_entity_probabilities: list[float] = (
            probabilities[:, :DUMMY_COUNT].sum(1).clamp(min=MIN_PROBABILITY).tolist()
        )
        self.keep_as_singleton: list[bool] = scores.keep_as_singleton.tolist()
        self.pooled = pooled
        incoming = probabilities.new_zeros(len(probabilities)).index_add(
            0, scores.antecedents.clamp(min=0).flatten(), link_probabilities.flatten()
        )
        coreference_probabilities = 1 - probabilities[:, 0] * (1 - incoming).clamp(min=0)
        self.mention_probabilities: list[float] = (
            coreference_probabilities * scores.spans.boundary_probability
        ).tolist()
        self.names = {row: name for row, name in enumerate(names) if name}
        self.acronym_links = _find_acronym_links(self.names, scores.spans.tolist()) if self.names else []
        for row in {row for link in self.acronym_links for row in link}:
            self.mention_probabilities[row] = scores.spans.boundary_probability[row].item()

    def decode_entities(self, thresholds: Thresholds) -> list[list[Member]]:
        """Return the members of each entity that `thresholds` give, in text order."""
        clusters = _Clusters()
        link_odds = math.exp(thresholds.link)
        for row, (links, new_probability) in enumerate(
            zip(self.antecedents, self.new_entity_probabilities, strict=True)
        ):
            support: dict[int, float] = defaultdict(float)
            for antecedent, probability in links if self.pooled else links[:1]:
                support[clusters.ids[antecedent]] += probability
            clusters.add_singleton(Member(row, new_probability, self.distributions[row]), self.names.get(row))
            for entity_id in sorted(support, key=support.__getitem__, reverse=True):
                if link_odds * support[entity_id] <= new_probability or clusters.merge(
                    row, entity_id, support[entity_id]
                ):
                    break
        for rows in self.acronym_links:
            earlier_id, later_id = sorted(clusters.ids[row] for row in rows)
            clusters.merge(later_id, earlier_id, ACRONYM_CONFIDENCE)
        if thresholds.lone:
            self._attach_singletons(clusters, math.exp(-thresholds.link - thresholds.lone))
        filtered = (
            sorted(member for member in members if self.mention_probabilities[member.row] >= thresholds.exact)
            for members in clusters.members.values()
        )
        return [members for members in filtered if len(members) > 1 or any(map(self._is_valid_singleton, members))]

    def _is_valid_singleton(self, member: Member) -> bool:
        return self.keep_as_singleton[member.row]

    def _attach_singletons(self, clusters: _Clusters, min_probability: float) -> None:
        """Merge each singleton into another entity, taking the links above `min_probability` in descending order."""
        links = [
            (probability, row, antecedent)
            for row, antecedents in enumerate(self.antecedents)
            for antecedent, probability in antecedents
            if probability > min_probability
        ]
        for probability, row, antecedent in sorted(links, reverse=True):
            for singleton, target in ((row, antecedent), (antecedent, row)):
                singleton_id = clusters.ids[singleton]
                if len(clusters.members[singleton_id]) == 1:
                    clusters.merge(singleton_id, clusters.ids[target], probability)
                    break


class _Clusters:
    """A partition of the rows added so far. An entity's id is the row that started it."""

    def __init__(self) -> None:
        self.ids: list[int] = []
        self.members: dict[int, list[Member]] = {}
        self._names: dict[int, set[ProperName]] = {}

    def add_singleton(self, member: Member, name: ProperName | None) -> None:
        self.ids.append(member.row)
        self.members[member.row] = [member]
        self._names[member.row] = {name} if name else set()

    def merge(self, source_id: int, target_id: int, confidence: float) -> bool:
        """Move an entity into another unless their names conflict, and return whether it was moved.

        `confidence` replaces that of the first member moved.
        """
        target_names = self._names[target_id]
        new_names = self._names[source_id] - target_names
        if source_id == target_id or any(name.conflicts_with(other) for name in new_names for other in target_names):
            return False
        target_names |= self._names.pop(source_id)
        first, *others = self.members.pop(source_id)
        self.members[target_id] += first._replace(confidence=confidence), *others
        for member in (first, *others):
            self.ids[member.row] = target_id
        return True


def _find_acronym_links(names: dict[int, ProperName], spans: Sequence[Span]) -> list[tuple[int, int]]:
    """Return the row of each acronym with the row of its expansion, if the document has exactly one expansion."""
    expansions: dict[str, list[int]] = defaultdict(list)
    for row, name in names.items():
        if name.acronym and not name.is_acronym:
            expansions[name.acronym].append(row)
    links = []
    for row, name in names.items():
        candidates = expansions.get(name.words[0], []) if name.is_acronym else []
        # In `Supremo Tribunal Federal (STF)` the acronym is a part of the expansion's mention.
        is_nested = any(spans[other].start <= spans[row].start <= spans[other].end + 1 for other in candidates)
        if len({names[other].words for other in candidates}) == 1 and not is_nested:
            links.append((row, candidates[0]))
    return links
