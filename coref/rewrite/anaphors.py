"""Classification of the mentions that a name may replace, and the contexts in which none does."""

import re
from dataclasses import dataclass
from itertools import islice, pairwise, takewhile
from typing import Literal

from coref.rewrite.grammar import is_listed, matches_pattern
from coref.rewrite.names import is_predicate
from coref.rewrite.passage import BOUNDARY, NOUNS, VERBS, MentionNode, Passage, WordNode
from coref.rewrite.phrases import is_adjective, is_name_word
from coref.rewrite.quotations import RangeSet
from coref.text.language import Gender, Number
from coref.text.splitting import restore_verb_suffix

type Role = Literal["tonic", "accusative", "dative", "possessive", "unlisted", "subject", "description"]
"""An `unlisted` pronoun is one that the tagger found but the grammar does not describe; it can only be annotated."""

MIN_CLITIC_PROBABILITY = 0.8
"""The tagger's minimum probability for a proclitic, which is spelt like an article, and for its verb."""
ADDRESS_RADIUS = 1000
"""Within this many characters of a form of address, a third-person form may be a polite "you"."""
MAX_DOUBLING_DISTANCE = 5
"""The number of words after a clitic that are searched for a phrase that it doubles."""

_LABELLED_TURN = re.compile(r"^(?:\[[^\]\n]{1,30}\] ?)?[^\s:]+(?: [^\s:]+){0,2}:[^\S\n][^\n]*", re.MULTILINE)


@dataclass(frozen=True, slots=True)
class Anaphor:
    """A mention with its syntactic role, and the gender and number that its form requires of a name."""

    mention: MentionNode
    role: Role
    gender: Gender | None = None
    number: Number | None = None


def classify_anaphor(mention: MentionNode, passage: Passage) -> Anaphor | None:
    """Return `mention` as a third-person pronoun, dropped subject or plain description; None for any other."""
    word = mention.head
    if not mention.words:
        verb = next((word for word in list_verb_group(word, passage) if word.is_finite), None)
        is_third_person = verb and verb.tags.person == "3" and verb.tags.mood != "Imp"
        return Anaphor(mention, "subject", None, verb.number) if verb and is_third_person else None
    if len(mention.words) > 1 and word.upos == "NOUN":
        return Anaphor(mention, "description", None, word.number) if _is_plain_description(mention, passage) else None
    word = mention.last
    if any(other.upos not in ("ADP", "DET") for other in mention.words[:-1]) or len(mention.words) > 2:
        return None
    role = _classify_pronoun(word, passage)
    if role is None:
        return None
    mention = MentionNode(mention.entity, [word], word, mention.antecedents)
    if role == "possessive" or (role == "unlisted" and word.upos == "DET"):
        return Anaphor(mention, role)
    language = passage.language
    return Anaphor(
        mention, role, None if role == "dative" else language.get_gender(word.form), language.get_number(word.form)
    )


def _classify_pronoun(word: WordNode, passage: Passage) -> Role | None:
    grammar, language = passage.grammar, passage.language
    if word.token[0].isupper() and not word.is_in_upper_case_text:
        starts_sentence = (word.previous if word.is_attached else word).is_initial
        is_title = word.key in grammar.possessives and word.next.upos == "PROPN"  # `Seu Antenor`
        if not starts_sentence or is_title or word.token[1:2].isupper():
            return None  # a part of a name, or an acronym
    if word.upos in ("DET", "PRON") and word.key in grammar.possessives:
        return "possessive"
    if word.upos == "PRON" and is_listed(word.key, grammar.tonic):
        return "tonic"
    if is_listed(word.key, grammar.dative) and find_host_verb(word):
        return "dative"
    if is_listed(word.key, grammar.accusative):
        return "accusative" if find_host_verb(word) else None
    is_personal = word.upos in ("DET", "PRON") and word.tags.pron_type == "Prs" and word.tags.person in ("3", "_")
    if is_personal and language.get_word_class(word.form) != "reflexive" and word.tags.deprel != "expl":
        return "unlisted" if language.get_agreement([word.form])[2] == 3 else None
    return None


