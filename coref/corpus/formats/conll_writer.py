"""The CoNLL-2012 writer."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from itertools import count

from coref.corpus.document import Document, Mention, Sentence, Word
from coref.corpus.editing import convert_row_nodes_to_words, remove_empty_nodes
from coref.corpus.formats.conll import CORREF, ONTONOTES, LabelReader, Layout, detect_layout
from coref.corpus.formats.conllu import INCOMPLETE_KEY, STYLE_KEY
from coref.corpus.formats.data_loss import count_omissions
from coref.corpus.spans import get_sort_key, group_overlapping_mentions, select_representable_mentions

_SEPARATORS = re.compile(r"[\t\r\n]")
_PART_ID = re.compile(r"\((\S+)\); part (\d+)")


def write_conll(documents: Iterable[Document], omitted: Counter[str]) -> Iterator[str]:
    """Yield the CoNLL-2012 text of `documents` by document, counting the data that it omits in `omitted`."""
    for document in map(convert_row_nodes_to_words, documents):
        count_omissions(document, omitted, supported=("lemmas and tags", "speakers"))
        omitted["universal tags"] += sum("_" not in (word.upos, word.xpos) for word in document.words)
        omitted["spacings"] += sum("SpaceAfter=No" in word.misc for word in document.words)
        if any(word.empty for word in document.words):
            document = remove_empty_nodes(document)
        yield "".join(f"{line}\n" for line in _iter_lines(document, omitted))


def _iter_lines(document: Document, omitted: Counter[str]) -> Iterator[str]:
    sentences = [sentence for sentence in document.sentences if sentence.start < sentence.end]
    # The reference scorer would count a comment within a document as a word, so metadata precedes it.
    if document.style not in ("", "conll"):
        yield f"# {STYLE_KEY} = {_SEPARATORS.sub(' ', document.style)}"
    if incomplete := [str(number) for number, sentence in enumerate(sentences, 1) if sentence.incomplete]:
        yield f"# {INCOMPLETE_KEY} = {' '.join(incomplete)}"
    yield f"#begin document {_SEPARATORS.sub(' ', document.id)}"
    layout, has_columns = _select_layout(document)
    if layout is ONTONOTES and not has_columns:
        omitted["morphological features"] += sum(word.feats != "_" for word in document.words)
    padding = [""] if layout is CORREF else []
    labels = _build_labels(document, omitted)
    yield from padding
    for sentence in sentences:
        for index in range(sentence.start, sentence.end):
            word = document.words[index]
            cells = list(word.columns) if has_columns else _build_cells(document, sentence, index, layout)
            cells[layout.form] = word.form
            if any(map(_SEPARATORS.search, cells)):
                omitted["tabs or line breaks within words"] += 1
                cells = [_SEPARATORS.sub(" ", cell) for cell in cells]
            yield "\t".join([*cells, _format_label(word, labels[index]) or ("_" if layout is CORREF else "-")])
        yield ""
    yield "#end document"
    yield from padding


def _select_layout(document: Document) -> tuple[Layout, bool]:
    """Return the layout to write `document` in, and whether its words have stored columns in that layout."""
    if document.words and document.words[0].columns:
        layout = detect_layout(document.words[0].columns, document.id)
        if all(len(word.columns) > layout.form for word in document.words):
            return layout, True
    is_ontonotes = _PART_ID.fullmatch(document.id) or any(sentence.speaker for sentence in document.sentences)
    return ONTONOTES if is_ontonotes else CORREF, False


def _build_cells(document: Document, sentence: Sentence, index: int, layout: Layout) -> list[str]:
    word, number = document.words[index], str(index - sentence.start)
    tag = word.upos if word.xpos == "_" else word.xpos
    if layout is CORREF:
        return [number, word.form, word.lemma, tag, word.feats, "_"]
    match = _PART_ID.fullmatch(document.id)
    name, part = (match[1], str(int(match[2]))) if match else ("_".join(["doc", *document.id.split()]), "0")
    tag, lemma = (cell if cell != "_" else "-" for cell in (tag, word.lemma))
    return [name, part, number, word.form, tag, "*", lemma, "-", "-", sentence.speaker or "-", "*"]


def _build_labels(document: Document, omitted: Counter[str]) -> defaultdict[int, list[str]]:
    """Return the brackets of each word index. Non-numeric ids, which the reference scorer skips, are replaced."""
    reserved_ids = {entity.id for entity in document.entities}
    unused_ids = (str(number) for number in count() if str(number) not in reserved_ids)
    spans: list[tuple[Mention, str]] = []
    assigned_ids = set()
    for entity in document.entities:
        id = (
            entity.id
            if entity.id.isascii() and entity.id.isdecimal() and entity.id not in assigned_ids
            else next(unused_ids)
        )
        assigned_ids.add(id)
        for group in group_overlapping_mentions(entity.mentions):
            selected = select_representable_mentions(group, _is_representable)
            omitted["mentions that cross others of their entity"] += len(group) - len(selected)
            spans += [(mention, id) for mention in selected]
    return _build_brackets(spans)


def _build_brackets(spans: list[tuple[Mention, str]]) -> defaultdict[int, list[str]]:
    """Order closing brackets first, so that in `1)|(1` one mention ends where another of its entity starts."""
    brackets: defaultdict[int, list[str]] = defaultdict(list)
    spans = sorted(spans, key=lambda span: get_sort_key(span[0]))
    for mention, id in reversed(spans):
        if mention.end - mention.start > 1:
            brackets[mention.end - 1].append(f"{id})")
    for mention, id in spans:
        brackets[mention.start].append(f"({id})" if mention.end - mention.start == 1 else f"({id}")
    return brackets


def _is_representable(mentions: list[Mention]) -> bool:
    reader = LabelReader()
    for index, brackets in sorted(_build_brackets([(mention, "0") for mention in mentions]).items()):
        reader.read_label("|".join(brackets), index, 0)
    parsed = reader.get_entities()[0].mentions
    return [(mention.start, mention.end) for mention in parsed] == [
        (mention.start, mention.end) for mention in mentions
    ]


def _format_label(word: Word, brackets: list[str]) -> str:
    """Return the original label of `word` if it has the same `brackets` and their order is irrelevant."""
    is_unchanged = word.label and sorted(word.label.split("|")) == sorted(brackets)
    if is_unchanged and not any(f"({bracket[:-1]}" in brackets for bracket in brackets if bracket[0] != "("):
        return word.label
    return "|".join(brackets)
