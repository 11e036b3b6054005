"""A sentence-transformers model, such as distiluse, that gives each short text one vector."""

import json
from collections.abc import Sequence
from functools import cached_property
from pathlib import Path
from typing import Any, override

import numpy as np
import safetensors.torch
import torch
from torch import Tensor
from torch.nn import functional

from coref.encoders.hub import fetch_file
from coref.encoders.transformer import Transformer
from xlembed.common.errors import UserError

MAX_TEXT_SUBWORDS = 126
"""These models were trained on 128 subwords, with the two special tokens."""


class SentenceEncoder(Transformer):
    """The hub model `NAME` or `NAME@REVISION`: the mean of its last layer, through its dense layer if it has one.

    Where a `Transformer` reads a sequence of words, this reads a sequence of texts, so the same cache serves both.
    """

    def __init__(self, name: str, device: torch.device | None = None) -> None:
        name, _, revision = name.partition("@")
        if Path(name).is_dir():
            raise UserError("a context_encoder directory would break when moved; name a Hugging Face model", name)
        super().__init__(name, revision=revision or None, device=device)
        self.layers = (self.config.num_hidden_layers,)
        self._paths = {module["type"].rpartition(".")[2]: module["path"] for module in self._read_json("modules.json")}
        dense = self._read_json(f"{self._paths['Dense']}/config.json") if "Dense" in self._paths else None
        pooling = self._read_json(f"{self._paths.get('Pooling')}/config.json")
        is_mean_pooled = pooling.get("pooling_mode_mean_tokens") or pooling.get("pooling_mode") in ("mean", ["mean"])
        if not is_mean_pooled or (dense and not dense["activation_function"].endswith("Tanh")):
            raise UserError(f"context_encoder {name} does not use mean pooling; choose a model such as distiluse")
        if dense:
            self.hidden_size = dense["out_features"]

    @property
    def pinned_name(self) -> str:
        """A name that always resolves to these weights."""
        return f"{self.name}@{self.revision}"

    @cached_property
    @override
    def identity(self) -> str:
        return f"sentences {super().identity}"

    @override
    def encode(self, sequences: Sequence[Sequence[str]]) -> list[Tensor]:
        """Return a unit vector for each text of each sequence: [texts, 1, hidden size]."""
        return [self._embed_texts(texts)[:, None] for texts in sequences]

    @torch.no_grad()
    def _embed_texts(self, texts: Sequence[str]) -> Tensor:
        if not texts:
            return torch.zeros(0, self.hidden_size, device=self.device)
        max_length = min(MAX_TEXT_SUBWORDS, self.tokenizer.window_size)
        windows = [np.array(self.tokenizer.encode_text(text)[:max_length], np.int64) for text in texts]
        states = self.encode_windows(windows, self.network)[:, 0]
        means = torch.stack([window.mean(0) for window in states.split([len(window) + 2 for window in windows])])
        return functional.normalize(functional.linear(means, *self._dense).tanh() if self._dense else means)

    @cached_property
    def _dense(self) -> tuple[Tensor, Tensor | None] | None:
        if "Dense" not in self._paths:
            return None
        path = fetch_file(self.name, self.revision, f"{self._paths['Dense']}/model.safetensors")
        weights = {name: weight.to(self.device) for name, weight in safetensors.torch.load_file(path).items()}
        return weights["linear.weight"], weights.get("linear.bias")

    def _read_json(self, file_name: str) -> Any:
        return json.loads(fetch_file(self.name, self.revision, file_name).read_bytes())
