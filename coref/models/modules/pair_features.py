"""Features of a pair of mentions, and distance buckets."""

from collections.abc import Sequence
from functools import cache

import torch
from torch import Tensor
from torch.nn import functional

from coref.encoders.word_features import WordFeature, build_class_mask
from coref.models.example import Spans
from coref.models.packing import PackedBatch

BUCKET_COUNT = 10
CONTENT_WORDS = 6
"""How many of a mention's first content words are compared with another's."""
THESIS_FEATURES = 7 + 2 * BUCKET_COUNT
EXTRA_FEATURES = 23 + BUCKET_COUNT


@cache
def _get_bucket_boundaries(device: torch.device) -> Tensor:
    return torch.tensor([1, 2, 3, 4, 5, 8, 16, 32, 64], device=device)


def bucket_distances(distance: Tensor) -> Tensor:
    """Return the bucket of `distance`: 0, 1, 2, 3, 4, 5-7, 8-15, 16-31, 32-63 or more (Clark and Manning 2016)."""
    return torch.bucketize(distance, _get_bucket_boundaries(distance.device), right=True)


def encode_distances(distance: Tensor) -> Tensor:
    """Return the one-hot bucket of `distance`: [..., BUCKET_COUNT]."""
    return bucket_distances(distance)[..., None] == torch.arange(BUCKET_COUNT, device=distance.device)


def gather_rows(table: Tensor, rows: Tensor) -> Tensor:
    """Return `table[rows]`, with a backward pass that is several times faster."""
    return table.index_select(0, rows.flatten()).view(*rows.shape, *table.shape[1:])


def average_spans(vectors: Tensor, start: Tensor, end: Tensor) -> Tensor:
    """Return the mean of `vectors[start:end]` for each span, or zeros for an empty span: [spans, size]."""
    lengths = end - start
    offsets = lengths.cumsum(0) - lengths
    rows = (start - offsets).repeat_interleave(lengths)
    rows += torch.arange(len(rows), device=rows.device)
    return functional.embedding_bag(rows, vectors, offsets, mode="mean")


def count_pair_features(extra: bool, layer_count: int) -> int:
    """Return the size of a `PairFeatures` row, for encoders that give each word `layer_count` vectors."""
    return THESIS_FEATURES + (EXTRA_FEATURES + 2 * layer_count if extra else 0)


