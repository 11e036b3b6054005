"""Selection of each mention's bounded set of candidate antecedents, in blocks of mentions."""

from collections.abc import Callable, Iterator

import torch
from torch import Tensor

from coref.models.base import MASKED_SCORE
from coref.models.modules.layers import get_block_size
from coref.models.modules.pair_features import PairFeatures
from coref.models.settings import NetworkSettings

CPU_BLOCK_SIZE = 256

type CoarseScorer = Callable[[Tensor, Tensor], Tensor]
"""From the span rows [anaphors] and [candidates] to scores [anaphors, candidates]."""


def select_antecedents(
    features: PairFeatures, score_coarse: CoarseScorer, settings: NetworkSettings
) -> Iterator[tuple[Tensor, Tensor, Tensor]]:
    """Yield blocks of anaphors [anaphors, 1], their antecedents (or -1) and coarse scores [anaphors, antecedents].

    An anaphor's antecedents are the latest spans with its head word at any distance in its document, and the best by
    `score_coarse` within `settings.window`.
    """
    span_count = len(features.spans)
    head_matches = features.find_head_matches(settings.namesakes)
    rows = torch.arange(span_count, device=head_matches.device)
    block_size = get_block_size(CPU_BLOCK_SIZE, rows.device)
    for first in range(0, max(span_count, 1), block_size):
        anaphors, matches = rows[first : first + block_size], head_matches[first : first + block_size]
        window = rows[max(0, first - settings.window) : first + block_size]
        candidates = torch.cat([window, matches[matches >= 0]]).unique()
        scores = score_coarse(anaphors, candidates).float()
        distance = anaphors[:, None] - candidates
        is_allowed = (distance > 0) & (distance <= settings.window) & (matches[..., None] != candidates).all(1)
        is_allowed &= features.document[anaphors, None] == features.document[candidates]
        top_count = min(settings.antecedents, span_count)
        top_scores, columns = scores.detach().masked_fill(~is_allowed, MASKED_SCORE).topk(top_count, dim=1)
        antecedents = torch.cat([matches, candidates[columns].masked_fill(top_scores <= MASKED_SCORE, -1)], 1)
        yield anaphors[:, None], antecedents, scores.gather(1, torch.searchsorted(candidates, antecedents))
