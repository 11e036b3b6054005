"""Removal of coreference labels or of all annotations from a document."""

from dataclasses import replace

from coref.corpus.document import Document, MultiwordToken, Sentence, Word
from coref.corpus.editing import remove_empty_nodes
from coref.corpus.misc import pop_attribute

LINK_ATTRIBUTES = ("Bridge", "SplitAnte")
"""The MISC attributes whose values contain entity ids."""


def remove_coreference(document: Document) -> Document:
    """Return `document` without entities, bridging links and split antecedents. Empty nodes, tags and parses remain."""
    words = []
    for word in document.words:
        misc = word.misc
        for name in LINK_ATTRIBUTES:
            misc, _ = pop_attribute(misc, name)
        words.append(word if misc == word.misc and not word.label else replace(word, misc=misc, label=""))
    sentences = [replace(sentence, incomplete=False) for sentence in document.sentences]
    return replace(document, words=words, sentences=sentences, entities=[], entity_fields=())


def strip_annotations(document: Document) -> Document:
    """Return `document` with only its overt words, their spacing and offsets, and the sentence and document ids."""
    document = remove_empty_nodes(replace(document, entities=[]))
    words = [Word(word.form, misc=_extract_spacing(word.misc), offsets=word.offsets) for word in document.words]
    sentences = [
        Sentence(
            sentence.start,
            sentence.end,
            sentence.id,
            sentence.text,
            [
                MultiwordToken(token.form, token.start, token.end, _extract_spacing(token.misc))
                for token in sentence.tokens
            ],
        )
        for sentence in document.sentences
    ]
    return Document(
        document.id,
        words,
        sentences,
        style=document.style,
        text=document.text,
        has_explicit_id=document.has_explicit_id,
    )


def _extract_spacing(misc: str) -> str:
    return "SpaceAfter=No" if "SpaceAfter=No" in misc else "_"
