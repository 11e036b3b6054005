"""Annotation projection: mapping the mentions of a source sentence onto its translation."""
