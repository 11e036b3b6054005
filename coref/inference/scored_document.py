"""A document with its antecedent scores, ready to be decoded."""

from coref.corpus.document import Document
from coref.corpus.view import View
from coref.inference.annotation import annotate_detected_mentions, annotate_provided_mentions
from coref.models.base import AntecedentScores
from coref.models.decoder import Decoder, Thresholds
from coref.models.example import ProvidedMentions
from coref.text.proper_names import parse_proper_name


class ScoredDocument:
    """The antecedent scores of one document, which can be decoded with any thresholds."""

    def __init__(self, view: View, scores: AntecedentScores, provided: ProvidedMentions | None, pooled: bool) -> None:
        self.view, self.provided, self.spans = view, provided, scores.spans
        names = [
            None
            if span.zero
            else parse_proper_name(view.words[span.start : span.end], span.head - span.start, view.language)
            for span in self.spans.tolist()
        ]
        self.decoder = Decoder(scores, pooled, names)

    def decode(self, thresholds: Thresholds, heads_only: bool = False) -> Document:
        """Return the document with the entities that `thresholds` give; `heads_only` reduces mentions to heads."""
        entities, spans = self.decoder.decode_entities(thresholds), self.spans.tolist()
        if heads_only:
            cores = self.spans.core.tolist()
            spans = [span._replace(start=start, end=end) for (start, end), span in zip(cores, spans, strict=True)]
        elif self.provided:
            return annotate_provided_mentions(self.view, entities, self.provided.mentions, spans)
        return annotate_detected_mentions(self.view, entities, spans)