def find_host_verb(clitic: WordNode) -> WordNode | None:
    """Return the verb that `clitic` is attached to or precedes; None if the tags show an article or a preposition."""
    if clitic.is_attached:
        *_, verb = takewhile(lambda word: word.start == clitic.start, clitic.iter_previous())
        return verb if verb.upos in VERBS else None
    verb = clitic.next
    if clitic.upos != "PRON" or clitic.tags.pron_type not in ("Prs", "_") or verb.upos not in VERBS:
        return None
    if min(clitic.tags.upos_probability, verb.tags.upos_probability) < MIN_CLITIC_PROBABILITY:
        return None
    follows_attractor = clitic.previous.upos in ("ADP", "SCONJ", "ADV") and not clitic.previous.is_attached
    return verb if verb.is_finite or (follows_attractor and verb.tags.verb_form != "Part") else None


def list_verb_group(verb: WordNode, passage: Passage) -> list[WordNode]:
    """Return `verb` after its auxiliaries, proclitics and negation, in text order."""
    words = [verb]
    for word in verb.iter_previous():
        is_proclitic = word.upos == "PRON" and word.key in passage.language.clitics and not word.is_attached
        is_auxiliary = word.upos == "AUX" and not any(other.is_finite for other in words)
        if not (is_proclitic or is_auxiliary or is_listed(word.key, passage.grammar.preverbal)):
            break
        words.append(word)
    return words[::-1]


def _is_plain_description(mention: MentionNode, passage: Passage) -> bool:
    """Whether `mention` is a definite determiner and a noun, with at most one adjective."""
    determiner, *words = mention.words
    following = mention.last.next
    return (
        determiner.upos == "DET"
        and passage.language.get_word_class(determiner.form) in ("determiner", "demonstrative")
        and [word.upos for word in words] in (["NOUN"], ["NOUN", "ADJ"], ["ADJ", "NOUN"])
        and not (is_name_word(following) or is_adjective(following) or following.key in passage.genitive_markers)
        and following.tags.pron_type != "Rel"
        and mention.head.tags.deprel != "appos"
        and not is_predicate(determiner)
    )


