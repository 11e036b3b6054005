"""Word alignment for translations that have no links.

Each word pair is scored by spelling, word class, position, aligned vectors and an encoder. A hidden Markov model over
the jumps between links (Vogel et al. 1996) turns the scores into probabilities, once in each direction.
"""

import unicodedata
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import lru_cache
from itertools import batched

import numpy as np
from rapidfuzz import process
from rapidfuzz.distance import Indel
lazy import torch

from augment.projection.links import WordAlignment
from augment.projection.rules import CATEGORIES, get_categories
from augment.translators.base import Direction
from coref.text.language import WORD_CACHE_SIZE, WORD_CLASSES, Language
from xlembed.vectors import Floats
lazy from coref.encoders.transformer import Transformer

type SentencePair = tuple[Sequence[str], Sequence[str]]
"""Source words and target words."""

ENCODER_DEPTH = 2 / 3
"""The layer whose hidden states are compared, as a fraction of the encoder's layer count."""
MAX_BATCH_CELLS = 1 << 16
PROJECTION_THRESHOLD = 0.4
"""Higher than the threshold with the best F1, since one spurious link can move a mention's boundary."""


@dataclass(frozen=True)
class Weights:
    """Feature and transition weights in log odds, and the link threshold, from benchmarks/word_alignment.py --tune."""

    bias: float
    spelling: float
    category: float
    word_class: float
    distance: float
    vectors: float
    unknown: float
    """Replaces the cosine where either word has no vector."""
    encoder: float
    margin: float
    """For a pair's similarity above every other match of either word, which permits a long jump."""
    jump: float
    """Per word between a link and the successor of the previous link."""
    stay: float
    swap: float
    """For a link to the word before the previous link's, as when a noun and its adjective are reordered."""
    long_jump: float
    threshold: float


WEIGHTS = frozendict(
    {
        # Keyed by whether there are aligned vectors, and whether there is an encoder.
        (False, False): Weights(-3.0, 3.9, 1.5, 2.0, -1.8, 0, 0, 0, 6.5, -1.4, -2.5, -2.0, -4.9, 0.25),
        (True, False): Weights(-3.4, 3.0, 1.5, 1.8, -2.2, 2.8, 0.9, 0, 6.1, -1.7, -2.0, -2.3, -5.2, 0.2),
        (False, True): Weights(-3.2, 3.7, 0.6, 1.0, -2.2, 0, 0, 1.9, 6.0, -1.2, -1.5, -1.6, -4.5, 0.2),
        (True, True): Weights(-3.7, 3.1, 0.5, 0.9, -2.1, 2.7, 1.2, 1.9, 5.9, -1.6, -1.4, -1.9, -4.9, 0.2),
    }
)
FEATURE_NAMES = ("bias", "spelling", "category", "word_class", "distance", "vectors", "unknown", "encoder", "margin")


class WordAligner:
    """Aligns sentence pairs in `direction`, with its vectors if it has any, and the model named `encoder` if given."""

    def __init__(self, direction: Direction, encoder: str | None = None) -> None:
        self._direction = direction
        self._encoder = None
        if encoder:
            layer_count = Transformer(encoder).config.num_hidden_layers
            self._encoder = Transformer(encoder, layers=(round(ENCODER_DEPTH * layer_count),))
        self.weights = WEIGHTS[direction.vectors is not None, bool(encoder)]

    def build_alignments(self, pairs: Sequence[SentencePair]) -> list[WordAlignment]:
        """Return the alignment of each of `pairs` for projection, with the links above `PROJECTION_THRESHOLD`."""
        return [
            WordAlignment.from_links(select_links(matrix, PROJECTION_THRESHOLD), len(matrix), matrix.max(0).tolist())
            for matrix in compute_link_probabilities(self.compute_features(pairs), self.weights)
        ]

    def predict_links(self, pairs: Sequence[SentencePair]) -> list[list[tuple[int, int]]]:
        """Return the (source index, target index) links of each of `pairs`, at the threshold with the best F1."""
        return [
            select_links(matrix, self.weights.threshold)
            for matrix in compute_link_probabilities(self.compute_features(pairs), self.weights)
        ]

    def compute_features(self, pairs: Sequence[SentencePair]) -> list[Floats]:
        """Return an array [features, source words, target words] for each of `pairs`."""
        arrays = [self._compute_word_features(*pair) for pair in pairs]
        for array, cosines in zip(arrays, self._iter_encoder_cosines(pairs), strict=bool(self._encoder)):
            array[FEATURE_NAMES.index("encoder")] = (cosines - cosines.mean()) / (cosines.std() + 1e-6)
        for array in arrays:
            features = dict(zip(FEATURE_NAMES, array, strict=True))
            similarity = features["spelling"] + features["vectors"] + features["encoder"] / 4
            features["margin"][:] = _compute_margins(similarity)
        return arrays

    def _compute_word_features(self, source_words: Sequence[str], target_words: Sequence[str]) -> Floats:
        source, target = self._direction.source, self._direction.target
        source_forms, source_masks, source_classes = zip(
            *(_analyse_word(word, source) for word in source_words), strict=True
        )
        target_forms, target_masks, target_classes = zip(
            *(_analyse_word(word, target) for word in target_words), strict=True
        )
        array = np.zeros((len(FEATURE_NAMES), len(source_words), len(target_words)), np.float32)
        features = dict(zip(FEATURE_NAMES, array, strict=True))
        features["bias"][:] = 1
        features["spelling"][:] = process.cdist(source_forms, target_forms, scorer=Indel.normalized_similarity) ** 2
        features["category"][:] = np.bitwise_and.outer(source_masks, target_masks) != 0
        features["word_class"][:] = np.equal.outer(source_classes, target_classes)
        features["distance"][:] = np.abs(np.subtract.outer(*map(_compute_relative_positions, array.shape[1:])))
        if self._direction.vectors:
            cosines = self._embed_words(source_words, source) @ self._embed_words(target_words, target).T
            features["vectors"][:], features["unknown"][:] = cosines, cosines == 0
        return array

    def _embed_words(self, words: Sequence[str], language: Language) -> Floats:
        """Return an array [words, dimension], with zeros for an out-of-vocabulary word."""
        assert self._direction.vectors is not None
        vectors = self._direction.vectors.vectors(language.code)
        rows = np.array([-1 if (row := vectors.find(word)) is None else row for word in words])
        embeddings: Floats = vectors.matrix[rows] * (rows >= 0)[:, None]
        return embeddings

    def _iter_encoder_cosines(self, pairs: Sequence[SentencePair]) -> Iterator[Floats]:
        """Yield the cosines between the hidden states of each pair's words, if there is an encoder."""
        if self._encoder is None:
            return
        with torch.inference_mode():
            hidden_states = self._encoder.encode([sentence for pair in pairs for sentence in pair])
            normalised = [torch.nn.functional.normalize(states[:, 0].float(), dim=1) for states in hidden_states]
            cosines = [(source @ target.T).cpu().numpy() for source, target in batched(normalised, 2, strict=True)]
        yield from cosines


