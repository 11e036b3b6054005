"""Insertion of a name in place of an anaphor, with the word order, article and contraction that the language needs."""

from collections.abc import Callable
from typing import NamedTuple

from coref.rewrite.anaphors import Anaphor, Role, find_host_verb, list_verb_group
from coref.rewrite.articles import NounPhrase, build_noun_phrase, get_article
from coref.rewrite.grammar import is_listed, matches_pattern
from coref.rewrite.names import Name, lower_first
from coref.rewrite.passage import BOUNDARY, NOUNS, VERBS, Passage, WordNode
from coref.rewrite.phrases import find_compound_end, find_name_end, is_adjective, is_bare_conjunct, is_name_word
from coref.text.language import Gender, normalise_case
from coref.text.rules import NEVER
from coref.text.splitting import capitalise_first, restore_verb_suffix


class Change(NamedTuple):
    """`text` in place of the characters from `start` to `end`."""

    start: int
    end: int
    text: str


def build_replacement(anaphor: Anaphor, name: Name, passage: Passage) -> Change | None:
    """Return the change that replaces `anaphor` by `name`; None if the sentence has no safe position for it."""
    phrase, build_change = build_noun_phrase(name, anaphor.gender, passage), _CHANGE_BUILDERS.get(anaphor.role)
    change = build_change(anaphor, name, phrase, passage) if phrase and build_change else None
    if change is None:
        return None
    word = anaphor.mention.first
    if word.is_in_upper_case_text:
        return change._replace(text=change.text.upper())
    *_, first = word, *(other for other in word.iter_previous() if other.start >= change.start)
    if first.token[0].isupper() and anaphor.role != "subject":
        return change._replace(text=capitalise_first(change.text))
    return change


def build_annotation(anaphor: Anaphor, name: Name, passage: Passage) -> Change:
    """Return the change that adds `name` in brackets beside `anaphor`: `ela [Maria]`."""
    label = name.text if name.proper_name else render_name(name, passage, anaphor.gender)
    if anaphor.role == "subject":
        start = list_verb_group(anaphor.mention.head, passage)[0].start
        return Change(start, start, f"[{label}] ")
    last = anaphor.mention.last
    if last.form[-1] in "'’":  # an elided clitic is written together with its verb
        last = last.next if last.next.start == last.end else last
    return Change(last.end, last.end, f" [{label}]")


def render_name(name: Name, passage: Passage, default_gender: Gender | None = None) -> str:
    """Return `name` with its article, or alone if that is unknown."""
    phrase = build_noun_phrase(name, default_gender, passage)
    return (phrase and phrase.render(passage)) or name.text


def _replace_words(first: WordNode, last: WordNode, phrase: NounPhrase, passage: Passage) -> Change | None:
    """Put `phrase` in place of the words from `first` to `last`, and of a preposition that merges with either."""
    text, previous = phrase.render(passage), first.previous
    is_contracted = first.is_attached and normalise_case(first.token) in passage.language.contractions
    if text is None or first.is_attached != is_contracted or last.next.is_attached:
        return None
    if is_contracted or (previous.upos in ("ADP", "SCONJ") and not previous.is_attached):
        full_forms = {elided: full for full, elided in passage.grammar.elided_forms.items()}
        preposition = full_forms.get(previous.key, previous.key)
        # The subject of an infinitive does not contract: `antes de o João sair`.
        is_subject = last.tags.deprel == "nsubj" or last.next.tags.verb_form == "Inf"
        governed = phrase.render(passage, preposition, first.is_attached or not is_subject)
        if governed is None:
            return None
        if first.is_attached or governed != f"{previous.key} {text}":
            return Change(previous.start, last.end, governed)
    return Change(first.start, last.end, text)


def _replace_tonic(anaphor: Anaphor, name: Name, phrase: NounPhrase, passage: Passage) -> Change | None:
    word = anaphor.mention.head
    is_counted = word.next.upos == "NUM" and anaphor.number == "p"  # `eles dois`
    if is_listed(word.next.key, passage.grammar.emphatic) or is_counted:
        return None
    if word.previous.upos == "DET" and not phrase.article:  # `todos eles`
        return None
    return _replace_words(word, word, phrase, passage)


def _replace_description(anaphor: Anaphor, name: Name, phrase: NounPhrase, passage: Passage) -> Change | None:
    mention = anaphor.mention
    if normalise_case(name.text) == mention.head.key:  # the tagger took this occurrence of the name for a noun
        return None
    if name.gender != mention.head.gender and _has_agreeing_word(mention.first, mention.last):
        return None
    return _replace_words(mention.first, mention.last, phrase, passage)


