"""BERT and RoBERTa encoders on unpadded input, with optional LoRA (Hu et al. 2021).

Parameter names are those of Hugging Face checkpoints. A shipped model runs on this without importing transformers.
"""

from collections.abc import Callable, Mapping, Sequence
from typing import Any, override

import torch
from torch import Tensor, nn
from torch.nn import functional

from coref.encoders.device import get_encoder_dtype

ROBERTA_TYPES = frozenset({"roberta", "xlm-roberta", "camembert"})
"""These number positions from `pad_token_id + 1`."""

type Attention = Callable[[Tensor], Tensor]
"""From queries, keys and values [subwords, 3, heads, head size] to [subwords, heads, head size]."""


def is_supported(config: Mapping[str, Any]) -> bool:
    """Return whether `Bert` implements the architecture in the Hugging Face `config`."""
    return (
        config["model_type"] in {"bert", *ROBERTA_TYPES}
        and config["hidden_act"] == "gelu"
        and config.get("position_embedding_type") in (None, "absolute")
        and not config.get("is_decoder")
    )


class Projection(nn.Module):
    """A linear layer in the dtype of its input. Its weights are uninitialised until loaded."""

    weight: Tensor

    def __init__(self, input_size: int, output_size: int) -> None:
        super().__init__()
        self.weight = nn.Parameter(torch.empty(output_size, input_size))
        self.bias = nn.Parameter(torch.empty(output_size))
        self.lora_a: nn.Parameter | None = None
        self.lora_b: nn.Parameter | None = None

    def add_lora(self, rank: int) -> None:
        """Freeze the weight, exclude it from the state dict, and add a trainable update of `rank`."""
        weight = self.weight.detach()
        del self.weight
        self.register_buffer("weight", weight.to(get_encoder_dtype(weight.device)), persistent=False)
        output_size, input_size = weight.shape
        self.lora_a = nn.Parameter(torch.randn(rank, input_size).to(weight.device) * input_size**-0.5)
        self.lora_b = nn.Parameter(torch.zeros(output_size, rank, device=weight.device))

    @override
    def forward(self, states: Tensor) -> Tensor:
        dtype = states.dtype
        output = functional.linear(states, self.weight.to(dtype), self.bias.to(dtype))
        if self.lora_a is None or self.lora_b is None:
            return output
        return output.addmm_(functional.linear(states, self.lora_a.to(dtype)), self.lora_b.to(dtype).T)


class EmbeddingTable(nn.Module):
    """Frozen embeddings, so that subwords absent from training stay in the space of the others."""

    weight: Tensor

    def __init__(self, row_count: int, hidden_size: int) -> None:
        super().__init__()
        self.register_buffer("weight", torch.empty(row_count, hidden_size))

    @override
    def forward(self, ids: Tensor) -> Tensor:
        return self.weight.index_select(0, ids)


class Embeddings(nn.Module):
    def __init__(self, config: Mapping[str, Any]) -> None:
        super().__init__()
        hidden_size = config["hidden_size"]
        self.word_embeddings = EmbeddingTable(config["vocab_size"], hidden_size)
        self.position_embeddings = EmbeddingTable(config["max_position_embeddings"], hidden_size)
        self.token_type_embeddings = EmbeddingTable(config["type_vocab_size"], hidden_size)
        self.LayerNorm = nn.LayerNorm(hidden_size, config["layer_norm_eps"])
        self.first_position = config["pad_token_id"] + 1 if config["model_type"] in ROBERTA_TYPES else 0

    @override
    def forward(self, ids: Tensor, positions: Tensor) -> Tensor:
        states = self.word_embeddings(ids) + self.token_type_embeddings.weight[0]
        normalised: Tensor = self.LayerNorm(states + self.position_embeddings(positions + self.first_position))
        return normalised


class ResidualOutput(nn.Module):
    """A projection with dropout, a residual connection and layer normalisation."""

    def __init__(self, input_size: int, config: Mapping[str, Any]) -> None:
        super().__init__()
        self.dense = Projection(input_size, config["hidden_size"])
        self.dropout = nn.Dropout(0.0)
        self.LayerNorm = nn.LayerNorm(config["hidden_size"], config["layer_norm_eps"])

    @override
    def forward(self, states: Tensor, residual: Tensor) -> Tensor:
        normalised: Tensor = self.LayerNorm(residual + self.dropout(self.dense(states)))
        return normalised


