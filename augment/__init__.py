"""Translation of an annotated corpus, with annotation projection."""

from augment.settings import Settings
lazy from augment.counts import Counts
lazy from augment.engine import Engine
lazy from augment.pairs import align_pairs
lazy from augment.translation import export_sentences, translate_corpus

__all__ = ["Counts", "Engine", "Settings", "align_pairs", "export_sentences", "translate_corpus"]
