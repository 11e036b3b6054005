"""The word encoders of a model: aligned static vectors, or a transformer."""

import copy
import hashlib
from collections.abc import Iterable, Mapping, Sequence
from typing import Any, Self, override

import numpy as np
import safetensors.torch
import torch
from torch import Tensor, nn

from coref.corpus.view import View
from coref.encoders.bert import Bert
from coref.encoders.cache import fill_cache, load_or_encode
from coref.encoders.device import get_compute_dtype
from coref.encoders.subwords import Subwords
from coref.encoders.transformer import Transformer
from xlembed.common.errors import UserError
from xlembed.common.progress import Progress
from xlembed.vectors import Vectors


class WordEncoder[Input = Any](nn.Module):
    """Gives each word `layer_count` standardised vectors of `hidden_size`."""

    mean: Tensor
    deviation: Tensor

    def __init__(self, layer_count: int, hidden_size: int) -> None:
        super().__init__()
        self.layer_count, self.hidden_size = layer_count, hidden_size
        self.register_buffer("mean", torch.zeros(layer_count, hidden_size))
        self.register_buffer("deviation", torch.ones(layer_count, hidden_size))

    def prepare_input(self, view: View) -> Input:
        """Return this encoder's input for `view`, which training computes once and keeps."""
        raise NotImplementedError

    def compute_states(self, inputs: Sequence[Input]) -> Tensor:
        """Return the unstandardised states of all words of `inputs`: [words, layers, hidden size]."""
        raise NotImplementedError

    def precompute(self, views: Sequence[View], progress: Progress) -> None:
        """Cache what training would otherwise compute for `views` in every epoch."""

    def unload(self) -> None:
        """Free the memory that is not needed for precomputed views."""

    @torch.no_grad()
    def fit_standardisation(self, views: Iterable[View]) -> None:
        """Set the mean and standard deviation of each dimension from `views`."""
        states = torch.cat([self.compute_states([self.prepare_input(view)]) for view in views]).float()
        self.mean.copy_(states.mean(0))
        self.deviation.copy_(states.std(0, correction=0).clamp(min=0.01))

    @override
    def forward(self, inputs: Sequence[Input]) -> Tensor:
        dtype = get_compute_dtype(self.mean.device)
        return (self.compute_states(inputs).to(dtype) - self.mean.to(dtype)) / self.deviation.to(dtype)


class StaticEncoder(WordEncoder[Tensor]):
    """Int8-quantised aligned vectors. A word missing from its language is looked up in the others, else is zero."""

    table: Tensor
    scales: Tensor

    def __init__(self, vocabulary: Mapping[str, list[str]], hidden_size: int) -> None:
        super().__init__(1, hidden_size)
        self.vocabulary = dict(vocabulary)
        self._lookups: dict[str, tuple[int, Vectors]] = {}
        row_count = 1
        for language, words in vocabulary.items():
            self._lookups[language] = row_count, Vectors(words, np.empty((len(words), 0), np.float32))
            row_count += len(words)
        self.register_buffer("table", torch.zeros(row_count, hidden_size, dtype=torch.int8))
        self.register_buffer("scales", torch.zeros(row_count, 1))

    @classmethod
    def from_vectors(cls, vectors: Mapping[str, Vectors]) -> Self:
        """Return an encoder that holds `vectors`, which are keyed by language code."""
        encoder = cls({code: table.words for code, table in vectors.items()}, next(iter(vectors.values())).dimension)
        matrix = torch.from_numpy(np.concatenate([table.matrix for table in vectors.values()]))
        encoder.table[1:], encoder.scales[1:] = quantise_rows(matrix)
        return encoder

    @override
    def prepare_input(self, view: View) -> Tensor:
        """Return each word's row of the table; row 0, the zero vector, for an unknown word."""
        lookups = [self._lookups[code] for code in sorted(self._lookups, key=lambda code: code != view.language.code)]

        def find_row(word: str) -> int:
            return next((offset + row for offset, vectors in lookups if (row := vectors.find(word)) is not None), 0)

        rows = {word: find_row(word) for word in set(view.words)}
        return torch.tensor([rows[word] for word in view.words], dtype=torch.long)

    @override
    def compute_states(self, inputs: Sequence[Tensor]) -> Tensor:
        rows = torch.cat(list(inputs)).to(self.table.device)
        return (self.table[rows] * self.scales[rows])[:, None]


