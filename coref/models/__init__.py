"""The coreference models and their parts."""
