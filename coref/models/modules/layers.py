"""Standard layers, optimised for a CPU."""

from typing import override

import torch
from torch import Tensor, nn
from torch.nn import functional

from coref.encoders.device import get_compute_dtype

GPU_BLOCK_FACTOR = 16


class Linear(nn.Linear):
    """A linear layer that multiplies in the dtype from `get_compute_dtype`.

    A CPU compiles a bfloat16 kernel for each new shape, which takes longer than the multiplication, so the rows are
    padded to one of a few sizes.
    """

    @override
    def forward(self, input: Tensor) -> Tensor:
        dtype = get_compute_dtype(input.device)
        if dtype == torch.float32:
            return functional.linear(input.float(), self.weight, self.bias)
        rows = input.to(dtype).flatten(0, -2)
        row_count = len(rows)
        rows = functional.pad(rows, (0, 0, 0, -row_count % max(32, 1 << max(0, row_count.bit_length() - 3))))
        output = functional.linear(rows, self.weight.to(dtype), None if self.bias is None else self.bias.to(dtype))
        return output[:row_count].view(*input.shape[:-1], self.out_features)


def create_small_embedding(row_count: int, hidden_size: int) -> nn.Embedding:
    """Return an embedding initialised near zero, so that a row that is never trained has little effect."""
    embedding = nn.Embedding(row_count, hidden_size)
    nn.init.normal_(embedding.weight, std=0.05)
    return embedding


def get_block_size(cpu_block_size: int, device: torch.device) -> int:
    """Return how many rows to process at once on `device`. Blocks bound the memory for a long document."""
    return cpu_block_size if device.type == "cpu" else GPU_BLOCK_FACTOR * cpu_block_size


class Dropout(nn.Module):
    """Dropout whose mask comes from random bytes, which a CPU generates several times faster than floats."""

    def __init__(self, rate: float) -> None:
        super().__init__()
        self.threshold = round(256 * rate)

    @override
    def forward(self, values: Tensor) -> Tensor:
        if not self.training or not self.threshold:
            return values
        if not values.is_cpu:
            return functional.dropout(values, self.threshold / 256)
        bits = torch.empty(values.numel() // 8 + 1, dtype=torch.long).random_(-(2**63), None)
        is_kept = bits.view(torch.uint8)[: values.numel()].view(values.shape) >= self.threshold
        return values * (is_kept.to(values.dtype) * (256 / (256 - self.threshold)))
