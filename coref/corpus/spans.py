"""Operations on mention spans, shared by the bracket-based formats."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import pairwise

from coref.corpus.document import Entity, Mention
from coref.corpus.limits import MAX_NESTING_DEPTH


def get_sort_key(mention: Mention) -> tuple[int, int]:
    """Return the key that sorts `mention` in text order: by start, then longest first."""
    return mention.start, -mention.end


def sort_entities(entities: Iterable[Entity]) -> list[Entity]:
    """Return the non-empty `entities`, each with its mentions in text order."""
    return [Entity(entity.id, sorted(entity.mentions, key=get_sort_key)) for entity in entities if entity.mentions]


def find_contiguous_ranges(indices: Iterable[int]) -> list[tuple[int, int]]:
    """Return the start and exclusive end of each run of consecutive values in the sorted `indices`."""
    ranges: list[tuple[int, int]] = []
    for index in indices:
        start = ranges.pop()[0] if ranges and ranges[-1][1] == index else index
        ranges.append((start, index + 1))
    return ranges


def create_mention(indices: Sequence[int]) -> Mention:
    """Return the mention that consists of the sorted word `indices`."""
    start, end = indices[0], indices[-1] + 1
    if end - start == len(indices):
        return Mention(start, end)
    return Mention(start, end, gaps=tuple(sorted(set(range(start, end)).difference(indices))))


def group_overlapping_mentions(mentions: Iterable[Mention]) -> Iterator[list[Mention]]:
    """Yield `mentions` in text order, partitioned into groups that share no word."""
    group: list[Mention] = []
    end = 0
    for mention in sorted(mentions, key=get_sort_key):
        if group and mention.start >= end:
            yield group
            group = []
        group.append(mention)
        end = max(end, mention.end)
    if group:
        yield group


def select_representable_mentions(
    group: list[Mention], is_representable: Callable[[list[Mention]], bool]
) -> list[Mention]:
    """Greedily select, in text order, a subset of one entity's overlapping `group` that `is_representable` accepts."""
    if len(group) == 1 or _is_strictly_nested(group) or is_representable(group):
        return group
    selected: list[Mention] = []
    for mention in group:
        if is_representable([*selected, mention]):
            selected.append(mention)
    return selected


def _is_strictly_nested(group: list[Mention]) -> bool:
    """Return whether each mention is continuous and strictly inside the previous one, as in `[Ana, [a médica]]`."""
    if len(group) > MAX_NESTING_DEPTH or any(mention.gaps for mention in group):
        return False
    return all(inner.end <= outer.end and get_sort_key(inner) > get_sort_key(outer) for outer, inner in pairwise(group))
