"""The context encoder: from encoder states, surface features, style and syntax to one state for each word."""

from collections.abc import Sequence
from typing import NamedTuple, cast, override

import torch
from torch import Tensor, nn
from torch.nn import functional

from coref.encoders.word_features import REPETITION_FEATURES, WordFeature, hash_text
from coref.encoders.words import WordEncoder
from coref.models.base import MAX_STYLES
from coref.models.modules.layers import Dropout, Linear, create_small_embedding
from coref.models.modules.tree import DependencyPathEncoder
from coref.models.packing import PackedBatch
from coref.models.settings import NetworkSettings
from coref.text.language import WORD_CLASSES

SUBWORD_SIZE = 48
AGREEMENT_FEATURES, FLAG_FEATURES = 6, 4
WORD_DROPOUT = 0.1
QUOTE_HASH = hash_text('"')


class Hints(NamedTuple):
    """For each word, whether its document's dependency parses and empty nodes are part of the input."""

    tree: Tensor
    empty_nodes: Tensor
    has_any_tree: bool


class Convolution(nn.Module):
    """A residual gated convolution over a word and the two that are `dilation` away in its document."""

    def __init__(self, hidden_size: int, dilation: int, dropout: float) -> None:
        super().__init__()
        self.dilation = dilation
        self.norm, self.linear = nn.LayerNorm(hidden_size), Linear(3 * hidden_size, 2 * hidden_size)
        self.dropout = Dropout(dropout)

    @override
    def forward(self, batch: PackedBatch, words: Tensor) -> Tensor:
        step, indices = self.dilation, torch.arange(len(words), device=words.device)
        padded = functional.pad(self.norm(words), (0, 0, step, step))
        left = padded[: -2 * step] * (indices - step >= batch.document_start)[:, None]
        right = padded[2 * step :] * (indices + step < batch.document_end)[:, None]
        update: Tensor = self.dropout(functional.glu(self.linear(torch.cat([left, padded[step:-step], right], 1))))
        return words + update


class ContextEncoder(nn.Module):
    def __init__(self, settings: NetworkSettings, encoders: Sequence[WordEncoder]) -> None:
        super().__init__()
        hidden_size, self.bucket_count = settings.width, settings.subword_buckets
        self.dropout = Dropout(settings.dropout)
        self.projections = nn.ModuleList(
            Linear(encoder.layer_count * encoder.hidden_size, hidden_size) for encoder in encoders
        )
        self.subwords = nn.EmbeddingBag(self.bucket_count, SUBWORD_SIZE, mode="sum")
        nn.init.normal_(self.subwords.weight, std=0.05)
        surface_size = SUBWORD_SIZE + len(WORD_CLASSES) + AGREEMENT_FEATURES + REPETITION_FEATURES + FLAG_FEATURES
        self.surface = Linear(surface_size, hidden_size)
        self.style = create_small_embedding(MAX_STYLES, hidden_size)
        self.tree = DependencyPathEncoder(hidden_size) if settings.trees else None
        self.convolutions = nn.ModuleList(
            Convolution(hidden_size, 2 ** (layer % 4), settings.dropout) for layer in range(settings.convolutions)
        )
        self.lstms = nn.ModuleList(
            nn.LSTM(hidden_size, hidden_size // 2, bidirectional=True) for _ in range(settings.lstm_layers)
        )
        self.norm = nn.LayerNorm(hidden_size)

    @override
    def forward(self, batch: PackedBatch, encoder_states: Sequence[Tensor], hints: Hints) -> Tensor:
        """Return the word states [words, width], from each encoder's [words, layers, hidden size]."""
        words = sum(
            projection(self.dropout(states.flatten(1)))
            for projection, states in zip(self.projections, encoder_states, strict=True)
        )
        if self.training:
            words = words * (torch.rand(len(batch), 1, device=batch.device) > WORD_DROPOUT)
        words = words + self.surface(self._build_surface_features(batch, hints)) + self.style(batch.style)
        if self.tree and hints.has_any_tree:
            words = words + self.tree(words, *batch.tree) * hints.tree[:, None]
        for convolution in self.convolutions:
            words = convolution(batch, words)
        for lstm in self.lstms:
            words = words + _run_lstm(
                cast("nn.LSTM", lstm), batch, self.dropout(functional.layer_norm(words, words.shape[1:]))
            )
        normalised: Tensor = self.norm(words)
        return normalised

    def _build_surface_features(self, batch: PackedBatch, hints: Hints) -> Tensor:
        features, sentence = batch.features, batch.sentence
        quote_counts = functional.pad((features[:, WordFeature.FORM] == QUOTE_HASH).cumsum(0), (1, 0))
        flags = [
            sentence.diff(prepend=sentence[:1] - 1) != 0,
            (quote_counts[1:] - quote_counts[batch.document_start]) % 2 == 1,
            batch.empty_nodes & hints.empty_nodes,
            ~batch.empty_nodes & hints.empty_nodes,
        ]
        parts = [
            self.dropout(self.subwords(features[:, WordFeature.SUBWORD :] % self.bucket_count)),
            functional.one_hot(features[:, WordFeature.CLASS], len(WORD_CLASSES)),
            functional.one_hot(features[:, WordFeature.GENDER : WordFeature.NUMBER + 1], 3).flatten(1),
            batch.repetition,
            torch.stack(flags, 1),
        ]
        return torch.cat([part.float() for part in parts], 1)


def _run_lstm(lstm: nn.LSTM, batch: PackedBatch, words: Tensor) -> Tensor:
    """Run `lstm` on each document: in turn on a CPU, whose fast kernel takes no packed sequence, else together."""
    if words.is_cpu:
        return torch.cat([_run_padded_lstm(lstm, document) for document in words.split(batch.lengths)])
    packed = nn.utils.rnn.pack_sequence(list(torch.arange(len(words)).split(batch.lengths)), enforce_sorted=False)
    rows = packed.data.to(words.device)
    output: Tensor = lstm(nn.utils.rnn.PackedSequence(words.index_select(0, rows), packed.batch_sizes))[0].data
    return output.index_select(0, rows.argsort())


def _run_padded_lstm(lstm: nn.LSTM, words: Tensor) -> Tensor:
    """Run the bidirectional `lstm` on one document, [words, width], padded to one of a few lengths.

    oneDNN caches a kernel of about 0.7 MB for each input length. Each direction runs separately with the padding last,
    so the padding cannot affect the result.
    """
    word_count = len(words)
    padding = -word_count % max(16, 1 << max(0, word_count.bit_length() - 3))
    state = words.new_zeros(1, 1, lstm.hidden_size)

    def run_direction(inputs: Tensor, weights: Sequence[Tensor]) -> Tensor:
        padded = functional.pad(inputs, (0, 0, 0, padding))[:, None]
        return torch.lstm(padded, (state, state), list(weights), True, 1, 0.0, lstm.training, False, False)[0][
            :word_count, 0
        ]

    forward_weights, backward_weights = lstm.all_weights
    return torch.cat([run_direction(words, forward_weights), run_direction(words.flip(0), backward_weights).flip(0)], 1)
