"""Corpus statistics."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field

from coref.corpus.document import Document
from coref.corpus.formats import read_corpus
from coref.corpus.overlap import NearDuplicate, find_near_duplicates
from xlembed.common.files import PathName


@dataclass(slots=True)
class Statistics:
    """Counts over documents. `words` excludes empty nodes. The fields are keys of `coref stats --json`."""

    documents: int = 0
    sentences: int = 0
    incomplete_sentences: int = 0
    words: int = 0
    longest_document: int = 0
    empty_nodes: int = 0
    entities: int = 0
    singletons: int = 0
    mentions: int = 0
    zero_mentions: int = 0
    discontinuous_mentions: int = 0
    words_in_mentions: int = 0
    styles: list[str] = field(default_factory=list)

    def add_document(self, document: Document) -> None:
        """Add the counts of `document`."""
        word_count = sum(not word.empty for word in document.words)
        self.documents += 1
        self.sentences += len(document.sentences)
        self.incomplete_sentences += sum(sentence.incomplete for sentence in document.sentences)
        self.words += word_count
        self.longest_document = max(self.longest_document, word_count)
        self.empty_nodes += len(document.words) - word_count
        self.entities += len(document.entities)
        self.singletons += sum(len(entity.mentions) == 1 for entity in document.entities)
        for _, mention in document.iter_mentions():
            mention_length = sum(not document.words[index].empty for index in mention.indices)
            self.mentions += 1
            self.zero_mentions += mention_length == 0
            self.discontinuous_mentions += bool(mention.gaps)
            self.words_in_mentions += mention_length
        if document.style and document.style not in self.styles:
            self.styles.append(document.style)

    @property
    def words_per_mention(self) -> float:
        """The mean length of the non-zero mentions, in overt words."""
        return self.words_in_mentions / max(self.mentions - self.zero_mentions, 1)


@dataclass(frozen=True, slots=True)
class CorpusReport:
    """Statistics of several corpora, of which the first is treated as the training data."""

    total: Statistics
    corpora: list[Statistics]
    near_duplicates: list[NearDuplicate]
    """The documents of the other corpora that nearly duplicate the training data."""


def survey(
    paths: Sequence[PathName], format: str | None = None, encoding: str = "utf-8", language: str | None = None
) -> CorpusReport:
    """Compute the statistics of each corpus in `paths`, and find near-duplicates of the first in the others.

    `format`, `encoding` and `language` are passed to `read_corpus`, and each corpus is read once. Raises `UserError`
    if a corpus is invalid.
    """
    total, corpora = Statistics(), [Statistics() for _ in paths]

    def count_documents(documents: Iterable[Document], statistics: Statistics) -> Iterable[Document]:
        for document in documents:
            statistics.add_document(document)
            total.add_document(document)
            yield document

    training, *candidates = (
        count_documents(read_corpus(path, format, encoding, language), statistics)
        for path, statistics in zip(paths, corpora, strict=True)
    )
    return CorpusReport(total, corpora, find_near_duplicates(training, (*documents for documents in candidates)))
