"""Sentences and words from raw text, and the rules of each language."""
