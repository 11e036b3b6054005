"""Extraction of a short name from a mention: a whole proper name, or a description without long modifiers."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import takewhile

from coref.rewrite.grammar import is_listed
from coref.rewrite.passage import BOUNDARY, NOUNS, MentionNode, Passage, WordNode, find_copula_subject, list_words
from coref.rewrite.phrases import (
    find_compound_end,
    find_name_end,
    find_name_start,
    is_adjective,
    is_bare_conjunct,
    is_name_word,
)
from coref.text.language import Gender, Number
from coref.text.proper_names import NUMBER_SIGN, ProperName, parse_proper_name

MAX_DESCRIPTION_TOKENS = 5
"""A complement remains in a description only if the tokens from the noun on do not exceed this count."""
MAX_NAME_TOKENS = 10
"""A longer proper name is never inserted."""
MIN_NOUN_PROBABILITY = 0.5

_QUOTES = frozenset("\"'“‘«")


@dataclass(frozen=True, slots=True)
class Name:
    """A phrase that can stand for an entity."""

    text: str
    """Without the article."""
    takes_article: bool
    gender: Gender | None
    number: Number | None
    noun: str
    """Its head, in lower case."""
    proper_name: ProperName | None = None
    """None for a description."""
    is_from_headline: bool = False
    """Headlines omit articles and may be in upper case, so any other source is preferred."""


def extract_name(mention: MentionNode, passage: Passage) -> Name | None:
    """Return the name that `mention` gives its entity; None for a pronoun, clause, predicate or quantified phrase."""
    head = _find_nominal_head(mention)
    if head is None:
        return None
    is_proper = head.upos == "PROPN" or (head.form[0].isupper() and _starts_title(head))
    first = find_name_start(head) if is_proper else head
    determiners = _list_determiners(first, mention)
    if any(is_listed(word.key, passage.grammar.quantifiers) for word in determiners):
        return None
    if is_proper:
        return _extract_proper_name(first, determiners, mention, passage)
    return _extract_titled_name(head, determiners, mention, passage) or _extract_description(
        head, determiners, mention, passage
    )


def lower_first(text: str) -> str:
    """Return `text` with its first letter in lower case."""
    return text[:1].lower() + text[1:]


def is_predicate(first: WordNode) -> bool:
    """Return whether the phrase that starts at `first` follows a copula, as in `é uma médica`."""
    previous = next((word for word in first.iter_previous() if word.upos != "ADV"), first.previous)
    return previous.upos == "AUX" and previous.tags.deprel in ("cop", "_")


def _find_nominal_head(mention: MentionNode) -> WordNode | None:
    if not mention.words:
        return None
    head = mention.head
    if head.upos not in NOUNS:
        modifiers = ("DET", "ADJ", "NUM", "ADV", "PUNCT")
        head = next((word for word in mention.words if word.upos not in modifiers), head)
    if head.upos not in NOUNS or head.tags.upos_probability < MIN_NOUN_PROBABILITY or not head.form.strip("\"'“”«»"):
        return None
    is_in_clause = any(word.is_finite or word.upos == "SCONJ" for word in mention.words[: mention.words.index(head)])
    return None if is_in_clause or "://" in head.form or head.key.startswith("www.") else head


def _starts_title(noun: WordNode) -> bool:
    """Whether a capitalised common noun starts a proper name: `Lei nº 8`, `Banco Central`, `Ministério da Saúde`."""
    following = noun.next
    while not noun.is_initial and following.upos in ("ADP", "DET"):
        following = following.next
    return not noun.is_in_upper_case_text and (
        NUMBER_SIGN.fullmatch(following.form) is not None or (not noun.is_initial and is_name_word(following))
    )


def _list_determiners(first: WordNode, mention: MentionNode) -> list[WordNode]:
    """Return the determiners, numerals and adjectives before `first`, even those outside the mention."""
    words: list[WordNode] = []
    for word in first.iter_previous():
        is_modifier = word.upos == "ADJ" or (word.upos in ("NUM", "ADV") and word in mention.words)
        if word.upos == "DET" or (is_modifier and not (words and words[-1].tags.pron_type == "Art")):
            words.append(word)
        elif word.form not in _QUOTES or words:
            break
    while words and words[-1] not in mention.words and words[-1].upos != "DET":
        words.pop()
    return words[::-1]


def _get_agreement(
    head: WordNode, determiners: Sequence[WordNode], passage: Passage
) -> tuple[Gender | None, Number | None]:
    """Return the gender and number that the determiners show, else those of `head`."""
    words = [*(word for word in determiners if word.upos == "DET"), head]
    gender = next((word.gender for word in words if word.gender), None)
    number = next((word.number for word in words if word.number), None)
    return "f" if is_listed(head.key, passage.grammar.masculine_article) else gender, number


def _is_coordinated(last: WordNode, mention: MentionNode) -> bool:
    """Whether another noun phrase is coordinated, inside `mention`, with the one that ends at `last`."""
    separator = last.next
    conjunct = next((word for word in separator.iter_next() if word.upos not in ("DET", "ADJ", "NUM")), separator)
    is_separator = separator.upos == "CCONJ" or (separator.form == "," and conjunct.tags.deprel == "conj")
    return is_separator and conjunct.upos in (*NOUNS, "PRON") and conjunct in mention.words


def _build_proper_name(
    words: Sequence[WordNode], takes_article: bool, agreement: tuple[Gender | None, Number | None], passage: Passage
) -> Name | None:
    first, text = words[0], passage.join_words(words)
    if len(text.split()) > MAX_NAME_TOKENS:
        return None
    if first.upos == "NOUN" and first.is_initial and not NUMBER_SIGN.fullmatch(first.next.form):
        text = lower_first(text) if first.form.istitle() else text
    forms = [word.form.title() if word.upos == "PROPN" and word.form.islower() else word.form for word in words]
    proper_name = parse_proper_name(forms, 0, passage.language) or ProperName("", (text.lower(),), "")
    takes_article = takes_article or first.upos == "NOUN"
    return Name(text, takes_article, *agreement, first.key, proper_name, _is_in_headline(first))


def _extract_proper_name(
    first: WordNode, determiners: Sequence[WordNode], mention: MentionNode, passage: Passage
) -> Name | None:
    last = find_name_end(first, mention.words, passage)
    if _is_coordinated(last, mention):
        return None if determiners else _extract_name_pair(first, last.next, mention, passage)
    words, agreement = list_words(first, last), _get_agreement(first, determiners, passage)
    if not determiners and agreement[0] != passage.language.get_gender(first.form):
        agreement = None, agreement[1]  # a tagger often mistakes the gender of a bare name
    article = determiners[-1] if determiners and determiners[-1].upos == "DET" else None
    if article is first.previous and article.token.istitle() and not article.is_initial:  # `O Globo`, `El País`
        return _build_proper_name([article, *words], False, agreement, passage)
    return _build_proper_name(words, article is not None, agreement, passage)


def _extract_name_pair(first: WordNode, conjunction: WordNode, mention: MentionNode, passage: Passage) -> Name | None:
    """Return the name of a mention that is exactly two proper names without articles: `Ana e Rui`."""
    if conjunction.key not in passage.language.coordinators or conjunction.next.upos != "PROPN":
        return None
    if find_name_end(conjunction.next, mention.words, passage) is not mention.last:
        return None
    text = passage.join_words(list_words(first, mention.last))
    return Name(text, False, None, "p", text.lower()) if len(text.split()) <= MAX_DESCRIPTION_TOKENS else None


def _extract_titled_name(
    noun: WordNode, determiners: Sequence[WordNode], mention: MentionNode, passage: Passage
) -> Name | None:
    """Return the proper name in apposition to `noun`: `a tenista alemã Steffi Graf`, `a prefeita, Helena Duarte,`."""
    agreement = _get_agreement(noun, determiners, passage)
    first = next((word for word in noun.iter_next() if not is_adjective(word)), noun)
    is_designator = NUMBER_SIGN.fullmatch(first.form) or (first is noun.next and first.form[0].isdigit())
    if first in mention.words and first is not noun and (first.upos == "PROPN" or is_designator):
        last = find_name_end(first, mention.words, passage)
        if agreement[1] == "p" or _is_coordinated(last, mention):
            return None
        return _build_proper_name([noun, *list_words(first, last)], bool(determiners), agreement, passage)
    comma = _find_complement_ends(noun, mention, passage)[-1].next
    first = comma.next.next if comma.next.upos == "DET" else comma.next
    if comma.form != "," or first.upos != "PROPN" or first not in mention.words or agreement[1] == "p":
        return None
    last = find_name_end(first, mention.words, passage)
    is_place = last is first and comma.previous.upos == "PROPN"  # `o porto de Recife, Pernambuco`
    if is_place or last.next.upos not in ("PUNCT", BOUNDARY) or first.tags.deprel not in ("appos", "flat", "_"):
        return None
    return _build_proper_name(list_words(first, last), first.previous.upos == "DET", agreement, passage)


def _find_complement_ends(noun: WordNode, mention: MentionNode, passage: Passage) -> list[WordNode]:
    """Return the last word of `noun`'s compound, then of each further `of` complement inside `mention`."""
    ends = [find_compound_end(noun, passage)]
    while (preposition := ends[-1].next).key in passage.genitive_markers and preposition in mention.words:
        words = (word for word in preposition.iter_next() if word.upos not in ("DET", "ADJ", "NUM"))
        complement = next(words, preposition)
        if complement.upos not in NOUNS or complement not in mention.words:
            break
        end = complement if is_name_word(complement) else find_compound_end(complement, passage)
        if is_name_word(end) or is_name_word(end.next):
            end = find_name_end(end, mention.words, passage)
        ends.append(end)
    return ends


