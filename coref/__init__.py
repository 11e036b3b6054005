"""Coreference resolution: `Resolver` for raw text, and `train`, `score` and `read_corpus` for labelled corpora."""

lazy from coref.corpus.document import Document
lazy from coref.corpus.formats import read_corpus
lazy from coref.inference.result import Result, TextEntity, TextMention
lazy from coref.metrics.scores import Scores
lazy from coref.metrics.scoring import score
lazy from coref.resolver import Resolver
lazy from coref.rewrite.edits import Edit
lazy from coref.training.run import TrainingResult, train
lazy from xlembed.common.errors import UserError

__all__ = [
    "Document",
    "Edit",
    "Resolver",
    "Result",
    "Scores",
    "TextEntity",
    "TextMention",
    "TrainingResult",
    "UserError",
    "read_corpus",
    "score",
    "train",
]
