"""Language identification, which abstains on short, mixed or unclear text."""

import re
from collections import Counter
from collections.abc import Collection, Iterable, Sequence
from functools import cache
from itertools import islice
from threading import Lock

lazy from py3langid.langid import MODEL_FILE, LanguageIdentifier

from coref.text.language import get_language_name, list_shipped_languages, load_language
from coref.text.markup import find_markup
from coref.text.plain_text import PlainText
from xlembed.common.errors import UserError
from xlembed.common.files import PathName, normalise_unicode

MIN_CHARACTERS = 55
"""A sample with fewer characters is too short to contradict a language."""
MIN_CHARACTERS_FOR_RELATED = 1000
"""The same, between two languages in one of `RELATED_LANGUAGES`."""
RELATED_LANGUAGES = (("pt", "gl"), ("es", "an", "ext"), ("ca", "oc"), ("it", "lij", "vec"), ("en", "pcm"))
"""Groups that the classifier confuses on a few sentences."""
MAX_CORPUS_TEXTS = 200

_MAX_SEGMENTS = 48
_MAX_SEGMENT_WORDS = 30
_MAX_CLAUSE_LENGTH = 600
_MIN_PROBABILITY = 0.95
_MAX_MINORITY_FRACTION = 0.05
"""A text with a larger fraction of its sample in an expected language is mixed."""
_MAX_FOREIGN_FRACTION = 0.25
"""The same, for any other second language."""
_MIN_FUNCTION_WORD_FRACTION = 0.35
_SEGMENT_BOUNDARY = re.compile(r"[.!?:;]\s|[\n\r\"“”«»()。]")
_WORD = re.compile(r"(?<![^\s'‘’¿¡—–，、-])[^\W\d_]++(?=[,.!?…]*+(?:\s|$)|['’—–，、-])")
"""A word of prose, as opposed to a part of an identifier or a path."""
_CODE_LINE = re.compile(r"[={}]|\w[_(]\w|\w\(\)|[a-z]\.[a-z]{2}")
"""Finds source code or log output that no markup identifies, in a line of up to 120 characters."""
_NO_LANGUAGE = "zxx"
_load_lock = Lock()


def detect_language(text: str, candidates: Collection[str] = ()) -> str | None:
    """Return the ISO 639 code of the language of `text`, or None if `text` is short, mixed or unclear.

    `candidates` are the codes that the caller expects. A short text is then assigned to one of them if it clearly
    fits only that one. A text that is clearly in another language still returns that language.
    """
    segments = _sample_segments(text)
    if not segments:
        return None
    if (code := _identify_by_function_words(segments)) in candidates:
        return code
    probabilities = _classify(" ".join(segments))
    best_code = max(probabilities, key=probabilities.__getitem__)
    if best_code not in candidates and _is_clearly_in(best_code, segments, probabilities, candidates):
        return best_code
    support = {code: _sum_related(probabilities, code, exclude=candidates) for code in candidates}
    if not support:
        return None
    code = max(support, key=support.__getitem__)
    rivals = (support[other] * (100 if other in _get_related(code) else 10) for other in candidates if other != code)
    if support[code] < max([0.5, *rivals]):
        return None
    fractions = _measure_fractions(segments)
    return (
        None if any(fractions.get(other, 0) > _MAX_FOREIGN_FRACTION for other in candidates if other != code) else code
    )


def guess_language(text: str, candidates: Sequence[str]) -> str:
    """Return the most probable of the codes `candidates` for `text`, however short or unclear `text` is.

    The result is the first candidate if the classifier knows none of them, or if `text` has no letter.
    """
    sample = " ".join(_sample_segments(text))
    if len(sample) < MIN_CHARACTERS:  # names are then needed as evidence too
        sample = text[:_MAX_CLAUSE_LENGTH]
    if len(candidates) == 1 or not any(map(str.isalpha, sample)):
        return candidates[0]
    probabilities = _classify(sample)
    return max(candidates, key=lambda code: probabilities.get(code, -1))


def check_language(text: str, language_code: str, path: PathName | None = None) -> None:
    """Raise `UserError`, naming `path` and both languages, if `text` is clearly not in the language `language_code`.

    A short or mixed text passes, as does any text if the classifier does not know `language_code`.
    """
    segments = _sample_segments(text)
    if _count_characters(segments) < MIN_CHARACTERS or _identify_by_function_words(segments) == language_code:
        return
    probabilities = _classify(" ".join(segments))
    detected = max(probabilities, key=probabilities.__getitem__)
    if not is_detectable(language_code) or detected == language_code:
        return
    if _is_clearly_in(detected, segments, probabilities, [language_code]):
        raise UserError(
            f"the text is in {get_language_name(detected)} ({detected}), not {get_language_name(language_code)} "
            f"({language_code}); correct the language code or the input",
            path,
        )


