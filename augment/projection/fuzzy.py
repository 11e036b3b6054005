"""Projection by fuzzy search for a mention's separate translation: Algorithm 1 of Fernandes (2021), section 3.1.4."""

from bisect import bisect_left, bisect_right
from collections.abc import Mapping

from rapidfuzz import fuzz
lazy from fuzzysearch import find_near_matches

from augment.projection.links import WordAlignment
from augment.projection.source import SourceMention
from augment.projection.spans import COLLISION, preserves_nesting
from augment.projection.target import Placement, TargetSentence
from coref.text.tokenizer import tokenize

MIN_SIMILARITY = 80
MAX_EDIT_DISTANCE = 5
MAX_DISPLACEMENT = 3
"""In words, between a mention's start in the source and in the translation."""
MAX_CONFIDENCE = 0.8

NO_MATCH = "its translation was not found in the sentence's"
TOO_FAR = "its translation was found too far away"


def project_by_fuzzy_match(
    target: TargetSentence, alignment: WordAlignment | None, translations: Mapping[SourceMention, str]
) -> None:
    """Place each mention of `translations` where its translation occurs in `target`, or record why it does not.

    A match may not include a word that `alignment` links outside the mention. Where two mentions match one span,
    the one with the smaller displacement takes it.
    """
    matches = []
    for mention, translation in translations.items():
        words = [word.lower() for token in tokenize(translation, target.language) for word in token.words]
        result = _find_best_match(target, alignment, mention, words)
        if isinstance(result, str):
            target.drop_reasons.setdefault(mention, result)
        else:
            matches.append((mention, result))
    for mention, placement in sorted(matches, key=lambda match: abs(match[1].start - match[0].start)):
        if preserves_nesting(target, mention, placement.start, placement.end):
            target.place_mention(mention, placement)
        else:
            target.drop_reasons.setdefault(mention, COLLISION)


def _find_best_match(
    target: TargetSentence, alignment: WordAlignment | None, mention: SourceMention, words: list[str]
) -> Placement | str:
    """Return the placement of the best match for `words`, the translation of `mention`, or a drop reason."""
    target_words = [word.lower() for word in target.words]
    exact_matches = _find_exact_spans(words, target_words)
    matches = exact_matches or _find_approximate_spans(words, target_words)
    if alignment:
        mention_indices = set(range(mention.start, mention.end))
        matches = [
            span for span in matches if all(map(mention_indices.issuperset, alignment.sources[span.start : span.stop]))
        ]
    if not matches:
        return NO_MATCH
    span = min(matches, key=lambda span: abs(span.start - mention.start))
    source_words = [word.lower() for word in target.source.words]
    is_unique = (
        len(exact_matches) == 1 == len(_find_exact_spans(source_words[mention.start : mention.end], source_words))
    )
    if not is_unique and abs(span.start - mention.start) > MAX_DISPLACEMENT:
        return TOO_FAR
    similarity = fuzz.ratio(" ".join(words), " ".join(target_words[span.start : span.stop])) / 100
    head = span.start + target.language.find_head_index(target.words[span.start : span.stop])
    return Placement(span.start, span.stop, head, MAX_CONFIDENCE * similarity, "fuzzy")


def _find_exact_spans(words: list[str], sentence: list[str]) -> list[range]:
    starts = (index for index, word in enumerate(sentence) if words and word == words[0])
    return [range(start, start + len(words)) for start in starts if sentence[start : start + len(words)] == words]


def _find_approximate_spans(words: list[str], sentence: list[str]) -> list[range]:
    """Return the spans of whole words in `sentence` that are within a small edit distance of `words`."""
    pattern, text = " ".join(words), " ".join(sentence)
    if not pattern or fuzz.partial_ratio(pattern, text) <= MIN_SIMILARITY:
        return []
    starts, ends, offset = [], [], 0
    for word in sentence:
        starts.append(offset)
        ends.append(offset + len(word))
        offset += len(word) + 1
    max_distance = min(MAX_EDIT_DISTANCE, len(pattern) // 3)  # with five edits, a short word would match everywhere
    matches = find_near_matches(pattern, text, max_l_dist=max_distance)
    spans = (range(bisect_right(ends, match.start), bisect_left(starts, match.end)) for match in matches)
    return [span for span in spans if span]
