"""Cross-lingual word embeddings: alignment, word translation, evaluation and storage."""

lazy from xlembed.aligner import align
lazy from xlembed.alignment import Alignment, load
lazy from xlembed.evaluation import evaluate
lazy from xlembed.induction import induce
lazy from xlembed.plotting import plot
lazy from xlembed.vector_export import abtt, export
lazy from xlembed.vectors import Vectors, read_vectors

__all__ = ["Alignment", "Vectors", "abtt", "align", "evaluate", "export", "induce", "load", "plot", "read_vectors"]
