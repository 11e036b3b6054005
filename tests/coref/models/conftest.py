import pytest
import torch

from coref.corpus.document import Entity, Mention
from coref.corpus.raw_text import read_raw
from coref.corpus.view import Span, build_view
from coref.models.base import MASKED_SCORE, AntecedentScores
from coref.models.example import Spans
from coref.text.language import load_language


@pytest.fixture
def make_view():
    def build(text, *entities):
        document = read_raw(text, load_language("pt"))
        document.entities = [
            Entity(str(index), [Mention(*span) for span in spans]) for index, spans in enumerate(entities)
        ]
        return build_view(document, load_language("pt"))

    return build


@pytest.fixture
def make_scores():
    """Builds scores among one-word spans. A row has the two dummies' scores, then one for each earlier span."""

    def build(rows, entities=None, keep_singletons=True):
        count = len(rows)
        scores = torch.tensor([row + [MASKED_SCORE] * (count + 1 - len(row)) for row in rows], dtype=torch.float)
        antecedents = torch.tensor(
            [[index if index < row else -1 for index in range(count - 1)] for row in range(count)]
        )
        spans = Spans.from_spans([Span(index, index + 1, index) for index in range(count)], entities)
        return AntecedentScores(spans, antecedents, scores, torch.full((count,), keep_singletons))

    return build
