"""Counts of the data omitted by formats that store little more than words and spans."""

from collections import Counter
from collections.abc import Collection

from coref.corpus.document import Document


def count_omissions(document: Document, omitted: Counter[str], supported: Collection[str] = ()) -> None:
    """Add to `omitted` the counts of the data in `document` other than words, spans and the `supported` kinds."""
    words, sentences = document.words, document.sentences
    mentions = [mention for _, mention in document.iter_mentions()]
    counts = {
        "zero mentions": sum(all(words[index].empty for index in mention.indices) for mention in mentions),
        "gaps in mentions": sum(any(not words[index].empty for index in mention.gaps) for mention in mentions),
        "mention heads": sum(mention.head is not None for mention in mentions),
        "mention attributes": sum(len(mention.attributes) for mention in mentions),
        "confidences": sum(mention.confidence is not None for mention in mentions),
        "empty nodes": sum(word.empty for word in words),
        "lemmas and tags": sum((word.lemma, word.upos, word.xpos, word.feats) != ("_",) * 4 for word in words),
        "dependencies": sum(word.head != "_" for word in words),
        "MISC values": sum(word.misc not in ("_", "SpaceAfter=No") for word in words),
        "character offsets": sum(word.offsets is not None for word in words),
        "multiword tokens": sum(len(sentence.tokens) for sentence in sentences),
        "sentence ids": sum(sentence.id is not None for sentence in sentences),
        "speakers": sum(sentence.speaker is not None for sentence in sentences),
        "comments": sum(len(sentence.comments) for sentence in sentences),
        "fields of JSON records": len(document.record),
    }
    omitted.update({kind: count for kind, count in counts.items() if kind not in supported})
