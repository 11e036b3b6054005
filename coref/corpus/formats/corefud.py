"""CorefUD's `Entity` attribute: the brackets that mark mentions in CoNLL-U (Nedoluzhko et al. 2022)."""

import re
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from itertools import combinations, pairwise

from coref.corpus.document import Entity, Mention
from coref.corpus.limits import FormatError, check_nesting_depth, truncate_repr
from coref.corpus.misc import escape_value
from coref.corpus.spans import create_mention, find_contiguous_ranges, sort_entities

DEFAULT_FIELDS = ("eid", "etype", "head", "other")
ID_FIELDS = ("eid", "GRP")  # a GRP is unique within its document, an eid within its file

_BRACKET = re.compile(r"\(([^()]+)(\))?|([^()]+)\)|(.+)")
_PART = re.compile(r"(.+)\[(\d{1,6})/(\d{1,6})\]")
_CONFIDENCE = re.compile(r"(?:^|,)confidence:(\d+\.\d+)$")
_RESERVED = re.compile(r"[-()|\t\r\n]")
_RESERVED_IN_LAST_FIELD = re.compile(r"[()|\t\r\n]")


@dataclass(slots=True)
class _OpenMention:
    """A mention whose last closing bracket has not been read."""

    line_number: int
    values: dict[str, str]
    remaining_part_count: int
    read_part_count: int = 0
    start: int | None = None
    indices: list[int] = field(default_factory=list)


class BracketReader:
    """Builds the entities of one document from its `Entity` values, in word order."""

    def __init__(self, fields: Sequence[str]) -> None:
        self.fields = fields
        self._entities: dict[str, Entity] = {}
        self._open: defaultdict[str, list[_OpenMention]] = defaultdict(list)
        self._discontinuous: defaultdict[str, list[_OpenMention]] = defaultdict(list)
        self._depth = 0

    def read_brackets(self, value: str, index: int, line_number: int) -> None:
        """Parse the `Entity` `value` of word `index`, on line `line_number`. Raises `FormatError` if it is invalid."""
        for opening, is_single_word, closing, invalid in _BRACKET.findall(value):
            if invalid:
                raise FormatError(
                    f"Entity={truncate_repr(value)} is invalid; expected brackets such as (e1-person-2 or e1)"
                )
            if opening:
                closing = self._open_mention(opening, index, line_number)
                if not is_single_word:
                    continue
            self._close_mention(closing, index)

    def add_mention(self, id: str, mention: Mention) -> None:
        """Add a complete `mention` to the entity `id`."""
        self._entities.setdefault(id, Entity(id)).mentions.append(mention)

    def find_unclosed_mention(self) -> tuple[str, int] | None:
        """Return the entity id and line number of the first mention that lacks a closing bracket or a part, or None."""
        pending = [*self._open.items(), *self._discontinuous.items()]
        return min(
            ((id, open_mention.line_number) for id, open_mentions in pending for open_mention in open_mentions),
            key=lambda item: item[1],
            default=None,
        )

    def get_entities(self) -> list[Entity]:
        """Return the entities in order of first appearance."""
        return sort_entities(self._entities.values())

    def _open_mention(self, text: str, index: int, line_number: int) -> str:
        values = dict(zip(self.fields, text.split("-", len(self.fields) - 1), strict=False))
        name = values.pop("eid", None) or values.pop("GRP", None)
        if not name:
            raise FormatError(
                f"mention {truncate_repr(text)} has no entity id; expected the fields {'-'.join(self.fields)}"
            )
        id, part, part_count = _parse_part_name(name)
        if part > 1:
            resumable = (
                open_mention
                for open_mention in self._discontinuous[id]
                if open_mention.start is None and open_mention.read_part_count == part - 1
            )
            if (open_mention := next(resumable, None)) is None:
                raise FormatError(
                    f"part {truncate_repr(name)} has no preceding part {part - 1}; add it or renumber the parts"
                )
            open_mention.values |= {key: value for key, value in values.items() if value}
        else:
            open_mention = _OpenMention(line_number, values, part_count)
            if part_count > 1:
                self._discontinuous[id].append(open_mention)
                check_nesting_depth(len(self._discontinuous[id]))
            if id not in self._entities:
                self._entities[id] = Entity(id)
        open_mention.start = index
        self._open[id].append(open_mention)
        self._depth += 1
        check_nesting_depth(self._depth)
        return name

    def _close_mention(self, name: str, index: int) -> None:
        id = _parse_part_name(name)[0]
        if not self._open[id]:
            raise FormatError(f"closing bracket of {truncate_repr(id)} has no opening bracket; add one")
        open_mention = self._open[id].pop()
        self._depth -= 1
        assert open_mention.start is not None
        open_mention.indices += range(
            max(open_mention.start, open_mention.indices[-1] + 1 if open_mention.indices else 0), index + 1
        )
        open_mention.start, open_mention.read_part_count, open_mention.remaining_part_count = (
            None,
            open_mention.read_part_count + 1,
            open_mention.remaining_part_count - 1,
        )
        if open_mention.remaining_part_count == 0:
            if open_mention.read_part_count > 1:
                self._discontinuous[id] = [other for other in self._discontinuous[id] if other is not open_mention]
            self._entities[id].mentions.append(_build_mention(open_mention, id))


def _parse_part_name(name: str) -> tuple[str, int, int]:
    """Return the entity id, the part number and the part count of `e1` or `e1[2/3]`."""
    if not name.endswith("]"):
        return name, 1, 1
    match = _PART.fullmatch(name)
    if not match or not 0 < int(match[2]) <= int(match[3]):
        raise FormatError(f"invalid mention part {truncate_repr(name)}; expected the form e1[1/2]")
    return match[1], int(match[2]), int(match[3])


