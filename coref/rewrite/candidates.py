"""Selection of the name that replaces each anaphor."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cached_property
from typing import NamedTuple

from coref.rewrite.anaphors import Anaphor, ContextFilter, classify_anaphor
from coref.rewrite.confidence import calibrate_probability, propagate_names
from coref.rewrite.names import Name, extract_name
from coref.rewrite.passage import MentionNode, Passage
from coref.text.proper_names import ProperName

MAX_USUAL_NAME_WORDS = 3
"""The fullest variant of a proper name with at most this many capitalised words is preferred; else the shortest."""
PROPER_NAME_MARGIN = 0.1
"""A proper name is preferred to a description unless its confidence is lower by more than this."""


class Candidate(NamedTuple):
    """A name for an anaphor, with the mention that it was extracted from."""

    name: Name
    source: MentionNode
    confidence: float


@dataclass(eq=False, slots=True)
class NameGroup:
    """The mentions of one entity that have variants of one proper name, or descriptions with one noun."""

    entity: str
    proper_names: set[ProperName] = field(default_factory=set)
    sources: dict[Name, MentionNode] = field(default_factory=dict)
    """Each distinct name with its first mention."""

    def accepts(self, name: ProperName) -> bool:
        """Return whether `name` is a variant of one of the group's proper names, and conflicts with none."""
        return name in self.proper_names or (
            any(map(name.is_variant_of, self.proper_names)) and not any(map(name.conflicts_with, self.proper_names))
        )


class NameSelector:
    """Finds the names of the entities of `passage`, and the candidate names of its anaphors."""

    def __init__(self, passage: Passage) -> None:
        self.passage = passage
        self.names = {mention: name for mention in passage.mentions if (name := extract_name(mention, passage))}

    def get_best_name(self, entity: str) -> Name | None:
        """Return the usual proper name of `entity`, else its first description, else None."""
        names = (self.names[mention] for mention in self.passage.entities[entity] if mention in self.names)
        return max(names, key=_rank_name, default=None)

    def select_names(self, min_confidence: float) -> Iterator[tuple[Anaphor, Candidate]]:
        """Yield, in text order, each anaphor that has a name with at least `min_confidence`, and its best one."""
        for anaphor, candidates in self._candidates:
            if confident := [candidate for candidate in candidates if candidate.confidence >= min_confidence]:
                yield anaphor, max(confident, key=_rank_candidate)

    @cached_property
    def _candidates(self) -> list[tuple[Anaphor, list[Candidate]]]:
        passage, groups, context = self.passage, self._group_names(), ContextFilter(self.passage)
        anaphors = {mention: anaphor for mention in passage.mentions if (anaphor := classify_anaphor(mention, passage))}

        def is_compatible(mention: MentionNode, group: NameGroup) -> bool:
            if (name := self.names.get(mention)) and name.proper_name:
                return not group.proper_names
            anaphor = anaphors.get(mention)
            return anaphor is None or any(_agrees(name, anaphor) for name in group.sources)

        distributions = propagate_names(passage.mentions, groups, is_compatible)
        latest_sources: dict[NameGroup, MentionNode] = {}
        results = []
        for mention in passage.mentions:
            if (anaphor := anaphors.get(mention)) and context.allows(anaphor):
                candidates = [
                    Candidate(*named, calibrate_probability(probability))
                    for group, probability in distributions[mention].items()
                    if group.entity == mention.entity and group is not groups.get(mention)
                    if (named := self._choose_variant(anaphor, group, latest_sources[group]))
                ]
                results.append((anaphor, candidates))
            if mention in groups:
                latest_sources[groups[mention]] = mention
        return results

    def _group_names(self) -> dict[MentionNode, NameGroup]:
        groups: dict[MentionNode, NameGroup] = {}
        for entity, mentions in self.passage.entities.items():
            proper_groups: list[NameGroup] = []
            groups_by_noun: dict[str, NameGroup] = {}
            for mention in filter(self.names.__contains__, mentions):
                name = self.names[mention]
                if name.proper_name is None:
                    group = groups_by_noun.setdefault(name.noun, NameGroup(entity))
                else:
                    accepting = [group for group in proper_groups if group.accepts(name.proper_name)]
                    if not accepting:
                        proper_groups.append(NameGroup(entity))
                    group = (accepting or proper_groups)[-1]
                    group.proper_names.add(name.proper_name)
                group.sources.setdefault(name, mention)
                groups[mention] = group
        return groups

    def _choose_variant(
        self, anaphor: Anaphor, group: NameGroup, latest_source: MentionNode
    ) -> tuple[Name, MentionNode] | None:
        """Return the group's usual proper name or its latest description, if that agrees with `anaphor`."""
        if group.proper_names:
            name = max((name for name in group.sources if _agrees(name, anaphor)), key=_rank_name, default=None)
            return None if name is None else (name, group.sources[name])
        name = self.names[latest_source]
        return (name, latest_source) if anaphor.role != "description" and _agrees(name, anaphor) else None


def _agrees(name: Name, anaphor: Anaphor) -> bool:
    if anaphor.gender and name.gender and anaphor.gender != name.gender:
        return False
    return anaphor.number in (None, name.number or "s")


def _rank_name(name: Name) -> tuple[bool, bool, int, int]:
    """Return a sort key that is higher for a better name. Descriptions tie, so the first one wins."""
    if name.proper_name is None:
        return False, not name.is_from_headline, 0, 0
    word_count = len(name.proper_name.words) + bool(name.proper_name.number)
    fullness = word_count if word_count <= MAX_USUAL_NAME_WORDS else -word_count
    return True, not name.is_from_headline, fullness, -len(name.text)


def _rank_candidate(candidate: Candidate) -> float:
    return candidate.confidence + PROPER_NAME_MARGIN * (candidate.name.proper_name is not None)
