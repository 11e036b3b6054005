"""The WebAnno TSV 3.3 writer, which stores coreference in INCEpTION's built-in chain layer."""

import re
from bisect import bisect_right
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import replace
from itertools import batched

from coref.corpus.document import Document, Mention, Sentence
from coref.corpus.formats.conllu import INCOMPLETE_KEY, STYLE_KEY
from coref.corpus.formats.data_loss import count_omissions
from coref.corpus.formats.webanno import FORMAT_HEADER, compute_utf16_offsets
from coref.corpus.formats.webanno_layers import CONTROL_CHARACTERS
from coref.corpus.offsets import TextOffsets, has_offsets, iter_surface_tokens
from coref.corpus.spans import get_sort_key
from coref.corpus.zeros import find_empty_node_head, find_sentence
from xlembed.common.errors import UserError

# INCEpTION creates a mention when it reads the relation, so for stacked mentions that column must be first.
_HEADER = (
    f"{FORMAT_HEADER}.3\n"
    "#T_CH=de.tudarmstadt.ukp.dkpro.core.api.coref.type.CoreferenceLink|referenceRelation|referenceType"
)
_SUPPORTED_KINDS = (
    "zero mentions",
    "empty nodes",
    "sentence ids",
    "character offsets",
    "multiword tokens",
    "mention attributes",
)
_ESCAPE_LETTERS = {control: letter for letter, control in CONTROL_CHARACTERS.items()}
_RESERVED_IN_VALUE = re.compile(r"[\\\[\]|_;*\t\n\r]|->")
_RESERVED_IN_TEXT = re.compile(r"[\\\x00-\x0a\x0c-\x1f]")

type CharacterRange = tuple[int, int]
type Links = defaultdict[CharacterRange, list[tuple[str, str]]]
"""The relation and the type of each mention on a token or sub-token."""


def write_webanno(documents: Iterable[Document], omitted: Counter[str]) -> Iterator[str]:
    """Yield the WebAnno TSV text of the only item of `documents`, counting the data that it omits in `omitted`.

    Raises `UserError` if there is a second document.
    """
    for document_index, document in enumerate(documents):
        if document_index:
            raise UserError(
                "a WebAnno TSV file contains one document; write a directory with -o DIRECTORY --to webanno"
            )
        count_omissions(document, omitted, _SUPPORTED_KINDS)
        zero_indices = {mention.start for _, mention in document.iter_mentions() if _is_zero(document, mention)}
        omitted["empty nodes"] += sum(word.empty for word in document.words) - len(zero_indices)
        for _, mention in document.iter_mentions():
            omitted["mention attributes"] += len(mention.attributes.keys() - {"etype", "relation"})
        omitted["rows of CoNLL-2012 columns"] += sum(bool(word.columns) for word in document.words)
        if not has_offsets(document):
            # Each word becomes a token, because the range of `el` within `del` is unknown without offsets.
            omitted["multiword tokens"] += sum(len(sentence.tokens) for sentence in document.sentences)
            document = replace(document, sentences=[replace(sentence, tokens=[]) for sentence in document.sentences])
        yield f"{_HEADER}\n\n\n" + "\n".join(_format_sentences(document, omitted))