class PairFeatures:
    """The thesis's pair features and, if `extra`, word overlap, agreement and the cosines of the encoder `states`."""

    def __init__(self, batch: PackedBatch, spans: Spans, states: Sequence[Tensor], extra: bool) -> None:
        self.spans, self.extra = spans, extra
        features, is_overt = batch.features, ~spans.zero
        classes, word_count = features[:, WordFeature.CLASS], len(features)
        is_content = build_class_mask(classes, "word", "name", "number")

        def sum_spans(values: Tensor) -> Tensor:
            prefix_sums = functional.pad(values.long().cumsum(0), (1, 0))
            return (prefix_sums[spans.end] - prefix_sums[spans.start]) * is_overt

        self.head = features[spans.head] * is_overt[:, None]  # [spans, word features]
        self.is_nominal = is_content[spans.head] & is_overt
        self.document, self.sentence = batch.document[spans.head], batch.sentence[spans.head]
        self.speaker = batch.speaker[spans.head]
        self.text_hash = sum_spans(features[:, WordFeature.FORM])
        self.content_hash = sum_spans(features[:, WordFeature.LEMMA] * is_content)
        self.initials_hash = sum_spans(features[:, WordFeature.INITIAL])
        self.modifier = features[(spans.head + 1).minimum(batch.document_end[spans.head] - 1), WordFeature.LEMMA]

        first_ranks = (is_content.cumsum(0) - is_content.long())[spans.start, None]
        ranks = first_ranks + torch.arange(CONTENT_WORDS, device=features.device)
        indices = functional.pad(is_content.nonzero()[:, 0], (0, CONTENT_WORDS), value=word_count)[ranks]
        self.is_present = (indices < spans.end[:, None]) & is_overt[:, None]  # [spans, CONTENT_WORDS]
        indices = indices.clamp(max=word_count - 1)
        self.forms = features[indices, WordFeature.FORM] * self.is_present
        self.stems = features[indices, WordFeature.STEM] * self.is_present
        self.is_name = build_class_mask(classes, "name")[indices] & self.is_present
        self.is_number = build_class_mask(classes, "number")[indices] & self.is_present

        has_article = build_class_mask(classes, "determiner", "indefinite", "demonstrative")[spans.start] & is_overt
        inflected = features[torch.where(has_article, spans.start, spans.head)] * is_overt[:, None]
        self.agreement = torch.stack(
            [inflected[:, WordFeature.GENDER], inflected[:, WordFeature.NUMBER], self.head[:, WordFeature.PERSON]], 1
        )
        self.unit_vectors = [*self._normalise_states(layers.detach()) for layers in states] if extra else []

    def _normalise_states(self, states: Tensor) -> list[Tensor]:
        """Return unit vectors [layers, spans, size] of each span's head, and of its mean."""
        means = average_spans(states.flatten(1), self.spans.start, self.spans.end).view(-1, *states.shape[1:])
        return [
            functional.normalize(vectors.float(), dim=2).transpose(0, 1) for vectors in (states[self.spans.head], means)
        ]

    def find_head_matches(self, count: int) -> Tensor:
        """Return the `count` latest earlier spans in the document with the same head lemma, or -1: [spans, count]."""
        rows = torch.arange(len(self.spans), device=self.is_nominal.device)
        lemmas = self.head[:, WordFeature.LEMMA] + (self.document << 33)
        keys, order = torch.where(self.is_nominal, lemmas, -1 - rows).sort(stable=True)
        previous = rows[:, None] - torch.arange(1, count + 1, device=rows.device)
        is_match = (previous >= 0) & (keys[previous.clamp(min=0)] == keys[:, None])
        return torch.where(is_match, order[previous.clamp(min=0)], -1)[order.argsort()]

    def __call__(self, anaphors: Tensor, antecedents: Tensor) -> Tensor:
        """Return [anaphors, antecedents, features] for the span rows [anaphors, 1] and [anaphors, antecedents]."""
        i, j, spans = anaphors, antecedents, self.spans

        def is_equal(values: Tensor) -> Tensor:
            anaphor_values = values[i]
            return (anaphor_values == values[j]) & (anaphor_values != 0)

        is_shared = (self.stems[i][..., None] == self.stems[j][..., None, :]) & self.is_present[i][..., None]
        anaphor_matches, antecedent_matches = is_shared.any(3), is_shared.any(2)  # [..., CONTENT_WORDS]
        flags = [
            is_equal(self.speaker),
            (self.forms[j] == self.speaker[i, None]).any(2) & (self.speaker[i] != 0),
            (self.forms[i] == self.speaker[j, None]).any(2) & (self.speaker[j] != 0),
            is_equal(self.text_hash),
            (anaphor_matches & ~self.is_number[i]).any(2),
            is_equal(self.head[:, WordFeature.FORM]),
            spans.end[j] > spans.start[i],
        ]
        blocks = [encode_distances(i - j), encode_distances(self.sentence[i] - self.sentence[j])]
        if self.extra:
            lemmas, stems = self.head[:, WordFeature.LEMMA], self.head[:, WordFeature.STEM]
            flags += [*map(is_equal, (self.content_hash, lemmas, stems, self.modifier)), spans.head[i] == spans.head[j]]
            flags += self._compute_overlap(i, j, anaphor_matches) + self._compute_overlap(j, i, antecedent_matches)
            is_known = (self.agreement[i] != 0) & (self.agreement[j] != 0)
            agrees = self.agreement[i] == self.agreement[j]
            word_distance = (spans.head[i] - spans.head[j]).abs()
            blocks += [is_known & agrees, is_known & ~agrees, encode_distances(word_distance // 2)]
            unique_rows, columns = j.unique(return_inverse=True)
            for vectors in self.unit_vectors:
                cosines = vectors[:, i[:, 0]] @ vectors[:, unique_rows].mT  # [layers, anaphors, unique rows]
                blocks.append(2 * cosines.gather(2, columns.expand(len(vectors), -1, -1)).permute(1, 2, 0))
        return torch.cat([torch.stack([flag.float() for flag in flags], 2), *(block.float() for block in blocks)], 2)

    def _compute_overlap(self, rows: Tensor, other_rows: Tensor, is_matched: Tensor) -> list[Tensor]:
        """Return how much of the mentions `rows` occurs in `other_rows`, given which of their words `is_matched`."""
        letters, is_name = self.head[:, WordFeature.LETTERS][rows], self.is_name[rows]
        return [
            is_matched.sum(2) / self.is_present[rows].sum(2).clamp(min=1),
            (self.head[:, WordFeature.STEM][rows, None] == self.stems[other_rows]).any(2) & self.is_nominal[rows],
            (is_matched & is_name).any(2),
            (~is_matched & is_name).any(2),
            (~is_matched & self.is_number[rows]).any(2),
            (letters == self.initials_hash[other_rows]) & (letters != 0),
        ]
