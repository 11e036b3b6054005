"""Corpus file formats."""

from coref.corpus.formats.registry import read_corpus, write_corpus

__all__ = ["read_corpus", "write_corpus"]