def _find_description_end(noun: WordNode, mention: MentionNode, passage: Passage) -> WordNode | None:
    """Return the last word of the longest complete phrase within the limit; None if the mention is a coordination."""
    ends = _find_complement_ends(noun, mention, passage)
    is_complement_coordinated = is_bare_conjunct(ends[-1].next) and any(
        word.upos == "ADP" for word in list_words(noun, ends[-1])
    )
    if _is_coordinated(ends[-1], mention) and not is_complement_coordinated:
        conjunct = ends[-1].next.next
        is_plural_pair = conjunct.upos == "NOUN" and noun.number == conjunct.number == "p"  # `os pais e professores`
        is_whole = find_compound_end(conjunct, passage) is mention.last and ends[-1].next.upos == "CCONJ"
        is_short = len(mention.words) <= MAX_DESCRIPTION_TOKENS + 1
        return mention.last if is_plural_pair and is_whole and is_short else None
    adjectives = list(takewhile(is_adjective, noun.iter_next()))
    for end in (ends[-1], ends[0], *adjectives[:1]):
        words = list_words(noun, end)
        is_continued = end.next in mention.words and (
            end.next.upos in ("CCONJ", "NUM")
            or is_bare_conjunct(end.next)
            or (end.upos, end.next.upos) == ("ADJ", "ADP")
        )
        has_anaphor = any(word.key in passage.grammar.possessives for word in words)
        is_short = len({word.start for word in words}) <= MAX_DESCRIPTION_TOKENS
        if end in mention.words and is_short and not is_continued and not has_anaphor:
            return end
    return noun


