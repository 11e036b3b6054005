"""The probability that a name is correct for a mention, from the model's antecedent distributions."""

import math
from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable, Mapping

from coref.rewrite.passage import MentionNode

MIN_PROBABILITY = 0.02
"""Smaller entries of a distribution are pruned, which bounds its size."""
CALIBRATION_SLOPE = 0.81
CALIBRATION_INTERCEPT = 0.36
"""Platt scaling of the log-odds. `benchmarks/pronouns.py --calibrate` fits both."""
CONFIDENCE_DECIMALS = 3


def propagate_names[Key: Hashable](
    mentions: Iterable[MentionNode],
    own_keys: Mapping[MentionNode, Key],
    is_compatible: Callable[[MentionNode, Key], bool],
) -> dict[MentionNode, dict[Key, float]]:
    """Return, for each of `mentions` in text order, the probability that its antecedent chain reaches each name.

    A mention reaches its own name, `own_keys[mention]`, with probability 1, so the probability depends on the distance
    to the name's recent occurrences and not on the length of the document. It reaches any other name with the mean
    probability of its antecedents, weighted by its antecedent distribution, unless `is_compatible` rejects the name.
    """
    distributions: dict[MentionNode, dict[Key, float]] = {}
    for mention in mentions:
        totals: dict[Key, float] = defaultdict(float)
        for antecedent, link_probability in mention.antecedents:
            for key, probability in distributions[antecedent].items():
                totals[key] += link_probability * probability
        distribution = {
            key: total for key, total in totals.items() if total >= MIN_PROBABILITY and is_compatible(mention, key)
        }
        if mention in own_keys:
            distribution[own_keys[mention]] = 1.0
        distributions[mention] = distribution
    return distributions


def calibrate_probability(probability: float) -> float:
    """Return the expected precision of the edits whose propagated probability is `probability`."""
    if probability >= 1:
        return 1.0
    log_odds = CALIBRATION_SLOPE * math.log(probability / (1 - probability)) + CALIBRATION_INTERCEPT
    return round(1 / (1 + math.exp(-log_odds)), CONFIDENCE_DECIMALS)
