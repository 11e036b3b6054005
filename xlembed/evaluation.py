"""Bilingual lexicon induction metrics for an alignment."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass

from xlembed.alignment import AlignedLanguage, Alignment
from xlembed.dictionary import Dictionary, DictionarySource, read_dictionary
from xlembed.string_similarity import has_similar_spelling
from xlembed.vectors import normalise_case


@dataclass(frozen=True)
class Evaluation:
    """Scores in percent, over the dictionary's covered source words."""

    p_at_1: float
    p_at_5: float
    p_at_10: float
    mrr: float
    """Mean reciprocal rank. A word with no correct translation among the ten stored ones counts as 0."""
    coverage: float
    """The percentage of source words that have a vector and a gold translation with a vector."""
    p_at_1_unlike: float | None
    """P@1 on the words whose spelling is dissimilar to all their gold translations, or None if there are none."""
    words: int
    unlike_words: int


def evaluate(
    alignment: Alignment, dictionary: DictionarySource, source: str | None = None, encoding: str = "utf-8"
) -> Evaluation:
    """Return the scores of the translations in `alignment` against `dictionary`, a file in `encoding` or pairs.

    `source` is the language to translate from, by default the source side. Raises `UserError` if `dictionary` is
    invalid or has too little coverage.
    """
    source_side, target_side = alignment.get_sides(source)
    return score_translations(
        source_side, target_side, read_dictionary(dictionary, (source_side.language, target_side.language), encoding)
    )


def score_translations(
    source_side: AlignedLanguage, target_side: AlignedLanguage, dictionary: Dictionary
) -> Evaluation:
    """Return the scores of the translations from `source_side` to `target_side` against `dictionary`.

    Any gold translation is correct, and case is ignored if all of them are lowercase. Raises `UserError` if coverage is
    too low.
    """
    dictionary.check_coverage(source_side.vectors, target_side.vectors)
    is_lowercase = all(translation == translation.lower() for _, translation in dictionary.pairs)
    key = normalise_case if is_lowercase else str
    gold = defaultdict(set)
    for word, translation in dictionary.pairs:
        if source_side.vectors.find(word) is not None and (row := target_side.vectors.find(translation)) is not None:
            gold[word].add(key(target_side.vectors.words[row]))

    def compute_rank(word: str) -> float:
        predictions = (
            key(target_side.vectors.words[row]) for row in source_side.translations[source_side.vectors.find(word)]
        )
        return next(
            (position for position, translation in enumerate(predictions, 1) if translation in gold[word]), float("inf")
        )

    ranks = {word: compute_rank(word) for word in gold}
    dissimilar_hits = [
        ranks[word] == 1
        for word in gold
        if not any(has_similar_spelling(word, translation) for translation in gold[word])
    ]
    p_at_1, p_at_5, p_at_10 = (_compute_mean_percent(position <= k for position in ranks.values()) for k in (1, 5, 10))
    return Evaluation(
        p_at_1,
        p_at_5,
        p_at_10,
        mrr=_compute_mean_percent(1 / position for position in ranks.values()),
        coverage=100 * len(gold) / len({word for word, _ in dictionary.pairs}),
        p_at_1_unlike=_compute_mean_percent(dissimilar_hits) if dissimilar_hits else None,
        words=len(gold),
        unlike_words=len(dissimilar_hits),
    )


def _compute_mean_percent(fractions: Iterable[float]) -> float:
    values = list(fractions)
    return 100 * sum(values) / len(values)