class Layer(nn.Module):
    def __init__(self, config: Mapping[str, Any]) -> None:
        super().__init__()
        hidden_size, inner_size = config["hidden_size"], config["intermediate_size"]
        self.head_count = config["num_attention_heads"]
        projections = {name: Projection(hidden_size, hidden_size) for name in ("query", "key", "value")}
        self.projections = tuple(projections.values())
        self.attention = nn.ModuleDict(
            {"self": nn.ModuleDict(projections), "output": ResidualOutput(hidden_size, config)}
        )
        self.intermediate = nn.ModuleDict({"dense": Projection(hidden_size, inner_size)})
        self.output = ResidualOutput(inner_size, config)

    @override
    def forward(self, states: Tensor, attend: Attention, dtype: torch.dtype) -> Tensor:
        inputs = states.to(dtype)
        projected = torch.stack([projection(inputs) for projection in self.projections], 1)
        attended = attend(projected.unflatten(2, (self.head_count, -1))).flatten(1)
        states = self.attention["output"](attended, states)
        output: Tensor = self.output(functional.gelu(self.intermediate["dense"](states.to(dtype))), states)
        return output


class Bert(nn.Module):
    """The encoder that the Hugging Face `config` describes. Its weights are uninitialised until loaded."""

    def __init__(self, config: Mapping[str, Any]) -> None:
        super().__init__()
        self.embeddings = Embeddings(config)
        layers = nn.ModuleList(Layer(config) for _ in range(config["num_hidden_layers"]))
        self.layers = tuple(layers)
        self.encoder = nn.ModuleDict({"layer": layers})

    def add_lora(self, rank: int) -> None:
        """Leave only low-rank updates of `rank`, biases and layer norms trainable and in the state dict."""
        for module in self.modules():
            if isinstance(module, Projection):
                module.add_lora(rank)
            elif isinstance(module, EmbeddingTable):
                module.register_buffer("weight", module.weight, persistent=False)

    def freeze_layers(self, layer_count: int) -> None:
        """Turn the parameters up to layer `layer_count` into buffers, so that no backward pass runs through them."""
        for module in nn.ModuleList([self.embeddings, *self.layers[:layer_count]]).modules():
            for name, parameter in list(module.named_parameters(recurse=False)):
                delattr(module, name)
                module.register_buffer(name, parameter.detach())

    @override
    def forward(self, ids: Tensor, lengths: Sequence[int], layers: Sequence[int]) -> Tensor:
        """Encode the concatenated windows `ids`, of `lengths`; return the states [subwords, layers, hidden size]."""
        positions = torch.cat([torch.arange(length) for length in lengths]).to(ids.device)
        attend = _attend_by_window(lengths) if ids.is_cpu else _attend_padded(lengths, ids.device)
        states, dtype = self.embeddings(ids, positions), get_encoder_dtype(ids.device)
        selected = {0: states}
        for depth, layer in enumerate(self.layers, 1):
            states = layer(states, attend, dtype)
            if depth in layers:
                selected[depth] = states
        return torch.stack([selected[depth] for depth in layers], 1)


def _attend_by_window(lengths: Sequence[int]) -> Attention:
    """Return attention that runs on one window at a time, so that a CPU spends nothing on padding."""

    def attend(projected: Tensor) -> Tensor:
        windows = (window.permute(1, 2, 0, 3)[:, None] for window in projected.split(list(lengths)))
        return torch.cat([functional.scaled_dot_product_attention(*window)[0].transpose(0, 1) for window in windows])

    return attend


def _attend_padded(lengths: Sequence[int], device: torch.device) -> Attention:
    """Return attention that pads the windows to one length, so that a GPU runs one kernel."""
    padded_length = -(-max(lengths) // 64) * 64
    mask = torch.arange(padded_length) < torch.tensor(lengths)[:, None]
    rows, mask = mask.flatten().nonzero()[:, 0].to(device), mask[:, None, None].to(device)

    def attend(projected: Tensor) -> Tensor:
        padded = projected.new_zeros(len(lengths) * padded_length, *projected.shape[1:]).index_copy_(0, rows, projected)
        queries, keys, values = padded.unflatten(0, (len(lengths), padded_length)).permute(2, 0, 3, 1, 4)
        with torch.nn.attention.sdpa_kernel(_GPU_BACKENDS):
            attended = functional.scaled_dot_product_attention(queries, keys, values, mask)
        return attended.transpose(1, 2).flatten(0, 1).index_select(0, rows)

    return attend


_GPU_BACKENDS = [torch.nn.attention.SDPBackend.EFFICIENT_ATTENTION, torch.nn.attention.SDPBackend.MATH]
"""Not cuDNN, which compiles a kernel for each new number of windows."""
