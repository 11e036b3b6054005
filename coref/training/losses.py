"""The losses over antecedent scores."""

import torch
from torch import Tensor
from torch.nn import functional

from coref.models.base import DUMMY_COUNT, MASKED_SCORE, AntecedentScores, LinkLoss
from coref.models.example import NO_ENTITY
from coref.models.labels import Labels

FALSE_NEW_COST, FALSE_LINK_COST, WRONG_LINK_COST = 0.8, 0.4, 1.0


def build_target_masks(scores: AntecedentScores, labels: Labels) -> tuple[Tensor, Tensor, Tensor]:
    """Return the scores, correct choices and incorrect choices [candidates, choices] where `labels` are known."""
    spans, is_available = scores.spans, scores.scores > MASKED_SCORE
    is_mention = spans.entity != NO_ENTITY
    is_antecedent = spans.entity[scores.antecedents] == spans.entity[:, None]
    is_antecedent &= is_mention[:, None] & is_available[:, DUMMY_COUNT:]
    is_singleton = labels.singleton[spans.entity] & is_available[:, 1]
    is_correct = torch.cat([torch.stack([~is_antecedent.any(1) & ~is_singleton, is_singleton], 1), is_antecedent], 1)
    is_incorrect = is_available & ~is_correct
    is_known = is_mention | labels.complete[spans.head, spans.zero.long()]
    is_incorrect[:, DUMMY_COUNT:] &= is_known[scores.antecedents]  # an unlabelled span may be a correct antecedent
    rows = is_known.nonzero()[:, 0]
    return scores.scores.index_select(0, rows), is_correct[rows], is_incorrect[rows]


def compute_marginal_loss(scores: AntecedentScores, labels: Labels) -> Tensor:
    """Return the negative marginal log-likelihood of the gold antecedents in `labels` (Lee et al. 2017)."""
    logits, is_correct, is_incorrect = build_target_masks(scores, labels)
    total = logits.masked_fill(~(is_correct | is_incorrect), MASKED_SCORE).logsumexp(1)
    return (total - logits.masked_fill(~is_correct, MASKED_SCORE).logsumexp(1)).sum()


def compute_all_pairs_loss(scores: AntecedentScores, labels: Labels) -> Tensor:
    """Return the cross-entropy of every pair against `labels` (Clark and Manning 2016)."""
    logits, is_correct, is_incorrect = build_target_masks(scores, labels)
    return functional.softplus(-logits[is_correct]).sum() + functional.softplus(logits[is_incorrect]).sum()


def compute_top_pairs_loss(scores: AntecedentScores, labels: Labels) -> Tensor:
    """Return the cross-entropy of each mention's best correct and best incorrect choice (Clark and Manning 2016)."""
    logits, is_correct, is_incorrect = build_target_masks(scores, labels)
    best_correct, best_incorrect = _find_masked_max(logits, is_correct), _find_masked_max(logits, is_incorrect)
    return (functional.softplus(-best_correct) + functional.softplus(best_incorrect)).sum()


def compute_ranking_loss(scores: AntecedentScores, labels: Labels) -> Tensor:
    """Return the slack-rescaled max-margin loss (Clark and Manning 2016), with the thesis's costs."""
    logits, is_correct, is_incorrect = build_target_masks(scores, labels)
    is_anaphoric = is_correct[:, DUMMY_COUNT:].any(1, keepdim=True)
    is_dummy = torch.arange(logits.shape[1], device=logits.device) < DUMMY_COUNT
    costs = torch.where(is_dummy, FALSE_NEW_COST, torch.where(is_anaphoric, WRONG_LINK_COST, FALSE_LINK_COST))
    return (costs * is_incorrect * (1 + logits - _find_masked_max(logits, is_correct)[:, None])).amax(1).sum()


def _find_masked_max(logits: Tensor, mask: Tensor) -> Tensor:
    return logits.masked_fill(~mask, MASKED_SCORE).amax(1)


LOSSES: frozendict[str, LinkLoss] = frozendict(
    {
        "marginal": compute_marginal_loss,
        "all-pairs": compute_all_pairs_loss,
        "top-pairs": compute_top_pairs_loss,
        "ranking": compute_ranking_loss,
    }
)
