"""The morphosyntactic tags that a model's tagger predicts for a word."""

from typing import NamedTuple


class WordTags(NamedTuple):
    """Universal Dependencies values, such as `NOUN`, `Masc` and `Sing`; `_` where the word has no such feature."""

    upos: str = "_"
    gender: str = "_"
    number: str = "_"
    person: str = "_"
    verb_form: str = "_"
    mood: str = "_"
    tense: str = "_"
    pron_type: str = "_"
    case: str = "_"
    deprel: str = "_"
    """The relation to the word's parent, without a subtype."""
    upos_probability: float = 1.0
