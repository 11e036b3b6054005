"""The options of a bootstrap run, and the validation of its corpus and raw text."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import islice
from pathlib import Path

from coref.corpus.document import Document
from coref.corpus.formats import read_corpus
from coref.corpus.offsets import TextOffsets
from coref.text.detection import MAX_CORPUS_TEXTS, check_corpus_language
from coref.text.language import load_language
from xlembed.common.errors import UserError


@dataclass(frozen=True)
class BootstrapOptions:
    """The arguments of `bootstrap` that determine the pipeline, with absolute paths."""

    corpus: Path
    source: str
    target: str
    text: tuple[Path, ...]
    vectors: tuple[Path, ...]
    """The source and target vector files, or empty."""
    translator: str
    dictionary: Path | None
    encoder: str | None
    device: str | None
    format: str | None
    encoding: str
    text_field: str | None

    def read_text(self, path: Path) -> Iterator[Document]:
        """Yield the non-empty documents of the raw text at `path`."""
        documents = read_corpus(path, None, self.encoding, self.target, self.text_field)
        return (document for document in documents if document.words)


@dataclass(frozen=True)
class CorpusSize:
    """The size of the labelled corpus."""

    document_count: int
    word_count: int
    labelled_indices: list[int]
    """The indices of the documents that have entities."""


def validate_corpus(options: BootstrapOptions) -> CorpusSize:
    """Read `options.corpus` and return its size.

    Raises `UserError` if it is invalid, has fewer than two labelled documents, or is not in `options.source`.
    """
    word_counts, labelled_indices, texts = [], [], []
    for index, document in enumerate(read_corpus(options.corpus, options.format, options.encoding, options.source)):
        word_counts.append(len(document.words))
        if document.entities:
            labelled_indices.append(index)
        if index < MAX_CORPUS_TEXTS:
            texts.append(TextOffsets.from_document(document).text)
    if not labelled_indices:
        raise UserError(
            "the corpus has no coreference labels; pass a labelled corpus, and raw text with --text", options.corpus
        )
    if len(labelled_indices) == 1:
        raise UserError(
            "the corpus has one labelled document, so none can be held out; split it into several", options.corpus
        )
    check_corpus_language(texts, load_language(options.source).code, options.corpus)
    return CorpusSize(len(word_counts), sum(word_counts), labelled_indices)


def validate_text(options: BootstrapOptions) -> None:
    """Raise `UserError` if one of `options.text` is empty, or is clearly not in `options.target`."""
    for path in options.text:
        texts = [
            TextOffsets.from_document(document).text for document in islice(options.read_text(path), MAX_CORPUS_TEXTS)
        ]
        if not texts:
            raise UserError("--text has no words; pass raw text in the target language", path)
        check_corpus_language(texts, load_language(options.target).code, path)
