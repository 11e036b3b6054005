"""The gender and number that a coreference chain requires of its pronouns."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

from augment.projection.rules import get_projection_rules
from augment.projection.source import SourceMention, SourceSentence
from augment.projection.target import TargetSentence
from coref.text.language import Gender, Number, normalise_case

type Chain = Sequence[tuple[TargetSentence, SourceMention]]
"""An entity's placed mentions in text order, each with its sentence."""

NOUN_TAGS = ("NOUN", "PROPN", "_")
ARTICLE_CLASSES = ("determiner", "indefinite", "demonstrative")
STRONG_VOTE = 3
WEAK_VOTE = 1


@dataclass(frozen=True, slots=True)
class Antecedent:
    """The features that a pronoun must agree with. A feature is None if the chain does not determine it."""

    gender: Gender | None = None
    number: Number | None = None
    source_gender: Gender | None = None
    is_person: bool = False
    sentence: TargetSentence | None = None
    """The sentence of the entity's previous mention."""


def iter_antecedents(chain: Chain) -> Iterator[tuple[TargetSentence, SourceMention, Antecedent]]:
    """Yield each pronoun and zero of `chain` with its sentence and its nearest preceding name or description."""
    pronoun_flags = [_is_pronominal(target.source, mention) for target, mention in chain]
    if not any(pronoun_flags):
        return
    is_person = any(mention.original.attributes.get("etype") == "person" for _, mention in chain)
    majority_gender = (_vote_on_person_gender if is_person else _vote_on_gender)(chain, pronoun_flags)
    antecedent, has_antecedent, previous_sentence = Antecedent(), False, None
    last_pronoun = max(index for index, is_pronoun in enumerate(pronoun_flags) if is_pronoun)
    for (target, mention), is_pronoun in zip(chain, pronoun_flags[: last_pronoun + 1], strict=False):
        if is_pronoun:
            yield target, mention, replace(antecedent, sentence=previous_sentence)
        elif not (has_antecedent and _is_predicative(target, mention)):
            antecedent, has_antecedent = _build_antecedent(target, mention, majority_gender, is_person), True
        previous_sentence = target


def _is_pronominal(source: SourceSentence, mention: SourceMention) -> bool:
    """Whether `mention` is a zero, a pronoun, or a relative pronoun with its article."""
    words, language = source.words[mention.start : mention.end], source.language
    if len(words) > 2:
        return False
    return language.get_mention_type(words) == "pronoun" or language.get_word_class(words[-1]) == "relative"


def _get_target_words(target: TargetSentence, mention: SourceMention) -> list[str]:
    placement = target.placements[mention]
    return target.words[placement.start : placement.end]


def _get_first_word_class(target: TargetSentence, mention: SourceMention) -> str:
    return target.get_word_class(target.placements[mention].start)


def _is_predicative(target: TargetSentence, mention: SourceMention) -> bool:
    """Whether `mention` is an apposition or a predicate (`é uma estrela`), which later pronouns do not agree with."""
    is_apposition = target.source.tagged_words[mention.head].deprel == "appos"
    return is_apposition or _get_first_word_class(target, mention) in ("indefinite", "punctuation")


def _vote_on_gender(chain: Chain, pronoun_flags: Sequence[bool]) -> Gender | None:
    """Return the grammatical gender of a clear majority of the translated articles in `chain`."""
    votes: Counter[Gender | None] = Counter()
    for (target, mention), is_pronoun in zip(chain, pronoun_flags, strict=True):
        if not is_pronoun and _get_first_word_class(target, mention) in ARTICLE_CLASSES:
            gender = target.language.get_agreement(_get_target_words(target, mention))[0]
            votes[gender] += WEAK_VOTE if _is_predicative(target, mention) else STRONG_VOTE
    return _select_majority(votes)


def _vote_on_person_gender(chain: Chain, pronoun_flags: Sequence[bool]) -> Gender | None:
    """Return a person's gender, from the pronouns, articles and first names of the source mentions in `chain`.

    The translation is no evidence: a translator may turn `el defensa`, a man, into `a defesa`.
    """
    votes: Counter[Gender | None] = Counter()
    name_genders = set()
    for (target, mention), is_pronoun in zip(chain, pronoun_flags, strict=True):
        source, language = target.source, target.source.language
        words = source.words[mention.start : mention.end]
        gender, number, person = language.get_agreement(words)
        if not words or number == "p" or person != 3:
            continue
        if is_pronoun:
            votes[gender] += STRONG_VOTE if len(words) == 1 else 0  # the article of `la cual` agrees with a noun
        elif language.get_word_class(words[0]) in ARTICLE_CLASSES:
            if normalise_case(source.words[mention.head]) not in get_projection_rules(language).epicene.split():
                votes[language.get_gender(words[0])] += WEAK_VOTE if _is_predicative(target, mention) else STRONG_VOTE
        elif len(words) > 1 and words[0].istitle() and words[1].istitle():
            name_genders.add(language.get_gender(words[0]))
    for gender in name_genders:
        votes[gender] += WEAK_VOTE
    majority = _select_majority(votes)
    # A man may be `una estrella`, or be called `Gaizka`.
    return None if majority == "f" and votes["f"] < STRONG_VOTE else majority


def _select_majority(votes: Counter[Gender | None]) -> Gender | None:
    if votes["m"] > 2 * votes["f"]:
        return "m"
    return "f" if votes["f"] > 2 * votes["m"] else None


def _build_antecedent(
    target: TargetSentence, mention: SourceMention, majority_gender: Gender | None, is_person: bool
) -> Antecedent:
    source = target.source
    upos = source.tagged_words[mention.head].upos
    has_article = _get_first_word_class(target, mention) in ARTICLE_CLASSES
    if upos in ("VERB", "AUX") or (upos not in NOUN_TAGS and not has_article):  # a clause
        return Antecedent()
    gender, number, person = target.language.get_agreement(_get_target_words(target, mention))
    is_name = source.language.get_word_class(source.words[mention.head]) == "name"
    if person != 3:
        return Antecedent()
    if is_person and number != "p":
        return Antecedent(majority_gender, "s", majority_gender, is_person)
    if is_name and not has_article:  # a name's suffix alone is weak evidence
        gender = majority_gender if gender in (majority_gender, None) else None
        return Antecedent(gender, number, gender)
    return Antecedent(gender, number, source.language.get_agreement(source.words[mention.start : mention.end])[0])
