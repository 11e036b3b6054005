"""Detokenisation: syntactic words back to standard spelling and spacing."""

import re
from collections.abc import Container, Iterator, Sequence

from coref.text.language import OPEN_CLASSES, Language, normalise_case
from coref.text.rules import has_suffix
from coref.text.splitting import expand_clitic, match_case, restore_verb_suffix, split_word
from coref.text.tokenizer import Token

_NO_SPACE_BEFORE = re.compile(r"[.,;:!?…%)\]}»”’]+")
_NO_SPACE_AFTER = frozenset("([{«“‘¿¡")
_STRAIGHT_QUOTES = ('"', "'")
_PHRASE_OPENERS = ('"', "“", "«", "(")


def join(words: Sequence[str], language: Language, glued: Container[int] = ()) -> list[Token]:
    """Return the tokens that spell the sentence `words` in `language`, with offsets into `text_of` the result.

    The tokens' `words`, concatenated, equal `words`. No space precedes a word whose index is in `glued`.
    """
    tokens: list[Token] = []
    open_quotes: set[str] = set()
    offset, word_index, is_attached = 0, 0, True
    for form, token_words in _iter_tokens(words, language):
        is_closing = form in open_quotes or _NO_SPACE_BEFORE.fullmatch(form)
        would_merge = form == "." and tokens and tokens[-1].form in (".", "...")
        if form and not is_attached and word_index not in glued and (would_merge or not is_closing):
            offset += 1
        tokens.append(Token(form, offset, offset + len(form), token_words))
        offset, word_index = offset + len(form), word_index + len(token_words)
        if form in _STRAIGHT_QUOTES:
            open_quotes ^= {form}
        if form:
            is_elided = form[-1] in "'’" and form[:-1].lower() in language.rules.elisions.split()
            is_attached = form in _NO_SPACE_AFTER or form in open_quotes or is_elided
    return tokens


def text_of(tokens: Sequence[Token]) -> str:
    """Return the text that the offsets of `tokens`, a result of `join`, index."""
    segments, offset = [], 0
    for token in tokens:
        segments.append(" " * (token.start - offset) + token.form)
        offset = token.end
    return "".join(segments)


def contract_words(first: str, second: str, language: Language) -> str | None:
    """Return the obligatory contraction of the words `first` and `second` in `language`, or None."""
    if second[:1].isupper() and not (first.isupper() and second.isupper() and len(first + second) > 2):
        return None  # an article that is part of a name: `de El País`
    form = language.contracted.get((first.lower(), second.lower()))
    return form and match_case(first + second, form)


def attach_clitics(verb: str, clitics: Sequence[str], language: Language) -> str:
    """Return `verb` with `clitics` attached as `language` spells it: `dárselo` for `dar se lo`."""
    rules = language.rules.clitics
    if not clitics:
        return verb
    separator = "-" if rules.hyphen else ""
    fused_forms = {words: form for form, words in rules.fused.items() if " " in words}
    first_clitic = rules.nasal_forms.get(clitics[0], clitics[0]) if has_suffix(verb, rules.nasal_ending) else clitics[0]
    suffix = fused_forms.get(" ".join(clitics)) or separator.join([first_clitic, *clitics[1:]])
    if has_suffix(verb, rules.apostrophe_ending):
        for form, words in rules.fused.items():
            if form.startswith("'") and words == suffix:
                return verb + form
    is_clipping = clitics[0] in language.clipping
    future = re.fullmatch(rules.clipped_future_verb if is_clipping else rules.future_verb, verb)
    if future and future.lastindex:
        verb, suffix = verb[: future.end(1)], suffix + separator + verb[future.end(1) :]
    vowel = re.search(rules.accent_before_one if len(clitics) == 1 else rules.accent_before_several, verb)
    if vowel:
        verb = verb[: vowel.start()] + rules.accented_vowels.get(vowel[0], vowel[0]) + verb[vowel.end() :]
    return (_clip_verb(verb, language) if is_clipping else verb) + separator + suffix


def _clip_verb(verb: str, language: Language) -> str:
    """The inverse of `restore_verb_suffix`. A `verb` that is already clipped is returned unchanged."""
    if restore_verb_suffix(verb, language) == verb:
        key = f"^{verb.lower()}"
        for clipped_suffix, full_suffix in language.rules.clitics.clipped_endings.items():
            if key.endswith(f"^{full_suffix}" if clipped_suffix.startswith("^") else full_suffix):
                stem = key.removesuffix(full_suffix).removeprefix("^")
                return match_case(verb, stem + clipped_suffix.removeprefix("^"))
    return verb


def _iter_tokens(words: Sequence[str], language: Language) -> Iterator[tuple[str, tuple[str, ...]]]:
    """Yield the form of each token, and the elements of `words` that it spells."""
    spellings = language.rules.spellings
    index = 0
    while index < len(words):
        word = spellings.get(words[index], words[index])
        next_word = words[index + 1] if index + 1 < len(words) else ""
        end = index + 2
        if form := contract_words(word, spellings.get(next_word, next_word), language):
            pass
        elif language.rules.clitics.hyphen and language.contractions.get(word.lower(), ())[1:] == (next_word,):
            form = word  # Corref-PT repeats the article: `da a`
        else:
            end = _find_clitics_end(words, index, language)
            form = attach_clitics(word, [clitic.removeprefix("-") for clitic in words[index + 1 : end]], language)
        yield form, tuple(words[index:end])
        index = end


def _find_clitics_end(words: Sequence[str], verb_index: int, language: Language) -> int:
    """Return the index after the last clitic that attaches to `words[verb_index]`."""
    end = verb_index + 1
    if not words[verb_index][-1:].isalpha():
        return end
    while end < len(words) and _is_enclitic(words, verb_index, end, language):
        end += 1
    return end


def _is_enclitic(words: Sequence[str], verb_index: int, index: int, language: Language) -> bool:
    word, rules = words[index], language.rules.clitics
    if word.startswith("-"):
        return bool(expand_clitic(word[1:], language))
    if word not in language.clitics:
        return False
    if word in language.clipping:
        return True
    next_word = words[index + 1] if index + 1 < len(words) else "."
    next_class = language.get_word_class(next_word)
    if language.get_word_class(word) == "determiner" or word in rules.article_like.split():
        # `hacer la casa`, `hacer lo que`: it is a pronoun only before a word that cannot follow an article
        if next_word in (*_PHRASE_OPENERS, *rules.after_article.split()):
            return False
        if next_class not in ("punctuation", "preposition", "determiner"):
            return False
        if normalise_case(word) in language.rules.classes.preposition.split() and next_class != "punctuation":
            return False
    if not rules.hyphen:
        verb, *clitics = words[verb_index : index + 1]
        is_name = verb_index > 1 and verb[0].isupper()
        return not is_name and split_word(attach_clitics(verb, clitics, language), language) == (verb, *clitics)
    if language.get_word_class(words[verb_index]) not in (*OPEN_CLASSES, "auxiliary"):
        return False
    if language.get_word_class(word) == "reflexive":  # `se` is also the conjunction "if"
        return next_class in ("punctuation", "preposition")
    return next_class not in ("word", "auxiliary", "name", "number") and word not in language.contractions
