"""Measures against forgetting when a trained model is adapted with `--init`."""

from collections.abc import Sequence
from dataclasses import replace

import torch

from coref.encoders.word_features import WordFeature
from coref.text.language import WORD_CLASSES
from coref.training import distributed
from coref.training.data import Corpus, TrainingExample
from coref.training.teacher import Teacher
from xlembed.common.progress import Progress

PRONOUN_CLASSES = [WORD_CLASSES.index(name) for name in ("pronoun", "possessive", "reflexive", "relative")]


def ignore_unlabelled_kinds(examples: Sequence[TrainingExample]) -> list[TrainingExample]:
    """Return one corpus's `examples` without a loss for zeros, or for a pronoun class, that the corpus never labels."""
    labelled_classes: set[int] = set()
    for model_input, labels, *_ in examples:
        labelled_classes.update(model_input.features[labels.spans.head[~labels.spans.zero], WordFeature.CLASS].tolist())
    ignored_classes = torch.tensor([index for index in PRONOUN_CLASSES if index not in labelled_classes])
    labels_zeros = any(example.labels.spans.zero.any() for example in examples)

    def mask_example(example: TrainingExample) -> TrainingExample:
        is_overt_known = ~torch.isin(example.input.features[:, WordFeature.CLASS], ignored_classes)
        is_known = torch.stack([is_overt_known, torch.full_like(is_overt_known, labels_zeros)], 1)
        return example._replace(labels=replace(example.labels, complete=example.labels.complete & is_known))

    return list(map(mask_example, examples))


def build_rehearsal_examples(
    parent: Teacher, corpus: Corpus, gold: Sequence[TrainingExample], trained_styles: set[str], progress: Progress
) -> list[TrainingExample]:
    """Return the text of `corpus` with the `parent` model's predictions: learning without forgetting (Li and Hoiem).

    Each of the parent's styles outside `trained_styles` is rehearsed in full. In the style of the corpus, the parent
    supplies only its tags and the mentions on which the `gold` examples give no loss.
    """
    metadata = parent.predictor.metadata
    if corpus.language.code not in metadata.languages:
        return []
    inputs = corpus.strip_annotations().inputs
    views = distributed.get_shard([model_input.view for model_input in inputs])
    parent.predictor.network.precompute(views, progress)  # each style, and then training, reuses these states
    examples = [
        *parent.label_inputs(inputs, style, progress) for style in metadata.styles if style not in trained_styles
    ]
    has_gaps = not all(example.labels.complete.all() for example in gold)
    if has_gaps or (metadata.network.tagger and not examples):
        style = gold[0].style if gold[0].style in metadata.styles else metadata.default_style
        examples += map(_keep_unlabelled_kinds, parent.label_inputs(inputs, style, progress), gold, strict=True)
    return examples


def _keep_unlabelled_kinds(predicted: TrainingExample, gold: TrainingExample) -> TrainingExample:
    """Reduce `predicted` to the entities that have a mention where `gold` gives no loss."""
    spans, is_unlabelled = predicted.provided, ~gold.labels.complete
    spans = spans[torch.isin(spans.entity, spans.entity[is_unlabelled[spans.head, spans.zero.long()]])]
    labels = replace(predicted.labels, spans=spans, complete=is_unlabelled, teacher_states=None)
    return TrainingExample(predicted.input, labels, spans, gold.style)
