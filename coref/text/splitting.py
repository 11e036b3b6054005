"""Split a token into its syntactic words: contractions, and verbs with clitics."""

import re
import unicodedata
from functools import cache, lru_cache

from coref.text.language import WORD_CACHE_SIZE, Language, normalise_case
from coref.text.rules import has_suffix
from xlembed.common.files import normalise_unicode

_MAX_CLITICS = 3
_MAX_TOKEN_LENGTH = 100
_MIN_UPPER_CASE_VERB_LENGTH = 5
"""A shorter upper-case word before a two-letter clitic is an acronym with a state code (`PT-SE`)."""
_PATH_CHARACTER = re.compile(r"[/\\@#]")


@lru_cache(WORD_CACHE_SIZE)
def split_word(form: str, language: Language) -> tuple[str, ...]:
    """Return the Universal Dependencies words of the token `form`: `de o` for `do`, `dar se lo` for `dárselo`."""
    if len(form) > _MAX_TOKEN_LENGTH:
        return (form,)
    composed = normalise_unicode(form).replace("’", "'")
    if words := language.contractions.get(composed.lower()):
        return tuple(match_case(composed, " ".join(words)).split())
    split_clitics = _split_hyphenated if language.rules.clitics.hyphen else _split_suffixed
    return split_clitics(composed, language) or (form,)


def is_homograph(previous_word: str, form: str, next_word: str, language: Language) -> bool:
    """Return whether `previous_word` or `next_word` shows that `form` only resembles a contraction (`não consigo`)."""
    rule = language.ambiguous.get(form) or language.ambiguous.get(form.lower())
    if rule is None:
        return False
    return bool(
        re.fullmatch(rule.whole_after, normalise_case(previous_word) or previous_word)
        or re.fullmatch(rule.whole_before, normalise_unicode(next_word))
    )


def match_case(model: str, text: str) -> str:
    """Return `text` in upper case or with an initial capital, if `model` is written so."""
    if len(model) > 1 and model.isupper():
        return text.upper()
    return capitalise_first(text) if model[:1].isupper() else text


def capitalise_first(text: str) -> str:
    """Return `text` with its first character in upper case and the rest unchanged."""
    return text[:1].upper() + text[1:]


def expand_clitic(form: str, language: Language) -> tuple[str, ...]:
    """Return the clitics that `form` spells at the end of a verb; empty if it is not a clitic."""
    key = form.lower()
    if clitics := language.rules.clitics.fused.get(key):
        return tuple(match_case(form, clitics).split())
    return (form,) if key in language.clitics else ()


def restore_verb_suffix(verb: str, language: Language) -> str:
    """Return the full form of a `verb` that lost its last consonant before a clitic: `levar` for `levá`."""
    key = f"^{verb.lower()}"
    for clipped_suffix, full_suffix in language.rules.clitics.clipped_endings.items():
        if key.endswith(clipped_suffix):
            return match_case(verb, (key.removesuffix(clipped_suffix) + full_suffix).removeprefix("^"))
    return verb


def _split_hyphenated(form: str, language: Language) -> tuple[str, ...] | None:
    rules = language.rules.clitics
    segments = form.split("-")
    stem, apostrophe, suffix = segments[-1].rpartition("'")
    if stem and (apostrophe + suffix).lower() in rules.fused:
        segments[-1:] = stem, apostrophe + suffix
    if len(segments) == 1 or re.fullmatch(rules.not_verbs, form.lower()):
        return None
    is_future = len(segments) > 2 and segments[-1].lower() in rules.future_endings.split()
    future_suffix = segments.pop() if is_future else ""
    clitics: tuple[str, ...] = ()
    while len(segments) > 1 and segments[-1] != segments[-1].title():  # `Série-A` is a name
        if not (expanded := expand_clitic(segments[-1], language)):
            break
        clitics = expanded + clitics
        segments.pop()
    verb = "-".join(segments)
    if not clitics or not verb[-1:].isalpha() or _PATH_CHARACTER.search(verb):
        return None
    is_short_upper_case = form.isupper() and len(verb) < _MIN_UPPER_CASE_VERB_LENGTH
    if is_short_upper_case and len(clitics[0]) < 3 and clitics[0].lower() not in language.clipping:
        return None
    if future_suffix:
        stem = verb.lower()
        if not stem.endswith(rules.future_stem_ending):
            stem = stem[:-1] + unicodedata.normalize("NFD", stem[-1])[0] + rules.future_stem_ending
        verb = match_case(verb, stem + future_suffix.lower())
    return verb, *clitics


def _split_suffixed(form: str, language: Language) -> tuple[str, ...] | None:
    rules = language.rules.clitics
    if not form.isalpha() or re.fullmatch(rules.not_verbs, form.lower()):
        return None
    suffixes = _list_clitic_suffixes(language)
    splits: list[tuple[str, ...]] = [(form,)]
    longest_split = None
    for _ in range(_MAX_CLITICS):
        splits = [
            (verb[: -len(suffix)], verb[-len(suffix) :], *clitics)
            for verb, *clitics in splits
            for suffix in suffixes
            if verb.lower().endswith(suffix)
        ]
        longest_split = next(
            (split for split in splits if re.fullmatch(rules.host, "+".join(split).lower())), longest_split
        )
    if longest_split is None:
        return None
    verb, *clitics = longest_split
    if not has_suffix(verb.lower(), rules.keeps_accent):
        for plain, accented in rules.accented_vowels.items():
            verb = verb.replace(accented, plain).replace(accented.upper(), plain.upper())
    return verb, *[*expand_clitic(clitic, language) for clitic in clitics]


@cache
def _list_clitic_suffixes(language: Language) -> list[str]:
    return sorted(language.clitics | language.rules.clitics.fused.keys())
