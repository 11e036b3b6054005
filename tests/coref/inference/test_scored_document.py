import torch

from coref.corpus.raw_text import read_raw
from coref.corpus.view import Span, build_view
from coref.inference.scored_document import ScoredDocument
from coref.models.base import AntecedentScores
from coref.models.decoder import Thresholds
from coref.models.example import Spans
from coref.text.language import load_language


def decode_document(text, spans, links, **thresholds):
    """Decode `(start, end, head)` spans, given `links[row, antecedent]` probabilities."""
    language, count = load_language("pt"), len(spans)
    probabilities = torch.zeros(count, 2 + count)
    for (row, antecedent), probability in links.items():
        probabilities[row, 2 + antecedent] = probability
    probabilities[:, 0] = 1 - probabilities.sum(1)
    antecedents = torch.tensor([[column if column < row else -1 for column in range(count)] for row in range(count)])
    scores = AntecedentScores(
        Spans.from_spans([Span(*span) for span in spans]),
        antecedents,
        probabilities.log(),
        torch.zeros(count, dtype=torch.bool),
    )
    view = build_view(read_raw(text, language), language)
    return ScoredDocument(view, scores, None, True).decode(Thresholds(**thresholds))


def get_starts(document):
    return [[mention.start for mention in entity.mentions] for entity in document.entities]


def test_a_conflicting_name_joins_its_next_best_entity():
    spans = [(0, 2, 0), (3, 5, 3), (6, 8, 6)]
    document = decode_document("Afonso V , o rei , Afonso VI", spans, {(2, 0): 0.6, (2, 1): 0.3})
    assert get_starts(document) == [[3, 6]]


def test_conflicting_names_are_not_joined_through_a_pronoun_or_the_singleton_bias():
    spans = [(0, 2, 0), (3, 4, 3), (5, 7, 5)]
    document = decode_document("Afonso V , ele , Afonso VI", spans, {(1, 0): 0.9, (2, 1): 0.9}, lone=8)
    assert get_starts(document) == [[0, 3]]


def test_an_acronym_joins_its_expansion():
    document = decode_document("o TSE e o Tribunal Superior Eleitoral", [(0, 2, 1), (3, 7, 4)], {}, exact=0.5)
    assert get_starts(document) == [[0, 3]]


def test_an_acronym_with_two_expansions_or_in_its_definition_is_not_linked():
    assert get_starts(decode_document("BC , Banco Central , Beto Costa", [(0, 1, 0), (2, 4, 2), (5, 7, 5)], {})) == []
    assert get_starts(decode_document("Banco Central ( BC )", [(0, 2, 0), (3, 4, 3)], {})) == []