def _extract_description(
    noun: WordNode, determiners: Sequence[WordNode], mention: MentionNode, passage: Passage
) -> Name | None:
    last = _find_description_end(noun, mention, passage)
    if last is None:
        return None
    if is_predicate((determiners or [noun])[0]) and not _introduces_entity(noun, determiners, mention, passage):
        return None
    grammar, language = passage.grammar, passage.language
    modifiers = [word for word in determiners if word.upos == "ADJ" or is_listed(word.key, grammar.contrastive)]
    takes_article = True
    for index, word in enumerate(determiners):
        is_speakers = language.get_word_class(word.form) == "possessive" and language.get_agreement([word.form])[2] == 1
        if is_speakers and not passage.has_speakers and word.start not in passage.quotations:  # `minha mãe`
            modifiers.insert(0, word)
            takes_article = index > 0
    words = [*modifiers, *list_words(noun, last)]
    text = passage.join_words(words)
    if noun.is_in_upper_case_text:
        if any(word.upos == "PROPN" for word in words):
            return None
        text = text.lower()
    elif words[0].is_initial and not text[1:2].isupper():
        text = lower_first(text)
    return Name(text, takes_article, *_get_agreement(noun, determiners, passage), noun.key, None, _is_in_headline(noun))


def _introduces_entity(
    predicate: WordNode, determiners: Sequence[WordNode], mention: MentionNode, passage: Passage
) -> bool:
    """Whether a predicate is its entity's first mention, and has no subject to take a name from: `São os cardeais`."""
    if not determiners or passage.entities[mention.entity][0] is not mention:
        return False
    copula = determiners[0].previous
    return copula.upos == "AUX" and copula.previous.upos in (BOUNDARY, "PRON") and not find_copula_subject(predicate)


def _is_in_headline(word: WordNode) -> bool:
    """Whether the sentence of `word` is in upper case or has no final punctuation."""
    *_, last = word, *word.iter_next()
    return last.upos != "PUNCT" or word.is_in_upper_case_text
