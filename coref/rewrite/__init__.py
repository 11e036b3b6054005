"""Replacement of pronouns by the names of their entities."""
