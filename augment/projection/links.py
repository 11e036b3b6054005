"""Word alignments, and their derivation from a translator's character links."""

from bisect import bisect_left, bisect_right
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import lru_cache
from itertools import groupby

from rapidfuzz.distance import Indel

from augment.projection.rules import get_categories, has_word_classes, is_unsplittable_clitic
from augment.projection.target import TargetSentence
from augment.translators.base import CharacterLink
from coref.text.language import WORD_CACHE_SIZE, Language

MAX_ALIGNED_WORDS = 1000
"""The maximum sentence length for the word aligner, whose running time is cubic in it."""
CATEGORY_WEIGHT = 1.0
WORD_CLASS_WEIGHT = 0.5
SPELLING_WEIGHT = 0.9
DISTANCE_WEIGHT = 0.4


@dataclass(slots=True)
class WordAlignment:
    """The links between the words of a sentence and those of its translation."""

    targets: list[list[int]]
    """For each source word, the indices of the linked target words."""
    sources: list[list[int]]
    """For each target word, the indices of the linked source words."""
    strengths: list[float]
    """For each target word, the confidence of its links."""

    @classmethod
    def from_links(cls, links: Iterable[tuple[int, int]], source_length: int, strengths: list[float]) -> WordAlignment:
        """Index the (source index, target index) `links` of `source_length` and `len(strengths)` words."""
        alignment = cls([[] for _ in range(source_length)], [[] for _ in strengths], strengths)
        for source_index, target_index in links:
            alignment.targets[source_index].append(target_index)
            alignment.sources[target_index].append(source_index)
        return alignment


@lru_cache(WORD_CACHE_SIZE)
def compute_similarity(
    source_word: str, target_word: str, source_language: Language, target_language: Language
) -> float:
    """Score `source_word` against `target_word`, each in its language, by category, word class and spelling."""
    same_category = _share_category(source_word, target_word, source_language, target_language)
    same_class = source_language.get_word_class(source_word) == target_language.get_word_class(target_word)
    spelling = Indel.normalized_similarity(source_word.lower(), target_word.lower())
    return CATEGORY_WEIGHT * same_category + WORD_CLASS_WEIGHT * same_class + SPELLING_WEIGHT * spelling


def _share_category(source_word: str, target_word: str, source_language: Language, target_language: Language) -> bool:
    return not get_categories(source_word, source_language).isdisjoint(get_categories(target_word, target_language))


def build_word_alignment(target: TargetSentence, character_links: Sequence[CharacterLink]) -> WordAlignment:
    """Return the word alignment that a translator's `character_links` imply for `target` and its source."""
    source = target.source
    starts = [token.start for token in target.tokens for _ in token.words]
    ends = [token.end for token in target.tokens for _ in token.words]
    candidates: list[list[int]] = [[] for _ in starts]
    for source_start, source_end, target_start, target_end in character_links:
        source_first, source_stop = bisect_right(source.ends, source_start), bisect_left(source.starts, source_end)
        target_first, target_stop = bisect_right(ends, target_start), bisect_left(starts, target_end)
        if source_stop - source_first == 1 == target_stop - target_first:  # fast path for one-to-one links
            candidates[target_first].append(source_first)
        else:
            for target_index in range(target_first, target_stop):
                candidates[target_index] += range(source_first, source_stop)
    links: list[tuple[int, int]] = []
    start = 0
    for source_indices, run in groupby(candidates):
        end = start + len(list(run))
        if len(source_indices) == 1 == end - start:
            links.append((source_indices[0], start))
        elif source_indices:
            group = sorted(set(source_indices))
            source_words, target_words = tuple(source.words[index] for index in group), tuple(target.words[start:end])
            group_links = _align_group(source_words, target_words, source.language, target.language)
            links += [(group[i], start + j) for i, j in group_links]
        start = end
    alignment = WordAlignment.from_links(links, len(source.words), [1.0] * len(starts))
    _link_copied_words(alignment, target)
    return alignment


