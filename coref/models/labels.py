"""Training targets: gold annotation, or what a teacher model predicted."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Self

import torch
from torch import Tensor

from coref.corpus.view import View
from coref.models.example import NO_ENTITY, ProvidedMentions, Spans, make_long_tensor
from coref.models.modules.tagger import encode_gold_tags


@dataclass(frozen=True)
class Labels:
    """The targets of one document or of a packed batch, indexed by the words of its view."""

    spans: Spans
    singleton: Tensor
    """[entities + 1]: whether the entity has one mention. The last row is for `NO_ENTITY`."""
    complete: Tensor
    """[words, 2]: whether an unlabelled overt span headed here, and a zero here, is known to be no mention."""
    tags: Tensor
    """[words, tag fields]: class indices, or `NO_TAG`."""
    teacher_states: Tensor | None = None
    """[words, width]: a teacher's contextual word states, or zeros for a word without any."""

    @classmethod
    def from_view(cls, view: View) -> Self:
        """Return the annotation of `view.document`."""
        document = view.document
        entity_by_span = {
            span: index
            for index, entity in enumerate(document.entities)
            for mention in entity.mentions
            if (span := view.get_span(mention))
        }
        complete = make_long_tensor([not document.sentences[index].incomplete for index in view.sentence]).bool()
        return cls(
            Spans.from_spans(list(entity_by_span), list(entity_by_span.values())),
            make_long_tensor([len(entity.mentions) == 1 for entity in document.entities] + [False]).bool(),
            complete[:, None].expand(-1, 2),
            encode_gold_tags(view),
        )

    def remove_mentions(self) -> Self:
        """Return a copy that has the tags only, and so gives no coreference loss."""
        no_entities = torch.zeros(1, dtype=torch.bool)
        return type(self)(Spans.from_spans([]), no_entities, torch.zeros_like(self.complete), self.tags)

    @classmethod
    def pack(cls, documents: Sequence[Labels], provided: Sequence[Spans], device: torch.device) -> tuple[Self, Spans]:
        """Concatenate the labels of `documents`, and their `provided` spans, on `device`."""
        gold_parts, provided_parts, word_offset, entity_offset = [], [], 0, 0
        for labels, spans in zip(documents, provided, strict=True):
            gold_parts.append(labels.spans.shift(word_offset, entity_offset))
            provided_parts.append(spans.shift(word_offset, entity_offset))
            word_offset, entity_offset = word_offset + len(labels.tags), entity_offset + len(labels.singleton)
        states = None
        if template := [labels.teacher_states for labels in documents if labels.teacher_states is not None]:
            states = torch.cat(
                [
                    template[0].new_zeros(len(labels.tags), template[0].shape[1])
                    if labels.teacher_states is None
                    else labels.teacher_states
                    for labels in documents
                ]
            ).to(device)
        singleton, complete, tags = (
            torch.cat([getattr(labels, field) for labels in documents]).to(device)
            for field in ("singleton", "complete", "tags")
        )
        packed = cls(Spans.concatenate(gold_parts).to(device), singleton, complete, tags, states)
        return packed, Spans.concatenate(provided_parts).to(device)


def label_provided_mentions(view: View, provided: ProvidedMentions) -> Spans:
    """Return the spans of `provided` with the gold entities that `view.document` gives them."""
    entity_by_boundaries = {
        (mention.start, mention.end, mention.gaps): index
        for index, entity in enumerate(view.document.entities)
        for mention in entity.mentions
    }
    entities = [
        entity_by_boundaries.get((mention.start, mention.end, mention.gaps), NO_ENTITY) for mention in provided.mentions
    ]
    return replace(provided.spans, entity=make_long_tensor(entities))
