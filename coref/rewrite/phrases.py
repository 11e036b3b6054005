"""The boundaries of proper names and short noun phrases, from part-of-speech tags."""

import re
from collections.abc import Container

from coref.rewrite.passage import NOUNS, Passage, WordNode
from coref.text.proper_names import NUMBER_SIGN

_JOINING_SYMBOLS = frozenset({"&", "/", "+", "-"})
_NUMBER = re.compile(r"\d[\d.,/-]*[º°ª]?(-?[A-Z])?")


def is_name_word(word: WordNode) -> bool:
    """Return whether `word` can be a part of a proper name."""
    if word.upos == "PROPN":
        return word.form[0].isalnum() or word.form[0] in "[{<@#`"
    is_content_word = word.upos in ("NOUN", "ADJ", "NUM", "X", "SYM") and word.form[0].isupper()
    return is_content_word and not word.is_initial and not word.is_in_upper_case_text


def is_adjective(word: WordNode) -> bool:
    """Return whether `word` is an attributive adjective."""
    return word.upos == "ADJ" and word.tags.deprel in ("amod", "_")


def find_name_start(word: WordNode) -> WordNode:
    """Return the first word of the proper name that contains `word`."""
    while True:
        previous = word.previous
        if previous.upos in ("PROPN", "ADJ") and is_name_word(previous):
            word = previous
        elif previous.form == "&" and is_name_word(previous.previous):
            word = previous.previous
        else:
            return word


def find_name_end(first: WordNode, mention_words: Container[WordNode], passage: Passage) -> WordNode:
    """Return the last word of the proper name that starts at `first`.

    A name continues past the end of its mention wherever the spelling shows that the mention was truncated. Only
    inside `mention_words` does it continue over a conjunction, or a preposition other than `of`.
    """
    last, has_complement = first, False
    while True:
        following = last.next
        if _continues_name(following) or _is_designator(following):
            last = following
        elif _is_joining_symbol(following) and (is_name_word(following.next) or following.next.form[:1].isalnum()):
            last = following.next
        elif following.upos == "ADP" and (complement := _find_name_complement(following, mention_words, passage)):
            last, has_complement = complement, True
        elif has_complement and (conjunct := _find_last_conjunct(following, mention_words, passage)):
            last = conjunct
        else:
            return last


def _continues_name(word: WordNode) -> bool:
    return is_name_word(word) and (word.form[0].isupper() or word.tags.deprel in ("flat", "_"))


def _is_designator(word: WordNode) -> bool:
    """Whether `word` is the number, or the number sign, in `Lei nº 8.666/93` or `Apollo 11`."""
    if NUMBER_SIGN.fullmatch(word.form):
        return word.next.form[:1].isdigit()
    is_quantity = word.next.upos == "NOUN" and word.tags.deprel == "nummod" and word.next.number == "p"
    return _NUMBER.fullmatch(word.form) is not None and not is_quantity


def _is_joining_symbol(word: WordNode) -> bool:
    is_unspaced = word.previous.end == word.start and word.end == word.next.start
    return word.form in _JOINING_SYMBOLS and (is_unspaced or (word.form == "&" and word.next.form[:1].isupper()))


def _find_name_complement(
    preposition: WordNode, mention_words: Container[WordNode], passage: Passage
) -> WordNode | None:
    word = preposition.next.next if preposition.next.upos == "DET" else preposition.next
    if not is_name_word(word) or not word.form[0].isupper():
        return None
    is_modifier = preposition.key in passage.genitive_markers and word.tags.deprel in ("nmod", "flat", "_")
    return word if word in mention_words or is_modifier else None


def _find_last_conjunct(separator: WordNode, mention_words: Container[WordNode], passage: Passage) -> WordNode | None:
    """Return the last conjunct's first word in `da Ciência e Tecnologia` or `da Ciência, Tecnologia e Inovação`."""
    while separator.form == "," and is_name_word(separator.next):
        separator = separator.next.next
    conjunct = separator.next
    if separator.upos != "CCONJ":
        return None
    if conjunct.key in passage.genitive_markers and conjunct in mention_words:  # `dos Direitos e do Consumidor`
        return _find_name_complement(conjunct, mention_words, passage)
    precedes_singular_verb = conjunct.next.is_finite and conjunct.next.number == "s" and conjunct.tags.deprel != "nsubj"
    return conjunct if is_name_word(conjunct) and (conjunct in mention_words or precedes_singular_verb) else None


def find_compound_end(noun: WordNode, passage: Passage) -> WordNode:
    """Return the last word of `noun` with its adjectives and bare complements: `proposta final de renovação`."""
    last, numbers = noun, {None, noun.number}
    while True:
        following = last.next
        if is_adjective(following) and (following.number in numbers or noun.number is None):
            last = following
        elif following.key in passage.genitive_markers and following.next.upos == "NOUN":
            last = following.next
            numbers.add(last.number)
        else:
            return last


def is_bare_conjunct(separator: WordNode) -> bool:
    """Return whether `separator` coordinates a noun that shares the previous noun's determiner."""
    conjunct = separator.next
    while conjunct.upos == "ADJ" and conjunct.next.upos in ("ADJ", "NOUN"):
        conjunct = conjunct.next
    is_separator = separator.upos == "CCONJ" or (separator.form == "," and conjunct.tags.deprel == "conj")
    return is_separator and conjunct.upos in NOUNS
