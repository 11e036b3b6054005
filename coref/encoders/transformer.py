"""A transformer encoder that gives each word a vector, reading long texts in overlapping windows."""

import json
from collections.abc import Iterator, Sequence
from dataclasses import asdict
from functools import cached_property
from itertools import accumulate
from pathlib import Path
from types import SimpleNamespace
from typing import Any, override

import numpy as np
import safetensors.torch
import torch
from numpy.typing import NDArray
from torch import Tensor, nn
from torch.nn import functional
lazy import transformers

from coref.encoders import bert
from coref.encoders.device import get_default_device, get_encoder_dtype
from coref.encoders.hub import fetch_files, load_pretrained
from coref.encoders.subwords import Subwords, SubwordTokenizer, split_windows
from xlembed.common.errors import UserError, require_extra
from xlembed.common.files import compute_sha256

MAX_WINDOW_SUBWORDS = 512
CPU_BATCH_SUBWORDS, GPU_BATCH_SUBWORDS = 1024, 32768
DEFAULT_DEPTHS = (0.33, 0.54, 0.71)
"""The layers read by default, as fractions of the depth. The top layers specialise in masked-word prediction."""
CONFIG_FILE, TOKENIZER_FILE, WEIGHTS_FILE = "encoder.json", "tokenizer.json", "encoder.safetensors"
_UNSUPPORTED = "is not a supported BERT-like encoder; choose one such as FacebookAI/xlm-roberta-base"


