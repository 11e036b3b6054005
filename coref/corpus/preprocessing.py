"""The pre-processing of Fernandes (2021), section 4.2."""

import re
import unicodedata
from dataclasses import replace

from coref.corpus.document import Document, Entity, Mention, Sentence, Word
from coref.corpus.editing import replace_words
from coref.corpus.formats.conll import detect_layout
from coref.corpus.spans import create_mention, sort_entities
from coref.corpus.zeros import get_overt_indices

_JOINED_NAME = re.compile(r"(?!www\.)[^_@/\[\]]+(?:_[^_@/\[\]]+)+")  # excludes addresses and placeholders
_WORD_SYMBOLS = "%‰§&@#"  # punctuation in Unicode, but pronounced as words


def preprocess_document(document: Document) -> Document:
    """Return a copy of `document` with joined names split and punctuation trimmed from mention boundaries."""
    return trim_punctuation(split_names(document))


def split_names(document: Document) -> Document:
    """Return a copy of `document` in which `Instituto_de_Agronomia` is three words, all within its mentions."""
    parts: dict[int, list[Word]] = {}
    for sentence in document.sentences:
        multiword_indices = {*range(token.start, token.end) for token in sentence.tokens}
        for word_id, index in enumerate(get_overt_indices(document, sentence), 1):
            word = document.words[index]
            if "_" in word.form and _JOINED_NAME.fullmatch(word.form) and index not in multiword_indices:
                parts[index] = _split_word(word, word_id)
    result = replace_words(document, parts)
    for original, sentence in zip(document.sentences, result.sentences, strict=True):
        if sentence.end - sentence.start > original.end - original.start:
            names = (document.words[index].form for index in range(original.start, original.end) if index in parts)
            for name in names if sentence.text and document.text is None else ():
                sentence.text = (sentence.text or "").replace(name, name.replace("_", " "))
            _rewrite_columns(result, sentence)
    return result


def trim_punctuation(document: Document) -> Document:
    """Return a copy of `document` whose mentions neither start nor end with punctuation.

    A mention is unchanged if it is all punctuation, or if trimming would duplicate a mention of another entity.
    """
    span_to_entity = {
        tuple(mention.indices): entity_index
        for entity_index, entity in enumerate(document.entities)
        for mention in entity.mentions
    }
    entities = []
    for entity_index, entity in enumerate(document.entities):
        mentions: dict[tuple[int, ...], Mention] = {}
        for mention in entity.mentions:
            trimmed = _trim_mention(document, mention)
            selected = (
                trimmed if span_to_entity.setdefault(tuple(trimmed.indices), entity_index) == entity_index else mention
            )
            mentions.setdefault(tuple(selected.indices), selected)
        entities.append(Entity(entity.id, list(mentions.values())))
    return replace(document, entities=sort_entities(entities))


def _split_word(word: Word, word_id: int) -> list[Word]:
    forms, lemmas = word.form.split("_"), word.lemma.split("_")
    if len(lemmas) != len(forms) or word.lemma == "_":
        lemmas = ["_"] * len(forms) if word.lemma == "_" else forms
    parts = [replace(word, form=form, lemma=lemma or "_", label="") for form, lemma in zip(forms, lemmas, strict=True)]
    for part in parts[1:]:
        part.misc = "_"
        if word.head != "_":
            part.head, part.deprel, part.deps = str(word_id), "flat", "_" if word.deps == "_" else f"{word_id}:flat"
    parts[0].misc = "|".join(item for item in word.misc.split("|") if item != "SpaceAfter=No") or "_"
    parts[-1].misc = "SpaceAfter=No" if "SpaceAfter=No" in word.misc else "_"
    if word.offsets and word.offsets[1] - word.offsets[0] == len(word.form):
        start = word.offsets[0]
        for part in parts:
            part.offsets = start, start + len(part.form)
            start += len(part.form) + 1
    for part in parts[1:]:
        # Parse and semantic role brackets remain on the first part only, so that they stay balanced.
        part.columns = tuple("*" if "*" in cell or cell.startswith("(") else cell for cell in word.columns)
    return parts


def _rewrite_columns(document: Document, sentence: Sentence) -> None:
    """Update the number, form and lemma cells in the CoNLL-2012 columns of the words of `sentence`."""
    words = document.words
    if not words[0].columns or not all(word.columns for word in words[sentence.start : sentence.end]):
        return
    layout = detect_layout(words[0].columns, document.id)
    first_number = words[sentence.start].columns[layout.number] if layout.number is not None else ""
    for index in range(sentence.start, sentence.end):
        cells = list(words[index].columns)
        cells[layout.form] = words[index].form
        if layout.number is not None and first_number.isdecimal():
            cells[layout.number] = str(int(first_number) + index - sentence.start)
        if layout.lemma is not None and words[index].lemma != "_" and layout.lemma < len(cells):
            cells[layout.lemma] = words[index].lemma
        words[index] = replace(words[index], columns=tuple(cells))


def _trim_mention(document: Document, mention: Mention) -> Mention:
    content = [index for index in mention.indices if not _is_punctuation(document.words[index])]
    if not content:
        return mention
    span = create_mention([index for index in mention.indices if content[0] <= index <= content[-1]])
    head = mention.head if mention.head in span.indices else None
    return replace(mention, start=span.start, end=span.end, gaps=span.gaps, head=head)


def _is_punctuation(word: Word) -> bool:
    if word.empty or word.form in ("", "_"):
        return False
    return all(unicodedata.category(character)[0] == "P" and character not in _WORD_SYMBOLS for character in word.form)