def _has_agreeing_word(first: WordNode, last: WordNode) -> bool:
    """Whether a determiner, or any adjective or participle in the sentence, may agree in gender with a phrase."""
    words = (*first.iter_previous(), *last.iter_next())
    return first.previous.upos == "DET" or any(
        (word.upos == "ADJ" and not is_adjective(word)) or (word.tags.verb_form == "Part" and word.gender)
        for word in words
    )


def _replace_clitic(anaphor: Anaphor, name: Name, phrase: NounPhrase, passage: Passage) -> Change | None:
    """`dirigi-lo` gives `dirigir o carro`, and `lhe tinha dito` gives `tinha dito à Maria`."""
    clitic, grammar, language = anaphor.mention.head, passage.grammar, passage.language
    verb = find_host_verb(clitic)
    if verb is None or _is_in_cluster(clitic, verb, passage):
        return None
    host_end = clitic if clitic.is_attached else verb
    last = _find_verb_chain_end(verb, host_end)
    if last is None or _has_conjoined_verb(last):
        return None
    takes_preposition = anaphor.role == "dative" or matches_pattern(name.noun, grammar.people)
    if grammar.people != NEVER and not name.takes_article:
        takes_preposition = True
    text = phrase.render(passage, grammar.to if takes_preposition else "")
    if text is None:
        return None
    if anaphor.role == "dative" and grammar.doubles_dative:
        original = passage.text[clitic.start : last.end]
        return None if last.next.key == grammar.to else Change(clitic.start, last.end, f"{original} {text}")
    if not clitic.is_attached:
        return Change(clitic.start, last.end, f"{passage.text[verb.start : last.end]} {text}")
    is_clipped = clitic.key in language.clipping and normalise_case(verb.token).endswith(clitic.key)  # not mesoclisis
    if is_clipped and matches_pattern(verb.key, grammar.ambiguous_hosts):
        return None
    form = restore_verb_suffix(verb.form, language) if is_clipped else verb.form
    return Change(clitic.start, last.end, f"{form}{passage.text[verb.end : last.end]} {text}")


def _is_in_cluster(clitic: WordNode, verb: WordNode, passage: Passage) -> bool:
    """Whether `verb` has another clitic: `dárselo`, `se lo dio`."""
    if clitic.is_attached:
        return clitic.next.is_attached or clitic.previous is not verb
    previous = clitic.previous
    return verb.next.is_attached or (previous.upos == "PRON" and previous.key in passage.language.clitics)


def _find_verb_chain_end(verb: WordNode, host_end: WordNode) -> WordNode | None:
    """Return the word after which the object of `verb` goes: the main verb, if `verb` is an auxiliary.

    Return None if a lexical verb precedes a non-finite one, since the clitic may be an argument of either.
    """
    last = host_end
    while verb.upos == "AUX" and last.next.upos in VERBS and not last.next.is_finite:
        verb = last = last.next
    following = last.next
    if following.upos in ("ADP", "SCONJ") and verb.upos == "AUX":
        return None
    is_ambiguous = following.upos in VERBS and following.tags.verb_form in ("Inf", "Part")
    is_incomplete = verb.upos == "AUX" and verb.tags.deprel != "cop"
    return None if is_ambiguous or is_incomplete or following.is_attached else last


def _has_conjoined_verb(last: WordNode) -> bool:
    """Whether a bare verb is coordinated with the host, and so may share its clitic: `o amava e respeitava`."""
    conjunct = last.next.next
    return (
        last.upos in VERBS and last.next.upos == "CCONJ" and conjunct.upos == "VERB" and conjunct.next.upos == "PUNCT"
    )