@lru_cache(WORD_CACHE_SIZE)
def _analyse_word(word: str, language: Language) -> tuple[str, int, int]:
    """Return `word` without case or accents, the bit mask of its categories, and the index of its word class."""
    decomposed = unicodedata.normalize("NFD", word.lower())
    form = "".join(character for character in decomposed if not unicodedata.combining(character))
    category_mask = sum(1 << CATEGORIES.index(category) for category in get_categories(word, language))
    return form, category_mask, WORD_CLASSES.index(language.get_word_class(word))


def _compute_margins(similarity: Floats) -> Floats:
    """Return each value's margin over the other values in its row and column, or 0 if it is not their maximum."""
    padded = np.pad(similarity, (0, 1))
    second_best = np.maximum.outer(np.sort(padded, axis=1)[:-1, -2], np.sort(padded, axis=0)[-2, :-1])
    margins: Floats = np.maximum(similarity - second_best, 0)
    return margins


def _compute_relative_positions(length: int) -> Floats:
    return (np.arange(length, dtype=np.float32) + np.float32(0.5)) / np.float32(length)


def select_links(probabilities: Floats, threshold: float) -> list[tuple[int, int]]:
    """Return the (source index, target index) pairs whose value in `probabilities` is above `threshold`."""
    sources, targets = np.nonzero(probabilities > threshold)
    return list(zip(sources.tolist(), targets.tolist(), strict=True))


def compute_link_probabilities(features: Sequence[Floats], weights: Weights) -> list[Floats]:
    """Return the link probabilities [source words, target words] for each array of `features`, under `weights`."""
    weight_vector = np.array([getattr(weights, name) for name in FEATURE_NAMES], np.float32)
    matrices: dict[int, Floats] = {}
    for indices in _batch_by_length([max(array.shape[1:]) for array in features]):
        shapes = [features[index].shape[1:] for index in indices]
        odds = np.zeros((len(indices), *np.max(shapes, axis=0)), np.float32)
        for row, (index, (height, width)) in enumerate(zip(indices, shapes, strict=True)):
            odds[row, :height, :width] = np.exp(np.einsum("s,sij->ij", weight_vector, features[index]))
        symmetrised = (_compute_posteriors(odds, weights) + _compute_posteriors(odds.mT, weights).mT) / 2
        for index, matrix, (height, width) in zip(indices, symmetrised, shapes, strict=True):
            matrices[index] = matrix[:height, :width]
    return [matrices[index] for index in range(len(features))]


def _batch_by_length(lengths: Sequence[int]) -> Iterator[list[int]]:
    """Yield the indices of `lengths`, longest first, in batches of at most `MAX_BATCH_CELLS` padded cells."""
    pending = sorted(range(len(lengths)), key=lengths.__getitem__, reverse=True)
    while pending:
        size = max(1, MAX_BATCH_CELLS // lengths[pending[0]] ** 2)
        yield pending[:size]
        del pending[:size]


def _compute_posteriors(odds: Floats, weights: Weights) -> Floats:
    """Run forward-backward on `odds` [sentences, steps, states]. A step links to one state, or to none at odds of 1."""
    sentence_count, step_count, state_count = odds.shape
    jumps = np.arange(state_count) - np.arange(-1, state_count)[:, None]  # [1 + states, states]
    log_odds = np.select([jumps == 0, jumps == -1], [weights.stay, weights.swap], weights.jump * np.abs(jumps - 1))
    transitions = (np.exp(log_odds) + np.exp(weights.long_jump)).astype(np.float32)
    forward = np.zeros((sentence_count, 1 + state_count), np.float32)  # the previous link's state; 0 is the start
    forward[:, 0] = 1
    posteriors, scales = np.empty(odds.shape, np.float32), np.empty((sentence_count, step_count, 1), np.float32)
    for step in range(step_count):
        posteriors[:, step] = forward @ transitions * odds[:, step]
        forward[:, 1:] += posteriors[:, step]
        scales[:, step] = forward.sum(axis=1, keepdims=True)
        forward /= scales[:, step]
    backward = np.ones_like(forward)
    for step in reversed(range(step_count)):
        posteriors[:, step] *= backward[:, 1:] / scales[:, step]
        backward = (backward + (backward[:, 1:] * odds[:, step]) @ transitions.T) / scales[:, step]
    return posteriors