def check_corpus_language(texts: Iterable[str], language_code: str, path: PathName | None = None) -> None:
    """Apply `check_language` to the first `MAX_CORPUS_TEXTS` of `texts` together; the rest are not read."""
    check_language("\n\n".join(islice(texts, MAX_CORPUS_TEXTS)), language_code, path)


def is_detectable(language_code: str) -> bool:
    """Return whether the classifier knows the language `language_code`. It knows every shipped language."""
    return language_code in _load_function_words() or language_code in _get_classifier().labels


def _sample_segments(text: str) -> list[str]:
    """Return evenly spaced clauses of `text` in lower case, without names, numbers, code or markup."""
    lines = PlainText(text, find_markup(text)).text.splitlines()
    prose = "\n".join(line for line in lines if len(line) > 120 or not _CODE_LINE.search(line))
    clauses = [clause for clause in dict.fromkeys(_SEGMENT_BOUNDARY.split(prose)) if clause.strip()]
    segments = []
    for clause in _sample_evenly(clauses, 4 * _MAX_SEGMENTS):
        clause = normalise_unicode(clause[:_MAX_CLAUSE_LENGTH])
        words = _WORD.findall(clause.lower() if clause.isupper() else clause)
        words = [word.lower() for index, word in enumerate(words) if not word[0].isupper() or index == 0]
        if len(words) > 1 or (words and not words[0].isascii() and len(words[0]) > 15):  # a script without spaces
            segments.append(" ".join(words[:_MAX_SEGMENT_WORDS]))
    return _sample_evenly(segments, _MAX_SEGMENTS)


def _sample_evenly(items: list[str], count: int) -> list[str]:
    return items if len(items) <= count else [items[index * len(items) // count] for index in range(count)]


def _count_characters(segments: Sequence[str]) -> int:
    return sum(map(len, segments))


def _identify_by_function_words(segments: Sequence[str]) -> str | None:
    """Return the shipped language whose function words dominate `segments`, or None.

    This only ever confirms an expected language. It saves loading the classifier, which takes 0.6 s and 100 MB.
    """
    words = " ".join(segments).split()
    matches = {
        code: {index for index, word in enumerate(words) if word in function_words}
        for code, function_words in _load_function_words().items()
    }
    best_code = max(matches, key=lambda code: len(matches[code]))
    best = matches.pop(best_code)
    is_dominant = all(len(best - other) > 3 * len(other - best) for other in matches.values())
    return best_code if is_dominant and len(best) >= _MIN_FUNCTION_WORD_FRACTION * len(words) else None


def _is_clearly_in(
    code: str, segments: Sequence[str], probabilities: dict[str, float], expected: Collection[str]
) -> bool:
    """Return whether `segments` are long enough, are in the language `code`, and are hardly in any of `expected`."""
    related = _get_related(code)
    min_characters = MIN_CHARACTERS_FOR_RELATED if any(other in related for other in expected) else MIN_CHARACTERS
    if code == _NO_LANGUAGE or _count_characters(segments) < min_characters:
        return False
    if _sum_related(probabilities, code, exclude=expected) < _MIN_PROBABILITY:
        return False
    fractions = _measure_fractions(segments)
    if any(fractions.get(other, 0) > _MAX_MINORITY_FRACTION for other in expected):
        return False
    return all(fraction <= _MAX_FOREIGN_FRACTION for other, fraction in fractions.items() if other not in related)


def _measure_fractions(segments: Sequence[str]) -> dict[str, float]:
    """Return the fraction of the characters of `segments` that the classifier confidently assigns to each language."""
    lengths = Counter[str]()
    for segment in segments:
        code, probability = _get_classifier().classify(segment)
        if probability >= 0.5:
            lengths[code] += len(segment)
    return {code: length / _count_characters(segments) for code, length in lengths.items()}


def _get_related(code: str) -> tuple[str, ...]:
    return next((group for group in RELATED_LANGUAGES if code in group), (code,))


def _sum_related(probabilities: dict[str, float], code: str, exclude: Collection[str]) -> float:
    """Return the probability of `code` plus that of its related languages that are not in `exclude`."""
    return sum(probabilities.get(other, 0) for other in _get_related(code) if other == code or other not in exclude)


def _classify(text: str) -> dict[str, float]:
    return dict(_get_classifier().rank(text))


def _get_classifier() -> LanguageIdentifier:
    with _load_lock:  # concurrent first calls load one copy; classification itself mutates nothing
        return _load_classifier()


@cache
def _load_classifier() -> LanguageIdentifier:
    return LanguageIdentifier.from_model_file(MODEL_FILE, norm_probs=True)


@cache
def _load_function_words() -> dict[str, frozenset[str]]:
    return {code: load_language(code).function_words for code in list_shipped_languages()}
