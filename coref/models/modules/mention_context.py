"""The thesis's contextual features (section 3.1.3): sentence embeddings of each mention and of its context."""

from bisect import bisect_left, bisect_right
from typing import override

from torch import Tensor, nn

from coref.corpus.view import Span, View
from coref.encoders.cache import load_or_encode
from coref.encoders.sentences import SentenceEncoder
from coref.models.example import Spans, make_long_tensor

CONTEXT_WORDS = 5
"""On each side of a mention."""


class MentionContext(nn.Module):
    """Embeds mentions with the frozen sentence encoder `name`. It has no parameters."""

    def __init__(self, name: str) -> None:
        super().__init__()
        self.encoder = SentenceEncoder(name)
        self._uses_cache = False

    def enable_cache(self) -> None:
        """Use the disk cache from now on. Prediction never calls this, so it writes nothing."""
        self._uses_cache = True

    @override
    def forward(self, view: View, spans: Spans) -> Tensor:
        """Return unit vectors for each mention alone and with its context: [spans, 2, hidden size]."""
        text_rows: dict[str, int] = {}
        rows = [
            text_rows.setdefault(text, len(text_rows))
            for span in spans.tolist()
            for text in get_mention_texts(view, span)
        ]
        texts, self.encoder.device = list(text_rows), spans.start.device
        vectors = load_or_encode(self.encoder, texts) if self._uses_cache else self.encoder.encode([texts])[0]
        return vectors[make_long_tensor(rows)].view(len(spans), 2, self.encoder.hidden_size).float()


def get_mention_texts(view: View, span: Span) -> tuple[str, str]:
    """Return the words of `span`, and those words with their context in the same sentence."""
    start = max(span.start - CONTEXT_WORDS, bisect_left(view.sentence, view.sentence[span.start]))
    end = min(span.end + CONTEXT_WORDS, bisect_right(view.sentence, view.sentence[span.end - 1]))
    return " ".join(view.words[span.start : span.end]), " ".join(view.words[start:end])