@lru_cache(WORD_CACHE_SIZE)
def _align_group(
    source_words: tuple[str, ...], target_words: tuple[str, ...], source_language: Language, target_language: Language
) -> list[tuple[int, int]]:
    """Link the words of a group translated as one unit (`lo vio`, `viu-o`). A function word may stay unlinked."""
    languages = source_language, target_language

    def score_link(link: tuple[int, int]) -> float:
        i, j = link
        distance = abs((i + 0.5) / len(source_words) - (j + 0.5) / len(target_words))
        return compute_similarity(source_words[i], target_words[j], *languages) - DISTANCE_WEIGHT * distance

    lacks_categories = not all(map(has_word_classes, languages))
    if len(source_words) == len(target_words) and all(
        lacks_categories or _share_category(source_word, target_word, *languages)
        for source_word, target_word in zip(source_words, target_words, strict=True)
    ):
        return [(index, index) for index in range(len(source_words))]
    candidates = [(i, j) for i in range(len(source_words)) for j in range(len(target_words))]
    candidates.sort(key=score_link, reverse=True)
    links: list[tuple[int, int]] = []
    for i, j in candidates:
        if all(i != linked_i and j != linked_j for linked_i, linked_j in links):
            links.append((i, j))
    for i, j in candidates:
        word = source_words[i]
        needs_link = (
            lacks_categories
            or "content" in get_categories(word, source_language)
            or is_unsplittable_clitic(word, *languages)
        )
        if (needs_link and all(i != linked_i for linked_i, _ in links)) or all(j != linked_j for _, linked_j in links):
            links.append((i, j))
    return links


def _link_copied_words(alignment: WordAlignment, target: TargetSentence) -> None:
    """Link the words that the translator copied without a link, such as quotes and dashes."""
    source_words = target.source.words
    unlinked = [index for index, target_indices in enumerate(alignment.targets) if not target_indices]
    for target_index, source_indices in enumerate(alignment.sources):
        if source_indices:
            continue
        if copies := [index for index in unlinked if source_words[index] == target.words[target_index]]:
            previous = next((indices[0] for indices in reversed(alignment.sources[:target_index]) if indices), -1)
            nearest = min(copies, key=lambda index: abs(index - previous - 1))
            unlinked.remove(nearest)
            alignment.targets[nearest].append(target_index)
            source_indices.append(nearest)


def link_clitics(alignment: WordAlignment, target: TargetSentence) -> None:
    """Add to `alignment` a link from each unlinked source pronoun to the pronoun after its verb in `target`.

    Examples: `lo vio` and `viu-o`; `te digan` and `digam você`.
    """
    source = target.source
    for clitic, target_indices in enumerate(alignment.targets):
        if target_indices or source.language.get_word_class(source.words[clitic]) != "pronoun":
            continue
        is_enclitic = clitic > 0 and source.starts[clitic - 1] == source.starts[clitic]
        for verb in [clitic - 1] if is_enclitic else range(clitic + 1, min(clitic + 3, len(source.words))):
            if (pronoun := _find_unlinked_pronoun(alignment, target, clitic, verb)) is not None:
                if alignment.sources[pronoun]:
                    alignment.targets[verb].remove(pronoun)
                alignment.sources[pronoun] = [clitic]
                strengths = (alignment.strengths[index] for index in (pronoun, *alignment.targets[verb]))
                alignment.strengths[pronoun] = max(strengths)
                target_indices.append(pronoun)
                break


def _find_unlinked_pronoun(alignment: WordAlignment, target: TargetSentence, clitic: int, verb: int) -> int | None:
    """Return the index of a pronoun that follows the translation of `verb` and is linked to no other source word."""
    source = target.source
    person = source.language.get_agreement([source.words[clitic]])[2]
    for index in (verb_translation + 1 for verb_translation in alignment.targets[verb]):
        if index < len(target.words) and alignment.sources[index] in ([], [verb]):
            # A detached third-person pronoun may be the subject instead: `le dijo`, `disse ele`.
            is_participant = person != 3 and target.language.get_agreement([target.words[index]])[2] == person
            if target.is_enclitic(index) or (is_participant and target.get_word_class(index) == "pronoun"):
                return index
    return None
