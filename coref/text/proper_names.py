"""Comparison of proper names by their spelling: variants of one name, acronyms, and names of distinct entities."""

import re
import unicodedata
from collections.abc import Sequence
from functools import lru_cache
from typing import NamedTuple

from rapidfuzz import fuzz

from coref.text.language import WORD_CACHE_SIZE, Language

MIN_ACRONYM_LENGTH = 2
MIN_SPELLING_SIMILARITY = 85
"""Two words with this edit similarity, in percent, are spellings of one word (`Corretja`, `Coretja`)."""

_ROMAN_NUMERAL = re.compile(r"(?=..|[IVX])X{0,3}(IX|IV|V?I{0,3})\.?")
NUMBER_SIGN = re.compile(r"(?i)n\.?[º°]\.?|n\.|núm\.|número|[º°]")


class ProperName(NamedTuple):
    """The parts of a name, in lower case and without accents."""

    title: str
    """The common noun or abbreviation before it (`ministro`, `dr`), if any."""
    words: tuple[str, ...]
    """Its capitalised words."""
    number: str
    """The numeral that ends it (`Pedro II`, `Lei nº 8.078`), if any."""
    is_acronym: bool = False
    has_determiner: bool = False
    """A determiner directly precedes it, so its first word may be a capitalised title (`o Presidente Lula`)."""

    @property
    def acronym(self) -> str | None:
        """Its only word if that is written in capitals, else its initials if it has several words."""
        if self.is_acronym:
            return self.words[0]
        return "".join(word[0] for word in self.words) if len(self.words) >= MIN_ACRONYM_LENGTH else None

    def abbreviates(self, other: ProperName) -> bool:
        """Whether this name is the acronym of `other`."""
        return self.is_acronym and not other.is_acronym and self.acronym == other.acronym

    def is_variant_of(self, other: ProperName) -> bool:
        """Whether one name is a shortened form of the other: a subset of its words, or its acronym."""
        if self.abbreviates(other) or other.abbreviates(self):
            return True
        is_subset = _contains_words(self.words, other.words) or _contains_words(other.words, self.words)
        return is_subset and not self._has_other_number(other)

    def conflicts_with(self, other: ProperName) -> bool:
        """Whether the names cannot refer to one entity.

        Names that are not variants conflict if they differ in their number, share their title or first word, or are
        both full personal names. Others may corefer: `Rússia` and `Moscou`, `o Chefe de Estado` and `Jorge Sampaio`.
        """
        if self._has_other_number(other):
            return not set(self.words).isdisjoint(other.words)
        if self.is_variant_of(other) or self.is_acronym or other.is_acronym:
            return False
        if self.words[0] == other.words[0] or (self.title and self.title == other.title):
            return True
        if self.has_determiner or other.has_determiner or min(len(self.words), len(other.words)) == 1:
            return False
        return self.words[-1] == other.words[-1] or set(self.words).isdisjoint(other.words)

    def _has_other_number(self, other: ProperName) -> bool:
        """Whether both have numbers, and they differ before any year (`8.666` and `8.666/93` are one)."""
        numbers = {name.number.partition("/")[0].replace(".", "") for name in (self, other)}
        return len(numbers) == 2 and "" not in numbers


def parse_proper_name(words: Sequence[str], head: int, language: Language) -> ProperName | None:
    """Return the proper name that starts at index `head` of a mention's `words`; None if there is none, or a list."""
    title = number = ""
    name_words: list[str] = []
    after_connector = has_complement = False
    for index, word in enumerate(words[head:]):
        word_class = language.get_word_class(word)
        if index and NUMBER_SIGN.fullmatch(word):
            continue
        if index and not after_connector and (word[0].isdigit() or (name_words and _ROMAN_NUMERAL.fullmatch(word))):
            number = word.lower().rstrip(".º°")
            break
        if not name_words and ((index == 0 and word_class == "word") or word[:-1].lower() in language.titles):
            title = _fold(word)
        elif word_class == "name":
            name_words.append(word)
        elif name_words and word in language.coordinators:
            if not has_complement:
                return None
        elif name_words and (word_class in ("preposition", "determiner") or word == "&"):
            has_complement = True
        else:
            break
        after_connector = word_class not in ("word", "name")
    if not name_words:
        return ProperName("", (title,), number) if title and number else None
    is_acronym = len(name_words) == 1 and name_words[0].isupper() and len(_fold(name_words[0])) >= MIN_ACRONYM_LENGTH
    return ProperName(title, tuple(map(_fold, name_words)), number, is_acronym, head > 0 and not title)


@lru_cache(WORD_CACHE_SIZE)
def _fold(word: str) -> str:
    """Return the letters and digits of `word`, in lower case and without accents."""
    return "".join(filter(str.isalnum, unicodedata.normalize("NFD", word.lower())))


def _contains_words(words: Sequence[str], subset: Sequence[str]) -> bool:
    return all(any(_is_same_word(word, other) for other in words) for word in subset)


def _is_same_word(first: str, second: str) -> bool:
    if min(len(first), len(second)) == 1:  # an initial
        return first[0] == second[0]
    return first == second or (first[-1] == second[-1] and fuzz.ratio(first, second) >= MIN_SPELLING_SIMILARITY)
