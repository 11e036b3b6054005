"""Correction of the pronouns that a translator omits or leaves in the source's gender."""

from augment.projection.agreement import Antecedent
from augment.projection.rules import get_categories, get_projection_rules
from augment.projection.source import SourceMention
from augment.projection.spans import NO_COUNTERPART
from augment.projection.target import Placement, TargetSentence
from coref.text.joining import attach_clitics
from coref.text.language import normalise_case
from coref.text.rules import has_suffix
from coref.text.splitting import match_case, split_word

GENDER_MISMATCH = "its gender disagrees with its antecedent's"
RESTORED_CONFIDENCE = 0.9


def fix_pronoun_gender(target: TargetSentence, mention: SourceMention, antecedent: Antecedent) -> None:
    """Re-inflect the pronoun `mention` in `target` if `antecedent` changed gender (`el viaje … lo`, `a viagem … a`).

    The mention is dropped if the language file lists no form for the new gender.
    """
    placement, old_gender, new_gender = target.placements[mention], antecedent.source_gender, antecedent.gender
    if not placement.is_overt or not old_gender or not new_gender or old_gender == new_gender:
        return
    if target.get_word_class(placement.end - 1) == "possessive":  # it agrees with the possessed noun
        return
    start = placement.start
    if target.get_word_class(start) == "relative" and target.get_source_word(start - 1).upos in ("DET", "PRON"):
        start -= target.get_word_class(start - 1) == "determiner"  # the article of `no qual`
    to_feminine = get_projection_rules(target.language).feminine
    to_masculine = {feminine: masculine for masculine, feminine in reversed(to_feminine.items())}
    inflections = to_feminine if new_gender == "f" else to_masculine
    for index in range(start, placement.end):
        word = target.words[index]
        if "pronoun" not in get_categories(word, target.language):
            continue
        if target.language.get_gender(word) != old_gender or target.language.get_number(word) != antecedent.number:
            continue
        if normalise_case(word) not in inflections:
            target.drop_mention(mention, GENDER_MISMATCH)
            return
        target.replace_word(index, match_case(word[0], inflections[normalise_case(word)]))
        target.rewrites[mention] = "re-inflected"


def restore_clitic(target: TargetSentence, mention: SourceMention) -> None:
    """Attach and place the enclitic `mention` if `target` has only its verb (`comprarlo`, `comprar`, `comprá-lo`)."""
    source = target.source
    if target.drop_reasons.get(mention) != NO_COUNTERPART or mention.end - mention.start != 1:
        return
    source_clitic = mention.start
    source_verb = source.starts.index(source.starts[source_clitic])
    verbs = [index for index, linked in enumerate(target.source_indices) if linked == source_verb != source_clitic]
    if not verbs or "content" not in get_categories(target.words[verbs[-1]], target.language):
        return
    verb = verbs[-1]
    if target.words[verb] == source.get_token_text(source_clitic):  # the token was copied with its clitic
        return
    clitic = _translate_clitic(target, normalise_case(source.words[source_clitic]), target.words[verb])
    if not clitic or not _accepts_clitic(target, verb, clitic) or not can_insert_after(target, mention, verb):
        return
    index = target.append_clitic(verb, clitic)
    for other, placement in target.placements.items():
        if other.contains(mention):
            placement.end = max(placement.end, index + 1)
    target.place_mention(mention, Placement(index, index + 1, index, RESTORED_CONFIDENCE, "links"))
    target.rewrites[mention] = "restored"


def _accepts_clitic(target: TargetSentence, verb: int, clitic: str) -> bool:
    """Whether the language attaches `clitic` to the word at index `verb`, and that verb has no clitic yet."""
    language = target.language
    unlinked = (index for index in range(max(0, verb - 2), verb) if target.source_indices[index] is None)
    has_proclitic = any(normalise_case(target.words[index]) in language.clitics for index in unlinked)
    if len(target.find_token(verb)[1]) > 1 or has_proclitic:
        return False
    return split_word(attach_clitics(target.words[verb], [clitic], language), language)[1:] == (clitic,)


def can_insert_after(target: TargetSentence, mention: SourceMention, index: int) -> bool:
    """Whether a word inserted in `target` after `index` can be inside exactly the mentions that contain `mention`."""
    return all(
        placement.start <= index < placement.end
        if other.contains(mention)
        else not placement.start <= index < placement.end - 1
        for other, placement in target.placements.items()
        if other is not mention
    )


def _translate_clitic(target: TargetSentence, source_clitic: str, verb: str) -> str | None:
    """Return the target language's form of `source_clitic` after `verb`, or None if its rules list none."""
    source_rules, target_rules = get_projection_rules(target.source.language), get_projection_rules(target.language)
    for features, form in source_rules.objects.items():
        if source_clitic == form and (clitic := target_rules.objects.get(features)):
            allomorphs = target.language.clipping if has_suffix(verb, target_rules.clipped_before) else ()
            return next((allomorph for allomorph in allomorphs if allomorph[1:] == clitic), clitic)
    for features, form in source_rules.indirect_objects.items():
        if source_clitic == form:
            return target_rules.indirect_objects.get(features)
    return source_clitic if source_clitic in target.language.clitics else None
