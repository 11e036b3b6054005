"""Projection of dropped subjects: onto the translation of their verb, or onto an overt subject pronoun."""

from augment.projection.links import WordAlignment, compute_similarity
from augment.projection.rules import get_categories, get_projection_rules
from augment.projection.source import SourceMention
from augment.projection.spans import COLLISION, preserves_nesting
from augment.projection.target import Placement, TargetSentence
from coref.text.language import normalise_case

NO_VERB = "its verb has no counterpart in the translation"
PREVERBAL_CLASSES = ("adverb", "auxiliary", "pronoun", "reflexive", "determiner")
"""The word classes that may occur between a subject and its verb."""
NEIGHBOUR_CONFIDENCE = 0.7
"""The confidence factor for a verb that is located through a neighbouring word's link."""
MAX_VERB_GROUP_WORDS = 4


def project_zero(target: TargetSentence, alignment: WordAlignment, mention: SourceMention) -> None:
    """Place the zero `mention` in `target` through `alignment`, or drop it. Overt mentions must be placed first."""
    if any(other.contains(mention) and mention.contains(other) for other in target.placements):
        target.drop_mention(mention, COLLISION)
    else:
        _attach_to_verb(target, alignment, mention, mention.head)


def project_omitted_subject(target: TargetSentence, alignment: WordAlignment, mention: SourceMention) -> None:
    """Place `mention` as a zero if it is a subject pronoun that `target` omits and the source parse gives its verb."""
    source = target.source
    word = source.tagged_words[mention.head]
    if mention.end - mention.start > 1 or not word.deprel.startswith("nsubj") or not word.head.isdecimal():
        return
    word_id = len(set(source.document_indices[: mention.head + 1]))  # the ID column of CoNLL-U
    verb = mention.head + int(word.head) - word_id
    subjects = get_projection_rules(source.language).subjects.split()
    is_personal = normalise_case(word.form) in subjects if subjects else "PronType=Prs" in word.feats
    if is_personal and 0 <= verb < len(source.words):
        _attach_to_verb(target, alignment, mention, verb)


def _attach_to_verb(target: TargetSentence, alignment: WordAlignment, mention: SourceMention, source_verb: int) -> None:
    match = _find_target_verb(target, alignment, source_verb)
    if match is None:
        target.drop_mention(mention, NO_VERB)
        return
    verb, confidence = match
    verb_group = range(min(mention.end, source_verb), source_verb + 1)
    window = range(verb - len(verb_group) - 1, verb)
    linked = (index for source_index in verb_group for index in alignment.targets[source_index] if index in window)
    group_start = min(linked, default=verb)
    is_subject = mention.relation.startswith("nsubj")
    pronoun = _find_subject_pronoun(target, alignment, verb_group, verb) if is_subject else None
    if pronoun is not None and preserves_nesting(target, mention, pronoun, pronoun + 1):
        target.place_mention(mention, Placement(pronoun, pronoun + 1, pronoun, confidence, "pronoun"))
    else:
        position = _clamp_position(target, mention, target.find_token(group_start)[1].start)
        target.place_mention(mention, Placement(position, position, verb, confidence, "verb"))


def _find_target_verb(target: TargetSentence, alignment: WordAlignment, verb: int) -> tuple[int, float] | None:
    """Return the target index of the source word `verb`, and a confidence.

    An auxiliary may have no translation (`ha hecho`, `fez`), so the neighbouring words are tried next.
    """
    source = target.source
    languages = source.language, target.language
    for source_index in (verb, verb + 1, verb + 2, verb - 1):
        if 0 <= source_index < len(source.words):
            linked, form = alignment.targets[source_index], source.words[source_index]
            if content := [index for index in linked if "content" in get_categories(target.words[index], languages[1])]:
                best = max(content, key=lambda index: compute_similarity(form, target.words[index], *languages))
                return best, alignment.strengths[best] * (1 if source_index == verb else NEIGHBOUR_CONFIDENCE)
    return next(((index, NEIGHBOUR_CONFIDENCE * alignment.strengths[index]) for index in alignment.targets[verb]), None)


def _find_subject_pronoun(target: TargetSentence, alignment: WordAlignment, verb_group: range, verb: int) -> int | None:
    """Return the index of a subject pronoun next to `verb` that is linked to no source word outside `verb_group`."""
    subjects = get_projection_rules(target.language).subjects.split()

    def is_available_subject(index: int) -> bool:
        return (
            normalise_case(target.words[index]) in subjects
            and all(source_index in verb_group for source_index in alignment.sources[index])
            and target.get_word_class(index - 1) != "preposition"
        )

    for index in range(verb - 1, max(verb - MAX_VERB_GROUP_WORDS, 0) - 1, -1):
        if is_available_subject(index):
            return index
        is_in_group = any(source_index in verb_group for source_index in alignment.sources[index])
        if target.get_word_class(index) not in PREVERBAL_CLASSES and not is_in_group:
            break
    return verb + 1 if verb + 1 < len(target.words) and is_available_subject(verb + 1) else None


def _clamp_position(target: TargetSentence, zero: SourceMention, position: int) -> int:
    """Return the index nearest to `position` that is inside the mentions that contain `zero`, and in no others."""
    for other, placement in target.list_placements():
        if other.contains(zero):
            position = min(max(position, placement.start), placement.end)
        elif placement.start < position < placement.end:
            position = placement.start
    return position
