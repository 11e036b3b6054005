"""The normalised words that models read, which do not depend on a corpus's or a text's tokenisation."""

import re
from collections.abc import Sequence
from functools import lru_cache

from coref.text.language import WORD_CACHE_SIZE, Language
from coref.text.splitting import capitalise_first, expand_clitic, is_homograph, restore_verb_suffix, split_word
from coref.text.tokenizer import DASHES, compile_token_pattern
from xlembed.common.files import normalise_unicode

_PUNCTUATION_FORMS = frozendict({"…": "..."} | dict.fromkeys("\"'“”„‘’«»‹›`´", '"') | dict.fromkeys(DASHES, "-"))
_MAX_CODE_LENGTH = 40
_WORD_INTERNAL_FORMS = str.maketrans({"’": "'", "´": "'", "`": "'", "‐": "-", "‑": "-", "\u00ad": None})


def normalise(words: Sequence[str], language: Language) -> list[tuple[str, int]]:
    """Return the normalised words of the sentence `words`, each with the index of its source in `words`."""
    tokens = [(form, index) for index, word in enumerate(words) for form in _tokenize_word(word, language)]
    normalised: list[tuple[str, int]] = []
    for token_index, (form, source_index) in enumerate(tokens):
        token_words = split_word(form.removeprefix("-") or form, language)
        if len(token_words) > 1 and not form.startswith("-"):
            previous_word = normalised[-1][0] if normalised else ""
            next_word = tokens[token_index + 1][0] if token_index + 1 < len(tokens) else ""
            token_words = _split_in_context(previous_word, form, next_word, language)
        elif len(form) > 1 and form.startswith("-"):
            token_words = expand_clitic(form[1:], language)
        for word in token_words:
            if normalised and word in language.clipping:
                normalised[-1] = restore_verb_suffix(normalised[-1][0], language), normalised[-1][1]
            normalised.append((word, source_index))
    _restore_capital(normalised, language)
    _detach_full_stop(normalised)
    return normalised


@lru_cache(WORD_CACHE_SIZE)
def _tokenize_word(word: str, language: Language) -> tuple[str, ...]:
    """Return the tokens of a corpus `word`, which may include punctuation. A clitic keeps its leading hyphen."""
    word = normalise_unicode(language.rules.spellings.get(word, word))
    if word.startswith("-") and expand_clitic(word[1:], language):
        return (word,)
    if len(word) > 2 and word[0] == word[-1] == "`" and (identifier := "_".join(re.findall(r"[^\W_]+", word))):
        is_opaque = (
            split_word(identifier, language) == (identifier,) and identifier.lower() not in language.function_words
        )
        return (identifier[:_MAX_CODE_LENGTH] if is_opaque else f"{identifier}_",)  # inline code is one open-class word
    forms = compile_token_pattern(language).findall(word)
    return tuple(filter(None, (_PUNCTUATION_FORMS.get(form) or form.translate(_WORD_INTERNAL_FORMS) for form in forms)))


def _split_in_context(previous_word: str, form: str, next_word: str, language: Language) -> tuple[str, ...]:
    """Return the words of `form`, without one that the corpus repeats beside it (`da a`, `em nos`)."""
    if is_homograph(previous_word, form, next_word, language):
        return (form,)
    words = split_word(form, language)
    if form.lower() in language.contractions and language.rules.clitics.hyphen:
        if next_word == words[-1]:
            return words[:-1]
        if previous_word == words[0] and previous_word != words[-1]:
            return words[1:]
    return words


def _restore_capital(words: list[tuple[str, int]], language: Language) -> None:
    """Capitalise a sentence-initial split contraction in place, since Corref-PT writes it in lower case."""
    first = next((index for index, (word, _) in enumerate(words[:-1]) if word[0].isalnum()), None)
    if first is not None and (words[first][0], words[first + 1][0]) in language.contracted:
        words[first] = capitalise_first(words[first][0]), words[first][1]


def _detach_full_stop(words: list[tuple[str, int]]) -> None:
    """Split the full stop from a sentence-final abbreviation, in place."""
    if words:
        word, source_index = words[-1]
        if word.endswith(".") and word[-2:-1].isalpha():
            words[-1:] = (word[:-1], source_index), (".", source_index)
