"""Coreference notations in the CoNLL-U MISC column other than CorefUD 1.x."""

import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from itertools import count

from coref.corpus.document import Document, Sentence
from coref.corpus.formats.corefud import BracketReader
from coref.corpus.formats.labels import BRACKET_LABEL, LABEL_FIELD_NAME, reject_unread_labels
from coref.corpus.limits import FormatError, truncate_repr
from coref.corpus.misc import add_attribute, pop_attribute
from coref.corpus.spans import create_mention
from coref.corpus.zeros import iter_word_ids

STANZA_ATTRIBUTE = "coref_chains"
PLAIN_MISC_VALUES = frozenset({"_", "SpaceAfter=No"})
"""The most frequent MISC values, which need no parsing."""

_STANZA_ITEM = re.compile(r"(end|start|unit|middle)-(?:repr-)?id(\d+)")
_STANZA_BRACKETS = {"end": "e{})", "start": "(e{}", "unit": "(e{})", "middle": ""}
_CLUSTER_ATTRIBUTES = ("ClusterId", "MentionSpan", "ClusterType", "MentionMisc", "Bridging", "SplitAnte")
_TYPE_FIRST_START = re.compile(r"\(?[a-z]+-\d+(?![^-()])")
_TYPE_FIRST_BRACKET = re.compile(r"(\(?)([a-z]+)-(\d+)(?:-([^()]*))?")


def convert_type_first_brackets(value: str) -> str:
    """Return the `Entity` `value` in the default field order if it has older GUM's `type-id-identity`, else as is."""

    def convert_bracket(match: re.Match[str]) -> str:
        opening, entity_type, id, identity = match.groups()
        return f"({id}-{entity_type}" + (f"--identity:{identity}" if identity else "") if opening else id

    return _TYPE_FIRST_BRACKET.sub(convert_bracket, value) if _TYPE_FIRST_START.match(value) else value


def _read_stanza_chains(document: Document, sentence: Sentence, reader: BracketReader, line_number: int) -> None:
    for index in range(sentence.start, sentence.end):
        word = document.words[index]
        word.misc, value = pop_attribute(word.misc, STANZA_ATTRIBUTE)
        if value is None:
            continue
        items = [match.groups() for item in value.split(",") if (match := _STANZA_ITEM.fullmatch(item))]
        if len(items) != value.count(",") + 1:
            raise FormatError(f"{STANZA_ATTRIBUTE}={truncate_repr(value)} is invalid; expected items such as start-id0")
        for position, template in _STANZA_BRACKETS.items():
            brackets = "".join(template.format(id) for item_position, id in items if item_position == position)
            reader.read_brackets(brackets, index, line_number)


def _read_cluster_ids(document: Document, sentence: Sentence, reader: BracketReader, line_number: int) -> None:
    """Read CorefUD 0.x, in which a mention's head has `ClusterId` and `MentionSpan`, suffixed `[n]` if stacked."""
    indices = {id: index for index, id in enumerate(iter_word_ids(document, sentence), sentence.start)}
    for word_id, head in indices.items():
        word = document.words[head]
        for number in count():
            suffix = f"[{number}]" if number else ""
            if f"ClusterId{suffix}=" not in word.misc:
                if number:
                    break
                continue
            values = {}
            for name in _CLUSTER_ATTRIBUTES:
                word.misc, value = pop_attribute(word.misc, name + suffix)
                values[name] = value or ""
            mention = create_mention(sorted({head, *_parse_span(values["MentionSpan"] or word_id, indices)}))
            attributes = {"etype": values["ClusterType"], "other": values["MentionMisc"].replace(" ", ",")}
            mention.head, mention.attributes = head, {name: value for name, value in attributes.items() if value}
            reader.add_mention(values["ClusterId"], mention)
            for old_name, name in (("Bridging", "Bridge"), ("SplitAnte", "SplitAnte")):
                targets = (link.partition(":") for link in re.findall(r"[^,+]+", values[old_name]))
                if links := [f"{target}<{values['ClusterId']}{colon}{relation}" for target, colon, relation in targets]:
                    word.misc, existing = pop_attribute(word.misc, name)
                    word.misc = add_attribute(word.misc, name, ",".join(filter(None, [existing, *links])))


def _parse_span(span: str, indices: dict[str, int]) -> Iterator[int]:
    """Yield the word indices of a `span` such as `3-5,7.1`, given the sentence's `indices` by word ID."""
    for part in span.split(","):
        first, _, last = part.partition("-")
        if first not in indices or (last or first) not in indices:
            raise FormatError(f"MentionSpan={truncate_repr(span)} refers to an ID that is not in this sentence")
        yield from range(indices[first], indices[last or first] + 1)


@dataclass(frozen=True, slots=True)
class Dialect:
    """A notation that is recognised by the name of a MISC attribute."""

    attribute: str
    read_sentence: Callable[[Document, Sentence, BracketReader, int], None]
    """Moves a sentence's labels from MISC to the reader. The last argument is the sentence's line number."""
    is_predicted: bool = False
    """Whether a system writes it, preserving any gold `Entity` labels of its input."""


DIALECTS = frozendict(
    {
        "Stanza": Dialect(STANZA_ATTRIBUTE, _read_stanza_chains, is_predicted=True),
        "CorefUD 0.x": Dialect("ClusterId", _read_cluster_ids),
    }
)


def check_unread_attributes(document: Document) -> None:
    """Raise `FormatError` if a MISC attribute of `document` contains coreference labels in an unknown notation."""
    columns = {word.misc for word in document.words} - PLAIN_MISC_VALUES
    items = (item.partition("=") for item in sorted({*misc.split("|") for misc in columns}))
    names = (
        name
        for name, equals, value in items
        if (equals and LABEL_FIELD_NAME.search(name)) or (not equals and BRACKET_LABEL.fullmatch(name))
    )
    reject_unread_labels("MISC attribute", names, "convert it to CorefUD's Entity attribute or remove it")