def _build_mention(open_mention: _OpenMention, id: str) -> Mention:
    mention, values = create_mention(open_mention.indices), open_mention.values
    if head := values.pop("head", ""):
        if not head.isdecimal() or len(head) > 9 or not 0 < int(head) <= len(open_mention.indices):
            raise FormatError(
                f"the mention of {truncate_repr(id)} that ends on this line has head {truncate_repr(head)}; "
                f"expected a number from 1 to {len(open_mention.indices)}, or check the field order in global.Entity"
            )
        mention.head = open_mention.indices[int(head) - 1]
    if "confidence:" in (other := values.get("other", "")) and (match := _CONFIDENCE.search(other)):
        values["other"], mention.confidence = other[: match.start()], float(match[1])
    mention.attributes = {key: value for key, value in values.items() if value}
    return mention


@dataclass(slots=True)
class BracketPair:
    """A pair of brackets around a mention or one part of it."""

    start: int
    end: int
    name: str
    opening: str


def build_opening_values(mention: Mention, head: int, fields: Sequence[str]) -> list[str]:
    """Return the escaped values of `fields` for the opening bracket of `mention`, whose head is the word `head`.

    The confidence and the attributes that are not in `fields` are stored in `other`.
    """
    values = dict(mention.attributes)
    other_items = [values.get("other", "")] + [f"{key}:{value}" for key, value in values.items() if key not in fields]
    if mention.confidence is not None:
        other_items.append(f"confidence:{round(mention.confidence, 6):.6f}".removesuffix("00"))
    values["other"] = ",".join(filter(None, other_items))
    values["head"] = str(mention.indices.index(head) + 1)
    field_values = [values.get(name, "") for name in fields]
    if not _RESERVED.search("".join(field_values)):
        return field_values
    return [
        *(escape_value(value, _RESERVED) for value in field_values[:-1]),
        escape_value(field_values[-1], _RESERVED_IN_LAST_FIELD),
    ]


def build_bracket_pairs(
    id: str, mentions: Iterable[tuple[Mention, list[str]]], fields: Sequence[str]
) -> list[BracketPair]:
    """Return the bracket pairs of entity `id`. `mentions` are in text order, each with its values of `fields`.

    An entity's brackets must nest, so a mention that crosses an earlier one is split into adjacent parts.
    """
    pairs: list[BracketPair] = []
    for mention, values in mentions:
        parts = find_contiguous_ranges(mention.indices) if mention.gaps else [(mention.start, mention.end)]
        if pairs:
            parts = [*pairwise(sorted({start, end, *_find_split_points(start, end, pairs)})) for start, end in parts]
        for number, (start, end) in enumerate(parts, 1):
            name = id if len(parts) == 1 else f"{id}[{number}/{len(parts)}]"
            pair_values = [name if key in ID_FIELDS else value for key, value in zip(fields, values, strict=True)]
            pairs.append(BracketPair(start, end, name, "-".join(pair_values).rstrip("-")))
    return pairs


def _find_split_points(start: int, end: int, earlier: list[BracketPair]) -> Iterable[int]:
    """Yield the indices that split `start:end` so that it crosses no `earlier` pair except on a boundary word."""
    for pair in earlier:
        if pair.start < start < pair.end - 1 and pair.end < end:
            yield pair.end
        elif start < pair.start < end - 1 and end < pair.end:
            yield pair.start


def format_entity_values(pairs: Iterable[BracketPair]) -> dict[int, str]:
    """Return the `Entity` value of each word index at which one of `pairs` opens or closes, in CorefUD's order."""
    opening: defaultdict[int, str] = defaultdict(str)
    closing: defaultdict[int, str] = defaultdict(str)
    single_word: defaultdict[int, list[str]] = defaultdict(list)
    for pair in sorted(pairs, key=lambda pair: (pair.start, -pair.end)):
        if pair.end - pair.start == 1:
            single_word[pair.start].append(f"({pair.opening})")
        else:
            opening[pair.start] += f"({pair.opening}"
            closing[pair.end - 1] = f"{pair.name})" + closing[pair.end - 1]
    return {
        index: closing[index] + opening[index] + "".join(single_word[index])
        if opening.get(index)
        else "".join(reversed(single_word[index])) + closing[index]
        for index in sorted({*opening, *closing, *single_word})
    }


def is_representable(mentions: list[Mention]) -> bool:
    """Return whether these `mentions` of one entity survive a round trip through both this reader and udapi."""
    fields = ["eid", "number"]
    pairs = build_bracket_pairs("e", ((mention, ["", str(number)]) for number, mention in enumerate(mentions)), fields)
    parts: defaultdict[str, list[BracketPair]] = defaultdict(list)
    for pair in pairs:
        if pair.name != "e":
            parts[pair.opening.partition("-")[2]].append(pair)
    for outer, inner in combinations(parts.values(), 2):
        # udapi reads two discontinuous mentions only if they are disjoint, or one is strictly inside a single part.
        start, end = inner[0].start, inner[-1].end
        if start < outer[-1].end and not any(part.start <= start and end < part.end for part in outer):
            return False
    reader = BracketReader(fields)
    try:
        for index, value in format_entity_values(pairs).items():
            reader.read_brackets(value, index, 0)
    except FormatError:
        return False
    parsed = {
        int(mention.attributes["number"]): list(mention.indices)
        for entity in reader.get_entities()
        for mention in entity.mentions
    }
    return parsed == {number: list(mention.indices) for number, mention in enumerate(mentions)}