class Transformer:
    """The encoder `name`, a hub name or a directory, truncated above the highest of `layers`.

    Raises `UserError` if it cannot be fetched, is no BERT-like encoder or lacks one of `layers`.
    """

    def __init__(
        self, name: str, layers: Sequence[int] = (), revision: str | None = None, device: torch.device | None = None
    ) -> None:
        self.name, self.revision, self.device = name, revision, device or get_default_device()
        self.config = SimpleNamespace(**self._load_config())
        depth = self.config.num_hidden_layers
        self.layers = tuple(layers) or tuple(sorted({max(1, round(fraction * depth)) for fraction in DEFAULT_DEPTHS}))
        if not all(0 <= layer <= depth for layer in self.layers):
            raise UserError(f"network.layers={list(self.layers)} is out of range; {name} has layers 0 to {depth}")
        self.hidden_size: int = self.config.hidden_size

    def _load_config(self) -> dict[str, Any]:
        directory = fetch_files(self.name, self.revision, "config")
        if not Path(self.name).is_dir():
            self.revision = directory.name
        config = load_pretrained(transformers.AutoConfig, self.name, self.revision, "config")
        if (
            config.is_encoder_decoder
            or config.model_type == "longformer"
            or getattr(config, "tokenizer_class", None) in ("BertweetTokenizer", "PhobertTokenizer")
            or not hasattr(config, "max_position_embeddings")
        ):
            raise UserError(f"{self.name} ({config.model_type}) {_UNSUPPORTED}")
        sizes = {key: getattr(config, key) for key in ("hidden_size", "num_hidden_layers")}
        return {key: value for key, value in config.to_dict().items() if key != "_name_or_path"} | sizes

    @cached_property
    def identity(self) -> str:
        """A cache key that changes whenever the output could."""
        return f"{self.revision or compute_sha256(self.name)} {self.layers} {get_encoder_dtype(self.device)}"

    @cached_property
    def tokenizer(self) -> SubwordTokenizer:
        tokenizer = load_pretrained(transformers.AutoTokenizer, self.name, self.revision, "tokenizer")
        if None in (tokenizer.cls_token_id, tokenizer.sep_token_id, getattr(tokenizer, "backend_tokenizer", None)):
            raise UserError(f"{self.name} {_UNSUPPORTED}")
        max_length = min(MAX_WINDOW_SUBWORDS, tokenizer.model_max_length, self.config.max_position_embeddings - 2)
        special_ids = tokenizer.cls_token_id, tokenizer.sep_token_id, tokenizer.unk_token_id or 0
        return SubwordTokenizer(tokenizer.backend_tokenizer.to_str(), *special_ids, max_length - 2)

    @cached_property
    def network(self) -> nn.Module:
        """The frozen network, loaded on first use."""
        return self.load_network().requires_grad_(False).eval()

    def unload(self) -> None:
        """Free the frozen network's memory. It is loaded again if it is needed."""
        vars(self).pop("network", None)

    @property
    def truncated_config(self) -> dict[str, Any]:
        """The Hugging Face configuration without the layers that are never read."""
        return vars(self.config) | {"num_hidden_layers": max(1, *self.layers)}

    def load_network(self) -> nn.Module:
        """Return a new copy of the pretrained network in float32. Raises `UserError` if weights are missing."""
        options = {"dtype": torch.float32, "num_hidden_layers": max(1, *self.layers), "output_loading_info": True}
        pretrained, report = load_pretrained(transformers.AutoModel, self.name, self.revision, "weights", **options)
        if missing := sorted(key for key in report["missing_keys"] if not key.startswith("pooler.")):
            raise UserError(f"the encoder {self.name} lacks weights such as {missing[0]}; choose a complete checkpoint")
        network: nn.Module = pretrained
        if bert.is_supported(vars(self.config)):
            network, weights = bert.Bert(self.truncated_config), pretrained.state_dict()
            network.load_state_dict({name: weights[name] for name in network.state_dict()}, assign=True)
        return network.to(self.device)

    def save(self, directory: Path, with_weights: bool) -> None:
        """Write the files of a `StoredTransformer` to `directory`; the pretrained weights only if `with_weights`."""
        tokenizer = asdict(self.tokenizer)
        (directory / TOKENIZER_FILE).write_text(tokenizer.pop("definition"), encoding="utf-8")
        content = {"config": self.truncated_config, "tokenizer": tokenizer}
        (directory / CONFIG_FILE).write_text(json.dumps(content, indent=1) + "\n", encoding="utf-8")
        if with_weights:
            (directory / WEIGHTS_FILE).write_bytes(safetensors.torch.save(self.load_network().state_dict()))

    def encode(self, sequences: Sequence[Sequence[str]]) -> list[Tensor]:
        """Return the frozen network's word states, [words, layers, hidden size], for each sequence of words."""
        states = self.encode_subwords([self.tokenizer.encode_words(words) for words in sequences], self.network)
        return list(states.split([len(words) for words in sequences]))

    def encode_subwords(self, sequences: Sequence[Subwords], network: nn.Module) -> Tensor:
        """Return the mean subword state of each word of all `sequences`: [words, layers, hidden size]."""
        windows, kept_rows, offset = [], [], 0
        for ids, _ in sequences:
            for start, end, keep_start, keep_end in split_windows(len(ids), self.tokenizer.window_size):
                windows.append(ids[start:end])
                kept_rows.append(np.arange(keep_start, keep_end) + offset + 1 - start)
                offset += end - start + 2
        states = self.encode_windows(windows, network)
        counts = np.concatenate([counts for _, counts in sequences])
        rows, word_offsets = (
            torch.from_numpy(array).to(self.device) for array in (np.concatenate(kept_rows), counts.cumsum() - counts)
        )
        means = functional.embedding_bag(rows, states.flatten(1), word_offsets, mode="mean")
        return means.view(len(counts), *states.shape[1:])

    def encode_windows(self, windows: Sequence[NDArray[np.int64]], network: nn.Module) -> Tensor:
        """Return the states of all `windows`, each framed by two special tokens: [subwords, layers, hidden size]."""
        framed = [np.concatenate([[self.tokenizer.cls_id], window, [self.tokenizer.sep_id]]) for window in windows]
        states = []
        for batch in self._split_batches(framed):
            ids, lengths = torch.from_numpy(np.concatenate(batch)).to(self.device), list(map(len, batch))
            if isinstance(network, bert.Bert):
                states.append(network(ids, lengths, self.layers))
            else:
                states.append(self._encode_padded(network, ids, lengths))
        return torch.cat(states) if len(states) > 1 else states[0]

    def _split_batches(self, windows: Sequence[NDArray[np.int64]]) -> Iterator[Sequence[NDArray[np.int64]]]:
        max_subwords = CPU_BATCH_SUBWORDS if self.device.type == "cpu" else GPU_BATCH_SUBWORDS
        offsets, first = [0, *accumulate(map(len, windows))], 0
        for index in range(1, len(windows) + 1):
            if index == len(windows) or offsets[index + 1] - offsets[first] > max_subwords:
                yield windows[first:index]
                first = index

    def _encode_padded(self, network: nn.Module, ids: Tensor, lengths: list[int]) -> Tensor:
        """Run a Hugging Face network of an architecture that `bert` does not implement."""
        padded = nn.utils.rnn.pad_sequence(list(ids.split(lengths)), True, self.config.pad_token_id or 0)
        mask = (torch.arange(max(lengths)) < torch.tensor(lengths)[:, None]).to(self.device)
        with torch.autocast(self.device.type, torch.bfloat16, get_encoder_dtype(self.device) == torch.bfloat16):
            hidden = network(input_ids=padded, attention_mask=mask.long(), output_hidden_states=True).hidden_states
        return torch.stack([hidden[layer][mask].float() for layer in self.layers], 1)


class StoredTransformer(Transformer):
    """An encoder that `Transformer.save` wrote into the model directory `name`."""

    @cached_property
    def _content(self) -> dict[str, Any]:
        return dict(json.loads(Path(self.name, CONFIG_FILE).read_bytes()))

    @override
    def _load_config(self) -> dict[str, Any]:
        return dict(self._content["config"])

    @cached_property
    @override
    def tokenizer(self) -> SubwordTokenizer:
        return SubwordTokenizer(Path(self.name, TOKENIZER_FILE).read_text("utf-8"), **self._content["tokenizer"])

    @override
    def load_network(self) -> nn.Module:
        """Return the network. Its weights are unset if it was fine-tuned, since the model's own file has those."""
        network: nn.Module
        if bert.is_supported(vars(self.config)):
            network = bert.Bert(self.truncated_config)
        else:
            require_extra("transformers", "transformers")
            config = transformers.AutoConfig.for_model(**self.truncated_config)
            network = transformers.AutoModel.from_config(config, dtype=torch.float32)  # type: ignore[no-untyped-call]
        if (path := Path(self.name, WEIGHTS_FILE)).exists():
            network.load_state_dict(safetensors.torch.load_file(path))
        return network.to(self.device)