class FrozenEncoder(WordEncoder[Sequence[str]]):
    """A frozen transformer."""

    def __init__(self, transformer: Transformer) -> None:
        super().__init__(len(transformer.layers), transformer.hidden_size)
        self.transformer = transformer
        self._uses_cache = False

    @override
    def prepare_input(self, view: View) -> Sequence[str]:
        return view.words

    @override
    def compute_states(self, inputs: Sequence[Sequence[str]]) -> Tensor:
        if self._uses_cache:
            return torch.cat([load_or_encode(self.transformer, words) for words in inputs])
        return torch.cat(self.transformer.encode(inputs))

    @override
    def precompute(self, views: Sequence[View], progress: Progress) -> None:
        """Fill the disk cache for `views` and use it from now on. Prediction never calls this, so it writes nothing."""
        self._uses_cache = True
        fill_cache(self.transformer, [view.words for view in views], progress)

    @override
    def unload(self) -> None:
        self.transformer.unload()


class TrainableEncoder(WordEncoder[tuple[Sequence[str], Subwords]]):
    """A transformer that is trained with the model: fully or, with `lora_rank` above 0, through LoRA."""

    def __init__(self, transformer: Transformer, lora_rank: int, frozen_layers: int, dropout: float) -> None:
        super().__init__(len(transformer.layers), transformer.hidden_size)
        self.transformer, self.network = transformer, transformer.load_network()
        self._cache_source: Transformer | None = None
        if isinstance(self.network, Bert):
            if lora_rank:
                self.network.add_lora(lora_rank)
            if frozen_layers:
                self.network.freeze_layers(frozen_layers)
        elif lora_rank or frozen_layers:
            model_type = transformer.config.model_type
            raise UserError(f"lora_rank and frozen_layers need a BERT or RoBERTa encoder, not {model_type}")
        for module in self.network.modules():
            if isinstance(module, nn.Dropout):
                module.p = dropout

    def select_vocabulary(self, words: Iterable[str], pretrained: Transformer | None = None) -> None:
        """Prune the vocabulary to cover `words`. With `pretrained`, the original encoder, add its subwords instead."""
        if not isinstance(self.network, Bert):
            return
        embeddings = self.network.embeddings.word_embeddings
        if pretrained is None:
            tokenizer, old_ids = self.transformer.tokenizer.prune(words)
            embeddings.weight = embeddings.weight[old_ids]
        else:
            tokenizer, old_ids = pretrained.tokenizer.prune(words, self.transformer.tokenizer.list_subwords())
            embeddings.weight = pretrained.network.get_buffer("embeddings.word_embeddings.weight")[old_ids]
        self.transformer.tokenizer = tokenizer
        self.transformer.config = copy.replace(self.transformer.config, vocab_size=len(old_ids))

    @override
    def prepare_input(self, view: View) -> tuple[Sequence[str], Subwords]:
        return view.words, self.transformer.tokenizer.encode_words(view.words)

    @override
    def compute_states(self, inputs: Sequence[tuple[Sequence[str], Subwords]]) -> Tensor:
        if self._cache_source:
            with torch.no_grad():
                return torch.cat([load_or_encode(self._cache_source, words) for words, _ in inputs])
        return self.transformer.encode_subwords([subwords for _, subwords in inputs], self.network)

    @override
    def precompute(self, views: Sequence[View], progress: Progress) -> None:
        """Fill the disk cache for `views` and use it from now on, in a run that does not train this encoder."""
        source = copy.copy(self.transformer)
        weights_hash = hashlib.sha256(safetensors.torch.save(self.network.state_dict())).hexdigest()
        source.network, source.identity = self.network.eval(), f"{weights_hash} {self.transformer.identity}"
        self._cache_source = source
        with torch.no_grad():
            fill_cache(source, [view.words for view in views], progress)


def quantise_rows(matrix: Tensor) -> tuple[Tensor, Tensor]:
    """Return `matrix` as int8 values and a scale [rows, 1] for each row."""
    scales = matrix.abs().amax(1, keepdim=True).clamp(min=1e-4) / 127
    return (matrix / scales).round().to(torch.int8), scales