def _replace_possessive(anaphor: Anaphor, name: Name, phrase: NounPhrase, passage: Passage) -> Change | None:
    """`sua casa` gives `a casa da Maria`."""
    word, grammar = anaphor.mention.head, passage.grammar
    noun = _find_possessed_noun(word, passage)
    last = noun and noun.key != name.noun and _find_possessed_end(noun, passage)
    possessor = phrase.render(passage, grammar.of)
    if not noun or not last or not possessor:
        return None
    text = f"{passage.text[word.next.start : last.end]} {possessor}"
    if last.next.upos == "PROPN":  # `seu irmão Pedro` gives `o irmão da Maria, Pedro,`
        first, last = last.next, find_name_end(last.next, (), passage)
        text += f", {passage.text[first.start : last.end]}{'' if last.next.upos in ('PUNCT', BOUNDARY) else ','}"
    genders: dict[str, Gender] = {"m": "m", "f": "f"}
    gender = genders.get(grammar.possessives[word.key]) or noun.gender
    article = get_article(text, gender, "p" if word.key.endswith("s") else "s", passage)
    if article is None:
        return None
    previous, possessed = word.previous, NounPhrase(article, text)
    if previous.upos == "DET" and previous.key == article and possessed.render(passage) != f"{article} {text}":
        return _replace_words(previous, last, possessed, passage)  # `la seva obra` gives `l'obra de`
    if previous.key == article and previous.upos != "DET" and not previous.next.is_attached:
        return None  # the `a` of `a sua casa` is rarely a preposition, and the article would contract with it
    is_determined = previous.upos == "DET" and (previous.key == article or previous.tags.pron_type in ("Dem", "Art"))
    return Change(word.start, last.end, text) if is_determined else _replace_words(word, last, possessed, passage)


def _find_possessed_noun(possessive: WordNode, passage: Passage) -> WordNode | None:
    noun, grammar = possessive.next, passage.grammar
    if is_listed(noun.key, grammar.emphatic) or is_listed(noun.key, grammar.fixed_after_possessive):
        return None
    while noun.upos in ("ADJ", "NUM", "ADV") or (noun.upos == "CCONJ" and noun.previous.upos == "ADJ"):
        noun = noun.next
    return noun if noun.upos == "NOUN" and noun.form[0].isalpha() and not noun.next.is_attached else None


def _find_possessed_end(noun: WordNode, passage: Passage) -> WordNode | None:
    """Return the word that the possessor follows; None if no position is both grammatical and unambiguous."""
    last = find_compound_end(noun, passage)
    while True:
        following = last.next
        is_adverb = passage.language.get_word_class(following.form) == "adverb"
        is_degree = is_adverb and is_adjective(following.next)  # `obra mais famosa`
        is_conjunct = last.upos == "ADJ" and (following.upos == "CCONJ" or following.form == ",")
        if not (is_degree or (is_conjunct and following.next.upos == "ADJ" and following.next.next.upos not in NOUNS)):
            break
        last = find_compound_end(following.next, passage)
    if following.upos == "PROPN" and following.form[0].isupper() and noun.number == "s":
        return None if find_name_end(following, (), passage).next.upos == "CCONJ" else last
    is_apposed = is_name_word(following) or following.upos in ("NOUN", "NUM", "X") or following.form.startswith("`")
    if is_apposed or is_bare_conjunct(following):
        return None  # `seus filhos Ana e Rui`, `sua casa e carro`
    if last.upos == "ADJ" and following.upos == "CCONJ" and following.next.tags.verb_form == "Part":
        return None  # `suas praças amplas e arborizadas`
    if last.upos == "ADJ" and following.upos == "ADP":
        return None  # `sua obra repleta de erros`
    if following.key in passage.genitive_markers and following.next.upos in ("PROPN", "NUM"):
        return None  # `sua casa de Lisboa`
    return None if following.start == last.end and following.next.start == following.end else last


def _insert_subject(anaphor: Anaphor, name: Name, phrase: NounPhrase, passage: Passage) -> Change | None:
    """`Não respondeu` gives `A Maria não respondeu`."""
    first, text = list_verb_group(anaphor.mention.head, passage)[0], phrase.render(passage)
    if text is None or first.is_attached or first.previous.upos in ("CCONJ", "ADP", *NOUNS):
        return None
    verb = anaphor.mention.head
    is_parenthetical = first.previous.upos == verb.next.upos == "PUNCT" and verb.next.form != ":"
    if is_parenthetical and verb.is_finite and not first.token[0].isupper():  # `“Sim”, disse a Maria.`
        return Change(verb.end, verb.end, f" {text}")
    if not first.token[0].isupper():
        return Change(first.start, first.start, f"{text} ")
    return Change(
        first.start, first.end, f"{capitalise_first(text)} {lower_first(passage.text[first.start : first.end])}"
    )


_CHANGE_BUILDERS: frozendict[Role, Callable[[Anaphor, Name, NounPhrase, Passage], Change | None]] = frozendict(
    {
        "tonic": _replace_tonic,
        "description": _replace_description,
        "accusative": _replace_clitic,
        "dative": _replace_clitic,
        "possessive": _replace_possessive,
        "subject": _insert_subject,
    }
)
