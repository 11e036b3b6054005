"""`--spell-out`: writing a dropped subject as `ele` and `seu X` as `o X dele`, as Brazilian text does."""

import zlib

from augment.projection.agreement import ARTICLE_CLASSES, Antecedent
from augment.projection.pronouns import can_insert_after
from augment.projection.rules import get_projection_rules
from augment.projection.source import SourceMention
from augment.projection.target import TargetSentence
from augment.projection.zeros import MAX_VERB_GROUP_WORDS, PREVERBAL_CLASSES
from coref.text.language import normalise_case
from coref.text.splitting import capitalise_first, match_case

_NUMBER_FEATURES = frozendict(s="Number=Sing", p="Number=Plur")


def is_sampled(document_id: str, mention: SourceMention, fraction: float) -> bool:
    """Whether `mention` of `document_id` is in a deterministic sample of `fraction`. Larger samples include smaller."""
    return zlib.crc32(f"{document_id} {mention.original.start}".encode()) < fraction * 2**32


def insert_overt_pronoun(target: TargetSentence, mention: SourceMention, antecedent: Antecedent) -> None:
    """Rewrite the zero or possessive `mention` in `target` as the personal pronoun that agrees with `antecedent`.

    Nothing changes if the gender or number is unknown, or if the result would be ungrammatical.
    """
    placement = target.placements.get(mention)
    pronoun = get_projection_rules(target.language).third_person.get(f"{antecedent.gender}{antecedent.number}")
    if not placement or not pronoun:
        return
    if not placement.is_overt and mention.relation.startswith("nsubj"):
        _insert_subject(target, mention, pronoun, antecedent)
    elif placement.end - placement.start == 1:
        _replace_possessive(target, mention, pronoun)


def _insert_subject(target: TargetSentence, mention: SourceMention, pronoun: str, antecedent: Antecedent) -> None:
    rules, index = get_projection_rules(target.language), target.placements[mention].start
    verb = _find_finite_verb(target, index)
    while _get_previous_word(target, index) in rules.after_subject.split() and can_insert_after(
        target, mention, index - 2
    ):
        index -= 1
    previous_word, previous_class = _get_previous_word(target, index), target.get_word_class(index - 1)
    if verb is None or target.find_token(index)[1].start != index:
        return
    if previous_class == "preposition" or previous_word in rules.subjects.split():
        return
    features = target.get_source_word(verb).feats
    if (
        "Person=3" not in features
        or _NUMBER_FEATURES[antecedent.number or "s"] not in features
        or "Mood=Imp" in features
    ):
        return
    if previous_word in target.language.coordinators and antecedent.sentence is target:
        return  # `chegou e comeu` shares one subject
    is_copular = target.get_source_word(verb).upos == "AUX" and target.get_word_class(verb + 1) in ARTICLE_CLASSES
    if is_copular and not antecedent.is_person:
        return  # `é um circuito` takes no personal pronoun
    starts_sentence = not any(word[0].isalnum() for word in target.words[:index])
    follows_quotation = not starts_sentence and verb == index and previous_class == "punctuation"
    ends_clause = target.words[index + 1 : index + 2] in (["."], [","])
    if follows_quotation and ends_clause and can_insert_after(target, mention, index):
        target.insert_token_after(index, [pronoun])  # `…, disse ele.`
        index += 1
    else:
        if target.words[index][0].isupper() or starts_sentence:
            pronoun = capitalise_first(pronoun)
            target.replace_word(index, target.words[index].lower())
        target.insert_token_before(index, [pronoun])
    _move_placement(target, mention, index)


def _get_previous_word(target: TargetSentence, index: int) -> str:
    return normalise_case(target.words[index - 1]) if index else ""


def _find_finite_verb(target: TargetSentence, start: int) -> int | None:
    """Return the index of the word tagged as a finite verb that only clitics and adverbs separate from `start`."""
    for index in range(start, min(start + MAX_VERB_GROUP_WORDS, len(target.words))):
        if "VerbForm=Fin" in target.get_source_word(index).feats:
            return index
        if target.get_word_class(index) not in PREVERBAL_CLASSES:
            break
    return None


def _replace_possessive(target: TargetSentence, mention: SourceMention, pronoun: str) -> None:
    rules, index = get_projection_rules(target.language), target.placements[mention].start
    article = rules.possessives.get(normalise_case(target.words[index]))
    last = _find_possessed_phrase_end(target, index)
    if not article or last is None or not can_insert_after(target, mention, last):
        return
    previous_word = _get_previous_word(target, index)
    follows_preposition = target.get_source_word(index - 1).upos == "ADP"
    has_article = previous_word == article and not follows_preposition and not target.is_enclitic(index - 1)
    if (
        not has_article
        and target.get_word_class(index - 1) in ARTICLE_CLASSES
        and not follows_preposition
        and previous_word not in rules.before_article.split()
    ):
        return
    target.insert_token_after(last, [rules.of, pronoun])
    _move_placement(target, mention, last + 2)
    if has_article:  # `o seu livro`
        target.remove_word(index)
    else:
        target.replace_word(index, match_case(target.words[index][0], article))
        target.contract_with_previous(index)


def _find_possessed_phrase_end(target: TargetSentence, possessive: int) -> int | None:
    """Return the last index of the short noun phrase after `possessive`, if `dele` can follow it unambiguously."""
    rules = get_projection_rules(target.language)
    last = possessive + 1 + (target.get_source_word(possessive + 1).upos == "ADJ")
    if target.get_word_class(last) != "word" or target.get_source_word(last).upos not in ("NOUN", "_"):
        return None
    if not set(rules.fixed_possessions.split()).isdisjoint(target.words[possessive + 1 : last + 1]):
        return None
    last += target.get_source_word(last + 1).upos == "ADJ"
    next_word = target.words[last + 1] if last + 1 < len(target.words) else "."
    phrase_continues = next_word in (rules.of, '"', "-", *target.language.coordinators, *rules.subjects.split())
    is_open_class = target.get_word_class(last + 1) in ("word", "name", "number")
    if phrase_continues or (is_open_class and "VerbForm=Fin" not in target.get_source_word(last + 1).feats):
        return None
    return last if len(target.find_token(last)[1]) == 1 else None


def _move_placement(target: TargetSentence, mention: SourceMention, index: int) -> None:
    """Place `mention` on the inserted word at `index`, and extend the mentions that contain it over that word."""
    placement = target.placements[mention]
    placement.start, placement.end, placement.head = index, index + 1, index
    target.rewrites[mention] = "spelled out"
    for other, outer in target.placements.items():
        if other.contains(mention):
            outer.start, outer.end = min(outer.start, index), max(outer.end, index + 1)