class ContextFilter:
    """Finds the anaphors of `passage` that must remain, whichever name a model links them to."""

    def __init__(self, passage: Passage) -> None:
        self._passage = passage
        self._addressed = _find_addressed_ranges(passage)
        self._heads = {(mention.head, mention.entity): mention for mention in passage.mentions}
        self._bounds = {(word, mention.entity) for mention in passage.mentions for word in mention.words[-1:]}
        self._inner_words = {
            (word, mention.entity) for mention in passage.mentions if len(mention.words) > 2 for word in mention.words
        }

    def allows(self, anaphor: Anaphor) -> bool:
        """Return whether `anaphor` may be replaced or annotated."""
        word = anaphor.mention.head
        if word.start in self._passage.quotations or word.start in self._passage.protected_ranges:
            return False
        return not (self._may_be_second_person(anaphor) or self._is_clause_pronoun(anaphor) or self._is_bound(anaphor))

    def _get_verb_form(self, clitic: WordNode) -> str:
        verb = find_host_verb(clitic) or clitic
        while verb.upos == "AUX" and verb.tags.deprel != "cop" and verb.next.upos in VERBS:
            verb = verb.next
        is_clipped = clitic.is_attached and clitic.key in self._passage.language.clipping
        return restore_verb_suffix(verb.key, self._passage.language) if is_clipped else verb.key

    def _may_be_second_person(self, anaphor: Anaphor) -> bool:
        word = anaphor.mention.head
        if word.start not in self._addressed:
            return False
        if anaphor.role == "accusative":
            return re.match(self._passage.grammar.courtesies, self._get_verb_form(word)) is not None
        return anaphor.role not in ("tonic", "description")

    def _is_clause_pronoun(self, anaphor: Anaphor) -> bool:
        word, grammar = anaphor.mention.head, self._passage.grammar
        if anaphor.role != "accusative" or not is_listed(word.key, grammar.clause_pronoun):
            return False
        return matches_pattern(self._get_verb_form(word), grammar.clause_verbs)

    def _is_bound(self, anaphor: Anaphor) -> bool:
        """Whether another mention of the entity is in a position that makes the link or the repetition impossible."""
        mention, role = anaphor.mention, anaphor.role
        word, entity = mention.head, mention.entity
        if role != "description" and (word, entity) in self._inner_words:
            return True
        previous = next((other for other in mention.first.iter_previous() if other.upos != "DET"), word.previous)
        if previous.upos == "PUNCT" and previous.form in (",", "(") and (previous.previous, entity) in self._bounds:
            return role != "subject"  # apposition or dislocation
        if role == "description":
            following = mention.last.next
            return following.form == "," and (following.next.upos == "PROPN" or (following.next, entity) in self._heads)
        if role == "possessive":
            noun = next((other for other in word.iter_next() if other.upos in NOUNS), word)
            is_own_predicate = is_predicate(previous.next) and self._is_clause_subject(previous, entity)
            return is_own_predicate or ((noun, entity) in self._heads and noun.tags.deprel != "nmod")
        if role in ("accusative", "dative") and (verb := find_host_verb(word)):
            following_words = islice(takewhile(_is_in_clause, verb.iter_next()), MAX_DOUBLING_DISTANCE)
            is_doubled = any(self._is_argument(other, entity) and other is not word for other in following_words)
            return is_doubled or self._is_clause_subject(verb, entity, word)
        return False

    def _is_argument(self, word: WordNode, entity: str) -> bool:
        return (word, entity) in self._heads and word.upos != "DET" and word.tags.deprel != "nmod"

    def _is_clause_subject(self, verb: WordNode, entity: str, clitic: WordNode | None = None) -> bool:
        """Whether `entity` has a mention, other than `clitic`, on `verb` or before it in its clause.

        An object before `verb` belongs to an earlier verb, unless the language doubles objects with clitics.
        """
        verb_group = [verb, *takewhile(lambda word: word.upos in VERBS, verb.iter_previous())]
        words = [*verb_group, *takewhile(_is_in_clause, verb_group[-1].iter_previous())]
        return any(
            self._is_argument(word, entity) and (word.tags.deprel != "obj" or self._passage.grammar.doubles_dative)
            for word in words
            if word is not clitic
        )


def _is_in_clause(word: WordNode) -> bool:
    return word.upos not in (*VERBS, "SCONJ", "CCONJ", "PUNCT") and word.tags.pron_type != "Rel"


def _find_addressed_ranges(passage: Passage) -> RangeSet:
    """Return consecutive `speaker: text` lines, and the surroundings of unquoted forms of address and imperatives."""
    if passage.has_speakers:
        return RangeSet([(0, len(passage.text))])
    turn_pairs = pairwise(_LABELLED_TURN.finditer(passage.text))
    ranges = [
        (first.start(), second.end())
        for first, second in turn_pairs
        if not passage.text[first.end() : second.start()].strip()
    ]
    for word in passage.words.values():
        if _addresses_reader(word, passage) and word.start not in passage.quotations:
            ranges.append((word.start - ADDRESS_RADIUS, word.end + ADDRESS_RADIUS))
    return RangeSet(ranges)


def _addresses_reader(word: WordNode, passage: Passage) -> bool:
    if is_listed(word.key, passage.grammar.address):
        is_title = word.previous.upos == "DET" and word.next.upos == "PROPN"  # `o senhor Albano`
        return not is_title and word.previous.upos != "AUX"  # `foi obrigado a`
    if word.upos != "VERB" or word.tags.mood not in ("Imp", "Sub") or word.tags.person == "1":
        return False
    # A polite imperative has the form of the present subjunctive.
    return word.tags.tense in ("Pres", "_") and (
        word.previous.upos == BOUNDARY or (word.is_initial and word.form.istitle())
    )