def _format_sentences(document: Document, omitted: Counter[str]) -> Iterator[str]:
    text_offsets = TextOffsets.from_document(document)
    text, utf16_offsets = text_offsets.text, compute_utf16_offsets(text_offsets.text)
    sentences = [
        (sentence, spans)
        for sentence in document.sentences
        if (spans := _find_token_ranges(document, sentence, text_offsets))
    ]
    omitted["empty words"] += sum(
        start == end and not word.empty for word, (start, end) in zip(document.words, text_offsets.offsets, strict=True)
    )
    gap_edges = [0, *(*(spans[0][0], spans[-1][1]) for _, spans in sentences), len(text)]
    omitted["markup or code blocks between sentences"] += sum(
        bool(text[start:end].strip()) for start, end in batched(gap_edges, 2, strict=True)
    )
    tokens = TextOffsets(text, [*spans for _, spans in sentences])
    links, subtokens = _build_links(document, text_offsets, tokens, omitted)
    for number, (sentence, spans) in enumerate(sentences, 1):
        metadata = {
            STYLE_KEY: document.style if number == 1 and document.style != "webanno" else None,
            INCOMPLETE_KEY: "yes" if sentence.incomplete else None,
            "Sentence.id": sentence.id,
        }
        lines = [f"#{key}={_escape_text(value, _RESERVED_IN_TEXT)}" for key, value in metadata.items() if value]
        lines += [
            f"#Text={_escape_text(line, _RESERVED_IN_TEXT)}" for line in text[spans[0][0] : spans[-1][1]].split("\n")
        ]
        for token_number, token in enumerate(spans, 1):
            for part, (start, end) in enumerate([token, *sorted(subtokens[token])]):
                relations, types = zip(*links[start, end] or [("_", "_")], strict=True)
                id = f"{number}-{token_number}" + (f".{part}" if part else "")
                cells = (
                    id,
                    f"{utf16_offsets[start]}-{utf16_offsets[end]}",
                    _escape_text(text[start:end], _RESERVED_IN_VALUE),
                )
                lines.append("\t".join([*cells, "|".join(relations), "|".join(types)]) + "\t")
        yield "\n".join(lines) + "\n"


def _find_token_ranges(document: Document, sentence: Sentence, text_offsets: TextOffsets) -> list[CharacterRange]:
    """Return the character range of each token of `sentence`. Overlapping tokens are merged."""
    spans: list[CharacterRange] = []
    for token in iter_surface_tokens(document, sentence):
        last_index = max(index for index in range(token.start, token.end) if not document.words[index].empty)
        start, end = text_offsets.offsets[token.start][0], text_offsets.offsets[last_index][1]
        if spans and start < spans[-1][1]:
            start = spans.pop()[0]
        if start < end:
            spans.append((start, end))
    return spans


def _build_links(
    document: Document, words: TextOffsets, tokens: TextOffsets, omitted: Counter[str]
) -> tuple[Links, defaultdict[CharacterRange, set[CharacterRange]]]:
    """Return the links on each token and sub-token, and the sub-tokens that each token requires."""
    links: Links = defaultdict(list)
    subtokens: defaultdict[CharacterRange, set[CharacterRange]] = defaultdict(set)
    for chain_number, entity in enumerate(document.entities, 1):
        mentions = sorted(entity.mentions, key=get_sort_key)
        located = [(mention, rows) for mention in mentions if (rows := _locate_rows(document, mention, words, tokens))]
        omitted["mentions of empty words"] += len(mentions) - len(located)
        for number, (mention, rows) in enumerate(located, 1):
            relation, entity_type = (
                _escape_text(mention.attributes.get(key, ""), _RESERVED_IN_VALUE) or "*"
                for key in ("relation", "etype")
            )
            for token, part in rows:
                links[part].append((f"{relation}->{chain_number}-{number}", f"{entity_type}[{chain_number}]"))
                if part != token:
                    subtokens[token].add(part)
    return links, subtokens


def _locate_rows(
    document: Document, mention: Mention, words: TextOffsets, tokens: TextOffsets
) -> list[tuple[CharacterRange, CharacterRange]]:
    """Return each token of `mention` with the part that it covers; for a zero, an empty range before its verb."""
    start, end = words.get_character_range(mention)
    if _is_zero(document, mention):
        verb_index = find_empty_node_head(document, find_sentence(document, mention.start), mention.start)
        start = start if verb_index is None else words.offsets[verb_index][0]
        token_index = bisect_right(tokens.offsets, start, key=lambda token: token[0]) - 1
        return [(tokens.offsets[token_index], (start, start))] if token_index >= 0 else []
    covered = (tokens.offsets[index] for index in tokens.get_word_range(start, end) if start < end)
    return [(token, (max(start, token[0]), min(end, token[1]))) for token in covered]


def _is_zero(document: Document, mention: Mention) -> bool:
    return all(document.words[index].empty for index in mention.indices)


def _escape_text(text: str, reserved: re.Pattern[str]) -> str:
    return reserved.sub(lambda match: "\\" + _ESCAPE_LETTERS.get(match[0], match[0]), text)
