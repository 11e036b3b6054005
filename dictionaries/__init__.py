"""Seed dictionaries."""
