"""Dependency syntax as a model input (Pražák and Konopík 2022), and as an auxiliary loss."""

from typing import override

import torch
from torch import Tensor, nn
from torch.nn import functional

from coref.models.modules.layers import Linear
from coref.models.modules.pair_features import gather_rows

PATH_LENGTH = 5
RELATION_BUCKETS = 1024
PREDICTED_RELATION_BUCKETS = 127
MAX_PREDICTED_OFFSET = 12


class DependencyPathEncoder(nn.Module):
    """Encodes up to `PATH_LENGTH` steps of word and relation on each word's path to the root."""

    def __init__(self, hidden_size: int, word_size: int = 32, relation_size: int = 16) -> None:
        super().__init__()
        self.word = Linear(hidden_size, word_size)
        self.relation = nn.Embedding(RELATION_BUCKETS, relation_size)
        self.output = Linear(PATH_LENGTH * (word_size + relation_size + 2), hidden_size)

    @override
    def forward(self, words: Tensor, parents: Tensor, relations: Tensor) -> Tensor:
        """Return [words, width] from `words`, their `parents` (-1 for none) and the hashes of their `relations`."""
        word_count = len(words)
        offsets = _compute_parent_offsets(parents)
        steps = torch.cat(
            [
                gather_rows(self.word(words), parents.clamp(min=0)) * (parents >= 0)[:, None],
                self.relation(relations % RELATION_BUCKETS),
                offsets.sign()[:, None],
                offsets.abs().log1p()[:, None],
            ],
            1,
        )  # [words, step size]: the step from each word to its parent
        steps = functional.pad(steps, (0, 0, 0, 1))  # a zero row for the steps beyond the root
        next_rows = functional.pad(parents.masked_fill(parents < 0, word_count), (0, 1), value=word_count)
        path = [torch.arange(word_count, device=words.device)]
        while len(path) < PATH_LENGTH:
            path.append(next_rows[path[-1]])
        output: Tensor = self.output(gather_rows(steps, torch.stack(path, 1)).flatten(1))
        return output


class DependencyPredictor(nn.Module):
    """Predicts each word's relation and parent, so that parses in the training data help on text without them."""

    def __init__(self, hidden_size: int) -> None:
        super().__init__()
        self.output = Linear(hidden_size, PREDICTED_RELATION_BUCKETS + 2 * MAX_PREDICTED_OFFSET + 1)

    def compute_loss(self, words: Tensor, parents: Tensor, relations: Tensor, is_target: Tensor) -> Tensor:
        """Return the cross-entropy of `parents` and `relations`, summed over the words where `is_target`."""
        relation_logits, offset_logits = self.output(words).float().tensor_split([PREDICTED_RELATION_BUCKETS], 1)
        offsets = _compute_parent_offsets(parents).clamp(-MAX_PREDICTED_OFFSET, MAX_PREDICTED_OFFSET)
        losses = functional.cross_entropy(relation_logits, relations % PREDICTED_RELATION_BUCKETS, reduction="none")
        losses = losses + functional.cross_entropy(offset_logits, offsets + MAX_PREDICTED_OFFSET, reduction="none")
        return (losses * is_target).sum()


def _compute_parent_offsets(parents: Tensor) -> Tensor:
    """Return the signed distance from each word to its parent; 0 for a root."""
    return (parents - torch.arange(len(parents), device=parents.device)) * (parents >= 0)
