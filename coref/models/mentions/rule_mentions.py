"""Rule-based candidate mentions over a dependency parse (Fernandes 2021, section 3.1.1)."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass

NOMINAL_TAGS = frozenset({"NOUN", "PROPN", "PRON"})
ARGUMENT_RELATIONS = frozenset({"nsubj", "obj", "iobj"})
CONNECTIVE_TAGS = frozenset({"CCONJ", "SCONJ", "ADP"})
PUNCTUATION_TAGS = frozenset({"PUNCT"})
NON_BOUNDARY_TAGS = CONNECTIVE_TAGS | PUNCTUATION_TAGS | {"INTJ"}
"""The tags of words that never start or end a mention."""
VERB_TAGS = frozenset({"VERB", "AUX"})


@dataclass(frozen=True, slots=True)
class ParseNode:
    """A parsed word, with Universal Dependencies labels."""

    tag: str
    relation: str
    subtree: range
    """The indices from its leftmost to its rightmost descendant."""
    is_personal_or_relative: bool = False
    is_coordinated: bool = False


type Parse = Sequence[ParseNode]


def find_candidate_spans(parse: Parse, named_entities: Iterable[range], language_code: str) -> set[range]:
    """Return the spans of the six rules over `parse`, and `named_entities`, after the rules of `language_code`."""
    spans = {*_iter_word_spans(index, parse) for index in range(len(parse))} | set(named_entities)
    if language_code in LANGUAGE_RULES:
        spans = LANGUAGE_RULES[language_code](spans, parse)
    return set(filter(None, spans))


def _iter_word_spans(index: int, parse: Parse) -> Iterator[range]:
    """Apply rules 1 to 6 to the word `index`: yield its whole phrase, then successively narrower spans."""
    node = parse[index]
    if node.tag not in NOMINAL_TAGS and node.relation not in ARGUMENT_RELATIONS:
        return
    if node.is_personal_or_relative:
        yield range(index, index + 1)
        if node.is_coordinated:
            yield _trim_span(node.subtree, parse)
        return
    span = _trim_span(node.subtree, parse)
    yield span
    for separator_tags in (PUNCTUATION_TAGS, CONNECTIVE_TAGS):
        if index not in span:
            return
        span = _trim_span(_find_segment(span, index, separator_tags, parse), parse)
        yield span
    yield _trim_span(_trim_span(span, parse, VERB_TAGS), parse)


def _trim_span(span: range, parse: Parse, tags: frozenset[str] = NON_BOUNDARY_TAGS) -> range:
    """Return `span` without leading and trailing words that have one of `tags`. The result may be empty."""
    indices = [index for index in span if parse[index].tag not in tags]
    return range(indices[0], indices[-1] + 1) if indices else range(0)


def _find_segment(span: range, word_index: int, separator_tags: frozenset[str], parse: Parse) -> range:
    """Return the part of `span` around `word_index`, between the nearest words with one of `separator_tags`."""
    separators = [index for index in span if parse[index].tag in separator_tags]
    previous_separator = max((index for index in separators if index < word_index), default=span.start - 1)
    next_separator = min((index for index in separators if index > word_index), default=span.stop)
    return range(previous_separator + 1, next_separator)


def _apply_name_rules(spans: set[range], parse: Parse) -> set[range]:
    """Remove the parts of names (`Maria` in `Maria Joana`), and add descriptions that precede a name (`a atleta`)."""
    names = {span for span in spans if span and all(parse[index].tag == "PROPN" for index in span)}
    name_parts = {name for name in names if any(_is_strictly_inside(name, other) for other in names)}
    prefixes = {
        range(span.start, name.start) for name in names - name_parts for span in spans if span.stop == name.stop
    }
    descriptions = {
        span
        for span in prefixes
        if any(parse[index].tag in NOMINAL_TAGS for index in span) and parse[span[-1]].tag not in NON_BOUNDARY_TAGS
    }
    return (spans | descriptions) - name_parts


def _is_strictly_inside(inner: range, outer: range) -> bool:
    return inner != outer and outer.start <= inner.start and inner.stop <= outer.stop


LANGUAGE_RULES: frozendict[str, Callable[[set[range], Parse], set[range]]] = frozendict(pt=_apply_name_rules)
