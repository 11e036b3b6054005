"""Training corpora, their examples, and the sampling of an epoch."""

import random
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple, Self

from coref.corpus.document import Document
from coref.corpus.formats.registry import detect_format, list_corpus_files, read_corpus
from coref.corpus.offsets import get_sentence_text
from coref.corpus.plain import strip_annotations
from coref.corpus.view import build_view
from coref.models.example import ModelInput, ProvidedMentions, Spans
from coref.models.labels import Labels, label_provided_mentions
from coref.models.mentions.parser import Parser
from coref.text.detection import check_corpus_language
from coref.text.language import Language
from xlembed.common.errors import UserError
from xlembed.common.files import PathName

DEV_FRACTION = 0.2
MAX_HELD_OUT_DOCUMENTS = 50


class TrainingExample(NamedTuple):
    """One training document."""

    input: ModelInput
    labels: Labels
    provided: Spans
    style: str


@dataclass(frozen=True)
class Corpus:
    language: Language
    path: PathName
    format: str
    documents: list[Document]

    @classmethod
    def read(cls, role: str, lang: str, language: Language, path: PathName, format: str | None, encoding: str) -> Self:
        """Read the corpus `path` for the option `role`: `train`, `pretrain`, `dev`, `treebank` or `text`.

        `lang` is the code or file that the user gave, and `language` the rules that the model uses for it.
        Raises `UserError` if it lacks what its role needs, or if a `text` is not in `language`.
        """
        format = None if role == "text" else format
        documents = list(read_corpus(path, format, encoding, lang, labels="gold"))
        if role == "text":
            documents = [document for document in documents if any(word.form.isalpha() for word in document.words)]
            if not documents:
                raise UserError("--text has no words; pass running text in the target language", path)
            check_corpus_language(map(_get_text, documents), language.code, path)
        elif role == "treebank":
            if all(word.upos == "_" for document in documents for word in document.words):
                raise UserError("--treebank has no UPOS tags; pass a Universal Dependencies file", path)
        elif not any(document.entities for document in documents):
            raise UserError(f"--{role} has no coreference labels; pass a labelled corpus", path)
        return cls(language, path, detect_format(list_corpus_files(path, format)[0], format), documents)

    @cached_property
    def inputs(self) -> list[ModelInput]:
        """The model input of each non-empty document."""
        views = (build_view(document, self.language) for document in self.documents)
        return [ModelInput(view) for view in views if view.words]

    def strip_annotations(self) -> Self:
        """Return a copy with tokens only, whose `inputs` correspond one to one to those of this corpus."""
        return replace(self, documents=list(map(strip_annotations, self.documents)))

    def hold_out(self, eligible: Sequence[int]) -> tuple[Self, Self] | None:
        """Split off a dev part among the documents at `eligible`, for any seed the same; None if there is just one."""
        if len(eligible) < 2:
            return None
        count = max(1, min(MAX_HELD_OUT_DOCUMENTS, round(DEV_FRACTION * len(eligible))))
        held_out = set(random.Random(0).sample(eligible, count))
        train, dev = (
            [document for index, document in enumerate(self.documents) if (index in held_out) == is_dev]
            for is_dev in (False, True)
        )
        return replace(self, documents=train), replace(self, documents=dev)


def _get_text(document: Document) -> str:
    return document.text or " ".join(get_sentence_text(document, sentence) for sentence in document.sentences)


def build_examples(corpus: Corpus, parser: Parser | None = None) -> list[TrainingExample]:
    """Return the examples of `corpus`. Their provided mentions are those of `parser` or else the gold ones."""
    examples = []
    for model_input in corpus.inputs:
        view = model_input.view
        mentions = parser.find_mentions(view) if parser else [mention for _, mention in view.document.iter_mentions()]
        provided = label_provided_mentions(view, ProvidedMentions.locate(view, mentions))
        examples.append(TrainingExample(model_input, Labels.from_view(view), provided, view.document.style))
    return examples


def build_treebank_examples(corpus: Corpus, style: str) -> list[TrainingExample]:
    """Return examples in `style` that train on the tags and parses of `corpus`, and give no coreference loss."""
    return [
        TrainingExample(model_input, Labels.from_view(model_input.view).remove_mentions(), Spans.from_spans([]), style)
        for model_input in corpus.inputs
    ]


def sample_epoch(
    corpora: Sequence[list[TrainingExample]], sampling_exponent: float, rng: random.Random
) -> list[TrainingExample]:
    """Return one shuffled epoch. A corpus's share is its size to `sampling_exponent`; the largest is read once."""
    sizes = [sum(len(example.input) for example in corpus) for corpus in corpora]
    examples = []
    for corpus, size in zip(corpora, sizes, strict=True):
        repeats, remainder = divmod(round(len(corpus) * (size / max(sizes)) ** (sampling_exponent - 1)), len(corpus))
        examples += corpus * repeats + rng.sample(corpus, remainder)
    rng.shuffle(examples)
    return examples
